//! `pathlens test`.

use std::process::Command;

use serde_json::{Value, json};

use super::suite_style::assert_catches;
use crate::support::libraries::crate_folder;
use crate::support::{NO_HURRY, Project, Run, example};

pub(super) const SUITE: &str = "tests/test_a.c";
pub(super) const FEE: &str = "\
int fee(int age) {
    if (age < 18) return 0;
    if (age == 65) return 7;
    return 10;
}
";

pub(super) fn update(project: &Project, flags: &str) -> Value {
    project.run(&format!("test a.c --format json --timeout {NO_HURRY} {flags}")).json()
}

/// Kept, repaired, removed and added.
pub(super) fn counts(report: &Value) -> [u64; 4] {
    ["kept", "repaired", "removed", "added"].map(|name| report["tests"][name].as_u64().unwrap())
}

pub(super) fn revise(project: &Project, old: &str, new: &str) -> Value {
    assert!(project.read("a.c").contains(old));
    project.write("a.c", &project.read("a.c").replace(old, new));
    update(project, "")
}

pub(super) fn with_suite(source: &str) -> Project {
    let project = Project::new(&[("a.c", source)]);
    update(&project, "");
    project
}

/// Builds and runs a file with the command in its first comment.
pub(super) fn run(project: &Project, file: &str) -> Run {
    let text = project.read(file);
    let command = text.split_once(" *     ").unwrap().1.split_once("\n */").unwrap().0;
    let command =
        command.replacen("cc ", "cc -Wall -Wextra -Werror ", 1).replace("&& ./a.out", "|| exit 99; ./a.out");
    let run = Run::of(Command::new("sh").args(["-c", &command]).current_dir(project.path("tests")));
    assert_ne!(run.status, 99, "{}\n{text}", run.stderr);
    run
}

#[test]
fn another_file_is_stubbed_if_no_path_through_it_can_have_a_test() {
    let project = Project::new(&[
        ("a.c", "int slot(const int *key);\nint f(const int *key) { return slot(key) == 3 ? 1 : 2; }\n"),
        ("b.c", "int slot(const int *key) { return (unsigned long)key / 64 % 7; }\n"),
    ]);
    assert_eq!(counts(&update(&project, "")), [0, 0, 0, 2]);
    assert_eq!(run(&project, SUITE).status, 0);
    assert_eq!(counts(&update(&project, "")), [2, 0, 0, 0]);
}

#[test]
fn a_suite_follows_edits() {
    let project = Project::new(&[("a.c", FEE)]);
    assert_eq!(counts(&update(&project, "")), [0, 0, 0, 3]);
    let first = project.read(SUITE);
    assert!(first.contains("fee(17), 0") && first.contains("fee(18), 10"), "{first}");
    assert_eq!((counts(&update(&project, "")), project.read(SUITE)), ([3, 0, 0, 0], first));

    let report = revise(&project, "return 7", "return 8");
    assert_eq!(counts(&report), [2, 1, 0, 0]);
    let change = &report["changes"][0];
    assert_eq!(
        [&change["before"], &change["after"]],
        [&json!(["PL_CHECK_INT(fee(65), 7);"]), &json!(["PL_CHECK_INT(fee(65), 8);"])]
    );
    for (old, new, expected) in [
        ("age", "years", [3, 0, 0, 0]),
        ("== 65", "== 67", [2, 1, 0, 0]),
        // One input on each side of the new boundary.
        ("int years) {", "int years) {\n    if (years < 0) return -1;", [3, 0, 0, 2]),
        ("    if (years == 67) return 8;\n", "", [4, 0, 1, 0]),
        ("fee", "price", [4, 0, 0, 0]),
    ] {
        assert_eq!(counts(&revise(&project, old, new)), expected, "{old}");
        assert_eq!(run(&project, SUITE).status, 0);
    }
}

#[test]
fn mids_edit_repairs_one_test() {
    let project = with_suite(&example("mid_v1.c"));
    project.write("a.c", &example("mid_v2.c"));
    let before = project.read(SUITE);
    assert_eq!((project.run("test a.c --check").status, project.read(SUITE)), (1, before));
    assert_eq!(counts(&update(&project, "")), [5, 1, 0, 0]);
    assert_eq!(project.run("test a.c --check").status, 0);
}

#[test]
fn what_a_person_wrote_or_edited_stays() {
    let project = with_suite(FEE);
    let own = "static void mine(void) { PL_CHECK(fee(1) == 0); }\r\n";
    let edited =
        project.read(SUITE).replace('\n', "\r\n").replace("fee(65), 7);", "fee(65), 7); /* Pensioners. */");
    project.write(
        SUITE,
        &edited
            .replace("int main(", &format!("{own}\r\nint main("))
            .replace("    return pl_report", "    PL_RUN(mine);\r\n    return pl_report"),
    );
    assert_eq!(project.run("test a.c --check").status, 0);
    let report = revise(&project, "return 7", "return 8");
    assert_eq!((counts(&report), &report["changes"][0]["change"]), ([2, 0, 0, 1], &json!("outdated")));
    let text = project.read(SUITE);
    assert!(
        text.contains(own) && text.contains("/* Pensioners. */") && !text.replace("\r\n", "").contains('\n'),
        "{text}"
    );
    assert_eq!(project.run("test a.c --check").status, 1);

    project.write("other.c", "int main(void) { return 0; }\n");
    assert_eq!(project.run("test a.c --output other.c").status, 2);
    project.write("a.c", "int fee(int age {");
    assert_eq!((project.run("test a.c").status, project.read(SUITE)), (2, text));
}

#[test]
fn stubs_follow_the_source() {
    let project = with_suite("int rate(int);\nint f(int a) { return rate(a) > 3; }\n");
    assert_eq!(run(&project, SUITE).stdout.lines().last(), Some("3 passed, 0 failed"));
    for (old, new) in
        [("int rate(int);", "long rate(int);"), ("long rate(int);", "long rate(int a) { return a; }")]
    {
        revise(&project, old, new);
        assert_eq!(run(&project, SUITE).status, 0);
    }
}

#[test]
fn many_paths_get_few_tests_that_take_every_branch() {
    let tests: String = (0..6).map(|bit| format!("if (a & {}) n++;\n", 1 << bit)).collect();
    let project = Project::new(&[("a.c", &format!("int f(int a) {{ int n = 0;\n{tests}return n; }}"))]);
    let [.., few] = counts(&update(&project, ""));
    assert!(few <= 7, "{few}");
    for bit in 0..5 {
        assert_catches(&project, &format!("a & {})", 1 << bit), &format!("a & {})", 2 << bit));
    }
    assert_eq!(counts(&update(&project, "--all-paths")), [few, 0, 0, 64 - few]);
    assert_eq!(counts(&update(&project, "")), [64, 0, 0, 0]);
}

#[test]
fn a_line_gets_one_test() {
    let project = Project::new(&[(
        "a.c",
        &format!("{FEE}int never(unsigned a) {{\nif (a > 3 && a < 2)\nreturn 1;\nreturn 0; }}"),
    )]);
    assert_eq!(
        ["--line 3", "--line 3"].map(|flag| counts(&update(&project, flag))),
        [[0, 0, 0, 1], [1, 0, 0, 0]]
    );
    assert!(project.run("test a.c --line 8").stderr.contains("no input reaches"));
}

#[test]
fn faults_get_reproducers_in_a_file_of_their_own() {
    let project = Project::new(&[("a.c", "unsigned f(unsigned a, unsigned b) { return a / b; }")]);
    assert_eq!(counts(&update(&project, "--faults")["faults"]), [0, 0, 0, 1]);
    assert_eq!([SUITE, "tests/test_a_faults.c"].map(|file| run(&project, file).status == 0), [true, false]);
    project.write("a.c", "unsigned f(unsigned a, unsigned b) { return b ? a / b : 0; }");
    assert_eq!(counts(&update(&project, "--faults")["faults"]), [0, 0, 1, 0]);
}

#[test]
fn tests_that_run_an_edit_are_listed() {
    let project = with_suite(FEE);
    project.write("old/a.c", FEE);
    project.write("a.c", &FEE.replace("return 7", "return 3 + 5"));
    assert_eq!(project.run("test a.c --affected old/a.c").stdout, "test_fee_returns_7_when_age_is_65\n");
}

#[test]
fn ktest_files_are_written_and_read() {
    let source = "struct p { char tag; int n; }; int f(struct p *p, short k) { return p->n == 9 ? k : 0; }";
    let project = Project::new(&[("a.c", source)]);
    update(&project, "--write-ktests kept");
    let files: Vec<_> = project
        .path("kept")
        .read_dir()
        .unwrap()
        .map(|it| std::fs::read(it.unwrap().path()).unwrap())
        .collect();
    let p = b"\0\0\0\x01p\0\0\0\x08\0\0\0\0\x09\0\0\0\0\0\0\x01k";
    let mut bytes = files.into_iter().find(|bytes| bytes.windows(p.len()).any(|window| window == p)).unwrap();
    assert!(bytes.starts_with(b"KTEST\0\0\0\x03"));
    let at = bytes.windows(5).position(|window| window == b"k\0\0\0\x02").unwrap() + 5;
    bytes[at..at + 2].copy_from_slice(&1234i16.to_le_bytes());
    std::fs::write(project.path("mine.ktest"), &bytes).unwrap();
    update(&project, "--ktest mine.ktest --output tests/other.c");
    assert!(project.read("tests/other.c").contains("f(&p, 1234), 1234"));
    std::fs::write(project.path("mine.ktest"), &bytes[..30]).unwrap();
    assert!(project.run("test a.c --ktest mine.ktest").stderr.contains("ends too soon"));
}

fn assert_runs_under(framework: &str, project: &Project) {
    update(project, &format!("--framework {framework}"));
    assert_eq!(run(project, SUITE).status, 0, "{framework}");
    project
        .write("a.c", &FEE.replace("return 7", "return 8").replace("return 10", "return age > 99 ? 1 : 10"));
    let failed = run(project, SUITE);
    let printed = failed.stdout + &failed.stderr;
    let words = ["expected 7, got 8", "Expected 7 Was 8", "0x8 != 0x7", "fee(65) == 7", "(fee(65)) == (7)"];
    assert!(failed.status != 0 && words.iter().any(|it| printed.contains(it)), "{framework}: {printed}");
    // One for each side of the new boundary.
    assert_eq!(counts(&update(project, "")), [2, 1, 0, 2]);
    assert!(["99", "100"].iter().all(|age| project.read(SUITE).contains(age)), "{}", project.read(SUITE));
    assert_eq!(run(project, SUITE).status, 0, "{framework}");
}

#[test]
fn frameworks_run_the_tests() {
    for framework in ["cmocka", "criterion", "check"] {
        assert_runs_under(framework, &Project::new(&[("a.c", FEE)]));
    }
    let project = Project::new(&[("a.c", FEE), ("test/old.c", "#include <cmocka.h>\n")]);
    assert_eq!(update(&project, "")["command"][1], "-lcmocka");
}

#[test]
fn a_source_may_exit_and_have_a_framework_s_names() {
    let source = "#include <stdlib.h>
        typedef struct { int n; } Suite;
        void fail(const char *why);
        void print_error(int code);
        int skip(Suite *suite) { if (suite->n == 3) exit(0); if (suite->n == 4) fail(\"four\"); return 1; }\n";
    for framework in ["cmocka", "criterion", "check"] {
        let project = Project::new(&[("a.c", source)]);
        assert_eq!(counts(&update(&project, &format!("--framework {framework}"))), [0, 0, 0, 3]);
        let passed = run(&project, SUITE);
        assert_eq!(passed.status, 0, "{framework}: {}{}", passed.stdout, passed.stderr);
        assert_eq!(project.run("test a.c --check").status, 0, "{framework}");
        project.replace("a.c", "return 1", "exit(0)");
        assert_ne!(run(&project, SUITE).status, 0, "{framework}");
    }
}

fn with_unity() -> Project {
    let (project, unity) =
        (Project::new(&[("a.c", FEE)]), crate_folder("zeromq-src").join("vendor/external/unity"));
    for name in ["unity.c", "unity.h", "unity_internals.h"] {
        project.write_bytes(&format!("vendor/{name}"), &std::fs::read(unity.join(name)).unwrap());
    }
    project
}

#[test]
fn unity_runs_the_tests() {
    assert_runs_under("unity", &with_unity());
}

#[test]
fn a_ceedling_project_gets_its_suite_where_ceedling_looks() {
    let project = with_unity();
    project.write("project.yml", ":project:\n  :build_root: build\n:paths:\n  :test:\n    - test/**\n");
    let run = project.run("test a.c --run");
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    let suite = project.read("test/test_a.c");
    assert!(suite.contains("\nvoid test_fee_") && suite.contains("TEST_ASSERT_EQUAL"), "{suite}");
}

/// After each of some seeded edits, the suite passes, has a test for each path, and keeps the other function's tests.
#[test]
fn suites_survive_sequences_of_edits() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let statement = |random: &mut fastrand::Rng| {
            let (name, order) = (["a", "b"][random.usize(..2)], ["<", "==", ">="][random.usize(..3)]);
            let effect = ["return", "n +=", "*out ="][random.usize(..3)];
            format!("if ({name} {order} {}) {effect} {};\n", random.i8(-4..5), random.u8(..9))
        };
        let (project, mut body) = (with_suite(FEE), vec![statement(&mut random)]);
        let untouched = project.read(SUITE).split("\nint main(").next().unwrap().to_owned();
        for _ in 0..6 {
            let at = random.usize(..body.len());
            match random.u8(..3) {
                0 if body.len() > 1 => drop(body.remove(at)),
                1 if body.len() < 4 => body.insert(at, statement(&mut random)),
                _ => body[at] = statement(&mut random),
            }
            let source = format!(
                "{FEE}int f(int a, int b, int *out) {{ int n = 0; (void)a, (void)b, (void)out;\n{}return n; }}\n",
                body.concat()
            );
            project.write("a.c", &source);
            let [kept, repaired, _, added] = counts(&update(&project, ""));
            let (text, report) = (project.read(SUITE), project.run("check a.c --format json").json());
            let paths = crate::support::items(&crate::support::function(&report, "f")["paths"]).len() as u64;
            assert!(kept + repaired + added >= paths + 3 && text.starts_with(&untouched), "{source}\n{text}");
            assert_eq!(run(&project, SUITE).status, 0, "{source}\n{text}");
            assert_eq!(
                (counts(&update(&project, "--all-paths"))[1..].to_vec(), project.read(SUITE)),
                (vec![0; 3], text),
                "{source}"
            );
        }
    }
}
