//! One file, from version to version.

mod baselines;
mod outline;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use baselines::{Baselines, Task, programs};
pub use outline::Outline;
use outline::chosen_functions;
use pathlens_c::Files;
use pathlens_change::ProgramMatch;
use pathlens_ir::Program;
use run::Runner;

use crate::{Analyzer, FileReport, FunctionReport, Problem};

/// Keeps a baseline for each function of a file: its last version that parsed and was analyzed to the end.
pub struct Session {
    analyzer: Analyzer,
    path: PathBuf,
    baselines: Baselines,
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
        files: &dyn Files,
        canceled: &Arc<AtomicBool>,
        on_event: &mut dyn FnMut(Event),
    ) -> Option<FileReport> {
        // The first version is a baseline even if nobody waits for its results.
        if canceled.load(Ordering::Relaxed) && self.baselines.has_seen_a_version() {
            return None;
        }
        let report = match self.analyzer.compile(&self.path, text.clone(), files) {
            Ok(program) => {
                let (outline, tasks) = self.plan(&program);
                on_event(Event::Compiled(outline.clone()));
                self.run(&program, outline, &tasks, canceled, on_event)
            }
            Err(error) => {
                let report = FileReport::failed(&self.path, &error);
                on_event(Event::Compiled(Outline { errors: report.errors.clone(), ..Outline::default() }));
                report
            }
        };
        (!canceled.load(Ordering::Relaxed)).then_some(report)
    }

    pub(crate) fn new(analyzer: Analyzer, path: &Path) -> Self {
        Self { analyzer, path: path.to_owned(), baselines: Baselines::default() }
    }

    pub(crate) fn check(mut self, program: Arc<Program>) -> FileReport {
        let (outline, tasks) = self.plan(&program);
        self.run(&program, outline, &tasks, &Arc::default(), &mut |_| {})
    }

    pub(crate) fn diff(mut self, old: Arc<Program>, new: Arc<Program>) -> FileReport {
        let (Outline { errors: mut old_errors, .. }, _) = self.plan(&old);
        let (mut outline, mut tasks) = self.plan(&new);
        if self.analyzer.settings().functions.is_empty() {
            let was_broken = |at| old.find(new.key(at)).is_some_and(|before| old.function(before).is_none());
            tasks.retain(|task| match task {
                Task::Unchanged(_) => false,
                Task::Broken(at) => {
                    !was_broken(*at) || text_of(&old, new.key(*at)) != text_of(&new, new.key(*at))
                }
                _ => true,
            });
        }
        let place =
            |problem: &Problem| problem.location.as_ref().map(|at| (at.file.path.clone(), at.bytes.clone()));
        old_errors.retain(|old| !outline.errors.iter().any(|new| place(old) == place(new)));
        old_errors.iter_mut().flat_map(|error| &mut error.location).for_each(|at| at.is_in_main_file = false);
        outline.errors.splice(0..0, old_errors);
        self.run(&new, outline, &tasks, &Arc::default(), &mut |_| {})
    }

    fn plan(&mut self, program: &Arc<Program>) -> (Outline, Vec<Task>) {
        let functions = chosen_functions(program, &self.analyzer.settings().functions);
        (Outline::new(program, &functions), self.baselines.plan(program, &functions))
    }

    fn run(
        &mut self,
        program: &Arc<Program>,
        outline: Outline,
        tasks: &[Task],
        canceled: &Arc<AtomicBool>,
        on_event: &mut dyn FnMut(Event),
    ) -> FileReport {
        let olds = programs(tasks.iter().filter_map(|task| match task {
            Task::Changed { old, .. } => Some(old),
            _ => None,
        }));
        let matches = olds.iter().map(|old| ProgramMatch::new(old, program)).collect();
        let runner = Runner { analyzer: &self.analyzer, program, matches, canceled };
        let mut order: Vec<usize> = (0..tasks.len()).collect();
        order.sort_by_cached_key(|index| tasks[*index].urgency());

        let is_wanted = || !canceled.load(Ordering::Relaxed);
        let mut reports = vec![None; tasks.len()];
        let work = |index: &usize| runner.run(&tasks[*index]);
        self.analyzer.pool().run(order.iter().take_while(|_| is_wanted()), work, |&index, result| {
            if is_wanted() {
                let report = Arc::new(result.unwrap_or_else(|cause| runner.failed(&tasks[index], &cause)));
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
