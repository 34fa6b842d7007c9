//! One small input for each kind of finding, from the fuzzers or from reading the code.

use crate::checks::{c, suite};

#[test]
fn enums_that_are_each_others_type() {
    c::check(b"enum a; typedef enum a A; typedef enum b : A { X } B; enum a : B { Y }; B x = 1;");
}

#[test]
fn code_on_the_line_of_a_mark() {
    for seed in suite::seeds() {
        let text = String::from_utf8(seed).unwrap();
        let line = |line: &str| match line.contains(" input ") {
            true => line.replace("*/", "*/ ; /* mine */"),
            false => line.to_owned(),
        };
        suite::check(text.split_inclusive('\n').map(line).collect::<String>().as_bytes());
    }
}

#[test]
fn an_attribute_inside_the_argument_of_another() {
    c::check(b"_Alignas(_Alignas(8) int) int x;");
    c::check(br#"void f(int x) { asm("" : : "r"(({ asm("" : : "r"(x)); 1; }))); }"#);
}

#[test]
fn a_value_for_an_empty_type() {
    c::check(b"struct { struct {} a[1ull << 60]; int b; } s = {1};");
    c::check(b"struct { int n; struct {} a[]; } s = {1, 2};");
}

#[test]
fn the_distance_between_empty_rows() {
    c::check(b"void f(int n) { typedef char T[n][0]; char a[(T *)8 - (T *)0]; }");
}

#[test]
fn an_enum_that_grows_after_its_use() {
    for first in ["enum e;", "enum e { A };"] {
        c::check(
            format!("{first} enum e x = 1; enum e f(enum e y) {{ return y; }} enum e {{ B = 1ll << 40 }};")
                .as_bytes(),
        );
    }
}
