//! What a budget may and may not turn a path into.

use pathlens_change::Change;
use pathlens_search::{Budget, CutReason};

use crate::Edit;

/// A function with 32 paths and then `tail`.
fn bits(head: &str, tail: &str) -> String {
    let tests: String = (0..5).map(|bit| format!("if (x & {}) r += {bit}; ", 1 << bit)).collect();
    format!("int f(unsigned x, int y) {{ int r = 0; {head} {tests} {tail} return r; }}")
}

fn paths(max_paths: usize) -> Budget {
    Budget { max_paths, ..Budget::default() }
}

#[test]
fn a_path_that_the_old_run_missed_is_not_new() {
    let edit = Edit::within(&bits("", "«|r += 0;»"), &paths(4), &paths(64));
    assert_eq!(edit.summary(), "32 kept");
    let edit = Edit::within(&bits("", "«|r += 1;»"), &paths(4), &paths(64));
    assert_eq!(edit.summary(), "32 invalid");
}

#[test]
fn a_path_that_the_old_version_lacks_is_new_even_so() {
    let edit = Edit::within(&bits("«|if (y == 77) return -1;»", ""), &paths(4), &paths(64));
    assert_eq!(edit.summary(), "32 kept, 1 new");
}

#[test]
fn a_path_that_the_new_run_missed_is_not_removed() {
    // Every old test leaves by the guard, whose own paths then use up the budget.
    let guard = "if (y < 1000) { for (int i = 8; i < 16; i++) if (x >> i & 1) r++; return -r; }";
    let edit = Edit::within(&bits(&format!("«|{guard}»"), "r += y > 999999;"), &paths(32), &paths(32));
    assert_eq!(edit.count(Change::Invalid), 32);
    assert_eq!((edit.comparison.removed.len(), edit.comparison.unresolved.len()), (0, 0));
}

#[test]
fn a_baseline_over_the_budget_leaves_room_for_the_edit() {
    let edit = Edit::within(&bits("«|if (y == 77) return -1;»", ""), &paths(64), &paths(8));
    assert_eq!(edit.summary(), "7 kept, 1 new");
}

#[test]
fn an_edit_that_changes_every_path_does_not_grow_the_list() {
    assert_eq!(Edit::within(&bits("«|r = 1;»", ""), &paths(16), &paths(16)).summary(), "16 invalid");
}

#[test]
fn an_impossible_path_is_removed_even_so() {
    let edit = Edit::within(&bits("«|x &= ~1u;»", ""), &paths(64), &paths(4));
    assert_eq!((edit.comparison.removed.len(), edit.comparison.unresolved.len()), (16, 0));
}

#[test]
fn what_lies_past_a_cut_stays_open() {
    let check = |statement: &str, expected: &str| {
        let fixture = format!(
            "int f(int x) {{ if (x > 0) {{ {statement} if (x > 9) return 2; return 1; }} return 0; }}"
        );
        assert_eq!(Edit::new(&fixture).summary(), expected);
    };
    check("«|__asm__ goto(\"nop\" :::: on); on:;»", "1 kept, 2 unresolved");
    check("«__asm__ goto(\"nop\" :::: on); on:;|»", "1 kept, 2 unknown");
}

#[test]
fn an_exit_before_a_shared_branch_is_settled_though_longer_inputs_were_cut() {
    let check = |statement: &str| {
        let edit = Edit::new(&format!(
            "int f(const char *s, unsigned n, unsigned at) {{
                 for (; at < n && s[at]; at++) {{ {statement} if (s[at] < 32) return -1; }}
                 return 0;
             }}"
        ));
        assert!(!edit.after.exploration.cuts.is_empty());
        assert_eq!((edit.count(Change::Unknown), edit.comparison.unresolved.len()), (0, 0));
        edit
    };
    assert!(check("«|if (s[at] == 35) return -7;»").count(Change::New) > 0);
    assert!(!check("«if (s[at] == 35) return -7;|»").comparison.removed.is_empty());
}

#[test]
fn the_list_is_trimmed_back_to_the_budget_and_keeps_the_new_path() {
    let edit = Edit::within(&bits("«|if (y == 77) return -1;»", ""), &paths(32), &paths(32));
    assert_eq!(edit.summary(), "31 kept, 1 new");
    assert!(edit.after.exploration.cuts.iter().any(|cut| cut.reason == CutReason::MaxPaths));
    assert_eq!(edit.after.exploration.branches.reached, edit.after.exploration.branches.all);
}

#[test]
fn a_loop_bound_makes_no_path_new_or_removed() {
    let fixture = "int f(unsigned n) { int r = 0; while (n--) r++; «|r += 0;» return r; }";
    let bound = |loop_bound| Budget { loop_bound, ..Budget::default() };
    for edit in [Edit::within(fixture, &bound(3), &bound(6)), Edit::within(fixture, &bound(6), &bound(3))] {
        assert_eq!((edit.count(Change::New), edit.comparison.removed.len()), (0, 0));
        assert!(edit.count(Change::Kept) >= 3);
    }
}

#[test]
fn a_new_exit_is_not_taken_for_an_old_path_that_both_runs_missed() {
    let edit = Edit::within(&bits("", "«|if (y == 77) return -1;»"), &paths(2), &paths(8));
    for (path, change) in edit.after.exploration.paths.iter().zip(&edit.comparison.paths) {
        assert_eq!(
            change.change,
            if path.condition.to_string().contains("y == 77") { Change::New } else { Change::Kept }
        );
    }
    assert!(edit.count(Change::New) > 0);
}

#[test]
fn a_path_whose_only_counterpart_is_taken_is_new_whatever_was_cut() {
    let edit =
        Edit::new("int f(const int *a, unsigned i) { int r = a[i]; «|if (r == 77) return -1;» return r; }");
    assert!(!edit.before.exploration.cuts.is_empty());
    assert_eq!(edit.summary(), "1 kept, 1 new");
}
