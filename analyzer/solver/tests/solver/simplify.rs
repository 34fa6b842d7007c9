use pathlens_solver::{BinaryOp, Constraints, Model, to_signed};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};

const WIDTHS: [&[u32]; 5] = [&[1, 2, 3, 4], &[3, 8], &[8, 16, 32], &[8, 32, 64], &[1, 33, 64, 127, 128]];

#[track_caller]
fn check(text: &str, simpler: &str) {
    let mut fixture = Fixture::default();
    let [found, expected] = [text, simpler].map(|text| fixture.number(text));
    assert_eq!(found, expected, "got {}", fixture.printer.expression(&fixture.terms, found));
}

#[test]
fn sums_fold() {
    check("(x + 1) + 1", "x + 2");
    check("(a + x) - (a + y)", "x - y");
    check("a + x == a + y", "x == y");
    check("x + 1 == x", "0");
    check("(s * 12 + 24) / 12", "s + 2");
}

#[test]
fn ranges_decide_and_narrow_comparisons() {
    check("c < 200", "1");
    check("i * 16 + 4 == 36", "i == 2");
    check("i * 16 + 4 == 37", "0");
    check("s * 4 <u 16", "s <u 4");
    check("c - 48 < 10", "c < 58");
    check("(x < y) != 0", "x < y");
    let mut fixture = Fixture::default();
    let [s, t] = ["s", "t"].map(|name| fixture.number(name));
    let overflows = fixture.terms.binary(BinaryOp::SAddOverflows, s, t);
    assert_eq!(fixture.terms.as_constant(overflows), Some(0));
}

#[test]
fn bytes_join_again_in_either_order() {
    for text in ["x", "c", "s", "i", "x + y", "x * 256", "x & 65280", "s + t", "x < y", "x | 255"] {
        let mut fixture = Fixture::default();
        let (whole, terms) = (fixture.number(text), &mut fixture.terms);
        let bytes = [0, 8, 16, 24].map(|low| terms.extract(whole, low, 8));
        let upward = bytes.into_iter().reduce(|low, high| terms.concat(high, low));
        let downward = bytes.into_iter().rev().reduce(|high, low| terms.concat(high, low));
        assert_eq!([upward, downward], [Some(whole); 2], "{text}");
    }
}

#[test]
fn constraints_put_in_what_they_fix() {
    let mut fixture = Fixture::default();
    let constraints = fixture.constraints("n == 5 && x < y && z > 0 && z <= 10");
    for (text, simpler) in [("a + n * 2", "a + 10"), ("x >= y", "0"), ("z < 11 && a < b", "a < b")] {
        let [found, expected] = [text, simpler].map(|text| fixture.number(text));
        assert_eq!(constraints.simplify(&mut fixture.terms, found), expected, "{text}");
    }
    let offset = fixture.number("z * 4 - 4");
    assert_eq!(constraints.signed_range(&fixture.terms, offset), (0, 36));
}

#[test]
fn random_terms_keep_their_value_and_their_ranges() {
    for seed in seeds(6000) {
        let mut random = Generator::new(seed, WIDTHS[seed as usize % WIDTHS.len()]);
        random.is_linear = seed % 3 == 0;
        for depth in [1, 2, 2, 3] {
            let bits = random.width();
            let tree =
                if random.below(2) == 0 { random.condition(depth) } else { random.number(bits, depth) };
            let t = tree.build(&mut random.terms);
            for _ in 0..12 {
                let (model, terms) = (random.model(), &random.terms);
                let value = tree.eval(terms, &model);
                assert_eq!(terms.eval(t, &model), value, "seed {seed}: {tree:?} {model:?}");
                let (unsigned, signed) = (terms.unsigned_range(t), terms.signed_range(t));
                assert!((unsigned.0..=unsigned.1).contains(&value), "seed {seed}");
                assert!((signed.0..=signed.1).contains(&to_signed(tree.bits, value)), "seed {seed}");
                assert!(value.trailing_zeros() >= terms.trailing_zeros(t), "seed {seed}");
            }
        }
    }
}

#[test]
fn random_constraints_bound_only_what_is_true() {
    for seed in seeds(6000) {
        let mut random = Generator::new(seed, WIDTHS[seed as usize % WIDTHS.len()]);
        let (model, mut constraints) = (random.model(), Constraints::default());
        for depth in [0, 1, 0, 2, 1, 2] {
            let bits = random.width();
            let [condition, number] = [random.condition(depth), random.number(bits, depth)]
                .map(|tree| tree.build(&mut random.terms));
            let terms = &mut random.terms;
            for t in [condition, number] {
                let (simpler, value) = (constraints.simplify(terms, t), terms.eval(t, &model));
                assert_eq!(terms.eval(simpler, &model), value, "seed {seed}");
                let (least, most) = constraints.signed_range(terms, t);
                assert!((least..=most).contains(&to_signed(terms.bits(t), value)), "seed {seed}");
            }
            let holds = if terms.eval(condition, &model) == 1 { condition } else { terms.not(condition) };
            constraints.push(terms, holds);
        }
    }
}

#[test]
fn a_very_deep_term_overflows_no_stack() {
    let mut fixture = Fixture::default();
    let (x, limit, bounded) = (fixture.number("x"), fixture.number("y"), fixture.constraints("y == 0"));
    let terms = &mut fixture.terms;
    let ops = [BinaryOp::Add, BinaryOp::Mul, BinaryOp::Xor, BinaryOp::Sub].into_iter().cycle();
    let deep = ops.take(100_000).fold(limit, |t, op| terms.binary(op, t, x));
    let goal = terms.binary(BinaryOp::SLt, limit, deep);
    assert_eq!(terms.eval(deep, &Model::default()), 0);
    assert_eq!(terms.variables(deep).len(), 2);
    let simpler = bounded.simplify(terms, goal);
    assert_eq!(terms.variables(simpler).len(), 1);
    let answer =
        pathlens_solver::Solver::new(Default::default()).check(terms, &bounded, goal, &Model::default());
    assert!(!matches!(answer, pathlens_solver::Answer::Unsat));
    assert!(fixture.printer.conjunction(terms, &[goal]).contains('…'));
}
