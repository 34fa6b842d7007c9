//! What an editor shows of a function with a loop, and that it waits for no other function.

use serde_json::{Value, json};

use super::{marks, titles};
use crate::support::{Editor, NO_HURRY, example, items, text};

fn revised(old: &str, new: &str) -> Editor {
    let mut editor = Editor::new(&[("port.c", &example("port_v1.c"))]);
    editor.open("port.c");
    editor.revise("port.c", old, new);
    editor
}

fn ask(editor: &mut Editor, method: &str, more: Value) -> Value {
    let mut params = editor.params("port.c");
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    editor.client.request(method, params).unwrap()
}

#[test]
fn an_off_by_one_leads_the_diagnostic_the_lens_the_hover_and_the_tree() {
    let mut editor = revised("> 65535", ">= 65535");
    let story = r#"parse_port(text = "65535") returned 65535, now returns -1, when `port == 65535`"#;
    assert_eq!(marks(&mut editor, "port.c"), ["10: behavior-changed"]);
    assert_eq!(editor.diagnostics("port.c")[0]["message"], format!("behavior differs: {story}"));
    assert_eq!(
        titles(&mut editor, "port.c")[0],
        "2: behavior differs · 5 cases · 1 changed · bounded, 10/10 branches"
    );

    let position = editor.range("port.c", "parse_port")["start"].clone();
    let hover = ask(&mut editor, "textDocument/hover", json!({"position": position}));
    let hover = text(&hover["contents"]["value"]);
    assert!(
        hover.starts_with("behavior differs: ") && hover.lines().count() < 18 && !hover.contains("(--"),
        "{hover}"
    );

    let tree = ask(&mut editor, "pathlens/tree", json!({"function": "parse_port"}));
    let count = |fits: fn(&Value) -> bool| items(&tree["nodes"]).iter().filter(|it| fits(it)).count();
    let counts = [
        count(|it| it["loop"] == true),
        count(|it| it["input"].is_string()),
        count(|it| it["path"] == "witness"),
    ];
    assert_eq!(counts, [1, 5, 1], "{tree}");
}

#[test]
fn an_extracted_helper_is_a_quiet_proof() {
    let mut editor =
        revised("/* The port", "static int is_digit(char c) { return c >= '0' && c <= '9'; }\n/* The port");
    editor.revise("port.c", "*text < '0' || *text > '9'", "!is_digit(*text)");
    assert_eq!(marks(&mut editor, "port.c"), [""; 0]);
    assert_eq!(titles(&mut editor, "port.c")[1..], ["3: same behavior · 4 cases · bounded, 8/8 branches"]);
    let listed = &ask(&mut editor, "pathlens/paths", json!({"brief": true}))["functions"][1];
    assert_eq!([&listed["marks"], &listed["removed"]], [&json!([]); 2]);
    assert!(items(&listed["paths"]).iter().all(|it| it["change"] == "kept"), "{listed}");
}

#[test]
fn a_new_fault_on_the_edited_line_is_its_one_diagnostic() {
    let source =
        "static const int days[3] = {31, 28, 31};\nint f(unsigned m) {\n  return m < 3 ? days[m] : 0;\n}\n";
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    editor.revise("a.c", "m < 3", "m <= 3");
    let on_line = Vec::from_iter(editor.diagnostics("a.c").into_iter().filter(|it| super::line(it) == 3));
    assert!(
        matches!(&on_line[..], [only] if only["code"] == "out-of-bounds" && text(&only["message"]).starts_with("behavior differs: ")),
        "{on_line:?}"
    );
}

/// The first function would take days, and holds the only thread.
#[test]
fn requests_wait_for_no_other_function() {
    let hard = "int hard(const char *s) { int n = 0; for (; *s; s++) if (*s & 1) n++; else if (*s & 2) n--; return n; }\n";
    let options = json!({"jobs": 1, "effort": 100_000, "maxPaths": 100_000_000, "timeout": NO_HURRY});
    let capabilities = json!({"workspace": {"codeLens": {"refreshSupport": true}}});
    let mut editor = Editor::with(
        &[("port.c", &format!("{hard}int last(int x) {{ return x > 3 ? 7 : 8; }}\n"))],
        capabilities,
        options,
    );
    editor.open("port.c");
    let mut hover = |place| {
        let position = editor.range("port.c", place)["start"].clone();
        ask(&mut editor, "textDocument/hover", json!({"position": position}))
    };
    assert!(text(&hover("last")["contents"]["value"]).contains("2 paths"));
    assert_eq!(hover("n++"), Value::Null);
    assert!(editor.actions("port.c", "7")[0]["edit"].is_object());
    assert_eq!(titles(&mut editor, "port.c"), ["2: 2 paths"]);
    assert_eq!(ask(&mut editor, "pathlens/paths", json!({"brief": true}))["settled"], false);
}
