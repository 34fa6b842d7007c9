//! Hovers on names and conditions.

use serde_json::{Value, json};

use crate::support::{Editor, text};

const GRADE: &str = "\
int grade(unsigned char n) {
    if (n < 64) return 1;
    switch (n & 1) { case 1: return 2; }
    return 3;
}
";

fn opened(source: &str) -> Editor {
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    editor
}

fn at(editor: &Editor, part: &str) -> Value {
    json!({"textDocument": {"uri": editor.uri("a.c")}, "position": editor.range("a.c", part)["start"]})
}

fn hover(editor: &mut Editor, part: &str) -> Value {
    editor.client.request("textDocument/hover", at(editor, part)).unwrap()
}

fn markdown(editor: &mut Editor, part: &str) -> String {
    text(&hover(editor, part)["contents"]["value"]).to_owned()
}

#[test]
fn a_name_shows_its_paths_and_what_changed() {
    let mut editor = opened(GRADE);
    let first = markdown(&mut editor, "grade");
    assert!(first.contains("| `n < 64` | `grade(n = 1)` | returns 1 | 25% |\n"), "{first}");
    editor.revise("a.c", "64", "128");
    let second = markdown(&mut editor, "grade");
    for part in ["behavior differs", "behavior changed for 25% of inputs", "| returns 1 | 50% | kept |"] {
        assert!(second.contains(part), "{second}");
    }
    assert!(!editor.report("a.c").to_string().contains("share"));
}

#[test]
fn a_condition_shows_each_way_and_follows_unsaved_edits() {
    let mut editor = opened(GRADE);
    editor.edit("a.c", "int grade", "\n\nint grade");
    assert_eq!(hover(&mut editor, "< 64")["range"], editor.range("a.c", "n < 64"));
    let (branch, switch) = (markdown(&mut editor, "< 64"), markdown(&mut editor, "& 1"));
    assert!(
        branch.contains("| true | 1 | 25% | `grade(n = 1)` |\n| false | 2 | 75% | `grade(n = "),
        "{branch}"
    );
    assert!(switch.contains("| no case | 1 | 37.5% |"), "{switch}");
    assert_eq!(hover(&mut editor, "return 3"), Value::Null);
}

#[test]
fn markup_in_the_source_stays_text() {
    let source = "int puts(const char *);
        int f(char c) { if (c == '|') return puts(\"<b>[a](b)|`\"); if (c == '`') return 1; return 0; }";
    let table = markdown(&mut opened(source), "f(char");
    let rows: Vec<_> = table.lines().filter(|line| line.starts_with('|')).collect();
    assert!(
        rows.len() == 5 && rows.iter().all(|row| row.replace("\\|", "").matches('|').count() == 5),
        "{table}"
    );
    assert!(table.contains(r"\<b\>\[a\](b)\|\`") && table.contains("`` f(c = '`') ``"), "{table}");
}

#[test]
fn a_long_table_is_cut_with_a_count() {
    let arms = String::from_iter((0..15).map(|case| format!("if (n == {case}) return {case};\n")));
    let table =
        markdown(&mut opened(&format!("int f(unsigned char n) {{ {arms} return -1; }}")), "f(unsigned");
    assert!(table.contains("… 8 more cases, with 3.1"), "{table}");
}

#[test]
fn a_count_gives_way_to_a_cancellation_and_to_a_save() {
    let mut editor =
        opened("int f(unsigned a, unsigned b) { if (a * b > 77 && a * a > b) return 1; return 0; }");
    editor.report("a.c");
    let frame = |message: Value| format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len());
    let document = json!({"textDocument": {"uri": editor.uri("a.c")}});
    for (id, method, params, code) in [
        ("a", "$/cancelRequest", json!({"id": "a"}), -32800),
        ("b", "textDocument/didSave", document, -32801),
    ] {
        let ask =
            json!({"jsonrpc": "2.0", "id": id, "method": "textDocument/hover", "params": at(&editor, "f(")});
        let interrupt = json!({"jsonrpc": "2.0", "method": method, "params": params});
        editor.client.send_bytes((frame(ask) + &frame(interrupt)).as_bytes());
        assert_eq!(editor.client.wait_for(|message| message["id"] == id)["error"]["code"], code);
    }
    assert!(markdown(&mut editor, "f(").contains('%'));
}
