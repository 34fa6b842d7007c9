//! What is learned from `cc`, and the headers that stand in for its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use pathlens_c::{Preprocessor, Toolchain};
use pathlens_ir::{Layout, Target};

use crate::support::{Fixture, problems, texts};

const INCLUDES: &str = "assert ctype errno float inttypes iso646 limits math setjmp signal stdalign stdarg stdbool \
    stddef stdint stdio stdlib stdnoreturn string time wchar";

/// Compiles and runs a program, with any clash between a declaration and a built-in function as an error.
fn output_of(text: &str) -> String {
    let fixture = Fixture::new(text);
    let mut compile = Command::new("cc");
    compile.arg("-Werror").arg(fixture.path("main.c")).arg("-o").arg(fixture.path("main"));
    let compiled = compile.output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    String::from_utf8(Command::new(fixture.path("main")).output().unwrap().stdout).unwrap()
}

fn with_built_in_headers(target: Target, text: &str) -> String {
    let mut fixture = Fixture::new(text);
    fixture.preprocessor = Preprocessor::new(Toolchain::built_in(target));
    let result = fixture.run();
    assert_eq!(problems(&result), [""; 0]);
    texts(&result).join(" ")
}

#[test]
fn the_hosts_target_is_that_of_cc() {
    let target = &Toolchain::host().target;
    let types = [
        ("short", target.short),
        ("int", target.int),
        ("long", target.long),
        ("long long", target.long_long),
        ("void *", target.pointer),
        ("float", target.float),
        ("double", target.double),
        ("long double", target.long_double),
    ];
    let prints =
        types.map(|(name, _)| format!("printf(\"%zu %zu \", sizeof({name}), _Alignof({name}));")).concat();
    let program = format!("#include <stdio.h>\nint main(void) {{ {prints} printf(\"%d\", (char)-1 < 0); }}");
    let layouts = types.map(|(_, layout)| format!("{} {} ", layout.size, layout.align)).concat();
    assert_eq!(output_of(&program), format!("{layouts}{}", u8::from(target.char_is_signed)));
}

#[test]
fn built_in_headers_agree_with_the_systems() {
    let values = "CHAR_MIN CHAR_MAX UCHAR_MAX SHRT_MIN USHRT_MAX INT_MIN UINT_MAX LONG_MIN ULONG_MAX LLONG_MIN ULLONG_MAX \
        INT8_MIN UINT16_MAX INT32_MIN UINT32_MAX INT64_MIN UINT64_MAX INTMAX_MAX UINTPTR_MAX SIZE_MAX PTRDIFF_MIN \
        UINT8_C(1) UINT32_C(1) INT64_C(1) (int8_t)-1 (uint16_t)-1 (int64_t)-1 (size_t)-1 (uintptr_t)-1 \
        FLT_MAX FLT_MIN FLT_EPSILON FLT_TRUE_MIN FLT_DIG FLT_DECIMAL_DIG FLT_MIN_10_EXP DBL_MAX DBL_MIN DBL_EPSILON \
        DBL_DIG DBL_MIN_EXP DBL_MAX_10_EXP LDBL_MAX LDBL_MIN LDBL_MANT_DIG DECIMAL_DIG M_PI INFINITY \
        EOF EDOM ERANGE EINVAL ENOSYS EILSEQ RAND_MAX true offsetof(div_t,rem) strlen(PRIx64) errno";
    let includes: String = INCLUDES.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    let shows: String =
        values.split(' ').map(|value| format!("errno = 0; SHOW(\"{value}\", {value});\n")).collect();
    let program = format!(
        "{includes}#define SHOW(name, x) printf(\"%s %La %d\\n\", name, (long double)(x), _Generic(x, \
         int: 1, unsigned: 2, long: 3, unsigned long: 4, long long: 5, float: 6, double: 7, default: 0))\n\
         int main(void) {{ assert(isdigit('1')); {shows} }}"
    );
    let expected = output_of(&program);
    assert_eq!(expected.lines().count(), values.split(' ').count());
    assert_eq!(output_of(&with_built_in_headers(Toolchain::host().target.clone(), &program)), expected);
}

#[test]
fn built_in_headers_follow_the_target() {
    let (two, four) = (Layout::natural(2), Layout::natural(4));
    let small = Target {
        char_is_signed: false,
        int: two,
        pointer: two,
        long: four,
        double: four,
        ..Target::x86_64()
    };
    let text = "#include <limits.h>\n#include <float.h>\nINT_MAX USHRT_MAX CHAR_MAX DBL_DIG __INT32_TYPE__ __SIZE_TYPE__";
    assert_eq!(with_built_in_headers(small, text), "32767 65535U 255 ( 6 ) signed long unsigned int");
}

#[test]
fn the_compiler_is_asked_only_when_its_answer_is_not_on_disk() {
    let script = "#!/bin/sh\necho >> \"$0.calls\"\nexec cc \"$@\"\n";
    let fixture = Fixture::new(&format!("//- compiler\n{script}"));
    let (compiler, cache) = (fixture.path("compiler"), fixture.path("cache"));
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    let calls_after_asking = |cache: &std::path::Path| {
        let toolchain = Toolchain::of_compiler(&compiler, Some(cache)).unwrap();
        assert_eq!(format!("{toolchain:?}"), format!("{:?}", Toolchain::host()));
        fs::read(fixture.path("compiler.calls")).unwrap().len()
    };
    assert_eq!([calls_after_asking(&cache), calls_after_asking(&cache)], [1, 1]);

    let entry = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    fs::write(&entry, fs::read_to_string(&entry).unwrap().replace("SIZEOF_INT__ 4", "SIZEOF_INT__ 2"))
        .unwrap();
    assert_eq!([calls_after_asking(&cache), calls_after_asking(&cache)], [2, 2]);

    fixture.write("compiler", &format!("{script}# A new version.\n"));
    assert_eq!(calls_after_asking(&cache), 3);
    assert_eq!(calls_after_asking(&fixture.path("main.c/no-folder-can-be-here")), 4);
    assert!(Toolchain::of_compiler(&fixture.path("absent"), Some(&cache)).is_none());
}
