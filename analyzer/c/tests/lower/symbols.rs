//! Which symbols a unit lists, and what it says of them.

use std::path::Path;

use pathlens_c::{Disk, Frontend, Options, Toolchain};
use pathlens_ir::{Program, Unit};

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
fn lent_data_is_written_where_const_is_dropped() {
    let written = |body: &str| {
        let unit = compile_cleanly(&format!(
            "#include <stdlib.h>\n#include <string.h>\nstatic int number, apart; static char text[4];
             void f(char *end, int *q) {{ const int *p = &number; const char *s = text; *q = apart; {body} }}"
        ));
        ["number", "text", "apart"].map(|name| symbol(&unit, name).is_written)
    };
    for body in [
        "*(int *)p = 2;",
        "q = (int *)(unsigned long)p;",
        "**(int **)&p = 2;",
        "memcpy(&q, &p, sizeof p);",
        "union { const int *in; int *out; } u = {p}; *u.out = 2;",
        "q = memchr(p, 0, 4);",
    ] {
        assert_eq!(written(body), [true, true, false], "{body}");
    }
    for body in ["*strchr(s, 0) = 1;", "end = strstr(text, s);", "strtol(s, &end, 10);", "void *g = strchr;"]
    {
        assert_eq!(written(body), [false, true, false], "{body}");
    }
    for body in [
        "*q = *(int *)p;",
        "s = strchr(s, 1);",
        "*q = strchr(s, 1) - s;",
        "strtol(s, NULL, 10);",
        "free((void *)s);",
        "*q = sizeof(*(int *)p = 2);",
    ] {
        assert_eq!(written(body), [false; 3], "{body}");
    }
}

#[test]
fn const_may_be_dropped_in_another_unit() {
    let is_written = |body: &str| {
        let main = compile_cleanly("static int g; int take(const int *); int f(void) { return take(&g); }");
        let other = compile_cleanly(&format!("int take(const int *p) {{ return {body}; }}"));
        let program = Program::link(main.into(), [other.into()]);
        program.is_written(program.find("g").unwrap())
    };
    assert!(is_written("*(int *)p = 1") && !is_written("*p"));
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
