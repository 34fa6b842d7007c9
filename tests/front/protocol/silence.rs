//! An edit that cannot be followed still shows, as `unknown`.

use serde_json::{Value, json};

use crate::support::{Client, Editor, NO_HURRY, Project, function};

fn editing(project: Project, name: &str, baseline: &str) -> Editor {
    let options = json!({"timeout": NO_HURRY, "baseline": baseline});
    let mut editor = Editor::of(Client::start(&project.path("")), project, json!({}), options);
    editor.open(name);
    editor.report(name);
    editor
}

fn verdict<'a>(report: &'a Value, name: &str) -> &'a str {
    function(report, name)["behavior"]["verdict"].as_str().unwrap_or_default()
}

#[test]
fn a_callee_is_followed_however_many_files_are_linked() {
    let mut editor = editing(Project::with_many_callees(), "main.c", "pinned");
    assert_eq!(verdict(&editor.revise("main.c", "last() + x", "x + last()"), "top"), "same");
    editor.project.replace("last.c", "1", "2");
    let report = editor.report_that("main.c", |report| verdict(report, "top") != "same");
    assert_eq!([verdict(&report, "top"), verdict(&report, "all")], ["differs", "same"]);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_workspace_records() {
    let project = Project::with_submodule();
    project.replace("lib/lib.c", "return 1", "return 2");
    project.git("-C lib commit -am more");
    let mut editor = editing(project, "a.c", "HEAD");
    assert_eq!(verdict(&editor.report("a.c"), "f"), "unknown");
    editor.open("lib/lib.c");
    assert_eq!(verdict(&editor.report("lib/lib.c"), "g"), "differs");
}

#[test]
fn a_save_that_breaks_a_callee_leaves_both_verdicts_unknown() {
    let project = Project::new(&[("a.c", "int g(void) { return 1; }\nint f(void) { return g(); }\n")]);
    let mut editor = editing(project, "a.c", "previous");
    let report = editor.revise("a.c", "1", "absent");
    assert_eq!([verdict(&report, "g"), verdict(&report, "f")], ["unknown"; 2]);
    assert_eq!(verdict(&editor.revise("a.c", "absent", "2"), "f"), "differs");
}
