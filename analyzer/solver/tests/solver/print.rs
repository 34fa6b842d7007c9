use std::fmt::Write;
use std::process::Command;

use pathlens_solver::{Notation, Printer, Term, Terms};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};

#[track_caller]
fn check(condition: &str, shown: &str) {
    let mut fixture = Fixture::default();
    let condition = fixture.condition(condition);
    assert_eq!(fixture.printer.conjunction(&fixture.terms, &[condition]), shown);
}

#[test]
fn conditions_read_as_a_programmer_writes_them() {
    check("x >= y && z <= x && y >= z", "x >= y && x >= z && y >= z");
    check("97 == c && d != 0", r"c == 'a' && d != '\0'");
    check("flags & 128", "(flags & 0x80) != 0");
    check("n - 1 > 0", "n - 1 > 0");
    check("s + t <= x * 2", "s + t <= x * 2");
    check("x - 48 <u 10", "(unsigned)(x - 48) < 10");
    check("x > 0 && (y < 0 || y > 9)", "x > 0 && (y < 0 || y > 9)");
    check("1", "1");
}

#[test]
fn implied_bounds_are_dropped() {
    check("n > 0 && n > 1 && n <= 2", "n == 2");
    check("n > 0 && x < y && n > 5 && n != 3 && n != 7", "x < y && n > 5 && n != 7");
    check("x != y && z > 0 && y >= x", "x < y && z > 0");
    check("x <= y && x >= y", "x == y");
    check("c != 32 && c != 9 && c == 45", "c == '-'");
}

#[test]
fn truths_and_enumerators_go_by_name() {
    let (mut terms, mut printer) = (Terms::default(), Printer::default());
    let (is_null, color) = (terms.variable("p?", 1, false, 0), terms.variable("color", 32, false, 0));
    printer.declare(is_null, "p->next == NULL", Notation::Truth);
    printer.declare(color, "color", Notation::Enum { signed: false, names: vec![("RED".into(), 2)] });
    let red = terms.constant(32, 2);
    let conditions = [terms.not(terms.term_of(is_null)), terms.eq(red, terms.term_of(color))];
    assert_eq!(printer.conjunction(&terms, &conditions), "p->next != NULL && color == RED");
}

#[test]
fn random_conditions_mean_the_same_to_cc() {
    let widths: [&[u32]; 4] = [&[8, 32], &[8, 16, 32, 64], &[1, 32, 64], &[8, 64, 128]];
    let (mut source, mut calls) = ("#include <math.h>\n#include <stdio.h>\n".to_owned(), String::new());
    for seed in seeds(500) {
        let mut random = Generator::new(seed, widths[seed as usize % widths.len()]);
        (random.is_defined, random.has_floats) = (true, seed % 7 == 0);
        let depths = if seed % 3 == 0 { &[0, 0, 0][..] } else { &[2] };
        let conditions: Vec<Term> =
            depths.iter().map(|&depth| random.condition(depth).build(&mut random.terms)).collect();
        let mut printer = Printer::default();
        let parameters: Vec<String> = random
            .variables
            .iter()
            .map(|&(var, bits, signed)| {
                let (name, signed) = (random.terms.name(var), signed && bits > 1);
                printer.declare(
                    var,
                    name,
                    if bits == 8 {
                        Notation::Char { signed }
                    } else if signed {
                        Notation::Signed
                    } else {
                        Notation::Unsigned
                    },
                );
                format!("{} {name}", c_type(bits, signed))
            })
            .collect();
        let text = printer.conjunction(&random.terms, &conditions);
        if text.contains('…') {
            continue;
        }
        let (mut rows, count) = (String::new(), parameters.len());
        for _ in 0..16 {
            let (model, terms) = (random.model(), &random.terms);
            let holds = u8::from(conditions.iter().all(|&t| terms.eval(t, &model) == 1));
            let values = random.variables.iter().map(|variable| model.get(terms, variable.0));
            let values: String =
                values.map(|v| format!("(unsigned __int128){}u << 64 | {}u, ", v >> 64, v as u64)).collect();
            write!(rows, "{{{values}{holds}}},").unwrap();
        }
        let arguments: Vec<String> = (0..count).map(|i| format!("r{seed}[i][{i}]")).collect();
        writeln!(source, "static int f{seed}({}) {{ return {text}; }}", parameters.join(", ")).unwrap();
        writeln!(source, "static unsigned __int128 r{seed}[][5] = {{{rows}}};").unwrap();
        writeln!(
            calls,
            "if (f{seed}({}) != r{seed}[i][{count}]) puts({:?});",
            arguments.join(", "),
            format!("{parameters:?}: {text}")
        )
        .unwrap();
    }
    assert!(calls.lines().count() as u64 > seeds(400).end);
    assert_eq!(run(&format!("{source}int main(void) {{ for (int i = 0; i < 16; i++) {{ {calls} }} }}")), "");
}

fn c_type(bits: u32, signed: bool) -> String {
    let name = match bits {
        1 => return "_Bool".to_owned(),
        8 => "char",
        16 => "short",
        32 => "int",
        64 => "long long",
        _ => "__int128",
    };
    format!("{} {name}", if signed { "signed" } else { "unsigned" })
}

fn run(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), source).unwrap();
    let arguments = ["-w", "-fwrapv", "-ffp-contract=off", "main.c", "-lm", "-o", "main"];
    let built = Command::new("cc").args(arguments).current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(folder.path().join("main")).output().unwrap();
    assert!(ran.status.success());
    String::from_utf8(ran.stdout).unwrap()
}
