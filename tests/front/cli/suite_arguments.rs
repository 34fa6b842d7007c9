//! A handle from its constructor beside arguments that are made up, and code that looks at how its buffers are aligned.

use super::suite_states::tests_of;
use super::suite_style::{BUILDS, assert_catches, tested};
use super::suites::SUITE;
use crate::support::Project;

const STACK: &str = "#include <stdarg.h>
    #include <stdlib.h>
    struct stack { int count, items[4]; };
    struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }
    void stack_free(struct stack *s) { free(s); }
    int stack_push(struct stack *s, int item) { return s->count == 4 ? -1 : (s->items[s->count++] = item, 0); }";

/// Every test of the function builds the stack and frees it.
fn tested_on_a_stack(function: &str, code: &str) -> (Project, String) {
    let (project, suite) = tested(&[("a.c", &format!("{STACK}\n{code}"))], &BUILDS);
    let tests = tests_of(&suite, function);
    let is_built = |test: &&str| test.contains("s = stack_new()") && test.contains("stack_free(s);");
    assert!(tests.len() > 1 && tests.iter().all(is_built), "{suite}");
    (project, suite)
}

#[test]
fn a_callback_is_a_fake() {
    let code = "int stack_find(struct stack *s, int (*matches)(int)) {
        for (int i = 0; i < s->count; i++) if (matches(s->items[i]) == 7) return i;
        return -1;
    }";
    let (project, suite) = tested_on_a_stack("stack_find", code);
    assert!(suite.contains("stack_find(s, pl_fake_matches)"), "{suite}");
    assert_catches(&project, "== 7", "== 8");
}

#[test]
fn objects_that_no_call_makes_are_declared_and_repaired() {
    let code = "struct part { const char *text; int weight; };
    int stack_add(struct stack *s, struct part *parts, size_t count) {
        for (size_t i = 0; i < count; i++) {
            if (parts[i].text[0] == '#') return -2;
            parts[i].weight = stack_push(s, parts[i].text[0]) + 11;
        }
        return s->count;
    }";
    let (project, _) = tested_on_a_stack("stack_add", code);
    assert_catches(&project, "'#'", "'$'");
    project.replace("a.c", "+ 11", "+ 12");
    let report = project.run("test a.c --run --format json").json();
    assert!(report["tests"]["repaired"] != 0 && report["tests"]["removed"] == 0, "{report}");
    assert_eq!(report["run"]["passed"], true, "{report}");
}

#[test]
fn no_accessor_and_no_destructor_looks_at_what_is_made_up() {
    let source = "#include <stdlib.h>
        struct header { char *name; };
        struct file { struct header *header; char *own; };
        struct file *file_new(void) { return calloc(1, sizeof(struct file)); }
        void file_free(struct file *f) { free(f->own); free(f); }
        void file_set(struct file *f, struct header *header) { f->header = header; }
        void file_take(struct file *f, struct header *header) { f->own = header->name; }
        int file_size(const struct file *f) { return !f->header ? 1 : f->header->name ? 2 : 3; }";
    let (_, suite) = tested(&[("a.c", source)], &BUILDS[..1]);
    for function in ["file_set", "file_take"] {
        assert!(tests_of(&suite, function).iter().any(|it| it.contains("f = file_new()")), "{suite}");
    }
}

#[test]
fn a_variadic_function_gets_its_extra_arguments() {
    let code = "int stack_control(struct stack *s, int request, ...) {
        va_list list;
        va_start(list, request);
        int result = request == 3 && va_arg(list, long) == 5000000000 ? stack_push(s, 1) + 9 : s->count;
        va_end(list);
        return result;
    }";
    let (project, suite) = tested_on_a_stack("stack_control", code);
    assert!(suite.contains("stack_control(s, 3, (long)5000000000"), "{suite}");
    assert_catches(&project, "+ 9", "+ 8");
}

#[test]
fn code_that_goes_a_word_at_a_time_gets_aligned_buffers() {
    let source = "#include <stddef.h>
        #include <stdint.h>
        unsigned checksum(const unsigned char *bytes, size_t size) {
            unsigned sum = 0;
            for (; size >= 4 && ((uintptr_t)bytes & 3) == 0; size -= 4, bytes += 4) sum ^= *(const uint32_t *)bytes;
            while (size--) sum += *bytes++;
            return sum;
        }";
    let project = Project::new(&[("a.c", source)]);
    assert_eq!(project.run("test a.c --run --format json").json()["run"]["passed"], true);
    let suite = project.read(SUITE);
    assert!(suite.contains("_Alignas(16) unsigned char bytes["), "{suite}");
    assert_eq!(project.run("test a.c --check").status, 0);
    assert_catches(&project, "sum ^= ", "sum &= ");
}

#[test]
fn no_test_rests_on_more_than_the_alignment_of_its_own_objects() {
    for condition in [
        "(uintptr_t)a % 64",
        "(uintptr_t)a > ~(uintptr_t)b / 3",
        "(uintptr_t)a >> 61 == 2",
        "(uintptr_t)own & 1",
        "(uintptr_t)a / 16 % 3",
    ] {
        let source = format!(
            "#include <stdint.h>
            void mark(char *a, char *b) {{ char own[3] = {{5}}; if ({condition}) *a = *own; else *b = 6; }}"
        );
        let project = Project::new(&[("a.c", &source)]);
        let report = project.run("test a.c --format json").json();
        assert!(report["tests"]["added"] == 0 && !project.path(SUITE).exists(), "{condition}: {report}");
    }
}

#[test]
fn a_static_local_table_that_never_changes_needs_no_setting() {
    let source = r#"#include <stdarg.h>
        int digit(int is_upper, va_list list) {
            static char lower[] = "0123456789abcdef", upper[] = "0123456789ABCDEF";
            char *digits = is_upper ? upper : lower;
            return digits[10 + (va_arg(list, int) & 1)];
        }"#;
    let (project, suite) = tested(&[("a.c", source)], &BUILDS[2..]);
    assert!(!suite.contains("lower["), "{suite}");
    assert_catches(&project, "upper : lower", "upper : upper");
}

#[test]
fn a_later_macro_may_have_the_name_of_a_member_or_a_parameter() {
    let source = "struct tables { int C; };
        int pick(struct tables *t, int *L) { return t->C > 2 ? (*L = 1) : 0; }
        #define C (1 | 2)
        #define L 4
        int mask(void) { return C + L; }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS[2..]);
    assert_catches(&project, "> 2", "> 3");
}

#[test]
fn no_made_up_state_has_null_where_a_first_member_s_address_is_taken() {
    let source = "union floor { int first; };
        struct setup { union floor *floors; int mode; };
        static int is_set(int *place, int mode) { return mode > 3 && *place; }
        int check(struct setup *s) { return is_set(&s->floors[0].first, s->mode) + (s->floors ? 0 : 2); }";
    let project = Project::new(&[("a.c", source)]);
    let report = project.run("test a.c --format json").json();
    assert_eq!(report["skipped"][0]["reason"], "the path adds an offset to a null pointer", "{report}");
    assert!(report["tests"]["added"] != 0, "{report}");
}

#[test]
fn a_stub_that_writes_into_the_middle_of_a_number_writes_bytes() {
    let source = "void fetch(void *to, unsigned long size);
        int last_byte(void) {
            unsigned pair[2] = {0, 0};
            fetch((char *)pair + 7, 1);
            return pair[1] >> 24 == 9 ? 1 : 2;
        }";
    let (project, _) = tested(&[("a.c", source)], &BUILDS[..1]);
    assert_catches(&project, "== 9", "== 8");
}

#[test]
fn bytes_that_are_only_written_as_a_wider_number_are_aligned() {
    let (_, suite) = tested(&[("a.c", "void put(char *to) { *(unsigned *)to = 5; }")], &BUILDS[..1]);
    assert!(suite.contains("_Alignas(16) char to["), "{suite}");
}
