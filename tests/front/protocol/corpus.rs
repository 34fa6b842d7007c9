//! What the concrete search has found lasts across saves and across servers.

use serde_json::{Value, json};

use crate::support::{Editor, Project, function, items};

/// No path within the symbolic bounds returns 2.
const SOURCE: &str = "int f(const char *s) {
    int n = 0;
    while (*s) if (*s++ == 'x') n++;
    if (n > 50) return 2;
    return n ? 1 : 0;
}";

fn deep_path(report: &Value) -> Option<&Value> {
    items(&function(report, "f")["paths"]).iter().find(|path| path["returns"] == "2")
}

fn opened(options: Value) -> (Editor, Value) {
    let mut editor = Editor::with(&[("a.c", SOURCE)], json!({}), options);
    editor.open("a.c");
    let report = editor.report("a.c");
    (editor, report)
}

#[test]
fn a_save_keeps_a_deep_path() {
    let (mut editor, first) = opened(json!({"store": ["none"]}));
    let second = editor.revise("a.c", "n ? 1 : 0", "n ? 1 : -1");
    let [before, after] = [&first, &second].map(|report| deep_path(report).unwrap());
    assert_eq!((&after["id"], &after["change"]), (&before["id"], &json!("kept")));
}

#[test]
fn a_new_server_has_the_last_ones_inputs() {
    let store = Project::new(&[]);
    let goes_deep = |options| deep_path(&opened(options).1).is_some();
    let hasty = json!({"store": [store.path("")], "maxPaths": 8, "effort": 0.002});
    assert!(!goes_deep(json!({"store": ["none"], "maxPaths": 8, "effort": 0.002})));
    let (mut editor, report) = opened(json!({"store": [store.path("")], "maxPaths": 8}));
    assert!(deep_path(&report).is_some());
    editor.client.request("shutdown", Value::Null).unwrap();
    editor.client.exit();
    assert!(goes_deep(hasty));
}
