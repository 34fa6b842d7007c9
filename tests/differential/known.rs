//! Programs whose paths are known.

use crate::support::subject::{Sample, Subject};
use crate::support::{NO_HURRY, Project, changes, examples, function, items, run_in};

/// The percentage of solver calls that the edits must save.
const TARGET: u64 = 67;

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
fn subjects_have_their_paths_and_need_no_solver() {
    let subjects = Subject::all_in("subjects");
    let samples: Vec<_> = subjects.iter().map(analyze).collect();
    let names = subjects.iter().map(|subject| &*subject.name);
    let counts = names.zip(&samples).map(|(name, [opened, saved, _])| (name, opened.paths, saved.paths));
    assert_eq!(counts.collect::<Vec<_>>(), SUBJECTS);
    assert_eq!(samples.iter().flatten().map(|sample| sample.solver_calls).sum::<u64>(), 0);
    check_saving(&samples, |sample| sample.open_queries, 60);
}

#[test]
fn edits_save_two_solver_calls_in_three_with_no_cheap_layer() {
    let layers = "model,slice,cache,sat,smt";
    let analyze = |subject: &Subject| {
        let [opened, saved] = subject.open_and_save_with(Some(layers));
        [opened, saved, subject.run(&format!("check subject.c --layers {layers}"))]
    };
    let samples: Vec<_> = Subject::all_in("subjects").iter().map(analyze).collect();
    check_saving(&samples, |sample| sample.solver_calls, TARGET);
}

#[test]
fn other_shapes_have_the_peers_paths() {
    let subjects = Subject::all_in("shapes");
    let counts = subjects.iter().filter(|it| !it.has_float_inputs()).map(|it| (&*it.name, it.cold().paths));
    assert_eq!(counts.collect::<Vec<_>>(), [("fields", 251), ("hash", 38), ("lookup", 121), ("scale", 27)]);
}

#[test]
fn edits_save_as_much_where_a_solver_is_needed() {
    let samples: Vec<_> = Subject::all_in("hard").iter().map(analyze).collect();
    assert!(samples.iter().all(|[.., cold]| cold.solver_calls > 0), "a subject has become too easy");
    check_saving(&samples, |sample| sample.solver_calls, TARGET);
    check_saving(&samples, |sample| sample.open_queries, TARGET);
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

/// On open, on save, and from cold.
fn analyze(subject: &Subject) -> [Sample; 3] {
    let ([opened, saved], cold) = (subject.open_and_save(), subject.cold());
    assert_eq!(saved.paths, cold.paths, "{}", subject.name);
    assert!(saved.open_queries < cold.open_queries, "{}: seeds answer nothing", subject.name);
    [opened, saved, cold]
}

#[track_caller]
fn check_saving(samples: &[[Sample; 3]], count: fn(&Sample) -> u64, percent: u64) {
    let on_save: u64 = samples.iter().map(|[_, saved, _]| count(saved)).sum();
    let from_cold: u64 = samples.iter().map(|[.., cold]| count(cold)).sum();
    assert!(from_cold > 0, "there is nothing to save");
    assert!(on_save * 100 <= from_cold * (100 - percent), "{on_save} on save, {from_cold} from cold");
}
