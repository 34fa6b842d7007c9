//! `--share`.

use serde_json::{Value, json};

use crate::support::{NO_HURRY, Project, example, function, items};

fn check(source: &str, flags: &str) -> Value {
    let project = Project::new(&[("a.c", source)]);
    project.run(&format!("check a.c --share --format json --timeout {NO_HURRY} {flags}")).json()
}

/// The exact shares of the paths of `f`.
fn fractions(source: &str) -> Vec<f64> {
    items(&function(&check(source, ""), "f")["paths"]).iter().map(|path| exact(&path["share"])).collect()
}

fn exact(share: &Value) -> f64 {
    assert_eq!((&share["estimate"], &share["at_least"]), (&json!(false), &json!(false)), "{share}");
    share["fraction"].as_f64().unwrap()
}

fn changed(source: &str, old: &str, new: &str, flags: &str) -> Value {
    let project = Project::new(&[("old.c", source), ("new.c", &source.replace(old, new))]);
    let run = project.run(&format!("diff old.c new.c --share --format json --timeout {NO_HURRY} {flags}"));
    function(&run.json(), "f")["behavior"]["share"].clone()
}

#[test]
fn each_order_of_three_numbers_takes_a_sixth() {
    let shares = fractions(&example("mid_v1.c").replace("mid(", "f("));
    assert_eq!(shares.len(), 6);
    assert!(shares.iter().all(|share| (share - 1.0 / 6.0).abs() < 1e-9), "{shares:?}");
    assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-15, "{shares:?}");
}

#[test]
fn inputs_that_fault_are_on_no_path() {
    assert_eq!(fractions("int f(unsigned char d) { return 100 / (d & 3); }"), [0.75]);
}

#[test]
fn a_path_of_several_states_has_their_sum() {
    let source = "static const char *const names[] = {\"a\", \"b\", \"c\", \"a\"};
        int f(unsigned char i) { if (names[i & 3][0] == 'a') return 1; return 0; }";
    assert_eq!(fractions(source), [0.5, 0.5]);
}

#[test]
fn a_shard_that_sees_no_null_test_claims_no_more_than_the_whole_run() {
    let source = "int f(int *p, unsigned char bits) {
        int sum = 0;
        for (int at = 0; at < 8; at++) if (bits >> at & 1) sum++;
        if (sum == 8 && !p) return 0;
        return *p;
    }";
    let paths = |flags: &str| items(&function(&check(source, flags), "f")["paths"]).to_vec();
    let whole = paths("");
    for path in ["--shard 1/2", "--shard 2/2"].into_iter().flat_map(paths) {
        let same = whole.iter().find(|it| it["id"] == path["id"]).unwrap();
        assert!(path["share"]["fraction"].as_f64().unwrap() <= exact(&same["share"]), "{path}");
    }
}

#[test]
fn only_what_the_code_tests_may_be_null() {
    assert_eq!(fractions("int f(int *p) { if (*p < 0) return 1; return 0; }"), [0.5, 0.5]);
    assert_eq!(
        fractions("int f(int *p) { if (!p) return 2; if (*p < 0) return 1; return 0; }"),
        [0.5, 0.25, 0.25]
    );
    let allocates = "#include <stdlib.h>\nint *f(void) { int *p = malloc(4); TEST *p = 1; return p; }";
    assert_eq!(fractions(&allocates.replace("TEST", "")), [1.0]);
    assert_eq!(fractions(&allocates.replace("TEST", "if (!p) return 0;")), [0.5, 0.5]);
}

#[test]
fn strings_and_outside_calls_are_inputs() {
    let source =
        "int g(void); int f(const char *s) { if (!s[0]) return 0; if (g() < 0) return 1; return 2; }";
    let mut shares = fractions(source);
    shares.sort_by(f64::total_cmp);
    assert_eq!(shares, [1.0 / 256.0, 255.0 / 512.0, 255.0 / 512.0]);
}

#[test]
fn floating_point_is_estimated() {
    let report = check("int f(double x) { if (x > 1.0) return 1; return 0; }", "");
    let share = &function(&report, "f")["paths"][0]["share"];
    assert!(
        share["estimate"] == true && (share["fraction"].as_f64().unwrap() - 0.25).abs() < 0.02,
        "{share}"
    );
}

#[test]
fn the_share_changed_equals_brute_force() {
    let source = "int f(signed char a, unsigned char b) { if (a < 10) return a + b; return b > a ? b : 7; }";
    let run = |a: i32, b: i32, limit| {
        if a < limit {
            a + b
        } else if b > a {
            b
        } else {
            7
        }
    };
    let inputs = (-128..128).flat_map(|a| (0..256).map(move |b| (a, b)));
    let differing = inputs.filter(|&(a, b)| run(a, b, 10) != run(a, b, -3)).count();
    assert_eq!(exact(&changed(source, "a < 10", "a < -3", "")), differing as f64 / 65536.0);
    assert_eq!(exact(&changed(source, "a < 10", "a <= 9", "")), 0.0);
}

#[test]
fn new_faults_and_leaks_count_once() {
    let divides = "int f(unsigned char d) { return d < 4 ? 0 : 1; }";
    assert_eq!(exact(&changed(divides, "? 0", "? 2 / d", "")), 3.0 / 256.0);
    let frees = "#include <stdlib.h>
        int f(unsigned char n) { char *p = malloc(1); *p = 0; free(p); return 0; }";
    assert_eq!(
        exact(&changed(frees, "free(p); return 0;", "if (n >= 8) free(p); return n >= 4 && n < 16;", "")),
        1.0 / 16.0
    );
}

#[test]
fn a_bound_makes_the_share_changed_a_lower_one() {
    let source = "int f(unsigned char n) { int sum = 0; for (int i = 0; i < n; i++) sum += 1; return sum; }";
    assert_eq!(exact(&changed(source, "+= 1", "+= 2", "--loop-bound 300")), 255.0 / 256.0);
    let bounded = changed(source, "+= 1", "+= 2", "--loop-bound 4");
    assert!(bounded["at_least"] == true && bounded["fraction"].as_f64().unwrap() < 0.05, "{bounded}");
}

#[test]
fn text_has_shares_only_on_request() {
    let source = "int f(unsigned char n) { if (n < 64) return 1; return 2; }";
    let project = Project::new(&[("old.c", source), ("new.c", &source.replace("64", "128"))]);
    let run = |command: &str| project.run(&format!("{command} --timeout {NO_HURRY}")).stdout;
    let (checked, compared) = (run("check old.c --share"), run("diff old.c new.c --share"));
    assert!(checked.contains("75%  f(n = 64) returns 2") && checked.contains("25%  f(n = 1)"), "{checked}");
    assert!(compared.contains("behavior changed for 25% of inputs"), "{compared}");
    assert!(
        !run("diff old.c new.c").contains('%') && !run("diff old.c new.c --format json").contains("share")
    );
}
