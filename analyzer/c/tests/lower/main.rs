//! The parser, the type checker and the lowering, from source text to verified IR.

mod code;
mod errors;
mod headers;
mod native;
mod notes;
mod promises;
mod revision;
mod sites;
mod symbols;
mod translate;

use pathlens_ir::{Function, Symbol, Unit, verify};

/// Compiles text that may have errors. Its IR must be well formed all the same.
fn compile(text: &str) -> Unit {
    let unit = pathlens_c::compile_text(text);
    verify(&unit).unwrap_or_else(|fault| panic!("{fault}\n{text}"));
    unit
}

fn compile_cleanly(text: &str) -> Unit {
    let unit = compile(text);
    assert_eq!(errors(&unit), [""; 0]);
    unit
}

/// Each as `line: message`.
fn errors(unit: &Unit) -> Vec<String> {
    let errors = unit.problems.iter().filter(|problem| problem.is_error);
    errors.map(|problem| format!("{}: {}", unit.line(problem.span), problem.message)).collect()
}

fn symbol<'u>(unit: &'u Unit, name: &str) -> &'u Symbol {
    unit.symbols.iter().find(|symbol| &*symbol.name == name).unwrap_or_else(|| panic!("no symbol `{name}`"))
}

fn function<'u>(unit: &'u Unit, name: &str) -> &'u Function {
    symbol(unit, name).function().unwrap_or_else(|| panic!("`{name}` is not lowered"))
}
