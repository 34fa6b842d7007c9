//! What `diff` and `check` say of proofs: their cases, their conditions, and where they stop.

use serde_json::{Value, json};

use crate::support::refactorings::choose;
use crate::support::{NO_HURRY, Project, function, items, text};

const FOLD: &str = "{ int s = 0; for (int i = 0; i < n; i++) s ^= a[i]; return s; }";

/// Each file's text has both versions.
fn diff(files: &[(&str, &str)]) -> Value {
    let project = Project::new(&[]);
    for (side, folder) in ["old", "new"].into_iter().enumerate() {
        files.iter().for_each(|(name, text)| {
            project.write(&format!("{folder}/{name}"), &choose(text, ['«', '»'], side))
        });
    }
    project.run(&format!("diff old new --format json --effort 0.3 --timeout {NO_HURRY}")).json()
}

fn behavior(source: &str, name: &str) -> Value {
    function(&diff(&[("a.c", source)]), name)["behavior"].clone()
}

#[test]
fn a_changed_signature_is_compared_under_what_callers_pass() {
    let added = "static int g(const int *a, «¦int lo, »int n) { int s = 0; for (int i = «0¦lo»; i < n; i++) s ^= a[i]; return s; }
                 int f(const int *a, int n) { return g(a, «¦0, »n); }";
    let report = diff(&[("a.c", added)]);
    assert_eq!(
        function(&report, "g")["behavior"],
        json!({"verdict": "same", "reason": "same when `lo == 0`, as every caller passes"})
    );
    assert_eq!(function(&report, "f")["behavior"], json!({"verdict": "same"}));

    let public = behavior(added.trim_start_matches("static "), "g");
    assert_eq!(
        (&public["verdict"], &public["conditions"]),
        (&json!("same-unless"), &json!(["a caller elsewhere passes another `lo`"]))
    );

    let report = diff(&[("a.c", &added.replace("«¦0, »", "«¦1, »"))]);
    assert!(text(&function(&report, "g")["behavior"]["reason"]).starts_with("signature changed"));
    assert_eq!(function(&report, "f")["behavior"]["verdict"], "differs");
}

#[test]
fn parameters_may_be_reordered_or_widened() {
    let with = |parameters: &str| behavior(&format!("int f({parameters}) {FOLD}"), "f");
    assert_eq!(with("«const int *a, int n¦int n, const int *a»")["verdict"], "same");
    assert_eq!(
        with("const int *a, «int¦long» n")["reason"],
        "same when `n` fits in `int`, as it had to before"
    );
    assert_eq!(with("const int *a, «int¦unsigned long» n")["conditions"], json!(["`n` was negative"]));
    assert_eq!(with("const int *a, «int¦short» n")["verdict"], "unknown");
}

#[test]
fn a_function_that_moves_to_another_file_is_compared() {
    let verdicts = |body: &str| {
        let (from, to) = (
            format!("«int g(const int *a, int n) {FOLD}¦»\n"),
            format!("«¦int g(const int *a, int n) {body}»\n"),
        );
        let report = diff(&[("a.c", &from), ("b.c", &to)]);
        let functions = items(&report["files"]).iter().flat_map(|file| items(&file["functions"]));
        Vec::from_iter(functions.map(|it| it["behavior"]["verdict"].clone()))
    };
    assert_eq!(verdicts("{ int s = 0; for (; n > 0; n--) s ^= *a++; return s; }"), ["same"]);
    assert_eq!(verdicts(&FOLD.replace("^=", "|=")), ["differs"]);
}

#[test]
fn a_proof_serves_callers_in_other_files() {
    let callee = "int g(const int *a, int n) { int s = 0; «for (int i = 0; i < n; i++) s ^= a[i];¦for (; n > 0; n--) s ^= *a++;» return s; }";
    let caller = "int g(const int *, int); int f(int **rows, int n) { int s = 0; while (*rows) s ^= g(*rows++, n); return s; }";
    assert_eq!(
        function(&diff(&[("a.c", caller), ("b.c", callee)]), "f")["behavior"],
        json!({"verdict": "same"})
    );
}

#[test]
fn a_failed_proof_names_the_loop_and_the_values() {
    let source = "int f(const int *a, int n) {\n«int up = 0;\nfor (int i = 0; i < n; i++) up ^= a[i];\nreturn up;¦\
                  int down = 0;\nfor (int i = n; i > 0; i--) down ^= a[i - 1];\nreturn down;» }";
    let reason = behavior(source, "f")["reason"].clone();
    assert!(
        text(&reason).contains(
            "the proof stopped at the loop at line 3, where `down` could not be related to the old `up`"
        ),
        "{reason}"
    );
}

#[test]
fn assertions_over_loops_are_proved_where_an_invariant_does() {
    let c = "#include <assert.h>\nint f(const int *a, int n) { assert(n >= 0); int c = 0; for (int i = 0; i < n; i++) c += a[i] > 0;
             assert(c <= n);\nassert(c != 90000);\nreturn c; }";
    let mini = "fn f(n: int) -> int requires n >= 0 ensures result >= n ensures result != 90001 {
                let total = 0; let i = 0; while i < n { total = total + 1 + i % 2; i = i + 1; } return total; }";
    for (name, source, claim) in [("a.c", c, "c <= n"), ("a.mini", mini, "result >= n")] {
        let report = Project::new(&[(name, source)])
            .run(&format!("check {name} --format json --effort 0.5 --timeout {NO_HURRY}"))
            .json();
        let [proved] = items(&function(&report, "f")["proved_assertions"]) else { panic!("{report}") };
        assert!(text(&proved["message"]).contains(claim), "{proved}");
    }
}

#[test]
fn a_loop_of_mini_is_proved() {
    let source = "fn f(n: int) -> int { let t = 0;
                  «let i = 0; while i < n { t = t + 3; i = i + 1; }¦let left = n; while left > 0 { t = 3 + t; left = left - 1; }» return t; }";
    assert_eq!(function(&diff(&[("a.mini", source)]), "f")["behavior"], json!({"verdict": "same"}));
}
