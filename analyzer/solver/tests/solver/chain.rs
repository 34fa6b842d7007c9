//! The whole chain: what is answered without a solver, what is remembered, and how it gives up.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_solver::{
    Answer, BinaryOp, Cache, Constraints, FloatConversion, FloatOp, LayerKind, Model, Solver, Terms,
};

use crate::fixture::Fixture;

/// Takes each condition in turn. All but the last must be possible; returns whether the last is.
#[track_caller]
fn walk(fixture: &mut Fixture, solver: &mut Solver, path: &str) -> bool {
    let (mut constraints, mut model) = (Constraints::default(), Some(Model::default()));
    for text in path.split(", ") {
        let goal = fixture.condition(text);
        model =
            match solver.check(&mut fixture.terms, &constraints, goal, &model.expect("an impossible prefix"))
            {
                Answer::Sat(found) => Some(found),
                Answer::Unsat => None,
                Answer::Unknown => panic!("no answer for {text}"),
            };
        constraints.push(&mut fixture.terms, goal);
    }
    model.is_some()
}

#[track_caller]
fn check(path: &str, is_possible: bool) {
    let mut solver = Solver::new(Arc::default());
    assert_eq!(walk(&mut Fixture::default(), &mut solver, path), is_possible);
    assert_eq!(solver.stats().solver_calls, 0);
}

#[test]
fn common_conditions_need_no_solver() {
    check("x < y, y < z, z <= x", false);
    check("x < y, y < z, a < x, z < b, b < 0", true);
    check("x == y, y == z, x != z", false);
    check("c != 0, c == d, d == 0", false);
    check("(flags & 224) == 192, flags < 128", false);
    check("s > 0, t > 0, x == s + t, x <= s", false);
    check("a > 0, a < 999, b > 0, b < 999, a > b, a - b > b, a - b - b == b, a < 3", false);
    check("x > 1582, x < 10000, x % 400 == 0, x % 100 != 0", false);
    check("x > 1582, x < 10000, x % 4 == 0, (x + x / 4) % 7 == 3", true);
    check("x * 33 + y == 123456, y > 100", true);
}

#[test]
fn a_guard_by_division_rules_out_overflow() {
    for (guard, may_overflow) in [("x <= 2147483647 / y", false), ("x - 1 <= 2147483647 / y", true)] {
        let (mut fixture, mut solver) = (Fixture::default(), Solver::new(Arc::default()));
        let constraints = fixture.constraints(&format!("x > 0 && y > 0 && {guard}"));
        let (x, y, model) = (fixture.number("x"), fixture.number("y"), fixture.model(&[("x", 1), ("y", 1)]));
        let goal = fixture.terms.binary(BinaryOp::SMulOverflows, x, y);
        match solver.check(&mut fixture.terms, &constraints, goal, &model) {
            Answer::Sat(_) => assert!(may_overflow),
            Answer::Unsat => assert!(!may_overflow && solver.stats().solver_calls == 0),
            Answer::Unknown => panic!("no answer under {guard}"),
        }
    }
}

#[test]
fn a_query_is_recalled_under_other_names_and_in_another_order() {
    let cache = Arc::new(Cache::default());
    let solver = || Solver::with_layers(cache.clone(), &[LayerKind::Slice, LayerKind::Cache, LayerKind::Z3]);
    assert!(!walk(&mut Fixture::default(), &mut solver(), "x > 3, x + y == 9, y < 99, y > 7"));
    let (mut fixture, mut second) = (Fixture::default(), solver());
    fixture.number("z * 3 + (b + a)");
    assert!(!walk(&mut fixture, &mut second, "a > 3, z > 3, a + b == 9, b < 99, b > 7"));
    assert_eq!((second.stats().cache_hits, second.stats().solver_calls), (5, 0));
}

#[test]
fn a_core_answers_a_sibling_path() {
    let (mut fixture, mut solver) =
        (Fixture::default(), Solver::with_layers(Arc::default(), &[LayerKind::Cores, LayerKind::Sat]));
    assert!(!walk(&mut fixture, &mut solver, "z > 1, x < y, y < x"));
    assert!(!walk(&mut fixture, &mut solver, "z <= 1, x < y, y < x"));
    assert_eq!(solver.stats().hits[LayerKind::Cores as usize], 1);
}

#[test]
fn values_outside_the_slice_stay() {
    let mut fixture = Fixture::default();
    let (constraints, goal) = (fixture.constraints("a > 5 && x < y"), fixture.condition("x > 70"));
    let (model, a) = (fixture.model(&[("a", 1234), ("y", 1)]), fixture.var("a"));
    let mut solver = Solver::with_layers(Arc::default(), &[LayerKind::Slice, LayerKind::Z3]);
    let Answer::Sat(found) = solver.check(&mut fixture.terms, &constraints, goal, &model) else { panic!() };
    assert_eq!(found.get(&fixture.terms, a), 1234);
}

#[test]
fn a_hopeless_query_is_remembered_unless_it_was_stopped() {
    let mut terms = Terms::default();
    let [p, q] = ["p", "q"].map(|name| {
        let var = terms.variable(name, 62, false, 0);
        terms.resize(terms.term_of(var), 128, false)
    });
    let (product, semiprime) =
        (terms.binary(BinaryOp::Mul, p, q), terms.constant(128, 1234567890123456817 * 1111111111111111111));
    let goal = terms.eq(product, semiprime);
    let cache = Arc::new(Cache::default());
    let mut ask = |solver: &mut Solver| {
        let before = solver.work();
        let answer = solver.check(&mut terms, &Constraints::default(), goal, &Model::default());
        assert!(matches!(answer, Answer::Unknown));
        (solver.work() - before, solver.stats().solver_calls)
    };
    let [mut stopped, mut hurried, mut first, mut second] = [(); 4].map(|()| Solver::new(cache.clone()));
    stopped.set_stop(None, Arc::new(AtomicBool::new(true)));
    assert_eq!(ask(&mut stopped).1, 0);
    hurried.allow(1_000_000);
    assert_eq!(ask(&mut hurried), (1_000_000, 1));
    let (cost, calls) = ask(&mut first);
    assert_eq!((calls, ask(&mut second)), (1, (cost, 0)));
    let (again, calls) = ask(&mut first);
    assert!(again < cost / 100 && calls == 1, "{again} of {cost}");
}

#[test]
fn z3_converts_floats_as_the_evaluator_does() {
    use FloatConversion::*;
    let edges =
        [0.0, -0.9, -1.0, 127.9, 128.0, -128.9, -129.0, 255.9, 256.0, -2147483648.0, f64::INFINITY, f64::NAN];
    for (how, bits) in [(ToSigned, 8), (ToUnsigned, 8), (ToSigned, 32), (Resize, 32)] {
        let (mut terms, mut solver) =
            (Terms::default(), Solver::with_layers(Arc::default(), &[LayerKind::Z3]));
        let x = terms.variable("x", 64, true, 0);
        let converted = terms.float_convert(how, terms.term_of(x), bits);
        for edge in edges {
            let value = terms.constant(64, edge.to_bits().into());
            let (is_edge, expected) =
                (terms.eq(terms.term_of(x), value), terms.float_convert(how, value, bits));
            let agrees = terms.eq(converted, expected);
            let differs = terms.not(agrees);
            let goal = terms.and(is_edge, differs);
            let answer = solver.check(&mut terms, &Constraints::default(), goal, &Model::default());
            assert!(matches!(answer, Answer::Unsat), "{how:?} to {bits} bits of {edge}");
        }
    }
    assert_eq!(FloatOp::Div.apply(32, 0, 0), f32::NAN.to_bits().into());
}
