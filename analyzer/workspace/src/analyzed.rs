//! What is kept of a function's analysis.

use std::sync::Arc;

use pathlens_change::{Analysis, Version};
use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Exploration, Test};
use rayon::prelude::*;

use crate::Example;

/// Fewer tests are put in words faster than another thread wakes.
const LEAST_PER_THREAD: usize = 512;

/// Findings, and a version that they hold for.
#[derive(Clone, Debug)]
pub(crate) struct Analyzed {
    pub(crate) program: Arc<Program>,
    pub(crate) function: SymbolRef,
    pub(crate) findings: Arc<Findings>,
}

/// An analysis with its tests already put in words. That takes the types of the program that was
/// explored, which can then be dropped for any later one with the same fingerprint.
#[derive(Debug)]
pub(crate) struct Findings {
    pub(crate) analysis: Analysis,
    pub(crate) path_examples: Vec<Arc<Example>>,
    pub(crate) fault_examples: Vec<Arc<Example>>,
}

impl Analyzed {
    pub(crate) fn version(&self) -> Version<'_> {
        Version { program: &self.program, function: self.function }
    }

    pub(crate) fn exploration(&self) -> &Exploration {
        &self.findings.analysis.exploration
    }

    /// `analysis` must come from this very program.
    pub(crate) fn new(program: &Arc<Program>, function: SymbolRef, analysis: Analysis) -> Self {
        let example = |test: &Test| Example::new(program, &program.symbol(function).name, test);
        let path_examples = analysis
            .exploration
            .paths
            .par_iter()
            .with_min_len(LEAST_PER_THREAD)
            .map(|path| example(&path.tests[0]))
            .collect();
        let fault_examples = analysis.exploration.faults.iter().map(|fault| example(&fault.test)).collect();
        Self {
            program: program.clone(),
            function,
            findings: Arc::new(Findings { analysis, path_examples, fault_examples }),
        }
    }

    /// The words for a test that was found in this very program.
    pub(crate) fn example(&self, test: &Test) -> Arc<Example> {
        Example::new(&self.program, &self.program.symbol(self.function).name, test)
    }
}
