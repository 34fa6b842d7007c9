//! What a suite looks like: calls that build its state, tables, scripts of outside calls, and what survives a renaming.

use std::process::Command;

use serde_json::json;

use super::suites::SUITE;
use crate::support::{Project, Run};

const HEADER: &str = "#include <stddef.h>
typedef struct buf buf;
buf *buf_new(size_t limit);
void buf_free(buf *b);
int buf_push(buf *b, char c);
int buf_pop(buf *b);
size_t buf_length(const buf *b);
";

const BUFFER: &str = r#"#include "a.h"
#include <stdlib.h>
struct buf { char *data; size_t len, cap, limit; };
static int grow(buf *b) {
    if (b->len < b->cap) return 0;
    char *data = realloc(b->data, b->cap + 2);
    if (!data) return -1;
    b->data = data;
    b->cap += 2;
    return 0;
}
buf *buf_new(size_t limit) {
    buf *b = limit ? calloc(1, sizeof *b) : NULL;
    if (b) b->limit = limit;
    return b;
}
void buf_free(buf *b) { free(b->data); free(b); }
int buf_push(buf *b, char c) {
    if (b->len >= b->limit) return -1;
    if (grow(b)) return -2;
    b->data[b->len++] = c;
    return 0;
}
int buf_pop(buf *b) { return b->len ? b->data[--b->len] : -1; }
size_t buf_length(const buf *b) { return b->len; }
"#;

pub(super) const BUILDS: [&str; 3] =
    ["gcc -fsanitize=address,undefined -fno-sanitize-recover=all", "gcc -O2", "clang -O2"];

/// Writes the suite of `a.c`, which has to pass in every build and to be up to date.
pub(super) fn tested(files: &[(&str, &str)], builds: &[&str]) -> (Project, String) {
    let project = Project::new(files);
    let report = project.run("test a.c --format json").json();
    let (suite, words) = (project.read(SUITE), report["command"].as_array().unwrap());
    assert!(report["skipped"].is_null(), "{report}");
    for build in builds {
        let mut command = Command::new("sh");
        command.args(["-c", &format!(r#"{build} -Wall -Wextra -Werror "$@" && ./a.out"#), "sh"]);
        let run = Run::of(
            command.args(words.iter().map(|it| it.as_str().unwrap())).current_dir(project.path("tests")),
        );
        assert_eq!(run.status, 0, "{build}: {}{}\n{suite}", run.stdout, run.stderr);
    }
    let check = project.run("test a.c --check");
    assert_eq!(check.status, 0, "{}\n{suite}", check.stdout);
    (project, suite)
}

fn buffer() -> (Project, String) {
    tested(&[("a.h", HEADER), ("a.c", BUFFER), ("pathlens.toml", "effort = 0.25")], &BUILDS)
}

#[track_caller]
pub(super) fn assert_catches(project: &Project, old: &str, new: &str) {
    let source = project.read("a.c");
    project.replace("a.c", old, new);
    let report = project.run("test a.c --check --run --format json").json();
    assert_eq!(report["run"]["passed"], false, "{new}\n{}", project.read(SUITE));
    project.write("a.c", &source);
}

#[test]
fn a_handle_comes_from_its_constructor_and_the_source_is_linked() {
    let (project, suite) = buffer();
    for wanted in
        ["#include \"../a.h\"", "test_a.c ../a.c", "buf *b = buf_new(", "buf_length(b)", "buf_free(b);"]
    {
        assert!(suite.contains(wanted), "{wanted}\n{suite}");
    }
    assert!(
        !suite.contains("b->cap,") && !suite.contains("test_grow") && !suite.contains("#include \"../a.c\""),
        "{suite}"
    );
    assert_catches(&project, "b->len >= b->limit", "b->len > b->limit");
    assert_catches(&project, "b->data[b->len++] = c", "b->data[b->len++] = 0");
    assert_catches(&project, "return -2", "return -1");
}

#[test]
fn a_constructor_s_outside_calls_are_answered() {
    let source = r#"struct port { int id, sent; };
        int claim(const char *name);
        int port_open(struct port *p) { p->id = claim("a"); p->sent = 0; return p->id < 0 ? -1 : 0; }
        int port_send(struct port *p) { if (p->sent == 2) return -1; p->sent++; return p->id; }"#;
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    let test =
        suite.split("void test_port_send_returns_minus_1").nth(1).unwrap().split("\n}").next().unwrap();
    assert!(test.contains("PL_ANSWER(claim(") && test.contains("port_open(&"), "{suite}");
    assert_catches(&project, "== 2", "== 3");
}

#[test]
fn a_renamed_function_keeps_its_tests() {
    let (project, suite) = buffer();
    ["a.h", "a.c"].iter().for_each(|file| project.replace(file, "buf_pop", "buf_take"));
    let report = project.run("test a.c --run --format json").json();
    assert_eq!([&report["tests"]["removed"], &report["tests"]["added"]], [0, 0], "{report}");
    assert_eq!(report["run"]["passed"], true);
    assert_eq!(project.read(SUITE).matches("buf_take").count(), suite.matches("buf_pop").count());
}

#[test]
fn a_test_that_a_person_renamed_still_counts() {
    let (project, _) = buffer();
    project.replace(SUITE, "test_buf_pop_when", "test_taking_when");
    assert_eq!(project.run("test a.c --check").status, 0);
}

#[test]
fn a_renamed_source_takes_its_suite_and_a_person_s_test_along() {
    let (project, _) = tested(&[("a.c", "int f(int x) { return x > 3; }")], &[]);
    project.replace(SUITE, "int main(int", "void mine(void) { PL_CHECK(f(9)); }\nint main(int");
    std::fs::rename(project.path("a.c"), project.path("b.c")).unwrap();
    let report = project.run("test b.c --run --format json").json();
    assert_eq!((&report["tests"]["added"], &report["run"]["passed"]), (&json!(0), &json!(true)), "{report}");
    assert!(project.read("tests/test_b.c").contains("void mine") && !project.path(SUITE).exists());
}

#[test]
fn cases_that_differ_in_values_are_rows() {
    let source = "struct date { int month; };
        void days(const struct date *d, int *out) {
            switch (d->month) {
            case 1: *out = 31; break; case 2: *out = 28; break; case 4: *out = 30; break; case 7: *out = 32; break;
            case 8: *out = 33; break; case 9: *out = 34; break; case 11: *out = 35; break; default: *out = 36;
            }
        }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(suite.contains("PL_FOR_EACH(row, rows)") && suite.contains("{2, 28},"), "{suite}");
    assert_catches(&project, "= 28", "= 29");
    project.replace("a.c", "= 28", "= 29");
    assert_eq!(project.run("test a.c --format json").json()["tests"]["repaired"], 1);
    assert!(project.read(SUITE).contains("{2, 29},"));
}

#[test]
fn a_context_is_declared_as_what_the_code_casts_it_to() {
    let source = "struct sum { int total, most; };
        int add(void *context, int n) { struct sum *s = context; if (n > s->most) return -1; s->total ^= n; return 0; }";
    let (_, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(suite.contains("struct sum context = {") && !suite.contains(" input "), "{suite}");
}

#[test]
fn lines_scans_static_locals_and_variable_arguments_have_tests() {
    let source = r#"#include <stdarg.h>
#include <stdio.h>
int comments(FILE *in) { char line[80]; int n = 0; while (fgets(line, sizeof line, in)) n += line[0] == '#'; return n; }
int ask(void) { int age; if (scanf("%d", &age) != 1) return -1; return age > 17; }
int next_id(unsigned char step) { static int id = 3; if (id > 5) return -1; return id += step; }
int any(int n, ...) { va_list rest; va_start(rest, n); int is = n > 0 && va_arg(rest, int) == 7; va_end(rest); return is; }
int first(const char *kind, va_list rest) { return *kind == 's' ? *va_arg(rest, const char *) : va_arg(rest, int) > 3; }
"#;
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(
        suite.contains("PL_ANSWER_LINE(fgets(") && suite.contains("PL_RUN_FRESH(test_next_id"),
        "{suite}"
    );
    for (old, new) in
        [("'#'", "';'"), ("> 17", "> 18"), ("id > 5", "id > 500"), ("== 7", "== 8"), ("> 3", "> 4")]
    {
        assert_catches(&project, old, new);
    }
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn a_driver_s_registers_are_played_on_the_host() {
    let source = "struct uart { volatile unsigned status, data; };
        #define UART ((struct uart *)0x40011000)
        int put(unsigned char c) {
            for (int i = 0; i < 3; i++) if (UART->status & 0x80) { UART->data = c; return 0; }
            return -1;
        }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(suite.contains("PL_READS(32, 0x40011000, 0, 0x80);"), "{suite}");
    for (old, new) in [("0x80", "0x40"), ("UART->data = c;", ""), ("i < 3", "i < 4")] {
        assert_catches(&project, old, new);
    }
}

#[test]
fn a_result_has_the_source_s_name_for_as_long_as_a_test_can_see_that() {
    let source = "#include \"a.h\"\nint f(int x) { if (x < 0) return E_BAD; return x & 3; }\n";
    let (project, suite) =
        tested(&[("a.h", "#define E_BAD (-3)\nint f(int x);\n"), ("a.c", source)], &BUILDS);
    assert!(suite.contains("), E_BAD);"), "{suite}");
    project.replace("a.c", "if (x < 0) return E_BAD; return x & 3;", "return x < 0 ? E_BAD : x & 3;");
    assert_eq!(project.run("test a.c --check").status, 0);
    project.replace("a.h", "#define E_BAD (-3)", "");
    project.replace("a.c", "return x <", "enum { E_BAD = -3 }; return x <");
    assert_eq!(project.run("test a.c --run").status, 0);
    assert!(project.read(SUITE).contains("), -3);"));
}

#[test]
fn variables_share_a_declaration_and_a_member_s_address_is_by_its_name() {
    let source = "struct s { int *at, a, b; };
        void f(struct s *s, int *low, int *high) { s->at = &s->b; *low = 1; *high = 2; }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(suite.contains("int low = 0, high = 0;") && suite.contains("(s.at, &s.b));"), "{suite}");
    assert_catches(&project, "&s->b", "&s->a");
}

#[test]
fn a_helper_takes_over_a_constructor_with_its_answers_and_its_long_constant() {
    let source = r#"#include <stdlib.h>
        #include <string.h>
        long now(void);
        typedef struct { const char *text; long start; } doc;
        int doc_init(doc *d, const char text[64]) {
            if (strcmp(text, "A DOCUMENT THAT STARTS WITH A VERY LONG MAGIC NUMBER")) return -1;
            *d = (doc){text, now()};
            return 0;
        }
        int doc_first(const doc *d) { return d->text[0]; }
        int doc_second(const doc *d) { return d->text[1]; }
        int doc_third(const doc *d) { return d->text[2]; }
        void doc_spoil(doc *d) { *(char *)d->text = 'a'; }"#;
    let (project, suite) = tested(&[("a.c", source), ("pathlens.toml", "effort = 0.25")], &BUILDS);
    let helper = suite.split("static void set_up_d(").nth(1).and_then(|it| it.split("\n}").next());
    assert!(helper.is_some_and(|it| it.contains("static char text[64]") && it.contains("now()")), "{suite}");
    assert_catches(&project, "text[1]", "text[2]");
}

#[test]
fn columns_are_named_after_what_they_give_or_check() {
    let source = "typedef struct { int size, head; } ring;
        void ring_init(ring *r, int size) { r->size = size; r->head = 0; }
        void ring_step(ring *r, unsigned char by) { r->head = r->size > 0 ? (r->head + by * 3 + 1) % r->size : 0; }";
    let (_, suite) = tested(&[("a.c", source), ("pathlens.toml", "effort = 0.25")], &[]);
    assert!(suite.contains("ring_init(&r, row->size)") && suite.contains("row->head"), "{suite}");
}
