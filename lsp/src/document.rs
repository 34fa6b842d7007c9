//! An open document, and the latest results for it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::SystemTime;

use pathlens_project::{Interest, Language, SavedText, Span, Survey, is_same_text, read};
use pathlens_report::{BaselineReport, FileReport, FunctionReport, Location, Walk};
use pathlens_session::{Attention, Outline, Session};
use tokio::sync::watch;
use tower_lsp::lsp_types::{Diagnostic, Position, Range, Url};

use crate::text::{Stamp, Text};

const MOST_STALE_RUNS: usize = 3;
/// In lines. A client that asks about more tells nothing of what is on the screen.
const LARGEST_VIEW: u32 = 400;

/// What a document's thread is asked to do.
pub(crate) type Work = Box<dyn FnOnce(&mut Session) + Send>;

/// The thread that holds a document's baselines.
pub(crate) struct Worker {
    pub(crate) jobs: mpsc::Sender<Work>,
    pub(crate) attention: Attention,
}

pub(crate) struct Document {
    pub(crate) uri: Url,
    pub(crate) path: PathBuf,
    pub(crate) version: i32,
    pub(crate) text: Text,
    /// That of the present text, in a language that no other server covers.
    pub(crate) survey: Option<Survey>,
    /// The text as of the latest open or save.
    pub(crate) saved: SavedText,
    pub(crate) saved_stamp: Stamp,
    /// What `willSave` said of the save to come.
    pub(crate) saves_automatically: bool,
    pub(crate) reload: Reload,
    pub(crate) interest: Interest,
    /// The baseline that the client was last told of.
    pub(crate) announced: Option<BaselineReport>,
    /// A document in another language has none.
    pub(crate) worker: Option<Worker>,
    pub(crate) run: Run,
    /// Changes to other files, and requests to explore further, that its thread has yet to see to.
    pub(crate) errands: Errands,
    pub(crate) outline: Option<Stamped<Outline>>,
    /// Each stays on show until a later run replaces it.
    pub(crate) functions: BTreeMap<String, Stamped<Arc<FunctionReport>>>,
    pub(crate) choice: Option<Choice>,
    /// What the client was last sent.
    pub(crate) published: Vec<Diagnostic>,
    /// Wakes the requests that wait for a result.
    pub(crate) updates: watch::Sender<()>,
}

/// The analysis of the latest open or save.
#[derive(Default)]
pub(crate) struct Run {
    pub(crate) generation: u64,
    pub(crate) round: u64,
    pub(crate) canceled: CancelOnDrop,
    /// The verdicts of short searches, each until its function finishes.
    pub(crate) glances: BTreeMap<String, Stamped<Arc<FunctionReport>>>,
    /// Whether the client has been told anything of the edit.
    pub(crate) has_first_word: bool,
    /// Set once it has finished and its diagnostics have been sent.
    pub(crate) report: Option<FileReport>,
}

/// What is known of a document's file since its text was last taken as saved.
#[derive(Default)]
pub(crate) struct Reload {
    /// The file's time and size when it was seen to hold that text, so that a keystroke need not read it.
    unchanged_at: Option<(SystemTime, u64)>,
    /// Whether that text was taken from the disk. It may have been a save that is about to be announced.
    pub(crate) has_happened: bool,
}

/// The path, fault or witness that the user has chosen.
pub(crate) struct Choice {
    pub(crate) function: String,
    pub(crate) id: String,
    /// It counts only while its generation is that of the document's run.
    pub(crate) walk: Option<Stamped<Walk>>,
}

/// Each errand holds a clone. One for an earlier opening of the same file thus counts for nothing.
#[derive(Clone, Default)]
pub(crate) struct Errands(Arc<()>);

/// The flag that stops some work, which is raised when its owner goes.
#[derive(Default)]
pub(crate) struct CancelOnDrop(pub(crate) Arc<AtomicBool>);

/// A result, and the text that its positions refer to.
#[derive(Clone)]
pub(crate) struct Stamped<T> {
    pub(crate) value: T,
    pub(crate) stamp: Stamp,
    pub(crate) generation: u64,
}

impl Document {
    pub(crate) fn is_settled(&self) -> bool {
        self.worker.is_none() || (self.run.report.is_some() && self.errands.are_done())
    }

    /// Work that no thread takes is dropped, and so waited for by nobody.
    pub(crate) fn send(&self, work: impl FnOnce(&mut Session) + Send + 'static) {
        if let Some(Worker { jobs, .. }) = &self.worker {
            drop(jobs.send(Box::new(work)));
        }
    }

    /// A result keeps its whole version in memory, so after a flurry of saves the runs with the fewest lose theirs.
    pub(crate) fn limit_stale_results(&mut self) {
        let mut counts = BTreeMap::<u64, usize>::new();
        self.functions.values().for_each(|result| *counts.entry(result.generation).or_default() += 1);
        let mut runs = Vec::from_iter(counts);
        runs.sort_by_key(|&(generation, count)| Reverse((count, generation)));
        runs.truncate(MOST_STALE_RUNS);
        self.functions
            .retain(|_, result| runs.iter().any(|(generation, _)| *generation == result.generation));
    }

    /// After `git stash` or another program's edit, an editor loads the file's new text and announces no save.
    pub(crate) fn is_reloaded(&mut self) -> bool {
        let stamp = self.path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        if self.worker.is_none() || stamp == self.reload.unchanged_at {
            return false;
        }
        let Ok(on_disk) = read(&self.path) else { return false };
        if is_same_text(&on_disk, &self.saved.text) {
            self.reload.unchanged_at = stamp;
            return false;
        }
        is_same_text(&on_disk, &SavedText::now(&self.text.contents()).text)
    }

    /// Follows a change to the text.
    pub(crate) fn take_survey(&mut self) {
        let language = Language::of(&self.path);
        self.survey = language
            .is_self_contained()
            .then(|| language.survey(&SavedText::now(&self.text.contents()).text))
            .flatten();
    }

    pub(crate) fn surveyed_range(&self, span: Span) -> Range {
        self.text.range(
            self.text.follow(self.text.stamp(), span.start as usize..span.end as usize).unwrap_or_default(),
        )
    }

    /// Where the first line of a place in this file is now, after any unsaved edits.
    pub(crate) fn range(&self, stamp: Stamp, location: &Location) -> Option<Range> {
        let start = location.bytes.start;
        let bytes = self.text.follow(stamp, start..start + location.first_line().len())?;
        location.is_in_main_file.then(|| self.text.range(bytes))
    }

    /// `None` while the latest run has yet to get to a function, which it is then asked to do first.
    pub(crate) fn awaited(&self, function: &str) -> Option<Option<&Stamped<Arc<FunctionReport>>>> {
        let result = self.current(function);
        if result.is_none() && !self.is_settled() {
            self.worker.as_ref()?.attention.want(function);
            return None;
        }
        Some(result)
    }

    /// Has the functions in a part of the text explored before the rest.
    pub(crate) fn look_at(&self, range: Range) {
        if let Some(worker) =
            self.worker.as_ref().filter(|_| range.end.line.saturating_sub(range.start.line) <= LARGEST_VIEW)
        {
            worker.attention.look_at(self.text.offset(range.start)..self.text.offset(range.end));
        }
    }

    /// The function at a position, with that byte of the analyzed text unless it is unsaved. `None` until it is compiled.
    pub(crate) fn function_at(&self, position: Position) -> Option<Option<(&str, Option<usize>)>> {
        let outline = self.outline.as_ref().filter(|outline| outline.generation == self.run.generation);
        let Some(outline) = outline else { return self.is_settled().then_some(None) };
        let offset = self.text.offset(position);
        // A cursor that is only on a function's first or last line counts, unless it is within another.
        let distance = |extent: &Location| {
            let bytes =
                self.text.follow(outline.stamp, extent.bytes.clone()).filter(|_| extent.is_in_main_file)?;
            let range = self.text.range(bytes.clone());
            (range.start.line..=range.end.line)
                .contains(&position.line)
                .then(|| offset.abs_diff(offset.clamp(bytes.start, bytes.end)))
        };
        let nearest =
            outline.value.functions.iter().filter_map(|(name, extent)| Some((distance(extent)?, name))).min();
        Some(nearest.map(|(_, name)| (&**name, self.text.trace(outline.stamp, offset))))
    }

    /// A function's whole definition, in the text that was compiled last.
    pub(crate) fn extent(&self, function: &str) -> Option<&Location> {
        let mut extents = self.outline.as_ref()?.value.functions.iter();
        extents.find(|(name, _)| name == function).map(|(_, extent)| extent)
    }

    /// The result of the latest run for a function, once there is one.
    pub(crate) fn current(&self, function: &str) -> Option<&Stamped<Arc<FunctionReport>>> {
        self.functions.get(function).filter(|result| result.generation == self.run.generation)
    }
}

impl Errands {
    fn are_done(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub(crate) fn include(&self, errand: &Self) -> bool {
        Arc::ptr_eq(&self.0, &errand.0)
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
