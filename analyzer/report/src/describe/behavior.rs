//! The verdict in words, with the faults that the edit brought and removed.

use std::sync::Arc;

use pathlens_prove::{Behavior as Found, Start, Witness as Difference};
use pathlens_search::{Cut, CutReason};

use super::edit::Edit;
use super::proof::{adaptation, obstacle};
use super::{fault, places_of, status};
use crate::data::{Behavior, FaultReport, FixedFault, Severity, Verdict, Witness};
use crate::example::exact;
use crate::limits::Limits;

const INVENTED: &str = " (on an invented state: no calls were found that build it)";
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
    let stop =
        edit.verdict.obstacle.as_ref().map(|it| format!("; {}", obstacle(edit, it))).unwrap_or_default();
    match &edit.verdict.behavior {
        Found::Same(_, conditions) => {
            let (reason, others) = edit.verdict.adaptation.as_ref().map(adaptation).unwrap_or_default();
            let conditions = [conditions.clone(), others].concat();
            let verdict = if conditions.is_empty() { Verdict::Same } else { Verdict::SameUnless };
            Behavior { conditions, ..same(verdict, reason) }
        }
        Found::SameWithinBounds(cuts) => same(
            Verdict::SameWithinBounds,
            Some(format!("no input differs up to {}{stop}", sizes(cuts, limits))),
        ),
        Found::NotProved(cuts, conditions) => Behavior::unknown(match &conditions[..] {
            [] => format!("not proved: no difference was found, but {}{stop}", bounds(cuts)),
            _ => format!(
                "not proved: no input differs up to {}, unless {}{stop}",
                sizes(cuts, limits),
                conditions.join(" or ")
            ),
        }),
        Found::Differs(difference, cause) => Behavior {
            verdict: Verdict::Differs,
            witness: Some(witness(edit, difference, cause)),
            ..Behavior::default()
        },
        Found::NotReached(place, cuts) => Behavior::unknown(format!(
            "edit not reached: no input that was tried runs all of {}, since {}{stop}{WAYS_IN}",
            places_of(edit.new).cause_site(place).location.describe(),
            bounds(cuts)
        )),
        Found::SignatureChanged([old, new]) => {
            Behavior::unknown(format!("signature changed: `{old}` is now `{new}`"))
        }
        Found::Undecided(doubt) => Behavior::unknown(format!("behavior unknown: {doubt}{stop}")),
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

fn witness(edit: &Edit, difference: &Difference, cause: &pathlens_change::Location) -> Witness {
    let (places, before) = (places_of(edit.new), edit.old_example(&difference.before.tests[0]));
    let (test, decisions) = match &difference.after {
        Ok(path) => (&path.tests[0], path.course.decisions()),
        Err(fault) => (&fault.test, fault.course.decisions()),
    };
    let after = edit.new_example(test);
    let (inputs, call) = after.inputs_with(&before, |name| {
        difference.renamed.iter().find(|(old, _)| **old == *name).map_or(name, |(_, new)| new).to_owned()
    });
    let values = difference.values.as_ref().map(|values| values.each_ref().map(exact));
    let unlisted = || match &values {
        Some([old, new]) => format!("now differs in {}: {old} before, {new} now", difference.subject),
        None => format!("now differs in {}", difference.subject),
    };
    // What the two examples list may differ in what is no behavior, such as names.
    let is_listed = difference.renamed.is_empty() && !difference.subject.starts_with("the output");
    let when = match difference.start {
        Start::Anytime => None,
        Start::StartUp | Start::BeforeAnyWrite => Some("at start-up"),
        Start::SecondCall => Some("on the second call"),
    };
    let ([old, new], story) = match &difference.after {
        Ok(_) => {
            let change = before.change_to(&after).filter(|_| is_listed || difference.subject == "the result");
            let outcomes = [before.outcome_beside(Some(&after)), after.outcome_beside(Some(&before))];
            (outcomes, change.unwrap_or_else(unlisted))
        }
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
        story: format!(
            "{call} {}{story}{}",
            when.map(|when| format!("{when} ")).unwrap_or_default(),
            if edit.verdict.is_invented { INVENTED } else { "" }
        ),
        when,
        site: places.cause_site(cause),
        is_in_callee: edit.is_in_callee(cause),
        decisions: places.steps(&decisions),
        seed: test.seed.clone(),
        example: after,
        faults: difference.after.is_err(),
        path: edit
            .verdict
            .testable
            .clone()
            .filter(|_| difference.after.is_ok() && when.is_none())
            .map(|path| Arc::new((edit.compared[1].clone(), path))),
    }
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
            ..fault(places_of(edit.new), found, edit.new_example(&found.test))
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
