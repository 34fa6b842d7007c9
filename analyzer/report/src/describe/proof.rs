//! In words: what was proved, where a proof stopped, and how it took a changed signature.

use pathlens_change::Side;
use pathlens_ir::{Name, Origin};
use pathlens_prove::{Adaptation, Obstacle, Snag};

use super::edit::Edit;
use super::places::{places_of, quote};
use crate::analyzed::Analyzed;
use crate::data::Step;
use crate::location::Location;

/// A clause, such as "the proof stopped at the loop at line 4, where `sum` could not be related to `total`".
pub(super) fn obstacle(edit: &Edit, Obstacle { snag, at }: &Obstacle) -> String {
    let place = at.as_ref().map(|(side, at)| {
        let (version, whose) = if *side == Side::Old { (edit.old, "old ") } else { (edit.new, "") };
        format!(" at the {whose}loop at {}", places_of(version).cause_site(at).location.describe())
    });
    let cause = match snag {
        Snag::Unrelated([old, new]) if old == new => {
            format!("{} could not be shown to be as before", listed(old))
        }
        Snag::Unrelated([old, new]) if old.is_empty() => {
            format!("{} could not be related to the old version", listed(new))
        }
        Snag::Unrelated([old, new]) if new.is_empty() => {
            format!("the old {} could not be related to the new version", listed(old))
        }
        Snag::Unrelated([old, new]) => {
            format!("{} could not be related to the old {}", listed(new), listed(old))
        }
        Snag::OutOfStep => "the two versions could not be kept in step".into(),
        Snag::Outcome(part) => format!("{part} could not be shown to be as before"),
        Snag::Fault(code) => format!("`{code}` could not be shown to have no new fault"),
        Snag::Endless => "only one version goes on, and could not be shown to end".into(),
        Snag::NotFollowed => "some code is not followed".into(),
        Snag::Layout => "a struct that it uses has another layout".into(),
        Snag::Effort => "the effort ran out".into(),
    };
    format!("the proof stopped{}, where {cause}", place.unwrap_or_default())
}

/// The case that was proved, if it is not every one, and the conditions that unknown callers bring.
pub(super) fn adaptation(adaptation: &Adaptation) -> (Option<String>, Vec<String>) {
    let Adaptation { fixed, widened, has_unknown_callers, .. } = adaptation;
    let values =
        Vec::from_iter(fixed.iter().map(|(name, value)| format!("`{name} == {value}`"))).join(" and ");
    let callers = if *has_unknown_callers { "every caller in this file" } else { "every caller" };
    let passed = (!fixed.is_empty()).then(|| format!("{values}, as {callers} passes"));
    let fitting = widened.iter().map(|(name, ty)| format!("`{name}` fits in `{ty}`, as it had to before"));
    let cases = Vec::from_iter(passed.into_iter().chain(fitting)).join(", and when ");
    let others = fixed
        .iter()
        .filter(|_| *has_unknown_callers)
        .map(|(name, _)| format!("a caller elsewhere passes another `{name}`"));
    let reason = if cases.is_empty() {
        "same for the same arguments, though the signature changed".into()
    } else {
        format!("same when {cases}")
    };
    (Some(reason), others.collect())
}

pub(super) fn proved_claims(analyzed: &Analyzed) -> Vec<Step> {
    let Some(body) = analyzed.program.function(analyzed.function) else { return vec![] };
    let step = |origin: &Origin| {
        let location = Location::of(&analyzed.program, analyzed.function, body.source.span_of(*origin));
        Step { text: format!("{} is proved for every input", quote(location.text())), location, decisions: 1 }
    };
    analyzed.findings.analysis.proved.iter().map(step).collect()
}

fn listed(names: &[Option<Name>]) -> String {
    Vec::from_iter(names.iter().map(|it| it.as_ref().map_or("memory".into(), |name| format!("`{name}`"))))
        .join(" and ")
}
