//! The tasks of one version: their order, and the threads that they run on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use pathlens_change::ProgramMatch;
use pathlens_ir::Program;
use pathlens_project::Linked;
use pathlens_report::FunctionReport;
use pathlens_search::Stop;

use super::baselines::{Task, programs};
use super::compared::Comparisons;
use super::run::Runner;
use crate::analyzer::Analyzer;
use crate::threads::on_large_stack;

/// In bytes. A larger file's findings leave a server room for only one search at a time.
const LARGE_FILE: usize = 128 << 10;
const LOOK_FOR_CANCEL: Duration = Duration::from_millis(2);

pub(super) struct Batch {
    pub(super) analyzer: Analyzer,
    pub(super) linked: Arc<Linked>,
    pub(super) tasks: Vec<Task>,
    pub(super) comparisons: Arc<Comparisons>,
    pub(super) save: Option<Save>,
}

/// What a batch has if someone waits for its results as they come.
pub(super) struct Save {
    /// The version before, which tells this save's edit from earlier ones.
    pub(super) previous: Option<Arc<Program>>,
    pub(super) start: Instant,
    pub(super) canceled: Arc<AtomicBool>,
}

pub(super) enum News {
    /// With the index of its task.
    Finished(usize, Arc<FunctionReport>),
    FirstWord(Option<Arc<FunctionReport>>),
}

impl Batch {
    /// Returns at once when it is canceled, and leaves the tasks that are under way to wind up alone.
    pub(super) fn run(self: &Arc<Self>, mut take: impl FnMut(News)) {
        let (batch, (sender, news)) = (self.clone(), mpsc::channel());
        let work = move || batch.run_here(&mut |news| drop(sender.send(news)));
        let Some(save) = self.save.as_ref().filter(|_| thread::Builder::new().spawn(work).is_ok()) else {
            return self.run_here(&mut take);
        };
        while !save.canceled.load(Ordering::Relaxed) {
            match news.recv_timeout(LOOK_FOR_CANCEL) {
                Ok(news) => take(news),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    }

    fn run_here(&self, tell: &mut dyn FnMut(News)) {
        let Self { analyzer, linked, tasks, comparisons, save } = self;
        let olds = programs(tasks.iter().filter_map(Task::compared_with));
        let matches: Vec<_> = olds.iter().map(|old| ProgramMatch::new(old, &linked.program)).collect();
        let canceled = save.as_ref().map_or(Stop::interruption(), |save| &save.canceled);
        let settings = &linked.settings;
        let runner = Runner {
            analyzer,
            linked,
            limits: &settings.limits(),
            matches: &matches,
            canceled,
            comparisons,
            samples: &[],
            is_glance: false,
            starts_warm: save.is_some() || settings.resume,
        };
        let previous = save.as_ref().and_then(|save| save.previous.as_deref());
        let mut order: Vec<usize> = (0..tasks.len()).collect();
        order.sort_by_cached_key(|index| tasks[*index].urgency(previous));

        let mut edited =
            order.first().copied().filter(|at| matches!(tasks[*at], Task::Changed { .. } | Task::Added(_)));
        let slow =
            edited.zip(save.as_ref()).filter(|(at, save)| runner.is_slow(&tasks[*at], save.start.elapsed()));
        // The pool may still be busy with the run before.
        let glance = slow.and_then(|(at, _)| on_large_stack(|| runner.glance(&tasks[at])).ok()?);
        if previous.is_some() && (glance.is_some() || edited.is_none()) {
            edited = None;
            tell(News::FirstWord(glance.map(Arc::new)));
        }

        let is_wanted = || !canceled.load(Ordering::Relaxed);
        let work = |index: &usize| runner.run(&tasks[*index]);
        let is_frugal = save.is_some() && linked.settings.jobs.is_none() && linked.text().len() > LARGE_FILE;
        let most_at_once = if is_frugal { 1 } else { usize::MAX };
        analyzer.pool().run(
            most_at_once,
            order.iter().take_while(|_| is_wanted()),
            work,
            |&index, result| {
                // After Ctrl-C, the user still wants what was found.
                if is_wanted() || save.is_none() {
                    let report = result.unwrap_or_else(|cause| runner.failed(&tasks[index], &cause));
                    tell(News::Finished(index, Arc::new(report)));
                    edited.take_if(|edited| *edited == index).inspect(|_| tell(News::FirstWord(None)));
                }
            },
        );
    }
}
