//! `kill -9` at each call that changes a file.

use std::fs;

use super::store::HARD;
use crate::support::{NO_HURRY, Project, Run, around_pathlens};

const SUITE: &str = "tests/test_hard.c";
const CALLS: [&str; 8] = [
    "write",
    "pwrite64",
    "ftruncate",
    "fchmod",
    "?fsync,?fdatasync",
    "?rename,?renameat,?renameat2",
    "?unlink,?unlinkat",
    "?mkdir,?mkdirat",
];

#[test]
fn a_killed_update_loses_no_test_and_leaves_a_store_that_opens() {
    let project = Project::new(&[("hard.c", HARD)]);
    project.run("test hard.c");
    let before = project.read(SUITE) + "\nint mine(void) { return hard(1, 2); }\n";
    project.write(SUITE, &before);
    project.replace("hard.c", "return 2;", "return 5;");
    let update = format!("test hard.c --store kept --timeout {NO_HURRY}");
    project.run(&update);
    let after = project.read(SUITE);
    assert!(after != before && after.contains("int mine(void)"));

    let mut survivors = [0, 0];
    for calls in CALLS {
        for number in 1.. {
            project.write(SUITE, &before);
            fs::remove_dir_all(project.path("kept")).unwrap();
            let mut strace = around_pathlens("strace", &project.path(""));
            strace.args(["-f", "-o", "/dev/null", "-e", &format!("trace={calls}")]);
            strace.args(["-e", &format!("inject={calls}:signal=KILL:when={number}"), "pathlens"]);
            let status = Run::of(strace.args(update.split(' '))).status;

            let left = [&before, &after].iter().position(|whole| **whole == project.read(SUITE));
            survivors[left.unwrap_or_else(|| panic!("killed at {calls} {number}"))] +=
                usize::from(status != 0);
            let next = project.run(&update);
            assert_eq!(
                (next.status, &*next.stderr, project.read(SUITE)),
                (0, "", after.clone()),
                "{calls} {number}"
            );
            if status == 0 {
                break;
            }
            assert_eq!(status, -1, "strace should die of the same signal");
        }
    }
    assert!(survivors[0] >= 3 && survivors[1] >= 1, "{survivors:?}");
}
