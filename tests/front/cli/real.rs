//! Real inputs: states that calls build, the project's own tests, properties, and what the user tells.

use serde_json::{Value, json};

use super::{behavior, report};
use crate::support::{NO_HURRY, Project, function, items, text};

const BUFFER: &str = "#include <stdlib.h>
struct buf { int len, cap; char *data; };
struct buf *buf_new(int cap) {
    struct buf *b = cap > 0 && cap < 99 ? calloc(1, sizeof *b) : NULL;
    if (b) b->data = malloc(b->cap = cap);
    return b;
}
void buf_push(struct buf *b, char c) { if (b->data && b->len < b->cap) b->data[b->len++] = c; }
int f(struct buf *b) {
    if (b->len < 1) return 0;
    b->len--;
    return 1;
}
";

/// No search finds the word whose hash opens it.
const LOCK: &str = "
struct lock { unsigned long long key; int opened; };
static int turn(struct lock *lock) { return lock->opened + 7; }
int f(struct lock *lock, const char *word) {
    unsigned long long sum = 0;
    for (int i = 0; i < 24; i++) {
        if (!word[i]) return -1;
        sum = (sum ^ sum >> 29 ^ word[i]) * 0x9e3779b97f4a7c15;
    }
    return sum == KEY ? turn(lock) : -2;
}
";
const WORD: &str = "correct horse battery st";

fn lock() -> String {
    let mix = |sum: u64, byte: u8| (sum ^ sum >> 29 ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    LOCK.replace("KEY", &format!("{}u", WORD.bytes().fold(0, mix)))
}

/// The statements that open the lock. The word is put together as they run.
fn opening() -> String {
    let (start, end) = WORD.split_at(8);
    format!(
        "struct lock lock = {{0, 35}}; char word[32] = \"{start}\"; strcat(word, \"{end}\"); f(&lock, word);"
    )
}

const HEAD: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
    struct lock { unsigned long long key; int opened; };\nint f(struct lock *, const char *);\n";

/// Whether some path of `f` returns 42, which takes the test's own arguments.
fn is_opened(found: &Value) -> bool {
    let paths = items(&function(found, "f")["paths"]);
    paths.iter().any(|path| path["returns"] == "42" && path["origin"] == "example")
}

#[test]
fn a_witness_is_the_calls_that_build_its_state() {
    let found = behavior(BUFFER, "len < 1", "len <= 1");
    assert_eq!(
        [&found["verdict"], &found["origin"], &found["before"], &found["after"]],
        ["differs", "built", "1", "0"]
    );
    let calls = Vec::from_iter(items(&found["setup"]).iter().filter_map(|it| text(it).split('(').next()));
    assert_eq!(calls, ["b = buf_new", "buf_push"], "{found}");
}

#[test]
fn a_private_function_differs_through_its_public_caller() {
    let source =
        BUFFER.replace("int f(", "static int f(") + "int buf_pop(struct buf *b) { return 2 * f(b); }";
    let found = behavior(&source, "len < 1", "len <= 1");
    assert_eq!(
        [&found["through"], &found["origin"], &found["before"], &found["after"]],
        ["buf_pop", "built", "2", "0"]
    );
}

#[test]
fn a_difference_that_no_calls_lead_to_says_so() {
    let source =
        "struct disk { int size; };\nint probe(void);\nvoid disk_init(struct disk *d) { d->size = probe() % 9 * 9; }
        static int f(struct disk *d) { return d->size > 3; }";
    let project = Project::new(&[("old.c", source), ("new.c", &source.replace('3', "4"))]);
    let found = project.run("diff old.c new.c --format json").json();
    assert_eq!(function(&found, "f")["behavior"]["origin"], "invented");
    let shown = project.run("diff old.c new.c").stdout;
    assert!(shown.contains("on an invented state"), "{shown}");
}

#[test]
fn what_a_test_passes_is_a_seed_in_every_framework() {
    let (source, body) = (lock(), opening());
    assert!(!is_opened(&report(&[("a.c", &source)], "check a.c --function f --effort 0.1")));
    for test in [
        format!("int main(void) {{ {body} }}"),
        format!(
            "void UnityDefaultTestRun(void (*)(void), const char *, int);\nstatic void opens(void) {{ {body} }}\n\
            int main(void) {{ UnityDefaultTestRun(opens, \"opens\", 1); }}"
        ),
        format!(
            "#include <stdarg.h>\n#include <setjmp.h>\n#include <cmocka.h>\nstatic void opens(void **state) {{ {body} assert_true(1); }}\n\
            int main(void) {{ const struct CMUnitTest all[] = {{cmocka_unit_test(opens)}}; return cmocka_run_group_tests(all, 0, 0); }}"
        ),
        format!(
            "#include <check.h>\nSTART_TEST(opens) {{ {body} ck_assert(1); }} END_TEST\n\
            int main(void) {{ tcase_add_test(tcase_create(\"all\"), opens); }}"
        ),
        format!("#include <criterion/criterion.h>\nTest(lock, opens) {{ {body} }}"),
    ] {
        let files = [("pathlens.toml", ""), ("a.c", &*source), ("tests/lock.c", &format!("{HEAD}{test}"))];
        assert!(is_opened(&report(&files, "check a.c --function f --effort 0.1")), "{test}");
    }
}

#[test]
fn a_fuzz_target_runs_on_its_corpus() {
    let target = format!(
        "{HEAD}int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {{
            struct lock lock = {{0, 35}}; char word[32] = {{0}};
            memcpy(word, data, size < 31 ? size : 31); f(&lock, word); return 0; }}"
    );
    let files =
        [("pathlens.toml", ""), ("a.c", &*lock()), ("fuzz/target.c", &target), ("fuzz/corpus/word", WORD)];
    assert!(is_opened(&report(&files, "check a.c --function f --effort 0.1")));
}

#[test]
fn a_test_reads_files_of_the_workspace_alone() {
    let outside = Project::new(&[("word", WORD)]);
    for (path, is_read) in [
        ("tests/word".into(), true),
        (outside.path("word").display().to_string(), false),
        ("tests/link".into(), false),
    ] {
        let test = format!(
            "{HEAD}int main(void) {{ struct lock lock = {{0, 35}}; char word[32] = {{0}};
                FILE *file = fopen(\"{path}\", \"r\"); if (file) fread(word, 1, 31, file); f(&lock, word); }}"
        );
        let project = Project::new(&[
            ("pathlens.toml", ""),
            ("a.c", &lock()),
            ("tests/lock.c", &test),
            ("tests/word", WORD),
        ]);
        std::os::unix::fs::symlink(outside.path("word"), project.path("tests/link")).unwrap();
        let found = project
            .run(&format!("check a.c --function f --effort 0.1 --format json --timeout {NO_HURRY}"))
            .json();
        assert_eq!(is_opened(&found), is_read, "{path}");
    }
}

#[test]
fn doctor_says_why_a_test_gives_nothing() {
    let endless =
        format!("{HEAD}int main(void) {{ for (volatile unsigned i = 0; i != 1; i += 2); {} }}", opening());
    let project = Project::new(&[
        ("pathlens.toml", ""),
        ("a.c", &lock()),
        ("tests/endless.c", &endless),
        ("tests/broken.c", "int main(void) { return 1 +; }"),
    ]);
    let shown = project.run("doctor a.c").stdout;
    assert!(
        shown.contains("endless.c: `main` runs for too long")
            && shown.contains("broken.c: it does not compile"),
        "{shown}"
    );
}

const PROPERTIES: &str = "#include <assert.h>
unsigned char pack(int x); int unpack(unsigned char c); int steps(unsigned n);
// pathlens: property
void round_trip(signed char x) { assert(unpack(pack(x)) == x); }
// pathlens: property
void wide_trip(short x) { assert(unpack(pack(x)) == x); }
// pathlens: property
void sum(int x) { unpack(pack(x)); }
// pathlens: property
void ends(unsigned n) { assert(steps(n) >= 0); }
";
const CODEC: &str = "unsigned char pack(int x) { return x + 128; }
int unpack(unsigned char c) { return c - 128; }
int steps(unsigned n) { int is_odd = 0; for (unsigned i = 0; i < n; i++) is_odd = (is_odd + i % 3) % 7; return is_odd; }
";

#[test]
fn a_property_is_proved_or_fails_or_is_unproved() {
    let found =
        report(&[("pathlens.toml", ""), ("a.c", PROPERTIES), ("b.c", CODEC)], "check a.c --effort 0.1");
    let states =
        ["round_trip", "wide_trip", "sum", "ends"].map(|name| text(&function(&found, name)["property"]));
    assert_eq!(states, ["proved", "fails", "fails", "unproved"]);
    let elsewhere = &function(&found, "sum")["faults"][0];
    assert_eq!([&elsewhere["kind"], &elsewhere["severity"]], ["signed-overflow", "error"]);
    assert!(text(&elsewhere["file"]).ends_with("b.c"), "{elsewhere}");
}

#[test]
fn a_mistake_in_a_note_is_an_error_at_its_line() {
    for (source, cause) in [
        (
            "// pathlens: invariant self->size > 0\nstruct s { int len; };\nint f(struct s *p) { return p->len; }",
            "size",
        ),
        (
            "// pathlens: invariant self->len = 0\nstruct s { int len; };\nint f(struct s *p) { return p->len; }",
            "change nothing",
        ),
        ("// pathlens: invariant 1\nint f(void) { return 1; }", "struct"),
        ("// pathlens: size q = n\nint f(int *p, int n) { return p[n]; }", "q"),
        ("// pathlens: size p = m\nint f(int *p, int n) { return p[n]; }", "m"),
    ] {
        let found = report(&[("a.c", &format!("\n{source}"))], "check a.c");
        let error = &found["files"][0]["errors"][0];
        assert!(error["line"] == json!(2) && text(&error["message"]).contains(cause), "{source}: {found}");
    }
}

#[test]
fn a_stub_is_an_outside_call() {
    let source = "static int sample(void) { return 1; }\nint f(void) { return sample() > 5 ? 2 : 3; }";
    let paths = |settings| {
        let found = report(&[("pathlens.toml", settings), ("a.c", source)], "check a.c");
        items(&function(&found, "f")["paths"]).len()
    };
    assert_eq!([paths(""), paths("stubs = ['sample']")], [1, 2]);
}

#[test]
fn a_table_that_nothing_writes_is_no_state() {
    let source = "static int rows[2][2] = {{1, 2}, {3, 4}};
        int first(int at) { int *row = rows[at & 1]; return row[0]; }";
    let origin = |more: &str| {
        let report =
            Project::new(&[("a.c", &format!("{source}{more}"))]).run("check a.c --format json").json();
        function(&report, "first")["paths"][0]["origin"].clone()
    };
    assert_eq!([origin(""), origin("void clear(void) { rows[0][0] = 0; }")], ["invented", "built"]);
}
