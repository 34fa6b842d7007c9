//! `init`, `exclude` and `accept`.

use super::DAYS;
use crate::support::{Project, items, text};

#[test]
fn init_writes_settings_that_hold_and_never_overwrites() {
    let project = Project::new(&[
        ("src/a.c", "#include \"my.h\"\nint f(int x) { MY_ASSERT(x); return LIMIT; }"),
        ("inc/my.h", "#define LIMIT 3\n#define MY_ASSERT(c) ((void)0)"),
        ("vendor/old.c", DAYS),
    ]);
    assert_eq!(project.run("check .").status, 1);
    assert_eq!(project.run("init").status, 0);
    let settings = project.read("pathlens.toml");
    for line in ["include = [\"inc\"]", "exclude = [\"vendor\"]", "assertions = [\"MY_ASSERT\"]"] {
        assert!(settings.lines().any(|it| it == line), "{settings}");
    }
    let run = project.run("check . --format json");
    assert_eq!((run.status, &*run.stderr, items(&run.json()["files"]).len()), (0, "", 1));
    assert_eq!(project.run("check vendor/old.c").status, 1);

    project.write("pathlens.toml", "# mine");
    assert_eq!((project.run("init").status, &*project.read("pathlens.toml")), (2, "# mine"));
}

#[test]
fn an_accepted_finding_may_move_and_a_copy_of_it_is_new() {
    let project = Project::new(&[("days.c", DAYS)]);
    assert_eq!(project.run("accept").stdout, "pathlens-accepted.jsonl accepts 1 finding.\n");
    project.write("days.c", &format!("/* moved */\n\n{}", DAYS.replace("    return days", "\treturn  days")));
    let run = project.run("check days.c --format json");
    let fault = &run.json()["files"][0]["functions"][0]["faults"][0];
    assert_eq!((run.status, text(&fault["severity"]), fault["accepted"] == true), (0, "hint", true));

    project
        .write("days.c", &format!("{DAYS}{}", DAYS.split_once('\n').unwrap().1.replace("days_in", "other")));
    assert_eq!(project.run("check days.c").status, 1);
    project.write("days.c", &DAYS.replace("> 12", "> 11"));
    assert_eq!(project.run("accept").stdout, "pathlens-accepted.jsonl accepts 0 findings.\n");

    project.write("pathlens-accepted.jsonl", "<<<<<<< ours\n");
    assert_eq!(
        (project.run("accept").status, &*project.read("pathlens-accepted.jsonl")),
        (2, "<<<<<<< ours\n")
    );
}

fn files(project: &Project, command: &str) -> String {
    let report = project.run(&format!("{command} --format json")).json();
    Vec::from_iter(items(&report["files"]).iter().map(|file| text(&file["path"]).trim_start_matches("./")))
        .join(" ")
}

#[test]
fn an_exclusion_is_a_path_or_a_pattern_in_the_present_and_the_past() {
    let names = [
        "a_test.c",
        "old[1]/b.c",
        "old1/c.c",
        "src/d_test.c",
        "src/gen-x/e.c",
        "src/vendor/f.c",
        "vendor/g.c",
    ];
    let project = Project::new(&names.map(|name| (name, "static int f(void) { return 1; }")));
    for (flag, left_out) in [
        ("vendor", &[6][..]),
        ("./vendor/", &[6]),
        ("old[1]", &[1]),
        ("*_test.c", &[0]),
        ("**/*_test.c", &[0, 3]),
        ("src/gen-*", &[4]),
        ("**/vendor", &[5, 6]),
        ("{old1,src}/*.c", &[2, 3]),
    ] {
        let mut expected =
            Vec::from_iter((0..names.len()).filter(|at| !left_out.contains(at)).map(|at| names[at]));
        expected.sort();
        assert_eq!(files(&project, &format!("check . --exclude {flag}")), expected.join(" "), "{flag}");
    }
    assert!(project.run("check . --exclude src/[").stderr.contains("taken as a plain path"));

    project.write("pathlens.toml", "exclude = ['**/*_test.c', 'src/gen-*']");
    project.commit();
    project.git("rm -r src");
    assert_eq!(files(&project, "diff --git HEAD"), "src/vendor/f.c");
    assert_eq!(files(&project, "check a_test.c"), "a_test.c");
}

#[test]
fn what_git_ignores_is_left_out_of_folders_and_still_called() {
    let caller = "int made(void); int f(void) { return made(); }";
    let project = Project::new(&[
        ("new/.gitignore", "made.c\n/out/\n"),
        ("new/a.c", caller),
        ("new/made.c", "int made(void) { return 2; }"),
        ("new/out/b.c", DAYS),
        ("old/a.c", caller),
        ("old/made.c", "int made(void) { return 1; }"),
        ("old/out/gone.c", DAYS),
    ]);
    assert_eq!(files(&project, "check new"), "new/a.c new/made.c new/out/b.c");
    project.git("init");
    assert_eq!(files(&project, "check new"), "new/a.c");
    assert_eq!(files(&project, "check new/out new/made.c"), "new/out/b.c new/made.c");
    assert_eq!(files(&project, "diff old new"), "new/a.c");
    assert!(project.run("diff old new").stdout.contains("f() returned 1, now returns 2"));
}

#[test]
fn init_leaves_rival_ports_to_a_database() {
    let project = Project::new(&[
        ("kernel.c", "#include \"port.h\"\n"),
        ("include/kernel.h", ""),
        ("ports/arm/port.h", ""),
        ("ports/arm/cache.h", ""),
        ("ports/avr/port.h", ""),
    ]);
    assert!(project.run("init").stdout.contains("bear -- make"));
    assert!(project.read("pathlens.toml").contains("\ninclude = [\"include\"]\n"));
    assert_eq!(project.run("doctor --format json").json()["checks"][3]["health"], "ok");
}

#[test]
fn names_in_capitals_are_found_linked_and_tested() {
    let project = Project::new(&[
        ("UP.C", "int new(int x) { return x > 3 ? 7 : 0; }\n"),
        ("down.c", "int new(int x);\nint f(int x) { return new(x) + 1; }\n"),
        ("A.MINI", &std::fs::read_to_string("tests/releases/0.1.0/fee.mini").unwrap()),
    ]);
    let run = project.run("check . --format json");
    assert_eq!((items(&run.json()["files"]).len(), &*run.stderr), (3, ""));
    assert_eq!(
        crate::support::function(&project.run("check down.c --format json").json(), "f")["status"],
        "complete"
    );
    for source in ["UP.C", "down.c"] {
        let run = project.run(&format!("test {source} --run"));
        assert!(run.status == 0 && run.stdout.contains("passed"), "{}{}", run.stdout, run.stderr);
    }
}
