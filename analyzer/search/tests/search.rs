//! Drivers and strategies, on small C functions named `f`.

use std::sync::Arc;

use pathlens_exec::machine::{Forking, Machine};
use pathlens_ir::Program;
use pathlens_search::driver::Driver;
use pathlens_search::run::Run;
use pathlens_search::strategy::{Boxed, Lanes, Strategy};
use pathlens_search::{
    Allowance, CutReason, Decision, Exploration, FaultKind, Guide, Request, Shard, Stop, Way, Wording,
    explore,
};

const BITS: &str =
    "int f(unsigned x) { int n = 0; for (int i = 0; i < 8; i++) if (x >> i & 1) n++; return n; }";

fn compile(source: &str) -> Program {
    Program::link(pathlens_c::compile_text(source).into(), [])
}

fn request(program: &Program) -> Request<'_> {
    Request::new(program, program.find("f").unwrap())
}

fn within(effort: f64, program: &Program) -> Exploration {
    let stop = Stop { work: Allowance::of(effort), ..Stop::default() };
    explore(&Request { stop, ..request(program) }, &Arc::default())
}

fn hashes(found: &Exploration) -> Vec<u64> {
    found.paths.iter().map(|path| path.course.hash()).collect()
}

#[test]
fn a_condition_reads_the_same_alone_and_among_others() {
    let found = within(
        1.0,
        &compile("int f(int a, int b) { if (b > a) return 0; if (a >= 5 && a <= 5) return 1; return 2; }"),
    );
    let mut wording = Wording::default();
    let together: Vec<_> = found.paths.iter().rev().map(|path| wording.of(&path.condition)).collect();
    assert_eq!(together, ["a >= b && a < 5", "a >= b && a > 5", "a >= b && a == 5", "a < b"]);
    assert!(found.paths.iter().rev().map(|path| path.condition.to_string()).eq(together));
}

#[test]
fn the_same_effort_finds_the_same_paths_and_more_finds_more() {
    let program = compile(BITS);
    let [little, again, more] = [0.001, 0.001, 1.0].map(|effort| within(effort, &program));
    assert!(little.cuts.iter().any(|cut| cut.reason == CutReason::Effort));
    assert!((1..256).contains(&little.paths.len()));
    assert_eq!(hashes(&little), hashes(&again));
    assert_eq!((more.paths.len(), more.cuts.len()), (256, 0));
}

#[test]
fn more_effort_loses_no_finding_when_two_inputs_prove_related() {
    let program = compile(
        "int f(int *p, int *q, unsigned x) {
            int n = *p ^ *q;
            if (x == 0) return 1 / (int)x;
            for (int i = 0; i < 5; i++) if (x >> i & 1) n ^= i;
            if (x == 31 && p == q) return 0;
            return n;
        }",
    );
    let runs: Vec<_> = (1..200).map(|step| within(f64::from(step) * 2e-5, &program)).collect();
    let related = runs.iter().position(|found| !found.relations.may_be_equal.is_empty()).unwrap();
    let (before, after) = (&runs[related - 1], &runs[related..]);
    assert!(before.paths.len() > 1 && !after[0].cuts.is_empty());
    for found in after {
        assert!(found.paths.len() >= before.paths.len());
        assert!(found.faults.iter().any(|fault| fault.kind == FaultKind::DivisionByZero));
    }
}

/// Allows no more than one condition on an input to hold.
struct Sparse(pathlens_ir::NodeId);

impl Guide for Sparse {
    fn step(&self, position: u64, decision: &Decision) -> Option<u64> {
        Some(position + u64::from(decision.site == self.0 && decision.way == Way::True))
            .filter(|count| *count < 2)
    }
}

#[test]
fn a_guide_and_shards_compose() {
    let program = compile(BITS);
    let guide = Sparse(within(1.0, &program).paths[0].course.decisions()[1].site);
    let found = |shard| {
        hashes(&explore(&Request { guide: Some(&guide), shard, ..request(&program) }, &Arc::default()))
    };
    let parts = [0, 1, 2].map(|index| found(Some(Shard { index, count: 3, depth: None, key: None })));
    let [mut whole, mut joined] = [found(None), parts.concat()];
    [&mut whole, &mut joined].into_iter().for_each(|hashes| hashes.sort_unstable());
    assert_eq!((whole.len(), &whole), (9, &joined));
    assert!(parts.iter().all(|part| part.len() < whole.len()));
}

struct NeverTrue<'p>(Boxed<'p>);

impl<'p> Strategy<'p> for NeverTrue<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.0)
    }

    fn allows(&mut self, vm: &Machine<'p>, _: &Run<'p>, decision: u32) -> bool {
        vm.trails.decision(decision).way != Way::True
    }
}

#[test]
fn a_new_strategy_needs_no_change_to_the_driver() {
    let program = compile(BITS);
    let (request, mut ends) = (request(&program), 0);
    let strategy = NeverTrue(Box::new(Lanes::toward(request.focus_with(&[]))));
    let mut vm = request.machine(&Arc::default(), Forking::Eager);
    Driver::new(Box::new(strategy)).visit_ends(&mut vm, |_, _| ends += 1);
    assert_eq!(ends, 1);
}
