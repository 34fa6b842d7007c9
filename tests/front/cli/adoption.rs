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
