//! Holds what pathlens reports of a case against the truth.

use std::collections::BTreeSet;

use serde_json::Value;

use super::case::{Case, Version};
use super::changes::judge_changes;
use super::directed::judge_directed;
use super::syntax::{OUT, STATE};
use super::truth::{Fault, Finish, Outcome, UNWRITTEN, number_of};
use super::verdict::judge_verdict;
use crate::support::{NO_HURRY, Project, items, text};

/// What is wrong, if anything.
pub(super) type Verdict<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}
pub(super) use ensure;

/// A reported test, and what it really does.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub(super) input: usize,
    pub(super) finish: Finish,
}

/// Judges each version from scratch, and the new one incrementally. All must equal the truth, and so each
/// other. Gives the incremental report.
pub(super) fn judge(case: &Case) -> Verdict<Value> {
    let project = Project::new(&[("old.c", &case.old.source()), ("new.c", &case.new.source())]);
    let analyze = |command: &str, version: &Version| {
        let report = report(&project, command, &version.spell("f"));
        let judged = report.and_then(|report| judge_exploration(version, &report).map(|()| report));
        judged.map_err(|wrong| format!("`{command}`: {wrong}"))
    };
    let baseline = analyze("check old.c", &case.old)?;
    analyze("check new.c", &case.new)?;
    let diff = analyze("diff old.c new.c", &case.new)?;
    judge_changes(case, &baseline, &diff)?;
    judge_verdict(case, &diff)?;
    judge_directed(case)?;
    Ok(diff)
}

/// Runs a reported test, whose inputs are named as in `version`, and checks its outcome.
pub(super) fn run_test(version: &Version, test: &Value) -> Verdict<Test> {
    let input = input_of(version, test)?;
    let finish = version.truth.runs[input].map_err(|fault| format!("{test} really faults: {fault:?}"))?;
    let state = integer(&test["writes"][STATE]).or(integer(&test["inputs"][STATE]));
    let reported = Outcome {
        returned: integer(&test["returns"]).ok_or_else(|| format!("{test} returns nothing"))?,
        out: integer(&test["writes"][OUT]).unwrap_or(UNWRITTEN),
        state: state.unwrap_or(0),
    };
    ensure!(reported == finish.outcome, "{test} really gives {:?}", finish.outcome);
    Ok(Test { input, finish })
}

/// Checks that there is one test for each real path.
pub(super) fn judge_cover(version: &Version, tests: &[Test]) -> Verdict {
    let followed: BTreeSet<_> = tests.iter().map(|test| test.finish.path).collect();
    let (listed, distinct, real) = (tests.len(), followed.len(), version.truth.paths.len());
    ensure!(listed == real && distinct == real, "{listed} tests follow {distinct} of the {real} real paths");
    Ok(())
}

fn report(project: &Project, command: &str, name: &str) -> Verdict<Value> {
    let flags = format!("--format json --jobs 1 --store none --loop-bound 100 --effort {NO_HURRY}");
    let run = project.run(&format!("{command} --function {name} {flags}"));
    ensure!(matches!(run.status, 0 | 1), "status {}: {}", run.status, run.stderr);
    let report = run.json();
    let functions = items(&report["files"][0]["functions"]);
    ensure!(functions.len() == 1, "{} functions are reported", functions.len());
    ensure!(functions[0]["status"] == "complete", "not complete: {}", functions[0]["reason"]);
    Ok(functions[0].clone())
}

fn judge_exploration(version: &Version, report: &Value) -> Verdict {
    let tests = items(&report["paths"]).iter().map(|path| run_test(version, path));
    judge_cover(version, &tests.collect::<Verdict<Vec<_>>>()?)?;

    let mut faults = BTreeSet::<Fault>::new();
    for fault in items(&report["faults"]) {
        let run = version.truth.runs[input_of(version, fault)?];
        let real = run.err().filter(|(line, kind)| fault["line"] == *line && fault["kind"] == *kind);
        faults.insert(real.ok_or_else(|| format!("{fault} really gives {run:?}"))?);
    }
    let missed: Vec<_> = version.truth.faults.difference(&faults).collect();
    ensure!(missed.is_empty(), "faults are missed: {missed:?}");
    Ok(())
}

/// An input that a test leaves out does not matter to it, and is 0.
pub(super) fn input_of(version: &Version, test: &Value) -> Verdict<usize> {
    let inputs = &version.program.inputs;
    let is_known = |name: &String| inputs.iter().any(|input| version.spell(input.name) == *name);
    ensure!(test["inputs"].as_object().is_some_and(|all| all.keys().all(is_known)), "{test} has odd inputs");
    number_of(inputs, |input| integer(&test["inputs"][version.spell(input.name)]).unwrap_or(0))
        .ok_or_else(|| format!("{test} has an input that does not fit its type"))
}

fn integer(value: &Value) -> Option<i64> {
    (!value.is_null()).then(|| text(value).parse::<i128>().unwrap() as i64)
}
