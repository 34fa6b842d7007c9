//! Paths that need the C library, or another file, to answer in a certain way.

use std::sync::Arc;

use pathlens_ir::Program;
use pathlens_search::{Request, explore};

use crate::Subject;
use crate::signatures::check;

#[test]
fn the_library_gives_the_answers_of_the_path() {
    check(
        "#include <errno.h>
         #include <fcntl.h>
         #include <unistd.h>
         int f(const char *path) {
             char c;
             int fd = open(path, O_RDONLY);
             if (fd < 0) return errno == ENOENT ? 1 : 2;
             if (read(fd, &c, 1) != 1) return 3;
             close(fd);
             return c == 'x' ? 4 : 5;
         }",
        ("close(fd)", "close(fd + 1)"),
    );
}

#[test]
fn memory_that_a_test_cannot_free_does_not_fail_it() {
    check(
        "#include <stdlib.h>
         void keep(void *block);
         int f(int x, char **out) {
             *out = malloc(8);
             if (x == 1) keep(malloc(4));
             if (x == 2) *out = malloc(16);
             return x == 3;
         }",
        ("x == 3", "x != 3"),
    );
}

#[test]
fn an_outside_call_may_return_a_function() {
    check(
        "typedef int (*step)(int);
         step lookup(void);
         int f(int x) { step next = lookup(); return next ? next(x) == 4 : 2; }",
        (": 2", ": 3"),
    );
}

#[test]
fn streams() {
    check(
        "#include <stdio.h>
         int f(const char *path, FILE *log) {
             unsigned char head[2];
             FILE *file = fopen(path, \"rb\");
             if (!file) { fprintf(log, \"cannot open\\n\"); return 1; }
             int is_zip = fread(head, 1, 2, file) == 2 && head[1] == 'K';
             return fclose(file) ? 2 : is_zip;
         }",
        ("\"rb\"", "\"wb\""),
    );
}

#[test]
fn allocations_fail_where_the_path_says() {
    check(
        "#include <stdlib.h>
         int f(void) {
             char *a = malloc(1);
             if (!a) return 1;
             char *b = malloc(2);
             if (!b) { free(a); return 2; }
             char *c = realloc(b, 9);
             if (!c) { free(a); free(b); return 3; }
             free(a); free(c);
             return 0;
         }",
        ("return 2", "return 22"),
    );
}

#[test]
fn jumps_and_aborts_are_caught() {
    let source = "#include <setjmp.h>
         #include <stdlib.h>
         struct context { int status; jmp_buf escape; };
         int f(struct context *c, int x) {
             if (x == 1) { c->status = 7; longjmp(c->escape, 2); }
             if (x == 2) abort();
             return 0;
         }";
    for breakage in [("escape, 2", "escape, 3"), ("= 7", "= 8"), ("abort()", "return 0")] {
        check(source, breakage);
    }
}

/// `f` in a source whose calls into `other` lead to something that cannot be analyzed.
fn linked(source: &str, other: &str) -> Subject {
    let mut subject = Subject::new(source, "f");
    let [own, linked] = [source, other].map(|text| Arc::new(pathlens_c::compile_text(text)));
    subject.program = Program::link(own, [linked]);
    subject.exploration = explore(&Request::new(&subject.program, subject.function), &Arc::default());
    subject.other_source = Some(other.into());
    subject
}

#[test]
fn another_file_is_stubbed_only_for_a_path_that_left_it_out() {
    let subject = linked(
        "int hard(int); int easy(int x) { return hard(x); } int f(int x) { return hard(x) == 5 ? 1 : 2; }",
        "int hard(int x) { __asm__ goto(\"nop\" :::: on); on:; return x; }",
    );
    let suite = subject.suite();
    assert!(suite.contains("PL_ANSWER(hard(") && suite.contains("PL_VERIFY();"), "{suite}");
    let by_hand = suite.replace("PL_VERIFY();", "PL_VERIFY(); PL_CHECK_INT(easy(9), 9);");
    subject.assert_passes(&by_hand, 2);
}

#[test]
fn a_variadic_stub_hands_on_the_calls_that_it_does_not_answer() {
    let subject = linked(
        "int sum(int, ...);
         int easy(void) { return sum(9, 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8., 9, 9.); }
         int f(int x) { return sum(1, x, 2.) == 5 ? 1 : 2; }",
        "#include <stdarg.h>
         int sum(int pairs, ...) {
             __asm__ goto(\"nop\" :::: on); on:;
             va_list rest;
             va_start(rest, pairs);
             int total = 0;
             while (pairs--) { int left = va_arg(rest, int); total += left * va_arg(rest, double); }
             va_end(rest);
             return total;
         }",
    );
    let by_hand = subject.suite().replace("PL_VERIFY();", "PL_VERIFY(); PL_CHECK_INT(easy(), 285);");
    assert!(by_hand.contains("285"));
    subject.assert_passes(&by_hand, 2);
}

#[test]
fn a_stub_fills_a_record_that_it_is_given_as_void() {
    check(
        "struct reading { short kind; long value; };
         void fetch(void *into);
         int f(void) { struct reading last; fetch(&last); return last.value == 70000 ? 1 : 2; }",
        ("70000", "70001"),
    );
}

#[test]
fn a_union_may_hold_data_where_its_first_member_is_a_function() {
    check(
        "struct code { long line; };
         union closure { int (*native)(void); struct code *code; };
         int f(union closure *c) { return c->code->line == 7 ? 1 : 2; }",
        ("== 7", "== 8"),
    );
}

#[test]
fn a_path_that_no_test_could_follow_cleanly_is_refused() {
    for (source, reason) in [
        ("int f(void *block) { return *(int *)((char *)block + 1); }", "aligned"),
        (
            "struct s { long a, b; }; long *f(struct s *p, int *none) { if (!p) *none = 1; return &p->b; }",
            "null pointer",
        ),
        (
            "int f(const char *bytes, int at) { if (at == 1) return *(const short *)(bytes + at); return 0; }",
            "aligned",
        ),
        (
            "#include <string.h>\nint f(char *to) { if (!to) memcpy(to, \"a\", 0); return 0; }",
            "null to `memcpy`",
        ),
        ("#include <stdio.h>\nint f(FILE *file) { if (file == stdin) return 1; return 0; }", "C library"),
    ] {
        let refusal = Subject::new(source, "f").add(0, "").unwrap_err().to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_buffer_has_room_for_writes_that_a_call_may_have_replaced() {
    check(
        "int send_on(unsigned char *bytes, int count);
         int f(unsigned char *out) { out[0] = 1; out[40] = 2; return send_on(out, 41) == 7 ? 1 : 2; }",
        ("== 7", "== 8"),
    );
}
