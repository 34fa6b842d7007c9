//! The verdict in words, with the faults that the edit brought and removed.

use pathlens_change::Side;
use pathlens_prove::{Behavior as Found, Witness as Difference};
use pathlens_search::{Cut, CutReason};

use super::edit::Edit;
use super::proof::{adaptation, obstacle};
use super::witness::witness;
use super::{fault, places_of, status};
use crate::data::{Behavior, FaultReport, FixedFault, NOT_JUDGED, Severity, Verdict, Witness};
use crate::example::{Cues, Example};
use crate::limits::Limits;

const WAYS_IN: &str = "; to lead the search there, put `// pathlens: example CALL`, `examples FOLDER` or `setup CALL` above the function";

/// How the assumptions end that are the user's own.
const NOTES: [&str; 4] =
    ["that its note gives", "holds at entry", "is required of the inputs", "has run first"];

pub(super) fn behavior(edit: &Edit, limits: &Limits) -> Behavior {
    let bounds = |[old, new]: &[Vec<Cut>; 2]| {
        status(edit.new, new, limits).1.or_else(|| status(edit.old, old, limits).1).unwrap_or_default()
    };
    let same = |verdict, reason| {
        let (old, new) = (&edit.old.exploration().assumptions, &edit.new.exploration().assumptions);
        let is_note = |it: &&String| NOTES.iter().any(|ending| it.ends_with(ending)) && !new.contains(it);
        let assumptions = old.iter().filter(is_note).cloned().collect();
        Behavior { verdict, reason, assumptions, ..Behavior::default() }
    };
    let obstacle = edit.verdict.obstacle.as_ref().map(|it| obstacle(edit, it));
    let stop = obstacle.as_ref().map(|it| format!("; {it}")).unwrap_or_default();
    let unproved =
        |gist: String, behavior| Behavior { gist: Some(gist), obstacle: obstacle.clone(), ..behavior };
    match &edit.verdict.behavior {
        Found::Same(_, conditions) => {
            let (reason, others) = edit.verdict.adaptation.as_ref().map(adaptation).unwrap_or_default();
            let conditions = [conditions.clone(), others].concat();
            let verdict = if conditions.is_empty() { Verdict::Same } else { Verdict::SameUnless };
            Behavior { conditions, ..same(verdict, reason) }
        }
        Found::SameWithinBounds(cuts) => {
            let covered = format!("no input differs up to {}", sizes(cuts, limits));
            unproved(format!("not proved: {covered}"), same(Verdict::SameWithinBounds, Some(covered + &stop)))
        }
        Found::NotProved(cuts, conditions) if conditions.is_empty() => {
            let gist = "not proved: no difference was found";
            unproved(gist.to_owned(), Behavior::unknown(format!("{gist}, but {}{stop}", bounds(cuts))))
        }
        Found::NotProved(cuts, conditions) => {
            let gist = format!(
                "not proved: no input differs up to {}, unless {}",
                sizes(cuts, limits),
                conditions.join(" or ")
            );
            unproved(gist.clone(), Behavior::unknown(gist + &stop))
        }
        Found::Differs(difference, explanation) => {
            let (first, mut others) = (witness(edit, difference, explanation), Vec::<Witness>::new());
            for other in edit.verdict.others.iter().map(|(difference, it)| witness(edit, difference, it)) {
                let is_told = others.iter().chain([&first]).any(|it| {
                    it.change == other.change
                        && it.site.location.line().abs_diff(other.site.location.line()) <= 1
                });
                others.extend((!is_told).then_some(other));
            }
            Behavior { verdict: Verdict::Differs, witness: Some(first), others, ..Behavior::default() }
        }
        Found::NotReached(place, cuts) => {
            let place = places_of(edit.new).cause_site(place).location.describe();
            let gist = format!("edit not reached: no input that was tried runs all of {place}");
            let reason = format!("{gist}, since {}{stop}{WAYS_IN}", bounds(cuts));
            Behavior { gist: Some(gist), ..Behavior::unknown(reason) }
        }
        Found::SignatureChanged([old, new]) => {
            Behavior::unknown(format!("signature changed: `{old}` is now `{new}`"))
        }
        Found::Undecided(doubt) => {
            let gist = format!("{NOT_JUDGED}: {doubt}");
            unproved(gist.clone(), Behavior::unknown(gist + &stop))
        }
    }
}

/// The bounds that cut a search.
fn sizes(cuts: &[Vec<Cut>; 2], limits: &Limits) -> String {
    let budget = &limits.budget;
    let bounds = [
        (CutReason::InputSize, format!("{} elements (--input-size)", budget.input_size)),
        (CutReason::LoopBound, format!("{} iterations (--loop-bound)", budget.loop_bound)),
        (CutReason::Iteration, "one iteration of an endless loop".to_owned()),
    ];
    let reached =
        bounds.into_iter().filter(|(reason, _)| cuts.iter().flatten().any(|cut| cut.reason == *reason));
    reached.map(|(_, size)| size).collect::<Vec<_>>().join(" and ")
}

/// Gives each new fault an input that used to work. One that exploring alone does not find, as behind a deleted
/// null check, is added. An old one counts as new if the edit's only effect is that more inputs run into it.
pub(super) fn add_breakages(edit: &Edit, faults: &mut Vec<FaultReport>) {
    let is_only_effect =
        matches!(&edit.verdict.behavior, Found::Differs(witness, _) if witness.after.is_err());
    for Difference { before, after, .. } in &edit.verdict.breakages {
        let Err(found) = after else { continue };
        let mut report = FaultReport {
            is_new: Some(true),
            before: Some(edit.old_example(&before.tests[0])),
            ..fault(
                places_of(edit.new),
                found,
                Example::new(
                    edit.tested(Side::New, &found.test),
                    Cues { deciding: &[], text: &found.message },
                ),
            )
        };
        report.severity = if edit.answers_for(&report) { Severity::Warning } else { Severity::Hint };
        let is_same = |known: &&mut FaultReport| {
            (known.kind, known.site.location.key()) == (report.kind, report.site.location.key())
        };
        match faults.iter_mut().find(is_same) {
            Some(known)
                if known.before.is_none()
                    && known.example.origin <= report.example.origin
                    && (known.is_new == Some(true) || is_only_effect) =>
            {
                *known = FaultReport { severity: known.severity.max(report.severity), ..report };
            }
            Some(_) => {}
            None => faults.push(report),
        }
    }
}

pub(super) fn fixed(edit: &Edit) -> Vec<FixedFault> {
    let describe = |(index, place): &(usize, _)| {
        let old = &edit.old.exploration().faults[*index];
        FixedFault {
            kind: old.kind,
            site: places_of(edit.new).cause_site(place),
            severity: old.severity,
            message: old.message.clone(),
            example: edit.old.findings.fault_examples[*index].clone(),
        }
    };
    edit.comparison.fixed.iter().map(describe).collect()
}
