//! Which of a program's functions are analyzed.

use pathlens_ir::{Definition, Program, Span, SymbolRef, Type};

/// The named functions, or with no names those of the main file, in source order.
pub fn chosen_functions(program: &Program, names: &[String]) -> Vec<SymbolRef> {
    let is_chosen = |at: &SymbolRef| {
        let symbol = program.symbol(*at);
        let is_function = matches!(program.main().types.bare(symbol.ty), Type::Function(_));
        let is_wanted = |span: Span| match names {
            [] => span.file.index() == 0,
            names => names.iter().any(|name| **name == *symbol.name),
        };
        is_function && !symbol.name.starts_with('.') && extent(program, *at).is_some_and(is_wanted)
    };
    let mut chosen: Vec<_> = program.symbols_of(0).filter(is_chosen).collect();
    chosen.sort_by_key(|at| extent(program, *at));
    chosen
}

/// The whole definition of a function, even a broken one.
pub fn extent(program: &Program, at: SymbolRef) -> Option<Span> {
    match &program.symbol(at).definition {
        Definition::Function(function) => Some(function.source.span()),
        Definition::Broken { span, .. } => Some(*span),
        Definition::Missing | Definition::Data(_) => None,
    }
}
