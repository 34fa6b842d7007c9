//! Bad input gets status 2, and a message that names the cause and the place.

use crate::support::{Project, function, items, text};

const BROKEN: &str = "int bad(int x) {\n    return x + ;\n}\n\nint good(int x) { return x > 0 ? 1 : 2; }\n";

fn project() -> Project {
    Project::new(&[("ok.c", "int f(void) { return 0; }\n"), ("broken.c", BROKEN), ("empty/notes.txt", "")])
}

fn check(arguments: &str, expected: &[&str]) {
    let run = project().run(arguments);
    assert_eq!(run.status, 2, "{arguments}: {}", run.stdout);
    assert!(expected.iter().all(|part| run.stderr.contains(part)), "{arguments}: {}", run.stderr);
}

#[test]
fn files() {
    check("check absent.c", &["absent.c", "No such file"]);
    check("check empty", &["empty", "no `.c` or `.mini` file"]);
    check("diff absent.c ok.c", &["absent.c", "No such file"]);
    check("diff ok.c empty", &["empty", "folder"]);
    check("check broken.c", &["broken.c:2:", "return x + ;", "^"]);
    check("diff broken.c ok.c", &["broken.c:2:"]);
}

#[test]
fn flags() {
    check("check", &["FILE|DIR"]);
    check("check --fast ok.c", &["--fast"]);
    check("check --function g ok.c", &["--function g", "ok.c"]);
    check("diff --function g ok.c ok.c", &["--function g"]);
    check("check --max-paths many ok.c", &["--max-paths", "many", "whole number"]);
    check("check --loop-bound -1 ok.c", &["--loop-bound", "-1", "whole number"]);
    check("check --input-size 99999999999 ok.c", &["--input-size", "too large"]);
    check("check --jobs 0 ok.c", &["--jobs", "at least 1"]);
    check("check --timeout nan ok.c", &["--timeout", "seconds"]);
    check("check --store http://cache ok.c", &["--store", "redis://"]);
    check("check --layers slice,fast ok.c", &["--layers", "`fast`"]);
    check("check --layers slice ok.c", &["--layers", "`smt`"]);
    check("check --format xml ok.c", &["--format", "json"]);
    check("check -D 1x ok.c", &["-D", "1x"]);
}

#[test]
fn the_rest_is_still_analyzed() {
    let run = project().run("check --format json broken.c absent.c ok.c");
    let report = run.json();
    assert_eq!(run.status, 2);
    assert_eq!(report["files"][0]["errors"][0]["line"], 2);
    assert_eq!(function(&report, "bad")["status"], "unsupported");
    assert_eq!(items(&function(&report, "good")["paths"]).len(), 2);
    assert!(text(&report["files"][1]["errors"][0]["message"]).contains("absent.c"));
    assert_eq!(report["files"][2]["functions"][0]["status"], "complete");
}
