//! What is known of a version before any function runs.

use pathlens_ir::{Program, SymbolRef};
use pathlens_project::{Linked, extent};
use pathlens_report::{BaselineReport, Location, Problem};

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
        let function = |at: &SymbolRef| {
            Some((program.symbol(*at).name.to_string(), Location::of(program, *at, extent(program, *at)?)))
        };
        Self {
            errors: linked.errors(),
            warnings: linked.warnings(),
            functions: functions.iter().filter_map(function).collect(),
            baseline: None,
        }
    }
}

pub(super) fn has_errors(program: &Program) -> bool {
    program.main().problems.iter().any(|problem| problem.is_error)
}

pub(super) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$'))
}
