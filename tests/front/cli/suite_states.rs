//! How far a suite gets with handles from constructors: seeded ones, ranges, answers from outside, members set by hand.

use std::process::Command;

use super::suite_style::{BUILDS, assert_catches, tested};
use super::suites::SUITE;
use crate::support::{Project, Run};

const SET: &str = "#include <stdint.h>
    #include <stdlib.h>
    struct set { unsigned seed; int count, slots[4]; };
    static const char *const salts[] = {\"a\", \"b\"};
    struct set *set_new(void) {
        struct set *s = calloc(1, sizeof *s);
        if (s) s->seed = (unsigned)((uintptr_t)s >> 4) * 2654435761u + (unsigned)*salts[1];
        return s;
    }
    void set_free(struct set *s) { free(s); }
    int set_add(struct set *s, int key) {
        if (s->count == 2) return -1;
        s->slots[(s->seed >> 8 ^ (unsigned)key) % 4] = key;
        return ++s->count;
    }
    int set_size(const struct set *s) { return s->count; }
    int set_slot(const struct set *s) { return (int)(s->seed >> 8) % 4; }";

pub(super) fn tests_of<'a>(suite: &'a str, function: &str) -> Vec<&'a str> {
    let all = suite.split("\nstatic void test_").filter(|it| it.starts_with(function));
    all.map(|it| it.split("\n}").next().unwrap()).collect()
}

#[test]
fn a_constructor_may_seed_a_hash_with_an_address() {
    let (project, suite) = tested(&[("a.c", SET)], &BUILDS);
    let built =
        Vec::from_iter(tests_of(&suite, "set_").into_iter().filter(|it| it.contains("*s = set_new()")));
    assert!(built.iter().any(|it| it.starts_with("set_add") && it.contains("set_size(s)")), "{suite}");
    assert!(built.iter().all(|it| !it.contains("set_slot(") && !it.contains("slots[")), "{suite}");
    assert_catches(&project, "count == 2", "count == 3");
}

#[test]
fn no_test_checks_a_number_that_is_made_of_an_address() {
    for made in [
        "union { void *p; unsigned long n; } u = {b}; b->n = u.n * 31 >> 8;",
        "unsigned char bytes[8]; memcpy(bytes, &b, 8); b->n = bytes[1] + bytes[2];",
        "static int base; b->n = (char *)b - (char *)&base;",
    ] {
        let source = format!(
            "#include <stdlib.h>\n#include <string.h>\nstruct box {{ long n; }};
            struct box *box_new(void) {{ struct box *b = malloc(sizeof *b); if (b) {{ {made} }} return b; }}
            void box_free(struct box *b) {{ free(b); }}
            long box_get(struct box *b) {{ return b->n; }}"
        );
        let (_, suite) = tested(&[("a.c", &source)], &BUILDS[2..]);
        assert!(!suite.contains("box_get(result)") && !suite.contains("box_get(b)"), "{suite}");
    }
}

#[test]
fn a_constructor_gets_a_buffer_and_its_end() {
    let source = "struct scan { const char *at, *end; };
        void scan_init(struct scan *s, const char *text, const char *text_end) { s->at = text; s->end = text_end; }
        int scan_word(struct scan *s) {
            int length = 0;
            while (s->at != s->end && *s->at != ' ') s->at++, length++;
            return length;
        }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    let tests = tests_of(&suite, "scan_");
    assert!(
        !tests.is_empty() && tests.iter().all(|it| it.contains("scan_init(&s, text, text + ")),
        "{suite}"
    );
    assert_catches(&project, "!= ' '", "!= '!'");
}

#[test]
fn a_built_handle_gets_null_arguments_and_answers_from_outside() {
    let source = "struct link { int errors, last; };
        int receive(void);
        void link_init(struct link *l) { l->errors = 0; l->last = -1; }
        int link_poll(struct link *l, int *word) {
            int got = receive();
            if (got == 0x7e81) return ++l->errors;
            if (!word) return -1;
            *word = l->last = got;
            return 0;
        }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    let tests = tests_of(&suite, "link_poll");
    assert!(tests.len() >= 3 && tests.iter().all(|it| it.contains("link_init(&l)")), "{suite}");
    assert!(suite.contains("link_poll(&l, NULL)") && suite.contains("receive(), 32385"), "{suite}");
    assert_catches(&project, "0x7e81", "0x7e82");
}

const STREAM: &str = "#include <stdlib.h>
    struct stream { void *inner; };
    typedef struct { int mode; unsigned long long total; } machine;
    int stream_init(struct stream *s) { s->inner = calloc(1, sizeof(machine)); return s->inner ? 0 : -1; }
    void stream_end(struct stream *s) { free(s->inner); }
    int stream_step(struct stream *s) {
        machine *m = s->inner;
        if (m->total == 5000000000) return -7;
        m->total++;
        return 0;
    }";

#[test]
fn what_no_calls_reach_is_set_on_a_built_state() {
    let (project, suite) = tested(&[("a.c", STREAM)], &BUILDS);
    let test = tests_of(&suite, "stream_step_returns_minus_7").concat();
    for wanted in ["stream_init(&s)", "((machine *)s.inner)->total = 5000000000", "stream_end(&s);"] {
        assert!(test.contains(wanted), "{wanted}\n{suite}");
    }
    assert_catches(&project, "return -7", "return -8");
}

#[test]
fn elements_floats_and_buffers_are_set_too() {
    let source =
        "struct state { int cells[4], *top; struct { short w[3]; } rows[2]; double rate; int *counts; };
        void state_init(struct state *s) { *s = (struct state){.top = s->cells + 2}; }
        int state_kind(struct state *s) {
            if (s->rows[1].w[2] == -9) return 1;
            if (s->top[-1] == 42) return 2;
            if (s->rate > 2.5) return 3;
            return s->counts && s->counts[1] == 500 ? ++s->counts[0] : 0;
        }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS);
    assert!(tests_of(&suite, "state_kind").iter().all(|it| it.contains("state_init(&s)")), "{suite}");
    for wanted in ["s.rows[1].w[2] = ", "s.top[-1] = ", "s.rate = ", "s.counts = counts;"] {
        assert!(suite.contains(wanted), "{wanted}\n{suite}");
    }
    assert_catches(&project, "== 500", "== 501");
}

#[test]
fn a_state_that_is_set_by_hand_gets_the_answers_that_follow_its_constructor_s() {
    let source = "struct device { int mode, last; };
        int receive(void);
        void device_init(struct device *d) { d->mode = 0; d->last = receive(); }
        int device_poll(struct device *d) { return d->mode == 77 && receive() == 31337 ? -5 : d->last; }";
    let (_, suite) = tested(&[("a.c", source)], &BUILDS[2..]);
    let test = tests_of(&suite, "device_poll").into_iter().find(|it| it.contains("31337")).unwrap();
    assert!(test.contains("set_up_d(&d);\n    d.mode = 77;"), "{suite}");
    assert!(suite.contains("PL_ANSWER(receive(), 0);\n    device_init(d);\n}"), "{suite}");
}

#[test]
fn a_constructor_that_parses_gets_an_input_that_it_takes() {
    let source = r#"struct image { int width, height; };
        static int find(const unsigned char *file, const char *tag) {
            for (int i = 0; i < (file[4] & 7); i++) {
                const unsigned char *entry = file + 8 + 8 * i;
                if (entry[0] == tag[0] && entry[1] == tag[1] && entry[2] == tag[2]) return entry[4];
            }
            return 0;
        }
        int image_init(struct image *m, const unsigned char *file) {
            m->width = find(file, "wid"), m->height = find(file, "hei");
            if (!find(file, "pal")) return 0;
            if (!m->width || !m->height) return 0;
            return 1;
        }
        int image_area(const struct image *m) { return m->width > 100 ? -1 : m->width * m->height; }"#;
    let (_, suite) = tested(&[("a.c", source)], &BUILDS[2..]);
    let tests = tests_of(&suite, "image_area");
    assert!(tests.len() > 1 && tests.iter().all(|it| it.contains("image_init(&m, file), 1)")), "{suite}");
}

#[test]
fn a_person_may_set_a_member_that_no_scene_can() {
    let (project, _) = tested(&[("a.c", &STREAM.replace("int mode;", "long double rate;"))], &[]);
    project.replace(SUITE, "= 5000000000;", "= 5000000000;\n    ((machine *)s.inner)->rate = 1.5;");
    let report = project.run("test a.c --run --format json").json();
    assert!(report["changes"].is_null() && report["run"]["passed"] == true, "{report}");
    assert!(project.read(SUITE).contains("rate = 1.5"));
}

#[test]
fn no_test_sets_a_member_behind_a_pointer_to_const() {
    let source = "struct code { int bits; };
        struct reader { const struct code *code; struct code own; };
        void reader_init(struct reader *r) { r->own.bits = 1; r->code = &r->own; }
        int reader_bits(struct reader *r) { return r->code->bits > 9 ? -1 : r->code->bits; }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS[2..]);
    assert_catches(&project, "? -1", "? -2");
}

#[test]
fn a_test_that_sets_a_member_is_replaced_when_that_is_gone() {
    let (project, _) = tested(&[("a.c", STREAM)], &[]);
    project.write("a.c", &STREAM.replace("total", "sum"));
    let report = project.run("test a.c --run --format json").json();
    assert_eq!(report["run"]["passed"], true, "{report}");
    assert!(project.read(SUITE).contains("->sum = 5000000000"));
}

#[test]
fn no_test_takes_a_member_s_address_behind_null() {
    let source = "struct node { int key, other; };
        struct list { struct node *head; };
        void list_init(struct list *l) { l->head = 0; }
        static int peek(int *key, int wanted) { return wanted ? *key : 0; }
        int list_peek(struct list *l, int wanted) { return peek(&l->head->key, wanted); }";
    let project = Project::new(&[("a.c", source)]);
    project.run("test a.c");
    let suite = project.read(SUITE);
    let tests = tests_of(&suite, "list_peek");
    assert!(!tests.is_empty(), "{suite}");
    assert!(tests.iter().all(|it| !it.contains("list_init(")), "{suite}");
}

#[test]
fn a_handle_that_only_makes_another_is_destroyed_too() {
    let pool = "struct pool;\nstruct pool *pool_new(void);\nvoid pool_free(struct pool *p);\n";
    let types = "#include \"pool.h\"\nstruct cell { int value; };\nstruct pool { struct cell *last; };\n";
    let cells =
        "#include \"types.h\"\nstruct cell *cell_new(struct pool *p);\nint cell_bump(struct cell *c);\n";
    let own = "#include \"a.h\"\n#include <stdlib.h>
        struct cell *cell_new(struct pool *p) { free(p->last); return p->last = calloc(1, sizeof(struct cell)); }
        int cell_bump(struct cell *c) { return ++c->value; }";
    let other = "#include \"types.h\"\n#include <stdlib.h>
        struct pool *pool_new(void) { return calloc(1, sizeof(struct pool)); }
        void pool_free(struct pool *p) { free(p->last); free(p); }";
    let files = [("pool.h", pool), ("types.h", types), ("a.h", cells), ("a.c", own), ("pool.c", other)];
    let (_, suite) = tested(&files, &BUILDS[..1]);
    let tests = tests_of(&suite, "cell_bump");
    assert!(!tests.is_empty() && tests.iter().all(|it| it.contains("pool_free(")), "{suite}");
}

#[test]
fn a_leak_is_ignored_only_in_the_test_that_says_so() {
    let source = "#include <stdlib.h>
        struct box { char *inner; };
        void box_init(struct box *b) { b->inner = malloc(1); }
        int box_is_set(struct box *b) { return b->inner != 0; }
        int twice(int x) { return x % 9 * 2; }";
    let (project, suite) = tested(&[("a.c", source)], &BUILDS[..1]);
    assert!(tests_of(&suite, "box_is_set").concat().contains("pl_ignore_leaks(1);"), "{suite}");
    project.replace(
        "a.c",
        "return x % 9",
        "for (int i = 0; i < 9; i++) *(volatile char *)malloc(5) = 0; return x % 9",
    );
    let script = format!("{} -w test_a.c && ./a.out", BUILDS[0]);
    let run = Run::of(Command::new("sh").args(["-c", &script]).current_dir(project.path("tests")));
    assert!(run.stderr.contains("LeakSanitizer"), "{}", run.stderr);
}
