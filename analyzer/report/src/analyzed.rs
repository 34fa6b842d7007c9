//! What is kept of a function's analysis.

use std::sync::Arc;

use pathlens_change::{Analysis, Version};
use pathlens_ir::{NodeId, Program, SymbolRef};
use pathlens_search::{Decision, Exploration, Test};
use rayon::prelude::*;

use crate::example::{Cues, Example, Tested};

/// Fewer tests are put in words faster than another thread wakes.
const LEAST_PER_THREAD: usize = 512;

/// Findings, and a version that they hold for.
#[derive(Clone, Debug)]
pub struct Analyzed {
    /// The version.
    pub program: Arc<Program>,
    /// The function in it.
    pub function: SymbolRef,
    /// They may come from an earlier version with the same fingerprint.
    pub findings: Arc<Findings>,
}

/// An analysis with its tests already put in words. That takes the types of the program that was
/// explored, which can then be dropped for any later one with the same fingerprint.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The paths, with their ids, and the faults.
    pub analysis: Analysis,
    pub(crate) path_examples: Vec<Arc<Example>>,
    /// For the paths that have a more real input than their own test, in order.
    pub(crate) real_examples: Vec<(usize, Arc<Example>)>,
    pub(crate) fault_examples: Vec<Arc<Example>>,
}

/// The paths of one case. It holds for any version with the same fingerprint.
#[derive(Debug)]
pub(crate) struct Group {
    /// The return, or the call that does not.
    pub(crate) end: NodeId,
    pub(crate) decision: Option<Decision>,
    pub(crate) paths: Vec<usize>,
    /// The one with the shortest input, and its words.
    pub(crate) plainest: (usize, Arc<Example>),
}

impl Findings {
    /// For paths that no report will show.
    pub fn wordless(analysis: Analysis) -> Self {
        Self { analysis, ..Self::default() }
    }

    /// The words for the most real input of a path.
    pub(crate) fn shown(&self, path: usize) -> &Arc<Example> {
        let real = self.real_examples.binary_search_by_key(&path, |(at, _)| *at);
        real.map_or(&self.path_examples[path], |at| &self.real_examples[at].1)
    }
}

impl Analyzed {
    /// For a comparison.
    pub fn version(&self) -> Version<'_> {
        Version { program: &self.program, function: self.function }
    }

    /// What the search found.
    pub fn exploration(&self) -> &Exploration {
        &self.findings.analysis.exploration
    }

    /// `analysis` must come from this very program.
    pub fn new(program: &Arc<Program>, function: SymbolRef, analysis: Analysis) -> Self {
        Self::after(&Findings::default(), program, function, analysis)
    }

    /// The same, where the tests of `earlier` were the seeds. One that has not changed keeps its words.
    pub fn after(
        earlier: &Findings,
        program: &Arc<Program>,
        function: SymbolRef,
        mut analysis: Analysis,
    ) -> Self {
        let with = |test: &Test, text: &str| {
            Example::new(Tested { program, function, test }, Cues { deciding: &[], text })
        };
        let example = |test: &Test| with(test, "");
        let paths = analysis.exploration.paths.par_iter().with_min_len(LEAST_PER_THREAD);
        let (has_same_types, has_same_names) =
            (earlier.analysis.has_types_of(program), Example::has_names_of(program, function));
        let kept = |test: &Test| {
            let at = test.from_seed.filter(|_| has_same_types)?;
            let words = earlier.path_examples.get(at).filter(|it| has_same_names(it))?;
            earlier.analysis.exploration.paths[at].tests[0].is_like(test).then(|| words.clone())
        };
        let path_examples =
            paths.map(|path| kept(&path.tests[0]).unwrap_or_else(|| example(&path.tests[0]))).collect();
        let fault_examples =
            analysis.exploration.faults.iter().map(|fault| with(&fault.test, &fault.message)).collect();
        let mut real_examples = vec![];
        for (at, path) in analysis.exploration.paths.iter_mut().enumerate() {
            let Some(test) = &mut path.real else { continue };
            let is_its = |it: &&(usize, _)| {
                earlier.analysis.exploration.paths[it.0].real.as_ref().is_some_and(|it| it.seed == test.seed)
            };
            let words = match test.is_worded {
                true => earlier.real_examples.iter().find(is_its).map(|it| it.1.clone()),
                false => Some(example(test)),
            };
            real_examples.extend(words.map(|it| (at, it)));
            **test = Test { seed: std::mem::take(&mut test.seed), is_worded: true, ..Test::default() };
        }
        let findings = Arc::new(Findings { analysis, path_examples, real_examples, fault_examples });
        Self { program: program.clone(), function, findings }
    }

    /// The words for a test that was found in this very program.
    pub(crate) fn example(&self, test: &Test) -> Arc<Example> {
        Example::new(Tested { program: &self.program, function: self.function, test }, Cues::default())
    }
}

#[cfg(test)]
mod tests {
    use pathlens_change::{Means, analyze};
    use pathlens_search::{Budget, Stop};

    use super::*;

    fn after(earlier: &Findings, name: &str, other: u32) -> Arc<Findings> {
        let source =
            format!("#define {name} -1\nint f(int x) {{ if (x < 0) return {name}; return {other}; }}");
        let program = Arc::new(Program::link(pathlens_c::compile_text(&source).into(), []));
        let version = Version { program: &program, function: program.find("f").unwrap() };
        let seeds = Vec::from_iter(earlier.analysis.exploration.seeds().cloned());
        let analysis =
            analyze(version, &seeds, Means::new(&Budget::default(), &Stop::default(), &Arc::default()));
        Analyzed::after(earlier, &program, version.function, analysis).findings
    }

    #[test]
    fn a_test_keeps_its_words_until_it_or_a_name_changes() {
        let first = after(&Findings::default(), "BAD", 1);
        let edited = after(&first, "BAD", 2);
        assert!(Arc::ptr_eq(first.shown(0), edited.shown(0)));
        assert_eq!(edited.shown(1).outcome(), "returns 2");
        assert_eq!(after(&edited, "WRONG", 2).shown(0).outcome(), "returns WRONG");
    }
}
