//! Bad input: what is reported, where, and how much of the file survives.

use std::path::Path;

use pathlens_c::{Define, Disk, Options, Preprocessor, Toolchain};
use pathlens_ir::Target;

use crate::support::{Fixture, problems, source, texts};

#[track_caller]
fn check(text: &str, tokens: &str, expected: &[&str]) {
    let result = Fixture::new(text).run();
    assert_eq!(problems(&result), expected);
    assert_eq!(texts(&result).join(" "), tokens);
}

#[track_caller]
fn check_refused(text: &str, message: &str) {
    let result = Fixture::new(&text.replacen("USE", "before\n", 1).replacen("END", "\nafter\n", 1)).run();
    let (problems, tokens) = (problems(&result), texts(&result));
    assert!(matches!(&problems[..], [only] if only.contains(message)), "{problems:?}");
    assert!(tokens.len() <= 3 && tokens[0] == "before" && tokens[tokens.len() - 1] == "after", "{tokens:?}");
}

#[test]
fn a_missing_header_is_a_warning() {
    let warning = "1 warning [<no/such.h>] cannot find header `no/such.h`: \
        pass its folder with -I, or list that in compile_flags.txt";
    check("#include <no/such.h>\nx", "x", &[warning]);
}

#[test]
fn an_unterminated_literal_keeps_the_brackets_that_end_its_line() {
    check(
        "if (c == 'a) {\nf(\"b /* c);\n}",
        "if ( c == 'a ) { f ( \"b /* c ) ; }",
        &["1 error ['a] missing closing quote", "2 error [\"b /* c] missing closing quote"],
    );
}

#[test]
fn an_unterminated_comment_or_conditional_names_its_start() {
    check("a\n/* b\nc", "a", &["2 error [/*] this comment has no closing `*/`"]);
    check(
        "#include \"a.h\"\nb\n//- a.h\n#if 0\na",
        "b",
        &["1 error [#if 0] this conditional has no `#endif`"],
    );
}

#[test]
fn an_unterminated_call_costs_nothing_that_follows() {
    let missing = ["3 error [f] missing `)` after the arguments of macro `f`"];
    check("#define f(x) x\n#define N 1\nf(N; f(2) N", "f ( 1 ; 2 1", &missing);
    check("#define f(x) x\n#define N 1\nf(N;\n#undef N\n#define N 2\nf(N)", "f ( 1 ; 2", &missing);
}

#[test]
fn wrong_arguments() {
    check(
        "#define f(a, b) a\n#define id(x) x\nid(f(1)) z",
        "f ( 1 ) z",
        &["3 error [f(1)] macro `f` takes 2 arguments, but is given 1"],
    );
    check(
        "#define f(a, b) a ## b\nf(+, -)",
        "+ -",
        &["2 error [f(+, -)] pasting `+` and `-` makes no token"],
    );
}

#[test]
fn malformed_directives() {
    for (directive, problem) in [
        ("#error don't  do it", "error [#error don't  do it] #error don't  do it"),
        ("#warning old", "warning [#warning old] #warning old"),
        ("#inclde <a.h>", "error [#inclde <a.h>] unknown directive `#inclde`"),
        ("#include <std", "error [<std] expected a header's name, as \"NAME\" or <NAME>"),
        ("#define", "error [#define] expected the name of a macro"),
        ("#define f(a", "error [(] missing `)` after the macro's parameters"),
        ("#define f(a, a)", "error [a] two of the macro's parameters have this name"),
        ("#define f(a) #b", "error [#] `#` must come before a macro parameter"),
        ("#define f(a) a ##", "error [##] `##` needs a token on each side"),
        ("#endif", "error [#endif] `#endif` has no `#if`"),
        ("#line x", "error [#line x] expected a line number"),
        ("#if 1 +\n#endif", "error [#if 1 +] expected an integer at the end of `#if`"),
        ("#if 1.5\n#endif", "error [1.5] expected an integer in `#if`, found `1.5`"),
        ("#if 1 / 0\n#endif", "error [/] division by zero in `#if`"),
        ("#if HAS(x)\n#endif", "error [HAS] `HAS` is not defined as a function-like macro"),
        ("_Pragma(1)", "error [_Pragma(1)] `_Pragma` takes one string literal"),
    ] {
        check(&format!("{directive}\nx"), "x", &[&format!("1 {problem}")]);
    }
}

#[test]
fn bad_flags_are_named() {
    let mut fixture = Fixture::new("x");
    fixture.options.defines = vec![Define::Set("1=2".into())];
    fixture.options.standard = Some("c++17".into());
    assert_eq!(
        problems(&fixture.run()),
        [
            "1 warning [] `-std=c++17` is no known C standard, and is ignored",
            "1 error [] in `-D1=2`: expected the name of a macro",
        ]
    );
}

#[test]
fn limits_refuse_one_use_and_spare_the_rest() {
    let nested = |open: &str, depth| format!("{}1{}", open.repeat(depth), ")".repeat(depth));
    let doubling: String = (0..40).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect();
    check_refused(&format!("{doubling}USE M0 END"), "expands past the limit");
    check_refused(&format!("#define f(x) x\nUSE {} END", nested("f(", 300)), "nest deeper than the limit");
    check_refused(&format!("USE#if {}\n#endif END", nested("(", 100_000)), "nests deeper than the limit");
    check_refused(
        &format!("#define c(x) x##x\n#define d(x) c(x)\nUSE {} END", nested("d(", 40)),
        "makes a token past",
    );
    check_refused(
        "USE#include \"a.h\" END//- a.h\n#include \"a.h\"\n#include \"a.h\"\n",
        "include guard missing",
    );
}

#[test]
fn a_run_that_would_not_end_is_halted() {
    let headers: String =
        (0..30).map(|n| format!("//- {n}.h\n{}", format!("#include \"{}.h\"\n", n + 1).repeat(2))).collect();
    let problems = problems(&Fixture::new(&format!("#include \"0.h\"\n{headers}//- 30.h\n")).run());
    assert!(matches!(&problems[..], [only] if only.ends_with("the rest is not read")), "{problems:?}");
}

#[test]
fn any_text_gives_spans_that_lie_in_it() {
    let pieces: Vec<_> = "\n#define f(x,...) |\n#define g |\n#if |\n#else|\n#endif|\n#include |\n#line |\n#pragma |\n#undef |\
        f|f(|g|x|(|)|,|#|##|__VA_OPT__(|__VA_ARGS__|defined|_Pragma(|__has_include(|__LINE__|<|>|\"|'|\\|\\\n|\r|\n| |\
        /*|*/|//|??/|??=|?|:|%:|1|0x|.|é|→|\\u00e9|L|\0|<iso646.h>"
        .split('|')
        .collect();
    let preprocessor = Preprocessor::new(Toolchain::built_in(Target::x86_64()));
    let mut random = crate::support::Random(1);
    for round in 0..20_000 {
        let text: String = (0..random.below(40)).map(|_| pieces[random.below(pieces.len())]).collect();
        let options = Options { standard: (round % 2 == 0).then(|| "c11".into()), ..Options::default() };
        let result = preprocessor.run(Path::new("<none>/main.c"), text.as_str().into(), &options, &Disk);
        for token in &result.tokens {
            assert!(!source(&result, token.span).is_empty() && !token.text.is_empty(), "{text:?}");
        }
        for span in result.problems.iter().map(|problem| problem.span).chain(result.inactive.iter().copied())
        {
            let range = span.start as usize..span.end as usize;
            assert!(result.files[span.file.index()].text.get(range).is_some(), "{text:?}");
        }
    }
}
