//! Where a change is shown.

use std::collections::BTreeSet;

use crate::Edit;

/// Every changed or lost path has the one cause.
#[track_caller]
fn check(fixture: &str, expected: &str) {
    let edit = Edit::new(fixture);
    let changed = edit.comparison.paths.iter().filter_map(|path| path.cause.as_ref());
    let causes = changed.chain(edit.comparison.removed.iter().map(|path| &path.cause));
    assert_eq!(BTreeSet::from_iter(causes.map(|cause| edit.text_at(cause))), BTreeSet::from([expected]));
}

#[test]
fn an_edited_or_added_site_explains_the_paths_through_it() {
    check("int f(int x, int y) { int r = y > 0 ? 1 : 2; if (x == «5|6») return r; return 0; }", "x == 6");
    check("int f(int x, int y) { int r = 0; «|if (x == 77) r = 9;» if (y) r++; return r; }", "x == 77");
    check("int f(int x) { switch (x) { case 1: return 1; «|case 77: return 2;» } return 0; }", "case 77:");
}

#[test]
fn a_changed_statement_explains_another_outcome() {
    check("int f(int x) { int r = «1|2»; if (x) return r; return -r; }", "int r = 2");
    check("int g(void) { return «1|2»; } int f(int x) { if (x) return g(); return 0; }", "return 2");
    check("enum { A = «1|2» }; int f(int x) { int r = A; if (x) return r; return 0; }", "int r = A");
}

#[test]
fn a_changed_statement_explains_a_side_that_it_opens() {
    check(
        "int f(int x) { int limit = «0|1»; if (x == 77) { if (limit) x = 0; } return 0; }",
        "int limit = 1",
    );
}

#[test]
fn deleted_code_is_shown_at_what_follows_it() {
    check("int f(int x) { int r = 0; «if (x == 77) return 5;|» r++; return r; }", "r++");
    check("int f(int x) { int r = 0; «r = 4;|» r++; if (x) return r; return -r; }", "r++");
}

#[test]
fn with_no_changed_node_a_path_is_shown_where_it_parts() {
    check("const int on[] = {«0|1»}; int f(int x) { if (x) { if (on[0]) x = 0; } return 0; }", "on[0]");
}
