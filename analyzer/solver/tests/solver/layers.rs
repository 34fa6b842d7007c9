//! Random paths, on which each layer must agree with bare Z3 whenever it answers.

use std::sync::Arc;

use pathlens_solver::{Answer, BinaryOp, Cache, Constraints, FloatOp, LayerKind, Model, Solver, Term, Terms};

use crate::random::{Generator, seeds};

/// Walks a path from each seed, and returns how many queries each layer answered when asked alone.
fn check(count: u64, depths: &[u32], generator: impl Fn(u64) -> Generator) -> [u64; LayerKind::ALL.len()] {
    let (cache, mut answered) = (Arc::new(Cache::default()), [0; LayerKind::ALL.len()]);
    for seed in seeds(count) {
        let mut random = generator(seed);
        let solver = |kinds: &[LayerKind]| Solver::with_layers(cache.clone(), kinds);
        let mut oracle = solver(&[LayerKind::Z3]);
        let alone = LayerKind::ALL.iter().filter(|&&kind| kind != LayerKind::Z3).map(|&kind| solver(&[kind]));
        let mut solvers: Vec<Solver> = alone.collect();
        solvers.push(solver(&[LayerKind::Slice, LayerKind::Cache, LayerKind::Cores, LayerKind::Sat]));
        solvers.push(solver(&LayerKind::ALL[..LayerKind::ALL.len() - 1]));
        let (mut model, mut constraints) = (random.model(), Constraints::default());
        for &depth in depths {
            let (condition, is_taken) =
                (random.condition(depth).build(&mut random.terms), random.below(2) == 0);
            let terms = &mut random.terms;
            let opposite = terms.not(condition);
            let (goal, holds) = if terms.eval(condition, &model) == 0 {
                (condition, opposite)
            } else {
                (opposite, condition)
            };
            let expected = oracle.check(terms, &constraints, goal, &model);
            // The second round meets what the first one left in the cache and among the cores.
            for place in (0..solvers.len()).chain([solvers.len() - 2]) {
                match (solvers[place].check(terms, &constraints, goal, &model), &expected) {
                    (Answer::Sat(_), Answer::Unsat) | (Answer::Unsat, Answer::Sat(_)) => {
                        panic!("seed {seed}: solver {place} disagrees with Z3's {expected:?}");
                    }
                    (Answer::Sat(found), _) => {
                        assert!(
                            constraints.iter().chain([goal]).all(|t| terms.eval(t, &found) == 1),
                            "seed {seed}"
                        );
                    }
                    _ => {}
                }
            }
            match expected {
                Answer::Sat(found) if is_taken => {
                    constraints.push(terms, goal);
                    model = found;
                }
                _ => constraints.push(terms, holds),
            }
        }
        for stats in solvers[..LayerKind::ALL.len() - 1].iter().chain([&oracle]).map(Solver::stats) {
            answered.iter_mut().zip(stats.hits).for_each(|(sum, hits)| *sum += hits);
        }
    }
    answered
}

#[test]
fn on_narrow_words() {
    let answered = check(120, &[0, 1, 2, 1, 2, 2], |seed| Generator::new(seed, &[1, 3, 4, 8]));
    let asked = 6 * seeds(120).end;
    assert_eq!([LayerKind::Sat, LayerKind::Z3].map(|kind| answered[kind as usize]), [asked; 2]);
    for kind in [
        LayerKind::ValueSets,
        LayerKind::Repair,
        LayerKind::Intervals,
        LayerKind::Search,
        LayerKind::Enumerate,
        LayerKind::Bisect,
    ] {
        assert!(answered[kind as usize] > asked / 20, "{kind:?} answered too few to be tested");
    }
}

#[test]
fn on_sums() {
    let widths: [&[u32]; 3] = [&[4, 8], &[8, 16], &[8, 32, 64]];
    let answered = check(90, &[0, 0, 1, 0, 1, 2, 1], |seed| {
        let mut random = Generator::new(seed, widths[seed as usize % 3]);
        random.is_linear = true;
        random
    });
    assert!(answered[LayerKind::Linear as usize] > 7 * seeds(90).end / 2);
}

#[test]
fn on_wide_words() {
    let answered = check(12, &[0, 1, 0, 1], |seed| Generator::new(seed, &[8, 32, 65, 128]));
    assert!(answered[LayerKind::Z3 as usize] > 3 * seeds(12).end);
}

#[test]
fn on_floats() {
    let answered = check(10, &[0, 1, 0], |seed| {
        let mut random = Generator::new(seed, &[8, 32, 64]);
        random.has_floats = true;
        random
    });
    assert!(
        answered[LayerKind::Z3 as usize] > seeds(10).end
            && answered[LayerKind::Search as usize] > seeds(10).end
    );
}

/// Asks the linear layer about four random comparisons at a time, and whenever it
/// finds them impossible, tries every one of the `models` on them.
fn check_refutations(
    terms: &mut Terms,
    models: &[Model],
    mut compare: impl FnMut(&mut Terms, &mut Generator) -> Term,
) {
    let (mut solver, mut refuted) = (Solver::with_layers(Arc::default(), &[LayerKind::Linear]), 0);
    for seed in seeds(1500) {
        let (mut random, mut goal) = (Generator::new(seed, &[8]), terms.truth(true));
        for _ in 0..4 {
            let condition = compare(terms, &mut random);
            let literal = if random.below(2) == 0 { condition } else { terms.not(condition) };
            goal = terms.and(goal, literal);
        }
        if let Answer::Unsat = solver.check(terms, &Constraints::default(), goal, &Model::default()) {
            assert!(models.iter().all(|model| terms.eval(goal, model) == 0), "seed {seed}");
            refuted += 1;
        }
    }
    assert!(refuted > 100);
}

/// Three variables, and every way to give them these values.
fn grid(terms: &mut Terms, bits: u32, values: &[u128]) -> ([Term; 3], Vec<Model>) {
    let variables = ["x", "y", "z"].map(|name| terms.variable(name, bits, true, 0));
    let model = |number: usize| {
        let mut model = Model::default();
        (0..)
            .zip(variables)
            .for_each(|(i, var)| model.set(var, values[number / values.len().pow(i) % values.len()]));
        model
    };
    (variables.map(|var| terms.term_of(var)), (0..values.len().pow(3)).map(model).collect())
}

#[test]
fn refutations_of_products_are_right() {
    let mut terms = Terms::default();
    let ([x, y, z], models) = grid(&mut terms, 4, &Vec::from_iter(0..16));
    let (zero, most, overflows) =
        (terms.constant(4, 0), terms.constant(4, 7), terms.binary(BinaryOp::SMulOverflows, x, y));
    let (product, is_positive) = (terms.binary(BinaryOp::Mul, x, y), terms.binary(BinaryOp::SLt, zero, y));
    let [limit, quotient] = [most, z].map(|n| terms.binary(BinaryOp::SDiv, n, y));
    let pairs = [(x, limit), (limit, x), (quotient, x), (z, zero), (z, product), (product, x), (zero, x)];
    check_refutations(&mut terms, &models, |terms, random| match (random.below(4), random.pick(&pairs)) {
        (0, _) => overflows,
        (1, _) => is_positive,
        (_, (a, b)) => terms.binary(BinaryOp::SLt, a, b),
    });
}

#[test]
fn refutations_of_float_orders_are_right() {
    let mut terms = Terms::default();
    let values = [f32::NEG_INFINITY, -1.0, -0.0, 0.0, 1.0, f32::INFINITY, f32::NAN, -f32::NAN]
        .map(|x| x.to_bits().into());
    let (variables, models) = grid(&mut terms, 32, &values);
    check_refutations(&mut terms, &models, |terms, random| {
        let constant = terms.constant(32, random.pick(&values));
        let [a, b] = [0; 2].map(|_| random.pick(&[variables[0], variables[1], variables[2], constant]));
        terms.float(random.pick(&[FloatOp::Eq, FloatOp::Lt, FloatOp::Le]), a, b)
    });
}

#[test]
fn the_version_of_z3_starts_with_its_numbers() {
    let version = pathlens_solver::z3_version();
    let numbers: Vec<u32> = version.split('.').take(2).map(|part| part.parse().unwrap()).collect();
    assert!(numbers >= vec![4, 8], "{version}");
}
