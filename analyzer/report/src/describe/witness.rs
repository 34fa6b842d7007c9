//! A difference in one line: the inputs that decide, what changed, and when that happens.

use std::sync::Arc;

use pathlens_change::Side;
use pathlens_ir::Name;
use pathlens_prove::{Explanation, Part, Start, Witness as Difference};
use pathlens_search::{Condition, Decision};

use super::cases::ending_of;
use super::edit::Edit;
use super::places::places_of;
use super::when;
use crate::data::Witness;
use crate::example::{Cues, Focus, Tested, exact};
use crate::text::shorten;

/// In characters. With the verdict before it, a message of the usual length fits a line of the longest.
const USUAL: usize = 102;
const LONGEST: usize = 120;
const LEAST_FOR_CALL: usize = 44;
/// Cutting such a call would gain little.
const SHORT_CALL: usize = 24;
const LONGEST_CONDITION: usize = 64;
const INVENTED: &str = " (on an invented state)";

pub(super) fn witness(edit: &Edit, difference: &Difference, explanation: &Explanation) -> Witness {
    let (places, old_test, test) = (places_of(edit.new), &difference.before.tests[0], difference.new_test());
    let course = difference.after.as_ref().map_or_else(|fault| &fault.course, |path| &path.course);
    let (before, after, site) =
        (edit.old_example(old_test), edit.new_example(test), places.cause_site(&explanation.cause));
    let moment = match difference.start {
        Start::Anytime => None,
        Start::StartUp | Start::BeforeAnyWrite => Some("at start-up"),
        Start::SecondCall => Some("on the second call"),
    };
    let tests = [edit.tested(Side::Old, old_test), edit.tested(Side::New, test)];
    let invented = if edit.verdict.has_makers && difference.needs_invented_state() { INVENTED } else { "" };
    let change = match &difference.after {
        Ok(_) => {
            // What the two examples list may differ in what is no behavior, such as names.
            let is_listed = difference.part == Part::Result
                || ((difference.renamed.is_empty() || difference.part == Part::Call)
                    && !difference.subject.starts_with("the output"));
            let focus = Focus {
                part: difference.part,
                is_alone: !edit.verdict.others.is_empty(),
                subject: &difference.subject,
            };
            let room = USUAL.min(LONGEST - invented.len()) - after.call.chars().count().min(LEAST_FOR_CALL);
            // What a returned block holds is told as writes.
            let in_result = || {
                before
                    .change_to(&after, Some(Focus { part: Part::Write, ..focus }), room)
                    .filter(|_| focus.subject.ends_with(" in the result"))
            };
            before
                .change_to(&after, Some(focus), room)
                .or_else(in_result)
                .filter(|_| is_listed)
                .unwrap_or_else(|| unlisted(difference, tests))
        }
        Err(fault) => format!("{}, now faults: {}", before.past_gist(), fault.message),
    };
    let rest = format!("{}{change}", moment.map(|it| format!("{it} ")).unwrap_or_default());

    let condition = condition(edit, difference, explanation);
    let text = format!("{} {}", site.location.first_line(), condition.as_deref().unwrap_or_default());
    let cues = Cues { deciding: &deciding(difference, explanation), text: &text };
    let taken = rest.chars().count() + invented.len() + 1;
    let room = USUAL.saturating_sub(taken).max(LEAST_FOR_CALL.min(LONGEST.saturating_sub(taken)));
    // A fault cannot be understood without its value.
    let most =
        if difference.after.is_ok() { LONGEST.saturating_sub(taken).max(SHORT_CALL) } else { usize::MAX };
    let call = after.call_in_both(tests, &difference.renamed, cues, [room, most]);
    let condition = condition.filter(|it| !call.contains(&it.replace(" == ", " = ")));
    let told = condition
        .as_ref()
        .map(|it| format!("{call} {rest}, when `{it}`{invented}"))
        .filter(|it| it.chars().count() <= LONGEST);

    let outcomes = match &difference.after {
        Ok(_) => [before.outcome_beside(Some(&after)), after.outcome_beside(Some(&before))],
        Err(fault) => [before.outcome_beside(None), fault.kind.name().to_owned()],
    };
    let [old, new] = if outcomes[0] == outcomes[1] {
        ["as it was", "changed"].map(|it| format!("{}, {it}", difference.subject))
    } else {
        outcomes
    };
    let testable = edit.verdict.testable.clone().filter(|_| difference.after.is_ok() && moment.is_none());
    let own_path = difference.after.as_ref().ok().filter(|_| after.through.is_none());
    Witness {
        inputs: after.inputs_with(&before, &difference.renamed),
        before: old,
        after: new,
        story: told.unwrap_or_else(|| format!("{call} {rest}{invented}")),
        gist: format!("{call} {rest}{invented}"),
        call,
        change: shorten(&change, LONGEST),
        when: moment,
        condition,
        site,
        holder: explanation.cause.function.split('@').next().unwrap_or_default().to_owned(),
        is_in_callee: edit.is_in_callee(&explanation.cause),
        decisions: places.steps(&course.decisions()),
        seed: test.seed.clone(),
        ending: own_path
            .and_then(|path| Some(ending_of(edit.new.program.function(edit.new.function)?, path))),
        example: after,
        old_example: before,
        fault: difference
            .after
            .as_ref()
            .err()
            .map(|fault| (fault.kind, places.fault_site(&fault.place).location)),
        path: testable.map(|path| Arc::new((edit.compared[1].clone(), path))),
    }
}

fn unlisted(difference: &Difference, tests: [Tested; 2]) -> String {
    let place = difference.subject.split('`').nth(1).unwrap_or_default();
    let named = |values: &[_; 2]| {
        Some([0, 1].map(|side| tests[side].named(place, &values[side]))).filter(|[old, new]| old != new)
    };
    match difference
        .values
        .as_ref()
        .map(|values| named(values).unwrap_or_else(|| values.each_ref().map(exact)))
    {
        Some([old, new]) => format!("now differs in {}: {old} before, {new} now", difference.subject),
        None => format!("now differs in {}", difference.subject),
    }
}

/// The inputs that the edited decisions went by, or else those that the differing value is made of.
fn deciding(difference: &Difference, Explanation { turns, .. }: &Explanation) -> Vec<Name> {
    let of_turn = |(turn, deciders): (&Option<Decision>, &Vec<(u64, Vec<Name>)>)| {
        let hash = turn.as_ref()?.hash;
        Some(deciders.iter().find(|(own, _)| *own == hash)?.1.clone())
    };
    let turned = Vec::from_iter(turns.iter().zip(&difference.deciders).filter_map(of_turn).flatten());
    if turned.is_empty() { difference.sources.clone() } else { turned }
}

/// What holds where the versions part, or else along the only path that changed, or else around the edited statement.
fn condition(
    edit: &Edit,
    difference: &Difference,
    Explanation { cause, turns }: &Explanation,
) -> Option<String> {
    let is_short = |text: &String| {
        text.chars().count() <= LONGEST_CONDITION && text != "1" && !text.is_empty() && !text.contains('`')
    };
    let path = difference.after.as_ref().ok();
    let whole = || {
        let is_plain = difference.new_test().seed.scene().is_none() && edit.new.exploration().cuts.is_empty();
        let hash = path.filter(|_| is_plain)?.course.hash();
        let paths = edit.comparison.paths.iter().zip(&edit.new.exploration().paths);
        let mut changed =
            paths.filter(|(it, _)| it.change != pathlens_change::Change::Kept).map(|(_, path)| path);
        let only = changed.next().filter(|_| changed.next().is_none())?;
        (only.course.hash() == hash)
            .then(|| Condition::to_string(&only.condition))
            .filter(|it| !it.contains("*)"))
    };
    let turned = when::turned([&edit.old.program, &edit.new.program], turns);
    let guard = || when::guard(places_of(edit.new), cause, &path?.course);
    turned.filter(is_short).or_else(|| whole().filter(is_short)).or_else(|| guard().filter(is_short))
}
