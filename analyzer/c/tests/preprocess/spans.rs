//! Where tokens and inactive text are said to be.

use pathlens_c::token::TokenKind;

use crate::support::{Fixture, source};

/// Each token is listed alone if its span holds just its spelling, and else with `@` and what that holds.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let result = Fixture::new(text).run();
    let actual = result.tokens.iter().map(|token| match source(&result, token.span) {
        text if text == &*token.text => text.to_string(),
        text => format!("{}@{text}", token.text),
    });
    assert_eq!(actual.collect::<Vec<_>>(), expected);
}

#[test]
fn a_body_has_the_span_of_the_outermost_use() {
    check("#define neg(x) -x\n#define f(x) neg(x) N\n#define N 1\nf( a )", &["-@f( a )", "a", "1@f( a )"]);
    check("#define neg(x) -x\n#define alias neg\nalias(a)", &["-@alias(a)", "a"]);
    check("#define f(x) #x x##1\nf(a)", &["\"a\"@f(a)", "a1@f(a)"]);
}

#[test]
fn a_use_in_an_argument_keeps_its_own_span() {
    check(
        "#define neg(x) -x\n#define N 1\nneg(N + neg(b))",
        &["-@neg(N + neg(b))", "1@N", "+", "-@neg(b)", "b"],
    );
}

#[test]
fn spans_count_the_bytes_as_written() {
    check("/* é */ \\\r\na\\\r\nb\\\r\n <%", &["ab@a\\\r\nb", "{@<%"]);
}

#[test]
fn only_pack_is_passed_on() {
    let text = "#pragma pack(push, 1)\n#pragma other\n_Pragma(\"pack(pop)\")\n";
    check(text, &["pack(push, 1)@#pragma pack(push, 1)", "pack(pop)@_Pragma(\"pack(pop)\")"]);
    assert!(Fixture::new(text).run().tokens.iter().all(|token| token.kind == TokenKind::Pragma));
}

#[test]
fn inactive_text_is_what_no_inclusion_read() {
    let result = Fixture::new(
        "#include <stdio.h>\n#include \"a.h\"\n#define SECOND\n#include \"a.h\"\n\
         #if 0 // why\na\n#if 1\nb\n#endif\n#elif 1\nc\n#else\nd\n#endif\n\
         //- a.h\n#ifdef SECOND\nlater\n#endif\n#ifdef NEVER\nnever\n#endif\n",
    )
    .run();
    let inactive: Vec<_> = result.inactive.iter().map(|span| source(&result, *span)).collect();
    assert_eq!(inactive, ["a\n#if 1\nb\n#endif\n", "d\n", "never\n"]);
}
