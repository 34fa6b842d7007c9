//! What keeps a server quick and small, told by order and by counts of work.

use serde_json::{Value, json};

use crate::support::{Editor, NO_HURRY, changes, function, items, sized, text};

/// Each caller runs for as long as it is allowed to.
fn endless_callers(count: usize) -> String {
    let pair = |at| {
        format!(
            "int fee{at}(int age) {{ return age < 18 ? 0 : 1{at}; }}\n\
             unsigned spin{at}(int age) {{ unsigned n = fee{at}(age); for (long i = 0; i < 1L << 60; i++) n *= 3; return n; }}\n"
        )
    };
    (0..count).map(pair).collect()
}

fn wait_for_story(editor: &mut Editor, story: &str) {
    let tells = |diagnostic: &Value| text(&diagnostic["message"]).contains(story);
    editor.client.wait_for(|message| {
        message["method"] == "textDocument/publishDiagnostics"
            && items(&message["params"]["diagnostics"]).iter().any(tells)
    });
}

#[test]
fn each_edit_is_told_and_requests_are_answered_while_its_callers_run() {
    let options = json!({"effort": 100_000, "maxPaths": 100_000_000, "jobs": 1});
    let mut editor = Editor::with(&[("a.c", &endless_callers(8))], json!({}), options);
    editor.open("a.c");
    for at in 0..8 {
        editor.edit("a.c", &format!(": 1{at};"), &format!(": 2{at};"));
        editor.save("a.c");
        wait_for_story(&mut editor, &format!("returned 1{at}, now returns 2{at}"));
        let titles: Vec<_> =
            editor.actions("a.c", &format!("2{at};")).iter().map(|it| it["title"].clone()).collect();
        assert!(titles.contains(&json!("Generate test here")), "{titles:?}");
    }
}

#[test]
fn a_save_works_only_on_what_it_reaches() {
    let queries = |count| {
        let mut editor = Editor::new(&[("a.c", &sized::functions(count))]);
        editor.open("a.c");
        let reports = [editor.report("a.c"), editor.revise("a.c", sized::EDIT[0], sized::EDIT[1])];
        assert_eq!((&*changes(&reports[1], "f0"), &*changes(&reports[1], "f1")), ("12 invalid", "12 kept"));
        reports.map(|report| report["stats"]["queries"].as_u64().unwrap())
    };
    let ([opened, saved], [more_opened, more_saved]) = (queries(10), queries(100));
    assert!(more_opened <= 12 * opened && more_saved == saved, "{opened} {more_opened} {saved} {more_saved}");
}

#[test]
fn queries_grow_no_faster_than_paths() {
    let queries = |count: u32| {
        let options = json!({"maxPaths": 10_000, "timeout": NO_HURRY, "jobs": 1});
        let mut editor = Editor::with(&[("a.c", &sized::paths(count))], json!({}), options);
        editor.open("a.c");
        let report = editor.report("a.c");
        assert_eq!(items(&function(&report, "f")["paths"]).len(), count as usize);
        report["stats"]["queries"].as_u64().unwrap()
    };
    assert!(queries(1000) <= 12 * queries(100));
}

#[test]
fn a_search_keeps_to_its_memory_and_says_so() {
    let source = "int f(const unsigned char *p) { int n = 0; for (int i = 0; i < 4000; i++) if (p[i]) n++; return n; }";
    let mut editor = Editor::with(&[("a.c", source)], json!({}), json!({"maxPaths": 4, "timeout": NO_HURRY}));
    editor.open("a.c");
    let report = editor.report("a.c");
    let found = function(&report, "f");
    assert!(text(&found["reason"]).contains("the memory for 4 paths ran out"), "{}", found["reason"]);
    assert_eq!(items(&found["paths"]).len(), 4);
}

#[test]
fn an_edit_to_a_constructor_tries_new_states_and_keeps_the_invented_paths() {
    let source = "#include <stdlib.h>
        struct text { char *bytes; unsigned used, room; };
        struct text *text_new(void) {
            struct text *t = calloc(1, sizeof *t);
            if (t && !(t->bytes = malloc(4))) { free(t); return 0; }
            if (t) t->room = 4;
            return t;
        }
        void text_add(struct text *t, const char *s) { while (*s && t->used < t->room) t->bytes[t->used++] = *s++; }
        void text_free(struct text *t) { free(t->bytes); free(t); }";
    let mut editor = Editor::with(&[("a.c", source)], json!({}), json!({"effort": 0.2, "store": ["none"]}));
    editor.open("a.c");
    let alarms = |report: &Value| {
        let faults = items(&function(report, "text_add")["faults"]).iter();
        Vec::from_iter(faults.filter(|it| it["severity"] != "hint").map(|it| text(&it["kind"]).to_owned()))
    };
    assert!(alarms(&editor.report("a.c")).is_empty());

    let broken = editor.revise("a.c", "room = 4", "room = 5");
    assert_eq!(alarms(&broken), ["out-of-bounds"]);
    assert!(broken["stats"]["reused"].as_u64() > Some(10), "{}", broken["stats"]);
    assert!(alarms(&editor.revise("a.c", "room = 5", "room = 3")).is_empty());
}
