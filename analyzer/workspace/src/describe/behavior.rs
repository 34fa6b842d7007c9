//! The verdict in words, with the faults that the edit brought and removed.

use std::sync::Arc;

use pathlens_change::Behavior as Found;
use pathlens_explore::{Cut, Witness as Difference};

use super::{Edit, fault, places_of, status};
use crate::{Behavior, FaultReport, FixedFault, Settings, Severity, Verdict, Witness};

const WAYS_IN: &str = "; to lead the search there, put `// pathlens: example CALL`, `examples FOLDER` or `setup CALL` above the function";

pub(super) fn behavior(edit: &Edit, settings: &Settings) -> Behavior {
    let bounds = |[old, new]: &[Vec<Cut>; 2]| {
        status(edit.new, new, settings).1.or_else(|| status(edit.old, old, settings).1).unwrap_or_default()
    };
    let same = |verdict, reason| {
        let (old, new) = (&edit.old.exploration().assumptions, &edit.new.exploration().assumptions);
        // Where the old version needed a pointer and the new one tests it, null has been compared.
        let holds = |it: &String| !new.contains(it) && !it.contains("not null") && edit.renames.is_empty();
        Behavior {
            verdict,
            reason,
            assumptions: old.iter().filter(|it| holds(it)).cloned().collect(),
            ..Behavior::default()
        }
    };
    match &edit.comparison.behavior {
        Found::Same => same(Verdict::Same, None),
        Found::SameWithinBounds(cuts) => same(Verdict::SameWithinBounds, Some(bounds(cuts))),
        Found::Differs(difference, cause) => Behavior {
            verdict: Verdict::Differs,
            witness: Some(witness(edit, difference, cause)),
            ..Behavior::default()
        },
        Found::NotReached(place, cuts) => Behavior::unknown(format!(
            "edit not reached: no input that was tried runs all of {}, since {}{WAYS_IN}",
            places_of(edit.new).cause_site(place).location.describe(),
            bounds(cuts)
        )),
        Found::SignatureChanged([old, new]) => {
            Behavior::unknown(format!("signature changed: `{old}` is now `{new}`"))
        }
        Found::Undecided(doubt) => Behavior::unknown(format!("behavior unknown: {doubt}")),
    }
}

fn witness(edit: &Edit, difference: &Difference, cause: &pathlens_change::Location) -> Witness {
    let (places, before) =
        (places_of(edit.new), edit.compared[0].summary().example(&difference.before.tests[0]));
    let (test, decisions) = match &difference.after {
        Ok(path) => (&path.tests[0], &path.decisions),
        Err(fault) => (&fault.test, &fault.decisions),
    };
    let after = edit.compared[1].summary().example(test);
    let (inputs, call) = after.inputs_with(&before, |name| edit.renames.expression(name).into());
    let ([old, new], story) = match &difference.after {
        Ok(_) => (
            [before.outcome_beside(Some(&after)), after.outcome_beside(Some(&before))],
            before.change_to(&after).unwrap_or_else(|| format!("now differs in {}", difference.subject)),
        ),
        Err(fault) => (
            [before.outcome_beside(None), fault.kind.name().to_owned()],
            format!("{}, now faults: {}", before.past_outcome(), fault.message),
        ),
    };
    let is_unlisted = old == new;
    Witness {
        inputs,
        before: if is_unlisted { format!("{}, as it was", difference.subject) } else { old },
        after: if is_unlisted { format!("{}, changed", difference.subject) } else { new },
        story: format!("{call} {story}"),
        site: places.cause_site(cause),
        is_in_callee: cause.function != *edit.new.program.key(edit.new.function),
        decisions: places.steps(decisions),
        seed: test.seed.clone(),
        example: after,
        path: difference.after.as_ref().ok().map(|path| Arc::new((edit.compared[1].clone(), path.clone()))),
    }
}

/// Gives each new fault an input that used to work. One that exploring alone does not find, as behind a deleted
/// null check, is added. An old one counts as new if the edit's only effect is that more inputs run into it.
pub(super) fn add_breakages(edit: &Edit, faults: &mut Vec<FaultReport>) {
    let is_only_effect =
        matches!(&edit.comparison.behavior, Found::Differs(witness, _) if witness.after.is_err());
    for Difference { before, after, .. } in &edit.comparison.breakages {
        let Err(found) = after else { continue };
        let report = FaultReport {
            severity: Severity::Warning,
            is_new: Some(true),
            before: Some(edit.compared[0].summary().example(&before.tests[0])),
            ..fault(places_of(edit.new), found, edit.compared[1].summary().example(&found.test))
        };
        let is_same = |known: &&mut FaultReport| {
            (known.kind, known.site.location.key()) == (report.kind, report.site.location.key())
        };
        match faults.iter_mut().find(is_same) {
            Some(known) if known.before.is_none() && (known.is_new == Some(true) || is_only_effect) => {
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
