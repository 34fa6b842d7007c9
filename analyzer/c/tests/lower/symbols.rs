//! Which symbols a unit lists, and what it says of them.

use std::path::Path;

use pathlens_c::{Disk, Frontend, Options, Toolchain};
use pathlens_ir::Unit;

use crate::{compile, compile_cleanly, symbol};

fn names(unit: &Unit) -> Vec<&str> {
    let mut names: Vec<_> = unit.symbols.iter().map(|symbol| &*symbol.name).collect();
    names.sort_unstable();
    names
}

fn is_written(code: &str) -> bool {
    let declarations = "struct { int n, a[2], *p; } g; void reads(const int *); void writes(int *);";
    symbol(&compile(&format!("{declarations}\n{code}")), "g").is_written
}

#[test]
fn data_is_written_when_stored_to_or_when_it_escapes() {
    for body in [
        "g.n = 1;",
        "g.a[i]++;",
        "*(g.a + i) += 1;",
        "writes(g.a);",
        "int *p = &g.n;",
        "writes((int *)(const int *)g.a);",
    ] {
        assert!(is_written(&format!("void f(int i) {{ {body} }}")), "{body}");
    }
    for body in
        ["i = g.a[i];", "reads(i ? g.a : &g.n);", "*g.p = 1;", "i = g.p == g.a;", "i = sizeof(g.n++);"]
    {
        assert!(!is_written(&format!("void f(int i) {{ {body} }}")), "{body}");
    }
    assert!(is_written("int *p = g.a;"));
    assert!(!is_written("const int *p = g.a;"));
}

#[test]
fn a_broken_function_still_writes() {
    assert!(is_written("void f(int i) { i = ; g.a[i] = 1; }"));
    assert!(!is_written("void f(int i) { i = ; i = g.a[i]; }"));
}

#[test]
fn system_declarations_are_listed_only_when_used() {
    let unit = compile_cleanly(
        "#include <stdio.h>\n#include <stdlib.h>\n
         static int f(char *s) { static int n; { static int n; n++; } if (!s) exit(n); return sscanf(s, s); }",
    );
    assert_eq!(names(&unit), ["exit", "f", "f::n", "f::n.2", "sscanf"]);
    assert!(symbol(&unit, "exit").never_returns && !symbol(&unit, "f").is_public);
}

#[test]
fn a_system_function_is_lowered_when_wanted() {
    let frontend = Frontend::new(Toolchain::host());
    let compile = |wanted: &[String]| {
        frontend
            .compile_with(
                (Path::new("a.c"), "#include <jsmn.h>\n".into()),
                &Options::default(),
                &Disk,
                wanted,
                None,
            )
            .0
    };
    assert!(compile(&[]).symbols.is_empty());
    let unit = compile(&["jsmn_parse".into()]);
    assert!(symbol(&unit, "jsmn_parse_string").function().is_some());
    assert!(!names(&unit).contains(&"jsmn_init"));
}

#[test]
fn strings_are_named_by_their_contents() {
    let (first, second) = ("char *a = \"x\", *b = \"y\";", "char *b = \"y\", *a = \"x\";");
    assert_eq!(names(&compile_cleanly(first)), names(&compile_cleanly(second)));
}

#[test]
fn built_in_functions_have_their_types() {
    let unit = compile_cleanly("int f(char *s) { return __builtin_strlen(s) + __builtin_clzll(1); }");
    let declared = |name| unit.types.declare(symbol(&unit, name).ty, name).unwrap();
    assert_eq!(declared("strlen"), "unsigned long strlen(const char *)");
    assert_eq!(declared("__builtin_clzll"), "int __builtin_clzll(unsigned long long)");
}
