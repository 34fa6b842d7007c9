//! Which tests a function gets, and what becomes of those that it has. The suite's own inputs are the seeds.

mod apply;
mod choose;
pub mod doubt;
mod features;
mod plan;
mod renames;
mod settle;
mod subject;
mod update;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_change::{Means, Version, analyze, analyze_isolated};
use pathlens_ir::SymbolRef;
use pathlens_report::Limits;
use pathlens_search::{Budget, Seed, Stop};
use pathlens_solver::Cache;

pub use self::apply::carry_out;
pub use self::plan::Plan;
use self::plan::{Step, plan, plan_reproducers};
pub use self::renames::carry_over_renames;
use self::subject::Subject;
pub use self::update::{Skipped, SuiteUpdate, TestChange};
use crate::{Stored, Suite};

/// What to do with a suite.
#[derive(Clone)]
pub struct SuiteRequest {
    /// Other functions' tests are left as they are.
    pub scope: Scope,
    /// Whether a function with many paths gets a test for each too.
    pub all_paths: bool,
    /// Whether the file holds a reproducer for each fault, in place of passing tests.
    pub reproduces_faults: bool,
    /// Inputs whose paths are to have a test.
    pub seeds: Vec<Seed>,
    /// Whether a suite of format 1 counts as up to date while its tests hold. Otherwise it is migrated.
    pub only_checks: bool,
    /// By default, it is that of Ctrl-C.
    pub canceled: Arc<AtomicBool>,
}

impl Default for SuiteRequest {
    fn default() -> Self {
        let canceled = Stop::interruption().clone();
        Self {
            scope: Scope::default(),
            all_paths: false,
            reproduces_faults: false,
            seeds: vec![],
            only_checks: false,
            canceled,
        }
    }
}

/// Which functions an update is for.
#[derive(Clone, Default, PartialEq)]
pub enum Scope {
    /// Those that the settings name, or else all of the file's.
    #[default]
    Settings,
    /// The one of this name.
    Function(String),
    /// Those that have tests.
    Tested,
}

impl Plan {
    /// Explores a function, starting from the user's `samples`, and runs the tests that the suite has for it.
    pub fn for_function(
        version: Version,
        suite: &Suite,
        (samples, limits): (&[Seed], Limits),
        request: &SuiteRequest,
        cache: &Arc<Cache>,
    ) -> Self {
        let (limits, stop) = (&limits, &limits.stop(&request.canceled));
        let budget = &limits.budget;
        let subject_of = |found| Subject::new(version, found, suite, (limits, stop), cache);
        let seeds = [&request.seeds, samples].concat();
        let budget = &Budget { builds_states: false, ..budget.clone() };
        let mut subject = subject_of(analyze(version, &seeds, Means::new(budget, stop, cache)));
        // What keeps every path from having a test may lie in another file, which stubs can stand in for.
        if !request.reproduces_faults && subject.calls_other_files() && !subject.has_writable_path() {
            let isolated =
                subject_of(analyze_isolated(version, Means::new(budget, &limits.again(1.0, stop), cache)));
            if isolated.has_writable_path() {
                subject = isolated;
            }
        }
        let name = &version.program.symbol(version.function).name;
        let tests: Vec<_> =
            suite.tests().iter().enumerate().filter(|(_, test)| test.function == **name).collect();
        let mut plan = match request.reproduces_faults {
            true => plan_reproducers(&subject, &tests),
            false => plan(&subject, &tests, request),
        };
        (plan.function, plan.timed_out) = (Some(version.function), subject.is_late());
        if !request.reproduces_faults && subject.found.exploration.paths.is_empty() && !plan.choice.is_built {
            plan.skipped.push("no path was found that runs to its end".to_owned());
        }
        plan
    }

    /// For the tests of the functions that are gone.
    pub fn for_orphans(suite: &Suite, is_gone: impl Fn(&String) -> bool) -> Self {
        let orphans = suite.tests().iter().enumerate().filter(|(_, test)| is_gone(&test.function));
        let step = |(index, test): (usize, &Stored)| {
            if suite.is_switched_off(&test.function) {
                Step::Unchecked(index, "an `#if` leaves the function out".into())
            } else {
                Step::gone(index, test, "its function is gone")
            }
        };
        Self { steps: orphans.map(step).collect(), ..Self::default() }
    }

    /// One that changes nothing, and says why.
    pub fn skipping(function: SymbolRef, reason: String) -> Self {
        Self { function: Some(function), skipped: vec![reason], ..Self::default() }
    }
}
