//! Paths that need the C library, or another file, to answer in a certain way.

use std::sync::Arc;

use pathlens_explore::{Request, explore};
use pathlens_ir::Program;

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

#[test]
fn another_file_is_stubbed_only_for_a_path_that_left_it_out() {
    let source =
        "int hard(int); int easy(int x) { return hard(x); } int f(int x) { return hard(x) == 5 ? 1 : 2; }";
    let other = "int hard(int x) { __asm__(\"nop\" : \"+r\"(x)); return x; }";
    let mut subject = Subject::new(source, "f");
    let [own, linked] = [source, other].map(|text| Arc::new(pathlens_c::compile_text(text)));
    subject.program = Program::link(own, [linked]);
    subject.exploration = explore(&Request::new(&subject.program, subject.function), &Arc::default());
    subject.other_source = Some(other.into());
    let suite = subject.suite();
    assert!(suite.contains("pl_stub_hard = "), "{suite}");
    let by_hand = suite.replace("pl_stub_hard = NULL;", "pl_stub_hard = NULL; PL_CHECK_INT(easy(9), 9);");
    subject.assert_passes(&by_hand, 2);
}
