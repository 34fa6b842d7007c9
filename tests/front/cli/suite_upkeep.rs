//! A suite among formatters, merges, half-configured builds and other runs.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use super::suites::{FEE, SUITE, counts, revise, run, update, with_suite};
use crate::support::{NO_HURRY, Project, Run, pathlens};

const HEADER: &str = "tests/pathlens.h";
const STYLES: [&str; 3] = ["LLVM", "Google", "Microsoft"];
/// Its tests have most of what a test can have, and every one returns `BASE`.
const VARIED: &str = r#"#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#define BASE 100
struct item { int size; struct item *next; char tag[4]; };
struct item fetch(const char *what, int *into);
void keep(void *block);
int a_function_with_a_rather_long_name(struct item *item, const char *name, double *scale, int **out) {
    int got;
    if (item->next && item->next->size * 3 == -12 && name[0] == '*') { *scale = -1e-30; return BASE; }
    if (fetch("a text that is so long that any formatter has to break it somewhere, and then even once more, to make it fit", &got).size == 2 && got == 5) return BASE + 1;
    if (!(*out = calloc(8, sizeof **out))) return BASE + errno;
    if (item->size == 9) { keep(malloc(2)); free(item->next); }
    return BASE + 2;
}
"#;

fn format(project: &Project, file: &str, style: &str) {
    let formatted =
        Run::of(Command::new("clang-format").arg(format!("-style={style}")).arg(project.path(file)));
    assert!(formatted.status == 0 && formatted.stdout != project.read(file), "{}", formatted.stderr);
    project.write(file, &formatted.stdout);
}

/// clang-format's styles, and then tabs with everything moved to the right.
fn for_each_layout(file: &str, start: impl Fn() -> Project, check: impl Fn(&Project, &str)) {
    for style in STYLES.into_iter().chain(["tabs"]) {
        let project = start();
        match style {
            "tabs" => {
                project.write(file, &project.read(file).replace("    ", "\t").replace("\n/*", "\n\t/*"))
            }
            _ => format(&project, file, style),
        }
        check(&project, style);
    }
}

#[test]
fn a_formatted_suite_still_updates() {
    let first = Project::new(&[("a.c", VARIED)]);
    let total = counts(&update(&first, "--all-paths"))[3];
    assert!(total > 5);
    let start =
        || Project::new(&[("a.c", VARIED), (SUITE, &first.read(SUITE)), (HEADER, &first.read(HEADER))]);
    for_each_layout(SUITE, start, |project, style| {
        let formatted = project.read(SUITE);
        let checked = project.run(&format!("test a.c --check --format json --timeout {NO_HURRY}"));
        assert_eq!((checked.status, counts(&checked.json())), (0, [total, 0, 0, 0]), "{style}\n{formatted}");
        // One expects `BASE` by its name, and so still holds.
        assert_eq!(
            counts(&revise(project, "BASE 100", "BASE 200")),
            [1, total - 1, 0, 0],
            "{style}\n{formatted}"
        );
        assert!(project.passes(SUITE), "{style}");
    });
}

#[test]
fn formatting_hides_no_edit_and_shows_none() {
    let start = || {
        let project = with_suite(FEE);
        project.replace(SUITE, "fee(65), 7);", "fee(65), 7); /* Pensioners. */");
        project
    };
    for_each_layout(SUITE, start, |project, style| {
        let report = revise(project, "return 10", "return 11");
        assert_eq!(report["changes"][0]["before"], json!(["PL_CHECK_INT(fee(18), 10);"]), "{style}");
        assert_eq!(revise(project, "return 7", "return 8")["changes"][0]["change"], "outdated", "{style}");
        assert!(project.read(SUITE).contains("Pensioners"), "{style}");
    });
}

#[test]
fn a_formatted_command_and_framework_still_hold() {
    let flags = (1..12).map(|number| format!("-DA_LONG_NAME_{number}=1\n")).collect::<String>();
    let project = Project::new(&[("a.c", FEE), ("compile_flags.txt", &flags)]);
    update(&project, "--framework cmocka");
    format(&project, SUITE, "Google");
    let checked = project.run("test a.c --check");
    assert_eq!(checked.status, 0, "{}{}", checked.stdout, checked.stderr);
}

#[test]
fn a_changed_flag_wins_in_the_command() {
    let project = Project::new(&[("a.c", &FEE.replace("7", "PRICE"))]);
    update(&project, "-DPRICE=7");
    assert_eq!(counts(&update(&project, "-DPRICE=8")), [2, 1, 0, 0]);
    assert!(project.read(SUITE).contains("cc -DPRICE=7 -DPRICE=8 test_a.c"));
}

#[test]
fn a_formatted_suite_of_format_1_still_updates_and_keeps_edits() {
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases/0.1.0");
    let (suite, read) =
        ("tests/test_shop.c", |name: &str| std::fs::read_to_string(release.join(name)).unwrap());
    let start = || {
        let project = Project::new(&[
            ("shop.c", &format!("#undef ADULT\n#define ADULT 18\n{}", read("shop.c"))),
            (suite, &read(suite)),
        ]);
        project.replace(suite, "fee(65), 7);", "fee(65), 7); /* Pensioners. */");
        project
    };
    for_each_layout(suite, start, |project, style| {
        let update = || project.run("test shop.c --format json").json();
        assert_eq!(project.run("test shop.c --check").status, 0, "{style}");
        project.replace("shop.c", "return 10;", "return 11;");
        project.replace("shop.c", "log_sale(int", "log_sale(long");
        assert_eq!(counts(&update()), [8, 1, 0, 0], "{style}");
        assert!(project.passes(suite), "{style}");
        project.replace("shop.c", "return 7;", "return 8;");
        assert_eq!(update()["changes"][0]["change"], "outdated", "{style}");
        assert!(project.read(suite).contains("Pensioners"), "{style}");
    });

    let project = Project::new(&[("fee.mini", &read("fee.mini").replace("    ", "\t"))]);
    for (old, new) in [("return 10", "return 11"), ("return 11", "return 12")] {
        project.write("fee.mini", &project.read("fee.mini").replace("    ", "  ").replace(old, new));
        assert_eq!(counts(&project.run("test fee.mini --format json").json()), [1, 1, 0, 0]);
    }
}

#[test]
fn a_broken_suite_is_an_error_that_names_the_line() {
    let project = with_suite(FEE);
    let (whole, check) = (project.read(SUITE), "    PL_CHECK_INT(fee(18), 10);\n");
    let line = whole[..whole.find(check).unwrap()].lines().count() + 1;
    project.replace("a.c", "return 7", "return age > 1 ? 8 : 9");
    project.replace("a.c", "{\n", "{\n    if (age < 0) return -1;\n");
    for damage in [
        "<<<<<<< HEAD\n    PL_CHECK_INT(fee(18), 10);\n=======\n    PL_CHECK_INT(fee(19), 10);\n>>>>>>> theirs\n",
        "    PL_CHECK_INT(fee(18) 1, 10);\n",
        "    int x = ;\n",
        "    @\n",
    ] {
        let broken = whole.replace(check, damage);
        project.write(SUITE, &broken);
        for flags in ["", "--check", "--line 2"] {
            let run = project.run(&format!("test a.c {flags}"));
            assert!(
                run.status == 2 && run.stderr.contains(&format!("test_a.c:{line}: ")),
                "{damage}{}",
                run.stderr
            );
            assert!(project.read(SUITE) == broken && !project.path("tests/test_a_2.c").exists());
        }
    }
}

#[test]
fn check_fails_on_a_suite_that_does_not_compile() {
    let project = with_suite(FEE);
    let whole = project.read(SUITE);
    for own in
        ["int mine(void) { return fee(1, 2); }", "int mine(void) { return gone(); }", "#include \"gone.h\""]
    {
        project.write(SUITE, &format!("{whole}{own}\n"));
        let place = format!("test_a.c:{}: ", whole.lines().count() + 1);
        for (flags, status) in [("--check", 2), ("", 0)] {
            let run = project.run(&format!("test a.c {flags}"));
            assert!(run.status == status && run.stderr.contains(&place), "{own}\n{}", run.stderr);
        }
    }
    project.write("helpers/gone.h", "");
    project.replace(SUITE, "cc test_a.c", "cc -I ../helpers test_a.c");
    assert_eq!(project.run("test a.c --check").status, 0);

    project.write("a.mini", "fn one() -> int { return 1; }\ntest \"mine\" { assert two() == 2; }\n");
    project.run("test a.mini");
    let run = project.run("test a.mini --check");
    assert!(run.status == 2 && run.stderr.contains("a.mini:2"), "{}", run.stderr);
}

#[test]
fn a_missing_or_broken_header_removes_no_test() {
    let source =
        format!("#include \"config.h\"\n#if HAVE_FEES\n{FEE}#endif\nint one(void) {{ return 1; }}\n");
    let project = Project::new(&[("a.c", &source), ("config.h", "#define HAVE_FEES 1\n")]);
    update(&project, "");
    let whole = project.read(SUITE);

    std::fs::remove_file(project.path("config.h")).unwrap();
    let (tested, checked) = (project.run("test a.c"), project.run("check a.c"));
    assert!(checked.stderr.contains("cannot find header") && tested.stderr.starts_with(&checked.stderr));
    assert!(tested.stdout.contains("4 not checked"), "{}", tested.stdout);
    assert_eq!((project.run("test a.c --check").status, &project.read(SUITE)), (2, &whole));

    project.write("config.h", "#error run configure\n");
    project.write("a.c", &source.replace("int one(void) { return 1; }", ""));
    assert_eq!(update(&project, "")["tests"]["unchecked"], 4);
    assert_eq!((project.run("test a.c --check").status, &project.read(SUITE)), (2, &whole));
}

#[test]
fn a_function_that_an_if_leaves_out_keeps_its_tests_and_stubs() {
    let taxes = "#ifdef TAXES\nint rate(void);\nint tax(int a) { return a ? rate() : 0; }\n#endif\n";
    let project = Project::new(&[("a.c", &format!("{FEE}{taxes}"))]);
    update(&project, "-DTAXES");
    let report = revise(&project, "return 7", "return 8");
    assert_eq!((counts(&report), &report["unchecked"][1]["function"]), ([2, 1, 0, 0], &json!("tax")));
    assert_eq!(run(&project, SUITE).stdout.lines().last(), Some("5 passed, 0 failed"));
    assert_eq!(project.run("test a.c --check").status, 0);

    project.replace("a.c", "#ifdef TAXES", "#if 0");
    assert_eq!((counts(&update(&project, "")), project.run("test a.c --check").status), ([3, 0, 0, 0], 2));
    assert_eq!(
        counts(&revise(&project, "int tax(int a) { return a ? rate() : 0; }", "int x = tax(1);")),
        [3, 0, 2, 0]
    );
}

#[test]
fn a_stub_goes_when_its_function_moves_into_the_source() {
    let project = Project::new(&[
        ("a.c", "int slot(const int *key);\nint f(const int *key) { return slot(key) == 3 ? 1 : 2; }\n"),
        ("b.c", "int slot(const int *key) { return (unsigned long)key / 64 % 7; }\n"),
    ]);
    update(&project, "");
    project.write("b.c", "");
    revise(&project, "int slot(const int *key);", "int slot(const int *key) { return *key; }");
    assert_eq!(run(&project, SUITE).status, 0);
}

#[test]
fn runs_at_once_lose_no_update() {
    const RUNS: usize = 6;
    let source: String = (0..RUNS).map(|number| format!("int f{number}(int a) {{ return a; }}\n")).collect();
    let project = Project::new(&[("a.c", &source)]);
    let start = |number| {
        let arguments = ["test", "a.c", "--function", &format!("f{number}")];
        pathlens(&project.path("")).args(arguments).stdout(Stdio::null()).spawn().unwrap()
    };
    // They wait for this lock, so that they plan against the same text.
    std::fs::create_dir(project.path("tests")).unwrap();
    let folder = std::fs::File::open(project.path("tests")).unwrap();
    folder.lock().unwrap();
    let runs: Vec<_> = (0..RUNS).map(start).collect();
    assert_eq!(project.run("test a.c --check").status, 1);
    assert!(!project.path(SUITE).exists());
    drop(folder);
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!(counts(&update(&project, "")), [RUNS as u64, 0, 0, 0]);
}
