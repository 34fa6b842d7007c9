//! Inputs and paths that depend on what other files define.

use std::process::Command;

use serde_json::json;

use crate::support::{Editor, NO_HURRY, Project, Run, changes, function, items, text};

const STUCK: (&str, &str) = ("b.c", "int spin(int n) { __asm__ goto(\"pause\" :::: on); on:; return n; }\n");
const CALLS_STUCK: (&str, &str) = (
    "a.c",
    "int spin(int);\nint f(int n) {\n int unset, r = spin(n);\n if (r == 3) return unset;\n if (r > 5) return 1;\n return 2;\n}\n",
);

#[test]
fn a_test_builds_a_struct_that_only_another_file_defines() {
    let owner = "struct item { char mark; long counts[3]; };
        struct box { int uses; struct item *item; };
        int peek(struct box *b) { b->uses = 4; if (b->item->counts[2] == 77) return 1; return 2; }";
    let caller = "struct box;\nint peek(struct box *);\nint f(struct box *b) {\n if (peek(b) == 1)\n  return 10;\n return 20;\n}\n";
    let mut editor = Editor::new(&[("a.c", caller), ("b.c", owner)]);
    editor.open("a.c");
    let report = editor.report("a.c");
    assert_eq!(function(&report, "f")["paths"][0]["inputs"]["b->item->counts[2]"], "77");

    let action = editor.actions("a.c", "return 10").remove(0);
    editor.apply(&action["edit"]);
    let test = editor.project.read("tests/test_a.c");
    let command = test.lines().find_map(|line| line.strip_prefix(" *     ")).unwrap();
    let run = || Run::of(Command::new("sh").args(["-c", command]).current_dir(editor.project.path("tests")));
    assert_eq!(run().status, 0, "{}\n{test}", run().stderr);
    editor.project.replace("b.c", "== 77", "== 78");
    assert_ne!(run().status, 0);
}

#[test]
fn a_function_with_no_way_through_another_file_is_explored_without_it() {
    let mut editor = Editor::new(&[CALLS_STUCK, STUCK]);
    editor.open("a.c");
    let report = editor.report("a.c");
    let f = function(&report, "f");
    assert_eq!(items(&f["paths"]).iter().map(|path| text(&path["returns"])).collect::<Vec<_>>(), ["1", "2"]);
    assert!(text(&f["reason"]).contains("calls into other files were not followed"), "{f}");
    assert!(f["assumptions"].to_string().contains("calls into other files"), "{f}");
    assert!(f["assumptions"].to_string().contains("can give the answers that 4 sides need"), "{f}");
    assert_eq!(
        items(&f["faults"]).iter().map(|fault| text(&fault["severity"])).collect::<Vec<_>>(),
        ["hint"]
    );

    let actions = editor.actions("a.c", "return 1");
    assert!(actions.iter().any(|action| action["edit"].to_string().contains("pl_diverted_")), "{actions:?}");
    assert_eq!(changes(&editor.revise("a.c", "return 2", "return 4"), "f"), "1 kept, 1 invalid");
}

#[test]
fn a_function_with_some_way_through_another_file_follows_it() {
    let callee = "int spin(int n) { if (n) __asm__ goto(\"pause\" :::: on); on: return n; }\n";
    let mut editor = Editor::new(&[CALLS_STUCK, ("b.c", callee)]);
    editor.open("a.c");
    let report = editor.report("a.c");
    let f = function(&report, "f");
    assert_eq!(items(&f["paths"]).len(), 1);
    assert!(!text(&f["reason"]).contains("other files"), "{f}");
}

/// The callee takes more than half of the steps, and comparing the pointers makes the search start over.
#[test]
fn a_function_that_starts_over_and_loses_its_way_is_explored_without_other_files() {
    let caller = "int spin(void);
        int f(int *p, int *q, int k) { int n = spin(); if (k == 0) return n; *p = *q; return p == q; }";
    let body = "n++; ".repeat(100);
    let callee = format!("int spin(void) {{ unsigned n = 0; while (n < 12000000) {{ {body} }} return 1; }}");
    let project = Project::new(&[("a.c", caller), ("b.c", &callee)]);
    let report = project.run(&format!("check a.c --max-paths 8 --timeout {NO_HURRY} --format json")).json();
    let f = function(&report, "f");
    assert_eq!(items(&f["paths"]).len(), 2, "{f}");
    assert!(text(&f["reason"]).contains("calls into other files were not followed"), "{f}");
}

/// The callee's only way out within the steps is its error.
#[test]
fn a_function_held_up_in_another_file_keeps_its_paths_and_reaches_the_rest() {
    let caller = "int spin(int);\nint f(int n, int k) {\n if (n == 9) return 5;\n if (spin(n) < 0) return -1;
        if (k == 1) return 1;\n if (k == 2) return 2;\n if (k == 3) return 3;\n return 4;\n}\n";
    let callee =
        "int spin(int n) { if (n == 7) return -1; for (unsigned long i = 1; i; i++) n ^= 1; return 0; }";
    let project = Project::new(&[("a.c", caller), ("b.c", callee)]);
    let flags = format!("--max-paths 16 --timeout {NO_HURRY} --format json");
    let report = project.run(&format!("check a.c {flags}")).json();
    let (f, mut returned) = (function(&report, "f"), vec![]);
    assert!(f["status"] == "bounded" && text(&f["reason"]).contains("other files were not followed"), "{f}");
    returned.extend(items(&f["paths"]).iter().map(|path| text(&path["returns"])));
    returned.sort();
    assert_eq!(returned, ["-1", "-1", "1", "2", "3", "4", "5"]);
    assert!(items(&f["paths"]).iter().any(|path| path["inputs"]["n"] == "7"), "{f}");

    let mut editor = Editor::with(
        &[("a.c", caller), ("b.c", callee)],
        json!({}),
        json!({"maxPaths": 16, "timeout": NO_HURRY}),
    );
    editor.open("a.c");
    let report = editor.revise("a.c", "return 4", "return 6");
    assert_eq!(changes(&report, "f"), "6 kept, 1 invalid");
    assert_eq!(function(&report, "f")["behavior"]["verdict"], "unknown", "{report}");
}

#[test]
fn no_verdict_rests_on_a_callee_that_was_left_out() {
    let mut editor = Editor::new(&[CALLS_STUCK, STUCK]);
    editor.open("a.c");
    let report = editor.revise("a.c", "return 2", "return 4");
    assert_eq!(function(&report, "f")["behavior"]["verdict"], "unknown", "{report}");
}
