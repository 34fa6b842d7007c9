//! What keeps a server quick and small, told by order and by counts of work.

use serde_json::{Value, json};

use crate::support::{Editor, NO_HURRY, changes, function, items, sized, text, usage};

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
    assert!(alarms(&editor.revise("a.c", "room = 5", "room = 4")).is_empty());
    assert_eq!(alarms(&editor.revise("a.c", "malloc(4)", "malloc(3)")), ["out-of-bounds"]);
    assert!(alarms(&editor.revise("a.c", "room = 4", "room = 3")).is_empty());
}

/// After an edit that lets `line` divide by zero, `sum` has that fault, and reuses each path that misses the line.
fn assert_keeps_its_sample(source: &str, [from, to]: [&str; 2], line: u32) {
    let options = json!({"effort": 0.2, "maxPaths": 64, "store": ["none"], "timeout": NO_HURRY});
    let mut editor = Editor::with(&[("a.c", source)], json!({}), options);
    editor.open("a.c");
    let cold = editor.report("a.c");
    let saved = editor.revise("a.c", from, to);
    let sum = function(&saved, "sum");
    assert_eq!(sum["behavior"]["verdict"], "differs");
    assert!(items(&sum["faults"]).iter().any(|it| it["kind"] == "division-by-zero"), "{sum}");
    let paths = items(&function(&cold, "sum")["paths"]).iter();
    let spared = paths.filter(|it| !items(&it["lines"]).contains(&json!(line))).count() as u64;
    assert!(spared > 0 && saved["stats"]["reused"].as_u64() >= Some(spared), "{spared}: {}", saved["stats"]);
}

#[test]
fn a_caller_with_endless_paths_runs_only_those_that_come_to_the_edit() {
    let source = "int rare(int c) { return c == 77 ? 5 : 6; }
        int sum(const unsigned char *p, int n) {
            int total = 0;
            for (int i = 0; i < n && i < 14; i++) { if (p[i] == '#') return rare(p[0]); if (p[i] & 1) total++; }
            return total;
        }";
    assert_keeps_its_sample(source, ["c == 77 ? 5 : 6", "c == 77 ? 5 : c == 91 ? 100 / (c - 91) : 6"], 1);
}

#[test]
fn an_edited_function_with_endless_paths_keeps_those_that_miss_the_edit_and_finds_its_fault() {
    let source = "int sum(const unsigned char *p, int n, int k) {
            int total = 0;
            for (int i = 0; i < n && i < 14; i++) {
                if (p[i] == '#')
                    return 1000 / (k * 40503u | 0x5bd1e995);
                if (p[i] & 1) total++;
            }
            return total;
        }";
    assert_keeps_its_sample(source, ["u | 0x", "u ^ 0x"], 5);
}

#[test]
fn an_edit_to_what_only_reads_a_static_builds_no_state_anew() {
    let source = "static int level;
        void set_level(int to) { if (to < 4) level = to; }
        int is_high(void) { return level > 2; }
        int is_low(int slack) { if (level < slack) return 1; return 0; }";
    let mut editor = Editor::with(&[("a.c", source)], json!({}), json!({"store": ["none"]}));
    editor.open("a.c");
    editor.report("a.c");
    let queries = |report: Value| report["stats"]["queries"].as_u64().unwrap();
    assert_eq!(queries(editor.revise("a.c", "level > 2", "2 < level")), 0);
    // The readers keep their three paths, and try the edited calls on them.
    let rebuilt = editor.revise("a.c", "level = to", "level = to + 1");
    assert!(rebuilt["stats"]["reused"].as_u64() >= Some(3), "{}", rebuilt["stats"]);
}

const GAUGE: &str = "struct gauge { int level, cells[4]; };
    void gauge_init(struct gauge *g) { g->level = 0; for (int i = 0; i < 4; i++) g->cells[i] = 0; }
    void gauge_raise(struct gauge *g) { if (g->level < 3) g->level++; }
    void gauge_peek(struct gauge *g, int *out) { *out = g->level == 1; }
    int gauge_read(struct gauge *g) { if (g->level == 0) return -1; return g->cells[g->level]; }";

#[test]
fn an_edit_to_a_mutator_searches_only_the_calls_that_have_it() {
    let mut editor = Editor::with(&[("a.c", GAUGE)], json!({}), json!({"store": ["none"]}));
    editor.open("a.c");
    let first = function(&editor.report("a.c"), "gauge_read")["paths"][0].clone();
    let peeked = editor.revise("a.c", "== 1;", "== 2;");
    assert_eq!(peeked["stats"]["reused"].as_u64().unwrap_or(0), 0, "{}", peeked["stats"]);

    let raised = editor.revise("a.c", "level < 3", "level < 4");
    let read = function(&raised, "gauge_read");
    assert!(raised["stats"]["reused"].as_u64() >= Some(2), "{}", raised["stats"]);
    assert!(
        first["setup"].to_string().contains("gauge_init") && read["paths"][0]["setup"] == first["setup"],
        "{read}"
    );
    let is_alarm = |it: &Value| it["kind"] == "out-of-bounds" && it["severity"] != "hint";
    assert!(items(&read["faults"]).iter().any(is_alarm), "{read}");
}

#[test]
fn a_harmless_edit_to_a_mutator_keeps_the_built_states() {
    let mut editor = Editor::with(&[("a.c", GAUGE)], json!({}), json!({"store": ["none"], "jobs": 1}));
    editor.open("a.c");
    let paths = |report: &Value| {
        function(report, "gauge_read")["paths"]
            .as_array()
            .map(|all| Vec::from_iter(all.iter().map(|it| it["setup"].clone())))
    };
    let first = paths(&editor.report("a.c"));
    let hidden = editor.revise("a.c", "level < 3", "level <= 2");
    assert!(first.is_some() && paths(&hidden) == first, "{}", function(&hidden, "gauge_read"));
}

#[test]
fn an_edit_to_a_mutator_that_differs_only_on_an_invented_state_still_has_its_states_searched() {
    let source = "#include <stdlib.h>
        struct text { char *bytes; unsigned used, room; };
        struct text *text_new(void) {
            struct text *t = calloc(1, sizeof *t);
            if (t && !(t->bytes = malloc(16))) { free(t); return 0; }
            if (t) t->room = 16;
            return t;
        }
        void text_grow(struct text *t) {
            char *more = t->room > 64 ? 0 : realloc(t->bytes, t->room * 2);
            if (more) t->bytes = more, t->room *= 2;
        }
        void text_add(struct text *t, const char *s) { while (*s && t->used < t->room) t->bytes[t->used++] = *s++; }
        void text_free(struct text *t) { free(t->bytes); free(t); }";
    let mut editor = Editor::with(&[("a.c", source)], json!({}), json!({"store": ["none"], "jobs": 1}));
    editor.open("a.c");
    let has_alarm = |report: &Value| {
        items(&function(report, "text_add")["faults"]).iter().any(|it| it["severity"] != "hint")
    };
    assert!(!has_alarm(&editor.report("a.c")));
    assert!(has_alarm(&editor.revise("a.c", "room * 2)", "room * 2 - 1)")));
}

#[test]
fn a_comparison_of_thousands_of_outside_calls_keeps_to_its_memory() {
    let source = "#include <stdio.h>
        int f(FILE *in, int n) {
            unsigned char word[4], sum = 0;
            for (int i = 0; i < 4000; i++) { if (fread(word, 1, 4, in) > 4) return 0; sum ^= word[0]; }
            return sum + (n > 3);
        }";
    let mut editor = Editor::with(&[("a.c", source)], json!({}), json!({"effort": 0.3, "store": ["none"]}));
    editor.open("a.c");
    editor.report("a.c");
    editor.revise("a.c", "n > 3", "n > 4");
    let peak = usage::memory(editor.client.process())[1];
    assert!(peak < 400.0, "{peak} MB");
}
