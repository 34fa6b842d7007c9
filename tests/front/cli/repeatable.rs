//! The same files and settings give the same report, whatever the machine, the threads and the store.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::Value;

use crate::support::libraries::crate_folder;
use crate::support::{Project, function, items, pathlens, text};

/// It only sets how finely a run is chopped up. No result may depend on it.
const SLICE: Duration = Duration::from_millis(15);

/// `rounds` takes more than the default effort, and `hard` has a side that only a solver can rule out.
const OWN: &str = "\
#define TEN(x) x x x x x x x x x x
static unsigned slow(unsigned a) { TEN(TEN(TEN(a += 3;))) return a; }
unsigned rounds(unsigned b, const unsigned char *s, int n) {
    unsigned a = 0;
    for (int i = 0; i < n; i++) {
        TEN(TEN(a = slow(a);))
        if (s[i] > 40) b += s[i]; else if (s[i] == 7) b /= s[0];
    }
    return a ^ b;
}
int hard(unsigned left, unsigned right) {
    if ((left ^ right) + 2 * (left & right) != left + right) return 1;
    return left * right == 391 && left > 1 && right > left && right < 99 ? 2 : 3;
}
";

/// The exit status and the report, less its counts of work.
fn outcome(project: &Project, arguments: &str, meanwhile: fn(&mut Child)) -> (Option<i32>, Value) {
    let mut command = pathlens(&project.path(""));
    command.args(arguments.split_whitespace()).args(["--format", "json"]);
    let mut child = command.stdout(File::create(project.path("report.json")).unwrap()).spawn().unwrap();
    meanwhile(&mut child);
    let status = child.wait().unwrap().code();
    let mut report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    report.as_object_mut().unwrap().remove("stats");
    (status, report)
}

fn pause_for_three_quarters(child: &mut Child) {
    let script = "while kill -STOP $0 && sleep $1 && kill -CONT $0; do sleep $2; done";
    let [stopped, running] = [3 * SLICE, SLICE].map(|time| time.as_secs_f64().to_string());
    let mut pauser =
        Command::new("sh").args(["-c", script, &child.id().to_string(), &stopped, &running]).spawn().unwrap();
    child.wait().unwrap();
    pauser.kill().unwrap();
    pauser.wait().unwrap();
}

/// Runs a command plainly, on more threads with a cold store, and paused with a warm one.
#[track_caller]
fn repeats(project: &Project, command: &str) -> Value {
    let plain = outcome(project, &format!("{command} --jobs 1 --store none"), |_| {});
    let others: [(_, fn(&mut Child)); 2] = [("--jobs 4", |_| {}), ("--jobs 2", pause_for_three_quarters)];
    for (flags, meanwhile) in others {
        let other = outcome(project, &format!("{command} {flags} --store kept"), meanwhile);
        let lines = |report: &Value| Vec::from_iter(format!("{report:#}").lines().map(str::to_owned));
        let parting = lines(&plain.1).into_iter().zip(lines(&other.1)).find(|(one, other)| one != other);
        assert!(plain == other, "{command} {flags}: {:?} and {:?}, {parting:?}", plain.0, other.0);
    }
    assert_ne!(plain.0, Some(2), "{command}");
    plain.1
}

fn reasons(report: &Value) -> String {
    let functions = items(&report["files"][0]["functions"]).iter();
    functions.filter_map(|function| function["reason"].as_str()).collect()
}

fn header(name: &str) -> String {
    fs::read_to_string(format!("/usr/include/{name}")).unwrap()
}

#[test]
fn check_repeats() {
    let real = header("stb/stb_c_lexer.h");
    let source = format!("#define STB_C_LEXER_IMPLEMENTATION\n#include \"lexer.h\"\n{OWN}");
    let project = Project::new(&[("lexer.h", &real), ("a.c", &source)]);
    let report =
        repeats(&project, "check a.c --function rounds --function hard --function stb_c_lexer_get_token");
    assert!(reasons(&report).contains("(--effort)"), "{}", reasons(&report));
    assert_eq!(function(&report, "stb_c_lexer_get_token")["status"], "bounded");
}

/// Both put the same hard queries to the solver, and then run out of effort. So a recalled answer must cost what it first did.
#[test]
fn functions_that_share_hard_queries_repeat() {
    let file = crate_folder("lua-src").join("lua-5.4.9/lobject.c");
    let flags = "--function intarith --function luaO_rawarith --effort 0.1 --max-paths 64";
    let report = repeats(&Project::new(&[]), &format!("check {} {flags}", file.display()));
    assert!(reasons(&report).contains("(--effort)"), "{}", reasons(&report));
}

#[test]
fn diff_repeats() {
    let project = Project::new(&[("old.c", &header("jsmn.h")), ("new.c", &header("jsmn.h"))]);
    project.replace("new.c", "js[parser->pos] < 32", "js[parser->pos] <= 33");
    let report = repeats(&project, "diff old.c new.c --fail-on behavior");
    let whole = function(&report, "jsmn_parse");
    assert_eq!([text(&whole["status"]), text(&whole["behavior"]["verdict"])], ["bounded", "differs"]);
}

#[test]
fn checking_a_suite_repeats() {
    let project = Project::new(&[("a.c", &header("jsmn.h")), ("pathlens.toml", "effort = 0.25")]);
    assert_eq!(project.run("test a.c").status, 0);
    project.replace("a.c", "js[parser->pos] < 32", "js[parser->pos] <= 33");
    assert!(repeats(&project, "test a.c --check")["tests"]["kept"].as_u64() > Some(10));
}

#[test]
fn more_effort_finds_more_and_more_time_does_not() {
    let project = Project::new(&[("a.c", OWN), ("pathlens.toml", "effort = 0.01")]);
    let paths = |flags| {
        let report = project.run(&format!("check a.c --function rounds --format json {flags}")).json();
        assert!(reasons(&report).contains("was spent (--effort)"), "{}", reasons(&report));
        items(&function(&report, "rounds")["paths"]).len()
    };
    assert_eq!(paths(""), paths("--timeout 9999"));
    assert!(paths("") < paths("--effort 0.1"));
}

/// No machine gets anywhere within a nanosecond.
#[test]
fn a_gate_that_the_clock_cuts_does_not_pass() {
    let source = "int f(int x) { int t = 0; while (t < 9999) t++; return x > 9 ? t : 2; }";
    let project = Project::new(&[("a.c", source), ("b.c", &source.replace("x > 9", "x >= 10"))]);
    assert_eq!(project.run("test a.c").status, 0);
    let suite = project.read("tests/test_a.c");
    let gates = ["check a.c", "diff a.c b.c --fail-on behavior", "test a.c --check"].map(|it| (it, 2));
    for (command, status) in gates.into_iter().chain([("diff a.c b.c", 0), ("test a.c", 0)]) {
        let run = project.run(&format!("{command} --timeout 1e-9 --format json"));
        assert!(
            run.stdout.contains("\"timed_out\"") && run.stderr.contains("the timeout ran out in `f`"),
            "{command}"
        );
        assert_eq!([run.status, project.run(command).status], [status, 0], "{command}");
    }
    assert_eq!(project.read("tests/test_a.c"), suite);
    project.write("shard.json", &project.run("check a.c --shard 1/1 --timeout 1e-9 --format json").stdout);
    assert_eq!(project.run("merge shard.json").status, 2);
}
