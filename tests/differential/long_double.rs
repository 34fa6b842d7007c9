//! Random computations in `long double` must give what `cc` gives, in the x87's format and in binary128.
//!
//! `PATHLENS_SEED` is the seed, and `PATHLENS_CASES` the number of computations.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;

use crate::support::{NO_HURRY, Project, Run, function, items, setting, text};

const PRELUDE: &str =
    "#include <errno.h>\n#include <float.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>
    static unsigned hash(const char *s) { unsigned h = 0; while (*s) h = h * 31 + *s++; return h; }\n";

const OPERATIONS: [&str; 13] = [
    "return A + B;",
    "return A - B;",
    "return A * B;",
    "return A / B;",
    "return (double)A;",
    "return (float)A;",
    "return (A < B) + 2 * (A <= B) + 4 * (A == -B) + 8 * (A != A) + 16 * !A;",
    "return A > -9e18 && A < 9e18 ? (long long)A : 7;",
    "return A > -1 && A < 1.8e19 ? (unsigned long long)A : 7;",
    "__int128 n = (__int128)INTEGER * INTEGER; return n;",
    "unsigned long long n = INTEGER; return n + A;",
    "return __builtin_fpclassify(0, 1, 2, 3, 4, A) + 8 * !!__builtin_signbit(A) + 16 * __builtin_isless(A, 1.0);",
    "struct { char c; long double v[2]; } s = { 1, { A } }, t = s; t.v[1] -= B; return ++t.v[0] * t.v[1];",
];

/// The host's library has only the x87's format.
const CALLS: [&str; 13] = [
    "return copysignl(fabsl(A), B);",
    "return floorl(A);",
    "return ceill(A) - truncl(A);",
    "return roundl(A);",
    "return rintl(A);",
    "return fmodl(A, B);",
    "int e; long double m = frexpl(A, &e); return ldexpl(m, e - 70);",
    "long double whole; return modfl(A, &whole);",
    "errno = 0; long double x = strtold(\"DECIMAL\", 0); return errno ? -x : x;",
    "char s[5000]; snprintf(s, sizeof s, \"%.PLACESLe\", A); return hash(s);",
    "char s[5000]; snprintf(s, sizeof s, \"%.PLACESLg\", A); return hash(s);",
    "char s[5000]; snprintf(s, 99, \"%+9.PLACESLf\", A); return hash(s);",
    "char s[5000]; snprintf(s, 99, \"%.PLACESf %g\", (double)A, (double)B); return hash(s);",
];

#[test]
fn extended() {
    compare("", "-mlong-double-80", &[&OPERATIONS[..], &CALLS].concat());
}

#[test]
fn quad() {
    compare("--target aarch64", "-mlong-double-128", &OPERATIONS);
}

fn decimal(rng: &mut Rng) -> String {
    let exponent = if rng.u8(..4) == 0 { rng.i32(-4990..4950) } else { rng.i32(-25..25) };
    format!("{}.{}e{exponent}", rng.u8(..10), rng.u128(..) >> rng.u8(..128))
}

fn constant(rng: &mut Rng) -> String {
    let magnitude = match rng.u8(..8) {
        0 => ["0.0L", "LDBL_MAX", "LDBL_MIN", "LDBL_EPSILON", "LDBL_TRUE_MIN", "HUGE_VALL"][rng.usize(..6)]
            .into(),
        1 | 2 => format!("({}.0L / 8)", rng.u8(..)),
        3 => format!("{:#x}.{:x}p{}L", rng.u64(..), rng.u128(..), rng.i32(-90..20)),
        4 => format!("{:#x}p{}L", rng.u128(..) >> rng.u8(..128), rng.i32(-16600..-16400)),
        _ => decimal(rng) + "L",
    };
    format!("{}{magnitude}", if rng.bool() { "-" } else { "" })
}

fn compare(target: &str, flag: &str, bodies: &[&str]) {
    let (mut rng, count) =
        (Rng::with_seed(setting("PATHLENS_SEED", 1)), setting("PATHLENS_CASES", 260) as usize);
    let cases: Vec<_> = (0..count)
        .map(|at| {
            let (a, b) = (constant(&mut rng), constant(&mut rng));
            let body = (bodies[at % bodies.len()])
                .replace("DECIMAL", &decimal(&mut rng))
                .replace("PLACES", &rng.u8(..30).saturating_sub(5).to_string())
                .replace("INTEGER", &format!("{}LL", rng.i64(..) >> rng.u8(..60)));
            format!("long double f{at}(void) {{ long double A = {a}; static const long double B = {b}; {body} }}\n")
        })
        .collect();
    let project = Project::new(&[("a.c", &format!("{PRELUDE}{}", cases.concat()))]);
    let report = project.run(&format!("check a.c --format json --timeout {NO_HURRY} {target}")).json();

    let mut checks = String::new();
    for (at, case) in cases.iter().enumerate() {
        let found = function(&report, &format!("f{at}"));
        assert_eq!((text(&found["status"]), items(&found["paths"]).len()), ("complete", 1), "{case}{found}");
        let shown = text(&found["paths"][0]["returns"]);
        let test = match shown {
            "NaN" => "r != r".to_owned(),
            _ => format!("same(r, {}L)", shown.replace("inf", "HUGE_VAL")),
        };
        writeln!(checks, "r = f{at}(); if (!({test})) puts({:?});", format!("{case}is not {shown}")).unwrap();
    }
    let same = "int same(long double a, long double b) { return a == b && !signbit(a) == !signbit(b); }";
    project
        .write("main.c", &format!("#include \"a.c\"\n{same}\nint main(void) {{ long double r;\n{checks}}}"));
    let built = Run::of(Command::new("cc").args(["-w", flag, "main.c", "-lm"]).current_dir(project.path("")));
    assert_eq!(built.status, 0, "{}", built.stderr);
    let native = Run::of(&mut Command::new(project.path("a.out")));
    assert!(native.status == 0 && native.stdout.is_empty(), "{}", native.stdout);
}
