//! One file, from version to version.

mod baselines;
mod outline;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use baselines::{Baselines, Task, programs};
pub use outline::Outline;
pub(crate) use outline::chosen_functions;
use pathlens_change::ProgramMatch;
use pathlens_ir::Program;
use run::Runner;

use crate::describe;
use crate::link::Linked;
use crate::{Analyzer, FileReport, FunctionReport, Problem, Snapshot};

/// Keeps a baseline for each function of a file: its last version that parsed and was analyzed to the end.
pub struct Session {
    analyzer: Analyzer,
    path: PathBuf,
    baselines: Baselines,
    /// The version that was planned last.
    latest: Option<Arc<Linked>>,
}

/// What a run hands over on its way.
pub enum Event {
    /// Comes first.
    Compiled(Outline),
    /// Edited functions start first.
    Finished(Arc<FunctionReport>),
}

impl Session {
    /// Analyzes the next version against the baselines, which it then replaces. `None` if it was canceled;
    /// a function that had not finished by then keeps its baseline.
    pub fn analyze(
        &mut self,
        text: &Arc<str>,
        snapshot: &Snapshot,
        canceled: &Arc<AtomicBool>,
        on_event: &mut dyn FnMut(Event),
    ) -> Option<FileReport> {
        // The first version is a baseline even if nobody waits for its results.
        if canceled.load(Ordering::Relaxed) && self.baselines.has_seen_a_version() {
            return None;
        }
        let report = match self.analyzer.link(&self.path, text.clone(), snapshot) {
            Ok(linked) => {
                let (outline, tasks) = self.plan(&linked);
                on_event(Event::Compiled(outline.clone()));
                self.run(&linked, outline, &tasks, canceled, on_event)
            }
            Err(error) => {
                let report = FileReport::failed(&self.path, &error);
                on_event(Event::Compiled(Outline { errors: report.errors.clone(), ..Outline::default() }));
                report
            }
        };
        (!canceled.load(Ordering::Relaxed)).then_some(report)
    }

    /// Whether a change to other files, or to the settings, bears on the version that was analyzed last.
    pub fn is_outdated(&self, snapshot: &Snapshot) -> bool {
        self.latest.as_ref().is_some_and(|latest| {
            let text = latest.program.main().files[0].text.clone();
            self.analyzer.link(&self.path, text, snapshot).is_ok_and(|now| !now.is_like(latest))
        })
    }

    pub(crate) fn new(analyzer: Analyzer, path: &Path) -> Self {
        Self { analyzer, path: path.to_owned(), baselines: Baselines::default(), latest: None }
    }

    pub(crate) fn check(mut self, linked: Arc<Linked>) -> FileReport {
        let (outline, tasks) = self.plan(&linked);
        self.run(&linked, outline, &tasks, &Arc::default(), &mut |_| {})
    }

    pub(crate) fn diff(mut self, before: Arc<Linked>, after: Arc<Linked>) -> FileReport {
        let (Outline { errors: mut old_errors, .. }, _) = self.plan(&before);
        let (mut outline, mut tasks) = self.plan(&after);
        let (old, new) = (&before.program, &after.program);
        if after.settings.functions.is_empty() {
            let was_broken = |at| old.find(new.key(at)).is_some_and(|before| old.function(before).is_none());
            tasks.retain(|task| match task {
                Task::Unchanged(_) => false,
                Task::Broken(at) => {
                    !was_broken(*at) || text_of(old, new.key(*at)) != text_of(new, new.key(*at))
                }
                _ => true,
            });
        }
        let place =
            |problem: &Problem| problem.location.as_ref().map(|at| (at.file.path.clone(), at.bytes.clone()));
        old_errors.retain(|old| !outline.errors.iter().any(|new| place(old) == place(new)));
        old_errors.iter_mut().flat_map(|error| &mut error.location).for_each(|at| at.is_in_main_file = false);
        outline.errors.splice(0..0, old_errors);
        self.run(&after, outline, &tasks, &Arc::default(), &mut |_| {})
    }

    fn plan(&mut self, linked: &Arc<Linked>) -> (Outline, Vec<Task>) {
        let scope = |version: &Linked| (version.settings.budget(), version.settings.functions.clone());
        // What was found under other limits is no measure of an edit.
        if self.latest.replace(linked.clone()).is_some_and(|previous| scope(&previous) != scope(linked)) {
            self.baselines = Baselines::default();
        }
        let functions = chosen_functions(&linked.program, &linked.settings.functions);
        (Outline::new(linked, &functions), self.baselines.plan(&linked.program, &functions))
    }

    fn run(
        &mut self,
        linked: &Arc<Linked>,
        outline: Outline,
        tasks: &[Task],
        canceled: &Arc<AtomicBool>,
        on_event: &mut dyn FnMut(Event),
    ) -> FileReport {
        let (program, settings) = (&linked.program, &*linked.settings);
        let olds = programs(tasks.iter().filter_map(|task| match task {
            Task::Changed { old, .. } => Some(old),
            _ => None,
        }));
        let matches = olds.iter().map(|old| ProgramMatch::new(old, program)).collect();
        let runner = Runner { analyzer: &self.analyzer, settings, program, matches, canceled };
        let mut order: Vec<usize> = (0..tasks.len()).collect();
        order.sort_by_cached_key(|index| tasks[*index].urgency());

        let is_wanted = || !canceled.load(Ordering::Relaxed);
        let mut reports = vec![None; tasks.len()];
        let work = |index: &usize| runner.run(&tasks[*index]);
        self.analyzer.pool().run(order.iter().take_while(|_| is_wanted()), work, |&index, result| {
            if is_wanted() {
                let report = result.unwrap_or_else(|cause| runner.failed(&tasks[index], &cause));
                let report = Arc::new(describe::in_project(report, linked));
                self.baselines.advance(&tasks[index], report.analyzed.as_ref().map(|it| it.findings.clone()));
                on_event(Event::Finished(report.clone()));
                reports[index] = Some(report);
            }
        });
        FileReport {
            path: self.path.display().to_string(),
            errors: outline.errors,
            warnings: outline.warnings,
            functions: reports.into_iter().flatten().collect(),
        }
    }
}

fn text_of<'a>(program: &'a Program, function: &str) -> Option<&'a str> {
    let span = outline::extent(program, program.find(function)?)?;
    program.main().file(span.file).text.get(span.start as usize..span.end as usize)
}
