//! Writes a source file's tests, and brings them up to date. The suite's own inputs are the seeds.

mod affected;
mod choose;
mod framework;
mod plan;
mod subject;
mod update;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use framework::TEST_FOLDERS;
use pathlens_change::{Analysis, Means, Version, analyze, analyze_isolated};
use pathlens_explore::Seed;
use pathlens_ir::SymbolRef;
use pathlens_testgen::{Case, Destination, Suite, write_ktest};

pub(crate) use self::framework::framework;
use self::plan::{Plan, Step, plan, plan_reproducers};
use self::subject::{Subject, reason};
pub use self::update::{Skipped, SuiteUpdate, TestChange};
use crate::language::open_suite;
use crate::link::Linked;
use crate::session::chosen_functions;
use crate::test_at::require_no_error;
use crate::threads::on_large_stack;
use crate::{Analyzer, NoTest, Snapshot, identity};

/// What to do with a suite.
#[derive(Clone, Default)]
pub struct SuiteRequest {
    pub scope: Scope,
    /// Whether a function with many paths gets a test for each too.
    pub all_paths: bool,
    /// Whether the file holds a reproducer for each fault, in place of passing tests.
    pub reproduces_faults: bool,
    /// Inputs whose paths are to have a test.
    pub seeds: Vec<Seed>,
    pub canceled: Arc<AtomicBool>,
}

/// Which functions an update is for.
#[derive(Clone, Default, PartialEq)]
pub enum Scope {
    /// Those that the settings name, or else all of the file's.
    #[default]
    Settings,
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

        let mut plans: Vec<_> = functions.iter().map(|_| Err(String::new())).collect();
        let indices = Vec::from_iter(0..functions.len());
        let work = |index: &usize| self.plan_function(linked, &suite, functions[*index], request);
        self.pool().run(usize::MAX, &indices, work, |index, plan| plans[*index] = plan);
        if request.canceled.load(Ordering::Relaxed) {
            return Err(NoTest::Internal("the request was canceled".into()));
        }
        let mut update = SuiteUpdate { command: suite.command(), ..SuiteUpdate::default() };
        let is_gone = |name: &String| {
            (is_whole || named.contains(name))
                && functions.iter().all(|at| *program.symbol(*at).name != **name)
        };
        let orphans = suite.tests().iter().enumerate().filter(|(_, test)| is_gone(&test.function));
        let orphans = Plan {
            steps: orphans.map(|(index, test)| Step::gone(index, test, "its function is gone")).collect(),
            ..Plan::default()
        };
        carry_out(&mut suite, linked, None, orphans, &mut update);
        for (function, plan) in functions.iter().zip(plans) {
            let failed =
                |cause| Plan { skipped: vec![format!("an internal error: {cause}")], ..Plan::default() };
            carry_out(&mut suite, linked, Some(*function), plan.unwrap_or_else(failed), &mut update);
        }
        Ok(SuiteUpdate { edits: suite.edits(true), ..update })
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

fn carry_out(
    suite: &mut Suite,
    linked: &Linked,
    function: Option<SymbolRef>,
    plan: Plan,
    update: &mut SuiteUpdate,
) {
    let (program, inputs_before, mut skipped) = (&*linked.program, update.inputs.len(), plan.skipped);
    let name = function.map_or("", |at| &program.symbol(at).name);
    for step in &plan.steps {
        let (old, new) = match step {
            Step::Keep(index, path) => (Some(*index), Some((path, ""))),
            Step::Repair(index, path, id) => (Some(*index), Some((path, &**id))),
            Step::Remove(index, _) | Step::Leave(index, _) => (Some(*index), None),
            Step::Add(path, id) => (None, Some((path, &**id))),
        };
        let old = old.map(|index| suite.tests()[index].clone());
        let written = new.zip(function).and_then(|((path, id), function)| {
            let case = Case { program, function, path, id };
            let written = match (step, &old) {
                (Step::Keep(..), Some(old)) => suite.write_as(&case, "", old.name.clone()),
                _ => suite.write(&case, &plan.version, old.as_ref()),
            };
            let written = written.map_err(|error| skipped.push(reason(error))).ok()?;
            update.inputs.push((written.name.clone(), write_ktest(program, name, &path.tests[0])));
            Some(written)
        });
        match (step, old, written) {
            (Step::Keep(..), _, Some(written)) => {
                update.tests.kept += 1;
                suite.keep(written);
            }
            (Step::Repair(..), Some(old), Some(written)) => {
                update.tests.repaired += 1;
                update.changes.push(TestChange::new(
                    &old.name,
                    "repaired",
                    String::new(),
                    [suite.code_of(&old), written.code()],
                ));
                suite.replace(&old, written);
            }
            (Step::Remove(_, why), Some(old), _) => {
                update.tests.removed += 1;
                update.changes.push(TestChange::new(
                    &old.name,
                    "removed",
                    why.clone(),
                    [suite.code_of(&old), ""],
                ));
                suite.remove(&old);
            }
            (Step::Leave(_, why), Some(old), _) => update.changes.push(TestChange::new(
                &old.name,
                "outdated",
                format!("{why}; it is left as it is"),
                [""; 2],
            )),
            (Step::Add(..), _, Some(written)) => {
                update.tests.added += 1;
                suite.add(written);
            }
            _ => {}
        }
    }
    update.functions.analyzed += usize::from(function.is_some());
    update.functions.tested += usize::from(update.inputs.len() > inputs_before);
    update.skipped.extend(skipped.into_iter().map(|reason| Skipped { function: name.to_owned(), reason }));
}
