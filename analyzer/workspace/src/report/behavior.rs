//! The verdict on an edit, as the user reads it.

use std::sync::Arc;

use pathlens_explore::{Path, Seed};
use serde::Serialize;

use super::example::Values;
use super::{FaultKind, Severity, Site, Step};
use crate::stowed::Stowed;

/// The code of the diagnostic for a difference.
pub const BEHAVIOR_CHANGED: &str = "behavior-changed";

/// Whether an edit changed what a function does.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Behavior {
    /// The answer in one word.
    pub verdict: Verdict,
    /// Why it is unknown, or what bounds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Set exactly when it differs.
    #[serde(flatten)]
    pub witness: Option<Witness>,
    /// The inputs on which the versions differ, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<super::Share>,
    /// What `same` rests on beyond the function's own assumptions: those of the old version.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    /// Whether the edit left alone the function and all that it uses.
    #[serde(skip)]
    pub is_untouched: bool,
}

/// How two versions of a function compare, over the inputs of both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Proved for every input.
    Same,
    /// All of the edit ran, and no difference was found before a budget ran out.
    SameWithinBounds,
    /// There is a witness.
    Differs,
    /// Nothing could be shown.
    #[default]
    Unknown,
}

/// An input that has another outcome than it used to.
#[derive(Clone, Debug, Serialize)]
pub struct Witness {
    pub(crate) inputs: Values,
    /// The result if that differs, or else the part of the outcome that does, or the kind of fault.
    pub before: String,
    /// The same for the present version.
    pub after: String,
    /// Such as `fee(age = 65) returned 7, now returns 8`.
    #[serde(rename = "message")]
    pub story: String,
    /// The part of the edit that best explains it.
    #[serde(flatten, serialize_with = "super::fault::serialize_site")]
    pub site: Site,
    /// Whether that lies in a function that this one calls.
    #[serde(skip)]
    pub is_in_callee: bool,
    /// Those that it takes, in order.
    #[serde(skip)]
    pub decisions: Vec<Step>,
    #[serde(skip)]
    pub(crate) seed: Seed,
    /// What it does in the present version.
    #[serde(skip)]
    pub(crate) example: Arc<super::Example>,
    /// Its path in the present version, unless it faults there.
    #[serde(skip)]
    pub(crate) path: Option<Arc<(Stowed, Path)>>,
}

/// A fault of the baseline that is gone.
#[derive(Clone, Debug, Serialize)]
pub struct FixedFault {
    /// What went wrong.
    #[serde(serialize_with = "super::fault::serialize_kind")]
    pub kind: FaultKind,
    /// Where it was, in the present text.
    #[serde(flatten, serialize_with = "super::fault::serialize_site")]
    pub site: Site,
    /// As it was in the baseline.
    #[serde(serialize_with = "super::fault::serialize_severity")]
    pub severity: Severity,
    /// In the baseline's names.
    pub message: String,
    /// The input that used to trigger it.
    #[serde(flatten, serialize_with = "super::Example::serialize_inputs")]
    pub example: Arc<super::Example>,
}

impl Behavior {
    pub(crate) fn unknown(reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::default() }
    }

    /// A few words for a lens or a heading, if the edit reached the function.
    pub fn label(&self) -> Option<&str> {
        Some(match self.verdict {
            _ if self.is_untouched => return None,
            Verdict::Same => "same behavior",
            Verdict::SameWithinBounds => "same behavior within bounds",
            Verdict::Differs => "behavior differs",
            Verdict::Unknown => self.reason.as_deref()?.split(':').next()?,
        })
    }

    /// The whole of it, in a sentence.
    pub fn story(&self) -> Option<String> {
        let label = self.label()?;
        Some(match (&self.witness, &self.reason) {
            (Some(witness), _) => format!("{label}: {}", witness.story),
            (None, Some(reason)) if self.verdict == Verdict::Unknown => reason.clone(),
            (None, Some(reason)) => format!("{label}: {reason}"),
            (None, None) => format!("{label}, for every input"),
        })
    }
}

impl Witness {
    /// Whether it runs to the end in the present version, so that a passing test can be written for it.
    pub fn has_path(&self) -> bool {
        self.path.is_some()
    }
}

impl FixedFault {
    /// The fault and its input, in a sentence.
    pub fn story(&self) -> String {
        format!("fixed: {}, in {}", self.message, self.example.call)
    }
}
