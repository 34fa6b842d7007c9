//! Feedback outlasts a switch of baseline, a closed tab, a rename and a restart.

use serde_json::json;

use super::{FEE, editing_fee, marks};
use crate::support::{Client, Editor, NO_HURRY, Project};

const CHANGED: [&str; 2] = ["5: invalid-path", "8: behavior-changed"];

fn with_an_edit() -> Editor {
    let mut editor = editing_fee();
    editor.project.commit();
    editor.revise("fee.c", "-1 :", "-2 :");
    editor.revise("fee.c", "return 10", "return 11");
    editor
}

#[test]
fn another_baseline_and_back() {
    let mut editor = with_an_edit();
    editor.project.write("other.c", "int one(void) { return 1; }");
    editor.open("other.c");
    editor.revise("other.c", "1", "2");
    for (command, count) in [("pathlens.baseline.git", 4), ("pathlens.baseline.pin", 0)] {
        editor.command(command, json!([])).unwrap();
        assert_eq!(marks(&mut editor, "fee.c").len(), count);
        editor.command("pathlens.baseline.previous", json!([])).unwrap();
        assert_eq!(marks(&mut editor, "fee.c"), CHANGED);
    }
}

#[test]
fn a_closed_tab_and_a_rename_but_no_copy_and_no_other_text() {
    let mut editor = with_an_edit();
    editor.close("fee.c");
    editor.open("fee.c");
    assert_eq!(marks(&mut editor, "fee.c"), CHANGED);

    editor.project.write("copy.c", &editor.project.read("fee.c"));
    editor.open("copy.c");
    assert!(marks(&mut editor, "copy.c").is_empty());

    editor.close("fee.c");
    std::fs::rename(editor.project.path("fee.c"), editor.project.path("price.c")).unwrap();
    editor.open("price.c");
    assert_eq!(marks(&mut editor, "price.c"), CHANGED);

    editor.close("price.c");
    editor.project.replace("price.c", "return 11", "return 12");
    editor.open("price.c");
    assert!(marks(&mut editor, "price.c").is_empty());
}

#[test]
fn a_restart_until_a_save_clears_it() {
    let start = |project: Project| {
        let options = json!({"timeout": NO_HURRY, "store": ["store"]});
        let mut editor = Editor::of(Client::start(&project.path("")), project, json!({}), options);
        editor.open("fee.c");
        editor
    };
    let restart = |mut editor: Editor| {
        editor.report("fee.c");
        editor.client.request("shutdown", json!(null)).unwrap();
        assert_eq!(editor.client.exit(), Some(0));
        start(editor.project)
    };
    let mut editor = start(Project::new(&[("fee.c", FEE)]));
    editor.revise("fee.c", "return 10", "return 11");
    let mut editor = restart(editor);
    assert_eq!(marks(&mut editor, "fee.c"), CHANGED);
    editor.save("fee.c");
    assert!(marks(&mut restart(editor), "fee.c").is_empty());
}
