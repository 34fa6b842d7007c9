//! Settings and folders that change while the server runs.

use serde_json::{Value, json};

use super::{editing_fee, marks, titles};
use crate::support::{Editor, NO_HURRY, text};

fn configure(editor: &mut Editor, mut options: Value) {
    options["timeout"] = json!(NO_HURRY);
    editor.client.notify("workspace/didChangeConfiguration", json!({"settings": {"pathlens": options}}));
}

#[test]
fn settings_apply_at_once_and_a_lens_explores_further() {
    let mut editor = editing_fee();
    configure(&mut editor, json!({"maxPaths": 2, "function": "fee", "jobs": 1}));
    assert_eq!(titles(&mut editor, "fee.c"), ["5: 2 cases · bounded, 4/4 branches", "5: explore further"]);
    let further = editor.lenses("fee.c")[1]["command"].clone();
    editor.command(text(&further["command"]), further["arguments"].clone()).unwrap();
    assert_eq!(titles(&mut editor, "fee.c"), ["5: 3 paths"]);
    configure(&mut editor, json!({}));
    assert_eq!(titles(&mut editor, "fee.c").len(), 3);
}

#[test]
fn syntax_errors_can_be_left_to_another_server_with_no_loss_of_marks() {
    let mut editor = editing_fee();
    editor.edit("fee.c", "return 10", "return 11");
    editor.revise("fee.c", "-1 : 1", "-1 :");
    let mut all = marks(&mut editor, "fee.c");
    assert_eq!(all.pop().unwrap(), "12: syntax-error");
    assert!(all.contains(&"8: behavior-changed".to_owned()));
    configure(&mut editor, json!({"syntaxErrors": false}));
    assert_eq!(marks(&mut editor, "fee.c"), all);
}

#[test]
fn relative_paths_start_at_the_folder_of_each_document() {
    let source = "#include <n.h>\nint f(void) { return N; }";
    let files =
        [("a/f.c", source), ("a/inc/n.h", "#define N 1"), ("b/f.c", source), ("b/inc/n.h", "#define N 2")];
    let mut editor = Editor::with(&files, json!({}), json!({"I": "inc", "timeout": NO_HURRY}));
    editor.open("a/f.c");
    editor.open("b/f.c");
    let added = ["a", "b"].map(|name| json!({"uri": editor.uri(name), "name": name}));
    editor
        .client
        .notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": []}}));
    for (name, result) in [("a/f.c", "1"), ("b/f.c", "2")] {
        assert_eq!(editor.report(name)["files"][0]["functions"][0]["paths"][0]["returns"], result);
    }
}
