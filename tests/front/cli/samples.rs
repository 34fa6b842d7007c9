//! The user's own inputs as seeds, and a project's own ways to set up, allocate and assert.

use serde_json::json;

use super::{behavior, report};
use crate::support::{Project, function, items, text};

/// Only a message of 60 bytes that ends in its checksum gets to the last line.
const PARSER: &str = "
int f(const unsigned char *message, unsigned length) {
    if (length != 60) return -1;
    unsigned sum = 2166136261u, sent = 0;
    for (unsigned i = 0; i + 8 < length; i++) sum = (sum ^ message[i]) * 16777619u;
    for (unsigned i = length - 8; i < length; i++) {
        unsigned digit = message[i] - 'a';
        if (digit > 15) return -2;
        sent = sent << 4 | digit;
    }
    if (sum != sent) return -3;
    return message[0] + 1;
}
";

fn message() -> String {
    let body = "$PLENS,0042,north,west,17.25,0.75,ready,spare,end,ok";
    let sum = body.bytes().fold(2166136261u32, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(16777619));
    body.chars().chain((0..8).rev().map(|at| char::from(b'a' + (sum >> (4 * at) & 15) as u8))).collect()
}

#[test]
fn an_edit_behind_a_checksum_is_reached_only_with_an_example() {
    let (message, edited) = (message(), PARSER.replace("] + 1", "] + 2"));
    let unreached = behavior(PARSER, "] + 1", "] + 2");
    assert!(text(&unreached["reason"]).starts_with("edit not reached"), "{unreached}");
    assert!(text(&unreached["reason"]).contains("// pathlens: example"), "{unreached}");

    let test = format!(
        "void test(void) {{ const char *text = \"{message}\"; CHECK(f((const void *)text, strlen(text)) > 0); }}"
    );
    for (note, other) in [
        (format!("// pathlens: example f(\"{message}\", 60)"), ("none", "")),
        ("// pathlens: examples corpus".to_owned(), ("corpus/valid", &*message)),
        (String::new(), ("tests/test_f.c", &*test)),
    ] {
        let found =
            report(&[("old.c", PARSER), ("new.c", &(note.clone() + &edited)), other], "diff old.c new.c");
        let behavior = &function(&found, "f")["behavior"];
        assert_eq!(
            [&behavior["verdict"], &behavior["before"], &behavior["after"]],
            ["differs", "37", "38"],
            "{note}: {behavior}"
        );
    }
}

#[test]
fn a_wrong_example_says_what_is_wrong() {
    for (note, cause) in [
        ("example g(1)", "expected a call to `f`"),
        ("example f(1)", "takes 2 arguments"),
        ("example f(rand(), 2)", "the value for `s`"),
        ("example f(\"a\", (", "takes 2 arguments"),
        ("examples nowhere", "nowhere"),
    ] {
        let source = format!("// pathlens: {note}\nint f(const char *s, int k) {{ return k; }}");
        let found = report(&[("a.c", &source)], "check a.c");
        let warning = text(&found["files"][0]["warnings"][0]["message"]);
        assert!(warning.contains("has no effect") && warning.contains(cause), "{note}: {warning}");
    }
}

#[test]
fn a_folder_of_samples_is_not_searched_without_end() {
    let source = "// pathlens: examples all\nint f(const char *s, int k) { return k; }";
    let project = Project::new(&[("a.c", source), ("all/one", "1")]);
    (0..10_000).for_each(|number| std::fs::create_dir(project.path(&format!("all/{number}"))).unwrap());
    let found = project.run("check a.c --format json").json();
    let warning = text(&found["files"][0]["warnings"][0]["message"]);
    assert!(warning.contains("the limit of 10000 folders"), "{warning}");
}

#[test]
fn setup_gives_a_struct_its_real_first_state() {
    let source = "struct p { int at, cells[4]; }; void init(struct p *p) { p->at = 0; p->cells[0] = 7; }
        // pathlens: setup init(p)
        int f(struct p *p) { return p->cells[p->at]; }";
    let found = report(&[("a.c", source)], "check a.c");
    let found = function(&found, "f");
    assert_eq!((&found["faults"], &found["paths"][0]["returns"]), (&json!([]), &json!("7")));
    assert!(items(&found["assumptions"]).contains(&json!("`init(p)` has run first")));
}

#[test]
fn settings_name_a_projects_allocators_and_assertions() {
    let source = "#define MUST(c) do { if (!(c)) for (;;) {} } while (0)
        void *take(int pool, unsigned size); void give(void *);
        int f(void) { char *p = take(9, 4); p[4] = 0; give(p); return 0; }
        int g(int x) { x &= 3; MUST(x != 2); return x; }";
    let settings =
        "allocators = [\"take(pool, size) = malloc(size)\", \"give = free\"]\nassertions = [\"MUST\"]";
    let kinds = |settings| {
        let found = report(&[("a.c", source), ("pathlens.toml", settings)], "check a.c");
        ["f", "g"].map(|name| function(&found, name)["faults"][0]["kind"].clone())
    };
    assert_eq!(kinds(settings), ["out-of-bounds", "assertion-failure"]);
    assert!(kinds("").iter().all(|kind| kind.is_null()));
}
