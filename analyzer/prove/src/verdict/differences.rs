//! Tells an edit's differences apart, so that a lesser one, such as a line of logging, hides no graver one.

use pathlens_change::{Edit, Explainer, Location, Mark, Side};
use pathlens_search::{Exploration, Root, Route, Test};
use serde::{Deserialize, Serialize};

use super::duel::duel;
use super::suspects::Landings;
use super::trial::Trial;
use crate::contrast::{Part, Premises, Witness};

/// The share of what is left that each search for a graver difference may take.
const SHARE: f64 = 0.2;
const MOST_OTHERS: usize = 3;

/// The gravest part that differs in a run that does not fault.
pub(super) fn gravest(witnesses: &[Witness]) -> Option<Part> {
    witnesses.iter().filter(|it| it.after.is_ok()).map(|it| it.part).min()
}

/// Adds witnesses to a changed result or write, where those so far show less.
pub(super) fn add_graver(
    trial: &Trial,
    landings: &Landings,
    found: &Exploration,
    witnesses: &mut Vec<Witness>,
) {
    let edit = trial.edit;
    let has_results = found.paths.iter().any(|path| !path.tests[0].outcome.returned.is_empty());
    for least in [Part::Result, Part::Write] {
        if gravest(witnesses).is_none_or(|known| known <= least) || (least == Part::Result && !has_results) {
            continue;
        }
        let trial = trial.down_to(least, SHARE);
        let replays = || Some(trial.replay(&[landings.with_other_results(), landings.suspects()].concat()));
        let search = || trial.search(&Premises::default(), &landings.affected_seeds(), None).err();
        let long = || {
            (!found.cuts.is_empty()).then(|| duel(&trial, found, &[], edit.means.stop.after_share(SHARE)))?
        };
        let attempts: [&dyn Fn() -> Option<Vec<Witness>>; 3] = [&replays, &search, &long];
        // One edited statement is one cause, which a write shows as well as a result.
        let count =
            if gravest(witnesses) == Some(Part::Write) && has_one_edit(edit) { 1 } else { attempts.len() };
        let graver = |attempt: &&dyn Fn() -> Option<Vec<Witness>>| {
            Some(Vec::from_iter(attempt()?.into_iter().filter(stands_alone))).filter(|it| !it.is_empty())
        };
        witnesses.extend(attempts[..count].iter().find_map(graver).into_iter().flatten());
    }
}

fn has_one_edit(edit: &Edit) -> bool {
    let edited_nodes = |side: Side| {
        let version = edit.version(side);
        let count = |at| {
            let matched = edit.programs.function(side, version.program.key(at))?;
            Some(matched.marks(side).iter().filter(|it| **it != Mark::Same).count())
        };
        edit.programs.edited(side, version.function).map(count).sum::<Option<usize>>()
    };
    [Side::Old, Side::New].map(edited_nodes) == [Some(1); 2]
}

/// Whether a difference is the function's own, and not what a call that differs is taken to write.
fn stands_alone(witness: &Witness) -> bool {
    let Ok(after) = &witness.after else { return false };
    let (old, new) = (&witness.before.tests[0], &after.tests[0]);
    let written_by_calls = |test: &Test| {
        let inputs = test.seed.0.iter().flat_map(|given| &given.input);
        inputs.filter(|input| input.ancestry().any(|it| matches!(it.route(), Route::Changed(..)))).count()
            + test.inputs.iter().filter(|it| matches!(it.root, Root::CallOutput { .. })).count()
    };
    let writes = |test: &Test| Vec::from_iter(test.outcome.writes.iter().map(|it| it.value.bits()));
    written_by_calls(old) == written_by_calls(new)
        && (witness.part != Part::Write || writes(old) != writes(new))
}

pub(super) fn cause(edit: &Edit, witness: &Witness) -> Explanation {
    let (explainer, after) = (Explainer::new(edit, &[]), witness.after.as_ref().map_err(|fault| &**fault));
    let course = after.map_or_else(|fault| &fault.course, |path| &path.course);
    let turns = explainer.turns([&witness.before.course, course]);
    let named = after.ok().and_then(|after| match witness.part {
        Part::Call => explainer.other_call(&witness.before, after),
        // An edited check says more than the `return` that it leads to.
        _ if turns.iter().any(Option::is_some) && witness.part == Part::Result => None,
        Part::Result => explainer.statement_with("return", &witness.before, after),
        _ => {
            let place = witness.subject.split('`').nth(1)?.split('[').next()?;
            let member = place.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()?;
            explainer
                .statement_with(member, &witness.before, after)
                .filter(|_| turns.iter().all(Option::is_none))
        }
    });
    let cause = named.unwrap_or_else(|| explainer.difference(&witness.before, after));
    let is_elsewhere = turns[Side::New as usize]
        .as_ref()
        .is_some_and(|it| witness.part == Part::Call && it.site != cause.node);
    Explanation { cause, turns: if is_elsewhere { [None, None] } else { turns } }
}

/// Where in the edit a difference comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    /// The node that best explains it.
    pub cause: Location,
    /// For each version, the edited decision at which the witness turns away from its course in the other.
    pub turns: [Option<pathlens_search::Decision>; 2],
}

/// One witness for each cause but the first's, the gravest first. `witnesses` come in the order in which they are preferred.
pub(super) fn others(edit: &Edit, first: &Location, witnesses: &[Witness]) -> Vec<(Witness, Explanation)> {
    let calls = |test: &Test| {
        Vec::from_iter(test.outcome.calls.iter().map(|it| (it.callee.clone(), it.arguments.clone())))
    };
    let exits = |test: &Test| test.outcome.exit.is_some();
    let clean = witnesses.iter().filter(|it| it.after.is_ok());
    let with_calls = clean.clone().filter(|it| {
        it.part < Part::Call
            && exits(&it.before.tests[0]) == exits(it.new_test())
            && calls(&it.before.tests[0]) != calls(it.new_test())
    });
    let mut all =
        Vec::from_iter(clean.cloned().chain(with_calls.map(|it| Witness { part: Part::Call, ..it.clone() })));
    all.sort_by_key(|it| it.part);
    let mut told: Vec<(Witness, Explanation)> = vec![];
    for witness in all {
        let own = cause(edit, &witness);
        if told.len() < MOST_OTHERS && own.cause != *first && told.iter().all(|(_, it)| it.cause != own.cause)
        {
            told.push((witness, own));
        }
    }
    told
}
