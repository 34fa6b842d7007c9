//! Git and pinned baselines, auto-save, and changes that are made outside the editor.

use serde_json::{Value, json};

use super::{FEE, editing_fee, marks};
use crate::support::{Editor, NO_HURRY, changes, function, text};

const EDITED: &str = "2 kept, 1 invalid";

fn in_repository(files: &[(&str, &str)], baseline: &str) -> Editor {
    let mut editor = Editor::with(files, json!({}), json!({"timeout": NO_HURRY, "baseline": baseline}));
    editor.project.commit();
    editor.open(files[0].0);
    editor.report(files[0].0);
    editor
}

fn baseline(report: &Value) -> &Value {
    &report["files"][0]["baseline"]
}

#[test]
fn a_git_baseline_stands_until_head_moves_and_compares_nothing_twice() {
    let mut editor = in_repository(&[("fee.c", FEE)], "HEAD");
    let report = editor.revise("fee.c", "return 10", "return 11");
    assert_eq!(changes(&report, "fee"), EDITED);
    assert_ne!(report["stats"]["queries"], 0);
    let status = editor.client.find(|message| message["method"] == "pathlens/status");
    assert_eq!(&status["params"]["baseline"], baseline(&report));

    let report = editor.revise("fee.c", "int fee", "// In euros.\nint fee");
    assert_eq!((changes(&report, "fee").as_str(), &report["stats"]["queries"]), (EDITED, &json!(0)));
    assert!(marks(&mut editor, "fee.c").iter().any(|mark| mark.starts_with("9: ")));

    editor.project.commit();
    let commit = editor.project.git("rev-parse HEAD");
    let report = editor.report_that("fee.c", |report| baseline(report)["commit"] == commit);
    assert_eq!(changes(&report, "fee"), "3 kept");
    editor.command("pathlens.baseline.git", json!(["HEAD~"])).unwrap();
    assert_eq!(changes(&editor.report("fee.c"), "fee"), EDITED);
    assert!(
        editor.command("pathlens.baseline.git", json!(["v9"])).unwrap_err().contains("unknown revision `v9`")
    );
    assert_eq!(baseline(&editor.report("fee.c"))["revision"], "HEAD~");
}

#[test]
fn a_git_baseline_that_cannot_be_had_says_so() {
    let mut editor = Editor::with(&[("fee.c", FEE)], json!({}), json!({"baseline": "git"}));
    editor.open("fee.c");
    let warning = |report: &Value| text(&report["files"][0]["warnings"][0]["message"]).to_owned();
    let report = editor.report("fee.c");
    assert!(warning(&report).contains("not in a git repository"));
    assert_eq!(baseline(&report)["kind"], "previous");
    editor.project.git("init");
    editor.project.git("commit --allow-empty -m start");
    let report = editor.revise("fee.c", "10", "11");
    assert!(warning(&report).contains("fee.c is not in HEAD"));
    assert_eq!(changes(&report, "fee"), "3 new");
}

#[test]
fn a_pinned_save_stays_until_the_next_command() {
    let mut editor = editing_fee();
    editor.revise("fee.c", "return 0", "return 1");
    editor.command("pathlens.baseline.pin", json!([])).unwrap();
    editor.revise("fee.c", "return 10", "return 11");
    let report = editor.revise("fee.c", "? -1", "? -2");
    assert_eq!([changes(&report, "fee"), changes(&report, "sign")], [EDITED, "1 kept, 1 invalid"]);
    assert_eq!(baseline(&report)["kind"], "pinned");
    editor.command("pathlens.baseline.pin", json!([])).unwrap();
    assert_eq!(changes(&editor.report("fee.c"), "fee"), "3 kept");
    editor.command("pathlens.baseline.previous", json!([])).unwrap();
    editor.revise("fee.c", "return 11", "return 12");
    assert_eq!(changes(&editor.revise("fee.c", "? -2", "? -3"), "fee"), "3 kept");
}

#[test]
fn automatic_saves_share_a_baseline_until_a_save_by_hand_or_a_pause() {
    let mut editor = editing_fee();
    editor.auto_save("fee.c", "return 10", "return 1");
    editor.auto_save("fee.c", "return 1;", "return 1 +;");
    editor.auto_save("fee.c", "1 +;", "1 + 1;");
    let report = editor.auto_save("fee.c", "? -1", "? -2");
    assert_eq!(changes(&report, "fee"), EDITED);
    assert_eq!(function(&report, "fee")["paths"][2]["before"]["returns"], "10");
    assert_eq!(changes(&editor.revise("fee.c", "? -2", "? -3"), "fee"), EDITED);
    assert_eq!(changes(&editor.auto_save("fee.c", "? -3", "? -3"), "fee"), EDITED);
    assert_eq!(changes(&editor.auto_save("fee.c", "? -3", "? -4"), "fee"), "3 kept");

    let mut editor =
        Editor::with(&[("fee.c", FEE)], json!({}), json!({"timeout": NO_HURRY, "burstPause": 1e-9}));
    editor.open("fee.c");
    assert_eq!(changes(&editor.auto_save("fee.c", "return 10", "return 11"), "fee"), EDITED);
    assert_eq!(changes(&editor.auto_save("fee.c", "? -1", "? -2"), "fee"), "3 kept");
}

#[test]
fn headers_flags_and_callees_on_disk_are_noticed_with_no_word_from_the_client() {
    let files = [
        ("a.c", "#include \"n.h\"\nint g(void);\nint f(void) { return N + M + g(); }\n"),
        ("b.c", "int g(void) { return 100; }\n"),
        ("include/n.h", "#define N 1\n"),
        ("compile_flags.txt", "-Iinclude\n-DM=10\n"),
    ];
    let mut editor = in_repository(&files, "HEAD");
    let edits = [
        ("include/n.h", "1", "2", "112"),
        ("compile_flags.txt", "10", "20", "122"),
        ("b.c", "100", "200", "222"),
    ];
    for (name, old, new, result) in edits {
        editor.project.replace(name, old, new);
        let report =
            editor.report_that("a.c", |report| function(report, "f")["paths"][0]["returns"] == result);
        assert_eq!(function(&report, "f")["paths"][0]["before"]["returns"], "111");
    }
}

#[test]
fn a_branch_switch_is_no_edit_and_a_commit_clears_nothing() {
    let source =
        "#include \"n.h\"\nint f(void) { return N; }\nint g(void) { return 3; }\nint h(void) { return 5; }\n";
    let mut editor = Editor::new(&[("a.c", &source.replace('3', "4")), ("n.h", "#define N 2\n")]);
    editor.project.commit();
    editor.project.git("checkout -b older");
    editor.project.write("a.c", source);
    editor.project.write("n.h", "#define N 1\n");
    editor.project.commit();
    editor.open("a.c");
    editor.report("a.c");

    editor.project.git("checkout main");
    editor.report_that("a.c", |report| baseline(report).is_null());
    assert_eq!(marks(&mut editor, "a.c"), [""; 0]);
    editor.edit("a.c", "3", "4");
    let all = |report: Value| ["f", "g", "h"].map(|name| changes(&report, name));
    assert_eq!(all(editor.report("a.c")), ["1 kept"; 3]);
    assert_eq!(all(editor.revise("a.c", "5", "6")), ["1 kept", "1 kept", "1 invalid"]);

    editor.project.commit();
    editor.client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_eq!(all(editor.report("a.c")), ["1 kept", "1 kept", "1 invalid"]);
}

#[test]
fn a_buffer_that_is_loaded_again_counts_as_saved() {
    let source = "int f(int x) { return x; }\nint g(void) { return 1; }\n";
    let has_fault = |editor: &mut Editor| marks(editor, "a.c").contains(&"1: division-by-zero".to_owned());
    for baseline in ["previous", "HEAD"] {
        let mut editor = in_repository(&[("a.c", source)], baseline);
        editor.revise("a.c", "return x", "return x / (x - x)");
        for (step, is_faulty) in [("stash", false), ("stash pop", true), ("checkout .", false)] {
            editor.project.git(step);
            editor.reload("a.c");
            assert_eq!(has_fault(&mut editor), is_faulty, "after {step}, against {baseline}");
        }
        editor.project.replace("a.c", "return x", "return x / (x - x)");
        editor.reload("a.c");
        assert!(has_fault(&mut editor));
        let report = editor.revise("a.c", "return 1", "return 2");
        let verdicts = ["f", "g"].map(|name| function(&report, name)["behavior"]["verdict"] == "differs");
        assert_eq!(verdicts, [baseline == "HEAD", true]);
    }
}
