//! What an analysis tells its user. It serializes to the documented JSON; the fields that are left out
//! of that hold positions and sentences for the front ends.

mod baseline;
mod behavior;
mod example;
mod location;
mod paths;
mod share;
mod wording;

use std::path::PathBuf;
use std::sync::Arc;

pub use baseline::{BaselineReport, FileChange};
pub use behavior::{BEHAVIOR_CHANGED, Behavior, FixedFault, Verdict, Witness};
pub use example::Example;
pub(crate) use example::WholeExample;
pub use location::Location;
pub use pathlens_explore::{FaultKind, Severity, Stats};
pub use paths::{PathMarks, PathReport, Paths};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
pub use share::Share;
pub use wording::{count, severity_name, shorten};

use crate::files::{identity, is_source};
use crate::link::Linked;
use crate::shares::Counted;
use crate::stowed::Stowed;

/// What the hint on a side that no input takes is called, in diagnostics and `ignore` comments.
pub const IMPOSSIBLE_BRANCH: &str = "impossible-branch";
const DECISIONS_IN_JSON: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    schema: u32,
    pub files: Vec<FileReport>,
    #[serde(with = "StatsFields")]
    pub stats: Stats,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct FileReport {
    pub path: String,
    /// `host`, or a preset. `None` for a file that could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineReport>,
    #[serde(flatten)]
    pub change: Option<FileChange>,
    /// The functions whose own code is as it was, each with the edited definitions that it reaches.
    #[serde(skip)]
    pub callers: std::collections::BTreeMap<String, Vec<String>>,
    pub errors: Vec<Problem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Problem>,
    /// In source order, then the deleted ones.
    pub functions: Vec<Arc<FunctionReport>>,
}

/// Something wrong with a file, or with its text.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    #[serde(flatten)]
    pub location: Option<Location>,
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct FunctionReport {
    pub name: String,
    /// Its name in its definition. That of a deleted function is in the baseline.
    #[serde(flatten)]
    pub location: Location,
    pub status: Status,
    pub reason: Option<String>,
    pub assumptions: Vec<String>,
    pub branches: Branches,
    pub paths: Paths,
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    pub faults: Vec<FaultReport>,
    /// The sides of its branches that no input takes.
    #[serde(rename = "impossible_branches", skip_serializing_if = "Vec::is_empty")]
    pub impossible: Vec<Step>,
    /// What `merge` needs of a shard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<serde_json::Value>,
    #[serde(skip)]
    pub stats: Stats,
    /// What tests are made from; `None` if it could not be explored.
    #[serde(skip)]
    pub(crate) analyzed: Option<Stowed>,
    #[serde(skip)]
    pub(crate) linked: Option<Arc<Linked>>,
    /// Those that it was explored with, if they go beyond the file's.
    #[serde(skip)]
    pub(crate) settings: Option<Arc<crate::Settings>>,
    /// The version that it was compared with, if an edit reached it.
    #[serde(skip)]
    pub(crate) baseline: Option<Stowed>,
    #[serde(skip)]
    pub(crate) counted: Counted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    Bounded,
    Unsupported,
}

/// The sides of the function's own branch sites.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Branches {
    pub reached: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    Invalid,
    Removed,
    Unknown,
    Kept,
}

/// What only a function with a baseline has.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    pub removed: Vec<OldPath>,
    /// Old paths that were shown neither to remain nor to be gone.
    pub unresolved: Vec<OldPath>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    pub behavior: Behavior,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<FixedFault>,
    /// The new, invalid and removed paths, by what explains them, in source order.
    #[serde(skip)]
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, Serialize)]
pub struct OldPath {
    pub id: String,
    pub condition: String,
    #[serde(flatten)]
    pub example: Arc<Example>,
}

/// Paths that changed in one way, for one reason.
#[derive(Clone, Debug)]
pub struct Cause {
    pub change: Change,
    pub site: Site,
    /// Whether that lies in a function that this one calls.
    pub is_in_callee: bool,
    /// Never empty. The most telling comes first.
    pub paths: Vec<ChangedPath>,
    /// Those of the first path.
    pub decisions: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct ChangedPath {
    pub condition: String,
    /// Such as `mid(x = 3, y = 2, z = 1) returned 2, now returns 3`.
    pub story: String,
}

/// A place, which may be in a header.
#[derive(Clone, Debug)]
pub struct Site {
    pub location: Location,
    /// The same place if it is in the main file, or else what leads to it from there.
    pub anchor: Location,
}

/// A decision, in words.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub location: Location,
    #[serde(rename = "message")]
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct FaultReport {
    #[serde(serialize_with = "serialize_kind")]
    pub kind: FaultKind,
    #[serde(flatten, serialize_with = "serialize_site")]
    pub site: Site,
    #[serde(serialize_with = "serialize_severity")]
    pub severity: Severity,
    pub message: String,
    #[serde(flatten, serialize_with = "Example::serialize_inputs")]
    pub example: Arc<Example>,
    #[serde(skip)]
    pub(crate) seed: pathlens_explore::Seed,
    #[serde(skip)]
    pub(crate) claim: Option<pathlens_explore::Claim>,
    #[serde(skip)]
    pub(crate) null_input: Option<pathlens_ir::Name>,
    /// Whether the change brought it; `None` with no baseline.
    #[serde(rename = "new", skip_serializing_if = "Option::is_none")]
    pub is_new: Option<bool>,
    /// Whether it is a hint only because the project has accepted it.
    #[serde(rename = "accepted", skip_serializing_if = "std::ops::Not::not")]
    pub is_accepted: bool,
    /// A condition on the parameters that rules out the inputs found, if there is a short one.
    #[serde(skip)]
    pub guard: Option<String>,
    /// What its input did before the change, if it ran clean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Arc<Example>>,
    /// Whether it lies in a function that this one calls.
    #[serde(skip)]
    pub is_in_callee: bool,
    #[serde(serialize_with = "serialize_decisions")]
    pub decisions: Vec<Step>,
}

impl Report {
    pub fn new(files: Vec<FileReport>) -> Self {
        let mut stats = Stats::default();
        files.iter().flat_map(|file| &file.functions).for_each(|function| stats += function.stats);
        Self { schema: 1, files, stats }
    }
}

impl Problem {
    /// Equal for one problem, whichever file's report it is in.
    pub fn key(&self) -> (Option<(PathBuf, usize)>, String) {
        (self.location.as_ref().map(|at| (identity(&at.file.path), at.bytes.start)), self.message.clone())
    }
}

impl FileReport {
    /// Among reports from several configurations, drops each "not compiled" on a file of which one compiles every edit.
    pub fn drop_what_others_compile(reports: &mut [Self]) {
        let is_unseen = |text: &str| text.starts_with(crate::describe::NOT_COMPILED);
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

    /// The report on a file that could not be analyzed at all.
    pub fn failed(path: &std::path::Path, error: &crate::Error) -> Self {
        let errors = vec![Problem { location: None, message: error.to_string() }];
        Self { path: path.display().to_string(), errors, ..Self::default() }
    }
}

impl FunctionReport {
    /// How many paths, old or present, changed in this way.
    pub fn count(&self, change: Change) -> usize {
        let old = self.comparison.as_ref().map_or(0, |comparison| match change {
            Change::Removed => comparison.removed.len(),
            Change::Unknown => comparison.unresolved.len(),
            _ => 0,
        });
        old + self.paths.marks.iter().filter(|path| path.change == Some(change)).count()
    }

    pub fn causes(&self) -> &[Cause] {
        self.comparison.as_ref().map_or(&[], |comparison| &comparison.causes)
    }

    pub fn behavior(&self) -> Option<&Behavior> {
        self.comparison.as_ref().map(|comparison| &comparison.behavior)
    }

    pub fn witness(&self) -> Option<&Witness> {
        self.behavior()?.witness.as_ref()
    }

    pub fn fixed(&self) -> &[FixedFault] {
        self.comparison.as_ref().map_or(&[], |comparison| &comparison.fixed)
    }

    pub fn is_deleted(&self) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.deleted)
    }

    /// A function with no paths to show, and why.
    pub(crate) fn unexplored(name: &str, location: Location, reason: String) -> Self {
        Self {
            name: name.to_owned(),
            location,
            status: Status::Unsupported,
            reason: Some(reason),
            assumptions: vec![],
            branches: Branches::default(),
            paths: Paths::default(),
            comparison: None,
            faults: vec![],
            impossible: vec![],
            stats: Stats::default(),
            shard: None,
            settings: None,
            analyzed: None,
            linked: None,
            baseline: None,
            counted: Counted::default(),
        }
    }
}

impl FaultReport {
    /// Equal for one fault, whichever file's report it is in.
    pub fn key(&self) -> (PathBuf, usize, FaultKind) {
        (identity(&self.site.location.file.path), self.site.location.bytes.start, self.kind)
    }

    /// Whether it is more than a hint.
    pub fn is_serious(&self) -> bool {
        self.severity > Severity::Hint
    }
}

/// For each function, the faults to tell of under it. A fault that several functions reach is told
/// once: where it is gravest, or else in the function that holds it. A hint in another source is left to that source.
pub fn distinct_faults<'a>(functions: &[&'a FunctionReport]) -> Vec<Vec<&'a FaultReport>> {
    let key = |fault: &FaultReport| (fault.site.location.key(), fault.kind);
    let rank = |fault: &FaultReport| (fault.is_serious(), fault.is_new, fault.severity, !fault.is_in_callee);
    let mut chosen: FxHashMap<_, &FaultReport> = FxHashMap::default();
    for fault in functions.iter().flat_map(|function| &function.faults) {
        let best = chosen.entry(key(fault)).or_insert(fault);
        if rank(fault) > rank(best) {
            *best = fault;
        }
    }
    let is_elsewhere = |at: &Location| !at.is_in_main_file && is_source(&at.file.path);
    let is_chosen = |fault: &&FaultReport| {
        std::ptr::eq(chosen[&key(fault)], *fault)
            && (fault.is_serious() || !is_elsewhere(&fault.site.location))
    };
    functions.iter().map(|function| function.faults.iter().filter(is_chosen).collect()).collect()
}

#[derive(Serialize)]
#[serde(remote = "Stats")]
struct StatsFields {
    queries: u64,
    seed_hits: u64,
    store_hits: u64,
    solver_calls: u64,
}

fn serialize_kind<S: Serializer>(kind: &FaultKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name())
}

fn serialize_severity<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(severity_name(*severity))
}

fn serialize_decisions<S: Serializer>(steps: &[Step], serializer: S) -> Result<S::Ok, S::Error> {
    steps[steps.len().saturating_sub(DECISIONS_IN_JSON)..].serialize(serializer)
}

fn serialize_site<S: Serializer>(site: &Site, serializer: S) -> Result<S::Ok, S::Error> {
    site.location.serialize(serializer)
}
