//! `run` and `test --run`: what becomes of a file's tests, and the exit status.

use std::path::Path;
use std::time::Duration;

use pathlens_project::{Format, Language, Settings, Snapshot};
use pathlens_report::Problem;
use pathlens_session::{SuiteRun, TestResult, TestRun, run_suite, run_test_blocks};
use serde_json::json;

use crate::status::{Failure, Status};
use crate::{output, text};

pub(crate) fn run(file: &Path, flags: Settings) -> Result<Status, Failure> {
    let settings = flags.for_path(file, &Snapshot::default());
    let run = run_test_blocks(file, &settings)?;
    let failed = run.tests.iter().filter(|test| test.failure.is_some()).count();
    let passed = run.tests.len() - failed;
    output::complain(&text::problems(&run.errors, &[]));
    if settings.format == Some(Format::Json) {
        let report = json!({"schema": 1, "file": file.to_string_lossy(), "errors": run.errors, "tests": run.tests, "passed": passed, "failed": failed});
        output::print_json(&report, false)?;
    } else if run.errors.is_empty() {
        let lines = run.tests.iter().flat_map(|test| lines(file, test));
        output::print(&text::plain(&Vec::from_iter(
            lines.chain([format!("{passed} passed, {failed} failed")]),
        )))?;
    }
    Ok(match (run.errors.len(), failed) {
        (0, 0) => Status::Clean,
        (0, _) => Status::Failed,
        _ => Status::CouldNotRun,
    })
}

/// Runs a generated suite: a Mini file's own blocks, or a C file natively.
pub(crate) fn suite(file: &Path, settings: &Settings) -> Result<SuiteRun, Failure> {
    if !Language::of(file).is_self_contained() {
        return Ok(run_suite(
            file,
            Duration::try_from_secs_f64(settings.limits().seconds).unwrap_or(Duration::MAX),
        )?);
    }
    let TestRun { errors, tests } = run_test_blocks(file, settings)?;
    let failed = Vec::from_iter(tests.iter().filter(|it| it.failure.is_some()).map(|it| it.name.clone()));
    let total = format!("{} passed, {} failed\n", tests.len() - failed.len(), failed.len());
    let output = Vec::from_iter(tests.iter().flat_map(|test| lines(file, test)).chain([total])).join("\n");
    Ok(SuiteRun { passed: errors.is_empty() && failed.is_empty(), failed, output })
}

fn lines(file: &Path, test: &TestResult) -> Vec<String> {
    let Some(Problem { location, message }) = &test.failure else {
        return vec![format!("ok    {}", test.name)];
    };
    let line = location.as_ref().unwrap_or(&test.location).line();
    vec![format!("FAIL  {}", test.name), format!("      {}:{line}: {message}", file.display())]
}
