//! The verdict on an edit, as the user reads it.

use std::sync::Arc;

use pathlens_ir::NodeId;
use pathlens_search::{Path, Seed, Way};
use serde::{Deserialize, Serialize};

use super::{FaultKind, Severity, Site, Step};
use crate::example::{Example, Values};
use crate::location::Location;
use crate::stowed::Stowed;
use crate::text::count;

/// The code of the diagnostic for a difference.
pub const BEHAVIOR_CHANGED: &str = "behavior-changed";
/// Why a function that only the present version has gets no other verdict.
pub const NEW_FUNCTION: &str = "new function";
/// How a reason or a warning starts that tells of an edit which could not be judged.
pub const NOT_JUDGED: &str = "behavior unknown";
const CONDITIONS_NAMED: usize = 3;

/// Whether an edit changed what a function does.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Behavior {
    /// The answer in one word.
    pub verdict: Verdict,
    /// Why it is unknown, what bounds it, or in which case a changed signature is the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The cases that `same-unless` leaves out, each a clause such as "`k` points into `*v`".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// Set exactly when it differs.
    #[serde(flatten)]
    pub witness: Option<Witness>,
    /// One for each further cause of a difference: a result first, then a write, then a call.
    #[serde(rename = "other_differences", skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Witness>,
    /// The verdict and the first clause of a long reason.
    #[serde(skip)]
    pub gist: Option<String>,
    /// Where the proof stopped, as the reason has it.
    #[serde(skip)]
    pub obstacle: Option<String>,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Proved for every input.
    Same,
    /// Proved, apart from the cases in its conditions.
    SameUnless,
    /// Not proved, but no input up to some sizes differs.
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
    /// The same, less its condition.
    #[serde(skip)]
    pub gist: String,
    /// Such as `fee(age = 65)`.
    #[serde(skip)]
    pub call: String,
    /// Such as `returned 7, now returns 8`.
    #[serde(skip)]
    pub change: String,
    /// What holds where the versions part, as C, if that is short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// Set if it takes a certain moment: `at start-up`, or `on the second call` with the same arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<&'static str>,
    /// The part of the edit that best explains it.
    #[serde(flatten, serialize_with = "super::fault::serialize_site")]
    pub site: Site,
    /// The function that holds that.
    #[serde(skip)]
    pub holder: String,
    /// Whether that lies in a function that this one calls.
    #[serde(skip)]
    pub is_in_callee: bool,
    /// Those that it takes, in order.
    #[serde(skip)]
    pub decisions: Vec<Step>,
    #[serde(skip)]
    pub(crate) seed: Seed,
    /// What it does in the present version.
    #[serde(flatten, serialize_with = "Example::serialize_origin")]
    pub example: Arc<Example>,
    /// What it did in the baseline.
    #[serde(skip)]
    pub(crate) old_example: Arc<Example>,
    /// Where it ends in the function, and the decisions that may name its case.
    #[serde(skip)]
    pub(crate) ending: Option<(NodeId, Vec<(NodeId, Way)>)>,
    /// The fault that it now runs into.
    #[serde(skip)]
    pub fault: Option<(FaultKind, Location)>,
    /// Its path in the present version, or that of another witness, for a test.
    #[serde(skip)]
    pub path: Option<Arc<(Stowed, Path)>>,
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
    #[serde(flatten, serialize_with = "Example::serialize_inputs")]
    pub example: Arc<Example>,
}

impl Verdict {
    /// Whether `--fail-on unproved` lets it pass.
    pub fn is_proof(self) -> bool {
        matches!(self, Self::Same | Self::SameUnless)
    }

    /// As a person reads it.
    pub fn words(self) -> &'static str {
        match self {
            Self::Same | Self::SameUnless => "same behavior",
            Self::SameWithinBounds => "not proved",
            Self::Differs => "behavior differs",
            Self::Unknown => NOT_JUDGED,
        }
    }
}

/// Whether a file's warning is the verdict `unknown` on an edit that lies in none of its functions.
pub fn tells_of_unjudged_edit(warning: &str) -> bool {
    [NOT_JUDGED, super::NOT_COMPILED].iter().any(|start| warning.starts_with(start))
}

/// `unless A, B, C or 2 other cases`.
pub fn unless(conditions: &[String]) -> String {
    let (named, rest) = conditions.split_at(conditions.len().min(CONDITIONS_NAMED));
    let mut cases = named.to_vec();
    cases.extend((!rest.is_empty()).then(|| count(rest.len(), "other case")));
    match cases.split_last() {
        Some((last, first)) if !first.is_empty() => format!("unless {} or {last}", first.join(", ")),
        _ => format!("unless {}", cases.concat()),
    }
}

impl Behavior {
    /// The verdict `unknown`.
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::default() }
    }

    /// The words that [`Self::headline`] and [`Self::story`] start with, if the edit reached the function.
    pub fn label(&self) -> Option<&str> {
        Some(match self.verdict {
            _ if self.is_untouched => return None,
            Verdict::Unknown => self.reason.as_deref()?.split(':').next()?,
            verdict => verdict.words(),
        })
    }

    /// For a lens or a heading: the label, with what it would mislead to leave out.
    pub fn headline(&self) -> Option<String> {
        match self.verdict {
            Verdict::SameUnless | Verdict::SameWithinBounds => self.short_story(),
            _ => self.label().map(str::to_owned),
        }
    }

    /// The story, less what the budgets were and where the proof stopped.
    pub fn short_story(&self) -> Option<String> {
        self.gist.clone().or_else(|| self.story())
    }

    /// Each with a cause of its own, in the order that they are told.
    pub fn witnesses(&self) -> impl Iterator<Item = &Witness> {
        self.witness.iter().chain(&self.others)
    }

    /// The whole of it, in a sentence.
    pub fn story(&self) -> Option<String> {
        let label = self.label()?;
        Some(match (self.verdict, &self.witness, &self.reason) {
            (_, Some(witness), _) => format!("{label}: {}", witness.story),
            (Verdict::Same, _, Some(reason)) => reason.clone(),
            (Verdict::SameUnless, _, Some(reason)) => format!("{reason}, {}", unless(&self.conditions)),
            (Verdict::Same, ..) => format!("{label}, for every input"),
            (Verdict::SameUnless, ..) => format!("{label}, {}", unless(&self.conditions)),
            (Verdict::Unknown, _, Some(reason)) => reason.clone(),
            (_, _, Some(reason)) => format!("{label}: {reason}"),
            (_, _, None) => label.to_owned(),
        })
    }

    /// The conditions that the story only counts.
    pub fn further_conditions(&self) -> &[String] {
        self.conditions.get(CONDITIONS_NAMED..).unwrap_or_default()
    }
}

impl Witness {
    /// Whether it runs to the end in the present version, so that a passing test can be written for it.
    pub fn has_path(&self) -> bool {
        self.path.is_some()
    }

    /// Whether it is the input of this fault.
    pub fn runs_into(&self, fault: &super::FaultReport) -> bool {
        self.fault
            .as_ref()
            .is_some_and(|(kind, at)| *kind == fault.kind && at.key() == fault.site.location.key())
    }
}

impl FixedFault {
    /// The fault and its input, in a sentence.
    pub fn story(&self) -> String {
        format!("fixed: {}, in {}", self.message, self.example.call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_story_names_three_conditions_and_counts_the_rest() {
        let story = |number: usize| {
            let conditions = ["A", "B", "C", "D", "E"][..number].iter().map(|it| it.to_string()).collect();
            Behavior { verdict: Verdict::SameUnless, conditions, ..Behavior::default() }.story().unwrap()
        };
        let cases = ["A", "A or B", "A, B or C", "A, B, C or 1 other case", "A, B, C or 2 other cases"];
        assert_eq!([1, 2, 3, 4, 5].map(story), cases.map(|it| format!("same behavior, unless {it}")));
    }
}
