//! The tasks of one version: their order, and the threads that they run on.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use pathlens_change::ProgramMatch;
use pathlens_ir::{Program, on_large_stack};
use pathlens_project::{Linked, extent};
use pathlens_report::FunctionReport;
use pathlens_search::Stop;

use super::baselines::{Task, programs};
use super::compared::Comparisons;
use super::lessons::Lessons;
use super::run::{Runner, has_new_builders};
use crate::analyzer::Analyzer;
use crate::attention::Attention;

/// In bytes. A larger file's findings leave a server room for only one search at a time.
const LARGE_FILE: usize = 128 << 10;
/// How many functions may run out of turn at once.
const MOST_ASIDE: usize = 3;
/// How many of the functions that one save has edited get a short search first.
const MOST_GLANCES: usize = 4;
const LOOK_FOR_CANCEL: Duration = Duration::from_millis(2);

/// A file that takes no longer is done before any of it is left to the background.
const HEAD_START: Duration = Duration::from_secs(1);
const LOOK_FOR_WORK: Duration = Duration::from_millis(20);

pub(super) struct Batch {
    analyzer: Analyzer,
    linked: Arc<Linked>,
    pub(super) tasks: Vec<Task>,
    /// Places among the tasks, the most urgent first.
    pub(super) order: Vec<usize>,
    /// The edited function that goes first. No request takes it out of turn, which would cost it its glance.
    first: Option<usize>,
    /// For each task, whether some thread has taken it.
    started: Vec<AtomicBool>,
    comparisons: Arc<Comparisons>,
    lessons: Lessons,
    /// For what a task has to tell before its end.
    outlet: OnceLock<Weak<Sender<News>>>,
    save: Option<Save>,
}

/// What a batch has if someone waits for its results as they come.
pub(super) struct Save {
    /// The version before, which tells this save's edit from earlier ones.
    pub(super) previous: Option<Arc<Program>>,
    pub(super) start: Instant,
    pub(super) canceled: Arc<AtomicBool>,
    pub(super) attention: Attention,
}

pub(super) enum News {
    /// With the index of its task.
    Finished(usize, Arc<FunctionReport>),
    FirstWord(Option<Arc<FunctionReport>>),
}

impl Batch {
    pub(super) fn new(
        analyzer: Analyzer,
        linked: Arc<Linked>,
        tasks: Vec<Task>,
        comparisons: Arc<Comparisons>,
        save: Option<Save>,
    ) -> Arc<Self> {
        let previous = save.as_ref().and_then(|save| save.previous.as_deref());
        let mut order = Vec::from_iter(0..tasks.len());
        order.sort_by_cached_key(|index| tasks[*index].urgency(previous));
        let first =
            order.first().copied().filter(|at| matches!(tasks[*at], Task::Changed { .. } | Task::Added(_)));
        let started = (0..tasks.len()).map(|at| AtomicBool::new(first == Some(at))).collect();
        let (lessons, outlet) = Default::default();
        Arc::new(Self { analyzer, linked, tasks, order, first, started, comparisons, lessons, outlet, save })
    }

    /// Returns at once when it is canceled, and leaves the tasks that are under way to wind up alone.
    pub(super) fn run(self: &Arc<Self>, mut take: impl FnMut(News)) {
        let (batch, (sender, news)) = (self.clone(), mpsc::channel());
        // The channel closes with the last thread that works for it.
        let sender = Arc::new(sender);
        let spare = self.outlet.get_or_init(|| Arc::downgrade(&sender));
        let work = move || batch.run_in_order(&mut |news| drop(sender.send(news)));
        let Some(save) = self.save.as_ref().filter(|_| thread::Builder::new().spawn(work).is_ok()) else {
            return self.run_in_order(&mut take);
        };
        while !save.canceled.load(Ordering::Relaxed) {
            if spare.strong_count() <= MOST_ASIDE
                && let Some((name, sender)) = save.attention.take().zip(spare.upgrade())
            {
                let batch = self.clone();
                drop(
                    thread::Builder::new()
                        .spawn(move || batch.run_aside(&name).map(|news| sender.send(news))),
                );
            }
            match news.recv_timeout(LOOK_FOR_CANCEL) {
                Ok(news) => take(news),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    }

    fn run_in_order(&self, tell: &mut dyn FnMut(News)) {
        let Self { analyzer, linked, tasks, order, save, .. } = self;
        let (first, mut edited) = (self.first, self.first);
        self.with_runner(tasks, |runner| {
            if let Some(save) = save.as_ref().filter(|it| it.previous.is_some()) {
                let is_fresh = |at: &&usize| tasks[**at].is_edited_since(save.previous.as_deref());
                let fresh = order.iter().skip(1).take_while(is_fresh).take(MOST_GLANCES - 1);
                for at in edited.into_iter().chain(fresh.copied()) {
                    // The pool may still be busy with the run before.
                    let is_slow = runner.is_slow(&tasks[at], save.start.elapsed());
                    if let Some((glance, _unpacked)) =
                        is_slow.then(|| on_large_stack(|| runner.glance(&tasks[at])).ok()?).flatten()
                    {
                        edited.take_if(|edited| *edited == at);
                        tell(News::FirstWord(Some(glance.into())));
                    }
                }
                first.is_none().then(|| tell(News::FirstWord(None)));
            }

            // Callees come before their callers, and all verdicts before any state is built anew.
            // Telling which are takes time, so the first task starts before.
            let order = LazyCell::new(|| {
                let mut order = order.clone();
                if save.is_some() && tasks.iter().filter_map(Task::compared_with).nth(1).is_some() {
                    order.sort_by_cached_key(|at| {
                        let task = &tasks[*at];
                        (task.can_wait(), has_new_builders(task), task.reach_as_a_caller())
                    });
                }
                order
            });

            let is_wanted = || !runner.canceled.load(Ordering::Relaxed);
            let work = |index: &usize| runner.run(&tasks[*index]);
            let mut finish = |&index: &usize, result: Result<FunctionReport, String>| {
                // After Ctrl-C, the user still wants what was found.
                if is_wanted() || save.is_none() {
                    let report = result.unwrap_or_else(|cause| runner.failed(&tasks[index], &cause));
                    tell(News::Finished(index, Arc::new(report)));
                    edited.take_if(|edited| *edited == index).inspect(|_| tell(News::FirstWord(None)));
                }
            };
            let is_frugal =
                save.is_some() && linked.settings.jobs.is_none() && linked.text().len() > LARGE_FILE;
            let most_at_once = if is_frugal { 1 } else { usize::MAX };
            let (mut first, mut rest) = (first.as_ref(), LazyCell::new(|| &order[..]));
            while is_wanted() && (first.is_some() || self.pass_over_started(&mut rest)) {
                let pressing = std::iter::from_fn(|| first.take().or_else(|| self.take_pressing(&mut rest)));
                analyzer.pool().run(most_at_once, pressing.take_while(|_| is_wanted()), work, &mut finish);
                if self.pass_over_started(&mut rest) && analyzer.pool().is_busy() {
                    thread::sleep(LOOK_FOR_WORK);
                } else if !rest.is_empty() && is_wanted() {
                    let is_calm = |rest| {
                        is_wanted() && !analyzer.pool().is_busy() && self.next_pressing(rest).is_none()
                    };
                    let idle = std::iter::from_fn(|| {
                        (self.pass_over_started(&mut rest) && is_calm(*rest)).then(|| &rest[0])
                    });
                    analyzer.background().run(
                        most_at_once,
                        idle.filter(|at| self.start(**at)),
                        work,
                        &mut finish,
                    );
                }
            }
        });
    }

    /// False if no task is left.
    fn pass_over_started(&self, rest: &mut &[usize]) -> bool {
        *rest = &rest[rest.iter().take_while(|at| self.is_started(**at)).count()..];
        !rest.is_empty()
    }

    fn take_pressing<'a>(&self, rest: &mut &'a [usize]) -> Option<&'a usize> {
        std::iter::from_fn(|| self.pass_over_started(rest).then(|| self.next_pressing(rest))?)
            .find(|at| self.start(**at))
    }

    /// What an edit reaches, then what the user looks at, and then the rest if someone waits for it.
    fn next_pressing<'a>(&self, rest: &'a [usize]) -> Option<&'a usize> {
        let next = rest.first()?;
        let Some(save) = self.save.as_ref().filter(|_| self.tasks[*next].can_wait()) else {
            return Some(next);
        };
        let shown = |place: Range<usize>| {
            let is_shown = |at: &&usize| {
                let span = self.tasks[**at].new_function().and_then(|it| extent(&self.linked.program, it));
                span.is_some_and(|it| it.start as usize <= place.end && place.start <= it.end as usize)
            };
            rest.iter().filter(|at| !self.is_started(**at)).find(is_shown)
        };
        let is_awaited = save.attention.waits_for_all() || save.start.elapsed() < HEAD_START;
        save.attention.places().into_iter().find_map(shown).or(is_awaited.then_some(next))
    }

    fn is_started(&self, index: usize) -> bool {
        self.started[index].load(Ordering::Relaxed)
    }

    /// Runs one function without waiting for the pool, unless it has been started.
    fn run_aside(&self, name: &str) -> Option<News> {
        let is_named =
            |task: &Task| task.new_function().is_some_and(|at| *self.linked.program.symbol(at).name == *name);
        let index = self.tasks.iter().position(is_named).filter(|at| self.start(*at))?;
        let task = &self.tasks[index];
        self.with_runner(std::slice::from_ref(task), |runner| {
            let report =
                on_large_stack(|| runner.run(task)).unwrap_or_else(|cause| runner.failed(task, &cause));
            (!runner.canceled.load(Ordering::Relaxed)).then(|| News::Finished(index, Arc::new(report)))
        })
    }

    /// Whether the task falls to the caller.
    fn start(&self, index: usize) -> bool {
        !self.started[index].swap(true, Ordering::Relaxed)
    }

    fn with_runner<R>(&self, tasks: &[Task], work: impl FnOnce(&Runner) -> R) -> R {
        let Self { analyzer, linked, comparisons, save, .. } = self;
        let olds = programs(tasks.iter().filter_map(Task::compared_with));
        work(&Runner {
            analyzer,
            linked,
            limits: &linked.settings.limits(),
            matches: &Vec::from_iter(olds.iter().map(|old| ProgramMatch::new(old, &linked.program))),
            canceled: save.as_ref().map_or(Stop::interruption(), |save| &save.canceled),
            comparisons,
            samples: &[],
            tasks: &self.tasks,
            is_in_editor: save.is_some(),
            lessons: &self.lessons,
            tell_early: &|report| {
                let outlet = self.outlet.get().and_then(Weak::upgrade);
                outlet.inspect(|it| drop(it.send(News::FirstWord(Some(report.into())))));
            },
        })
    }
}
