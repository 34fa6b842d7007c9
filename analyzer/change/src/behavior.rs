//! The verdict: whether any input gives another outcome than it used to.

use pathlens_explore::{
    Contrast, Cut, Datum, Exploration, Pair, Relations, Request, Seed, Witness, contrast, replay_both,
};
use pathlens_ir::Name;
use rustc_hash::FxHashSet;

use crate::analysis::Edit;
use crate::cause::Explainer;
use crate::outcome::is_same_outcome;
use crate::reach::{grown, missed};
use crate::signature::changed_signature;
use crate::{Location, Renames, Side};

/// The share of the time that is left which one comparison may take.
const SHARE: f64 = 0.55;
/// How many old and new tests that look like witnesses are run on both versions.
const MOST_SUSPECTS: usize = 24;

/// What an edit did to a function's outcomes. Cuts are those of the old version, then those of the new.
#[derive(Clone, Debug, Default)]
pub enum Behavior {
    /// Proved, under both versions' assumptions.
    #[default]
    Same,
    /// All of the edit ran, and no input within the bounds shows a difference.
    SameWithinBounds([Vec<Cut>; 2]),
    /// With the node that best explains it.
    Differs(Box<Witness>, Location),
    /// No input that was tried runs this part of the edit, or takes it both ways.
    NotReached(Location, [Vec<Cut>; 2]),
    /// The old declaration, and the new.
    SignatureChanged([String; 2]),
    /// A difference was neither shown nor ruled out.
    Undecided(String),
}

/// The verdict, and every input that was seen to run clean before and to fault now. `found` is the new
/// version's exploration from the old tests.
pub(crate) fn judge(edit: &Edit, found: &Exploration) -> (Behavior, Vec<Witness>) {
    let versions = [Side::Old, Side::New].map(|side| edit.version(side));
    if let Some(declarations) = changed_signature(edit.programs, versions) {
        return (Behavior::SignatureChanged(declarations), vec![]);
    }
    if edit.partings[0].is_empty() {
        return (Behavior::Same, vec![]);
    }
    let (to_new, to_old) = (
        |name: &str| edit.renames.expression(name).into(),
        |name: &str| edit.backward.expression(name).into(),
    );
    let relations = [
        joined(&edit.baseline.exploration.relations, &found.relations, &edit.backward),
        joined(&found.relations, &edit.baseline.exploration.relations, edit.renames),
    ];
    let request = |side: Side, seeds| Request {
        relations: relations[side as usize].clone(),
        focus: &edit.focus[side as usize],
        ..edit.request(side, seeds, SHARE)
    };
    let pair = |seeds| Pair {
        old: request(Side::Old, seeds),
        new: request(Side::New, &[]),
        to_new: &to_new,
        to_old: &to_old,
        partings: &edit.partings[0],
        aliases_parameters: false,
        goes_deep: false,
    };
    let (suspects, seeds) = (suspects(edit, found), affected_seeds(edit, found));
    let mut replay = pair(&suspects);
    (replay.old.stop, replay.new.stop) = (replay.old.stop.with_grace(), replay.new.stop.with_grace());
    let mut total = Contrast { witnesses: replay_both(&replay), ..Contrast::default() };
    if total.witnesses.is_empty() {
        if edit.shard.is_some_and(|(index, _)| index > 0) {
            return (Behavior::Undecided("the first shard gives the verdict".into()), vec![]);
        }
        total = contrast(&pair(&seeds), edit.cache);
    }
    let is_bounded = |total: &Contrast| total.cuts.iter().any(|cuts| !cuts.is_empty());
    if total.witnesses.is_empty()
        && is_bounded(&total)
        && missed(edit, &total.coverage).is_some()
        && let Some(budget) = grown(edit, edit.budget)
    {
        let mut deeper = Pair { goes_deep: true, ..pair(&[]) };
        (deeper.old.budget, deeper.new.budget) = (budget.clone(), budget);
        add(&mut total, contrast(&deeper, edit.cache));
    }
    let is_restricted = versions
        .iter()
        .any(|version| version.body().is_some_and(|body| body.parameters.iter().any(|it| it.is_restricted)));
    if total.witnesses.is_empty() && total.may_need_aliases && !is_restricted {
        add(&mut total, contrast(&Pair { aliases_parameters: true, ..pair(&[]) }, edit.cache));
    }

    let best =
        total.witnesses.iter().min_by_key(|it| (it.after.is_err(), complexity(&it.before.tests[0].seed)));
    let behavior = match (best, total.doubts.first()) {
        (Some(witness), _) => {
            Behavior::Differs(witness.clone().into(), Explainer::new(edit, &[]).difference(witness))
        }
        (None, Some(doubt)) => Behavior::Undecided(doubt.clone()),
        _ if !is_bounded(&total) => Behavior::Same,
        _ => match missed(edit, &total.coverage) {
            Some(place) => Behavior::NotReached(place, total.cuts),
            None => Behavior::SameWithinBounds(total.cuts),
        },
    };
    total.witnesses.retain(|witness| witness.after.is_err());
    (behavior, total.witnesses)
}

/// The inputs that exploring has already shown to fare differently, in the old version's names: those of the
/// new faults, and the simplest of the old tests that changed and of the paths that no old test takes.
fn suspects(edit: &Edit, found: &Exploration) -> Vec<Seed> {
    let olds = &edit.baseline.exploration.paths;
    let (mut fresh, mut landed, mut changed) = (vec![], FxHashSet::default(), vec![]);
    for (path, test) in found.paths.iter().flat_map(|path| path.tests.iter().map(move |test| (path, test))) {
        let old = test.from_seed.and_then(|seed| olds.get(seed));
        landed.extend(test.from_seed);
        match old {
            _ if !edit.runs_a_parting(Side::New, path) => {}
            Some(old) if is_same_outcome(&old.tests[0], test, edit.renames) => {}
            Some(_) => changed.push(edit.backward.seed(&test.seed)),
            None => fresh.push(edit.backward.seed(&test.seed)),
        }
    }
    let lost = olds
        .iter()
        .enumerate()
        .filter(|(index, old)| !landed.contains(index) && edit.runs_a_parting(Side::Old, old));
    let lost = lost.map(|(_, old)| old.tests[0].seed.clone()).collect();
    let simplest = |mut seeds: Vec<Seed>| {
        seeds.sort_by_cached_key(complexity);
        seeds.into_iter().take(MOST_SUSPECTS / 3)
    };
    let faults = found.faults.iter().filter(|fault| fault.seeds.iter().all(|seed| *seed < olds.len()));
    [changed, lost, fresh]
        .into_iter()
        .flat_map(simplest)
        .chain(faults.map(|it| &it.test.seed).chain(edit.samples).map(|seed| edit.backward.seed(seed)))
        .collect()
}

/// Inputs that are known to reach the edit, in the old version's names.
fn affected_seeds(edit: &Edit, found: &Exploration) -> Vec<Seed> {
    let olds = edit.baseline.exploration.paths.iter().filter(|path| edit.runs_a_parting(Side::Old, path));
    let news = found
        .paths
        .iter()
        .filter(|path| path.tests[0].from_seed.is_none() && edit.runs_a_parting(Side::New, path));
    olds.map(|path| path.tests[0].seed.clone())
        .chain(news.map(|path| edit.backward.seed(&path.tests[0].seed)))
        .collect()
}

/// Lower is easier to read.
fn complexity(seed: &Seed) -> (usize, u32) {
    let digits = |(_, datum): &(Name, Datum)| match datum {
        Datum::Signed(value) => value.unsigned_abs().checked_ilog10().unwrap_or(0),
        Datum::Unsigned(value) => value.checked_ilog10().unwrap_or(0),
        _ => 0,
    };
    (seed.0.len(), seed.0.iter().map(digits).sum())
}

pub(crate) fn joined(own: &Relations, other: &Relations, renames: &Renames) -> Relations {
    let name = |name: &Name| Name::from(renames.expression(name));
    let pair = |(one, other): &(Name, Name)| (name(one).min(name(other)), name(one).max(name(other)));
    let mut all = own.clone();
    all.may_be_null.extend(other.may_be_null.iter().map(name));
    all.may_be_equal.extend(other.may_be_equal.iter().map(pair));
    all.share_object.extend(other.share_object.iter().map(pair));
    all
}

fn add(total: &mut Contrast, more: Contrast) {
    total.witnesses.extend(more.witnesses);
    total.doubts.extend(more.doubts);
    total.may_need_aliases |= more.may_need_aliases;
    total.cuts.iter_mut().zip(more.cuts).for_each(|(total, more)| total.extend(more));
    for (total, more) in total.coverage.iter_mut().zip(more.coverage) {
        total.blocks.extend(more.blocks);
        total.ways.extend(more.ways);
    }
}
