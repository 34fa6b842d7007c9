//! Runs every file of `tests/cases`, whose README has the format.
//!
//! `PATHLENS_ONLY` keeps the cases whose `file: name` contains it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{NO_HURRY, Project, Run, items, text};

struct Case {
    /// The file's name, and then the case's.
    label: String,
    expectation: String,
    source: String,
}

#[test]
fn every_case_meets_its_expectation() {
    let only = std::env::var("PATHLENS_ONLY").unwrap_or_default();
    let cases: Vec<_> = all().into_iter().filter(|it| it.label.contains(&only)).collect();
    assert!(!cases.is_empty(), "there is no case to run");

    let failure = |case: &Case| Some(format!("{} {}: {}", case.label, case.expectation, case.check().err()?));
    let failures: Vec<_> = cases.par_iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases fail:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}

#[test]
fn a_wrong_expectation_fails() {
    let (edit, faulty) = ("int f(void) { return «1¦2»; }", "int f(void) { int *p = 0; return *p; }");
    for (expectation, source) in [
        ("same", edit),
        ("harmless", edit),
        ("alarm", edit),
        ("returns 1", edit),
        ("diffres", edit),
        ("differs", "int f(int x) { return «x¦x + 0»; }"),
        ("depends", "int f(int x) { return «x¦x + 0»; }"),
        ("harmless", "int g(void) { return «1¦2»; }"),
        ("quiet", faulty),
        ("seeded", edit),
        ("seeded", faulty),
        ("passes", faulty),
    ] {
        let case = Case { label: String::new(), expectation: expectation.into(), source: source.into() };
        assert!(case.check().is_err(), "`{expectation}` holds for {source}");
    }
}

/// The label and the new version of each case that is one file.
pub(crate) fn single_files() -> Vec<(String, String)> {
    let cases = all().into_iter().filter(|case| !case.source.contains("--- "));
    cases.map(|case| (case.label, version(&case.source, 1))).collect()
}

fn all() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    files.sort();
    files.iter().flat_map(|file| read(file)).collect()
}

fn read(file: &Path) -> Vec<Case> {
    let (mut cases, mut is_in_case) = (Vec::<Case>::new(), false);
    for line in fs::read_to_string(file).unwrap().lines() {
        if let Some(heading) = line.strip_prefix("//// ") {
            let (name, expectation) = heading.split_once(' ').unwrap_or((heading, ""));
            let label = format!("{}: {name}", file.file_name().unwrap().display());
            cases.push(Case { label, expectation: expectation.trim().into(), source: String::new() });
            is_in_case = true;
        } else if line.starts_with("====") {
            is_in_case = false;
        } else if is_in_case {
            cases.last_mut().unwrap().source += &format!("{line}\n");
        }
    }
    cases
}

impl Case {
    fn check(&self) -> Result<(), String> {
        let project = Project::new(&[]);
        for (side, folder) in ["old", "new"].into_iter().enumerate() {
            lay_out(&project, folder, &version(&self.source, side));
        }
        match self.expectation.split_whitespace().collect::<Vec<_>>()[..] {
            [verdict @ ("differs" | "same" | "same-unless")] => has_verdict(&project, &[verdict]),
            ["depends"] => has_verdict(&project, &["same-unless", "differs"]),
            ["harmless"] => has_verdict(&project, &["same", "same-unless", "same-within-bounds", "unknown"]),
            ["alarm"] => require(!alarms(&checked(&project)?).is_empty(), "no error or warning"),
            ["seeded"] => {
                let [old, new] =
                    ["old", "new"].map(|side| functions(&project, side, "check a.c --effort 0.25"));
                let (old, new) = (old?, new?);
                require(alarms(&old).is_empty(), &format!("before the edit: {}", alarms(&old).join(", ")))?;
                let mut faults = new.iter().flat_map(|function| items(&function["faults"]));
                let is_built = faults.any(|it| it["severity"] != "hint" && it["origin"] == "built");
                require(is_built, "no error or warning on a state that its own functions build")
            }
            ["quiet"] => quiet_results(&project).map(drop),
            ["returns", value] => {
                let results = quiet_results(&project)?;
                require(results.iter().eq([value]), &format!("returns {results:?}"))
            }
            ["passes"] => suite_passes(&project),
            _ => Err("there is no such expectation".into()),
        }
    }
}

/// The text with one side of each `«old¦new»`.
fn version(source: &str, side: usize) -> String {
    crate::support::refactorings::choose(source, ['«', '»'], side)
}

fn lay_out(project: &Project, folder: &str, source: &str) {
    let mut files = vec![("a.c", String::new())];
    for line in source.split_inclusive('\n') {
        match line.strip_prefix("--- ") {
            Some(name) => files.push((name.trim(), String::new())),
            None => files.last_mut().unwrap().1 += line,
        }
    }
    files.iter().for_each(|(name, content)| project.write(&format!("{folder}/{name}"), content));
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

fn run(project: &Project, folder: &str, arguments: &str) -> Run {
    crate::support::run_in(&project.path(folder), &format!("{arguments} --jobs 1 --timeout {NO_HURRY}"))
}

fn functions(project: &Project, folder: &str, arguments: &str) -> Result<Vec<Value>, String> {
    let run = run(project, folder, &format!("{arguments} --format json"));
    let report: Value =
        serde_json::from_str(&run.stdout).map_err(|_| format!("no report: {}", run.stderr))?;
    let all = |list| items(&report["files"]).iter().flat_map(move |file| items(&file[list]));
    all("errors").next().map_or(Ok(()), |error| Err(format!("the file is refused: {error}")))?;
    Ok(all("functions").cloned().collect())
}

fn checked(project: &Project) -> Result<Vec<Value>, String> {
    functions(project, "new", "check a.c")
}

fn subject(functions: &[Value]) -> Result<&Value, String> {
    let found = functions.iter().find(|function| function["name"] == "f" || function["name"] == "main");
    found.ok_or_else(|| "nothing is said of it".into())
}

fn has_verdict(project: &Project, allowed: &[&str]) -> Result<(), String> {
    let functions = functions(project, "", "diff old new")?;
    let function = subject(&functions)?;
    let behavior = &function["behavior"];
    require(allowed.iter().any(|verdict| behavior["verdict"] == *verdict), &behavior.to_string())?;
    let has_invalid = items(&function["paths"]).iter().any(|path| path["change"] == "invalid");
    require(allowed != ["same"] || !has_invalid, "same, but a path is invalid")
}

fn alarms(functions: &[Value]) -> Vec<&str> {
    let faults = functions.iter().flat_map(|function| items(&function["faults"]));
    faults.filter(|fault| fault["severity"] != "hint").map(|fault| text(&fault["kind"])).collect()
}

/// What the paths return, if the file is quiet.
fn quiet_results(project: &Project) -> Result<BTreeSet<String>, String> {
    let functions = checked(project)?;
    let (function, alarms) = (subject(&functions)?, alarms(&functions));
    require(alarms.is_empty(), &alarms.join(", "))?;
    let impossible = function["impossible_branches"].as_array();
    require(impossible.is_none_or(Vec::is_empty), "a branch is called impossible")?;
    let paths = items(&function["paths"]);
    require(!paths.is_empty(), "it has no path")?;
    Ok(paths.iter().map(|path| path["returns"].as_str().unwrap_or("nothing").to_owned()).collect())
}

fn suite_passes(project: &Project) -> Result<(), String> {
    let written = run(project, "new", "test a.c --output t.c");
    require(written.status == 0, &format!("no suite: {}{}", written.stdout, written.stderr))?;
    let suite = fs::read_to_string(project.path("new/t.c")).unwrap_or_default();
    let is_call =
        |rest: &str| rest.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_').starts_with('(');
    require(suite.split(" test_").skip(1).any(is_call), "no test")?;
    for build in ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"] {
        let script = format!("{build} -Wall -Wextra -Werror t.c -lm && ./a.out");
        let run = Run::of(Command::new("sh").args(["-c", &script]).current_dir(project.path("new")));
        require(run.status == 0, &format!("{build}: {}{}", run.stdout, run.stderr))?;
    }
    Ok(())
}
