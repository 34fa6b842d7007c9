//! What an analysis tells its user. It serializes to the documented JSON; the fields that are left out
//! of that hold positions and sentences for the front ends.

mod baseline;
mod behavior;
mod fault;
mod paths;
mod share;
mod subject;
mod wording;

use std::any::Any;
use std::sync::Arc;

pub use pathlens_search::{Condition, FaultKind, Severity, Stats};
use serde::Serialize;

use crate::example::Example;
use crate::location::{Location, Problem};
use crate::stowed::Stowed;
pub use baseline::{BaselineReport, FileChange};
pub use behavior::{
    BEHAVIOR_CHANGED, Behavior, FixedFault, NEW_FUNCTION, NOT_JUDGED, Verdict, Witness,
    tells_of_unjudged_edit, unless,
};
pub use fault::{FaultReport, distinct_faults, severity_name};
pub(crate) use paths::PathSource;
pub use paths::{Case, PathMarks, PathReport, Paths, TreeNode};
pub use share::Share;
pub use subject::{Subject, WITNESS_ID};

/// What the hint on a side that no input takes is called, in diagnostics and `ignore` comments.
pub const IMPOSSIBLE_BRANCH: &str = "impossible-branch";
/// How a message starts that tells of an edit which an `#if` leaves out.
pub const NOT_COMPILED: &str = "not compiled";

/// A whole run: the top level of the JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    schema: u32,
    /// Whether Ctrl-C ended the run, so that files and functions may be missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    interrupted: bool,
    /// One for each file, in each configuration.
    pub files: Vec<FileReport>,
    /// Summed over all functions.
    #[serde(with = "StatsFields")]
    pub stats: Stats,
}

/// What was found in one file.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FileReport {
    /// As the user named it.
    pub path: String,
    /// `host`, or a preset. `None` for a file that could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The name of the one that it was built in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,
    /// What it was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineReport>,
    /// `None` if it is in both versions, under one name.
    #[serde(flatten)]
    pub change: Option<FileChange>,
    /// The functions whose own code is as it was, each with the edited definitions that it reaches.
    #[serde(skip)]
    pub callers: std::collections::BTreeMap<String, Vec<String>>,
    /// What kept the file, or some of its functions, from being analyzed.
    pub errors: Vec<Problem>,
    /// What is wrong with its text or its settings, but did not stop the analysis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Problem>,
    /// In source order, then the deleted ones.
    pub functions: Vec<Arc<FunctionReport>>,
}

/// What was found in one function.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionReport {
    /// As in the source.
    pub name: String,
    /// Its name in its definition. That of a deleted function is in the baseline.
    #[serde(flatten)]
    pub location: Location,
    /// Whether every path is listed.
    pub status: Status,
    /// Why it is not complete.
    pub reason: Option<String>,
    /// Whether the clock cut its search or its comparison, so that another run may find more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
    /// What is assumed about its inputs. Its status holds under these.
    pub assumptions: Vec<String>,
    /// How many were reached.
    pub branches: Branches,
    /// Those of the present version.
    pub paths: Paths,
    /// `None` with no baseline.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    /// One for each place and kind.
    pub faults: Vec<FaultReport>,
    /// The sides of its branches that no input takes.
    #[serde(rename = "impossible_branches", skip_serializing_if = "Vec::is_empty")]
    pub impossible: Vec<Step>,
    /// The assertions that are proved for every input, though not every path is listed.
    #[serde(rename = "proved_assertions", skip_serializing_if = "Vec::is_empty")]
    pub proved: Vec<Step>,
    /// Set if the user has made it a check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<Property>,
    /// What `merge` needs of a shard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<serde_json::Value>,
    /// The work that this report took.
    #[serde(skip)]
    pub stats: Stats,
    /// What tests are made from; `None` if it could not be explored.
    #[serde(skip)]
    pub analyzed: Option<Stowed>,
    /// What its maker needs to go on from it. Nothing here looks inside.
    #[serde(skip)]
    pub provenance: Option<Arc<dyn Any + Send + Sync>>,
    /// The version that it was compared with, if an edit reached it.
    #[serde(skip)]
    pub baseline: Option<Stowed>,
}

/// How far the search for a function's paths got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Every path is listed.
    Complete,
    /// A budget cut it short.
    Bounded,
    /// Some path meets a construct that cannot be run.
    Unsupported,
}

/// What became of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Property {
    /// No input leads to a fault.
    Proved,
    /// Its faults say which does.
    Fails,
    /// No input that was tried does.
    Unproved,
}

/// The sides of the function's own branch sites.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Branches {
    /// Those that some input takes.
    pub reached: usize,
    /// Reached or not.
    pub total: usize,
}

/// What an edit did to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// The baseline did not have it.
    New,
    /// It remains, but its old test goes another way or gives another outcome.
    Invalid,
    /// It is proved impossible, or its code is gone.
    Removed,
    /// A budget ran out first.
    Unknown,
    /// Its old test still follows it, with the same outcome.
    Kept,
}

/// What only a function with a baseline has.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    /// Old paths that are proved impossible, or whose code is gone.
    pub removed: Vec<OldPath>,
    /// Old paths that were shown neither to remain nor to be gone.
    pub unresolved: Vec<OldPath>,
    /// Whether the function is gone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// The verdict on the edit.
    pub behavior: Behavior,
    /// The baseline's faults that are gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<FixedFault>,
    /// The new, invalid and removed paths, by what explains them, in source order.
    #[serde(skip)]
    pub causes: Vec<Cause>,
}

/// A path of the baseline that has no match in the present version.
#[derive(Clone, Debug, Serialize)]
pub struct OldPath {
    /// The one that it had.
    pub id: String,
    /// Over the old version's inputs.
    pub condition: String,
    /// Its old test.
    #[serde(flatten)]
    pub example: Arc<Example>,
}

/// Paths that changed in one way, for one reason.
#[derive(Clone, Debug)]
pub struct Cause {
    /// `New`, `Invalid` or `Removed`.
    pub change: Change,
    /// The edit or the branch that explains them.
    pub site: Site,
    /// Whether that lies in a function that this one calls.
    pub is_in_callee: bool,
    /// Whether the paths are a sample, so that their number says nothing.
    pub is_sample: bool,
    /// Never empty. The most telling comes first.
    pub paths: Vec<ChangedPath>,
    /// Those of the first path.
    pub decisions: Vec<Step>,
}

/// One path of a [`Cause`].
#[derive(Clone, Debug)]
pub struct ChangedPath {
    /// Few are ever shown, so [`Cause::conditions`] words them on request.
    pub(crate) condition: Condition,
    /// Such as `mid(x = 3, y = 2, z = 1) returned 2, now returns 3`.
    pub story: String,
}

/// A place, which may be in a header.
#[derive(Clone, Debug)]
pub struct Site {
    /// The place itself.
    pub location: Location,
    /// The same place if it is in the main file, or else what leads to it from there.
    pub anchor: Location,
}

/// A decision, in words.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// The branch site.
    #[serde(flatten)]
    pub location: Location,
    /// Such as "`x < y` is true".
    #[serde(rename = "message")]
    pub text: String,
    /// How many it stands for: one, or the whole middle of a very long path.
    #[serde(skip)]
    pub decisions: usize,
}

impl Report {
    /// Sums the files' counts of work.
    pub fn new(files: Vec<FileReport>, interrupted: bool) -> Self {
        let mut stats = Stats::default();
        files.iter().flat_map(|file| &file.functions).for_each(|function| stats += function.stats);
        Self { schema: 1, interrupted, files, stats }
    }
}

impl FileReport {
    /// Among reports from several configurations, drops each "not compiled" on a file of which one compiles every edit.
    pub fn drop_what_others_compile(reports: &mut [Self]) {
        let is_unseen = |text: &str| text.starts_with(NOT_COMPILED);
        let is_left_out = |function: &Arc<FunctionReport>| {
            function.behavior().and_then(|behavior| behavior.reason.as_deref()).is_some_and(is_unseen)
        };
        let sees_all = |report: &&Self| {
            !report.functions.iter().any(is_left_out)
                && !report.warnings.iter().any(|it| is_unseen(&it.message))
        };
        let seen: Vec<_> = reports.iter().filter(sees_all).map(|report| report.path.clone()).collect();
        for report in reports.iter_mut().filter(|report| seen.contains(&report.path)) {
            report.functions.retain(|function| !is_left_out(function));
            report.warnings.retain(|warning| !is_unseen(&warning.message));
        }
    }

    /// The warnings that stand for the verdict `unknown` on edits outside its functions.
    pub fn unjudged_edits(&self) -> impl Iterator<Item = &Problem> {
        self.warnings.iter().filter(|warning| tells_of_unjudged_edit(&warning.message))
    }

    /// The report on a file that could not be analyzed at all.
    pub fn failed(path: &std::path::Path, error: &dyn std::fmt::Display) -> Self {
        let errors = vec![Problem::unplaced(error.to_string())];
        Self { path: path.display().to_string(), errors, ..Self::default() }
    }
}

impl FunctionReport {
    /// How many paths changed in this way. Only removed ones are not among [`Self::paths`].
    pub fn count(&self, change: Change) -> usize {
        let removed =
            self.comparison.as_ref().filter(|_| change == Change::Removed).map_or(0, |it| it.removed.len());
        removed + self.paths.marks.iter().filter(|path| path.change == Some(change)).count()
    }

    /// Whether the edit is proved to leave its behavior as it was, whatever became of its paths.
    pub fn is_proved(&self) -> bool {
        self.verdict().is_some_and(Verdict::is_proof)
    }

    /// Its changed paths, by what explains them. Empty with no baseline, and after a proof.
    pub fn causes(&self) -> &[Cause] {
        self.comparison.as_ref().filter(|_| !self.is_proved()).map_or(&[], |comparison| &comparison.causes)
    }

    /// `None` with no baseline.
    pub fn behavior(&self) -> Option<&Behavior> {
        self.comparison.as_ref().map(|comparison| &comparison.behavior)
    }

    /// `None` unless both versions have it, and the edit reached it.
    pub fn verdict(&self) -> Option<Verdict> {
        let is_edited = |it: &&Behavior| !it.is_untouched && it.reason.as_deref() != Some(NEW_FUNCTION);
        self.behavior().filter(is_edited).map(|behavior| behavior.verdict)
    }

    /// An input on which its behavior differs.
    pub fn witness(&self) -> Option<&Witness> {
        self.behavior()?.witness.as_ref()
    }

    /// One for each cause of a difference, in the order that they are told.
    pub fn witnesses(&self) -> impl Iterator<Item = &Witness> {
        self.behavior().into_iter().flat_map(Behavior::witnesses)
    }

    /// The faults that the edit removed.
    pub fn fixed(&self) -> &[FixedFault] {
        self.comparison.as_ref().map_or(&[], |comparison| &comparison.fixed)
    }

    /// Whether only the baseline has it.
    pub fn is_deleted(&self) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.deleted)
    }

    /// A function with no paths to show, and why.
    pub fn unexplored(name: &str, location: Location, reason: String) -> Self {
        Self {
            name: name.to_owned(),
            location,
            status: Status::Unsupported,
            reason: Some(reason),
            timed_out: false,
            assumptions: vec![],
            branches: Branches::default(),
            paths: Paths::default(),
            comparison: None,
            faults: vec![],
            impossible: vec![],
            proved: vec![],
            property: None,
            stats: Stats::default(),
            shard: None,
            analyzed: None,
            provenance: None,
            baseline: None,
        }
    }
}

#[derive(Serialize)]
#[serde(remote = "Stats")]
struct StatsFields {
    queries: u64,
    seed_hits: u64,
    store_hits: u64,
    solver_calls: u64,
    #[serde(skip_serializing_if = "is_zero")]
    reused: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
