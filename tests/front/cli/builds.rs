//! What is taken from a build's command, what cannot be, and unity builds.

use serde_json::{Value, json};

use super::report;
use crate::support::{Project, function, items, text};

fn database(file: &str, command: &str) -> String {
    json!([{"directory": ".", "file": file, "command": format!("{command} -c {file}")}]).to_string()
}

fn built(command: &str, source: &str) -> Value {
    report(&[("a.c", source), ("compile_commands.json", &database("a.c", command))], "check a.c")
}

fn returned(report: &Value) -> Vec<&str> {
    assert_eq!([&report["files"][0]["errors"], &report["files"][0]["warnings"]], [&json!([]), &Value::Null]);
    items(&function(report, "f")["paths"]).iter().map(|path| text(&path["returns"])).collect()
}

#[test]
fn the_compiler_is_found_behind_any_wrappers() {
    for (command, target) in [
        ("ccache distcc /opt/bin/arm-none-eabi-gcc-12.2.1", "arm"),
        ("/usr/bin/env -i CC=gcc sccache xtensa-esp32s3-elf-gcc.exe", "xtensa"),
        ("cmake -E env A=1 python3 wrap.py riscv64-linux-gnu-gcc-12", "riscv64"),
        ("/bin/sh libtool --tag=CC --mode=compile x86_64-w64-mingw32-gcc-posix", "win64"),
        ("zig cc -target aarch64-linux-musl", "aarch64"),
        ("'C:/Visual Studio/bin/Hostx64/x86/cl.exe'", "win32"),
        ("clang-cl -m32", "win32"),
        ("afl-gcc -I avr-gcc", "host"),
        ("./my-own-cc -o avr-gcc", "host"),
    ] {
        let found = built(command, "int f(void) { return 1; }");
        assert_eq!((text(&found["files"][0]["target"]), returned(&found)), (target, vec!["1"]), "{command}");
    }
}

#[test]
fn the_flags_and_keywords_of_msvc_are_read() {
    let source = "#include <stdint.h>\nstruct s { char c; __int64 n; }; __declspec(align(16)) int g;
        __declspec(dllexport) int __cdecl f(void) { return sizeof(struct s) * 1000 + (char)200 + _DEBUG * STEP; }";
    assert_eq!(returned(&built("cl /nologo /O2 /J /Zp4 /MDd /D STEP=3", source)), ["12203"]);
}

#[test]
fn optimization_leaves_the_library_to_its_models() {
    let source = "#include <ctype.h>\n#include <stdio.h>\n#include <string.h>
        int f(void) { char b[4]; snprintf(b, 4, \"%d\", 12); return tolower('A') + strlen(b); }";
    assert_eq!(returned(&built("gcc -O2 -D_FORTIFY_SOURCE=2", source)), ["99"]);
    assert_eq!(returned(&built("gcc -m32", &format!("#include <unistd.h>\n{source}"))), ["99"]);
    assert_eq!(returned(&built("gcc -m32 --sysroot=/", source)), ["99"]);
}

#[test]
fn inputs_lie_in_the_byte_order_of_the_target() {
    let source = "#include <net.h>\nstruct h { unsigned char version : 4, length : 4; unsigned short port; };
        int f(const struct h *h) { const unsigned char *p = (const void *)h; return p[0] == 0x45 && p[2] == 1 && p[3] == 2 ? htons(h->port) : 0; }";
    let (header, build) =
        ("unsigned short htons(unsigned short);", database("a.c", "armeb-none-eabi-gcc -isystem sys"));
    let found =
        report(&[("a.c", source), ("sys/net.h", header), ("compile_commands.json", &build)], "check a.c");
    let path = items(&function(&found, "f")["paths"]).iter().find(|path| path["returns"] == "258").unwrap();
    assert_eq!([&path["inputs"]["h->version"], &path["inputs"]["h->length"]], ["4", "5"]);
}

#[test]
fn what_cannot_be_followed_gets_a_warning_and_no_proof() {
    let (integers, floats) = ("int f(int x) { return x; }", "float f(float x) { return x; }");
    for (command, source, flag) in [
        ("ccache powerpc-linux-gnu-gcc", integers, Some("powerpc-linux-gnu")),
        ("sdcc", integers, Some("sdcc")),
        ("gcc -mx32", integers, Some("-mx32")),
        ("gcc -mcpu=cortex-a53", integers, Some("-mcpu=cortex-a53")),
        ("gcc -finput-charset=EBCDIC-US", integers, Some("-finput-charset=EBCDIC-US")),
        ("gcc -Ofast", floats, Some("-Ofast")),
        ("gcc -Ofast", integers, None),
        ("gcc -ffast-math -fno-fast-math", floats, None),
    ] {
        let new = source.replace("return x;", "__typeof__(x) y = x; return y;");
        let files = [("old.c", source), ("a.c", &new), ("compile_commands.json", &database("a.c", command))];
        let found = report(&files, "diff old.c a.c");
        let (behavior, warnings) = (&function(&found, "f")["behavior"], &found["files"][0]["warnings"]);
        let Some(flag) = flag else {
            assert_eq!((text(&behavior["verdict"]), warnings), ("same", &Value::Null), "{command}");
            continue;
        };
        assert_eq!(behavior["verdict"], "unknown", "{command}");
        assert!(
            text(&behavior["reason"]).contains(flag) && text(&warnings[0]["message"]).contains(flag),
            "{found}"
        );
    }
    let files = [("a.c", integers), ("compile_commands.json", &database("a.c", "sdcc"))];
    assert_eq!(returned(&report(&files, "check a.c --target avr")).len(), 1);
}

const UNITY: [(&str, &str); 4] = [
    ("src/all.c", "#define BASE 10\n#include \"first.c\"\n#include \"part.c\"\n#include \"last.c\"\n"),
    ("src/first.c", "typedef int number; static number twice(number n) { return 2 * n; }"),
    (
        "src/part.c",
        "#ifndef STEP\n#define STEP 0\n#endif\nstatic number later(void); static int mode;\nnumber f(void) { return mode ? 0 : twice(BASE) + STEP + later(); }",
    ),
    ("src/last.c", "static number later(void) { return 100; } void set(void) { mode = 1; }"),
];

#[test]
fn a_part_of_a_unity_build_is_read_within_the_whole() {
    let listed = database("src/all.c", "cc -DSTEP=3");
    let other = json!([{"directory": ".", "file": "src/parts.c", "command": "cc -DSTEP=4"}, serde_json::from_str::<Value>(&listed).unwrap()[0]]).to_string();
    for (extra, expected) in [(("compile_commands.json", &*other), "123"), (("README", ""), "120")] {
        let found = report(&[&UNITY[..], &[extra]].concat(), "check src/part.c");
        let mut results = returned(&found);
        results.sort_unstable();
        assert_eq!(results, ["0", expected]);
    }
}

#[test]
fn an_edit_to_a_unity_build_is_seen_in_the_part_that_it_reaches() {
    for (file, old, new) in
        [("src/all.c", "10", "11"), ("src/last.c", "100", "101"), ("src/part.c", "+ STEP", "- 1")]
    {
        let project = Project::new(&UNITY);
        project.write("compile_commands.json", &database("src/all.c", "cc"));
        project.commit();
        project.replace(file, old, new);
        let found = project.run("diff --git HEAD --format json").json();
        let functions = items(&found["files"]).iter().flat_map(|file| items(&file["functions"]));
        let verdicts: Vec<_> =
            functions.filter(|it| it["name"] == "f").map(|it| &it["behavior"]["verdict"]).collect();
        assert_eq!(verdicts, ["differs"], "{file}: {found}");
    }
}

#[test]
fn a_part_that_means_the_same_alone_still_gets_tests() {
    let project = Project::new(&[
        ("all.c", "#include \"a.c\"\n#include \"b.c\"\n"),
        ("a.c", "int g(int); int f(int x) { return x ? g(1) : 0; }"),
        ("b.c", "#ifndef N\n#define N 1\n#endif\nint g(int x) { return x + N; }"),
    ]);
    assert_eq!(project.run("test a.c --output t.c").status, 0);
    project.replace("all.c", "#include", "#define N 2\n#include");
    let run = project.run("test a.c --output t.c");
    assert!(run.status != 0 && run.stderr.contains("a part of another"), "{}", run.stderr);
}

#[test]
fn a_test_that_includes_a_source_is_not_its_build() {
    let files = [
        ("a.c", "#ifndef N\n#define N 1\n#endif\nint f(void) { return N; }"),
        ("a_test.c", "#define N 2\n#include \"a.c\""),
    ];
    assert_eq!(returned(&report(&files, "check a.c")), ["1"]);
}
