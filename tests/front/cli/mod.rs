//! `check` and `diff`.

mod adoption;
mod bad_input;
mod behavior;
mod build_files;
mod builds;
mod compatibility;
mod deep;
mod doctor;
mod endless;
mod firmware;
mod git;
mod json;
mod killed;
mod manual;
mod mini;
mod projects;
mod proofs;
mod ranges;
mod real;
mod repeatable;
mod reports;
mod samples;
mod sarif;
mod shares;
mod silence;
mod store;
mod suite_arguments;
mod suite_runs;
mod suite_slips;
mod suite_states;
mod suite_style;
mod suite_upkeep;
mod suites;
mod terminal;
mod text;
mod variants;
mod verdicts;
mod watch;
mod witnesses;
mod work;

use serde_json::Value;

use crate::support::{NO_HURRY, Project, function};

/// The report of a command in a project with these files.
fn report(files: &[(&str, &str)], command: &str) -> Value {
    Project::new(files).run(&format!("{command} --format json --timeout {NO_HURRY}")).json()
}

/// The verdict on `f`, after an edit.
fn behavior(source: &str, old: &str, new: &str) -> Value {
    assert!(source.contains(old), "no `{old}` in {source}");
    let report = report(&[("old.c", source), ("new.c", &source.replace(old, new))], "diff old.c new.c");
    assert_eq!(report["files"][0]["errors"], serde_json::json!([]));
    function(&report, "f")["behavior"].clone()
}

/// A range check that is one too loose.
const DAYS: &str = "\
static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int days_in(int month) {
    if (month < 0 || month > 12) return -1;
    return days[month];
}
";
