//! `// pathlens: requires`

use serde_json::json;

use super::{check, results};
use crate::support::{NO_HURRY, Project, changes, function, items, text};

#[test]
fn it_restricts_the_entry_and_not_calls() {
    let (report, _) = check(
        "#define MOST 9
        /* pathlens: requires n > 0 &&
         *     n <= MOST */
        // pathlens: requires d == 2 || d == 5
        int share(int n, int d) { if (n > 9) return -1; if (n / d > 3) return 1; return 0; }
        #undef MOST
        int caller(void) { return share(50, 1); }",
    );
    let share = function(&report, "share");
    assert_eq!(results(&report, "share"), ["0", "1"]);
    assert_eq!((&share["status"], &share["faults"]), (&json!("complete"), &json!([])));
    assert_eq!(share["branches"], json!({"reached": 3, "total": 4}));
    let required =
        ["`d == 2 || d == 5` is required of the inputs", "`n > 0 && n <= MOST` is required of the inputs"];
    assert_eq!(share["assumptions"], json!(required));
    assert_eq!(results(&report, "caller"), ["-1"]);
    assert_eq!(function(&report, "caller")["assumptions"], json!([]));
}

#[test]
fn what_it_calls_decides_nothing_and_what_faults_in_it_is_left_out() {
    let (report, _) = check(
        "#include <string.h>
        typedef struct { int size; } box;
        static int is_small(int n) { if (n < 0) return 0; if (n == 3) return 1; return n < 8; }
        // pathlens: requires p && is_small(((box *)p)->size) && 100 / k + k > 0
        int f(box *p, int k) { return p->size * 1000 / k > 9000 ? 1 : 0; }
        // pathlens: requires strlen(s) == 2
        int g(const char *s) { if (!s[1]) return 1; return s[2]; }",
    );
    assert_eq!(results(&report, "f"), ["0"]);
    assert_eq!(function(&report, "f")["faults"], json!([]));
    assert_eq!(results(&report, "g"), ["0"]);
}

#[test]
fn a_bad_one_is_reported_where_it_stands_and_spares_callers() {
    for (condition, message) in [
        ("m > 0", "in `requires`: `m` is not declared"),
        ("n > > 0", "in `requires`: expected an expression"),
        ("(n > 0", "in `requires`: expected `)`"),
        ("n = 1", "in `requires`: `=` is not allowed, since a condition must change nothing"),
        ("", "in `requires`: expected a condition"),
    ] {
        let (report, status) = check(&format!(
            "\n// pathlens: requires {condition}\nint f(int n) {{ return n; }}\nint g(void) {{ return f(4); }}"
        ));
        let errors = items(&report["files"][0]["errors"]);
        assert_eq!((errors.len(), status), (1, 2), "{report}");
        assert_eq!((&errors[0]["line"], text(&errors[0]["message"])), (&json!(2), message));
        assert_eq!(function(&report, "f")["status"], "unsupported");
        assert_eq!(results(&report, "g"), ["4"]);
    }
}

#[test]
fn a_misplaced_one_says_so() {
    let run =
        Project::new(&[("a.c", "// pathlens: requires n > 0\nint f(int n);\nint g(int n) { return n; }")])
            .run("check a.c");
    assert!(
        format!("{}{}", run.stdout, run.stderr).contains("this `requires` has no effect"),
        "{}",
        run.stdout
    );
}

#[test]
fn editing_it_is_a_change() {
    let source = |limit| {
        format!("// pathlens: requires n < {limit}\nint f(int n) {{ if (n > 5) return 1; return 0; }}")
    };
    let project = Project::new(&[("old.c", &source(3)), ("new.c", &source(9))]);
    let report = project.run(&format!("diff old.c new.c --format json --timeout {NO_HURRY}")).json();
    assert_eq!(changes(&report, "f"), "1 kept, 1 new");
}
