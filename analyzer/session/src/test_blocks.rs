//! Runs the `test` blocks of a file, by replaying each as a function with no input.

use std::path::Path;
use std::sync::Arc;

use pathlens_ir::{Program, SymbolRef};
use pathlens_mini::{ACTUAL_VALUE, TestBlock};
use pathlens_project::{Language, Settings, read};
use pathlens_report::{Limits, Location, Problem};
use pathlens_search::{CutReason, Datum, Request, Seed, replay_all};
use serde::Serialize;

use crate::Error;
use crate::analyzer::internal;

/// What came of a file's `test` blocks.
#[derive(Serialize)]
pub struct TestRun {
    /// With any of these, no test was run.
    pub errors: Vec<Problem>,
    /// In source order.
    pub tests: Vec<TestResult>,
}

/// What came of one block.
#[derive(Serialize)]
pub struct TestResult {
    /// The text after `test`.
    pub name: String,
    /// Where it stands.
    #[serde(flatten)]
    pub location: Location,
    /// `None` if it passed.
    pub failure: Option<Problem>,
}

/// Each test has a fixed number of steps, and the settings' timeout.
pub fn run_test_blocks(path: &Path, settings: &Settings) -> Result<TestRun, Error> {
    if !Language::of(path).is_self_contained() {
        return Err(Error::NoTestBlocks(path.to_owned()));
    }
    let text = read(path)?;
    internal(path, || {
        let (unit, blocks) = pathlens_mini::compile_with_tests(path, text);
        let program = Program::link(Arc::new(unit), []);
        let errors = program.main().problems.iter().filter(|it| it.is_error);
        let errors: Vec<_> = errors.map(|it| Problem::of(&program, it)).collect();
        let result = |block: TestBlock| TestResult {
            failure: match &block.function {
                Ok(id) => failure(&program, SymbolRef { unit: 0, id: *id }, settings),
                Err(problem) => Some(Problem::of(&program, problem)),
            },
            location: Location::in_unit(&program, 0, block.span),
            name: block.name,
        };
        TestRun { tests: blocks.into_iter().filter(|_| errors.is_empty()).map(result).collect(), errors }
    })
}

fn failure(program: &Program, test: SymbolRef, settings: &Settings) -> Option<Problem> {
    let (seeds, limits) = (&[Seed::default()], Limits { effort: f64::INFINITY, ..settings.limits() });
    let stop = limits.stop(&Arc::default());
    let run = replay_all(&Request { seeds, stop, ..Request::new(program, test) });
    let (place, message) = match (run.faults.first(), run.cuts.first()) {
        (Some(fault), _) => {
            let actual = fault.test.outcome.calls.iter().find(|call| &*call.callee == ACTUAL_VALUE);
            let message = match actual.map(|call| &call.arguments[..]) {
                Some([Datum::Signed(value)]) => format!("{}: got {value}", fault.message),
                _ => fault.message.clone(),
            };
            (Some(&fault.place), message)
        }
        _ if !run.paths.is_empty() => return None,
        (_, Some(cut)) if cut.reason == CutReason::Timeout => {
            (Some(&cut.place), format!("it did not end within {} s (--timeout)", limits.seconds))
        }
        (_, Some(cut)) => {
            (Some(&cut.place), "it ran for too many steps, or its calls nest too deeply".to_owned())
        }
        (None, None) => {
            let broken = run.assumptions.iter().filter_map(|sentence| sentence.strip_suffix(" holds"));
            (None, format!("{} does not hold", broken.collect::<Vec<_>>().join(", ")))
        }
    };
    let span = place.and_then(|place| {
        Some(program.function(program.find(&place.context.function)?)?.source.span_of(place.origin))
    });
    Some(Problem::at(Location::in_unit(program, 0, span.unwrap_or(program.symbol(test).span)), message))
}
