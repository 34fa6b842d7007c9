//! Answers and work depend on what a solver or a counter was asked, and not on what its cache or store holds.

use std::fmt::Debug;
use std::sync::Arc;

use pathlens_solver::{
    Answer, Cache, Constraints, Counter, Effort, LayerKind, Model, Setup, Solver, Store, Term, Terms,
};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};
use crate::reuse::Table;

const ALLOWANCES: [u64; 5] = [u64::MAX, u64::MAX, 400_000, 20_000, 3_000];

/// `run` takes a cache and a variant, and gives what it saw and how often it had to work. Variant 0 is compared.
fn check<T: PartialEq + Debug>(
    seed: u64,
    layers: &[LayerKind],
    run: impl Fn(&Arc<Cache>, u64) -> (T, u64),
) -> u64 {
    let cache = |store: Option<Arc<dyn Store>>| {
        Arc::new(Cache::new(Setup { layers: layers.into(), store, program: None }))
    };
    let store = Arc::<Table>::default();
    let (first, used) = (cache(Some(store.clone())), cache(None));
    let (cold, calls) = run(&first, 0);
    run(&used, 1);
    assert_eq!(run(&used, 0).0, cold, "seed {seed}, after other queries");
    for (name, cache) in [("warm", first), ("from a store", cache(Some(store)))] {
        let (seen, calls) = run(&cache, 0);
        assert_eq!((&seen, calls), (&cold, 0), "seed {seed}, {name}");
    }
    calls
}

/// Paths through the same random conditions. Another variant takes them in another order, from another model,
/// and allows them other amounts of work.
fn walk(mut random: Generator, cache: &Arc<Cache>, variant: u64) -> (Vec<String>, u64) {
    let draw = || {
        let holds = random.condition(2).build(&mut random.terms);
        (random.terms.tree_size(holds) > 8).then_some(holds)
    };
    let mut conditions: Vec<Term> = std::iter::repeat_with(draw).flatten().take(4).collect();
    let (mut solver, mut seen) = (Solver::new(cache.clone()), vec![]);
    let mut paths =
        vec![(Constraints::default(), if variant == 0 { Model::default() } else { random.model() })];
    let (mut dice, terms) =
        (fastrand::Rng::with_seed(random.below(1 << 30) as u64 + variant), &mut random.terms);
    conditions[..2].rotate_left(variant as usize);
    for holds in conditions {
        for (path, model) in std::mem::take(&mut paths).into_iter().take(2) {
            for goal in [holds, terms.not(holds)] {
                let (allowed, before) = (ALLOWANCES[dice.usize(..ALLOWANCES.len())], solver.work());
                solver.allow(allowed);
                let effort = if dice.u8(..6) == 0 { Effort::Quick } else { Effort::Full };
                let answer = solver.check_with(effort, terms, &path, goal, &model);
                assert!((1..=allowed).contains(&(solver.work() - before)));
                seen.push(format!("{answer:?} {}", solver.work()));
                if let Answer::Sat(found) = answer {
                    let mut path = path.clone();
                    path.push(terms, goal);
                    paths.push((path, found));
                }
            }
        }
    }
    (seen, solver.stats().solver_calls)
}

fn calls_on_random_paths(count: u64, layers: &[LayerKind], widths: &[u32], has_floats: bool) -> u64 {
    let generator = |seed| {
        let mut random = Generator::new(seed, widths);
        random.has_floats = has_floats;
        random
    };
    seeds(count).map(|seed| check(seed, layers, |cache, variant| walk(generator(seed), cache, variant))).sum()
}

#[test]
fn with_every_layer() {
    assert!(calls_on_random_paths(60, &LayerKind::ALL, &[8, 16, 32], false) > 10);
}

#[test]
fn with_cores_from_the_sat_solver() {
    use LayerKind::*;
    assert!(calls_on_random_paths(60, &[Slice, Cache, Cores, Store, Sat], &[4, 8], false) > 200);
}

#[test]
fn with_z3_and_its_floats() {
    use LayerKind::*;
    for has_floats in [false, true] {
        assert!(calls_on_random_paths(2, &[Model, Slice, Cache, Store, Z3], &[8, 32], has_floats) > 4);
    }
}

#[test]
fn spellings_with_one_key_get_one_model() {
    for layer in [LayerKind::Sat, LayerKind::Z3] {
        let solve = |text: &str, names: [&str; 3]| {
            let (mut fixture, mut solver) =
                (Fixture::default(), Solver::with_layers(Arc::default(), &[layer]));
            let (conjuncts, goal) = text.rsplit_once(" && ").unwrap();
            let (path, goal) = (fixture.constraints(conjuncts), fixture.condition(goal));
            let answer = solver.check(&mut fixture.terms, &path, goal, &Model::default());
            let Answer::Sat(model) = answer else { panic!("{layer:?}: {answer:?}") };
            names.map(|name| (fixture.var(name), &model)).map(|(var, model)| model.get(&fixture.terms, var))
        };
        assert_eq!(
            solve("x > 3 && x + y + z == 900 && y < z && x * z == 5000", ["x", "y", "z"]),
            solve("r * p == 5000 && q < r && 900 == r + (q + p) && p >= 4", ["p", "q", "r"]),
        );
    }
}

/// The oracle of the other tests solves the canonical form too, so here that is compared with trying every value.
#[test]
fn the_canonical_form_has_a_solution_where_the_query_has() {
    let mut found = [0; 2];
    for seed in seeds(1500) {
        let mut random = Generator::new(seed, &[3, 4]);
        random.is_linear = seed % 3 > 0;
        let [a, b] = [2, 1].map(|depth| random.condition(depth).build(&mut random.terms));
        let (goal, terms) = (random.terms.and(a, b), &mut random.terms);
        let Some(is_possible) = try_every_value(terms, goal) else { continue };
        let mut solver = Solver::with_layers(Arc::default(), &[LayerKind::Sat]);
        match solver.check(terms, &Constraints::default(), goal, &Model::default()) {
            Answer::Sat(_) if is_possible => found[0] += 1,
            Answer::Unsat if !is_possible => found[1] += 1,
            answer => panic!("seed {seed}: {answer:?}"),
        }
    }
    assert!(found[0] > 200 && found[1] > 200, "{found:?}");
}

fn try_every_value(terms: &Terms, goal: Term) -> Option<bool> {
    let widths: Vec<_> =
        terms.variables(goal).iter().map(|&var| (var, terms.bits(terms.term_of(var)))).collect();
    let bits = Some(widths.iter().map(|it| it.1).sum::<u32>()).filter(|&bits| bits <= 12)?;
    let mut model = Model::default();
    Some((0..1u128 << bits).any(|mut number| {
        for &(var, bits) in &widths {
            model.set(var, number);
            number >>= bits;
        }
        terms.eval(goal, &model) == 1
    }))
}

/// Another variant stops early, so that a counter recalls the start of a path and must count the rest.
#[test]
fn counts() {
    let run = |seed, cache: &Arc<Cache>, variant| {
        let (mut random, mut counter) = (Generator::new(seed, &[8, 16]), Counter::new(cache.clone()));
        let (mut path, mut seen, model) = (Constraints::default(), vec![], random.model());
        for _ in 0..5 - 2 * variant {
            let (condition, allowed) =
                (random.condition(1).build(&mut random.terms), random.pick(&ALLOWANCES));
            let terms = &mut random.terms;
            let holds = if terms.eval(condition, &model) == 1 { condition } else { terms.not(condition) };
            path.push(terms, holds);
            counter.allow(allowed);
            seen.push((counter.share(terms, &path, &model), counter.work()));
        }
        (seen, counter.groups_counted())
    };
    let counted: u64 =
        seeds(12).map(|seed| check(seed, &LayerKind::ALL, |cache, variant| run(seed, cache, variant))).sum();
    assert!(counted > 15, "{counted}");
}
