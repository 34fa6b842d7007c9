//! The save loop, and its baselines.

use serde_json::{Value, json};

use super::{FEE, editing_fee, line, marks, titles};
use crate::support::{Editor, NO_HURRY, changes, function, items, names, text};

const NO_MARKS: [&str; 0] = [];

#[test]
fn healthy_code_opens_with_lenses_and_no_warning() {
    let mut editor = editing_fee();
    assert_eq!(marks(&mut editor, "fee.c"), NO_MARKS);
    assert_eq!(titles(&mut editor, "fee.c"), ["1: 1 path", "5: 3 paths", "11: 2 paths"]);
    assert_eq!(changes(&editor.report("fee.c"), "fee"), "");

    let command = editor.lenses("fee.c")[1]["command"].clone();
    editor.client.request("workspace/executeCommand", command).unwrap();
    let shown = editor.client.find(|message| message["method"] == "window/showMessage");
    assert!(text(&shown["params"]["message"]).contains("fee(age = 65) returns 7"), "{shown}");
}

#[test]
fn an_edit_shows_on_save() {
    let mut editor = editing_fee();
    editor.edit("fee.c", "    return 10;", "    if (age == 99) return 1;\n    return 10;");
    assert_eq!(changes(&editor.report("fee.c"), "fee"), "");
    let report = editor.revise("fee.c", "return base();", "return base() + 1;");
    assert_eq!([changes(&report, "fee"), changes(&report, "sign")], ["2 kept, 1 new, 1 invalid", "2 kept"]);
    assert_eq!(
        marks(&mut editor, "fee.c"),
        ["5: invalid-path", "5: new-path", "7: behavior-changed", "8: behavior-changed"]
    );
    assert_eq!(titles(&mut editor, "fee.c")[1], "5: behavior differs · 4 paths · 1 new · 1 invalid");

    let invalid = &editor.diagnostics("fee.c")[0];
    assert_eq!(invalid["message"], "invalid path: fee(age = 65) returned 7, now returns 8");
    assert_eq!((&invalid["source"], &invalid["severity"]), (&json!("pathlens"), &json!(4)));
    let decision = |related: &Value| format!("{}: {}", line(&related["location"]), text(&related["message"]));
    let decisions: Vec<_> = items(&invalid["relatedInformation"]).iter().map(decision).collect();
    assert_eq!(decisions, ["6: `age < 18` is false", "7: `age == 65` is true"]);

    let report = editor.revise("fee.c", "age == 99", "age == 9");
    assert_eq!(changes(&report, "fee"), "3 kept, 1 removed");
    assert_eq!(marks(&mut editor, "fee.c"), ["5: removed-path", "8: behavior-changed"]);
}

#[test]
fn a_comment_runs_nothing_again() {
    let mut editor = editing_fee();
    let ids = |report: &Value| {
        items(&function(report, "fee")["paths"]).iter().map(|path| path["id"].clone()).collect::<Vec<_>>()
    };
    let before = editor.revise("fee.c", "return 10", "return 11");
    let report = editor.revise("fee.c", "int fee", "// In euros.\nint fee");
    assert_eq!(report["stats"], json!({"queries": 0, "seed_hits": 0, "store_hits": 0, "solver_calls": 0}));
    assert_eq!((changes(&report, "fee").as_str(), ids(&report)), ("3 kept", ids(&before)));
    assert_eq!(function(&report, "fee")["paths"][2]["lines"], json!([7, 8, 9]));
    assert_eq!(marks(&mut editor, "fee.c"), NO_MARKS);
}

#[test]
fn an_edited_callee_is_one_cause_for_it_and_its_callers() {
    let mut editor = editing_fee();
    let report = editor.revise("fee.c", "return 7", "return 8");
    assert_eq!([changes(&report, "base"), changes(&report, "fee")], ["1 invalid", "2 kept, 1 invalid"]);
    assert_eq!(marks(&mut editor, "fee.c"), ["1: invalid-path", "2: behavior-changed"]);
    assert!(text(&editor.diagnostics("fee.c")[1]["message"]).ends_with("now returns 8 (also changes fee)"));
}

#[test]
fn a_syntax_error_loses_no_baseline() {
    for (good, broken, mended) in [
        ("return 7;", "return 8 +;", "return 8;"),
        ("return 7;\n}", "return 8; /* open */\n", "return 8;\n}"),
        ("base(void) {\n    return 7;", "base(void {\n    return 8;", "base(void) {\n    return 8;"),
    ] {
        let mut editor = editing_fee();
        let report = editor.revise("fee.c", good, broken);
        assert!(!items(&report["files"][0]["errors"]).is_empty(), "{report}");
        assert!(marks(&mut editor, "fee.c").iter().all(|mark| mark.ends_with("syntax-error")), "{broken}");
        let report = editor.revise("fee.c", broken, mended);
        let all = ["base", "fee", "sign"].map(|name| changes(&report, name));
        assert_eq!(all, ["1 invalid", "2 kept, 1 invalid", "2 kept"], "{broken}");
    }
}

#[test]
fn other_functions_are_analyzed_beside_a_broken_one() {
    let mut editor = editing_fee();
    editor.edit("fee.c", "return 0;", "return 0 +;");
    assert_eq!(changes(&editor.revise("fee.c", "-1 :", "-2 :"), "sign"), "1 kept, 1 invalid");
    assert_eq!(marks(&mut editor, "fee.c"), ["6: syntax-error", "11: invalid-path", "12: behavior-changed"]);
}

#[test]
fn a_function_that_never_parsed_has_no_baseline() {
    let mut editor = Editor::new(&[("fee.c", &FEE.replace("return 0;", "return 0 +;"))]);
    editor.open("fee.c");
    assert_eq!(changes(&editor.revise("fee.c", "0 +;", "0;"), "fee"), "");
}

#[test]
fn functions_come_and_go() {
    let mut editor = editing_fee();
    let sign = &FEE[FEE.find("int sign").unwrap()..];
    assert_eq!(changes(&editor.revise("fee.c", sign, ""), "sign"), "2 removed");
    assert!(matches!(&marks(&mut editor, "fee.c")[..], [mark] if mark.ends_with("removed-path")));
    assert_eq!(titles(&mut editor, "fee.c").len(), 2);
    let report = editor.revise("fee.c", "int fee", &format!("{sign}int fee"));
    assert_eq!((names(&report), changes(&report, "sign").as_str()), (vec!["base", "sign", "fee"], "2 new"));
    assert_eq!(marks(&mut editor, "fee.c"), ["5: new-path"]);
}

#[test]
fn a_burst_of_saves_ends_with_the_last() {
    let mut editor = Editor::new(&[("fee.c", FEE)]);
    editor.open("fee.c");
    for value in 10..30 {
        editor.edit("fee.c", &format!("return {value};"), &format!("return {};", value + 1));
        editor.save("fee.c");
    }
    editor.edit("fee.c", "return 30;", "return 99;");
    let report = editor.report("fee.c");
    assert_eq!([changes(&report, "fee"), changes(&report, "sign")], ["2 kept, 1 invalid", "2 kept"]);
    assert_eq!(function(&report, "fee")["paths"][2]["returns"], "30");
}

#[test]
fn faults_have_their_severity() {
    let source = "int share(int n) {\n    if (n == 0) return 0;\n    return 100 / n;\n}\n\
        int twice(int n) { return share(n); }\n\
        int add(int a, int b) { return a + b; }\n";
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    assert_eq!(marks(&mut editor, "a.c"), ["6: signed-overflow"]);
    assert_eq!(editor.diagnostics("a.c")[0]["severity"], 4);
    editor.revise("a.c", "n == 0", "n == 1");
    let diagnostics = editor.diagnostics("a.c");
    let divisions: Vec<_> = diagnostics.iter().filter(|found| found["code"] == "division-by-zero").collect();
    assert!(matches!(divisions[..], [only] if only["severity"] == 2 && line(only) == 3), "{diagnostics:?}");
}

#[test]
fn a_header_counts_as_it_was_saved() {
    let files =
        [("lib/rate.h", "#define RATE 3\n"), ("a.c", "#include <rate.h>\nint rate(void) { return RATE; }\n")];
    let mut editor = Editor::with(&files, json!({}), json!({"I": ["lib"], "timeout": NO_HURRY}));
    editor.open("lib/rate.h");
    editor.open("a.c");
    editor.edit("lib/rate.h", "3", "4");
    editor.save("a.c");
    assert_eq!(changes(&editor.report("a.c"), "rate"), "1 kept");
    editor.save("lib/rate.h");
    editor.save("a.c");
    assert_eq!(changes(&editor.report("a.c"), "rate"), "1 invalid");
    editor.revise("lib/rate.h", "#define", "int ] oops;\n#define");
    editor.save("a.c");
    assert_eq!(marks(&mut editor, "a.c"), ["1: syntax-error"]);
}

#[test]
fn an_edit_to_jsmn_shows_on_save() {
    let source = std::fs::read_to_string("/usr/include/jsmn.h").expect("libjsmn-dev should be installed");
    let mut editor = Editor::new(&[("jsmn.h", &source)]);
    editor.open("jsmn.h");
    let report = editor.report("jsmn.h");
    assert!(names(&report).iter().all(|name| !items(&function(&report, name)["paths"]).is_empty()));
    let parse = function(&report, "jsmn_parse");
    let runs = |number: usize| {
        items(&parse["paths"]).iter().any(|path| items(&path["lines"]).contains(&json!(number)))
    };
    // These two settings are off, so what they guard is not compiled.
    let is_off = |line: &str| ["#ifdef JSMN_STRICT", "#ifdef JSMN_PARENT_LINKS"].contains(&line);
    let mut is_compiled = true;
    for (number, line) in (1..).zip(source.lines()) {
        if line.starts_with('#') {
            is_compiled = !is_off(line);
        }
        assert!(!is_compiled || !line.contains("return JSMN_ERROR") || runs(number), "line {number}");
    }

    let (old, new) =
        ("parser->pos = start;\n  return JSMN_ERROR_PART;\n}", "parser->pos = start;\n  return -9;\n}");
    let report = editor.revise("jsmn.h", old, new);
    assert!(
        ["jsmn_parse_string", "jsmn_parse"].iter().all(|name| changes(&report, name).contains("invalid"))
    );
    assert_eq!(changes(&report, "jsmn_init"), "1 kept");
    let edited = line(&json!({"range": editor.range("jsmn.h", "return -9")}));
    let diagnostics = editor.diagnostics("jsmn.h");
    let told = diagnostics.iter().find(|found| found["code"] == "behavior-changed" && line(found) == edited);
    assert!(
        told.is_some_and(|told| text(&told["message"]).contains("returned JSMN_ERROR_PART, now returns -9")),
        "{diagnostics:?}"
    );
}

#[test]
fn exploring_further_goes_on_to_the_paths_of_a_whole_run() {
    let source = "int f(int a, int b, int c) { return (a ? 1 : 0) + (b ? 2 : 0) + (c ? 4 : 0); }";
    let mut editor = Editor::with(&[("a.c", source)], json!({}), json!({"maxPaths": 3, "timeout": NO_HURRY}));
    let ids = |report: &Value| {
        Vec::from_iter(items(&function(report, "f")["paths"]).iter().map(|path| path["id"].clone()))
    };
    editor.open("a.c");
    let mut counts = vec![ids(&editor.report("a.c")).len()];
    for _ in 0..2 {
        let params = json!({"command": "pathlens.exploreFurther", "arguments": [editor.uri("a.c"), "f"]});
        editor.client.request("workspace/executeCommand", params).unwrap();
        counts.push(ids(&editor.report("a.c")).len());
    }
    assert_eq!(counts, [3, 6, 8]);
    editor.save("a.c");
    assert_eq!(ids(&editor.report("a.c")), ids(&editor.project.run("check a.c --format json").json()));
}
