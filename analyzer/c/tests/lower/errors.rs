//! An error is named and placed, and costs only its own declaration.

use pathlens_ir::Definition;

use crate::{compile, compile_cleanly, errors, function, symbol};

/// `code` starts on line 1, and is followed by a healthy function.
fn check(code: &str, expected: &str) {
    let unit = compile(&format!(
        "int before(void) {{ return 1; }}\n{code}\n\nstatic int\nafter(void) {{\n  return 2;\n}}\n"
    ));
    let (line, message) = expected.split_once(':').unwrap();
    assert_eq!(errors(&unit), [format!("{}:{message}", line.parse::<u32>().unwrap() + 1)], "{code}");
    function(&unit, "before");
    function(&unit, "after");
    assert!(!symbol(&unit, "after").is_public, "{code}");
    if code.contains(" f(") && code.contains(['{', '}']) {
        assert!(matches!(symbol(&unit, "f").definition, Definition::Broken { .. }), "{code}");
    }
}

fn check_body(body: &str, message: &str) {
    check(&format!("int f(int x) {{\n  {body}\n}}"), &format!("2: {message}"));
}

#[test]
fn half_typed_statements() {
    check_body("int y = x\n  return y;", "expected `;`");
    check_body("return x", "expected `;`");
    check_body("if (x > 1 {\n  }", "expected `)`");
    check_body("if x > 1) return 1;", "expected `(`");
    check_body("return f(x));", "expected `;`");
    check_body("return x +;", "expected an expression");
    check_body("if (", "expected an expression");
    check_body("if (x)", "expected a statement");
    check_body("do x++; x--;", "unexpected `x`");
    check_body("x.", "expected a name");
    check_body("int a[3;", "expected `]`");
    check_body("return x ? 1;", "expected `:`");
    check_body("for (x = 0; x < 1) ;", "expected `;`");
    check_body("else x = 1;", "unexpected `else`");
    check_body("return x @ 1;", "unexpected `@`");
    check_body("size y;", "unknown type name `size`");
}

#[test]
fn missing_and_extra_braces() {
    check("int f(int x) {\n  if (x) {\n    return 1;\n  return 0;\n}", "5: expected `}`");
    check(
        "int f(int x) {\n  if (x)\n    return 1;\n  }\n  return 0;\n}",
        "4: this `}` ends the function too early",
    );
    check("int f(int x) {\n  return x;", "2: expected `}`");
    check("int f(int x)\n  return x;\n}", "1: expected `{`");
    check("int f(int x {\n  return x;\n}", "1: expected `)`");
}

#[test]
fn half_typed_declarations() {
    check("int v", "1: expected `;`");
    check("int f(int x)", "1: expected `;`");
    check("int f(", "1: expected `)`");
    check("struct s { int a; }", "1: expected `;`");
    check("struct s {\n  int a;", "2: expected `}`");
    check("int t[] = {1, 2;", "1: expected `}`");
    check("size f(int x) { return 1; }", "1: unknown type name `size`");
    check("int f(size *x) { return 1; }", "1: unknown type name `size`");
}

#[test]
fn type_errors() {
    check_body("return y;", "`y` is not declared");
    check_body("return *x;", "expected a pointer, found `int`");
    check_body("struct s { int a; } s; return s.b;", "`struct s` has no member `b`");
    check_body("struct s { int a; } s; return s;", "cannot convert `struct s` to `int`");
    check_body("return f(1, 2);", "expected 1 argument, found 2");
    check_body("x + 1 = 2;", "this cannot be assigned to");
    check_body("int x;", "`x` is declared twice");
    check_body("goto end;", "there is no label `end`");
    check_body("break;", "`break` is outside a loop");
    check_body("switch (x) { case 1: case 0 ... 2: ; }", "another `case` has this value");
    check_body("static int s = x;", "expected a constant");
    check_body("char a[1ull << 63];", "this type is too large: the limit is 9223372036854775807 bytes");
    check("long f(void);\nint f(void) { return 1; }", "2: `f` was declared as `long (void)`");
    check("struct s x;", "1: `struct s` is an incomplete type");
    check("_Static_assert(0, \"no\");", "1: static assertion failed: \"no\"");
}

#[test]
fn a_broken_function_keeps_its_type() {
    let unit = compile("char *f(long n) { return n +; }\nchar g(void) { return *f(1); }");
    assert_eq!(unit.types.declare(symbol(&unit, "f").ty, "f").unwrap(), "char *f(long)");
    function(&unit, "g");
}

#[test]
fn nesting_is_bounded() {
    for (open, close) in
        [("(", ")"), ("-(", ")"), ("x + ", ""), ("x ? 1 : ", ""), ("f(", ")"), ("({ ", "; })"), ("x = ", "")]
    {
        let body = |depth: usize| format!("return {}x{};", open.repeat(depth), close.repeat(depth));
        compile_cleanly(&format!("int f(int x) {{ {} }}", body(600)));
        check_body(&body(20_000), "this is nested more than 2000 levels deep");
    }
    compile_cleanly(&format!("int f(int x) {{ {} return 0; }}", "if (x) x++; else ".repeat(1900)));
    check_body(&format!("int {}p;", "*".repeat(300)), "this type is nested more than 200 levels deep");
}

/// Any one word left out, or the text cut after it, gives well-formed IR and no panic.
#[test]
fn every_small_slip_is_survived() {
    let words: Vec<_> =
        include_str!("programs/names.c").split_inclusive([' ', '(', ')', ';', '{', '}']).collect();
    for at in (0..words.len()).step_by(2) {
        for text in [words[..at].concat(), words[..at].concat() + &words[at + 1..].concat()] {
            let unit = compile(&text);
            assert!(!errors(&unit).iter().any(|error| error.contains("a bug")), "{text}");
        }
    }
}
