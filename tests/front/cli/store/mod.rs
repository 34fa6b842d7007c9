//! Stores on disk and in Redis, and other solvers.

mod local;
mod redis;

use std::process::Command;

use serde_json::Value;

use crate::support::{NO_HURRY, Project, Run, items, pathlens};

/// No cheap layer can show that the first `return` is impossible.
pub(super) const HARD: &str = "\
int hard(unsigned left, unsigned right) {
    if ((left ^ right) + 2 * (left & right) != left + right) return 1;
    if (left > right) return 2;
    return left == 77 ? 3 : 4;
}
";

struct Outcome {
    calls: u64,
    report: Value,
    warnings: Vec<String>,
}

fn project() -> Project {
    Project::new(&[("hard.c", HARD)])
}

/// As a user whose cache and configuration are in the project's folder.
fn command(project: &Project, arguments: &str) -> Command {
    let mut command = pathlens(&project.path(""));
    command.env_remove("PATHLENS_STORE").args(arguments.split_whitespace());
    command.env("XDG_CACHE_HOME", project.path("cache")).env("XDG_CONFIG_HOME", project.path("config"));
    command
}

fn run(project: &Project, arguments: &str) -> Run {
    Run::of(&mut command(project, arguments))
}

fn checking(project: &Project, flags: &str) -> Command {
    command(project, &format!("check hard.c --format json --timeout {NO_HURRY} {flags}"))
}

#[track_caller]
fn check(project: &Project, flags: &str) -> Outcome {
    outcome(&mut checking(project, flags))
}

/// Whatever became of the stores, the result must be whole, and show no password.
#[track_caller]
fn outcome(command: &mut Command) -> Outcome {
    let run = Run::of(command);
    let report = run.json();
    let function = &report["files"][0]["functions"][0];
    assert_eq!(
        (run.status, function["status"].as_str(), items(&function["paths"]).len()),
        (0, Some("complete"), 3)
    );
    assert!(!(run.stdout + &run.stderr).contains("hunter2"), "{}", run.stderr);
    // The indented lines are excerpts.
    let warnings =
        run.stderr.lines().filter(|line| line.starts_with(|first| first != ' ')).map(str::to_owned).collect();
    Outcome { calls: report["stats"]["solver_calls"].as_u64().unwrap(), report, warnings }
}

impl Outcome {
    #[track_caller]
    fn quiet(self) -> Self {
        assert_eq!(self.warnings, [""; 0]);
        self
    }

    #[track_caller]
    fn warns_once(self, words: &str) -> Self {
        assert!(matches!(&self.warnings[..], [only] if only.contains(words)), "{:?}", self.warnings);
        self
    }
}

#[test]
fn another_solver_gives_the_same_paths() {
    let project = project();
    assert!(check(&project, "--store none --layers smt --solver cvc5").quiet().calls >= 3);
    check(&project, "--store none --layers smt --solver no-such-solver").warns_once("no-such-solver");
}

#[test]
fn a_workspace_can_name_neither_a_program_nor_a_folder() {
    let project = project();
    project.write("pathlens.toml", "layers = \"smt\"\nsolver = \"touch ran\"");
    check(&project, "").warns_once("`solver` is ignored");
    project.write("pathlens.toml", "store = \"elsewhere\"");
    check(&project, "").warns_once("is not used");
    assert!(!project.path("ran").exists() && !project.path("elsewhere").exists());
}

#[test]
fn no_mistake_shows_a_password() {
    let (project, url) = (project(), "redis://:hunter2@127.0.0.1:port");
    let refused = run(&project, &format!("check hard.c --store {url}"));
    assert!(refused.status == 2 && !refused.stderr.contains("hunter2"), "{}", refused.stderr);
    for settings in [format!("store = \"{url}\""), format!("stor = \"{url}\""), format!("store = \"{url}")] {
        project.write("pathlens.toml", &settings);
        check(&project, "").warns_once("pathlens.toml:1");
    }
}
