//! Counts against brute force, and against shares that can be worked out by hand.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_solver::{Constraints, Counter, Model, Share, mask};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};

fn share(condition: &str, example: &[(&str, i128)]) -> Share {
    let mut fixture = Fixture::default();
    let (constraints, example) = (fixture.constraints(condition), fixture.model(example));
    Counter::new(Arc::default()).share(&fixture.terms, &constraints, &example)
}

#[test]
fn counts_equal_brute_force() {
    // One cache for all, so that a key which two different groups share shows as a wrong count.
    let (cache, mut partial) = (Arc::default(), 0);
    for seed in seeds(300) {
        let mut random = Generator::new(seed, &[1, 3, 4, 6, 7, 12]);
        let variables = random.variables.clone();
        let bits: u32 = variables.iter().map(|(_, bits, _)| bits).sum();
        if bits > 15 {
            continue;
        }
        let trees: Vec<_> = (0..=random.below(3)).map(|_| random.condition(2)).collect();
        let (terms, mut constraints) = (&mut random.terms, Constraints::default());
        for tree in &trees {
            let holds = tree.build(terms);
            constraints.push(terms, holds);
        }
        let mut model = Model::default();
        let solutions = (0..1u128 << bits).filter(|&(mut number)| {
            for (var, bits, _) in &variables {
                model.set(*var, number & mask(*bits));
                number >>= bits;
            }
            trees.iter().all(|tree| tree.eval(terms, &model) == 1)
        });
        let expected = solutions.count() as f64 / f64::from(1 << bits);
        let counted = Counter::new(Arc::clone(&cache)).share(terms, &constraints, &Model::default());
        assert_eq!(counted, Share::exact(expected), "seed {seed}: {trees:?}");
        partial += usize::from(bits > 12 && 0.0 < expected && expected < 1.0);
    }
    assert!(partial >= 5, "only {partial} cases were wide enough for a diagram");
}

#[test]
fn wide_variables_are_counted_exactly() {
    let n = 32f64.exp2();
    for (condition, expected) in [
        ("x >= 10 && x < 110 && x != 50", 99.0 / n),
        ("(x & 5) == 4 && x < 0", 1.0 / 8.0),
        ("x < y && y < z", (n - 1.0) * (n - 2.0) / (6.0 * n * n)),
        ("x - y == 7 && c == 3", 1.0 / n / 256.0),
        ("x + y < z", (n - 1.0) / (2.0 * n)),
        ("x % 3 == 0", (2.0 * (n / 6.0).floor() + 1.0) / n),
        ("x < y && y < z && z < x", 0.0),
    ] {
        let counted = share(condition, &[]);
        assert!(counted.is_exact(), "{condition}: {counted:?}");
        assert!((counted.fraction - expected).abs() <= expected * 1e-12, "{condition}: {counted:?}");
    }
}

#[test]
fn a_product_is_estimated_within_the_range_that_is_exact() {
    let condition = "x > 0 && x < 1000000 && x * y > 0";
    let (counted, expected) = (share(condition, &[("x", 1), ("y", 1)]), 1e6 / 33f64.exp2());
    assert!(counted.is_estimate && (counted.fraction / expected - 1.0).abs() < 0.05, "{counted:?}");
    assert_eq!(counted, share(condition, &[("x", 2), ("y", 3)]));
}

#[test]
fn a_rare_solution_is_never_counted_as_none() {
    let counted = share("x * y == 1000000007", &[("x", 1), ("y", 1_000_000_007)]);
    assert!(!counted.is_exact() && 0.0 < counted.fraction && counted.fraction < 1e-6, "{counted:?}");
}

#[test]
fn a_stopped_count_is_a_lower_bound_that_is_not_remembered() {
    let (mut fixture, cache) = (Fixture::default(), Arc::default());
    let (constraints, example) = (fixture.constraints("x < y"), fixture.model(&[("y", 1)]));
    let mut stopped = Counter::new(Arc::clone(&cache));
    stopped.set_stop(None, Arc::new(AtomicBool::new(true)));
    let counted = stopped.share(&fixture.terms, &constraints, &example);
    assert!(counted.is_lower_bound && counted.fraction > 0.0, "{counted:?}");
    assert!(Counter::new(cache).share(&fixture.terms, &constraints, &example).is_exact());
}

#[test]
fn a_count_is_recalled_under_other_names() {
    let cache = Arc::default();
    let count = |condition| {
        let (mut fixture, mut counter) = (Fixture::default(), Counter::new(Arc::clone(&cache)));
        let constraints = fixture.constraints(condition);
        (counter.share(&fixture.terms, &constraints, &Model::default()), counter.groups_counted())
    };
    let (share, counted) = count("x < y && z > 5");
    assert_eq!((counted, count("a > 5 && q < p")), (2, (share, 0)));
}
