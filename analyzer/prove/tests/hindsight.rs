//! What the earlier verdicts of a save spare a function named `f`, and what they cannot make it say.

use std::cell::RefCell;
use std::sync::Arc;

use pathlens_change::{Hindsight, Location, Means, ProgramMatch, Version, analyze};
use pathlens_ir::{NodeId, Program};
use pathlens_prove::{Behavior, reanalyze};
use pathlens_search::{Allowance, Budget, Datum, Stop};

struct Save {
    behavior: Behavior,
    /// What was told before the end.
    early: Vec<Behavior>,
}

fn save(source: &str, [from, to]: [&str; 2], hindsight: impl Fn(&Program) -> Hindsight) -> Save {
    let programs = [source.to_owned(), source.replace(from, to)];
    let programs = programs.map(|text| Program::link(pathlens_c::compile_text(&text).into(), []));
    let [old, new] =
        programs.each_ref().map(|program| Version { program, function: program.find("f").unwrap() });
    let (budget, cache) = (Budget { max_paths: 16, ..Budget::default() }, Arc::default());
    let stops = [0.1; 2].map(|effort| Stop { work: Allowance::of(effort), ..Stop::default() });
    let baseline = analyze(old, &[], Means::new(&budget, &stops[0], &cache));
    let (hindsight, early) = (&hindsight(new.program), RefCell::new(vec![]));
    let means =
        Means { has_searched: true, is_caller: true, hindsight, ..Means::new(&budget, &stops[1], &cache) };
    let programs = ProgramMatch::new(old.program, new.program);
    let tell = |verdict: pathlens_prove::Verdict| early.borrow_mut().push(verdict.behavior);
    let behavior =
        reanalyze(old, &baseline, new, &programs, means, &Default::default(), Some(&tell)).2.behavior;
    Save { behavior, early: early.take() }
}

/// A caller of more blocks and paths than a save looks at. `last` is its last statement.
fn large_caller(callees: &str, last: &str) -> String {
    let steps = String::from_iter((0..160).map(|at| format!("if (p[{at}] == {at}) n++;")));
    format!("{callees} int f(const unsigned char *p, unsigned long x) {{ int n = 0; {steps} {last} }}")
}

/// Only 987654321 gets through its gate, which no search of this effort finds.
const GATE: &str = "static int leaf(void) { return 5; }
    static unsigned long mix(unsigned long x) {
        for (int i = 0; i < 12; i++) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + x * x;
        return x;
    }
    static int gate(unsigned long x) { return mix(x) == mix(987654321) ? leaf() : 0; }";
const EDIT: [&str; 2] = ["return 5", "return 6"];

fn with_a_dead_end(program: &Program) -> Hindsight {
    let place = Location { function: "leaf".into(), node: NodeId(0) };
    Hindsight { dead_ends: vec![(program.find("gate").unwrap(), place)], ..Hindsight::default() }
}

#[test]
fn a_caller_does_not_search_behind_a_dead_end() {
    let source = large_caller(&GATE.replace("mix(987654321)", "77"), "return n + gate(x);");
    let is_borrowed = |found: Save| match found.behavior {
        Behavior::NotReached(place, _) => place.node == NodeId(0),
        other => panic!("{other:?}"),
    };
    assert!(is_borrowed(save(&source, EDIT, with_a_dead_end)));
    assert!(!is_borrowed(save(&source, EDIT, |_| Hindsight::default())));
}

#[test]
fn a_dead_end_hides_no_other_way_to_the_edit() {
    let source = large_caller(GATE, "return x == 3 ? leaf() : n + gate(x);");
    let found = save(&source, EDIT, with_a_dead_end);
    assert!(matches!(found.behavior, Behavior::Differs(..)), "{:?}", found.behavior);
    assert!(matches!(found.early[..], [Behavior::Differs(..)]), "{:?}", found.early);
}

#[test]
fn a_clue_is_a_witness_only_where_it_differs() {
    let source = |gate: &str| {
        format!("{GATE} int f(const char *s, unsigned long x) {{ while (*s) s++; return {gate}; }}")
    };
    let Behavior::Differs(witness, _) =
        save(&source("x == 987654321 ? leaf() : 0"), EDIT, |_| Hindsight::default()).behavior
    else {
        panic!("no witness")
    };
    let clue =
        |_: &Program| Hindsight { clues: vec![witness.before.tests[0].seed.clone()], ..Hindsight::default() };
    let Behavior::Differs(found, _) = save(&source("gate(x)"), EDIT, clue).behavior else {
        panic!("no witness")
    };
    assert!(found.before.tests[0].inputs.iter().any(|it| it.value == Datum::Unsigned(987_654_321)));
    let harmless = save(&source("x == 987654321 ? leaf() > 0 : 0"), EDIT, clue).behavior;
    assert!(matches!(harmless, Behavior::Same(..)), "{harmless:?}");
}

#[test]
fn a_callee_is_not_taken_for_proved_on_hearsay() {
    let source = "static int leaf(int x) { return x == 123456 ? 5 : 0; }
        int f(const char *s, int x) { while (*s) if (*s++ == 'a') x++; return leaf(x); }";
    let hearsay =
        |it: &Program| Hindsight { proofs: vec![(it.find("leaf").unwrap(), true)], ..Hindsight::default() };
    let found = save(source, ["? 5", "? 6"], hearsay).behavior;
    assert!(matches!(found, Behavior::Differs(..)), "{found:?}");
}
