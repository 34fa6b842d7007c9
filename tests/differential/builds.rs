//! What a compile database's command makes of some C, against the compiler that the command names.

use std::process::Command;

use rayon::prelude::*;
use serde_json::json;

use crate::support::{NO_HURRY, Project, Run, function, items, text};

const COMMANDS: &str =
    "gcc -O2 -fwrapv -funsigned-bitfields -fshort-wchar -fsingle-precision-constant -msse4.2
gcc -Os -fpack-struct -fms-extensions -ffreestanding -fPIC
gcc -O2 -O0 -fpack-struct=2 -march=x86-64-v3 -mno-avx2 -fno-pie -fexec-charset=CP932
gcc -fno-inline -O1 -mms-bitfields -fshort-enums -fopenmp
gcc -m32 -ffreestanding -msse3
arm-none-eabi-gcc -mcpu=cortex-m0plus -mthumb -Os
arm-none-eabi-gcc -mcpu=cortex-m3 -mabi=aapcs-linux -mbig-endian -mno-unaligned-access
arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16 -fpack-struct -mbig-endian
arm-none-eabi-gcc -mcpu=cortex-m7 -mfloat-abi=softfp -mfpu=fpv5-d16
arm-none-eabi-gcc -mcpu=cortex-m23
arm-none-eabi-gcc -mcpu=cortex-m33 -mfloat-abi=hard
arm-none-eabi-gcc -mcpu=cortex-r5
arm-none-eabi-gcc -march=armv7-a -mthumb -mfloat-abi=hard -mfpu=neon-vfpv4
riscv64-unknown-elf-gcc -march=rv64gc -mabi=lp64d
riscv64-unknown-elf-gcc -march=rv32imc_zicsr -mabi=ilp32
xtensa-lx106-elf-gcc -mlongcalls
avr-gcc -std=gnu11 -mmcu=atmega328p
x86_64-w64-mingw32-gcc -mavx
x86_64-w64-mingw32-gcc -m32 -mno-ms-bitfields -msse2
clang --target=thumbv7em-none-eabi
clang --target=aarch64_be-none-elf
clang --target=x86_64-pc-windows-msvc -msse2
clang --target=i686-pc-windows-msvc -msse2";

const DECLARATIONS: &str = r"#include <stddef.h>
#include <stdint.h>
struct mixed { char c; short s; long long l; char d; double f; long double x; };
struct fields { char c; unsigned a : 3, b : 14; short s : 4; char t : 2, : 0; long l : 20; char d; };
struct gaps { char c; int : 0; char d : 1; int : 0; char e; long long : 3; char f; };
#pragma pack(push, 2)
struct limited { char c; long a : 30, b : 5; char d; long long l; };
#pragma pack(pop)
struct __attribute__((packed)) tight { char c; unsigned a : 3, b : 12; short s; };
struct base { int id; }; struct derived { struct base; char c; };
typedef int plain; typedef signed int explicit;
struct signs { int a : 2; signed b : 2; plain c : 2; explicit d : 2; };
enum small { ONE = 1 };
union bytes { uint32_t word; uint16_t half[2]; uint8_t byte[4]; struct { uint32_t a : 3, b : 14, c : 15; } bits; float real; };
static const union bytes fixed = { .bits = { 5, 0x1234, 0x4321 } }, whole = { 0x01020304 };
static const struct signs all_set = { 3, 3, 3, 3 };
";

const TYPES: &str = "long,long long,void *,double,long double,size_t,wchar_t,int_fast8_t,uint_fast16_t,int_fast32_t,\
    intptr_t,struct mixed,struct fields,struct gaps,struct limited,struct tight,struct derived,enum small";

const BODIES: &str = r#"return (char)200;
return (wchar_t)-1 < 0;
return WCHAR_MAX;
return sizeof L"ab" + sizeof 1.0;
return (enum small)-1 < 0;
return _Generic((int32_t)0, long: 1, default: 0) + _Generic((int64_t)0, long: 2, default: 0);
return offsetof(struct fields, d) * 10000 + offsetof(struct gaps, f) * 100 + offsetof(struct limited, l);
return all_set.a * 1000 + all_set.b * 100 + all_set.c * 10 + all_set.d;
return fixed.word;
return fixed.bits.b;
return whole.byte[0] * 1000L + whole.half[1];
return sizeof "日本" * 1000 + (unsigned char)"表"[1];
union bytes u = { 0x01020304 }; u.byte[1] = 9; return u.word;
union bytes u = { 0x01020304 }; u.bits.b = 0x2aaa; return u.word;
union bytes u = { .real = 1.5f }; return u.half[0] + u.bits.a;"#;

/// Such as `-O` and `-m` decide.
const MACROS: &str = "__OPTIMIZE__ __OPTIMIZE_SIZE__ __NO_INLINE__ __STDC_HOSTED__ _OPENMP __linux__ _WIN32 _WIN64 __MINGW32__ \
    __LP64__ __BYTE_ORDER__ __SIZEOF_WCHAR_T__ __x86_64__ __i386__ _M_X64 __SSE3__ __SSE4_2__ __AVX__ __AVX2__ __BMI2__ __arm__ __ARMEB__ \
    __AARCH64EB__ __thumb__ __thumb2__ __ARM_ARCH __ARM_ARCH_PROFILE __ARM_ARCH_6M__ __ARM_ARCH_7M__ __ARM_ARCH_7EM__ __ARM_ARCH_8M_BASE__ \
    __ARM_ARCH_8M_MAIN__ __ARM_ARCH_7A__ __ARM_FEATURE_DSP __ARM_FP __ARM_NEON __ARM_PCS_VFP __SOFTFP__ __riscv __riscv_xlen __riscv_mul \
    __riscv_atomic __riscv_flen __riscv_compressed __riscv_float_abi_soft __XTENSA__ __AVR_ATmega328P__";

fn project(command: &str, source: &[u8]) -> Project {
    let database = json!([{"directory": ".", "file": "a.c", "command": format!("{command} -c a.c")}]);
    let project = Project::new(&[("compile_commands.json", &database.to_string())]);
    project.write_bytes("a.c", source);
    project
}

/// What `f0`, `f1` and so on return.
fn results(project: &Project, count: usize) -> Vec<String> {
    let report = project.run(&format!("check a.c --format json --timeout {NO_HURRY}")).json();
    assert_eq!([&report["files"][0]["errors"], &report["files"][0]["warnings"]], [&json!([]), &json!(null)]);
    (0..count)
        .map(|at| text(&function(&report, &format!("f{at}"))["paths"][0]["returns"]).to_owned())
        .collect()
}

fn compile(project: &Project, command: &str) -> String {
    let mut words = command.split(' ');
    let run = Run::of(Command::new(words.next().unwrap()).args(words).current_dir(project.path("")));
    assert_eq!(run.status, 0, "{command}: {}", run.stderr);
    run.stdout
}

/// There is no machine to run the code on, so the compiler works out each result, and drops a call that needs a wrong one.
fn disagreements(command: &str) -> Vec<String> {
    let measures = TYPES.split(',').map(|ty| format!("return sizeof({ty}) * 100 + _Alignof({ty});"));
    let mut bodies: Vec<_> = measures.chain(BODIES.lines().map(str::to_owned)).collect();
    // GCC 5 does not work out a union's members, and Microsoft's `stdint.h` is not at hand.
    let is_unknown = |body: &String| {
        (command.starts_with("avr") && (body.contains("union") || body.contains("fixed.word")))
            || (command.contains("msvc") && body.contains("fast16"))
    };
    bodies.retain(|body| !is_unknown(body));
    let macros: Vec<_> = MACROS.split_whitespace().collect();
    let macro_bodies =
        macros.iter().map(|name| format!("\n#ifdef {name}\nreturn {name};\n#else\nreturn -1;\n#endif\n"));
    let all: Vec<_> = bodies.iter().cloned().chain(macro_bodies).collect();
    let functions: String = all
        .iter()
        .enumerate()
        .map(|(at, body)| format!("static long long f{at}(void) {{ {body} }}\n"))
        .collect();
    let project = project(command, format!("{DECLARATIONS}{functions}").as_bytes());
    let ours = results(&project, all.len());

    let claims: String = (0..bodies.len())
        .map(|at| format!("void wrong{at}_(void); if (f{at}() != {}LL) wrong{at}_();\n", ours[at]))
        .collect();
    project.write("claims.c", &format!("#include \"a.c\"\nvoid claims(void) {{ {claims} }}"));
    let assembly = compile(&project, &format!("{command} -O2 -finline -ffreestanding -w -S -o - claims.c"));
    let wrong = (0..bodies.len()).filter(|at| assembly.contains(&format!("wrong{at}_")));

    project.write("macros.c", &macros.join("\n"));
    let expanded = compile(&project, &format!("{command} -E -P macros.c"));
    let theirs: Vec<_> = expanded.split_whitespace().collect();
    assert_eq!(theirs.len(), macros.len());
    let agrees = |at: usize| {
        let value = match theirs[at] {
            name if name == macros[at] => "-1",
            "'A'" => "65",
            "'M'" => "77",
            "0xE" => "14",
            value => value,
        };
        value == ours[bodies.len() + at]
    };
    let misdefined = (0..macros.len()).filter(|at| !agrees(*at)).map(|at| bodies.len() + at);
    wrong
        .chain(misdefined)
        .map(|at| format!("{command}: `{}` gave {}", all[at].replace('\n', " "), ours[at]))
        .collect()
}

#[test]
fn types_bytes_and_macros_are_those_of_the_compiler_that_the_build_names() {
    let found: Vec<_> = COMMANDS.par_lines().flat_map(disagreements).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

fn random_record(random: &mut fastrand::Rng, name: usize) -> String {
    let types = [("_Bool", 1), ("char", 8), ("short", 16), ("int", 32), ("long long", 64)];
    let member = |at: usize| {
        let (ty, bits) = types[random.usize(..types.len())];
        match random.u8(..10) {
            0..3 => format!("{ty} m{at};"),
            3 => format!("{ty} : 0;"),
            4 => format!("{ty} : {};", random.u8(1..=bits)),
            _ => format!("{ty} m{at} : {};", random.u8(1..=bits)),
        }
    };
    let members: String = (0..1 + name % 6).map(member).collect();
    let keyword = if random.u8(..5) == 0 { "union" } else { "struct" };
    let packed = if random.u8(..4) == 0 { "__attribute__((packed))" } else { "" };
    let limit = ["", "", "", "1", "2", "4"][random.usize(..6)];
    format!("#pragma pack({limit})\ntypedef {keyword} {packed} {{ {members} char last; }} t{name};\n")
}

#[test]
fn random_records_are_laid_out_as_each_compiler_does() {
    const COUNT: usize = 300;
    let mut random = fastrand::Rng::with_seed(1);
    let records: String = (0..COUNT).map(|name| random_record(&mut random, name)).collect();
    let measure =
        |at| format!("sizeof(t{at}) * 10000 + _Alignof(t{at}) * 100 + __builtin_offsetof(t{at}, last)");
    let functions: String =
        (0..COUNT).map(|at| format!("long f{at}(void) {{ return {}; }}\n", measure(at))).collect();
    let commands = [
        "gcc -fpack-struct",
        "arm-none-eabi-gcc -fpack-struct=2",
        "xtensa-lx106-elf-gcc",
        "x86_64-w64-mingw32-gcc",
        "clang --target=x86_64-pc-windows-msvc",
    ];
    commands.par_iter().for_each(|command| {
        let project = project(command, format!("{records}{functions}").as_bytes());
        let claim = |(at, ours)| format!("_Static_assert({} == {ours}, \"\");\n", measure(at));
        project.write(
            "claims.c",
            &(records.clone() + &results(&project, COUNT).iter().enumerate().map(claim).collect::<String>()),
        );
        compile(&project, &format!("{command} -w -fsyntax-only claims.c"));
    });
}

#[test]
fn source_is_read_in_the_charset_of_the_build() {
    // In CP932 and in GBK, the second byte of the first word is a backslash.
    let cases: [(&str, &[u8]); 7] = [
        ("-finput-charset=CP932", b"\x95\x5c"),
        ("-finput-charset=cp932 -fexec-charset=cp932", b"\x95\x5c"),
        ("-finput-charset=GBK", b"\xd5\x5c"),
        ("-finput-charset=GBK", b"\xc2\xa5"),
        ("-finput-charset=windows-1252", b"\x80\xe9"),
        ("-fexec-charset=ISO-8859-15", "€".as_bytes()),
        ("-w", b"\x80\xc3\xa9\xff"),
    ];
    for (flags, word) in cases {
        let pieces: [&[u8]; 3] = [b"// ", b"\n#define WORD \"", b"\"\n"];
        let project = project(
            &format!("cc {flags}"),
            b"#include \"a.h\"\nint f0(void) { return sizeof WORD * 1000 + (unsigned char)WORD[0]; }",
        );
        project.write_bytes("a.h", &pieces.join(word));
        project.write("main.c", "#include \"a.c\"\nint main(void) { __builtin_printf(\"%d\", f0()); }");
        compile(&project, &format!("cc {flags} main.c"));
        assert_eq!(
            results(&project, 1),
            [Run::of(&mut Command::new(project.path("a.out"))).stdout],
            "{flags}"
        );
    }
}

#[test]
fn headers_are_searched_in_the_order_of_cc() {
    let source = b"#include <a.h>\n#include <b.h>\n#include <c.h>\n#include <d.h>\n#include <stdio.h>\nint f0(void) { return A + B + C + D + M + EOF; }";
    let flags = "-idirafter late -include second.h -iprefix sdk/ -iwithprefix end -isystem system -iwithprefixbefore start -I own -imacros first.h";
    let project = project(&format!("cc {flags}"), source);
    let folders = [("late", "abc"), ("sdk/end", "abcd"), ("system", "ab"), ("sdk/start", "a"), ("own", "ab")];
    for (number, (folder, headers)) in (1..).zip(folders) {
        for (place, letter) in (0..).zip(headers.chars()) {
            project.write(
                &format!("{folder}/{letter}.h"),
                &format!("#define {} {}\n", letter.to_uppercase(), number * 10i32.pow(place)),
            );
        }
    }
    project.write("late/stdio.h", "#define EOF 7");
    project.write("first.h", "#define FIRST");
    project.write("second.h", "#ifdef FIRST\n#define M 10000\n#endif");
    project.write("main.c", "#include \"a.c\"\nint main(void) { printf(\"%d\", f0()); }");
    compile(&project, &format!("cc {flags} main.c"));
    assert_eq!(results(&project, 1), [Run::of(&mut Command::new(project.path("a.out"))).stdout]);
}

#[test]
fn tests_are_built_with_the_flags_that_the_code_depends_on() {
    let source = "struct s { char c; int n; };\nint f(int x) {\n#ifdef __OPTIMIZE__\nreturn x + 2147483647 < x ? sizeof(struct s) : 0;\n#endif\nreturn 1; }";
    let project = project("cc -O2 -fwrapv -fpack-struct=2 -mno-such-flag", source.as_bytes());
    assert_eq!(items(&function(&project.run("check a.c --format json").json(), "f")["paths"]).len(), 2);
    assert_eq!(project.run("test a.c --output t.c").status, 0);
    let suite = project.read("t.c");
    let flags: Vec<_> = suite
        .split("*/")
        .next()
        .unwrap()
        .split_whitespace()
        .filter(|word| ["-O", "-f", "-m"].iter().any(|it| word.starts_with(it)))
        .collect();
    assert_eq!(flags, ["-fwrapv", "-fpack-struct=2", "-O2"]);
    compile(&project, &format!("cc {} t.c", flags.join(" ")));
    assert_eq!(Run::of(&mut Command::new(project.path("a.out"))).status, 0);
}
