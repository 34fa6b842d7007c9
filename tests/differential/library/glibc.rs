//! Calls each model on seeded arguments, and holds its result, `errno` and the bytes that it wrote against glibc's.
//!
//! `PATHLENS_SEED` gives other arguments.

use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;
use pathlens_exec::concrete::{End, Engine};
use pathlens_ir::Program;
use pathlens_search::{Datum, Request, Seed, explore};
use rayon::prelude::*;

use crate::support::{Project, Run};

const ROUNDS: usize = 20;

const PRELUDE: &str = r#"
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>
struct seen { long long result, extra, error; unsigned char bytes[48]; };
static long long bits(double x) { long long n = -1; if (x == x) memcpy(&n, &x, 8); return n; }
static long long at(const void *p, const char *start) { return p ? (const char *)p - start : -1; }
static unsigned long long digest(struct seen it) {
    unsigned long long sum = (it.result * 31ull + it.extra) * 31 + it.error;
    for (int k = 0; k < 48; k++) sum = sum * 31 + it.bytes[k];
    return sum;
}
static int sign(int x) { return (x > 0) - (x < 0); }
static int by_byte(const void *x, const void *y) { return *(const char *)x - *(const char *)y; }
static int take(char *to, char *block) { if (block) strcpy(to, block); free(block); return 0; }
static int listed(char *to, size_t n, const char *format, ...) {
    va_list rest; va_start(rest, format); int length = vsnprintf(to, n, format, rest); va_end(rest); return length;
}
"#;

/// Names, and an expression in which `@` is each. `b` is a buffer that holds a string, and `x` is checked too.
const CALLS: &[(&str, &str)] = &[
    ("memcpy mempcpy", "at(@(b, \"0123456789\", $n), b)"),
    ("memmove", "at(@(b + $n, b + $n, $n), b)"),
    ("memset memchr", "at(@(b, $c, $n), b)"),
    ("bzero explicit_bzero", "(@(b, $n), 0)"),
    ("memcmp", "sign(@(b, $s \"........\", $n))"),
    ("bcmp", "!@(b, $s \"........\", $n)"),
    ("strlen", "@(b)"),
    ("strnlen", "@(b, $n)"),
    ("wcslen", "@(L\"ab\\x100\" + $n % 4)"),
    ("strcmp strcoll strcasecmp", "sign(@(b, $s))"),
    ("strncmp strncasecmp", "sign(@(b, $s, $n))"),
    ("strcpy stpcpy strcat strstr strcasestr strpbrk", "at(@(b, $s), b)"),
    ("strncpy strncat", "at(@(b, $s, $n), b)"),
    ("strdup", "take(b, @($s))"),
    ("strndup", "take(b, @($s, $n))"),
    ("strchr strrchr strchrnul index rindex", "at(@(b, $c), b)"),
    ("strspn strcspn", "@(b, $s)"),
    ("strtok", "(x = at(@(b, $s), b), at(@(NULL, $s), b))"),
    ("strtok_r", "(x = at(@(b, $s, &p), b), at(@(NULL, $s, &p), b))"),
    ("strsep", "(x = at(@(&p, $s), b), at(p, b))"),
    (
        "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace",
        "(x = !@($C), !(@)($C))",
    ),
    ("isupper isxdigit isascii", "(x = !@($C), !(@)($C))"),
    ("tolower toupper toascii", "(x = @($C), (@)($C))"),
    ("malloc", "(p = @($z), x = !p, free(p), 0)"),
    ("calloc", "(p = @($z, 2), x = p ? p[1] : -1, free(p), 0)"),
    ("realloc", "take(b, @(strdup($s), 20))"),
    ("reallocarray", "(p = @(NULL, $z, 4), x = !p, free(p), 0)"),
    ("aligned_alloc memalign", "(p = @(16, 32), x = !p, free(p), 0)"),
    ("posix_memalign", "(p = NULL, x = @((void **)&p, $n * 4, 8), free(p), 0)"),
    ("atoi atol atoll", "@($N)"),
    ("strtol strtoll strtoul strtoull strtoimax strtoumax", "(strcpy(b, $N), x = @(b, &p, $b), at(p, b))"),
    ("atof", "bits(@($F))"),
    ("strtod strtof", "(strcpy(b, $F), x = bits(@(b, &p)), at(p, b))"),
    ("abs ffs htons htonl ntohs ntohl __builtin_popcount __builtin_parity __builtin_bswap32", "@($i)"),
    ("labs llabs imaxabs ffsl ffsll __builtin_popcountll __builtin_bswap64", "@($l)"),
    ("__builtin_clz __builtin_ctz __builtin_clzll __builtin_ctzl", "@($i | 64)"),
    ("__builtin_add_overflow __builtin_sub_overflow __builtin_mul_overflow", "(x = @($l, $i, &n), n)"),
    ("div ldiv lldiv imaxdiv", "(x = @($i, $i | 2).rem, @($i, $i | 2).quot)"),
    ("sprintf", "@(b, \"$Id|$Ix|$Io\", $i, $i, $i)"),
    ("sprintf", "@(b, \"$Ihhu|$IlX|$Ihi\", $i, $l, $i)"),
    ("sprintf", "@(b, \"%*.*s|%-3c%%\", $n - 4, $n - 1, $s, $c)"),
    ("snprintf listed", "@(b, $n, \"$Ild%s\", $l, $s)"),
    ("snprintf listed", "@(b, 48, \"$Ge $Gg\", $d, $d)"),
    ("snprintf", "@(b, 48, \"$GG $Gf\", $d, $d)"),
    ("asprintf", "(x = @(&p, \"$Iu%s\", $i, $s), take(b, p))"),
    ("sscanf", "@($N, \"%lld%n\", &x, (int *)b)"),
    ("sscanf", "@($M, \"%4i%hhu\", (int *)&x, (unsigned char *)b)"),
    ("sscanf", "@($M, \"%ho %2x\", (unsigned short *)&x, (unsigned *)b)"),
    ("sscanf", "@($s, \"%2s%c\", b, b + 8)"),
    ("sscanf", "@($s, \"%[a-b]%*c%[^,]\", b, b + 16)"),
    ("sscanf", "@($s, \"a %3c\", b)"),
    ("qsort", "(@(b, $n, 1, by_byte), 0)"),
    ("bsearch", "(strcpy(b, \" ,ABab\"), b[9] = $c, at(@(b + 9, b, 6, 1, by_byte), b))"),
    ("isnan isinf isfinite isnormal signbit", "(x = !@((float)$d), !@($d))"),
    ("fpclassify", "@($d)"),
    ("isgreater isgreaterequal isless islessequal islessgreater isunordered", "@($d, $d)"),
    ("lround llround lrint llrint", "@($i / 4.0)"),
    ("frexp frexpf", "(x = bits(@($d, &n)), n)"),
    ("modf", "(x = bits(@($d, &real)), bits(real))"),
    ("ldexp ldexpf scalbn scalbnf", "bits(@($d, $e))"),
];

/// Each of these has a form for `float` too.
const MATH: &[(&str, &str)] = &[
    (
        "fabs sqrt cbrt floor ceil trunc round rint nearbyint sin cos tan asin acos atan sinh cosh tanh",
        "bits(@($d))",
    ),
    ("asinh acosh atanh exp exp2 expm1 log log2 log10 log1p logb erf erfc tgamma", "bits(@($d))"),
    ("copysign pow atan2 hypot fmod remainder fdim nextafter", "bits(@($d, $d))"),
    // C leaves open which zero is the lesser.
    ("fmin fmax", "bits(@($d, $d) + 0.0)"),
];

fn argument(kind: char, random: &mut Rng) -> String {
    let mut one_of = |choices: &str| {
        let choices: Vec<_> = choices.split('|').collect();
        choices[random.usize(..choices.len())].to_owned()
    };
    match kind {
        'n' => one_of("0|1|2|3|4|5|6|8"),
        'z' => one_of("1|24|(size_t)-1|(size_t)1 << 62"),
        'b' => one_of("0|0|2|8|10|16|36"),
        'e' => one_of("0|3|-4|200|-160|5000|-5000|-1074"),
        'c' => one_of("'a'|'b'|'A'|','|' '|0|0xe9|'a' + 256"),
        'C' => random.i32(-1..160).to_string(),
        'i' => one_of("0|1|-1|8|-42|255|4096|65537|2147483647|-2147483647"),
        'l' => one_of("0L|7L|-1L|4294967296L|-123456789012L|9223372036854775807L"),
        's' => format!("\"{}\"", [(); 5].map(|()| one_of("a|a|b|A|,| |\\351|||")).concat()),
        'I' => format!("%{}{}{}", one_of("||-|+| |#|0|#0|+0"), one_of("||1|6"), one_of("||.0|.3")),
        'G' => format!("%{}{}{}", one_of("||-|+| |0"), one_of("||9"), one_of("||.0|.1|.10")),
        'd' => {
            let size = one_of(
                "0.0|0.5|1.0|1.0|2.0|2.5|0.1|30.0|999999.5|1e-5|1e-40|1e-310|1e30|1e308|(double)INFINITY|(double)NAN",
            );
            format!("({}{size})", if size.contains("NAN") { String::new() } else { one_of("||-") })
        }
        'N' => {
            let digits = "|0|7|19|017|0x1F|0Xg|zz|2147483648|9223372036854775808|18446744073709551616";
            format!("\"{}{}{}{}\"", one_of("|| |\\t "), one_of("||-|+"), one_of(digits), one_of("|| 5|.5"))
        }
        // `sscanf` is not followed on a bare `0x`, so no width above cuts a number to one either.
        'M' => argument('N', random).replace("0Xg", "0Xa"),
        'F' => {
            let number = "|.|1|1.|.5|0.1|1e3|1e|1e+|2E-2|1e39|1e999|1e-40|1e-320|1e-999|0e999|inf|INFINITY|infi|nan|nan(1_a)|nan(";
            format!("\"{}{}{}{}\"", one_of("|| "), one_of("||-|+"), one_of(number), one_of("||z|,1"))
        }
        _ => panic!("there is no argument `${kind}`"),
    }
}

fn filled(template: &str, random: &mut Rng) -> String {
    let mut pieces = template.split('$');
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |text, piece| text + &argument(piece.chars().next().unwrap(), random) + &piece[1..])
}

fn bodies() -> Vec<String> {
    let mut random = Rng::with_seed(std::env::var("PATHLENS_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let named = |table: &'static [(&str, &str)], suffix: &'static str| {
        table.iter().flat_map(move |(names, call)| {
            names.split(' ').map(move |name| call.replace('@', &format!("{name}{suffix}")))
        })
    };
    let calls = named(CALLS, "").chain(named(MATH, "")).chain(named(MATH, "f"));
    let templates = calls.map(|call| format!("strcpy(b, $s); seen.result = {call};"));
    templates.flat_map(|template| [(); ROUNDS].map(|()| filled(&template, &mut random))).collect()
}

fn function(index: usize, body: &str) -> String {
    format!(
        "struct seen call{index}(void) {{
            struct seen seen; char *b = (char *)seen.bytes, *p = b; long long x = 0; int n = 0; double real = 0;
            memset(b, '#', 48); errno = 0; {body} seen.extra = x; seen.error = errno; return seen;
        }}
        unsigned long long digest{index}(void) {{ return digest(call{index}()); }}\n"
    )
}

fn native_results(source: &str, count: usize) -> Vec<String> {
    let calls: String = (0..count).map(|index| format!("call{index},")).collect();
    let driver = format!(
        r#"{source}
        struct seen (*const calls[])(void) = {{{calls}}};
        int main(void) {{
            for (int i = 0; i < {count}; i++) {{
                struct seen seen = calls[i]();
                printf("%lld %lld %lld", seen.result, seen.extra, seen.error);
                for (int k = 0; k < 48; k++) printf(" %d", seen.bytes[k]);
                puts("");
            }}
        }}"#
    );
    let project = Project::new(&[("a.c", &driver)]);
    let script = "gcc -w -fno-builtin a.c -lm && ./a.out";
    let run = Run::of(Command::new("sh").args(["-c", script]).current_dir(project.path(".")));
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout.lines().map(str::to_owned).collect()
}

fn modeled_result(program: &Program, index: usize) -> (String, Seed) {
    let found =
        explore(&Request::new(program, program.find(&format!("call{index}")).unwrap()), &Arc::default());
    // Whether an allocation that could succeed does so is an input.
    let Some(test) = found.paths.iter().map(|path| &path.tests[0]).min_by_key(|test| test.inputs.len())
    else {
        let faults: Vec<_> = found.faults.iter().map(|fault| &fault.message).collect();
        return (
            format!("no path: {faults:?} {:?}", found.cuts.first().map(|cut| &cut.reason)),
            Seed::default(),
        );
    };
    let numbers = test.outcome.returned.iter().map(|binding| match &binding.value {
        Datum::Signed(value) => value.to_string(),
        Datum::Unsigned(value) => value.to_string(),
        other => format!("{other:?}"),
    });
    let unmodeled = test.outcome.calls.iter().map(|call| format!("no model of {}", call.callee));
    (numbers.chain(unmodeled).collect::<Vec<_>>().join(" "), test.seed.clone())
}

/// Whether the concrete engine's numbers have the digest that glibc's do.
fn agrees_concretely(program: &Program, index: usize, seed: &Seed, native: &str) -> Result<(), End> {
    let digest = program.find(&format!("digest{index}")).unwrap();
    let mut engine = Engine::new(program, digest, &Default::default(), Default::default()).unwrap();
    let numbers = native.split(' ').map(|it| it.parse::<i64>().unwrap() as u64);
    let expected = numbers.fold(0u64, |sum, it| sum.wrapping_mul(31).wrapping_add(it));
    let end = engine.import(seed).1;
    if end == End::Returned && engine.outcome(end).result == expected { Ok(()) } else { Err(end) }
}

#[test]
fn every_model_does_what_glibc_does() {
    let bodies = bodies();
    let functions: String = bodies.iter().enumerate().map(|(index, body)| function(index, body)).collect();
    let source = format!("{PRELUDE}{functions}");
    let native = native_results(&source, bodies.len());
    assert_eq!(native.len(), bodies.len());
    let program = Program::link(Arc::new(pathlens_c::compile_text(&source)), []);
    let difference = |(index, native): (usize, &String)| {
        let (modeled, seed) = modeled_result(&program, index);
        let [own, real] = [&modeled, native].map(|it| it.trim_end_matches(" 35"));
        let concrete = agrees_concretely(&program, index, &seed, native);
        (own != real || concrete.is_err())
            .then(|| format!("{}\n  model: {own}\n  glibc: {real}\n  concrete: {concrete:?}", bodies[index]))
    };
    let differences: Vec<_> = native.par_iter().enumerate().filter_map(difference).collect();
    assert!(
        differences.is_empty(),
        "{} of {} differ:\n{}",
        differences.len(),
        bodies.len(),
        differences.join("\n")
    );
}
