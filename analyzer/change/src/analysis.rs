//! The two ways in: from scratch, and against a baseline.

use std::sync::Arc;
use std::time::Instant;

use pathlens_explore::{Budget, Exploration, Request, Seed, Stop, explore};
use pathlens_ir::{Function, Name, NodeId, Program, SymbolRef};
use pathlens_solver::Cache;

use crate::classify::classify;
use crate::faults::find_new_faults;
use crate::ids::Ids;
use crate::projection::Projector;
use crate::trim::trim;
use crate::{Comparison, ProgramMatch, Renames, Side};

/// The share of the time that the first exploration may take. The rest is for settling what it leaves open.
const FIRST_SHARE: f64 = 0.75;

/// A function in one version of a program.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    pub program: &'a Program,
    pub function: SymbolRef,
}

/// What is known of one version of a function, and the baseline for the next.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// The first test of each path is that path's own.
    pub exploration: Exploration,
    /// One for each path, in order.
    pub ids: Vec<String>,
}

/// Explores a function with no baseline.
pub fn analyze(version: Version, budget: &Budget, stop: &Stop, cache: &Arc<Cache>) -> Analysis {
    let request = Request {
        budget: budget.clone(),
        stop: stop.clone(),
        ..Request::new(version.program, version.function)
    };
    let exploration = explore(&request, cache);
    let mut ids = Ids::avoiding(&[]);
    Analysis { ids: exploration.paths.iter().map(|path| ids.fresh(path)).collect(), exploration }
}

/// Explores the new version with the old tests as seeds, and says what became of each path.
///
/// `baseline` is an analysis of `old`, or of any version with its fingerprint. `programs` matches the
/// programs of `old` and `new`.
pub fn reanalyze(
    old: Version,
    baseline: &Analysis,
    new: Version,
    programs: &ProgramMatch,
    budget: &Budget,
    stop: &Stop,
    cache: &Arc<Cache>,
) -> (Analysis, Comparison) {
    let renames = programs.renames(old.function, new.function);
    let Exploration { paths, faults, .. } = &baseline.exploration;
    let old_tests = paths.iter().map(|path| &path.tests[0]).chain(faults.iter().map(|fault| &fault.test));
    let seeds: Vec<_> = old_tests.map(|test| renames.seed(&test.seed)).collect();
    let edit = Edit {
        versions: [old, new],
        projectors: [Side::Old, Side::New].map(|side| Projector::new(programs, side, &renames)),
        baseline,
        renames: &renames,
        backward: renames.reversed(),
        focus: programs.changed_nodes(new.function),
        budget,
        stop,
        cache,
    };
    let mut request = edit.request(Side::New, &seeds, FIRST_SHARE);
    // A baseline that is over the budget must not leave the edit without its spare paths.
    request.budget.max_paths = budget.max_paths.max(paths.len());
    let (mut analysis, mut comparison) = classify(&edit, explore(&request, cache));
    comparison.is_fault_new = find_new_faults(&edit, &analysis.exploration.faults);
    trim(&mut analysis, &mut comparison, baseline, budget.max_paths);
    (analysis, comparison)
}

impl<'a> Version<'a> {
    pub(crate) fn body(self) -> Option<&'a Function> {
        self.program.function(self.function)
    }
}

/// All that the steps of one comparison share.
pub(crate) struct Edit<'a> {
    versions: [Version<'a>; 2],
    projectors: [Projector<'a>; 2],
    pub(crate) baseline: &'a Analysis,
    /// From the old version to the new.
    pub(crate) renames: &'a Renames,
    pub(crate) backward: Renames,
    focus: Vec<(Name, NodeId)>,
    budget: &'a Budget,
    stop: &'a Stop,
    pub(crate) cache: &'a Arc<Cache>,
}

impl<'a> Edit<'a> {
    pub(crate) fn version(&self, side: Side) -> Version<'a> {
        self.versions[side as usize]
    }

    pub(crate) fn projector(&self, side: Side) -> &Projector<'a> {
        &self.projectors[side as usize]
    }

    pub(crate) fn is_out_of_time(&self) -> bool {
        self.stop.canceled.load(std::sync::atomic::Ordering::Relaxed)
            || self.stop.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A request to explore either version, in a share of the time that is left.
    pub(crate) fn request<'r>(&'r self, side: Side, seeds: &'r [Seed], time_share: f64) -> Request<'r> {
        let (version, now) = (self.version(side), Instant::now());
        let deadline =
            self.stop.deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(time_share));
        Request {
            budget: self.budget.clone(),
            stop: Stop { deadline, ..self.stop.clone() },
            seeds,
            focus: if side == Side::New { &self.focus } else { &[] },
            ..Request::new(version.program, version.function)
        }
    }
}
