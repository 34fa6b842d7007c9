//! What is known of a version before any function runs.

use pathlens_ir::{Definition, Program, Span, SymbolRef, Type};

use crate::describe::note_problems;
use crate::link::Linked;
use crate::{BaselineReport, Location, Problem};

/// A compiled version's problems and functions.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// As in its report.
    pub errors: Vec<Problem>,
    /// As in its report.
    pub warnings: Vec<Problem>,
    /// The name and whole definition of each function that will get a result.
    pub functions: Vec<(String, Location)>,
    /// `None` while there is nothing to compare with.
    pub baseline: Option<BaselineReport>,
}

impl Outline {
    pub(crate) fn new(linked: &Linked, functions: &[SymbolRef]) -> Self {
        let program = &*linked.program;
        let problems = |are_errors: bool| -> Vec<_> {
            let chosen = program.main().problems.iter().filter(|problem| problem.is_error == are_errors);
            let locate = |span| Some(Location::in_unit(program, 0, span));
            chosen
                .map(|problem| Problem { location: locate(problem.span), message: problem.message.clone() })
                .collect()
        };
        let function = |at: &SymbolRef| {
            Some((program.symbol(*at).name.to_string(), Location::of(program, *at, extent(program, *at)?)))
        };
        Self {
            errors: problems(true),
            warnings: [linked.problems.clone(), problems(false), note_problems(program)].concat(),
            functions: functions.iter().filter_map(function).collect(),
            baseline: None,
        }
    }
}

/// The named functions, or with no names those of the main file, in source order.
pub(crate) fn chosen_functions(program: &Program, names: &[String]) -> Vec<SymbolRef> {
    let is_chosen = |at: &SymbolRef| {
        let symbol = program.symbol(*at);
        let is_function = matches!(program.main().types.bare(symbol.ty), Type::Function(_));
        let is_wanted = |span: Span| match names {
            [] => span.file.index() == 0,
            names => names.iter().any(|name| **name == *symbol.name),
        };
        is_function && extent(program, *at).is_some_and(is_wanted)
    };
    let mut chosen: Vec<_> =
        program.main().symbol_ids().map(|id| SymbolRef { unit: 0, id }).filter(is_chosen).collect();
    chosen.sort_by_key(|at| extent(program, *at));
    chosen
}

/// The whole definition of a function, even a broken one.
pub(super) fn extent(program: &Program, at: SymbolRef) -> Option<Span> {
    match &program.symbol(at).definition {
        Definition::Function(function) => Some(function.source.span()),
        Definition::Broken { span, .. } => Some(*span),
        Definition::Missing | Definition::Data(_) => None,
    }
}

pub(super) fn has_errors(program: &Program) -> bool {
    program.main().problems.iter().any(|problem| problem.is_error)
}

pub(super) fn has_errors_in_any_unit(program: &Program) -> bool {
    program.units().iter().flat_map(|unit| &unit.problems).any(|problem| problem.is_error)
}

pub(super) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$'))
}
