//! A first verdict, by the cheapest means first.

use pathlens_change::Side;
use pathlens_flow::Cast;
use pathlens_search::{Exploration, Request, explore};

use super::differences::cause;
use super::duel::duel;
use super::invariants::rule_out;
use super::signature::changed_signature;
use super::suspects::Landings;
use super::trial::Trial;
use super::{Behavior, Evidence, Verdict, compare, touches_a_check, with_what_no_run_shows};
use crate::contrast::Witness;
use crate::proof::Prover;

/// Of the work that is left, the shares for the old tests and their first variants, for the paths near the edit, and for
/// comparing paths.
const OLD_TESTS: f64 = 0.1;
const PATHS: f64 = 0.1;
const COMPARISON: f64 = 0.3;
/// Of the prover's, the share for its first try.
const FIRST_PROOF: f64 = 0.1;

pub(crate) fn glance(prover: &Prover) -> Option<Verdict> {
    let (edit, mut verdict) = (prover.edit, Verdict::default());
    let versions = [Side::Old, Side::New].map(|side| edit.version(side));
    if changed_signature(edit.programs, versions).is_some() {
        verdict.accept(prover.try_fully().ok()?);
    } else if edit.partings[0].is_empty() {
        verdict.behavior = Behavior::Same(Evidence::NoParting, vec![]);
    } else if let Err(witnesses) = seek(prover, &mut verdict) {
        return first_verdict(prover, witnesses);
    }
    verdict.behavior = with_what_no_run_shows(edit, verdict.behavior);
    matches!(verdict.behavior, Behavior::Same(..)).then_some(verdict)
}

/// From confirmed witnesses, with no search for a better one.
pub(super) fn first_verdict(prover: &Prover, mut witnesses: Vec<Witness>) -> Option<Verdict> {
    witnesses.sort_by_key(|it| (it.part, it.after.is_err()));
    let (edit, witness) = (prover.edit, witnesses.first()?);
    // Whether the program can get into a small function's state is soon known, and for the whole comparison to say.
    let is_small = edit.baseline.exploration.cuts.is_empty() && witness.needs_invented_state();
    (!is_small || rule_out(edit, witness, prover.proofs, prover.effort).is_none()).then_some(())?;
    Some(Verdict {
        has_makers: witness.needs_invented_state() && has_makers(prover),
        spares_invented_states: !touches_a_check(edit),
        behavior: Behavior::Differs(witness.clone().into(), cause(edit, witness)),
        breakages: witnesses.into_iter().filter(|it| it.after.is_err()).collect(),
        ..Verdict::default()
    })
}

/// Fails with the witnesses that a run has confirmed.
fn seek(prover: &Prover, verdict: &mut Verdict) -> Result<(), Vec<Witness>> {
    let (edit, stop) = (prover.edit, prover.edit.means.stop);
    // No path of the new version is known, so none can show that a static is only scratch.
    let unknown = Exploration { part: Some(Default::default()), ..Exploration::default() };
    let trial = Trial::new(edit, &unknown);
    let confirmed = |witnesses: Option<Vec<Witness>>| {
        let mut witnesses = witnesses.unwrap_or_default();
        trial.confirm(&mut witnesses);
        if witnesses.is_empty() { Ok(()) } else { Err(witnesses) }
    };
    confirmed(Some(trial.replay_examples()))?;
    confirmed(duel(&trial, &unknown, &[], stop.after_share(OLD_TESTS)))?;
    let is_complete = edit.baseline.exploration.cuts.is_empty();
    let first_proof = || (Prover { effort: (prover.effort as f64 * FIRST_PROOF) as u64, ..*prover }).glance();
    // Where there is much code, one path to the edit is found sooner than a proof fails.
    if let Some(proof) = is_complete.then(first_proof).flatten() {
        verdict.accept(proof);
        return Ok(());
    }
    let landings = Landings::new(edit, &unknown);
    match compare(&trial.down_to(trial.least, COMPARISON), &landings) {
        Ok(Behavior::Same(evidence, conditions)) if conditions.is_empty() => {
            verdict.behavior = Behavior::Same(evidence, conditions);
            return Ok(());
        }
        outcome => confirmed(outcome.err())?,
    }
    if let Some(proof) = (!is_complete).then(first_proof).flatten() {
        verdict.accept(proof);
        return Ok(());
    }
    let suspects = landings.suspects().into_iter().filter(|seed| seed.scene().is_none());
    let seeds = Vec::from_iter(suspects.map(|seed| edit.renames.seed(&seed)));
    let mut near: Request = edit.request(Side::New, &seeds, PATHS);
    (near.budget.concrete, near.budget.builds_states) = (None, false);
    let found = Exploration { part: unknown.part.clone(), ..explore(&near, edit.means.cache) };
    confirmed(duel(&trial, &found, &[], stop.clone()))?;
    // The whole comparison of a complete function is likely to end before a solver has started.
    let proof = if is_complete { prover.glance() } else { prover.try_fully().ok() };
    match proof {
        Some(proof) if proof.conditions.is_empty() => verdict.accept(proof),
        // The whole comparison first lists the paths, which takes several times as long.
        None if !is_complete => confirmed(duel(&trial, &found, &[], stop.with_left(prover.effort)))?,
        _ => {}
    }
    Ok(())
}

fn has_makers(prover: &Prover) -> bool {
    let new = prover.edit.version(Side::New);
    Cast::of(new.program, new.function).is_some() || Cast::takes_what_is_built(new.program, new.function)
}
