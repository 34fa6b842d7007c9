//! Which faults an edit brought.

use pathlens_search::Budget;

use crate::Edit;

#[track_caller]
fn check(fixture: &str, expected: &[bool]) {
    let mut found = Edit::new(fixture).comparison.is_fault_new;
    found.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn a_fault_is_new_if_its_place_had_none_of_its_kind() {
    check("unsigned f(unsigned a, unsigned b) { «if (!b) return 0;|» return a / b; }", &[true]);
    check("unsigned f(unsigned a, unsigned b) { return 9 / a «|+ 9 / b»; }", &[false, true]);
}

#[test]
fn a_fault_that_moves_is_not_new() {
    check("unsigned f(unsigned «a|n») { «|if (n > 9) return 0;\n» return «9 / a|10 / n»; }", &[false]);
    check(
        "«|unsigned g(unsigned n) { return 9 / n; }» unsigned f(unsigned a) { return «9 / a|g(a)»; }",
        &[false],
    );
}

#[test]
fn a_fault_that_the_old_run_missed_is_not_new() {
    let within_one_path = |divisor: &str| {
        let fixture = format!(
            "unsigned f(unsigned x, unsigned y) {{ «|x += 0;» if (x < 9) return 0; if (x < 99) return 1;
                if (x < 999) return 2; return 9 / {divisor}; }}"
        );
        let edit = Edit::within(&fixture, &Budget { max_paths: 1, ..Budget::default() }, &Budget::default());
        assert!(edit.before.exploration.faults.is_empty());
        edit.comparison.is_fault_new
    };
    assert_eq!(within_one_path("y"), [false]);
    assert_eq!(within_one_path("«3|y»"), [true]);
}
