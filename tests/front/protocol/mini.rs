//! Mini in an editor.

use serde_json::{Value, json};

use super::{marks, titles};
use crate::support::{Editor, changes, items, text};

const FILE: &str = "fee.mini";
const FEE: &str = "\
record Visitor { âge: int }
fn base() -> int { return 7; }
fn fee(who: Visitor) -> int {
    if who.âge == 65 { return base(); }
    return 10;
}
";

fn editing() -> Editor {
    let mut editor = Editor::new(&[(FILE, FEE)]);
    editor.open(FILE);
    editor.report(FILE);
    editor
}

fn ask(editor: &mut Editor, method: &str, place: &str) -> Value {
    let params =
        json!({"textDocument": {"uri": editor.uri(FILE)}, "position": editor.range(FILE, place)["start"]});
    editor.client.request(&format!("textDocument/{method}"), params).unwrap()
}

#[test]
fn errors_come_and_go_with_no_save() {
    let mut editor = editing();
    editor.edit(FILE, "return 10;", "return true;");
    assert_eq!(marks(&mut editor, FILE), ["5: syntax-error"]);
    editor.revise(FILE, "true;", "11");
    assert_eq!(editor.diagnostics(FILE)[0]["message"], "expected `;`");
    editor.edit(FILE, "11", "11;");
    assert!(marks(&mut editor, FILE).is_empty());
    editor.save(FILE);
    assert_eq!(changes(&editor.report(FILE), "fee"), "1 kept, 1 invalid");
    assert!(titles(&mut editor, FILE)[1].starts_with("3: behavior differs · 2 paths · 1 invalid"));
}

#[test]
fn names_lead_to_their_declarations_in_the_unsaved_text() {
    let mut editor = editing();
    editor.edit(FILE, "record", "// 😀\nrecord");
    for (used, declared) in [("base();", "base"), ("âge ==", "âge"), ("Visitor)", "Visitor"), ("who.", "who")]
    {
        assert_eq!(ask(&mut editor, "definition", used)["range"], editor.range(FILE, declared), "{used}");
    }
    let outline = ask(&mut editor, "documentSymbol", "fn");
    assert_eq!(
        Vec::from_iter(items(&outline).iter().map(|it| text(&it["name"]))),
        ["Visitor", "base", "fee"]
    );
}

#[test]
fn hover_the_tree_and_a_test_for_the_cursor() {
    let mut editor = editing();
    assert!(ask(&mut editor, "hover", "fee(").to_string().contains("2 paths"));
    let tree = editor
        .client
        .request("pathlens/tree", json!({"textDocument": {"uri": editor.uri(FILE)}, "function": "fee"}));
    assert!(tree.unwrap().to_string().contains("who.âge == 65"));
    let action = editor.actions(FILE, "return base").pop().unwrap();
    editor.apply(&action["edit"]);
    editor.save(FILE);
    assert!(
        editor.buffer(FILE).starts_with(FEE)
            && editor.buffer(FILE).contains("assert fee(Visitor(âge: 65)) == 7;")
    );
    assert!(editor.project.run("run fee.mini").stdout.ends_with("1 passed, 0 failed\n"));
    assert!(marks(&mut editor, FILE).is_empty());
}
