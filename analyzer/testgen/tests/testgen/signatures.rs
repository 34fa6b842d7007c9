//! Every kind of input and outcome gets a test that builds and passes.

use pathlens_testgen::Error;

use crate::Subject;

/// The tests of `f` pass, and they fail once `breakage` replaces a part of the source.
#[track_caller]
pub(crate) fn check(source: &str, breakage: (&str, &str)) {
    let mut subject = Subject::new(source, "f");
    let suite = subject.suite();
    subject.assert_passes(&suite, subject.exploration.paths.len());
    assert!(source.contains(breakage.0));
    subject.source = source.replace(breakage.0, breakage.1);
    assert_eq!(subject.run(&suite).status.code(), Some(1), "{suite}");
}

#[test]
fn scalars() {
    check(
        "enum mode { OFF, ON = -4 };
         static long long f(int a, long long b, unsigned long long c, enum mode m, char k, _Bool on) {
             if (a < -2147483647) return a;
             if (b < -9223372036854775807LL) return b;
             if (c + 1 == 0) return 3;
             if (m == ON) return 4;
             if (k == '\\'' || k == '\\\\' || k == -128) return 5;
             return on;
         }
         int main(void) { return f(0, 0, 0, OFF, 0, 0); }",
        ("return 4", "return 44"),
    );
}

#[test]
fn strings_and_buffers() {
    check(
        "const char *f(const char *s, unsigned char *buf, unsigned len) {
             if (s[0] == '\"' && s[1] == '?' && s[2] == '?' && s[3] == '/' && s[4] == -1 && s[5] == '7') return s + 2;
             if (len == 3 && buf[2] == 200) { buf[0] = 9; return \"*/\\n\"; }
             return 0;
         }",
        ("buf[0] = 9", "buf[0] = 8"),
    );
}

#[test]
fn records_links_and_const() {
    check(
        "struct node { const int key; struct node *const next; struct { unsigned flag : 3; }; int seen[2]; };
         typedef struct { short x, y; } Point;
         Point f(struct node *const head, const Point at, const char *const *names) {
             if (head->next == head) return at;
             if (head->next && head->next->key == 7 && head->flag == 5) head->next->seen[1] = 3;
             return (Point){at.y, names[0][0]};
         }",
        ("seen[1] = 3", "seen[1] = 4"),
    );
}

#[test]
fn unions_casts_and_shared_objects() {
    check(
        "union word { unsigned all; unsigned char bytes[4]; };
         int f(union word *w, void *any, const int *start, const int *end, int fixed[4]) {
             if (w->bytes[1] == 3 && w->all > 70000) return 1;
             if (((short *)any)[1] == -2) return 2;
             if (end - start == 2 && end[-1] == 6) return 3;
             return fixed[1] == 2;
         }",
        ("return 3", "return 33"),
    );
}

#[test]
fn types_with_no_name() {
    check(
        "typedef struct { int n; struct { char tag; } *inner; } *Handle;
         int f(Handle h) { return h->n == 2 ? h->inner->tag : 1; }",
        (": 1", ": 3"),
    );
}

#[test]
fn floats_at_their_extremes() {
    check(
        "double f(double x, float y) {
             if (x != x) return -0.0;
             if (y > 3.4028235e38f) return -y;
             return 0.1;
         }",
        ("-0.0", "0.0"),
    );
}

#[test]
fn flexible_arrays_and_old_style_definitions() {
    check(
        "struct text { int length; short data[]; };
         int f(t, c) struct text *t; char c; { return t->data[3] == 9 && c == 'a' ? 1 : 2; }",
        ("? 1", "? 3"),
    );
}

#[test]
fn a_last_array_that_runs_into_the_padding() {
    check(
        "struct text { long length; char data[1]; };
         int f(struct text *t) { return t->data[3] == 9 ? 1 : 2; }",
        ("? 1", "? 3"),
    );
}

#[test]
fn hostile_text_stays_text() {
    let source = r#"int say(const char *);
        const char *f(const char *s, int *pl_calls, int *result, int *NULL_) {
            if (s[0] == '*' && s[1] == '/' && s[2] == '"' && s[3] == '\\' && s[4] == '\n') return "*/ #error \"\\";
            if (say("*/ ?\?/\n#error /*") == sizeof "*/ #error") return "%n\r\377";
            return *pl_calls + *result == *NULL_ ? "/*" : "\\";
        }"#;
    let mut subject = Subject::new(source, "f");
    subject.file_name = "odd */ #error '/* name.c".into();
    subject.flags = vec!["-DX=*/ #error\n/*".into()];
    subject.assert_passes(&subject.suite(), subject.exploration.paths.len());
}

#[test]
fn neighboring_elements_are_checked_together() {
    let source = "#include <string.h>
         struct table { char name[8]; int slots[100]; unsigned char magic[4]; };
         void f(struct table *t) {
             strcpy(t->name, \"empty\"); memset(t->slots, 0xff, sizeof t->slots); memcpy(t->magic, \"\\1\\2\\0\\3\", 4);
         }";
    assert_eq!(Subject::new(source, "f").suite().matches("(t.").count(), 3);
    for breakage in [("empty", "emptz"), ("sizeof t->slots", "396"), ("\\3", "\\4")] {
        check(source, breakage);
    }
}

#[test]
fn argument_lists_and_blocks_with_a_header() {
    check(
        "#include <stdarg.h>
         #include <stdlib.h>
         #include <string.h>
         void show(va_list rest);
         int f(void *items, void *key, va_list rest) {
             show(rest);
             free((long *)items - 2);
             return strcmp(key, \"abc\") ? 1 : 2;
         }",
        ("? 1", "? 3"),
    );
}

#[test]
fn a_function_that_a_macro_hides() {
    check("int f(int x) { return x + 1; }\n#define f(x, y) f(x)\n", ("+ 1", "+ 2"));
}

#[test]
fn globals() {
    check(
        "static int count = 3; struct { int slots[4]; int *last; } table; extern int limit; extern char name[];
         int f(int f) {
             if (count > limit) return name[0];
             count++; table.slots[2] = f; table.last = &table.slots[2];
             return 0;
         }",
        ("count++", "count--"),
    );
}

#[test]
fn functions_with_no_body_are_stubbed() {
    check(
        "#include <stdarg.h>
         #include <stdio.h>
         struct pair { int a, b; }; extern struct hidden token;
         void emit(const char *text, ...); struct pair both(int n[2]); void log_all(va_list list);
         _Noreturn void panic(int code); int old_style(); int (*pick(void))(int);
         void other(va_list list) { emit(\"\", &token); both((int[2]){0}); log_all(list); puts(\"\"); old_style(pick()); panic(1); }
         int f(int x) { return x == 4; }",
        ("x == 4", "x == 4 ? 2 : 3"),
    );
}

#[test]
fn names_that_the_library_also_has() {
    check(
        "inline int div(int a) { return a / 2; } int remove; int f(int x) { return div(x) + 1; }",
        ("+ 1", "+ 2"),
    );
}

#[test]
fn main_starts_from_initial_values() {
    let source = "int runs = 5; const char *word = \"a\";
                  int main(int argc, char **argv) {
                      (void)argv; runs++;
                      if (argc > 1) { word = \"b\"; return runs; }
                      return runs + *word;
                  }";
    let subject = Subject::new(source, "main");
    subject.assert_passes(&subject.suite(), 2);
}

#[test]
fn what_cannot_be_written_says_why() {
    for (source, reason) in [
        ("int f(void) { static int calls; return calls++ == 3; }", "static local"),
        ("#include <unistd.h>\nint f(void) { return execl(\"a\", \"a\", NULL); }", "cannot stand in"),
    ] {
        let result = Subject::new(source, "f").add(0, "");
        assert!(
            matches!(&result, Err(Error::Unwritable(text)) if text.contains(reason)),
            "{source}: {result:?}"
        );
    }
}
