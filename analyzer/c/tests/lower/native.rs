//! A program must print the same whether `cc` builds its source or its IR.

use std::process::Command;

use crate::compile_cleanly;
use crate::translate::translate;

const PRELUDE: &str = r#"
#include <stdio.h>
#define SHOW(e) printf("%d: %s = %lld\n", __LINE__, #e, (long long)(e))
#define REAL(e) printf("%d: %s = %a\n", __LINE__, #e, (double)(e))
#define DUMP(o) dump(__LINE__, &(o), sizeof(o))
static void dump(int line, const void *bytes, unsigned long count) {
    printf("%d:", line);
    for (const unsigned char *at = bytes; count--; at++) printf(" %02x", *at);
    puts("");
}
#line 1
"#;

#[test]
fn integers() {
    check(include_str!("programs/integers.c"));
}

#[test]
fn layouts() {
    check(include_str!("programs/layouts.c"));
}

#[test]
fn initializers() {
    check(include_str!("programs/initializers.c"));
}

#[test]
fn control_flow() {
    check(include_str!("programs/control.c"));
}

#[test]
fn names_and_extensions() {
    check(include_str!("programs/names.c"));
}

#[test]
fn a_real_library() {
    check(include_str!("programs/images.c"));
}

fn check(program: &str) {
    let source = format!("{PRELUDE}{program}");
    let (expected, found) = (run(&source), run(&translate(&compile_cleanly(&source))));
    let differences: Vec<_> = expected.lines().zip(found.lines()).filter(|(a, b)| a != b).collect();
    assert!(differences.is_empty(), "{differences:#?}");
    assert_eq!(expected.lines().count(), found.lines().count());
    assert!(!expected.is_empty());
}

fn run(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (input, program) = (folder.path().join("main.c"), folder.path().join("main"));
    std::fs::write(&input, source).unwrap();
    let built = Command::new("cc").args(["-w", "-o"]).args([&program, &input]).arg("-lm").output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(program).output().unwrap();
    assert!(ran.status.success(), "{}", ran.status);
    String::from_utf8_lossy(&ran.stdout).into_owned()
}
