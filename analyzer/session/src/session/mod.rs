//! One file, from version to version.

mod anchor;
mod baselines;
mod batch;
mod compared;
mod configurations;
mod doubts;
mod further;
mod glance;
mod inactive;
mod lessons;
mod outline;
mod run;
mod start;
mod unused;
mod version;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use anchor::Against;
use anchor::{Anchor, Kind};
use baselines::{Baselines, Task};
use batch::{Batch, News, Save};
use compared::Comparisons;
pub use outline::Outline;
use pathlens_change::{ProgramMatch, Side};
use pathlens_ir::{Name, SymbolRef};
use pathlens_project::{BaselineChoice, HOST, Head, Interest, Linked, Snapshot, chosen_functions};
use pathlens_report::{FileReport, FunctionReport, Limits, Location, Problem, describe};
use rustc_hash::FxHashSet;
pub(crate) use unused::{Edits, Key, UnusedEdit, add_unused};

use crate::analyzer::Analyzer;
use crate::attention::Attention;
use crate::progress::Progress;

/// Keeps a baseline for each function of a file: its last version that parsed and was analyzed to the end.
pub struct Session {
    analyzer: Analyzer,
    path: PathBuf,
    baselines: Baselines,
    /// The version that was planned last.
    latest: Option<Arc<Linked>>,
    /// The version that stands for the previous save, in the round of the latest.
    previous: Option<Arc<Linked>>,
    round: Option<u64>,
    anchor: Option<Anchor>,
    attention: Attention,
    comparisons: Arc<Comparisons>,
    head: Option<Head>,
    /// Whether no baseline has been chosen since git checked out another commit.
    is_switching: bool,
    /// For the configurations after the first, by name.
    others: BTreeMap<String, Session>,
}

/// The functions that a file has traded with others.
#[derive(Default)]
pub(crate) struct Moved {
    /// Each in the old version of the file that it came from.
    pub(crate) arrived: Vec<(Arc<Linked>, SymbolRef)>,
    pub(crate) departed: Vec<Name>,
}

/// How the version that was analyzed last stands, after changes elsewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Analyzing it again would give the same report.
    Current,
    /// A change to other files, to the settings or to the baseline bears on it.
    Outdated,
    /// Git has checked out another commit.
    Switched,
}

/// What a run hands over on its way.
pub enum Event {
    /// Comes first.
    Compiled(Outline),
    /// Where the version's files are.
    Located(Interest),
    /// Edited functions start first.
    Finished(Arc<FunctionReport>),
    /// There is a first word on the edit: a function that has finished, or else this result of a short search.
    /// That holds a witness and new faults at most, and stands until the function finishes.
    FirstWord(Option<Arc<FunctionReport>>),
}

impl Session {
    /// [`Self::analyze`], in one configuration.
    fn analyze_alone(
        &mut self,
        text: &Arc<str>,
        snapshot: &Snapshot,
        against: &Against,
        canceled: &Arc<AtomicBool>,
        on_event: &mut dyn FnMut(Event),
    ) -> Option<FileReport> {
        // The first version is a baseline even if nobody waits for its results, and so is a pinned one.
        let is_pinning =
            matches!(against.choice, BaselineChoice::Pinned(pin) if !self.is_anchored_at(&Kind::Pin(pin)));
        if canceled.load(Ordering::Relaxed) && self.baselines.has_seen_a_version() && !is_pinning {
            return None;
        }
        let start = Instant::now();
        let report = match self.analyzer.link_open(&self.path, text.clone(), snapshot) {
            Ok(linked) => {
                let previous = self.latest.as_ref().map(|latest| latest.program.clone());
                previous.as_ref().inspect(|previous| linked.program.inherit(previous));
                self.adopt_settings(&linked);
                let (baseline, note) = self.choose_baselines(&linked, snapshot, against);
                let mut remember = baseline.is_some().then(|| self.remembering(&linked));
                let (mut outline, tasks) = self.plan(&linked);
                outline.baseline = baseline;
                outline.warnings.extend(note);
                self.comparisons.keep_for(&tasks);
                on_event(Event::Compiled(outline.clone()));
                on_event(Event::Located(self.interest()));
                let save =
                    Save { previous, start, canceled: canceled.clone(), attention: self.attention.clone() };
                let report =
                    self.run(&linked, self.head_of(&linked, outline), tasks, Some(save), &mut |event| {
                        on_event(event);
                        remember.take().into_iter().for_each(|remember| remember());
                    });
                remember.into_iter().for_each(|remember| remember());
                report
            }
            Err(error) => {
                let report = FileReport::failed(&self.path, &error);
                on_event(Event::Compiled(Outline { errors: report.errors.clone(), ..Outline::default() }));
                report
            }
        };
        (!canceled.load(Ordering::Relaxed)).then_some(report)
    }

    /// Through which a run hears of the functions that someone waits for.
    pub fn attention(&self) -> Attention {
        self.attention.clone()
    }

    /// Goes on with other settings. The baselines stay, as far as they still hold.
    pub fn use_analyzer(&mut self, analyzer: Analyzer) {
        self.analyzer = analyzer;
    }

    /// Compiles the latest version again, to see whether what it uses has changed.
    pub fn freshness(&mut self, snapshot: &Snapshot, choice: &BaselineChoice) -> Freshness {
        let Some(latest) = self.latest.clone() else { return Freshness::Current };
        let now = self.analyzer.link(&self.path, latest.text().clone(), snapshot);
        if self.notice_checkout() {
            Freshness::Switched
        } else if now.is_ok_and(|now| !now.is_like(&latest)) || self.has_revision_moved(choice, snapshot) {
            Freshness::Outdated
        } else {
            Freshness::Current
        }
    }

    /// Where a change on disk may bear on the latest version.
    pub fn interest(&self) -> Interest {
        let git_folders = self.head.iter().flat_map(Head::folders).collect();
        Interest { git_folders, ..self.latest.as_ref().map(|latest| latest.interest()).unwrap_or_default() }
    }

    pub(crate) fn diff(
        mut self,
        before: Arc<Linked>,
        after: Arc<Linked>,
        moved: &Moved,
    ) -> (FileReport, Edits) {
        let (Outline { errors: mut old_errors, .. }, _) = self.plan(&before);
        moved.arrived.iter().for_each(|(from, function)| self.baselines.adopt(from, *function));
        let (mut outline, mut tasks) = self.plan(&after);
        let (old, new) = (&before.program, &after.program);
        let mut edits = Edits::default();
        if after.settings.functions.is_empty() {
            tasks.retain(|task| {
                !matches!(task, Task::Unchanged(_) | Task::Broken(..)) || task.doubt().is_some()
            });
            edits = Edits::new(old, new, &tasks);
        }
        // The file that it went to tells of it.
        tasks.retain(|task| !matches!(task, Task::Deleted(old) if moved.departed.contains(old.name())));
        let place =
            |problem: &Problem| problem.location.as_ref().map(|at| (at.file.path.clone(), at.bytes.clone()));
        let is_in_place = old.main().files[0].path == new.main().files[0].path;
        let places: FxHashSet<_> = outline.errors.iter().map(place).collect();
        let messages: FxHashSet<_> =
            outline.errors.iter().filter(|_| is_in_place).map(|new| &new.message).collect();
        old_errors.retain(|old| !places.contains(&place(old)) && !messages.contains(&old.message));
        old_errors.iter_mut().filter(|_| is_in_place).for_each(|error| error.message += " (in the baseline)");
        old_errors.iter_mut().flat_map(|error| &mut error.location).for_each(|at| at.is_in_main_file = false);
        outline.errors.splice(0..0, old_errors);
        // A function with no other edit has it as its verdict, and any other is warned of once.
        let is_compared = |name: &String| {
            tasks.iter().any(|task| matches!(task, Task::Changed { new, .. } if **new.name() == **name))
        };
        let mut told = FxHashSet::default();
        for span in inactive::uncompiled_edits(old.main(), new.main(), None) {
            let edit = Location::in_unit(new, 0, span);
            let holder = outline.functions.iter().find(|(_, it)| it.bytes.contains(&edit.bytes.start));
            if holder.is_none_or(|(name, _)| is_compared(name) && told.insert(name.clone())) {
                outline.warnings.push(Problem::at(edit.clone(), describe::not_compiled(&edit)));
            }
        }
        let callers = callers(&tasks, &ProgramMatch::new(old, new));
        let report = self.run(
            &after,
            FileReport { callers, ..self.head_of(&after, outline) },
            tasks,
            None,
            &mut |_| {},
        );
        (self.analyzer.with_shares(report), edits)
    }

    fn adopt_settings(&mut self, linked: &Linked) {
        let Some(previous) = self.latest.clone().filter(|it| it.settings != linked.settings) else { return };
        self.comparisons = Arc::default();
        let scope = |Linked { settings, .. }: &Linked| {
            let Limits { budget, effort, .. } = settings.limits();
            (budget, effort, settings.direction(), settings.functions.clone())
        };
        if scope(&previous) != scope(linked) {
            self.forget_findings(linked);
        }
    }

    fn plan(&mut self, linked: &Arc<Linked>) -> (Outline, Vec<Task>) {
        self.latest = Some(linked.clone());
        let functions = chosen_functions(&linked.program, &linked.settings.functions);
        (Outline::new(linked, &functions), self.baselines.plan(linked, &functions))
    }

    /// Adds the functions to a report.
    fn run(
        &mut self,
        linked: &Arc<Linked>,
        mut report: FileReport,
        tasks: Vec<Task>,
        save: Option<Save>,
        on_event: &mut dyn FnMut(Event),
    ) -> FileReport {
        let (mut functions, total, mut done) = (vec![None; tasks.len()], tasks.len(), 0);
        let batch = Batch::new(self.analyzer.clone(), linked.clone(), tasks, self.comparisons.clone(), save);
        let tell = |done, so_far: &FileReport| {
            self.analyzer.tell_progress(Progress { file: &self.path, done, total, so_far: Some(so_far) })
        };
        tell(done, &report);
        batch.run(|news| match news {
            News::FirstWord(glance) => on_event(Event::FirstWord(glance)),
            News::Finished(index, function) => {
                self.baselines
                    .advance(&batch.tasks[index], function.analyzed.as_ref().map(|it| it.findings.clone()));
                on_event(Event::Finished(function.clone()));
                (functions[index], done) = (Some(function), done + 1);
                let next =
                    batch.order[report.functions.len()..].iter().map_while(|at| functions[*at].clone());
                report.functions.extend(next);
                tell(done, &report);
            }
        });
        FileReport { functions: functions.into_iter().flatten().collect(), ..report }
    }

    /// A version's report, less its functions.
    fn head_of(&self, linked: &Linked, outline: Outline) -> FileReport {
        FileReport {
            path: self.path.display().to_string(),
            target: Some(match (linked.program.target(), linked.settings.target) {
                (target, None | Some(HOST)) if target.is_host => HOST.to_owned(),
                (target, _) => target.name.clone(),
            }),
            configuration: linked.settings.configuration.clone(),
            baseline: outline.baseline,
            errors: outline.errors,
            warnings: outline.warnings,
            ..FileReport::default()
        }
    }
}

/// The changed functions whose own code is as it was, each with the edited definitions that it reaches.
fn callers(tasks: &[Task], programs: &ProgramMatch) -> BTreeMap<String, Vec<String>> {
    let program = programs.program(Side::New);
    let name = |at| program.symbol(at).name.to_string();
    let caller = |task: &Task| match task {
        Task::Changed { new, .. } if !programs.is_edited(Side::New, new.function) => {
            let edited =
                program.closure(new.function).into_iter().filter(|at| programs.is_edited(Side::New, *at));
            Some((name(new.function), edited.map(name).collect()))
        }
        _ => None,
    };
    tasks.iter().filter_map(caller).collect()
}
