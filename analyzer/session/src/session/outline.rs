//! What is known of a version before any function runs.

use std::sync::Arc;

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
    /// `None` if the file could not be read.
    pub program: Option<Arc<Program>>,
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
            program: Some(linked.program.clone()),
        }
    }

    /// Whether a byte of the file is in a function's name, or in one of its branch conditions.
    pub fn is_name_or_condition(&self, function: &str, offset: usize) -> bool {
        let Some((program, at)) = self.program.as_ref().and_then(|it| Some((it, it.find(function)?))) else {
            return false;
        };
        let sites = program.function(at).into_iter().flat_map(|body| {
            body.blocks.iter().filter_map(|block| Some(body.source.node(block.terminator.0.site()?).span))
        });
        sites
            .chain([program.symbol(at).span])
            .any(|span| Location::of(program, at, span).bytes.contains(&offset))
    }
}

pub(super) fn has_errors(program: &Program) -> bool {
    program.main().problems.iter().any(|problem| problem.is_error)
}

pub(super) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$'))
}
