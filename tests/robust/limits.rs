//! Past each limit of the front ends, the refusal names it. Just under it, the input is analyzed.

use std::fs::File;

use crate::support::{NO_HURRY, Project, Run, function, items, text};

const C_PROBE: &str = "\nint probe(int x) { return x > 0 ? 1 : 2; }\n";
const MINI_PROBE: &str = "\nfn probe(x: int) -> int { if x > 0 { return 1; } return 2; }\n";

fn run(project: &Project, name: &str, flags: &str) -> Run {
    project.run(&format!("check {name} --format json --timeout {NO_HURRY} {flags}"))
}

/// The source gets a small function at its end, so that a test need explore nothing else.
fn project_of(name: &str, source: &str) -> Project {
    Project::new(&[(name, &[source, if name.ends_with(".c") { C_PROBE } else { MINI_PROBE }].concat())])
}

#[track_caller]
fn assert_refused(project: &Project, name: &str, limit: &str) {
    let run = run(project, name, "--function probe");
    let said = run.stdout + &run.stderr;
    assert!(
        run.status == 2 && said.contains(limit),
        "status {}, and no `{limit}` in {said:.2000}",
        run.status
    );
}

#[track_caller]
fn refused(name: &str, source: &str, limit: &str) {
    assert_refused(&project_of(name, source), name, limit);
}

#[track_caller]
fn accepted(name: &str, source: &str) {
    let run = run(&project_of(name, source), name, "--function probe");
    assert_eq!(run.status, 0, "{:.2000}{:.2000}\n{source:.200}", run.stdout, run.stderr);
    assert_eq!(items(&function(&run.json(), "probe")["paths"]).len(), 2);
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// In a shape, `«…»` is repeated.
fn nested(shape: &str, depth: usize) -> String {
    let parts = shape.split(['«', '»']).enumerate();
    parts.map(|(index, part)| part.repeat(if index % 2 == 1 { depth } else { 1 })).collect()
}

fn in_function(body: &str) -> String {
    format!("struct s {{ struct s *next; }}; int g(int);\nvoid f(int x, int *q, struct s *p) {{ {body} }}")
}

#[test]
fn file_size() {
    for name in ["a.c", "a.mini"] {
        let project = Project::new(&[]);
        File::create(project.path(name)).unwrap().set_len((64 << 20) + 1).unwrap();
        assert_refused(&project, name, "limit of 64 MiB");
    }
}

#[cfg(unix)]
#[test]
fn devices_and_pipes_are_not_included() {
    for header in ["/dev/zero", "pipe.h"] {
        let project = project_of("a.c", &format!("#include \"{header}\""));
        assert!(std::process::Command::new("mkfifo").arg(project.path("pipe.h")).status().unwrap().success());
        assert_refused(&project, "a.c", &format!("{header}`: it is not a regular file"));
    }
}

#[test]
fn nesting_in_c() {
    for shape in [
        "«(»x«)»;",
        "«{»«}»",
        "«if (x == 1) return; else »;",
        "«for (; x;) »;",
        "x« + x»;",
        "x« && x»;",
        "«x ? 1 : »0;",
        "«x += »1;",
        "«g(»x«)»;",
        "«q[»0«]»;",
        "p«->next»;",
        "int y = «{»1«}»;",
        "int «(»y«)»;",
        "«__builtin_expect(»x«, 1)»;",
    ] {
        accepted("a.c", &in_function(&nested(shape, 1990)));
        for depth in [2001, 50_000] {
            refused("a.c", &in_function(&nested(shape, depth)), "nested more than 2000 levels deep");
        }
    }
}

#[test]
fn nesting_of_types() {
    let chains: [fn(usize) -> String; 4] = [
        |depth| nested("int «*»p;", depth),
        |depth| nested("«struct { »int a;« } a;»", depth),
        |depth| {
            let link = |n| format!("struct s{} {{ struct s{n} a; }};\n", n + 1);
            format!("struct s0 {{ int a; }};\n{}", numbered(depth, link))
        },
        |depth| {
            let link = |n| format!("typedef void (*t{})(t{n});\n", n + 1);
            format!("typedef int t0;\n{}", numbered(depth / 3, link))
        },
    ];
    for chain in chains {
        accepted("a.c", &chain(195));
        refused("a.c", &chain(210), "type is nested more than 200 levels deep");
    }
    let doubling = numbered(40, |n| format!("typedef void (*t{})(t{n}, t{n});\n", n + 1));
    refused("a.c", &format!("typedef int t0;\n{doubling}"), "limit of 65536 parts");
}

#[test]
fn lists_do_not_nest() {
    let anonymous = nested("struct t { «struct { »struct t *next;« };» };", 190);
    accepted("a.c", &format!("{anonymous} int f(struct t *p) {{ return !p{}; }}", "->next".repeat(1900)));
    for shape in [
        "__sync_synchronize(x«, x»);",
        "__asm__(\"\" : \"=r\"(x)«, \"=r\"(x)»);",
        "_Generic(x, default: 0«, char (*)[x]: 1»);",
    ] {
        accepted("a.c", &in_function(&nested(shape, 10_000)));
    }
    accepted("a.c", &nested("«#if 1\n»«#endif\n»", 50_000));
}

#[test]
fn chains_of_system_declarations() {
    let project = project_of("a.c", "#include <chain.h>\nint last = n5000;");
    let chain = numbered(5000, |n| format!("enum {{ n{} = n{n} + 1 }};\n", n + 1));
    project.write("system/chain.h", &format!("enum {{ n0 }};\n{chain}"));
    project.write("compile_flags.txt", "-isystem\nsystem\n");
    assert_refused(&project, "a.c", "nest more than 4000 levels deep");
}

#[test]
fn includes() {
    let chain = |depth: usize, times: usize, last: &str| {
        let project = project_of("a.c", "#include \"1.h\"");
        (1..depth).for_each(|n| {
            project.write(&format!("{n}.h"), &format!("#include \"{}.h\"\n", n + 1).repeat(times))
        });
        project.write(&format!("{depth}.h"), last);
        project
    };
    assert_eq!(run(&chain(200, 1, ""), "a.c", "").status, 0);
    assert_refused(&chain(201, 1, ""), "a.c", "includes nest deeper than the limit of 200");
    assert_refused(&chain(30, 2, ""), "a.c", "limit of 65536 times");
    assert_refused(&chain(12, 2, &format!("/*{}*/", " ".repeat(1 << 20))), "a.c", "limit of 128 MiB");
}

#[test]
fn macros() {
    let doubling = |depth, last: &str| {
        format!("#define M0 {last}\n{}", numbered(depth, |n| format!("#define M{} M{n} M{n}\n", n + 1)))
    };
    let long = format!("\"{}\"", "a".repeat(1 << 20));
    for (source, limit) in [
        (doubling(60, "x") + "M60", "this macro expands past the limit of 1048576 tokens"),
        (doubling(60, "") + &"M60 ".repeat(40), "macros expand past the limit of 33554432 tokens"),
        (doubling(10, &long) + "#define S(x) #x\n#define T(x) S(x)\nT(M10)", "limit of 1048576 tokens"),
        (doubling(0, &long) + &"M0 ".repeat(100), "the file expands past the limit of 64 MiB"),
        (doubling(0, &long) + &nested("char s[] = «M0 »;", 17), "string is longer than the limit of 16 MiB"),
        (nested("#define f(x) x\n«f(»1«)»", 210), "macro calls nest deeper than the limit of 200"),
        (nested("#if «(»1«)»\n#endif", 50_000), "condition nests deeper than the limit of 200"),
        (
            nested("#define c(x) x##x\n#define d(x) c(x)\n«d(»1«)»", 40),
            "token past the limit of 1048576 bytes",
        ),
        (format!("#define f({}z)", numbered(5000, |n| format!("a{n},"))), "limit of 4096 parameters"),
    ] {
        refused("a.c", &source, limit);
    }
    accepted("a.c", &nested("#define f(x) x\nint y = «f(»1«)»;\n#if «(»1«)»\n#endif", 195));
}

#[test]
fn counts_in_c() {
    for (source, limit) in [
        (";".repeat(3_000_000), "the file has more than the limit of 3000000 tokens"),
        (in_function(&";".repeat(2_000_000)), "this has more than the limit of 2000000 tokens"),
        (
            format!("#define A {}", ";".repeat(3_000_000)),
            "directives have more than the limit of 3000000 tokens",
        ),
        (format!("int {};", "a".repeat(1025)), "name is longer than the limit of 1024 bytes"),
        ("#wrong\n".repeat(10_001), "limit of 10000 problems"),
        ("int = ;\n".repeat(10_001), "limit of 10000 syntax errors"),
        ("// pathlens: ignore\n".repeat(70_000), "limit of 65536 `pathlens:` comments"),
    ] {
        refused("a.c", &source, limit);
    }
}

#[test]
fn objects_in_c() {
    refused("a.c", "char a[1ull << 40][1ull << 40];", "the limit is 9223372036854775807 bytes");
    refused("a.c", "char a[] = {[0 ... 1 << 20] = 1};", "at most 1048576 elements");
    refused("a.c", "char a[][2000] = {[0 ... 1 << 19] = {[0 ... 1999] = 1}};", "limit of 2097152 tokens");
    let slots = numbered(3000, |n| format!("int a{n}[1];"));
    let exits = in_function(&format!("for (;;) {{ {slots} {} }}", "if (x) break;".repeat(700)));
    refused("a.c", &exits, "limit of 2000000 instructions");
    accepted("a.c", "char a[1ull << 40] = {1};");
}

#[test]
fn data_past_its_limit_is_unsupported() {
    let far = |name: &str, size: &str| format!("const char {name}[] = {{[{size}] = 1}};\n");
    for (data, limit) in [
        (far("last", "1 << 26"), "initializer of more than 64 MiB"),
        (["a", "b", "last"].map(|name| far(name, "50 << 20")).concat(), "more than 128 MiB in one file"),
    ] {
        let project = project_of("a.c", &format!("{data}int f(void) {{ return last[0]; }}"));
        let report = run(&project, "a.c", "").json();
        assert_eq!(function(&report, "f")["status"], "unsupported");
        assert!(text(&function(&report, "f")["reason"]).contains(limit), "{report}");
    }
}

#[test]
fn long_functions_and_tables() {
    let cases = numbered(20_000, |n| format!("case {n}: {{ static int n; int y = n++; return; }}\n"));
    accepted("a.c", &in_function(&format!("switch (x) {{ {cases} }}")));
    accepted("a.c", &in_function(&numbered(20_000, |n| format!("int a{n} = x + 1;\n"))));
    let rows = numbered(20_000, |n| format!("[{}] = {{\"a\", {n}}},\n", 20_000 - n));
    accepted("a.c", &format!("struct {{ char *name; int value; }} table[] = {{ {rows} }};"));
    accepted("a.mini", &nested("fn f(x: int) { «x = x + 1;\n» }", 5000));
}

#[test]
fn nesting_in_mini() {
    for shape in [
        "x = «(»x«)»;",
        "x = x« + x»;",
        "x = «- »x;",
        "x = «g(»x«)»;",
        "assert x > 0« && x > 0»;",
        "«if x > 0 { »«}»",
        "«while x > 0 { »«}»",
        "«if x == 1 { } else »{ }",
    ] {
        let source = |depth| {
            format!("fn g(x: int) -> int {{ return x; }}\nfn f(x: int) {{ {} }}", nested(shape, depth))
        };
        accepted("a.mini", &source(195));
        for depth in [201, 10_000] {
            refused("a.mini", &source(depth), "nests more than 200 deep");
        }
    }
}

#[test]
fn sizes_in_mini() {
    for (source, limit) in [
        (nested("let a = «[»0«]»;", 33), "type nests more than 32 deep"),
        ("let a = [0; 4097];".into(), "limit of 4096 numbers"),
        (format!("record R {{ {} }}", numbered(20_000, |n| format!("a{n}: int,"))), "limit of 4096 numbers"),
        (numbered(4100, |n| format!("let a{n} = [0; 4096];\n")), "limit of 128 MiB"),
        (nested("fn f(x: bool) { «if x { let a = [x; 32768]; }» }", 100), "limit of 1500000 instructions"),
        (";".repeat(1_500_000), "limit of 1500000 tokens"),
        (format!("let {} = 0;", "a".repeat(1025)), "limit of 1024 bytes"),
        ("let ;\n".repeat(10_001), "limit of 10000 problems"),
        (nested("fn f() { «wrong();\n» }", 10_001), "limit of 10000 problems"),
    ] {
        refused("a.mini", &source, limit);
    }
}
