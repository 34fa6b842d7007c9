//! Verdicts, affected paths and directed search. In a fixture, `«old¦new»` marks what the edit replaces.

use serde_json::Value;

use crate::support::{NO_HURRY, Project, Run, example, examples, function, items, run_in, text};

fn diff(fixture: &str, flags: &str) -> Run {
    let version = |side: usize| -> String {
        let choose = |(at, part): (usize, &str)| part.split('¦').nth(side * (at % 2)).unwrap().to_owned();
        fixture.split(['«', '»']).enumerate().map(choose).collect()
    };
    let project = Project::new(&[("old.c", &version(0)), ("new.c", &version(1))]);
    project.run(&format!(
        "diff old.c new.c --function f --format json --max-paths 100 --timeout {NO_HURRY} {flags}"
    ))
}

fn report(fixture: &str) -> Value {
    function(&diff(fixture, "").json(), "f").clone()
}

/// The verdict must start with the words given for it, after any reason or message is added.
fn check(cases: &[(&str, &str)]) {
    let wrong: Vec<_> = (cases.iter())
        .filter_map(|(expected, fixture)| {
            let behavior = &report(fixture)["behavior"];
            let detail = behavior["message"].as_str().or(behavior["reason"].as_str()).unwrap_or_default();
            let told = format!("{}: {detail}", text(&behavior["verdict"]));
            (!told.starts_with(expected)).then(|| format!("{fixture}\n  gives {told}\n  not {expected}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn mid_differs_and_its_harmless_edit_does_not() {
    let report = run_in(&examples(), "diff mid_v1.c mid_v2.c --format json").json();
    let behavior = &function(&report, "mid")["behavior"];
    let mut inputs = ["x", "y", "z"].map(|name| text(&behavior["inputs"][name]).parse::<i32>().unwrap());
    assert_eq!((text(&behavior["verdict"]), &behavior["after"]), ("differs", &behavior["inputs"]["x"]));
    inputs.sort_unstable();
    assert_eq!(behavior["before"], inputs[1].to_string());
    assert_ne!(behavior["before"], behavior["after"]);

    let harmless = example("mid_v1.c").replace("mid", "f").replacen("<", "«<¦<=»", 1);
    check(&[("same:", &harmless)]);
}

#[test]
fn refactorings_are_the_same() {
    check(&[
        (
            "same:",
            "int f(const char *«s¦text») { int «n¦k» = 0; while («s[n]¦text[k]») «n¦k»++; return «n¦k»; }",
        ),
        ("same:", "int g, h; void f(int a) { «g = a; h = a / 2;¦h = a / 2; g = a;» }"),
        (
            "same:",
            "int f(int k) { «if (k == 1) return 5; else if (k == 2) return 7; return 0;¦switch (k) { case 1: return 5; case 2: return 7; } return 0;» }",
        ),
        (
            "same:",
            "«¦static int low(int a, int b) { return a < b ? a : b; }» int f(int x) { return «x < 9 ? x : 9¦low(x, 9)»; }",
        ),
        ("same:", "struct s { int «a, b¦b, a»; }; void f(struct s *p) { p->a = p->b / 2; }"),
        ("same:", "int puts(const char *); void f(void) { «puts(\"a\")¦char t[] = \"a\"; puts(t)»; }"),
        ("same:", "double f(double x) { return «x > 1 ? x : 1¦!(x > 1) ? 1 : x»; }"),
        (
            "same:",
            "int f(int n) { if (n < 0) return «-1¦0 - (n < 1)»; int k = 0; while (n--) k ^= 1; return k; }",
        ),
        ("same:", "void f(int *restrict a, int *restrict b) { «*a = 1; *b = 2;¦*b = 2; *a = 1;» }"),
        ("same:", "void f(int *a, int *b) { «*a = 1; *b = 1;¦*b = 1; *a = 1;» }"),
        ("same:", "«¦static const char name[] = \"a\";» const char *f(void) { return «\"a\"¦name»; }"),
        (
            "same:",
            "#include <stdlib.h>\nint *f(void) { «int *p = malloc(4); if (p) *p = 0; return p;¦return calloc(1, 4);» }",
        ),
        ("same:", "int g; void f(void) { «g = g;¦» }"),
        ("same:", "int f(int *p) { «¦if (!p) return 0;» return *p; }"),
        ("same:", "int limit = 3; «¦void set(int n) { limit = n; }» int f(void) { return limit «¦| 0»; }"),
        ("same:", "unsigned f(unsigned n) { unsigned k = 0; while (n--) «k += 2¦k = k + 1 + 1»; return k; }"),
        (
            "same-within-bounds: no input differs up to 32 iterations",
            "unsigned f(unsigned n) { unsigned k = 0; «for (unsigned i = 0; i < n; i++) k += i;¦while (n--) k += n;» return k; }",
        ),
    ]);
}

#[test]
fn every_part_of_the_outcome_counts() {
    check(&[
        (
            "differs: f(age = 65) returned 7, now returns 8",
            "int f(int age) { return age «>=¦>» 65 ? 7 : 8; }",
        ),
        ("differs: f(x = 123456) returned 0, now returns 1", "int f(int x) { return «0¦x == 123456»; }"),
        ("differs: f(p = NULL) returned 0, now faults", "int f(int *p) { «if (!p) return 0;¦» return *p; }"),
        ("differs:", "void f(int *a, int *b) { «*a = 1; *b = 2;¦*b = 2; *a = 1;» }"),
        ("differs: f() with g = ", "int g; void set(void) { g = 1; } void f(void) { «g = 0;¦» }"),
        ("differs:", "void a(void), b(void); void f(void) { «a(); b();¦b(); a();» }"),
        (
            "differs:",
            "struct s { int k; }; void use(struct s *); void f(int k) { struct s v = {«k¦k | 1»}; use(&v); }",
        ),
        ("differs:", "int g; void use(int *); void f(void) { int t = g; use(&g); «g = t;¦(void)t;» }"),
        ("differs:", "#include <stdlib.h>\nvoid f(char *p) { «free(p);¦» }"),
        ("differs:", "#include <stdlib.h>\nvoid f(void) { char *p = malloc(1); «free(p);¦(void)p;» }"),
        ("differs:", "#include <stdlib.h>\nvoid f(int k) { if (k) exit(«1¦2»); }"),
        ("differs:", "#include <errno.h>\nint f(void) { errno = «EINVAL¦ERANGE»; return -1; }"),
        ("differs:", "#include <string.h>\nchar all[2000]; void f(void) { memset(all, 1, «1000¦1001»); }"),
        (
            "differs: f(i = 2) returned 3, now returns 4",
            "static const int t[] = {1, 2, «3¦4»}; int f(unsigned i) { return i < 3 ? t[i] : 0; }",
        ),
        ("differs:", "typedef «int¦short» T; int f(int x) { T t = x; return t; }"),
        ("differs:", "int f(int a, int b) { if (a «&&¦||» b) return 1; return 0; }"),
        (
            "differs:",
            "static int g(int x) { return «x¦x | 8»; } static int (*const t[])(int) = {g}; int f(int x) { return t[0](x); }",
        ),
    ]);
}

#[test]
fn what_is_not_shown_is_not_claimed() {
    check(&[
        (
            "differs: f(n = 101)",
            "int f(int n) { int k = 0; for (int i = 0; i < n; i++) «¦if (i == 100) k = 1»; return k; }",
        ),
        (
            "unknown: edit not reached",
            "int f(int n) { for (int i = 0; i < n; i++) if (i == 50000) return «1¦2»; return 0; }",
        ),
        (
            "unknown: signature changed: `int f(int a)` is now `int f(int a, int b)`",
            "int f(int a«¦, int b») { return a«¦ ^ b»; }",
        ),
        ("unknown: not compiled", "int f(void) {\n#ifdef OFF\n return «1¦2»;\n#endif\n return 0; }"),
    ]);
}

#[test]
fn a_fault_that_an_edit_brings_is_a_warning_with_an_input_that_worked() {
    let run = diff("int f(int *p) { «if (!p) return 0;¦» return *p; }", "");
    let fault = &function(&run.json(), "f")["faults"][0].clone();
    assert_eq!(
        (run.status, text(&fault["kind"]), text(&fault["severity"])),
        (1, "null-dereference", "warning")
    );
    assert_eq!((text(&fault["inputs"]["p"]), text(&fault["before"]["returns"])), ("NULL", "0"));
}

#[test]
fn a_fault_that_an_edit_removes_is_fixed_and_no_difference() {
    let report = report("int f(unsigned a, unsigned b) { «¦if (!b) return 0;» return a / b; }");
    assert_eq!(
        (text(&report["fixed"][0]["kind"]), text(&report["behavior"]["verdict"])),
        ("division-by-zero", "same")
    );
}

#[test]
fn only_paths_through_the_edit_are_affected() {
    for edit in ["k = «1¦2»", "«k = 1¦»", "«¦k = 1»"] {
        let report = report(&format!("int f(int a) {{ int k = 0; if (a) {{ a = 2; {edit}; }} return k; }}"));
        assert_eq!(
            Vec::from_iter(items(&report["paths"]).iter().map(|path| &path["affected"])),
            [true, false],
            "{edit}"
        );
    }
}

#[test]
fn directed_search_keeps_seven_of_the_brakes_paths() {
    let brake = |flags: &str| {
        function(
            &run_in(&examples(), &format!("diff brake_v1.c brake_v2.c --format json {flags}")).json(),
            "brake",
        )
        .clone()
    };
    assert_eq!(items(&brake("")["paths"]).len(), 21);
    for order in ["default", "random", "greedy"] {
        let report = brake(&format!("--directed --order {order}"));
        assert_eq!((items(&report["paths"]).len(), text(&report["status"])), (7, "bounded"), "{order}");
    }
}

#[test]
fn directed_search_follows_impact() {
    let paths = |fixture: &str| items(&function(&diff(fixture, "--directed").json(), "f")["paths"]).len();
    let sign = "static int sign(int v) { if (v < 0) return -1; return 1; } int g, h, k;";
    // An unaffected branch shares its input with the affected one.
    assert_eq!(paths("int g, h; void f(int a) { if (a > 5) g = 1; if (a «>¦>=» 9) h = 1; }"), 2);
    // Only one call of the two is given an affected value.
    assert_eq!(
        paths(&format!("{sign} void f(short a, short b) {{ int x = a + «1¦2»; g = sign(x); h = sign(b); }}")),
        2
    );
    assert_eq!(
        paths(&format!("{sign} void f(short a, int b) {{ int x = a; «x++;¦» g = sign(x); if (b) h = 1; }}")),
        2
    );
    let set = "int g, h, k; static void set(short a) { g = a + «1¦2»; }";
    assert_eq!(
        paths(&format!("{set} void f(short a, int b) {{ set(a); if (g > 3) h = 1; if (b) k = 1; }}")),
        2
    );
}

#[test]
fn fail_on_behavior_is_a_gate() {
    let status = |edit: &str, flags| diff(&format!("int f(int a) {{ return {edit}; }}"), flags).status;
    let gate = "--fail-on behavior";
    assert_eq!([status("«a¦a | 1»", ""), status("«a¦a | 1»", gate), status("«a¦a | 0»", gate)], [0, 1, 0]);
}

#[test]
fn fail_on_unproved_lets_only_proofs_pass() {
    let status = |fixture: &str| diff(fixture, "--fail-on unproved").status;
    assert_eq!(status("int f(int a) { return «a¦a | 0»; }"), 0);
    assert_eq!(status("int f(int a) { return «a¦a | 1»; }"), 1);
    assert_eq!(status("int f(«long¦int» a) { return a > 0; }"), 1);
    assert_eq!(status("«int g(void) { return 1; }¦int f(int a) { return a; }»"), 0);
    assert_eq!(status("«int f(int a) { return a; }¦int g(void) { return 1; }»"), 0);
}
