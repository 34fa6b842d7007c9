//! Tokens, macros and conditions.

use pathlens_c::Define;

use crate::support::{Fixture, Random, check};

const STRINGIFY: &str = "#define S_(...) #__VA_ARGS__\n#define S(...) S_(__VA_ARGS__)\n";

#[test]
fn tokens() {
    check(
        "a+++++b x<<=1>>=2 ...  .. . 1..2 1e+3 0x1p-2 0xe+1 .5f a->b p-->q L'x' u8\"s\" U\"t\" u8x a$b @ `\n",
    );
    check("<: :> <% %>\n%:define CAT(a, b) a %:%: b\n%:define STR(a) %:a\nCAT(x, y) STR(<: %>)\n");
    check("#define größe 1\ngr\\u00f6\\U000000dfe größe 日本 \"é // /*\" '\"' \"\\\"\" '\\''\n");
    check("a/**/b /* * / **/ c // d \\\n still\ne /*/ f */ g /\\\n* h *\\\n/ i\n");
}

#[test]
fn splices_and_line_endings() {
    let text = "#def\\\nine A\\\nB 1 \\  \n + 2\nAB \"x\\\ny\" +\\\n= 1\\\n2 \\\n\\\nz __LINE__\n#if 0\na \\\n#else\n#endif\nend";
    ["\n", "\r\n", "\r"].iter().for_each(|ending| check(&text.replace('\n', ending)));
}

#[test]
fn trigraphs_only_in_iso_modes() {
    let mut fixture = Fixture::new("??=define A ??( ??/\n ??) ??!??! \"??-\" ???\nA // ??/\nb\n");
    fixture.check();
    fixture.options.standard = Some("c11".into());
    fixture.check();
}

#[test]
fn rescanning_and_painting() {
    check("#define a a b\n#define b a c\na b\n#define id(x) x\nid(id)(1) id(id(a)) id(id(id))(2)\n");
    check(
        "#define p(x) x q\n#define q(x) p(x)\np(1)(2)(3)(4)\n#define open id(open\n#define id(x) x\nopen)\n",
    );
    check("#define E\n#define L (\n#define f(x) [x]\nf E (1) f L 2) f\n(3) f\n#define Z\n(4) f");
    check(
        "#define NOTHING()\n#define LATER(m) m NOTHING()\n#define AGAIN(...) __VA_ARGS__\n\
         #define LOOP(n) n LATER(LOOP_)()(n + 1)\n#define LOOP_() LOOP\nAGAIN(AGAIN(LOOP(0)))\n",
    );
    check(
        "#define two(a, b) <a|b>\n#define PAIR 1, 2\n#define call(x) two(x)\ntwo(,) two((,),[) call(PAIR)\n",
    );
}

#[test]
fn stringifying() {
    let macros = "#define E\n#define f(x) a x\n#define g(x) [x]\n#define h(x, y) x y+ x\n#define N  n\n";
    let uses = r#"S_(  a   b
        c/**/d ) S_("q\n" '\'' \n) S_() S_(,) S(a E b) S(a E+b) S(f()b) S(g( 1 )) S(h(,)z) S(-N) S(+ N) S(E N)
        S(g(N E)) S(g(E N)) S(g(f()))"#;
    check(&format!("{STRINGIFY}{macros}{uses}\n"));
}

#[test]
fn pasting() {
    check(
        "#define C(a, b) a ## b\n#define C3(a, b, c) a ## b ## c\n#define xy done\n#define x no\n\
         C(x, y) C(, x) C(x, ) C(,) C(<<, =) C(1, e) C3(1, e, +) C(L, \"s\") C(a b, c d) C3(,,z) C3(a,,c) C(C, )(1, 2)\n\
         #define OBJECT p ## q # r\nOBJECT\n#define W(s) L ## #s\nW(wide)\n#define H # ## #\n[H]\n",
    );
}

#[test]
fn variadics() {
    let mut fixture = Fixture::new(
        "#define E\n#define a(f, ...) p(f, ## __VA_ARGS__)\n#define b(...) p(0, ## __VA_ARGS__)\n\
         #define c(f, rest...) p(f, ##rest) #rest\n\
         a(1) a(1,) a(1, 2, 3) a(1, E) a(1, a(2)) b() b(1) b(E) c(1) c(1, 2 , 3)\n",
    );
    fixture.check();
    fixture.options.standard = Some("c11".into());
    fixture.check();
}

#[test]
fn optional_tokens() {
    check(
        "#define E\n#define a(x, ...) f(x __VA_OPT__(,) __VA_ARGS__)\n#define b(x, ...) x ## __VA_OPT__(y (z)) ## 1\n\
         #define c(x, ...) #__VA_OPT__(x ## x  x)\n#define d(x, ...) __VA_OPT__(x x) ## e __VA_OPT__()\n\
         a(1) a(1,) a(1, E) a(1, 2, 3) b(p) c(q) c(q, 1) c(, 1) d(r, 1) d(, 1) d(r)\n",
    );
}

#[test]
fn directives_among_arguments() {
    check(
        "#define f(a, b) a b\nf(1,\n#ifdef X\ng(2\n#else\nh(3\n#endif\n))\nf(Y,\n#define Y 4\n#undef f\n5) f(1)\n",
    );
}

#[test]
fn arithmetic() {
    let conditions = "-1 < 0u; -1 < 0; 1 << 63 < 0; -8 >> 1 == -4; 1 << -1; -1 >> 70; 1u << 64; 7 / -2 == -3; \
        -7 % 2 == -1; 0 && 1 / 0; 1 || 1 % 0; 1 ? 2 : 1 / 0; (0 ? 1u : -1) > 0; 0 ? 0 : 0 ? 0 : 3; (1, 0); \
        0xffffffffffffffff == -1; 0x8000000000000000 > 0; ~0u == 18446744073709551615u; 010 + 0b11 == 11; \
        'a' == 97; '\\377' < 0; 'ab' == 0x6162; L'\\xff' == 255; u'a' - 98 < 0; nothing; !nothing; true; \
        1 + 2 * 3 == 7; 1 | 2 ^ 3 & 4; 2 > 1 > 0; - - 1; !!5 == 1; (-9223372036854775807 - 1) / -1; 5 - 2 - 3; \
        defined A; defined(B); D; !defined A + 1; defined __has_include; defined _Pragma; F(A) == 1";
    let tests = conditions
        .split("; ")
        .enumerate()
        .map(|(n, test)| format!("#if {test}\nyes{n}\n#else\nno{n}\n#endif\n"));
    check(&format!(
        "#define A 1\n#define D defined(A) && defined A\n#define F(x) x\n{}",
        tests.collect::<String>()
    ));
}

#[test]
fn skipped_groups() {
    check(
        "#if 0\ndon't /* \n#bogus\n#if 1 / 0\n#else\n#endif\n\"/*\"\n/*\n#else\n*/\n#elifdef X\na\n\
         /* c */ # /* d */ elifndef X\nb\n#elif 1 / 0\nc\n#else\nd\n#endif\n#\n",
    );
}

#[test]
fn positions_and_counters() {
    check(
        "#define L __LINE__\n#define f(x) x __LINE__\nL __FILE__ __COUNTER__ __COUNTER__ __DATE__ __TIME__\n\
         f(\n__LINE__\n)\n#define twice(x) x x\ntwice(__COUNTER__)\n#line 100\nL\n#line L \"a\\\\b.c\"\nL __FILE__\n\
         # 7 \"c.c\"\nL __FILE__ __BASE_FILE__\n",
    );
}

#[test]
fn pragmas() {
    check(
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#define A 2\nA _Pragma(\"pop_macro(\\\"A\\\")\") A\n\
         #pragma pop_macro(\"A\")\n#define DO(x) _Pragma(#x)\nA DO(GCC diagnostic push) b\n#pragma unknown\n",
    );
}

#[test]
fn feature_tests() {
    let attributes =
        "packed __aligned__ fallthrough nodiscard deprecated maybe_unused noreturn gnu::cold nonsense";
    let builtins =
        "__builtin_expect __builtin_add_overflow __builtin_memcpy memcpy __atomic_load_n __builtin_nonsense";
    let ask = |operator, names: &str| {
        names.split(' ').map(|name| format!("{operator}({name})\n")).collect::<String>()
    };
    // The values are dates, which differ between versions of GCC.
    let answers = [ask("__has_attribute", attributes), ask("__has_builtin", builtins)].concat()
        + &ask("__has_c_attribute", "packed nodiscard gnu::packed");
    check(
        &answers.lines().map(|answer| format!("#if {answer}\nyes\n#else\nno\n#endif\n")).collect::<String>(),
    );
}

#[test]
fn command_line_macros() {
    let mut fixture = Fixture::new("A B C F(2) G linux\n");
    let set = ["A", "B=", "C=x=y", "F(n)=n+n", "G=1"].map(|text| Define::Set(text.into()));
    fixture.options.defines =
        set.into_iter().chain(["G", "linux"].map(|name| Define::Unset(name.into()))).collect();
    fixture.check();
}

#[test]
fn random_macros() {
    let mut random = Random(2);
    let mut text = String::from(STRINGIFY);
    for _ in 0..1500 {
        text += "#undef A\n#undef B\n#undef F\n#undef G\n";
        for (head, atoms) in
            [("A", ""), ("B", ""), ("F(x)", "x,x,x,k##x"), ("G(x, ...)", "x,__VA_ARGS__,__VA_OPT__(x A)")]
        {
            text += &format!("#define {head} {}\n", random_tokens(&mut random, atoms, 2));
        }
        let tokens = random_tokens(&mut random, "", 3);
        text += &format!("{tokens};\n");
    }
    check(&text);
}

/// Balanced tokens with no outer comma, so that every call among them is valid.
fn random_tokens(random: &mut Random, extra: &str, depth: usize) -> String {
    let atoms: Vec<_> = ["A", "B", "F", "G", "y"].into_iter().chain(extra.split_terminator(',')).collect();
    let pieces = (0..random.below(4)).map(|_| match random.below(if depth == 0 { 1 } else { 2 }) {
        0 => atoms[random.below(atoms.len())].to_string(),
        _ => format!("{}(z {})", ["F", "G", ""][random.below(3)], random_tokens(random, extra, depth - 1)),
    });
    pieces.collect::<Vec<_>>().join(" ")
}
