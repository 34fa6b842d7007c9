//! Queries with one key have the same solutions, and spellings of one query have one key.

use std::collections::HashMap;

use pathlens_solver::{Key, Model, Term, Terms};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};

/// Whether the conjuncts hold, for every assignment to the key's variables.
fn truth_table(terms: &Terms, conjuncts: &[Term], key: &Key) -> Vec<bool> {
    let widths: Vec<_> = key.variables.iter().map(|&var| terms.bits(terms.term_of(var))).collect();
    let holds = |mut assignment: u128| {
        let mut model = Model::default();
        for (&var, bits) in key.variables.iter().zip(&widths) {
            model.set(var, assignment);
            assignment >>= bits;
        }
        conjuncts.iter().all(|&t| terms.eval(t, &model) == 1)
    };
    (0..1 << widths.iter().sum::<u32>()).map(holds).collect()
}

fn key(text: &str) -> u128 {
    let mut fixture = Fixture::default();
    let conjuncts: Vec<_> = text.split(", ").map(|part| fixture.condition(part)).collect();
    Key::of(&fixture.terms, &conjuncts).hash
}

#[test]
fn queries_with_one_key_have_the_same_solutions() {
    let (mut tables, mut shared) = (HashMap::new(), 0);
    for seed in seeds(30_000) {
        // Words this narrow wrap all the time, and meet often.
        let mut random = Generator::new(seed, [&[2][..], &[3], &[2, 4], &[1, 2, 5]][seed as usize % 4]);
        random.is_linear = seed % 5 != 0;
        let (count, depth) = (1 + random.below(2), random.below(3) as u32);
        let conjuncts: Vec<_> =
            (0..count).map(|_| random.condition(depth).build(&mut random.terms)).collect();
        let (terms, key) = (&random.terms, Key::of(&random.terms, &conjuncts));
        assert!(conjuncts.iter().flat_map(|&t| terms.variables(t)).all(|var| key.variables.contains(var)));
        if (1..=9).contains(&key.variables.iter().map(|&var| terms.bits(terms.term_of(var))).sum::<u32>()) {
            let table = truth_table(terms, &conjuncts, &key);
            let (first, expected) = tables.entry(key.hash).or_insert_with(|| (seed, table.clone()));
            assert!(*expected == table, "seeds {first} and {seed} share a key");
            shared += usize::from(*first != seed);
        }
    }
    assert!(shared > 3000, "only {shared} queries met another");
}

#[test]
fn the_order_of_conjuncts_does_not_matter() {
    for seed in seeds(2000) {
        let mut random = Generator::new(seed, &[8, 32]);
        let mut conjuncts: Vec<_> =
            (0..5).map(|i| random.condition(i % 3).build(&mut random.terms)).collect();
        let before = Key::of(&random.terms, &conjuncts).hash;
        (1..5).for_each(|i| conjuncts.swap(i, random.below(i + 1)));
        assert_eq!(Key::of(&random.terms, &conjuncts).hash, before, "seed {seed}");
    }
}

#[test]
fn spellings_of_one_query_share_a_key() {
    for (one, other) in [
        ("x < 10", "9 >= y"),
        ("x < y, y < z, z != 4", "4 != a, b > x, a > b"),
        ("a < b, b < x, x < y, y < z, z < a", "x < y, a < b, z < a, b < x, y < z"),
        ("x + y + z == 7", "a == 7 - (x + b)"),
        ("x * 2 + y < z", "b + (a << 1) < y"),
        ("s + t < c", "s + 1 <= c - t"),
        ("s * 2 + t * 4 <= 7", "s + t * 2 < 4"),
    ] {
        assert_eq!(key(one), key(other), "{one} and {other}");
    }
}

#[test]
fn what_may_wrap_stays_on_its_side() {
    for (one, other) in
        [("x + 1 <= y", "x < y"), ("x - y < 0", "x < y"), ("x * 2 < y * 2", "x < y"), ("x <u y", "x < y")]
    {
        assert_ne!(key(one), key(other), "{one} and {other}");
    }
}

/// Stores hold these keys. If this one has to change, so does `STORE_FORMAT`.
#[test]
fn a_key_is_the_same_everywhere() {
    assert_eq!(
        key("x * y + 3 < z, s - t == c, x / 7 != (flags & 12)"),
        22688292385467243675861732746434458139
    );
}
