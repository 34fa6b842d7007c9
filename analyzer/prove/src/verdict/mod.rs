//! The verdict: whether any input gives another outcome than it used to.

mod conditions;
mod differences;
mod duel;
mod glance;
mod invariants;
mod reach;
mod real;
mod shorter;
mod signature;
mod suspects;
pub(crate) mod trial;
mod unfollowed;

use std::cmp::Reverse;

use pathlens_change::{Edit, Location, Rulings, Side};
use pathlens_flow::Cast;
use pathlens_search::{Cut, Exploration, InputOrigin, Path};
use serde::{Deserialize, Serialize};

use self::conditions::{ANY_HAZARD, Search, conditions_of};
pub use self::differences::Explanation;
use self::differences::{add_graver, cause, gravest, others};
use self::duel::duel;
pub(crate) use self::glance::glance;
use self::invariants::rule_out;
use self::reach::{grown, missed, out_of_reach};
use self::real::{leads, on_a_built_state, through_a_caller, touches_a_check};
use self::signature::changed_signature;
use self::suspects::{Landings, complexity};
use self::unfollowed::{changed_attribute, changed_constructor, standing_conditions};
use crate::contrast::{Agreement, Contrast, Part, Premises, Start, Witness};
use crate::product::Obstacle;
use crate::proof::{Adaptation, Failure, Proof, Prover};
use crate::verdict::trial::Trial;

/// The share of what a failed proof leaves that goes to the concrete engine, and the least, of what there was before.
const DUEL: f64 = 0.5;
const LEAST_FOR_DUEL: f64 = 0.3;
/// So many paths through an edit are compared about as soon as the prover has tried.
const FEW_PATHS: usize = 256;
/// The share of the whole effort for finding a real state that shows a difference.
const FOR_SCENES: f64 = 0.2;
/// The same, for finding calls to a public caller that do.
const FOR_CALLERS: f64 = 0.5;

/// All that running or proving the two versions together has shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// On its outcomes.
    pub behavior: Behavior,
    /// A witness for each further cause of a difference, the gravest first.
    pub others: Vec<(Witness, Explanation)>,
    /// Inputs that used to run clean, and now fault.
    pub breakages: Vec<Witness>,
    /// Whether the program's own functions build the function's state, so that an invented one may not be real.
    pub has_makers: bool,
    /// Whether calls can build the function's state, and the edit has left every check as it was.
    pub spares_invented_states: bool,
    /// The new version's path for a witness that a test can be written from.
    pub testable: Option<Path>,
    /// The case in which a changed signature was proved.
    pub adaptation: Option<Adaptation>,
    /// Where the prover stopped, if it was asked.
    pub obstacle: Option<Obstacle>,
}

/// What an edit did to a function's outcomes. Cuts are those of the old version, then those of the new.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Behavior {
    /// Proved, apart from the cases in these clauses, of which there may be none.
    Same(Evidence, Vec<String>),
    /// All of the edit ran, and no input up to the sizes that cut the search shows a difference.
    SameWithinBounds([Vec<Cut>; 2]),
    /// With where that comes from.
    Differs(Box<Witness>, Explanation),
    /// No input that was tried runs this part of the edit, or takes it both ways.
    NotReached(Location, [Vec<Cut>; 2]),
    /// The search found no difference before it was cut. Some may lie in the cases of these clauses.
    NotProved([Vec<Cut>; 2], Vec<String>),
    /// The old declaration, and the new.
    SignatureChanged([String; 2]),
    /// A difference was neither shown nor ruled out.
    Undecided(String),
}

/// What a proof rests on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Evidence {
    /// The two versions run the same instructions, in step.
    NoParting,
    /// Both versions were run with their paths merged, and the invariants of their loops were checked.
    Induction,
    /// Every path that reaches a parting was compared.
    AllPaths(Agreement),
}

impl Default for Behavior {
    fn default() -> Self {
        Self::Undecided("the versions were not compared".into())
    }
}

/// `found` is the new version's exploration from the old tests, and `effort` the work that was allowed before that.
pub(crate) fn judge(
    prover: &Prover,
    found: &Exploration,
    effort: u64,
    on_witness: Option<&dyn Fn(Verdict)>,
) -> (Verdict, Rulings) {
    let edit = prover.edit;
    let signatures = changed_signature(edit.programs, [Side::Old, Side::New].map(|side| edit.version(side)));
    let (mut verdict, mut rulings) = (Verdict::default(), Rulings::default());
    if let Some(declarations) = signatures {
        verdict.behavior = Behavior::SignatureChanged(declarations);
        prover.try_fully().into_iter().for_each(|proof| verdict.accept(proof));
    } else if edit.partings[0].is_empty() {
        verdict.behavior = Behavior::Same(Evidence::NoParting, vec![]);
    } else {
        rulings = seek(prover, found, effort, on_witness, &mut verdict);
    }
    rulings.are_all_same = matches!(verdict.behavior, Behavior::Same(..) | Behavior::SameWithinBounds(_));
    (Verdict { behavior: with_what_no_run_shows(edit, verdict.behavior), ..verdict }, rulings)
}

impl Verdict {
    fn accept(&mut self, Proof { conditions, adaptation }: Proof) {
        (self.behavior, self.adaptation) = (Behavior::Same(Evidence::Induction, conditions), adaptation);
    }
}

/// Runs the tests that fared differently, and then looks for a proof or a witness.
fn seek(
    prover: &Prover,
    found: &Exploration,
    effort: u64,
    on_witness: Option<&dyn Fn(Verdict)>,
    verdict: &mut Verdict,
) -> Rulings {
    let edit = prover.edit;
    let (trial, landings) = (Trial::new(edit, found), Landings::new(edit, found));
    let is_first_shard = edit.means.shard.is_none_or(|(index, _)| index == 0);
    let mut witnesses = [trial.replay_examples(), trial.replay(&landings.suspects())].concat();
    if witnesses.is_empty() && !found.cuts.is_empty() {
        witnesses = trial.replay_clues();
    }
    let has_few_paths = is_first_shard && found.cuts.is_empty() && landings.count() <= FEW_PATHS;
    if let Some(proof) = (witnesses.is_empty() && !has_few_paths).then(|| prover.glance()).flatten() {
        verdict.accept(proof);
    } else if let Some(behavior) = witnesses.is_empty().then(|| out_of_reach(edit, found)).flatten() {
        verdict.behavior = behavior;
        return Rulings::default();
    } else if witnesses.is_empty() && !is_first_shard {
        verdict.behavior = Behavior::Undecided("the first shard gives the verdict".into());
    } else if witnesses.is_empty() {
        witnesses = settle(&trial, &landings, found, prover, verdict).err().unwrap_or_default();
    }
    if let Some(tell) = on_witness.filter(|_| !witnesses.is_empty() && !found.cuts.is_empty()) {
        let mut confirmed = witnesses.clone();
        trial.confirm(&mut confirmed);
        glance::first_verdict(prover, confirmed).into_iter().for_each(tell);
    }
    add_graver(&trial, &landings, found, &mut witnesses);
    let is_real = |it: &Witness| !it.needs_invented_state();
    let stop = |share| edit.means.stop.with_left((effort as f64 * share) as u64);
    let is_settled = matches!(&verdict.behavior, Behavior::Same(..)) && witnesses.is_empty();
    let (new, builds) = (edit.version(Side::New), is_first_shard && edit.means.budget.builds_states);
    // A real write tells as much as an invented result, but a call alone does not.
    let least = gravest(&witnesses).map_or(Part::Call, |it| it.max(Part::Write));
    if builds && !is_settled && !witnesses.iter().any(|it| is_real(it) && it.part <= least) {
        let built =
            on_a_built_state(&trial.minding(least), &leads(edit, &witnesses, found), found, stop(FOR_SCENES));
        witnesses.extend(built.unwrap_or_default());
    }
    let count = witnesses.len();
    trial.confirm(&mut witnesses);
    if witnesses.is_empty() && count > 0 {
        verdict.behavior =
            Behavior::Undecided("the two engines disagree on an input, which is a bug in pathlens".into());
    }
    let is_example = |it: &Witness| it.before.tests[0].origin() == InputOrigin::Example;
    let part = gravest(&witnesses);
    witnesses.sort_by_key(|it| {
        (
            is_lesser(it, part) && !(is_real(it) && it.part <= least),
            Reverse(is_example(it)),
            !is_real(it),
            is_lesser(it, part),
            it.after.is_err(),
            complexity(&it.before.tests[0].seed),
        )
    });
    let invented =
        witnesses.first().filter(|_| !witnesses.iter().any(is_real) && edit.means.budget.builds_states);
    if let Some(behavior) = invented.and_then(|it| rule_out(edit, it, prover.proofs, effort)) {
        (verdict.behavior, verdict.spares_invented_states) = (behavior, true);
        return Rulings::default();
    }
    witnesses.iter_mut().take(1).for_each(|it| shorter::shorten(&trial, it));
    let best = witnesses.first();
    let can_be_built = edit.means.budget.builds_states && Cast::of(new.program, new.function).is_some();
    verdict.has_makers =
        best.is_some() && (can_be_built || Cast::takes_what_is_built(new.program, new.function));
    verdict.spares_invented_states = can_be_built && !touches_a_check(edit);
    verdict.testable = witnesses
        .iter()
        .filter_map(|it| it.after.as_ref().ok().filter(|_| it.start == Start::Anytime))
        .find(|path| path.tests[0].seed.scene().is_none())
        .cloned();
    if let Some(witness) = best {
        let explanation = cause(edit, witness);
        verdict.others = others(edit, &explanation.cause, &witnesses);
        verdict.behavior = Behavior::Differs(witness.clone().into(), explanation);
    }
    let is_plain = |it: &Witness| is_real(it) && it.before.tests[0].origin() != InputOrigin::Built;
    let is_open = builds && !matches!(verdict.behavior, Behavior::Same(..)) && !best.is_some_and(is_plain);
    let shown =
        is_open.then(|| through_a_caller(edit, &leads(edit, &witnesses, found), least, &stop(FOR_CALLERS)));
    if let Some((witness, explanation)) = shown.flatten() {
        verdict.others.retain(|(_, other)| other.cause != explanation.cause);
        verdict.breakages.extend(witness.after.is_err().then(|| witness.clone()));
        verdict.behavior = Behavior::Differs(witness.into(), explanation);
    }
    let mut rulings = Rulings::default();
    if !matches!(verdict.behavior, Behavior::Same(..)) {
        rulings.by_path = landings.rulings(&trial, best);
    }
    verdict.breakages.extend(witnesses.into_iter().filter(|it| it.after.is_err()));
    rulings
}

fn is_lesser(witness: &Witness, gravest: Option<Part>) -> bool {
    gravest.is_some_and(|part| witness.part > part)
}

/// Few paths are compared sooner than a solver starts, and many later than a proof ends. Fails with the witnesses.
fn settle(
    trial: &Trial,
    landings: &Landings,
    found: &Exploration,
    prover: &Prover,
    verdict: &mut Verdict,
) -> Result<(), Vec<Witness>> {
    let edit = trial.edit;
    let least = (edit.means.stop.work.left() as f64 * LEAST_FOR_DUEL) as u64;
    let early = (!found.cuts.is_empty()).then(|| prover.solve());
    if !matches!(&early, Some(Ok(proof)) if proof.conditions.is_empty()) {
        verdict.behavior = compare(trial, landings)?;
        if matches!(&verdict.behavior, Behavior::Same(_, conditions) if conditions.is_empty()) {
            return Ok(());
        }
    }
    let leads = match (early.unwrap_or_else(|| prover.try_fully()), &verdict.behavior) {
        (Ok(proof), Behavior::Same(_, conditions))
            if conditions.len() <= proof.conditions.len() && *conditions != [ANY_HAZARD] =>
        {
            return Ok(());
        }
        (Err(_), Behavior::Same(..)) => return Ok(()),
        (Ok(proof), _) => {
            let is_plain = proof.conditions.is_empty();
            verdict.accept(proof);
            if is_plain {
                return Ok(());
            }
            vec![]
        }
        (Err(Failure { obstacle, leads }), _) => {
            verdict.obstacle = obstacle;
            leads
        }
    };
    duel(trial, found, &leads, edit.means.stop.after_share(DUEL).with_at_least(least)).map_or(Ok(()), Err)
}

fn with_what_no_run_shows(edit: &Edit, behavior: Behavior) -> Behavior {
    if !matches!(behavior, Behavior::Same(..) | Behavior::SameWithinBounds(_)) {
        return behavior;
    }
    match (changed_attribute(edit).or_else(|| changed_constructor(edit)), behavior, standing_conditions(edit))
    {
        (Some(doubt), ..) => Behavior::Undecided(doubt),
        (None, Behavior::Same(evidence, conditions), more) => {
            Behavior::Same(evidence, [conditions, more].concat())
        }
        (None, Behavior::SameWithinBounds(cuts), conditions) if !conditions.is_empty() => {
            Behavior::NotProved(cuts, conditions)
        }
        (None, behavior, _) => behavior,
    }
}

/// Any verdict but a difference, or else the witnesses to one.
fn compare(trial: &Trial, landings: &Landings) -> Result<Behavior, Vec<Witness>> {
    let (edit, seeds) = (trial.edit, landings.affected_seeds());
    let mut premises = Premises::default();
    let mut total = trial.search(&premises, &seeds, None)?;
    if total.wants_bytes_split {
        premises.splits_bytes = true;
        total = trial.search(&premises, &seeds, None)?;
    }
    let from = |start| Premises { start, ..premises.clone() };
    if trial.has_changed_start() || total.has_own_state {
        trial.search(&from(Start::StartUp), &[], None)?;
    }
    if trial.has_changed_start() {
        add(&mut total, trial.search(&from(Start::BeforeAnyWrite), &[], None)?);
    }
    if total.has_own_state {
        trial.search(&from(Start::SecondCall), &[], None)?;
    }
    if !total.is_whole()
        && missed(edit, &total.coverage).is_some()
        && let Some(budget) = grown(edit, edit.means.budget)
    {
        add(&mut total, trial.search(&Premises { goes_deep: true, ..premises.clone() }, &[], Some(budget))?);
    }
    let unreached = if total.is_whole() { None } else { missed(edit, &total.coverage) };
    let agreement = total.agreement.filter(|_| unreached.is_none() && total.has_only_size_cuts());
    let Some(agreement) = agreement else {
        if total.writes_inputs {
            trial.merge_parameters(&premises, |_| true)?;
        }
        return Ok(match (total.doubts.pop_first(), unreached) {
            (Some(doubt), _) => Behavior::Undecided(doubt),
            (None, Some(place)) => Behavior::NotReached(place, total.cuts),
            (None, None) => Behavior::NotProved(total.cuts, vec![]),
        });
    };
    let search = Search { trial, premises: &premises, agreement, is_whole: total.is_whole() };
    let mut conditions = if total.is_exposed { conditions_of(&search)? } else { vec![] };
    if total.is_exposed && trial.has_changed_start() {
        let more = conditions_of(&Search { premises: &from(Start::BeforeAnyWrite), ..search })?;
        let more: Vec<_> = more.into_iter().filter(|it| !conditions.contains(it)).collect();
        conditions.extend(more);
    }
    Ok(match (search.is_whole, conditions.is_empty()) {
        (true, _) => Behavior::Same(Evidence::AllPaths(agreement), conditions),
        (false, true) => Behavior::SameWithinBounds(total.cuts),
        (false, false) => Behavior::NotProved(total.cuts, conditions),
    })
}

fn add(total: &mut Contrast, more: Contrast) {
    total.agreement = total.agreement.filter(|_| more.agreement.is_some());
    total.doubts.extend(more.doubts);
    total.writes_inputs |= more.writes_inputs;
    total.cuts.iter_mut().zip(more.cuts).for_each(|(total, more)| total.extend(more));
    for (total, more) in total.coverage.iter_mut().zip(more.coverage) {
        total.blocks.extend(more.blocks);
        total.ways.extend(more.ways);
    }
}
