//! Each preset against a compiler for that target, and adoption in a real library.

use std::process::Command;

use crate::support::libraries::libraries;
use crate::support::{NO_HURRY, Project, Run, function, text};

/// Clang 14 aligns a `short` to two bytes on AVR, where the ABI has one.
const COMPILERS: [(&str, &str); 7] = [
    ("x86_64", "clang -target x86_64-linux-gnu"),
    ("i386", "clang -target i386-linux-gnu"),
    ("aarch64", "clang -target aarch64-none-elf"),
    ("arm", "clang -target arm-none-eabi"),
    ("riscv32", "clang -target riscv32-none-elf"),
    ("avr", "avr-gcc -std=gnu11"),
    ("msp430", "clang -target msp430"),
];

const DECLARATIONS: &str = "#include <float.h>\n#include <limits.h>\n#include <stddef.h>\n#include <stdint.h>
struct mixed { char c; short s; long long l; char d; double f; void *p; long double x; };
struct fields { char c; unsigned a : 3, b : 14; long l : 20; char d; };
struct padded { char c; int : 3; char d; };
struct broken { char c; long : 0; char d; };
struct __attribute__((packed)) tight { char c; long l; };
union either { char c[3]; long l; };
enum small { ONE = 1 }; enum large { MANY = 70000 };
";

const TYPES: &str = "short,int,long,long long,void *,float,double,long double,size_t,ptrdiff_t,wchar_t,intptr_t,\
    intmax_t,int32_t,uint_least16_t,_Bool,struct mixed,struct fields,struct padded,struct broken,struct tight,\
    union either,enum small,enum large";

const EXPRESSIONS: &str = "offsetof(struct mixed, f);offsetof(struct mixed, x);offsetof(struct fields, d);\
    offsetof(struct broken, d);(char)200;'\\xff';CHAR_MIN;INT_MAX;LONG_MAX;UINT_MAX / 2;SIZE_MAX / 2;DBL_MANT_DIG;\
    LDBL_MANT_DIG;sizeof(40000);sizeof(0x8000);sizeof(3000000000);-1 < 0x8000;-1L < 1U;(unsigned short)1 > -1;\
    300u * 300u;(uint16_t)65535 + 1;~0u >> 1;1UL << 31 >> 30;sizeof(L\"ab\");(wchar_t)-1 < 0;L'a' - 98 < 0;\
    (long long)16777217.0;sizeof(INT32_C(1));sizeof((char *)0 - (char *)0)";

#[test]
fn sizes_layout_and_arithmetic_are_a_real_compilers() {
    let measures = TYPES.split(',').flat_map(|ty| [format!("sizeof({ty})"), format!("_Alignof({ty})")]);
    let expressions: Vec<_> = measures.chain(EXPRESSIONS.split(';').map(str::to_owned)).collect();
    let numbered = || expressions.iter().enumerate();
    let functions: String =
        numbered().map(|(at, it)| format!("long long f{at}(void) {{ return {it}; }}\n")).collect();
    let project = Project::new(&[("a.c", &format!("{DECLARATIONS}{functions}"))]);
    for (target, compiler) in COMPILERS {
        let report = project.run(&format!("check a.c --format json --target {target}")).json();
        let claim = |(at, expression)| {
            let ours = text(&function(&report, &format!("f{at}"))["paths"][0]["returns"]);
            format!("_Static_assert((long long)({expression}) == {ours}LL, \"\");\n")
        };
        project.write("claims.c", &(DECLARATIONS.to_owned() + &numbered().map(claim).collect::<String>()));
        let (program, flags) = compiler.split_once(' ').unwrap();
        let flags = flags.split(' ').chain(["-ffreestanding", "-fsyntax-only", "-w"]);
        let run = Run::of(Command::new(program).args(flags).arg(project.path("claims.c")));
        assert_eq!(run.status, 0, "{target}: {}", run.stderr);
    }
}

#[test]
fn a_library_passes_once_its_findings_are_accepted_and_fails_on_a_new_one() {
    let all = libraries();
    let file =
        all.iter().flat_map(|library| &library.files).find(|it| it.path.ends_with("stb_ds.h")).unwrap();
    let project = Project::new(&[("lib.c", &std::fs::read_to_string(&file.path).unwrap())]);
    let run = |command| {
        project.run(&format!(
            "{command} lib.c {} --max-paths 16 --effort 0.25 --timeout {NO_HURRY}",
            file.flags.join(" ")
        ))
    };
    assert_eq!(run("check").status, 1);
    assert_eq!([run("accept").status, run("check").status], [0, 0]);
    project.write(
        "lib.c",
        &format!("int added(void) {{ int a[2] = {{0}}; return a[2]; }}\n{}", project.read("lib.c")),
    );
    assert_eq!(run("check").status, 1);
}
