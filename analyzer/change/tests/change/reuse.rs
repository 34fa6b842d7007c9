//! What an edit cannot reach is taken from the baseline. Each [`Edit`] is also held against a search from scratch.

use super::Edit;

const FOUR: &str = "static int four(int y, int z) { if (y > 0) return z > 0 ? 1 : 2; return z > 0 ? 3 : 4; }";

fn reused(rest: &str) -> (u64, String) {
    let edit = Edit::new(&format!("{FOUR}\n{rest}"));
    (edit.after.exploration.stats.reused, edit.summary())
}

#[test]
fn no_path_is_run_that_cannot_reach_the_edit() {
    let constant = "int f(int x, int y, int z) { if (x) return four(y, z); return y > 9 ? «7|8» : 0; }";
    assert_eq!(reused(constant), (4, "5 kept, 1 invalid".into()));
    let added = "int f(int x, int y, int z) { if (x) return four(y, z); «|if (z == 5) return 1;» return 0; }";
    assert_eq!(reused(added), (4, "5 kept, 1 new".into()));
    let in_callee = "static int g(int y) { «|if (y == 77) return 9;» return 0; }
        int f(int x, int y, int z) { if (x) return g(y); return four(y, z); }";
    assert_eq!(reused(in_callee), (4, "5 kept, 1 new".into()));
}

#[test]
fn a_path_that_leaks_is_kept() {
    let leaky = "void *malloc(unsigned long); int f(int x) { malloc(1); if (x) return 3; return «1|2»; }";
    assert_eq!(reused(leaky).1, "1 kept, 1 invalid");
}

#[test]
fn a_fault_in_a_subtree_that_is_taken_over_stays() {
    let edit = Edit::new("int f(int x, int y) { if (x) return 9 / y; return «1|2»; }");
    assert_eq!((edit.after.exploration.stats.reused, &edit.comparison.is_fault_new[..]), (1, &[false][..]));
}

#[test]
fn what_the_whole_tree_decides_is_not_taken_from_a_part() {
    for fixture in [
        // Other inputs get through the division, or no longer do.
        "int f(int x) { int d = 1; if (x) d = «2|0»; return 8 / d; }",
        "int f(int x, int y) { int d = 0; if (y) return 0; if (x) d = «2|0»; return 8 / d; }",
        // The side becomes impossible.
        "int f(int x) { int d = 1; if (x) d = «2|3»; return d == 2 ? 5 : 6; }",
        // The pointer is no longer known to be null at times.
        "int f(int x, int *p) { if (x) return *p; return «p ? 1 : 0|1»; }",
        "int f(int x, int *p) { if (x) return *p; return «1|p ? 1 : 0»; }",
        // The global becomes an input.
        "static int g; int f(int x) { if (x) return g ? 1 : 2; «|g = 1;» return 0; }",
    ] {
        assert!(Edit::new(fixture).after.exploration.cuts.is_empty(), "{fixture}");
    }
}
