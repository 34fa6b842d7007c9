//! A header that cannot be found.

use super::{check, results};
use crate::support::{function, items, text};

const SOURCE: &str = "#include \"gone.h\"
typedef struct { handle h; int n; } holder;
static handle shared;
static const int start = BASE + 1;
int started(void) { return start; }
REGISTER(thing, 3);
BEGIN_DECLARATIONS
int unrelated(int n) { if (n > 3) return 1; return 0; }
int uses_later(void) { return half(3) > 1; }
double half(double x) { return x / 2; }
int parameter(handle h) { return 0; }
handle result(void) { return 0; }
API int decorated(void) { return 0; }
int local(void) { handle h = 0; return h; }
int pointer(void) { handle *h = 0; return !h; }
int constant(void) { return LIMIT; }
int member(holder *p) { return p->n; }
int incomplete(struct thing *p) { return p->n; }
int global(void) { return shared; }
int looping(int n) { EACH(n) { n++; } return n; }
int cast(int n) { return (handle)n; }
int chained(void) { return find(1)->n; }
int calls(int n) { if (n) return lookup(n); return 7; }
int indirect(int n) { if (n) return constant(); return 8; }
";

#[test]
fn only_what_needs_it_is_unsupported() {
    let (report, status) = check(SOURCE);
    assert_eq!(status, 0, "{report}");
    assert!(report.to_string().contains("cannot find header `gone.h`: pass its folder with -I"));
    assert_eq!(results(&report, "unrelated"), ["0", "1"]);
    assert_eq!(results(&report, "uses_later"), ["1"]);
    let needy = "started indirect parameter result decorated local pointer constant member incomplete global looping cast chained calls";
    for name in needy.split(' ') {
        let found = function(&report, name);
        assert_eq!(found["status"], "unsupported", "{name}");
        assert!(text(&found["reason"]).contains("needs the missing header `gone.h`"), "{found}");
    }
    assert_eq!(results(&report, "calls"), ["7"]);
    assert_eq!(results(&report, "indirect"), ["8"]);
}

#[test]
fn a_real_error_is_still_one() {
    let (report, status) = check("#include <gone.h>\nint f(int n) { log_it(n); n = ; return n; }");
    let errors = items(&report["files"][0]["errors"]);
    assert!(
        status == 2 && errors.iter().any(|error| error["message"] == "expected an expression"),
        "{report}"
    );
}

#[test]
fn a_harness_needs_none() {
    let (report, _) = check(
        "#include <klee/klee.h>
        int main(void) { int n; klee_make_symbolic(&n, sizeof n, \"n\"); klee_assume(n == 4); return n; }",
    );
    assert_eq!(results(&report, "main"), ["4"]);
    assert!(!report.to_string().contains("header") && !report.to_string().contains("declared"), "{report}");
}
