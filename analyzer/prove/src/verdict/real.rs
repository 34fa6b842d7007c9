//! Looks for a difference on a state that the program's own functions build.

use std::cell::RefCell;

use pathlens_change::{Analysis, Edit, Means, Side, Version};
use pathlens_exec::concrete::{End, Engine};
use pathlens_flow::Cast;
use pathlens_ir::NodeKind;
use pathlens_search::{
    Exploration, FaultKind, Leads, Request, Scene, Seed, Stop, Test, has_a_blank, seek_scene,
};

use super::differences::{Explanation, cause};
use super::duel::duel;
use super::trial::Trial;
use crate::contrast::Witness;

/// Of a caller's work, the share for inputs that are no scenes.
const INVENTING: f64 = 0.6;

/// `found` is the new version's exploration, whose scenes it starts from.
pub(super) fn built_witnesses(
    trial: &Trial,
    (cast, leads): (Cast, Leads),
    found: &Exploration,
    stop: Stop,
) -> Option<Vec<Witness>> {
    let (edit, old) = (trial.edit, trial.edit.version(Side::Old));
    let seeds: Vec<Seed> =
        found.seeds().chain(found.real_seeds()).filter(|seed| seed.scene().is_some()).cloned().collect();
    let rival = RefCell::new(None);
    let mut differs = |new: &mut Engine, scene: &Scene, end: End| {
        let mut rival = rival.borrow_mut();
        let Some(old) =
            rival.get_or_insert_with(|| Engine::at_start_up(old.program, old.function, Default::default()))
        else {
            return false;
        };
        let differs = new.coverage.has_met_mark && differs(edit, (old, new), scene, end);
        stop.work.spend(old.take_work());
        differs
    };
    let request =
        Request { seeds: &seeds, stop: stop.clone(), ..edit.means.request(edit.version(Side::New)) };
    seek_scene(
        &request,
        (cast, leads),
        edit.partings[1].iter().copied().collect(),
        edit.means.cache,
        &mut differs,
        |scene| Some(trial.replay_scene(&scene.renamed(&edit.backward))).filter(|it| !it.is_empty()),
    )
}

/// A difference in a function that users of the code do not call, as a public caller shows it, with its cause.
/// Only a caller will do that runs no other edit.
pub(super) fn through_a_caller(edit: &Edit, inner: &[&Test], stop: &Stop) -> Option<(Witness, Explanation)> {
    let versions @ [old, new] = [Side::Old, Side::New].map(|side| edit.version(side));
    let callers = Cast::public_callers(new.program, new.function);
    callers.iter().enumerate().find_map(|(done, caller)| {
        let functions = [old.program.find(new.program.key(*caller))?, *caller];
        let (versions, baseline) =
            ([0, 1].map(|side| Version { function: functions[side], ..versions[side] }), Analysis::default());
        let (renames, stop) = (
            edit.programs.renames(functions[0], *caller),
            stop.after_share(1.0 / (callers.len() - done) as f64),
        );
        let means = Means { stop: &stop, samples: &[], shard: None, directed: None, ..edit.means };
        let (outer, found) =
            (Edit::new(versions, &baseline, edit.programs, &renames, means), Exploration::default());
        (0..2)
            .all(|side| outer.partings[side].iter().all(|(at, _)| *at == [old, new][side].function))
            .then_some(())?;
        let trial = Trial::new(&outer, &found);
        // Inputs of the caller's own are searched far better than its scenes, and often need no state.
        let mut witnesses = duel(&trial, &found, &[], stop.after_share(INVENTING)).unwrap_or_default();
        let invented = Vec::from_iter(witnesses.extract_if(.., |it| it.needs_invented_state()));
        if witnesses.is_empty() {
            let cast = Cast::of(new.program, *caller).unwrap_or_else(Cast::alone);
            let own = &Vec::from_iter(invented.iter().map(Witness::new_test));
            witnesses = built_witnesses(&trial, (cast, Leads { own, inner }), &found, stop.clone())?;
        }
        trial.confirm(&mut witnesses);
        let witness = witnesses.into_iter().next()?;
        let explanation = cause(&outer, &witness);
        Some((witness, explanation))
    })
}

/// `new` has just played the scene to this end. A difference that its earlier calls have made is not this function's.
fn differs(edit: &Edit, (old, new): (&mut Engine, &mut Engine), scene: &Scene, end: End) -> bool {
    let earlier = scene.renamed(&edit.backward);
    let before = old.play(&earlier);
    let differs = match end {
        _ if !before.is_clean() || !old.has_set_up(&earlier) => false,
        // A variable is left unset only for a call that is taken to fill it.
        End::Fault(kind) => kind != FaultKind::UninitializedRead || !has_a_blank(scene),
        End::Returned | End::Exited => before != end || old.outcome(before) != new.outcome(end),
        _ => false,
    };
    differs && old.setup_outcome(&earlier).is_some_and(|it| Some(it) == new.setup_outcome(scene))
}

/// Whether the edit has changed or removed a condition.
pub(super) fn touches_a_check(edit: &Edit) -> bool {
    let old = edit.version(Side::Old).program;
    edit.focus[0].iter().any(|(key, node)| {
        old.find(key)
            .and_then(|at| old.function(at))
            .is_some_and(|it| it.source.node(*node).kind == NodeKind::Condition)
    })
}

/// The inputs that show the difference, and then those that run the edit.
pub(super) fn leads<'a>(edit: &Edit, witnesses: &'a [Witness], found: &'a Exploration) -> Vec<&'a Test> {
    let near =
        found.paths.iter().filter(|path| edit.runs_a_parting(Side::New, path)).map(|path| &path.tests[0]);
    witnesses.iter().map(Witness::new_test).chain(near).collect()
}
