//! Brings a source's test file up to date, with its functions in parallel.

mod affected;
mod moved;
mod open;
mod run;
mod test_at;
mod verify;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pathlens_change::Version;
use pathlens_ir::{SymbolRef, on_large_stack};
use pathlens_project::{Linked, Snapshot, chosen_functions, identity};
use pathlens_report::FileReport;
use pathlens_testgen::{
    Destination, Plan, Scope, SuiteRequest, SuiteUpdate, carry_out, carry_over_renames, doubt,
};

pub use self::moved::MovedSuite;
use self::open::{framework, open_suite, source_flags};
pub use self::run::{NotRun, SuiteRun, build_arguments, run_suite};
use self::test_at::require_no_error;
pub use self::test_at::{ChosenTest, NoTest};
use self::verify::Verifier;
use crate::analyzer::Analyzer;
use crate::progress::{Progress, is_interrupted};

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
        let linked = self.link(source, pathlens_project::read(source)?, &Snapshot::default())?;
        let (errors, warnings) = (linked.errors(), linked.warnings());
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
        match test.addition(test_file, existing) {
            Err(NoTest::AlreadyThere(_)) => update.tests.kept = 1,
            addition => update = addition?,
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
        let included = linked.program.as_included();
        let program = included.as_ref().unwrap_or(&linked.program);
        require_no_error(program)?;
        let (framework, own_flags) = framework(linked, test_file, existing);
        if let Some(wanted) = linked.settings.framework.filter(|wanted| *wanted != framework) {
            return Err(NoTest::OtherFramework(framework.name(), wanted.name()));
        }
        let flags = [source_flags(linked, test_file)?, own_flags].concat();
        let destination =
            Destination { test_file, source_file: &program.main().files[0].path, flags: &flags };
        let mut suite = open_suite(program, destination, existing, framework)?;
        let mut update = SuiteUpdate { command: suite.command(suite.is_linked())?, ..SuiteUpdate::default() };
        if let Some(reason) = doubt::of_everything(program).filter(|_| !suite.tests().is_empty()) {
            update.tests.unchecked = suite.tests().len();
            update.obstacle = Some(format!("the tests are left as they are: {reason}"));
            return Ok(update);
        }

        let named = match &request.scope {
            Scope::Function(name) => std::slice::from_ref(name),
            _ => &linked.settings.functions[..],
        };
        let is_whole = named.is_empty() || request.scope == Scope::Tested;
        let is_old = suite.is_of_format_1();
        if !request.only_checks {
            suite.migrate();
        }
        if !request.reproduces_faults && doubt::of_removals(program).is_none() {
            let stop = || linked.settings.limits().stop(&request.canceled);
            let functions = chosen_functions(program, if is_whole { &[] } else { named });
            carry_over_renames(&mut suite, program, &functions, stop, &mut update);
        }
        let tested: Vec<_> = suite.tests().iter().map(|test| test.function.clone()).collect();
        let mut functions =
            if request.scope == Scope::Tested { vec![] } else { chosen_functions(program, named) };
        let lacks = |all: &[SymbolRef], name: &str| all.iter().all(|at| *program.symbol(*at).name != *name);
        let unknown = named.iter().find(|name| lacks(&functions, name) && !tested.contains(name));
        if let Some(name) = unknown.filter(|_| request.scope != Scope::Tested) {
            return Err(NoTest::NoSuchFunction(name.clone()));
        }
        let others = if is_whole && !tested.is_empty() { chosen_functions(program, &tested) } else { vec![] };
        functions.extend(Vec::from_iter(others.into_iter().filter(|at| !functions.contains(at))));

        let (mut plans, indices) = (BTreeMap::new(), Vec::from_iter(0..functions.len()));
        let tell = |done| {
            self.tell_progress(Progress {
                file: &program.main().files[0].path,
                done,
                total: functions.len(),
                so_far: None,
            })
        };
        tell(0);
        // A plan that Ctrl-C cut short could remove good tests, so those functions are left as they are.
        let work = |index: &usize| {
            let (function, cache) = (functions[*index], self.cache());
            let samples = linked.samples(program.key(function));
            Some(Plan::for_function(Version { program, function }, &suite, samples, request, cache))
                .filter(|_| !is_interrupted())
        };
        self.pool().run(usize::MAX, indices.iter().take_while(|_| !is_interrupted()), work, |index, plan| {
            plans.extend(plan.transpose().map(|plan| (*index, plan)));
            tell(plans.len());
        });
        if request.canceled.load(Ordering::Relaxed) && !is_interrupted() {
            return Err(NoTest::Internal("the request was canceled".into()));
        }
        let is_gone = |name: &String| (is_whole || named.contains(name)) && lacks(&functions, name);
        let plan = |(index, plan): (usize, Result<Plan, String>)| {
            plan.unwrap_or_else(|cause| {
                Plan::skipping(functions[index], format!("an internal error: {cause}"))
            })
        };
        let plans =
            [Plan::for_orphans(&suite, is_gone)].into_iter().chain(plans.into_iter().map(plan)).collect();
        carry_out(plans, &mut suite, program, &mut update);
        let verifier = Verifier::new(&suite, test_file, existing);
        update.migrated = is_old && !request.only_checks;
        if !(is_old && request.only_checks && update.changed_functions.is_empty()) {
            verifier.finish(&suite, true, &mut update)?;
        }
        let doubt = doubt::of_removals(program).filter(|_| update.tests.unchecked > 0);
        update.obstacle = match doubt {
            Some(reason) => Some(format!("no test is removed: {reason}")),
            None => verifier.obstacle(&update.edits)?,
        };
        Ok(update)
    }
}
