//! `pathlens/paths` and `pathlens/tree`.

use serde_json::{Value, json};

use super::editing_fee;
use crate::support::{Editor, items, text};

pub(super) fn listed(editor: &mut Editor, file: &str, name: &str) -> Value {
    let answer =
        editor.client.request("pathlens/paths", json!({"textDocument": {"uri": editor.uri(file)}})).unwrap();
    items(&answer["functions"]).iter().find(|function| function["name"] == name).unwrap().clone()
}

/// Each leaf of `fee`, with the way to it.
fn leaves(editor: &mut Editor) -> Vec<String> {
    let params = json!({"textDocument": {"uri": editor.uri("fee.c")}, "function": "fee"});
    let (answer, mut routes, mut leaves) =
        (editor.client.request("pathlens/tree", params).unwrap(), vec![], vec![]);
    for node in items(&answer["nodes"]) {
        let lead =
            node["parent"].as_u64().map(|at| format!("{} {}, ", routes[at as usize], text(&node["way"])));
        let route = lead.unwrap_or_default() + text(&node["label"]);
        leaves.extend(node["path"].is_string().then(|| format!("{route} ({})", text(&node["change"]))));
        routes.push(route);
    }
    leaves
}

#[test]
fn paths_are_listed_with_their_changes_in_the_present_text() {
    let mut editor = editing_fee();
    editor.revise("fee.c", "return 10", "return 11");
    editor.edit("fee.c", "static", "\n\nstatic");
    let fee = listed(&mut editor, "fee.c", "fee");
    assert_eq!(fee["range"], editor.range("fee.c", "fee"));
    assert_eq!(fee["summary"], editor.lenses("fee.c")[1]["command"]["title"]);
    assert!(text(&fee["verdict"]).ends_with(text(&fee["witness"]["story"])));
    let path = &fee["paths"][2];
    assert_eq!((&path["change"], &path["lines"]), (&json!("invalid"), &json!([7, 8, 9])));
    assert!(text(&path["story"]).ends_with("returns 11") && text(&path["before"]).ends_with("returned 10"));
}

#[test]
fn a_removed_path_hangs_where_it_used_to_branch_off() {
    let mut editor = editing_fee();
    editor.edit("fee.c", "    if (age < 18)", "    if (age < 0) return -1;\n    if (age < 18)");
    editor.revise("fee.c", "age == 65", "age == 5");
    assert_eq!(
        leaves(&mut editor),
        [
            "age < 0 true, returns -1 (new)",
            "age < 0 false, age < 18 true, returns 0 (kept)",
            "age < 0 false, age < 18 false, age == 5 false, returns 10 (kept)",
            "age < 0 false, age < 18 false, age == 5 true, returned 7 (removed)",
        ]
    );
    let id = listed(&mut editor, "fee.c", "fee")["removed"][0]["id"].clone();
    let refusal = editor.command("pathlens.choosePath", json!([editor.uri("fee.c"), "fee", id])).unwrap_err();
    assert!(refusal.contains("was removed"), "{refusal}");
}
