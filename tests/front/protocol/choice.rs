//! Choosing a path, a fault or a witness: its hints, and its test.

use serde_json::{Value, json};

use super::views::listed;
use super::{FEE, editing_fee};
use crate::support::{Editor, NO_HURRY, items, text};

/// Chooses what lies at a JSON pointer into the listed function, and gives the lines that are announced.
fn choose(editor: &mut Editor, file: &str, name: &str, pointer: &str) -> Value {
    let id = listed(editor, file, name).pointer(pointer).unwrap()["id"].clone();
    editor.command("pathlens.choosePath", json!([editor.uri(file), name, id])).unwrap();
    assert_eq!(chosen(editor)["id"], id);
    chosen(editor)["lines"].clone()
}

fn chosen(editor: &Editor) -> &Value {
    &editor.client.log.iter().rfind(|message| message["method"] == "pathlens/chosen").unwrap()["params"]
}

/// The lines that have hints, with those in `«»`.
fn hinted(editor: &mut Editor, file: &str) -> Vec<String> {
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
    let params = json!({"textDocument": {"uri": editor.uri(file)}, "range": range});
    let hints = editor.client.request("textDocument/inlayHint", params).unwrap();
    let mut lines: Vec<_> = editor.buffer(file).lines().map(str::to_owned).collect();
    for hint in items(&hints).iter().rev() {
        let at = |part: &str| hint["position"][part].as_u64().unwrap() as usize;
        lines[at("line")].insert_str(at("character"), &format!("«{}»", text(&hint["label"])));
    }
    lines.iter().filter(|line| line.contains('«')).map(|line| line.trim().to_owned()).collect()
}

#[test]
fn hints_give_inputs_assignments_ways_and_the_result() {
    let source = "static int twice(int n) { return 2 * n; }
        // pathlens: requires n == 3
        int f(int n, int *out) {
            int sum = twice(n), pair[2] = {1, 2};
            for (int i = 0; i < 6; i++)
                sum += i;
            int *second = out + 1;
            *second = sum + pair[1];
            return sum;
        }";
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    choose(&mut editor, "a.c", "f", "/paths/0");
    assert_eq!(
        hinted(&mut editor, "a.c"),
        [
            "int f(int n, int *out)«n = 3, out = {…}» {",
            "int sum = twice(n), pair[2] = {1, 2};«sum = 6»",
            "for (int i = 0;«i = 0» i < 6«… true, true, true, false»; i++«i = … 3, 4, 5, 6»)",
            "sum += i;«sum = … 9, 12, 16, 21»",
            "int *second = out + 1;«second = &out[1]»",
            "*second = sum + pair[1];«*second = 23»",
            "return sum;«returns 21 and sets out[1] = 23»",
        ]
    );
}

#[test]
fn a_choice_lasts_as_long_as_its_path_and_is_never_stale() {
    let mut editor = editing_fee();
    assert_eq!(choose(&mut editor, "fee.c", "fee", "/paths/1"), json!([1, 5, 6]));
    editor.edit("fee.c", "return 7", "return 8");
    assert!(hinted(&mut editor, "fee.c").is_empty());
    editor.save("fee.c");
    assert_eq!(hinted(&mut editor, "fee.c")[2], "if (age == 65«true») return base();«returns 8»");
    editor.revise("fee.c", "age == 65", "age == 5");
    assert!(hinted(&mut editor, "fee.c").is_empty());
    assert_eq!((&chosen(&editor)["id"], &chosen(&editor)["lines"]), (&Value::Null, &json!([])));

    choose(&mut editor, "fee.c", "fee", "/witness");
    assert_eq!(hinted(&mut editor, "fee.c")[0], "int fee(int age)«age = 65» {");
    editor.command("pathlens.choosePath", json!([editor.uri("fee.c")])).unwrap();
    assert!(hinted(&mut editor, "fee.c").is_empty());
}

#[test]
fn labels_that_share_a_target_go_by_the_first() {
    let source = "int f(char c) {\n switch (c) {\n case ':': case ',': return 1;\n }\n return 0;\n}";
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    choose(&mut editor, "a.c", "f", "/paths/0");
    assert_eq!(hinted(&mut editor, "a.c")[1], "switch (c«case ':', …») {");
}

#[test]
fn a_fault_is_shown_up_to_where_it_happens() {
    let source = "unsigned f(unsigned n) {\n unsigned d = n - 4;\n d = 8 / d;\n return d;\n}";
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    assert_eq!(choose(&mut editor, "a.c", "f", "/faults/0"), json!([1, 2]));
    let expected = [
        "unsigned f(unsigned n)«n = 4» {",
        "unsigned d = n - 4;«d = 0»",
        "d = 8 / d;«faults: division-by-zero»",
    ];
    assert_eq!(hinted(&mut editor, "a.c"), expected);
    editor.revise("a.c", "unsigned f", "\nunsigned f");
    assert_eq!(hinted(&mut editor, "a.c"), expected);
}

#[test]
fn the_test_of_a_path_is_sent_as_an_edit() {
    let abilities = json!({"workspace": {"applyEdit": true}, "window": {"showDocument": {"support": true}}});
    let mut editor = Editor::with(&[("fee.c", FEE)], abilities, json!({"timeout": NO_HURRY}));
    editor.open("fee.c");
    let id = listed(&mut editor, "fee.c", "fee")["paths"][1]["id"].clone();
    let arguments = json!([editor.uri("fee.c"), "fee", id]);
    editor.command("pathlens.generateTest", arguments.clone()).unwrap();
    let request = editor.client.find(|message| message["method"] == "workspace/applyEdit");
    editor.apply(&request["params"]["edit"]);
    assert!(editor.project.read("tests/test_fee.c").contains("65"));
    let shown = editor.client.find(|message| message["method"] == "window/showDocument");
    editor.open("tests/test_fee.c");
    let line = shown["params"]["selection"]["start"]["line"].as_u64().unwrap() as usize;
    assert!(editor.buffer("tests/test_fee.c").lines().nth(line).unwrap().starts_with("/* pathlens: "));
    assert!(editor.lenses("tests/test_fee.c").is_empty());
    assert!(editor.command("pathlens.generateTest", arguments).unwrap_err().contains("already has"));

    let mut plain = editing_fee();
    let refusal = plain.command("pathlens.generateTest", json!([plain.uri("fee.c"), "fee", id])).unwrap_err();
    assert!(refusal.contains("Generate test here"), "{refusal}");
}
