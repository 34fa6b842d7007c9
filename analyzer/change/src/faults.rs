//! Tells the faults that an edit brought, and those that it removed, from those that stay.

use pathlens_search::{Exploration, Fault, FaultKind, Request, replay_all};

use crate::cause::Explainer;
use crate::pairing::Pairing;
use crate::{Edit, Location, Side};

/// For each of the new version's faults, whether it is new; and the old faults that are gone.
pub(crate) fn compare_faults(edit: &Edit, found: &Exploration) -> (Vec<bool>, Vec<(usize, Location)>) {
    let pairing = pair_with_baseline(edit, &found.faults);
    (find_new_faults(edit, &found.faults, pairing.free_news()), find_fixed(edit, found, pairing.free_olds()))
}

/// A fault is fixed if its input now runs clean, or if the new version is known to have no such fault.
fn find_fixed(edit: &Edit, found: &Exploration, unmatched: Vec<usize>) -> Vec<(usize, Location)> {
    let Exploration { paths, faults, .. } = &edit.baseline.exploration;
    let stop = edit.means.stop.with_grace();
    let is_fixed = |at: &usize| {
        let (fault, version) = (&faults[*at], edit.version(Side::New));
        let is_same = |other: &Fault| other.seeds.contains(&(paths.len() + at)) && other.kind == fault.kind;
        // With its null check gone, a pointer is merely assumed not to be null.
        let is_proved = found.cuts.is_empty()
            && fault.test.seed.scene().is_none()
            && edit.means.shard.is_none()
            && fault.kind != FaultKind::NullDereference;
        let runs_clean = || {
            let seeds = [edit.renames.seed(&fault.test.seed)];
            let run =
                replay_all(&Request { seeds: &seeds, stop: stop.clone(), ..edit.means.request(version) });
            !run.paths.is_empty() && run.faults.is_empty()
        };
        !found.faults.iter().any(is_same) && (is_proved || runs_clean())
    };
    let explainer = Explainer::new(edit, &[]);
    let locate = |at: usize| {
        let place = &faults[at].place;
        Some((at, explainer.locate(Side::Old, &place.context, edit.projector(Side::Old).node_of(place)?)))
    };
    unmatched.into_iter().filter(is_fixed).filter_map(locate).collect()
}

fn find_new_faults(edit: &Edit, faults: &[Fault], mut unmatched: Vec<usize>) -> Vec<bool> {
    let baseline = &edit.baseline.exploration;
    let has_scene = unmatched.iter().any(|at| faults[*at].test.seed.scene().is_some());
    if (!baseline.cuts.is_empty() || edit.means.shard.is_some() || has_scene) && !unmatched.is_empty() {
        // The old run may simply have missed them, so their inputs are tried on the old version.
        let seeds: Vec<_> = unmatched.iter().map(|at| edit.backward.seed(&faults[*at].test.seed)).collect();
        let old = replay_all(&edit.request(Side::Old, &seeds, 1.0));
        let shown =
            (0..seeds.len()).filter(|seed| is_shown_new(edit, &faults[unmatched[*seed]], *seed, &old));
        unmatched = shown.map(|seed| unmatched[seed]).collect();
    }
    (0..faults.len()).map(|at| unmatched.contains(&at)).collect()
}

fn pair_with_baseline(edit: &Edit, new: &[Fault]) -> Pairing {
    let Exploration { paths, faults: old, .. } = &edit.baseline.exploration;
    let place = |side, fault: &Fault| Some((fault.kind, edit.projector(side).statement(&fault.place)?));
    let bare_place =
        |side, fault: &Fault| Some((fault.kind, edit.projector(side).bare_statement(&fault.place)?));
    let reached_by_input = |at: usize| {
        new.iter().position(|fault| fault.kind == old[at].kind && fault.seeds.contains(&(paths.len() + at)))
    };

    let mut pairing = Pairing::new(old.len(), new.len());
    // One statement can hold several faults of a kind, which their inputs tell apart.
    pairing.pair_chosen(|at| {
        reached_by_input(at).filter(|to| place(Side::Old, &old[at]) == place(Side::New, &new[*to]))
    });
    pairing.pair_equal(|at| place(Side::Old, &old[at]), |at| place(Side::New, &new[at]));
    pairing.pair_equal(|at| bare_place(Side::Old, &old[at]), |at| bare_place(Side::New, &new[at]));
    // Code that moved to another function took its fault along.
    pairing.pair_chosen(reached_by_input);
    pairing
}

/// `old` is a run of the old version in which `seed` is the fault's input.
fn is_shown_new(edit: &Edit, fault: &Fault, seed: usize, old: &Exploration) -> bool {
    let place = edit.projector(Side::New).statement(&fault.place);
    let is_same = |other: &Fault| {
        let is_same_place = place.is_some() && edit.projector(Side::Old).statement(&other.place) == place;
        other.kind == fault.kind && (is_same_place || other.seeds.contains(&seed))
    };
    let ran_clean = old.paths.iter().flat_map(|path| &path.tests).any(|test| test.from_seed == Some(seed));
    !old.faults.iter().any(is_same) && ran_clean
}
