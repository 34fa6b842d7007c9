//! A fault, as the user reads it.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::{FaultKind, FunctionReport, Severity, Site, Step};
use crate::example::Example;
use crate::location::Location;

const DECISIONS_IN_JSON: usize = 100;

/// Undefined behavior or a failed assertion, with an input that triggers it.
#[derive(Clone, Debug, Serialize)]
pub struct FaultReport {
    /// What goes wrong.
    #[serde(serialize_with = "serialize_kind")]
    pub kind: FaultKind,
    /// The code that faults.
    #[serde(flatten, serialize_with = "serialize_site")]
    pub site: Site,
    /// How sure pathlens is that a real caller can cause it.
    #[serde(serialize_with = "serialize_severity")]
    pub severity: Severity,
    /// In the user's names.
    pub message: String,
    /// The input.
    #[serde(flatten, serialize_with = "Example::serialize_inputs")]
    pub example: Arc<Example>,
    #[serde(skip)]
    pub(crate) seed: pathlens_search::Seed,
    #[serde(skip)]
    pub(crate) claim: Option<pathlens_search::Claim>,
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
    /// The note that would settle the guess which it rests on.
    #[serde(skip)]
    pub note: Option<String>,
    #[serde(skip)]
    pub(crate) has_invented_state: bool,
    /// What its input did before the change, if it ran clean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Arc<Example>>,
    /// Whether it lies in a function that this one calls.
    #[serde(skip)]
    pub is_in_callee: bool,
    /// Those that lead to it, in order.
    #[serde(serialize_with = "serialize_decisions")]
    pub decisions: Vec<Step>,
}

impl FaultReport {
    /// Equal for one fault, whichever file's report it is in.
    pub fn key(&self) -> (PathBuf, usize, FaultKind) {
        (self.site.location.real_path(), self.site.location.bytes.start, self.kind)
    }

    /// Whether it is more than a hint.
    pub fn is_serious(&self) -> bool {
        self.severity > Severity::Hint
    }
}

/// For each function, the faults to tell of under it. A fault that several functions reach is told
/// once: where it is gravest, or else on a real state, or else in the function that holds it. A hint in another source is left to that source.
pub fn distinct_faults<'a>(functions: &[&'a FunctionReport]) -> Vec<Vec<&'a FaultReport>> {
    let key = |fault: &FaultReport| (fault.site.location.key(), fault.kind);
    let rank = |fault: &FaultReport| {
        (fault.is_serious(), fault.is_new, fault.severity, !fault.has_invented_state, !fault.is_in_callee)
    };
    let mut chosen: FxHashMap<_, &FaultReport> = FxHashMap::default();
    for fault in functions.iter().flat_map(|function| &function.faults) {
        let best = chosen.entry(key(fault)).or_insert(fault);
        if rank(fault) > rank(best) {
            *best = fault;
        }
    }
    let is_elsewhere = |at: &Location| {
        !at.is_in_main_file && at.file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("c"))
    };
    let is_chosen = |fault: &&FaultReport| {
        std::ptr::eq(chosen[&key(fault)], *fault)
            && (fault.is_serious() || !is_elsewhere(&fault.site.location))
    };
    functions.iter().map(|function| function.faults.iter().filter(is_chosen).collect()).collect()
}

pub(super) fn serialize_kind<S: Serializer>(kind: &FaultKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name())
}

pub(super) fn serialize_severity<S: Serializer>(level: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(severity_name(*level))
}

fn serialize_decisions<S: Serializer>(steps: &[Step], serializer: S) -> Result<S::Ok, S::Error> {
    steps[steps.len().saturating_sub(DECISIONS_IN_JSON)..].serialize(serializer)
}

pub(super) fn serialize_site<S: Serializer>(site: &Site, serializer: S) -> Result<S::Ok, S::Error> {
    site.location.serialize(serializer)
}

/// As in reports.
pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Hint => "hint",
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}
