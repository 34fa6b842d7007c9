//! How the verdicts between `same` and `differs` are shown.

use serde_json::json;

use super::titles;
use crate::support::{Editor, text};

fn revised(source: &str, old: &str, new: &str) -> Editor {
    let mut editor = Editor::new(&[("a.c", source)]);
    editor.open("a.c");
    editor.report("a.c");
    editor.revise("a.c", old, new);
    editor
}

#[test]
fn a_proof_with_a_condition_is_in_the_lens_the_hover_and_the_listing() {
    let source = "extern int ticks;\nvoid poll_events(void);\nint f(void) { poll_events(); return ticks; }\n";
    let mut editor =
        revised(source, "poll_events(); return ticks;", "int t = ticks; poll_events(); return t;");
    let condition = "`poll_events()` changes `ticks`";
    let story = format!("same behavior, unless {condition}");
    assert_eq!(titles(&mut editor, "a.c"), [format!("3: {story} · 1 path")]);
    assert_eq!(editor.diagnostics("a.c"), [serde_json::Value::Null; 0]);

    let mut place = editor.params("a.c");
    place["position"] = editor.range("a.c", "f(void)")["start"].clone();
    let hover = editor.client.request("textDocument/hover", place).unwrap();
    assert!(text(&hover["contents"]["value"]).contains(&story), "{hover}");
    let listed = &editor.client.request("pathlens/paths", editor.params("a.c")).unwrap()["functions"][0];
    assert_eq!((text(&listed["verdict"]), text(&listed["verdictKind"])), (&*story, "same-unless"));
    assert_eq!(listed["conditions"], json!([condition]));
}

#[test]
fn a_bounded_search_is_not_proved_in_the_lens() {
    let source =
        "unsigned f(unsigned n) { unsigned s = 0; for (unsigned i = 0; i < n; i++) s += i * 2; return s; }\n";
    let title = titles(&mut revised(source, "i * 2", "(n - 1 - i) * 2"), "a.c").remove(0);
    assert!(
        title.starts_with("1: not proved: ")
            && title.contains("32 iterations (setting loopBound)")
            && !title.contains("same"),
        "{title}"
    );
}
