//! Verdicts on two versions of a C function named `f`.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_change::{Means, ProgramMatch, Version, analyze};
use pathlens_ir::Program;
use pathlens_prove::{Behavior, Evidence, Verdict, reanalyze};
use pathlens_search::{Allowance, Budget, Datum, FaultKind, Stop};

fn within(effort: f64, source: &str, [from, to]: [&str; 2]) -> Verdict {
    let programs = [source.to_owned(), source.replace(from, to)];
    let programs = programs.map(|text| Program::link(pathlens_c::compile_text(&text).into(), []));
    let [old, new] =
        programs.each_ref().map(|program| Version { program, function: program.find("f").unwrap() });
    let (budget, cache, stop) = (Budget::default(), Arc::default(), Stop::default());
    let baseline = analyze(old, &[], Means::new(&budget, &stop, &cache));
    let stop = Stop { work: Allowance::of(effort), ..stop };
    reanalyze(
        old,
        &baseline,
        new,
        &ProgramMatch::new(old.program, new.program),
        Means::new(&budget, &stop, &cache),
        &Default::default(),
        None,
    )
    .2
}

fn verdict(source: &str, edit: [&str; 2]) -> Verdict {
    within(1.0, source, edit)
}

#[test]
fn a_proof_names_its_evidence() {
    let source = "unsigned f(unsigned x) { unsigned y = x * 2; return y; }";
    assert!(matches!(verdict(source, ["y", "z"]).behavior, Behavior::Same(Evidence::NoParting, _)));
    let looping = "unsigned f(unsigned x, unsigned n) { while (n--) x = x * 2; return x; }";
    let found = verdict(looping, ["x * 2", "x + x"]).behavior;
    assert!(matches!(found, Behavior::Same(Evidence::Induction, conditions) if conditions.is_empty()));
    let found = verdict(source, ["x * 2", "(x | 5) + (x & 5) + x - 5"]).behavior;
    assert!(matches!(found, Behavior::Same(Evidence::AllPaths(_), conditions) if conditions.is_empty()));
}

#[test]
fn no_effort_is_no_proof() {
    let found = within(0.0, "unsigned f(unsigned x) { return x * 2; }", ["x * 2", "x + x"]).behavior;
    assert!(matches!(found, Behavior::NotProved(..) | Behavior::NotReached(..)), "{found:?}");
}

#[test]
fn a_witness_is_the_one_input_that_differs() {
    let Behavior::Differs(witness, _) = verdict("int f(int x) { return x > 1000; }", [">", ">="]).behavior
    else {
        panic!("no witness")
    };
    assert_eq!(witness.before.tests[0].inputs[0].value, Datum::Signed(1000));
}

#[test]
fn an_input_that_now_faults_is_a_breakage() {
    let found = verdict("unsigned f(unsigned d) { return d ? 9 / d : 0; }", ["d ? 9 / d : 0", "9 / d"]);
    let kinds: BTreeSet<_> = found.breakages.iter().map(|it| it.after.as_ref().unwrap_err().kind).collect();
    assert_eq!(kinds, [FaultKind::DivisionByZero].into());
}

#[test]
fn a_proof_that_needs_a_condition_says_so() {
    let source = "int g; void note(void); int f(void) { int a = g; note(); return a; }";
    let found = verdict(source, ["int a = g; note();", "note(); int a = g;"]).behavior;
    assert!(matches!(&found, Behavior::Same(_, conditions) if conditions.len() == 1), "{found:?}");
}
