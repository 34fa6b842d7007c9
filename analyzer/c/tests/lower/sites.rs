//! Branch sites, assertions, and the tree of nodes.

use insta::assert_snapshot;
use pathlens_ir::{Node, Terminator};

use crate::{compile_cleanly, function};

fn check(body: &str, expected: &[&str]) {
    let source = format!("#include <assert.h>\nint f(int a, int b, int c) {{ {body} }}");
    let unit = compile_cleanly(&source);
    let function = function(&unit, "f");
    let sites = function.blocks.iter().filter_map(|block| match block.terminator.0 {
        Terminator::Branch { site: Some(site), .. } | Terminator::Switch { site, .. } => {
            let span = function.source.node(site).span;
            Some(&source[span.start as usize..span.end as usize])
        }
        Terminator::Fail { precondition } => Some(if precondition { "precondition" } else { "assertion" }),
        _ => None,
    });
    assert_eq!(sites.collect::<Vec<_>>(), expected, "{body}");
}

fn tree(source: &str) -> String {
    let unit = compile_cleanly(source);
    let nodes = &function(&unit, "f").source.nodes;
    let depth = |node: &Node| std::iter::successors(node.parent, |id| nodes[id.index()].parent).count();
    nodes
        .iter()
        .map(|node| format!("{}{:?} {}\n", "  ".repeat(depth(node)), node.kind, node.words.join(" ")))
        .collect()
}

#[test]
fn sites_are_conditions_and_logical_operands() {
    check("if (a && b) return 1;", &["a", "b"]);
    check("if (!(a || !b)) return 1;", &["a", "!b"]);
    check("return a < b;", &[]);
    check("return a && (b < c || c);", &["a", "b < c", "c"]);
    check("return a ? b : c ?: 1;", &["a", "c"]);
    check("while (1) break; do ; while (0); for (;;) break;", &["1", "0"]);
    check("switch (a + 1) { case 1 ? 2 : 3: ; }", &["a + 1"]);
    check("static int s = 1 && 2; return sizeof(a && b);", &[]);
    check("if (__builtin_expect(!!(a && b), 0)) return 1;", &["a", "b"]);
}

#[test]
fn assertions_are_no_sites() {
    check(
        "int d = a; assert(a && b); assert(c ? a : b); a++; assert(a);",
        &["precondition", "precondition", "assertion"],
    );
    check("if (a) assert(b);", &["a", "assertion"]);
    check("if (a) assert(b); return b;", &["a", "precondition"]);
    check("assert(b);", &["assertion"]);
    check("assert(b); return 0;", &["precondition"]);
    check("assert(f(a, 0, 0) == a); return 0;", &["assertion"]);
    check("top: assert(b); b--; goto top;", &["assertion"]);
    check("int low = b & 1, copy = low; assert(b); assert(copy); return b;", &["precondition", "assertion"]);
    check("long copy = b; assert(copy); return b;", &["precondition"]);
    check("a ? (void)0 : __assert_fail(\"a\", \"f.c\", 1, __func__); return a;", &["precondition"]);
    check("(void)(a || (__assert_fail(\"a\", \"f.c\", 1, __func__), 0)); return a;", &["precondition"]);
}

#[test]
fn lines_and_braces_change_no_tree() {
    let plain = "#include <assert.h>\nint f(int a) { assert(a); if (a) return 1; return 0; }";
    let moved =
        "#include <assert.h>\n// moved\nint f(int a) {\nassert( a );\nif (a) { return 1; } return 0; }";
    assert_eq!(tree(plain), tree(moved));
    assert_eq!(compile_cleanly(plain).symbols.len(), 1);
}

#[test]
fn nodes_hold_their_own_words() {
    assert_snapshot!(tree(
        "int g(int); void f(int n) {
            for (int i = 0; i < n && g(i); i++) if (i) continue; else n = g(g(i)) ? 1 : 2;
            do n--; while (n);
            switch (n) { case 1: case 2: return; default: break; }
        }"
    ));
}
