//! How paths are classified when both versions are explored in full.

use pathlens_change::Change;
use pathlens_search::Datum;

use crate::Edit;

#[track_caller]
fn check(fixture: &str, expected: &str) {
    assert_eq!(Edit::new(fixture).summary(), expected);
}

#[test]
fn an_edit_that_changes_no_outcome_keeps_every_path() {
    check("int f(int x) { «|int unused = 1;\n\n» if (x > 0) return 1; return 0; }", "2 kept");
    check("int f(int x) { if («x > 0|0 < x») «return 1;|{ return 1; }» return 0; }", "2 kept");
    check("«int|long» f(«int|long» x) { if (x == 7) return 1; return 0; }", "2 kept");
}

#[test]
fn another_outcome_makes_a_path_invalid() {
    check("int f(int x) { if (x > 0) return «1|2»; return 0; }", "1 kept, 1 invalid");
    check("void f(int *p, int x) { if (x) *p = «1|2»; }", "1 kept, 1 invalid");
    check("int g; void f(int x) { if (x) { «|g = 1;» } }", "1 kept, 1 invalid");
}

#[test]
fn storing_the_value_that_was_there_is_no_write() {
    check("void f(int *p) { if (*p == 3) { «|*p = 3;» } }", "2 kept");
}

#[test]
fn a_test_that_goes_another_way_is_repaired() {
    let edit = Edit::new("int f(int x) { if (x == «5|6») return 1; return 0; }");
    let (change, path) = (&edit.comparison.paths[0], &edit.after.exploration.paths[0]);
    assert_eq!(change.change, Change::Invalid);
    assert_eq!(change.before.as_ref().unwrap().resolve(&edit.before).inputs[0].value, Datum::Signed(5));
    assert_eq!(path.tests[0].inputs[0].value, Datum::Signed(6));
    assert_eq!(edit.before.ids, edit.after.ids);
}

#[test]
fn a_test_that_now_faults_is_invalid() {
    check(
        "int f(int x) { int y = «1|x - 5»; if (x == 5 || x == 6) return 6 / y; return 0; }",
        "2 kept, 1 removed",
    );
    check("int f(unsigned x) { «|(void)(1 / (x / 100));» return 0; }", "1 invalid");
}

#[test]
fn a_guard_adds_one_path_and_removes_none() {
    let edit = Edit::new("int f(int n) { «|if (n == -77) return -1;» if (n > 9) return 1; return 0; }");
    assert_eq!(edit.summary(), "2 kept, 1 new");
    assert_eq!(edit.after.ids[1..], edit.before.ids);
}

#[test]
fn the_same_end_outweighs_where_the_old_test_goes() {
    let edit = Edit::new("int f(int n) { «|if (n < 1000) return -1;» return 7; }");
    let changes: Vec<_> = edit.comparison.paths.iter().map(|path| path.change).collect();
    assert_eq!(changes, [Change::New, Change::Invalid]);
}

#[test]
fn a_path_is_removed_when_its_code_is_gone_or_it_is_impossible() {
    check("int f(int n) { «if (n == -77) return -1;|» return 7; }", "1 kept, 1 removed");
    check(
        "int f(int x) { if (x > 5) { if (x == «9|3») return 1; return 2; } return 0; }",
        "2 kept, 1 removed",
    );
}

#[test]
fn a_side_that_becomes_possible_is_new() {
    check("int f(int x) { if (x > 5) { if (x == «3|99») return 1; return 2; } return 0; }", "2 kept, 1 new");
}

#[test]
fn an_added_operand_or_wrapper_adds_a_path() {
    check("int f(int a, int b) { if (a > 0 «|&& b != 77») return 1; return 0; }", "2 kept, 1 new");
    check("int f(int a, int b) { if («|b == 77 ||» a > 0) return 1; return 0; }", "2 kept, 1 new");
    check("int f(int a, int b) { «|if (b != 77) {» if (a > 0) return 1; «|}» return 0; }", "2 kept, 1 new");
    check(
        "int f(int a, int b) { «if (b != 77) {|» if (a > 0) return 1; «}|» return 0; }",
        "2 kept, 1 removed",
    );
}

#[test]
fn moved_statements_keep_their_paths() {
    let fixture = "int f(int a, int b) { int r = 0; «if (a) r += 1; if (b) r += 2;|if (b) r += 2; if (a) r += 1;» return r; }";
    check(fixture, "4 kept");
}

#[test]
fn a_switch_has_one_way_for_each_target() {
    let switch =
        |arms: &str| format!("int f(int x) {{ switch (x) {{ case 1: return 1; {arms} }} return 0; }}");
    check(&switch("«|case 77: return 2;»"), "2 kept, 1 new");
    check(&switch("«case 77: return 2;|»"), "2 kept, 1 removed");
    check(&switch("«|case 77:» case 2: return 2;"), "3 kept");
    check(&switch("«|default: return 0;»"), "2 kept");
    check(&switch("«|case 88: return 8;» case 77: return 2;"), "3 kept, 1 new");
}

#[test]
fn renames_keep_paths_and_their_ids() {
    for fixture in [
        "int f(int «a|low», int «b|high») { if («a|low» == «b|high» + 7) return 1; return 0; }",
        "int f(int «a|b», int «b|a») { if («a|b» == «b|a» + 7) return 1; return 0; }",
        "int «old|f»(int n) { if (n == 7) return 1; return 0; }",
        "int «g|h»(int n) { if (n == 7) return 1; return 0; } int f(int n) { return «g|h»(n); }",
        "int «g|h»; void f(void) { if («g|h» == 7) «g|h» = 1; }",
        "struct s { int p; }; void f(struct s *«p|q») { if («p|q»->p == 7) «p|q»->p = 1; }",
        "struct s { int «a|b»; }; void f(struct s *p) { if (p->«a|b» == 7) p->«a|b» = 1; }",
    ] {
        let edit = Edit::new(fixture);
        assert_eq!((&*edit.summary(), &edit.after.ids), ("2 kept", &edit.before.ids), "{fixture}");
    }
}

#[test]
fn seeds_survive_a_changed_parameter_list() {
    check("int f(«int a, int b|int b, int a») { if (a == b + 7) return 1; return 0; }", "2 kept");
    check("int f(«|int extra,» int a) { if (a == 7) return 1; return 0; }", "2 kept");
    check(
        "int f(int «a|b») { «|if (b == 77) return 2;» if («a|b» == 7) return 1; return 0; }",
        "2 kept, 1 new",
    );
    check("int f(«int a, int b|int a») { if («b|a» == 7) return 1; return «0|0 + 0»; }", "1 kept, 1 invalid");
}

#[test]
fn a_callee_site_is_known_by_its_call() {
    let sign = "int sign(int n) { if (n == 7) return 1; return 0; }";
    check(
        &format!("{sign} int f(int a, int b) {{ «|if (sign(b)) return 5;» return sign(a); }}"),
        "2 kept, 1 new",
    );
    check(
        "int g(int n) { if (n == 7) return «1|2»; return 0; } int f(int a) { return g(a); }",
        "1 kept, 1 invalid",
    );
}

#[test]
fn code_moved_to_a_helper_keeps_its_paths() {
    let body = "if (n == 7) return 1; if (n == 8) return 2; return 0;";
    check(&format!("«|int g(int n) {{ {body} }}» int f(int n) {{ «{body}|return g(n);» }}"), "3 kept");
}

#[test]
fn an_unchanged_function_needs_no_solver() {
    let edit = Edit::new("int f(int x, int y) { «|/* a note */» if (x * y == 391) return 1; return 0; }");
    assert_eq!((&*edit.summary(), edit.after.exploration.stats.solver_calls), ("2 kept", 0));
}
