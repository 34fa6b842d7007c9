//! Each error points at its place and says what to do, and no text makes the front end fail.

use std::path::Path;

use pathlens_ir::{Definition, Unit, verify};

const HEAP: &str = include_str!("../../../examples/mini/heap.mini");
const TREE: &str = include_str!("../../../examples/mini/tree.mini");
const BRAKE: &str = include_str!("../../../examples/mini/brake.mini");

fn compile(source: &str) -> Unit {
    let (unit, _) = pathlens_mini::compile_with_tests(Path::new("a.mini"), source.into());
    verify(&unit).unwrap_or_else(|error| panic!("{error}\n{source}"));
    unit
}

/// The place of the only error is between `«` and `»`.
#[track_caller]
fn check(marked: &str, advice: &str) {
    let source = marked.replace(['«', '»'], "");
    let [problem] = &compile(&source).problems[..] else {
        panic!("{marked}: {:?}", compile(&source).problems)
    };
    let (start, end) = (problem.span.start as usize, problem.span.end as usize);
    assert_eq!(
        format!("{}«{}»{}", &source[..start], &source[start..end], &source[end..]),
        marked,
        "{}",
        problem.message
    );
    assert!(problem.message.contains(advice), "{marked}: {}", problem.message);
}

#[test]
fn syntax() {
    check("fn f() { let x = «1» }", "expected `;`");
    check("fn f(x: int) { if «x» return; }", "expected `{`");
    check("fn f(x: int) { if x «=» 1 {} }", "write `==`");
    check("fn f() { f(«1»; }", "expected `)`");
    check("fn f() { let x = 1 «+»; }", "expected an expression");
    check("fn f() { «int» x = 1; }", "with `let`");
    check("fn f(«x») {}", "expected `:`");
    check("fn f() «->» {}", "expected a type");
    check("fn f() { for i in «3» {} }", "expected `..`");
    check("fn f() { return«;»\nfn g() {}", "expected `}`");
    check("fn f() {} «}»", "expected `fn`");
    check("fn f() { «/*» }", "close this comment");
    check("«#»include <a.h>\nfn f() {}", "expected `fn`");
}

#[test]
fn names() {
    check("fn f(total: int) -> int { return «totla»; }", "did you mean `total`?");
    check("fn f() { «x» = 1; }", "`let x = 0;`");
    check("fn f() { let x = 1; let «x» = 2; }", "leave out `let`");
    check("fn f() {} fn «f»() {}", "another name");
    check("let a = 1; let «a» = 2;", "another name");
    check("fn f(p: «Pair») {} fn g() { f(1); }", "a record declared above");
    check("fn f() ensures «result» > 0 {}", "the returned value");
    check("fn f(x: int) { assert «old(x)» > 0; }", "belongs in `ensures`");
    check("record P { x: int } fn f(p: P) { p.«y» = 1; }", "it has `x`");
}

#[test]
fn types() {
    check("fn f(x: int) { if «x» {} }", "compare it");
    check("fn f(x: int) -> bool { return «0 < x < 3»; }", "do not chain");
    check("fn f(x: int) -> int { if x > 0 { return 1; } «}»", "return an `int`");
    check("fn f(a: [int; 2]) { f(«[1, 2, 3]»); }", "expected an `[int; 2]`, but this is an `[int; 3]`");
    check("fn f(x: int) { «f()»; }", "takes 1 argument, not 0");
    check("fn f() { let x = «f()»; }", "no result");
    check("record P { x: int, y: int } let p = «P(x: 1)»;", "add `y: …`");
    check("const N = 1; fn f() { «N» = 2; }", "declared with `let`");
    check("fn f() { for i in 0..3 { «i» = 0; } }", "use `while`");
    check("fn f() { «break;» }", "use `return`");
    check("fn f(n: int) { let a = [0; «n»]; }", "known before");
    check("let a = «[0; 99999999999]»;", "limit");
    check("const N = «9223372036854775808»;", "does not fit");
    check("const N = «1 / 0»;", "divides by zero");
    check("fn f(x: int) -> bool requires «f(x)» { return true; }", "one of its own");
}

#[test]
fn an_error_costs_only_its_own_function() {
    let unit = compile("fn a() -> int { if { return 1;\nfn b() -> int { return a(); }\nfn c() { d(); }");
    let is_broken = unit.symbols.iter().map(|it| matches!(it.definition, Definition::Broken { .. }));
    assert_eq!(Vec::from_iter(is_broken), [true, false, true]);
}

#[test]
fn deep_nesting_is_refused() {
    for value in [format!("{}1{}", "(".repeat(5000), ")".repeat(5000)), format!("1{}", " + 1".repeat(5000))] {
        assert!(compile(&format!("const N = {value};")).problems[0].message.contains("nests more than"));
    }
}

#[test]
fn spliced_examples_give_sound_code_or_errors() {
    let mut random = fastrand::Rng::with_seed(8);
    for source in [HEAP, TREE, BRAKE] {
        assert_eq!(compile(source).problems, []);
        let words: Vec<_> = source.split_inclusive([' ', '(', '[', '.', ';']).collect();
        for _ in 0..300 {
            let (mut spliced, at, from) =
                (words.clone(), random.usize(..words.len()), random.usize(..words.len()));
            let end = if random.u8(..8) == 0 { words.len() } else { words.len().min(at + random.usize(..3)) };
            spliced.splice(at..end, words[from..].iter().copied().take(random.usize(..3)));
            compile(&spliced.concat());
        }
    }
}
