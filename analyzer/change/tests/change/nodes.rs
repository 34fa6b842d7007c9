//! Which conditions keep their identity.

use pathlens_change::{ProgramMatch, Side};
use pathlens_ir::{NodeId, NodeKind, Program};

use crate::{subject, versions};

/// `expected` has, for each old condition in order, its place among the new ones, or `-`.
#[track_caller]
fn check(body: &str, expected: &str) {
    let [old, new] =
        versions(&format!("int g(int); int f(int a, int b, int c) {{ int r = 0; {body} return r; }}"));
    let conditions = |program: &Program| -> Vec<NodeId> {
        let nodes = &program.function(subject(program)).unwrap().source.nodes;
        (0..nodes.len()).filter(|at| nodes[*at].kind == NodeKind::Condition).map(NodeId::new).collect()
    };
    let matched = ProgramMatch::new(&old, &new).function(Side::New, "f").unwrap();
    let place =
        |node| conditions(&new).iter().position(|other| matched.partner(Side::Old, node) == Some(*other));
    let places = conditions(&old).into_iter().map(|node| place(node).map_or("-".into(), |at| at.to_string()));
    assert_eq!(Vec::from_iter(places).join(" "), expected);
}

#[test]
fn an_edited_condition_stays_itself() {
    check("if («a > 0|g(c)») r = 1; if (b) r = 2;", "0 1");
    check("if («a|b» > 0) r++; if (b > 0) r++;", "0 1");
    check("if (a > «9|8») r = 1; else if (a > «8|7») r = 2; else if (a > «7|6») r = 3;", "0 1 2");
    check("if (a) return «1|2»; if (b) return «2|1»;", "0 1");
    check("«if|while» (a > r) r++;", "0");
}

#[test]
fn an_insertion_takes_no_neighbor_s_place() {
    check("«|if (a < 0) return -1;» if (b «>|>=» 5) r = 1;", "1");
    check("«|if (a) r = 5;» if (a) r = 1;", "1");
    check("if («|c &&» a «>|>=» 0 && b) r = 1;", "1 2");
    check("«|if (c) {» if (a «>|>=» 0) r = 1; «|}»", "1");
    check("if (a «>|>=» 0) { «|if (c)» r = 1; }", "0");
    check("«if (a) r = 1;|» r *= 2; «|if (b) r = 3;»", "-");
}

#[test]
fn a_moved_condition_stays_itself() {
    check("«if (a) r = 1;|» if (b) r = 2; if (c) r = 3; «|if (a) r = 1;»", "2 0 1");
    check("«if (a > 0) r = 1;|» if (b) r = 2; if (c) r = 3; «|if (a >= 0) r = 1;»", "2 0 1");
    check("if (a) { «if (b) r = 1; } else { if (c) r = 2;|if (c) r = 2; } else { if (b) r = 1;» }", "0 2 1");
}

#[test]
fn an_unlike_function_is_no_rename() {
    let [old, new] = versions("int «g|f»(int x) { «if (x > 3) return x + 1; return 0;|return x * x;» }");
    assert_eq!(ProgramMatch::new(&old, &new).old_function("f"), None);
}
