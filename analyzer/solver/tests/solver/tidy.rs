use pathlens_solver::{Constraints, tidy, to_signed};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};

/// Each input is a name, its value before and its value after. Characters are text, and the rest distinct.
#[track_caller]
fn check(condition: &str, inputs: &[(&str, i128, i128)]) {
    let mut fixture = Fixture::default();
    let model = fixture.model(&inputs.iter().map(|input| (input.0, input.1)).collect::<Vec<_>>());
    let variables: Vec<_> = inputs.iter().map(|input| fixture.var(input.0)).collect();
    let (constraints, terms) = (fixture.constraints(condition), &fixture.terms);
    let (text, distinct): (Vec<_>, Vec<_>) =
        variables.iter().partition(|&&var| terms.bits(terms.term_of(var)) == 8);
    let tidied = tidy(terms, &constraints, &model, &distinct, &text);
    let found: Vec<_> =
        variables.iter().map(|&v| to_signed(terms.bits(terms.term_of(v)), tidied.get(terms, v))).collect();
    assert_eq!(found, inputs.iter().map(|input| input.2).collect::<Vec<_>>());
}

#[test]
fn values_are_small_distinct_and_printable() {
    check("x < y && y < z", &[("x", -70000, 1), ("y", 5, 2), ("z", 2000000000, 3)]);
    check("x >= y && y >= z", &[("x", 0, 3), ("y", 0, 2), ("z", 0, 1)]);
    check("x == y", &[("x", 999, 1), ("y", 999, 1), ("z", 0, 2)]);
    check("x > 100 && y > x", &[("x", 5000, 101), ("y", 70000, 102)]);
    check("x <= 0 && y < 9 && z < 9", &[("x", 0, 0), ("y", 0, 1), ("z", 0, 2)]);
    check("x < 0", &[("x", -5000, -1)]);
    check("c != 0 && c != 97 && d == c", &[("c", 1, 98), ("d", 1, 98)]);
}

#[test]
fn a_preferred_value_stays() {
    let mut fixture = Fixture::default();
    let n = fixture.terms.variable("n", 32, true, 40);
    let (constraints, model) = (fixture.constraints("n > 2"), fixture.model(&[("n", 900)]));
    assert_eq!(tidy(&fixture.terms, &constraints, &model, &[n], &[]).get(&fixture.terms, n), 40);
}

#[test]
fn random_constraints_still_hold() {
    for seed in seeds(1500) {
        let mut random = Generator::new(seed, &[1, 8, 32, 64, 128]);
        random.has_floats = seed % 4 == 0;
        let (model, mut constraints) = (random.model(), Constraints::default());
        for depth in [0, 1, 0, 2] {
            let (condition, terms) = (random.condition(depth).build(&mut random.terms), &mut random.terms);
            let holds = if terms.eval(condition, &model) == 1 { condition } else { terms.not(condition) };
            constraints.push(terms, holds);
        }
        let variables: Vec<_> = random.variables.iter().map(|variable| variable.0).collect();
        let (distinct, text) = variables.split_at(random.below(variables.len() + 1));
        let tidied = tidy(&random.terms, &constraints, &model, distinct, text);
        assert!(constraints.iter().all(|t| random.terms.eval(t, &tidied) == 1), "seed {seed}");
    }
}
