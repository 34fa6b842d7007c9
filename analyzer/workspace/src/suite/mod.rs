//! Writes a source file's tests, and brings them up to date. The suite's own inputs are the seeds.

mod affected;
mod apply;
mod choose;
mod doubt;
mod framework;
mod plan;
mod subject;
mod update;
mod verify;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use framework::TEST_FOLDERS;
use pathlens_change::{Analysis, Means, Version, analyze, analyze_isolated};
use pathlens_ir::SymbolRef;
use pathlens_search::{Seed, Stop};
use pathlens_testgen::{Destination, Stored, Suite};

use self::apply::carry_out;
pub(crate) use self::framework::framework;
use self::plan::{Plan, Step, plan, plan_reproducers};
use self::subject::Subject;
pub use self::update::{Skipped, SuiteUpdate, TestChange};
use self::verify::Verifier;
use crate::language::open_suite;
use crate::link::Linked;
use crate::session::chosen_functions;
use crate::test_at::require_no_error;
use crate::threads::on_large_stack;
use crate::{Analyzer, FileReport, NoTest, Outline, Snapshot, identity, is_interrupted};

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
    /// By default, it is raised by [`crate::interrupt`].
    pub canceled: Arc<AtomicBool>,
}

impl Default for SuiteRequest {
    fn default() -> Self {
        let canceled = Stop::interruption().clone();
        Self { scope: Scope::default(), all_paths: false, reproduces_faults: false, seeds: vec![], canceled }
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

impl Analyzer {
    /// What would bring a test file, whose text is `existing`, up to date with a source. Nothing is written.
    pub fn update_suite(
        &self,
        (source, text): (&Path, Arc<str>),
        (test_file, existing): (&Path, &str),
        snapshot: &Snapshot,
        request: &SuiteRequest,
    ) -> Result<SuiteUpdate, NoTest> {
        let linked = self.link(&identity(source), text, snapshot)?;
        on_large_stack(|| self.update(&linked, test_file, existing, request)).map_err(NoTest::Internal)?
    }

    /// The errors and warnings that `check` gives for a source, with no function.
    pub fn source_problems(&self, source: &Path) -> Result<FileReport, crate::Error> {
        let linked = self.link(source, crate::read(source)?, &Snapshot::default())?;
        let Outline { errors, warnings, .. } = Outline::new(&linked, &[]);
        Ok(FileReport { path: source.display().to_string(), errors, warnings, ..FileReport::default() })
    }

    /// What would give a test file a test that reaches a line of a source on disk.
    pub fn add_test_at_line(
        &self,
        (source, line): (&Path, u32),
        (test_file, existing): (&Path, &str),
    ) -> Result<SuiteUpdate, NoTest> {
        let (test, mut update) = (self.test_at_line(source, line)?, SuiteUpdate::default());
        let verifier =
            test.with_suite(test_file, existing, |suite| Ok(Verifier::new(&suite, test_file, existing)))?;
        match test.insertions(test_file, existing) {
            Err(NoTest::AlreadyThere(_)) => update.tests.kept = 1,
            insertions => {
                update.edits = insertions?.into_iter().map(|(at, text)| (at..at, text)).collect();
                update.tests.added = 1;
            }
        }
        Ok(SuiteUpdate { obstacle: verifier.obstacle(&update.edits)?, ..update })
    }

    fn update(
        &self,
        linked: &Linked,
        test_file: &Path,
        existing: &str,
        request: &SuiteRequest,
    ) -> Result<SuiteUpdate, NoTest> {
        let program = &*linked.program;
        require_no_error(program)?;
        let (framework, own_flags) = framework(linked, test_file, existing);
        if let Some(wanted) = linked.settings.framework.filter(|wanted| *wanted != framework) {
            return Err(NoTest::OtherFramework(framework.name(), wanted.name()));
        }
        let flags = [linked.test_flags().map_err(NoTest::CannotBuild)?, own_flags].concat();
        let destination =
            Destination { test_file, source_file: &program.main().files[0].path, flags: &flags };
        let mut suite = open_suite(program, destination, existing, framework)?;
        let mut update = SuiteUpdate { command: suite.command(), ..SuiteUpdate::default() };
        if let Some(reason) = doubt::of_everything(program).filter(|_| !suite.tests().is_empty()) {
            update.tests.unchecked = suite.tests().len();
            return Ok(SuiteUpdate {
                obstacle: Some(format!("the tests are left as they are: {reason}")),
                ..update
            });
        }

        let named = match &request.scope {
            Scope::Function(name) => std::slice::from_ref(name),
            _ => &linked.settings.functions[..],
        };
        let tested: Vec<_> = suite.tests().iter().map(|test| test.function.clone()).collect();
        let mut functions =
            if request.scope == Scope::Tested { vec![] } else { chosen_functions(program, named) };
        if let Some(name) = named
            .iter()
            .find(|name| {
                functions.iter().all(|at| *program.symbol(*at).name != ***name) && !tested.contains(name)
            })
            .filter(|_| request.scope != Scope::Tested)
        {
            return Err(NoTest::NoSuchFunction(name.clone()));
        }
        let is_whole = named.is_empty() || request.scope == Scope::Tested;
        let others = if is_whole && !tested.is_empty() { chosen_functions(program, &tested) } else { vec![] };
        functions.extend(Vec::from_iter(others.into_iter().filter(|at| !functions.contains(at))));

        let (mut plans, indices) = (BTreeMap::new(), Vec::from_iter(0..functions.len()));
        let tell = |done| self.tell_progress(&program.main().files[0].path, done, functions.len());
        tell(0);
        // A plan that Ctrl-C cut short could remove good tests, so those functions are left as they are.
        let work = |index: &usize| {
            Some(self.plan_function(linked, &suite, functions[*index], request)).filter(|_| !is_interrupted())
        };
        self.pool().run(usize::MAX, indices.iter().take_while(|_| !is_interrupted()), work, |index, plan| {
            plans.extend(plan.transpose().map(|plan| (*index, plan)));
            tell(plans.len());
        });
        if request.canceled.load(Ordering::Relaxed) && !is_interrupted() {
            return Err(NoTest::Internal("the request was canceled".into()));
        }
        let is_gone = |name: &String| {
            (is_whole || named.contains(name))
                && functions.iter().all(|at| *program.symbol(*at).name != **name)
        };
        let orphans = suite.tests().iter().enumerate().filter(|(_, test)| is_gone(&test.function));
        let step = |(index, test): (usize, &Stored)| {
            if suite.is_switched_off(&test.function) {
                Step::Unchecked(index, "an `#if` leaves the function out".into())
            } else {
                Step::gone(index, test, "its function is gone")
            }
        };
        let orphans = Plan { steps: orphans.map(step).collect(), ..Plan::default() };
        carry_out(&mut suite, linked, None, orphans, &mut update);
        for (index, plan) in plans {
            let failed =
                |cause| Plan { skipped: vec![format!("an internal error: {cause}")], ..Plan::default() };
            carry_out(&mut suite, linked, Some(functions[index]), plan.unwrap_or_else(failed), &mut update);
        }
        let verifier = Verifier::new(&suite, test_file, existing);
        update.edits = suite.edits(true);
        let doubt = doubt::of_removals(program).filter(|_| update.tests.unchecked > 0);
        update.obstacle = match doubt {
            Some(reason) => Some(format!("no test is removed: {reason}")),
            None => verifier.obstacle(&update.edits)?,
        };
        Ok(update)
    }

    fn plan_function(
        &self,
        linked: &Linked,
        suite: &Suite,
        function: SymbolRef,
        request: &SuiteRequest,
    ) -> Plan {
        let samples = linked.samples.get(linked.program.key(function)).cloned().unwrap_or_default();
        let (settings, canceled, cache) =
            (&samples.settings(&linked.settings), &request.canceled, self.cache());
        let (version, name) =
            (Version { program: &linked.program, function }, &linked.program.symbol(function).name);
        let (budget, stop) = (settings.budget(), || settings.stop(1.0, canceled));
        let subject_of = |found: Analysis| {
            let listed = found.exploration.paths.iter().map(choose::identity).zip(0..).collect();
            Subject { version, found, suite, settings, cache, canceled, listed }
        };
        let mut subject = subject_of(analyze(
            version,
            &[&request.seeds[..], &samples.seeds].concat(),
            Means::new(&budget, &stop(), cache),
        ));
        // What keeps every path from having a test may lie in another file, which stubs can stand in for.
        if !request.reproduces_faults && subject.calls_other_files() && !subject.has_writable_path() {
            let isolated = subject_of(analyze_isolated(version, Means::new(&budget, &stop(), cache)));
            if isolated.has_writable_path() {
                subject = isolated;
            }
        }
        let tests: Vec<_> =
            suite.tests().iter().enumerate().filter(|(_, test)| test.function == **name).collect();
        if request.reproduces_faults {
            return plan_reproducers(&subject, &tests);
        }
        let mut plan = plan(&subject, &tests, request);
        plan.skipped.extend(
            subject
                .found
                .exploration
                .paths
                .is_empty()
                .then(|| "no path was found that runs to its end".to_owned()),
        );
        plan
    }
}
