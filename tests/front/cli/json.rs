//! Reports as JSON, and exit statuses.

use serde_json::{Value, json};

use super::DAYS;
use crate::support::{NO_HURRY, Project, changes, example, examples, function, items, names, run_in, text};

fn check(source: &str, flags: &str) -> (i32, Value) {
    let run = Project::new(&[("a.c", source)])
        .run(&format!("check a.c --format json --timeout {NO_HURRY} {flags}"));
    (run.status, run.json())
}

fn diff(old: &str, new: &str, flags: &str) -> (i32, Value) {
    let project = Project::new(&[("old.c", old), ("new.c", new)]);
    let run = project.run(&format!("diff old.c new.c --format json --timeout {NO_HURRY} {flags}"));
    (run.status, run.json())
}

#[test]
fn a_folder_of_examples() {
    let run =
        run_in(&examples(), &format!("check . --format json --store none --jobs 2 --timeout {NO_HURRY}"));
    let report = run.json();
    assert_eq!((run.status, &report["schema"]), (0, &json!(1)));
    for (file, paths) in [("./mid_v1.c", 6), ("./magnitude_v1.c", 12), ("./brake_v1.c", 21)] {
        let function =
            &items(&report["files"]).iter().find(|found| found["path"] == file).unwrap()["functions"][0];
        assert_eq!(
            (items(&function["paths"]).len(), text(&function["status"])),
            (paths, "complete"),
            "{file}"
        );
        assert_eq!(function.get("reason"), Some(&Value::Null));
        assert_eq!((function.get("removed"), function["paths"][0].get("change")), (None, None));
    }
}

#[test]
fn an_invalid_path_has_its_old_and_new_outcome() {
    let (status, report) = diff(&example("mid_v1.c"), &example("mid_v2.c"), "");
    let mid = function(&report, "mid");
    assert_eq!(
        (status, &mid["line"], &mid["branches"]),
        (0, &json!(1), &json!({"reached": 10, "total": 10}))
    );
    let path = items(&mid["paths"]).iter().find(|path| path["lines"] == json!([2, 6, 7, 8])).unwrap();
    assert_eq!(path["change"], "invalid");
    assert_eq!(path["returns"], path["inputs"]["x"]);
    assert_eq!(path["before"]["returns"], path["before"]["inputs"]["y"]);
    assert!(report["stats"]["seed_hits"].as_u64() > Some(0));
}

#[test]
fn values_are_exact_strings() {
    let source = "int total;\n\
        void note(int);\n\
        void add(const unsigned long long *p) { if (p && *p == 18446744073709551615u) { total = 7; note(-3); } }\n";
    let (_, report) = check(source, "");
    let paths = items(&function(&report, "add")["paths"]);
    assert!(items_of(&paths[0]["inputs"]).contains(&"18446744073709551615"), "{}", paths[0]);
    assert_eq!(paths[0].get("returns"), Some(&Value::Null));
    assert_eq!((&paths[0]["writes"], &paths[0]["calls"]), (&json!({"total": "7"}), &json!(["note(-3)"])));
    assert_eq!(paths[2]["inputs"], json!({"p": "NULL"}));
}

fn items_of(values: &Value) -> Vec<&str> {
    values.as_object().unwrap().values().map(text).collect()
}

#[test]
fn a_status_names_its_cause() {
    let counter = "int f(unsigned n) { int sum = 0; while (n--) sum++; return sum; }\n";
    let assembly = "int f(int x) {\n    __asm__ goto(\"nop\" :::: on); on:;\n    return x;\n}\n";
    for (source, flags, status, reason) in [
        (counter, "--loop-bound 3", "bounded", "--loop-bound"),
        (counter, "--max-paths 2", "bounded", "--max-paths"),
        (assembly, "", "unsupported", "line 2"),
    ] {
        let (_, report) = check(source, flags);
        let function = function(&report, "f");
        assert!(function["status"] == status && text(&function["reason"]).contains(reason), "{function}");
    }
}

#[test]
fn only_a_serious_fault_fails_a_check() {
    let (status, report) = check(DAYS, "");
    let fault = &function(&report, "days_in")["faults"][0];
    assert_eq!((status, &fault["line"], &fault["inputs"]), (1, &json!(5), &json!({"month": "12"})));
    assert_eq!((text(&fault["kind"]), text(&fault["severity"])), ("out-of-bounds", "warning"));

    let (status, report) = check("int add(int a, int b) { return a + b; }\n", "");
    assert_eq!((status, text(&function(&report, "add")["faults"][0]["severity"])), (0, "hint"));
}

#[test]
fn only_a_fault_that_the_change_brought_fails_a_diff() {
    let mended = DAYS.replace("> 12", ">= 12");
    assert_eq!(diff(&mended, DAYS, "").0, 1);
    assert_eq!(diff(DAYS, &mended, "").0, 0);
    assert_eq!(diff(DAYS, &DAYS.replace("-1", "-2"), "").0, 0);
    assert_eq!(diff(DAYS, DAYS, "--function days_in").0, 0);
    assert_eq!(diff("", DAYS, "").0, 1);
}

#[test]
fn a_diff_lists_what_the_change_reaches() {
    let old = "static int limit(void) { return 5; }\n\
        int caller(int x) { return x < limit() ? limit() : 9; }\n\
        int apart(int x) { return x ? 1 : 2; }\n\
        int gone(char c) { return c == 'a' ? 4 : 8; }\n";
    let new = old
        .replace("return 5", "return 6")
        .replace("int gone(char c) { return c == 'a' ? 4 : 8; }", "void added(void) {}");
    let (_, report) = diff(old, &new, "");
    assert_eq!(names(&report), ["limit", "caller", "added", "gone"]);
    assert!(changes(&report, "caller").contains("invalid"));
    assert_eq!([changes(&report, "added"), changes(&report, "gone")], ["1 new", "2 removed"]);

    let (_, report) = diff(old, &new, "--function apart");
    assert_eq!((names(&report), changes(&report, "apart").as_str()), (vec!["apart"], "2 kept"));
}

#[test]
fn a_renamed_function_keeps_its_paths() {
    let old = example("mid_v1.c");
    for flags in ["", "--function middle"] {
        let (_, report) = diff(&old, &old.replace("mid", "middle"), flags);
        assert_eq!((names(&report), changes(&report, "middle").as_str()), (vec!["middle"], "6 kept"));
    }
}

#[test]
fn headers_and_macros() {
    let project = Project::new(&[
        ("include/clamp.h", "static inline int clamp(int x) { return x > LIMIT ? LIMIT : x; }\n"),
        ("a.c", "#include <clamp.h>\nint f(int x) { return clamp(x); }\n"),
    ]);
    assert_eq!(names(&project.run("check a.c --format json -I include -D LIMIT=7").json()), ["f"]);
    let report = project.run("check a.c --format json -Iinclude -DLIMIT=7 --function clamp").json();
    let clamp = function(&report, "clamp");
    assert_eq!((text(&clamp["file"]), text(&clamp["paths"][0]["returns"])), ("include/clamp.h", "7"));
}
