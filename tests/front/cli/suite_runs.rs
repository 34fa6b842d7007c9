//! `test --run`, `test DIR`, and what a test is called.

use serde_json::json;

use super::suites::{FEE, SUITE, with_suite};
use crate::support::{Project, example, items};

#[test]
fn every_framework_that_is_installed_runs() {
    for framework in ["plain", "cmocka", "criterion", "check"] {
        let project = Project::new(&[("a.c", FEE)]);
        let run = project.run(&format!("test a.c --run --framework {framework}"));
        assert_eq!(run.status, 0, "{framework}: {}{}", run.stdout, run.stderr);
        project.replace("a.c", "return 7", "return 8");
        let report = project.run("test a.c --run --check --format json").json();
        assert_eq!(
            (&report["run"]["passed"], &report["changed_functions"]),
            (&json!(false), &json!(["fee"])),
            "{framework}"
        );
    }
}

#[test]
fn a_crash_or_a_hang_hides_no_other_test() {
    let project = with_suite(FEE);
    let own = "static void crashes(void) { __builtin_trap(); }\nstatic void hangs(void) { for (;;); }\n\
               static void fails(void) { PL_CHECK_INT(fee(1), 5); }\nint main(int";
    project.replace(SUITE, "int main(int", own);
    project.replace(
        SUITE,
        "return pl_report();",
        "PL_RUN(crashes); PL_RUN(hangs); PL_RUN(fails);\n    return pl_report();",
    );
    let run = project.run("test a.c --run --timeout 2 --format json");
    assert_eq!(
        (run.status, &run.json()["run"]["failed"]),
        (1, &json!(["crashes", "hangs", "fails"])),
        "{}",
        run.stdout
    );
    assert!(
        run.stdout.contains("3 passed, 3 failed")
            && run.stdout.contains("FAIL crashes: it ended with signal"),
        "{}",
        run.stdout
    );
}

#[test]
fn no_shell_reads_the_command() {
    let project = with_suite(FEE);
    project.replace(SUITE, " -lm", " -lm `touch` $(touch made) ; touch made");
    let run = project.run("test a.c --run");
    assert!(
        run.status == 2 && run.stderr.contains("does not build") && !project.path("tests/made").exists(),
        "{}",
        run.stderr
    );
}

#[test]
fn a_folder_gets_a_suite_for_each_source_that_compiles() {
    let mini = "fn one() -> int { return 1; }\n";
    let files = [
        ("src/a.c", FEE),
        ("lib/a.c", FEE),
        ("src/bad.c", "int f( {"),
        ("src/m.mini", mini),
        ("tests/own.c", FEE),
        ("pathlens.toml", ""),
    ];
    let project = Project::new(&files);
    let run = project.run("test . --run --format json");
    let report = run.json();
    let passed = items(&report["suites"]).iter().filter(|it| it["run"]["passed"] == true).count();
    assert_eq!((run.status, passed, items(&report["suites"]).len()), (2, 3, 4), "{}", run.stdout);

    std::fs::remove_file(project.path("src/bad.c")).unwrap();
    assert_eq!(project.run("test . --check").status, 0);
    project.replace("src/a.c", "return 7", "return 8");
    let run = project.run("test . --check");
    assert!(run.status == 1 && run.stdout.matches("out of date for fee;").count() == 1, "{}", run.stdout);
    assert!(project.run("test . --line 2").stderr.contains("--line is about one file"));
}

#[test]
fn a_test_is_named_after_the_choice_that_decides_it() {
    let suite = with_suite(&example("port_v1.c")).read(SUITE);
    for row in ["-1); /* When port > 65535 */", "-1); /* When *text == '\\0' */"] {
        assert!(suite.contains(row), "{suite}");
    }
    let source = "int f(const char *p, int sum) { if (!p) return -2; if (*p != sum) return 0; return 1; }";
    let suite = with_suite(source).read(SUITE);
    for name in ["returns_minus_2_when_p_is_null(", "returns_0_when_p_differs_from_sum("] {
        assert!(suite.contains(&format!("void test_f_{name}")), "{suite}");
    }
    assert!(suite.lines().filter(|it| it.starts_with("/* When")).all(|it| it.len() <= 120), "{suite}");
}

#[test]
fn a_test_ends_its_handle_with_a_destructor_in_a_third_file() {
    let header = "typedef struct box { int count; } box;
        box *box_new(void); void box_free(box *b); int box_add(box *b, int n); void *grab(size_t size);";
    let with_header = |code: &str| format!("#include \"box.h\"\n{code}\n");
    let project = Project::new(&[
        ("pathlens.toml", ""),
        ("box.h", &format!("#include <stdlib.h>\n{header}")),
        ("a.c", &with_header("int box_add(box *b, int n) { return n > 0 ? ++b->count : 0; }")),
        (
            "new.c",
            &with_header("box *box_new(void) { box *b = grab(sizeof *b); if (b) b->count = 0; return b; }"),
        ),
        (
            "core.c",
            &with_header(
                "void *grab(size_t size) { return malloc(size); } void box_free(box *b) { free(b); }",
            ),
        ),
    ]);
    let run = project.run("test a.c --run --effort 0.2");
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    let suite = project.read(SUITE);
    assert!(suite.contains("= box_new();") && suite.contains("box_free(b);"), "{suite}");
}
