//! The inputs and checks that a suite has for the sake of likely slips, and its build command.

use super::suite_style::{BUILDS, assert_catches, tested};
use super::suites::{SUITE, run, update, with_suite};

#[test]
fn an_input_is_sought_at_a_boundary_that_no_path_needs() {
    let source = "int passes(const unsigned char marks[2], int bonus) {
        if (bonus < 0 || bonus > 99) return -1;
        if (marks[0] * 3 + marks[1] * 5 + bonus > 1234) return 1;
        return 0;
    }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS);
    assert_catches(&project, "> 1234", ">= 1234");
    assert_catches(&project, "> 1234", "> 1235");
    assert_catches(&project, "+ bonus", "- bonus");
}

#[test]
fn each_of_many_writes_is_checked_by_some_test() {
    let members = String::from_iter((0..16).map(|at| format!("int m{at}; ")));
    let writes = String::from_iter((0..16).map(|at| format!("s->m{at} = n + {};\n", at + 20)));
    let source = format!("struct s {{ {members}}};\nvoid fill(struct s *s, short n) {{\n{writes}}}\n");
    let (project, _) = tested(&[("a.c", &source)], &BUILDS);
    for at in [0, 7, 15] {
        assert_catches(&project, &format!("n + {};", at + 20), "n;");
    }
}

#[test]
fn a_long_build_command_goes_on_in_further_lines() {
    let flags = String::from_iter((0..12).map(|at| format!("-DFEATURE_NUMBER_{at}={at}\n")));
    let source = "int last(int x) { return x > FEATURE_NUMBER_11 ? FEATURE_NUMBER_1 : 0; }\n";
    let (project, suite) = tested(&[("a.c", source), ("compile_flags.txt", &flags)], &BUILDS);
    assert!(suite.contains(" \\\n") && suite.lines().all(|it| it.len() <= 120), "{suite}");
    assert_eq!(run(&project, SUITE).status, 0);
    assert_catches(&project, "x > FEATURE", "x >= FEATURE");
}

#[test]
fn naming_a_condition_changes_no_byte() {
    let source = "int fee(int age, int days) {
        if (age < 18 && days > 3) return days * 2;
        return days > 9 ? 7 : 10;
    }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS[1..2]);
    project.replace(
        "a.c",
        "if (age < 18 && days > 3)",
        "int is_cheap = age < 18 && days > 3;\nif (is_cheap)",
    );
    assert_eq!(project.run("test a.c").status, 0);
    assert_eq!(project.read(SUITE), suite);
}

#[test]
fn a_pointer_that_is_rounded_up_is_not_checked() {
    let source = "#include <stdint.h>
        #include <stdlib.h>
        struct table { int size; char *rows; };
        struct table *first;
        static struct table *make(int size) {
            struct table *t = malloc(sizeof *t + 4096 + 16);
            t->rows = (char *)(((uintptr_t)(t + 1) + 4095) & ~(uintptr_t)4095);
            t->size = size + 3;
            return t;
        }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(!suite.contains("rows"), "{suite}");
    assert_catches(&project, "size + 3", "size + 4");
}

#[test]
fn no_input_for_a_slip_has_a_null_that_only_a_sanitizer_minds() {
    for step in ["memset(r->cells, 0, r->width);", "r->last = r->cells - 1;"] {
        let source = format!(
            "#include <string.h>
            struct row {{ char *cells, *last; int width, n, m; }};
            int wipe(struct row *r) {{
                if (r->m == 77) return !r->cells;
                {step}
                return r->n * 3 + r->m > 1234;
            }}"
        );
        let (project, _) = tested(&[("a.c", &source)], &BUILDS);
        assert_catches(&project, "> 1234", ">= 1234");
    }
}

#[test]
fn what_is_only_cleared_starts_as_something_else() {
    let source = "struct counts { int a, b, c, d, e, f; short rows[20]; };
        void clear(struct counts *to) {
            to->a = 0; to->b = 0; to->c = 0; to->d = 0; to->e = 0; to->f = 0;
            for (int i = 0; i < 20; i++) to->rows[i] = 0;
        }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS[2..]);
    for (old, new) in
        [("to->e = 0;", ""), ("to->f = 0;", "to->f = 1;"), ("i = 0", "i = 1"), ("i < 20", "i < 19")]
    {
        assert_catches(&project, old, new);
    }
}

#[test]
fn a_private_function_is_called_for_a_slip_only_where_the_suite_looks_inside_anyway() {
    let source = "static int find(int key) { return key > 4 ? 3 : -1; }
        int has(int key) { return find(key) >= 0; }";
    let (_, suite) = tested(&[("a.c", source)], &[]);
    assert!(!suite.contains("test_find"), "{suite}");
    let hidden = "\nstatic __attribute__((unused)) int unreached(void) { return 1; }";
    let (project, _) = tested(&[("a.c", &(source.to_owned() + hidden))], &BUILDS[2..]);
    assert_catches(&project, "? 3", "? 4");
}

#[test]
fn a_built_test_may_give_less_than_its_string_holds() {
    let source = "struct scan { int seen; };
        void scan_init(struct scan *s) { s->seen = 0; }
        int scan_feed(struct scan *s, const char *text, unsigned long length) {
            for (unsigned long i = 0; i < length && text[i]; i++) s->seen++;
            return s->seen;
        }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS[..1]);
    assert_catches(&project, "i < length", "i <= length");
}

#[test]
fn no_test_passes_on_a_row_that_is_beyond_its_table() {
    let source = "struct coder { short rows[4][8]; };
        static int first(const short *row, int is_read) { return is_read ? row[0] : 0; }
        int decode(struct coder *c, int row) {
            int value = first(c->rows[row], 0);
            return row > 9 ? value + 1 : value;
        }";
    let project = with_suite(source);
    let (suite, skipped) = (project.read(SUITE), update(&project, "")["skipped"].to_string());
    assert!(skipped.contains("beyond the end of an array"), "{skipped}");
    assert!(suite.contains("row_is_at_most_9") && !suite.contains("returns_1"), "{suite}");
}

const METER: &str = r#"#include "a.h"
#include <stdlib.h>
struct books { int peak, rounds[4]; };
struct meter { int sum, last, capacity; void *books; };
meter *meter_new(void) {
    meter *m = calloc(1, sizeof *m);
    if (m && !(m->books = calloc(1, sizeof(struct books)))) { free(m); return NULL; }
    return m;
}
void meter_free(meter *m) { free(m->books); free(m); }
int meter_add(meter *m, unsigned char x) {
    struct books *books = m->books;
    m->last = x + 7;
    m->capacity = x + 9;
    books->rounds[2] = x + 5;
    return m->sum > 999 ? -1 : (m->sum += x);
}
"#;

fn meter(more: &str) -> (crate::support::Project, String) {
    let header = "typedef struct meter meter;\nmeter *meter_new(void);\nvoid meter_free(meter *m);
        int meter_add(meter *m, unsigned char x);\n";
    tested(
        &[("a.h", header), ("a.c", &(METER.to_owned() + more)), ("pathlens.toml", "effort = 0.25")],
        &BUILDS[..1],
    )
}

#[test]
fn a_built_test_looks_behind_its_handle_only_where_the_suite_looks_inside_anyway() {
    let (_, suite) = meter("");
    assert!(suite.contains("test_a.c ../a.c"), "{suite}");
    let (project, suite) = meter("static __attribute__((unused)) int unreached(void) { return 1; }");
    assert!(!suite.contains("capacity") && !suite.contains("meter m = "), "{suite}");
    assert_catches(&project, "rounds[2] =", "rounds[1] =");
    assert_catches(&project, "x + 7", "x + 8");
    project.replace("a.c", "x + 7", "x + 8");
    assert_eq!(project.run("test a.c --check").status, 1);
    assert_eq!(project.run("test a.c --run").status, 0);
    assert_catches(&project, "x + 8", "x + 7");
}

#[test]
fn an_input_tells_neighboring_elements_and_both_directions_apart() {
    let source = "int pick(const unsigned char row[4]) { return row[1] == 0 && row[2] == 0 ? row[3] : -1; }
        int skip(const char text[8], unsigned char n) { return n < 3 ? *(text + 4 + n) == 0 : 2; }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS[..1]);
    assert_catches(&project, "? row[3]", "? row[2]");
    assert_catches(&project, "4 + n", "4 - n");
}

#[test]
fn no_test_takes_a_first_member_behind_null_or_casts_an_unaligned_buffer() {
    let source = "#include <string.h>
        struct cell { int value; };
        struct grid { struct cell *cells; char *arena; };
        int first(struct grid *g, int at, int k) {
            if (at || g->cells) return 0;
            int *value = &g->cells[at].value;
            return k == 7 ? *value : 9;
        }
        void wipe(struct grid *g) { *(int *)g->arena = 1; memset(g->arena, 2, 4); }";
    let project = crate::support::Project::new(&[("a.c", source)]);
    project.run("test a.c");
    let suite = project.read(SUITE);
    assert!(!suite.contains(", 9);") && suite.contains("_Alignas(16) char arena["), "{suite}");
}

#[test]
fn no_test_counts_on_a_far_pointer_or_stores_unaligned_in_a_member() {
    let source = "struct feed { char *next; unsigned left; char spare[16]; };
        static char pool[8];
        void feed_init(struct feed *f) { f->next = pool; f->left = 0; }
        void feed_sync(struct feed *f) { char *last = f->next + (f->left - 5); f->left = 5 + (last - f->next); }
        int stamp(unsigned char at) {
            struct feed own = {0};
            if (at != 1) return 0;
            *(unsigned *)(own.spare + at) = 7;
            return own.spare[1];
        }";
    let project = crate::support::Project::new(&[("a.c", source)]);
    assert_eq!(project.run("test a.c --run").status, 0, "{}", project.read(SUITE));
    assert!(!project.read(SUITE).contains("stamp(1)"), "{}", project.read(SUITE));
}
