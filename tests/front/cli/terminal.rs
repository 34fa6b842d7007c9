//! Progress, Ctrl-C, a reader that leaves, and a cap on memory.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::DAYS;
use crate::support::{
    NO_HURRY, Project, Run, TELLTALE, around_pathlens, function, items, names, pathlens, wait_until,
};

/// Only `slow` needs a solver, and it faults before its first branch, after which it has too many paths to finish.
const SOURCE: &str = "\
int quick(void) { return 1; }
int slow(const int *a, int d) {
    int n = 100 / d;
    for (int i = 0; i < 40; i++) if (a[i]) n ^= i;
    return n;
}
int late(void) { return 2; }
";

/// Presses Ctrl-C once `slow` is under way.
fn interrupted(project: &Project, arguments: &str) -> Value {
    // Under a shell's `&`, the tests inherit an ignored signal, which pathlens would respect.
    let mut command = around_pathlens("env", &project.path(""));
    command.args(["--default-signal=INT", "pathlens"]).args(arguments.split(' ')).args([
        "--format=json",
        "--jobs=1",
        "--max-paths=100000000",
        "--input-size=64",
    ]);
    command.args(["--layers=model,smt", TELLTALE, "--timeout", NO_HURRY]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // By the third query, the fault has been found.
    for _ in 0..3 {
        wait_until(|| std::fs::remove_file(project.path("asked")).is_ok());
    }
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(130) && said.contains("Interrupted"), "{said}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn ctrl_c_keeps_the_results_so_far() {
    let report = interrupted(&Project::new(&[("a.c", SOURCE), ("b.c", DAYS)]), "check a.c b.c");
    assert!(report["interrupted"] == true && items(&report["files"]).len() == 1);
    assert_eq!(names(&report), ["quick", "slow"]);
    assert_eq!(function(&report, "quick")["status"], "complete");
    let slow = function(&report, "slow");
    assert!(slow["status"] == "bounded" && slow["reason"].to_string().contains("canceled"), "{slow}");
    assert_eq!(slow["faults"][0]["kind"], "division-by-zero");
}

#[test]
fn ctrl_c_gives_no_verdict_on_what_it_cut_short() {
    let project = Project::new(&[
        ("a.c", SOURCE),
        ("b.c", &SOURCE.replace("return 1", "return 3").replace("^= i", "^= i + 0 * d")),
    ]);
    let report = interrupted(&project, "diff a.c b.c");
    assert_eq!(function(&report, "quick")["behavior"]["verdict"], "differs");
    assert!(
        function(&report, "slow")["status"] == "bounded" && function(&report, "slow")["behavior"].is_null()
    );
}

#[test]
fn ctrl_c_updates_only_the_tests_of_finished_functions() {
    let project = Project::new(&[("a.c", SOURCE)]);
    let before =
        project.run("test a.c --max-paths 3 --format json").json()["tests"]["added"].as_u64().unwrap();
    project.replace("a.c", "return 1", "return 3");
    assert_eq!(
        interrupted(&project, "test a.c")["tests"],
        serde_json::json!({"kept": 0, "repaired": 1, "removed": 0, "added": 0})
    );
    assert!(project.passes("tests/test_a.c"));
    assert_eq!(project.run("test a.c --max-paths 3 --format json").json()["tests"]["kept"], before);
}

#[test]
fn only_a_terminal_shows_progress() {
    let project = Project::new(&[("a.c", SOURCE), ("shown", "")]);
    let endless = "exec env --default-signal=INT pathlens check a.c --jobs 1 --max-paths 100000000 --input-size 64 --effort 1e6 --layers model,smt";
    let start = |program, arguments: &[&str]| {
        let mut command = around_pathlens(program, &project.path(""));
        command.env("TERM", "xterm").args(arguments).stdin(Stdio::piped());
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let piped = start("sh", &["-c", &format!("{endless} \"{TELLTALE}\"")]);
    wait_until(|| project.path("asked").exists());
    let mut terminal = start("script", &["-qfec", &format!("{endless} --solver cvc5"), "shown"]);
    let shown = || String::from_utf8_lossy(&std::fs::read(project.path("shown")).unwrap()).into_owned();
    wait_until(|| shown().contains("1/3 functions in a.c"));

    // The other has now run for longer.
    assert!(Command::new("kill").args(["-INT", &piped.id().to_string()]).status().unwrap().success());
    let mut keys = terminal.stdin.take().unwrap();
    keys.write_all(b"\x03").unwrap();
    assert_eq!(terminal.wait().unwrap().code(), Some(130));
    assert!(shown().contains("2 functions · "), "{}", shown());
    let said = piped.wait_with_output().unwrap().stderr;
    assert_eq!(String::from_utf8_lossy(&said), "Interrupted. What had not been reached is left out.\n");
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let project = Project::new(&[("a.c", DAYS)]);
    for (arguments, status) in [
        ("check a.c", 1),
        ("check a.c --format json", 1),
        ("check b.c", 2),
        ("test a.c", 0),
        ("doctor", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = pathlens(&project.path(""));
        command
            .args(arguments.split(' '))
            .env("PATHLENS_LOG", "debug")
            .stdout(writer.try_clone().unwrap())
            .stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{arguments}");
    }
}

#[test]
fn any_number_of_threads_fits_under_a_cap_of_two_gigabytes() {
    let source: String =
        (0..40).map(|n| format!("int f{n}(int x) {{ return x > {n} + 9 ? 1 : 2; }}\n")).collect();
    let project = Project::new(&[("a.c", &source), ("b.c", &source.replace("+ 9", "+ 8"))]);
    let command = format!(
        "ulimit -v 2097152 && pathlens diff a.c b.c --jobs 64 --layers model,smt --timeout {NO_HURRY}"
    );
    let run = Run::of(around_pathlens("sh", &project.path("")).args(["-c", &command]));
    assert!(
        run.stdout.contains("40 functions") && !run.stdout.contains("bounded") && run.stderr.is_empty(),
        "{}{}",
        run.stdout,
        run.stderr
    );
}
