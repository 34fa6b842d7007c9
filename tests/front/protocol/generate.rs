//! "Generate test here".

use serde_json::{Value, json};

use super::{FEE, editing_fee};
use crate::support::{Editor, NO_HURRY, text};

const TESTS: &str = "tests/test_fee.c";

fn action(editor: &mut Editor, place: &str) -> Value {
    editor.actions("fee.c", place).pop().expect("there should be an action")
}

fn generate(editor: &mut Editor, place: &str) {
    let action = action(editor, place);
    assert_eq!(action["title"], "Generate test here");
    editor.apply(&action["edit"]);
}

/// Whether the tests notice this change to the source.
fn catches(editor: &Editor, old: &str, new: &str) -> bool {
    let source = editor.project.read("fee.c");
    assert!(source.contains(old) && editor.project.passes(TESTS), "{}", editor.project.read(TESTS));
    editor.project.write("fee.c", &source.replace(old, new));
    let is_caught = !editor.project.passes(TESTS);
    editor.project.write("fee.c", &source);
    is_caught
}

#[test]
fn the_whole_loop() {
    let mut editor = editing_fee();
    editor.revise("fee.c", "return 10;", "return 11;");
    editor.revise("fee.c", "return 11;", "return 12 +;");
    assert!(text(&action(&mut editor, "return 0")["title"]).starts_with("No test here: "));
    editor.revise("fee.c", "return 12 +;", "return 12;");

    generate(&mut editor, "return 12");
    assert!(catches(&editor, "return 12", "return 13") && !catches(&editor, "return 0", "return 1"));
    editor.project.write(TESTS, &format!("/* Mine: é😀 */\n{}", editor.project.read(TESTS)));
    generate(&mut editor, "return 0");
    assert!(catches(&editor, "return 12", "return 13") && catches(&editor, "return 0", "return 1"));
    assert!(editor.project.read(TESTS).starts_with("/* Mine: é😀 */\n"));
    assert!(text(&action(&mut editor, "return 0")["title"]).contains("already"));
}

#[test]
fn the_side_under_the_cursor_is_chosen() {
    let mut editor = editing_fee();
    editor.edit("fee.c", "int sign", "// Unsaved.\n\nint sign");
    generate(&mut editor, "1;\n}");
    assert!(catches(&editor, ": 1", ": 2") && !catches(&editor, "-1", "-2"));
}

#[test]
fn an_open_test_file_keeps_its_unsaved_text() {
    let mut editor = editing_fee();
    generate(&mut editor, "return 10");
    editor.open(TESTS);
    editor.edit(TESTS, "#include", "// Not saved.\n\n#include");
    std::fs::remove_file(editor.project.path(TESTS)).unwrap();
    generate(&mut editor, "return base");
    editor.save(TESTS);
    assert!(editor.buffer(TESTS).contains("// Not saved.\n"));
    assert!(catches(&editor, "return 10", "return 11") && catches(&editor, "return 7", "return 8"));
}

#[test]
fn a_file_that_appears_before_the_edit_is_applied_loses_nothing() {
    let mut editor = Editor::new(&[("fee.c", FEE), ("tests/other.c", "")]);
    editor.open("fee.c");
    let action = action(&mut editor, "return 10");
    editor.project.write(TESTS, "/* Mine. */\n");
    editor.apply(&action["edit"]);
    assert!(editor.project.read(TESTS).contains("/* Mine. */\n") && editor.project.passes(TESTS));
}

#[test]
fn someone_elses_test_file_is_left_alone() {
    let own = "int main(void) { return 0; }\n";
    let mut editor = Editor::new(&[("fee.c", FEE), (TESTS, own)]);
    editor.open("fee.c");
    generate(&mut editor, "return 10");
    assert!(editor.project.read(TESTS) == own && editor.project.passes("tests/test_fee_2.c"));
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone() {
    let mut editor = editing_fee();
    std::fs::create_dir_all(editor.project.path(TESTS)).unwrap();
    let action = action(&mut editor, "return 10");
    assert!(action.get("edit").is_none() && text(&action["title"]).contains("test_fee.c"), "{action}");
}

#[test]
fn a_client_that_resolves_gets_its_edit_late() {
    let capabilities = json!({
        "textDocument": {"codeAction": {"dataSupport": true, "resolveSupport": {"properties": ["edit"]}}},
        "workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]}},
        "window": {"showDocument": {"support": true}},
    });
    let mut editor =
        Editor::with(&[("fee.c", FEE)], capabilities, json!({"timeout": NO_HURRY, "maxPaths": 1}));
    editor.open("fee.c");
    // Both are offered while there is no test file, and one path cannot reach both lines.
    for action in [action(&mut editor, "return 0"), action(&mut editor, "return 10")] {
        assert_eq!(action.get("edit"), None);
        let action = editor.client.request("codeAction/resolve", action).unwrap();
        editor.apply(&action["edit"]);
        editor.client.request("workspace/executeCommand", action["command"].clone()).unwrap();
    }
    assert!(catches(&editor, "return 0", "return 1") && catches(&editor, "return 10", "return 11"));
    let shown = editor.client.find(|message| message["method"] == "window/showDocument");
    assert_eq!(shown["params"]["uri"], editor.uri(TESTS));

    let again = action(&mut editor, "return 10");
    let refusal = editor.client.request("codeAction/resolve", again).unwrap();
    assert!(
        text(&refusal["command"]["arguments"][0]).starts_with("No test here: its path already has"),
        "{refusal}"
    );
}

#[test]
fn a_line_with_no_test_says_why() {
    let capabilities = json!({"textDocument": {"codeAction": {"disabledSupport": true}}});
    let source = format!("// Fees.\n{}", FEE.replace("age == 65", "age == 6"));
    let mut editor = Editor::with(&[("fee.c", &source)], capabilities, json!({"timeout": NO_HURRY}));
    editor.open("fee.c");
    assert!(editor.actions("fee.c", "Fees").is_empty());
    editor.edit("fee.c", "    return 10;", "    age++;\n    return 10;");
    for (place, reason) in [("return base", "no input reaches"), ("age++", "not saved")] {
        let action = action(&mut editor, place);
        assert!(text(&action["disabled"]["reason"]).contains(reason), "{action}");
    }
}

#[test]
fn a_quick_fix_writes_the_witness_of_a_change_as_a_test() {
    let mut editor = editing_fee();
    editor.revise("fee.c", "return 10", "return age == 41 ? 9 : 10");
    let changed =
        editor.diagnostics("fee.c").into_iter().find(|it| it["code"] == "behavior-changed").unwrap();
    assert_eq!(changed["message"], "behavior differs: fee(age = 41) returned 10, now returns 9");
    let fix = editor.actions("fee.c", "age == 41").remove(0);
    assert_eq!(fix["kind"], "quickfix");
    editor.apply(&fix["edit"]);
    assert!(catches(&editor, "age == 41", "age == 42"));
}

#[test]
fn a_functions_tests_are_generated_and_updated_on_request() {
    let mut editor = Editor::with(
        &[("fee.c", FEE)],
        json!({"workspace": {"applyEdit": true}}),
        json!({"timeout": NO_HURRY}),
    );
    editor.open("fee.c");
    let run = |editor: &mut Editor, title: &str| {
        let action =
            editor.actions("fee.c", "return 10").into_iter().find(|action| action["title"] == title).unwrap();
        editor.client.log.clear();
        editor.client.request("workspace/executeCommand", action["command"].clone()).unwrap();
        let told = |editor: &Editor, method: &str| {
            editor.client.log.iter().find(|it| it["method"] == method).cloned()
        };
        while told(editor, "workspace/applyEdit").is_none() {
            editor.report("fee.c");
        }
        editor.apply(&told(editor, "workspace/applyEdit").unwrap()["params"]["edit"]);
        text(&told(editor, "window/showMessage").unwrap()["params"]["message"]).to_owned()
    };
    assert!(run(&mut editor, "Generate tests for this function").contains("3 added"));
    editor.revise("fee.c", "return 7", "return 8");
    assert!(!editor.project.passes(TESTS));
    let account = run(&mut editor, "Update tests");
    assert!(
        account.contains("2 kept · 1 repaired · 0 removed · 0 added")
            && account.contains("- PL_CHECK_INT(fee(65), 7);"),
        "{account}"
    );
    assert!(editor.project.passes(TESTS));
}
