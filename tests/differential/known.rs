//! Programs whose paths are known.

use crate::subject::Subject;
use crate::support::{NO_HURRY, Project, changes, examples, function, items, run_in};

/// KLEE 3.2's path counts on `clang -O0` bitcode, before and after each subject's edit.
const SUBJECTS: [(&str, usize, usize); 12] = [
    ("advisory", 47, 47),
    ("date", 104, 104),
    ("euclid", 259, 259),
    ("flags", 4096, 4096),
    ("glob", 899, 899),
    ("heap", 795, 659),
    ("mid", 6, 6),
    ("number", 769, 769),
    ("sort", 720, 720),
    ("tree", 541, 541),
    ("triangle", 14, 16),
    ("utf8", 260, 260),
];

#[test]
fn examples_have_their_paths() {
    for (name, paths) in [("mid", 6), ("magnitude", 12), ("brake", 21)] {
        let command = format!("check {name}_v1.c --format json --timeout {NO_HURRY}");
        let report = run_in(&examples(), &command).json();
        let found = function(&report, name);
        assert_eq!(found["status"], "complete", "{name}");
        assert_eq!(items(&found["paths"]).len(), paths, "{name}");
    }
}

#[test]
fn subjects_have_their_paths_and_edits_save_two_solver_calls_in_three() {
    let subjects = Subject::all();
    let (mut counts, mut cold_calls, mut save_calls) = (vec![], 0, 0);
    for subject in &subjects {
        let (cold, [opened, saved]) = (subject.cold(), subject.open_and_save());
        assert_eq!(saved.paths, cold.paths, "{}", subject.name);
        counts.push((&*subject.name, opened.paths, cold.paths));
        cold_calls += cold.solver_calls;
        save_calls += saved.solver_calls;
    }
    assert_eq!(counts, SUBJECTS);
    assert!(cold_calls > 0 && save_calls * 100 <= cold_calls * 33, "{save_calls} on save, {cold_calls} cold");
}

#[test]
fn a_branch_that_an_edit_makes_possible_is_new() {
    let nested = "int f(int x) { if (x > 10) { if (x < 5) return 1; return 2; } return 0; }";
    check_opened(nested, "x < 5", "x < 50");
    let assigned = "int f(unsigned x) { unsigned y = x & 3; if (y == 6) return 1; return 0; }";
    check_opened(assigned, "& 3", "& 7");
    let called = "static int low(int x) { return x % 4; } int f(int x) { return low(x) == 6 ? 1 : 0; }";
    check_opened(called, "% 4", "% 9");
    let table = "const int t[2] = {3, 4}; int f(unsigned x) { if (t[x % 2] == 5) return 1; return 0; }";
    check_opened(table, "4}", "5}");
}

/// After the edit, and only then, `f` can return 1.
#[track_caller]
fn check_opened(source: &str, old: &str, new: &str) {
    let project = Project::new(&[("old.c", source), ("new.c", &source.replace(old, new))]);
    let diff = |files| project.run(&format!("diff {files} --format json --timeout {NO_HURRY}")).json();
    let report = diff("old.c new.c");
    let paths = items(&function(&report, "f")["paths"]);
    let added: Vec<_> = paths.iter().filter(|path| path["change"] == "new").collect();
    assert!(matches!(added[..], [path] if path["returns"] == "1"), "{report}");
    assert!(!changes(&report, "f").contains("removed"), "{report}");
    assert!(changes(&diff("new.c old.c"), "f").ends_with(" 1 removed"));
}
