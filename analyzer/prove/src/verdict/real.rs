//! Looks for a difference on a state that the program's own functions build.

use std::cell::RefCell;

use pathlens_change::{Analysis, Edit, Means, Side, Version};
use pathlens_exec::concrete::{End, Engine};
use pathlens_flow::{Cast, public_callers};
use pathlens_ir::{NodeKind, SymbolRef};
use pathlens_search::{Exploration, Leads, Request, Scene, Seed, Stop, Test, can_be_staged, seek_scene};

use super::differences::{Explanation, cause};
use super::duel::{differing_part, duel_in_scene, is_its_own};
use super::trial::Trial;
use crate::contrast::{Part, Witness};

/// Of the work for scenes, the share for finding which calls to make. The rest is for their arguments.
const CASTING: f64 = 0.4;
/// The same where there is no handle, and so little to choose.
const CASTING_ALONE: f64 = 0.1;
const MOST_CALLERS: usize = 3;

/// Calls the edited function itself, be it static or a constructor. `found` is the new version's exploration.
pub(super) fn on_a_built_state(
    trial: &Trial,
    own: &[&Test],
    found: &Exploration,
    stop: Stop,
) -> Option<Vec<Witness>> {
    let Version { program, function } = trial.edit.version(Side::New);
    let constructor = || Some(Cast::alone(program, function)).filter(|it| it.sort.is_some());
    let is_edited = is_edited(trial.edit);
    let cast = if is_edited {
        Cast::from_inside(program, function).or_else(constructor)
    } else {
        Cast::of(program, function)
    };
    built_witnesses(trial, (cast?, Leads { own, inner: &[] }), found, stop)
}

/// Whether the versions part in the function's own body, and nowhere else.
fn is_edited(edit: &Edit) -> bool {
    has_partings_only_in(edit, [Side::Old, Side::New].map(|side| edit.version(side).function))
}

fn has_partings_only_in(edit: &Edit, functions: [SymbolRef; 2]) -> bool {
    (0..2).all(|side| edit.partings[side].iter().all(|(at, _)| *at == functions[side]))
}

/// It starts from the scenes of `found`.
fn built_witnesses(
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
        old.most_steps = new.most_steps;
        let differs = new.coverage.has_met_mark && differs(trial, (old, new), scene, end);
        stop.work.spend(old.take_work());
        differs
    };
    let request = Request {
        seeds: &seeds,
        stop: stop.after_share(if cast.sort.is_some() { CASTING } else { CASTING_ALONE }),
        ..edit.means.request(edit.version(Side::New))
    };
    let found = seek_scene(
        &request,
        (cast, leads),
        edit.partings[1].iter().copied().collect(),
        edit.means.cache,
        &mut differs,
        |scene| Some(trial.replay_scene(scene.renamed(&edit.backward).seed())).filter(|it| !it.is_empty()),
    );
    let sketches = match found {
        Ok(witnesses) => return Some(witnesses),
        Err(sketches) => sketches,
    };
    let count = sketches.len();
    let mut all = sketches.into_iter().enumerate();
    all.find_map(|(done, it)| duel_in_scene(trial, it, stop.after_share(share_of(done, count))))
}

/// Of what is left, for one of some searches, the likeliest of which come first.
fn share_of(done: usize, count: usize) -> f64 {
    if done + 1 < count { 0.6 } else { 1.0 }
}

/// A difference in a function that users of the code do not call, as a public caller shows it, with its cause.
/// Only a caller will do that runs no other edit.
pub(super) fn through_a_caller(
    edit: &Edit,
    inner: &[&Test],
    least: Part,
    stop: &Stop,
) -> Option<(Witness, Explanation)> {
    is_edited(edit).then_some(())?;
    let versions @ [old, new] = [Side::Old, Side::New].map(|side| edit.version(side));
    let cast = |at| Cast::of(new.program, at).unwrap_or_else(|| Cast::alone(new.program, at));
    let mut callers = public_callers(new.program, new.function);
    callers.retain(|at| can_be_staged(new.program, *at, cast(*at)));
    callers.truncate(MOST_CALLERS);
    callers.iter().enumerate().find_map(|(done, caller)| {
        let functions = [old.program.find(new.program.key(*caller))?, *caller];
        let (versions, baseline) =
            ([0, 1].map(|side| Version { function: functions[side], ..versions[side] }), Analysis::default());
        let (renames, stop) =
            (edit.programs.renames(functions[0], *caller), stop.after_share(share_of(done, callers.len())));
        let means = Means { stop: &stop, samples: &[], shard: None, directed: None, ..edit.means };
        let (outer, found) =
            (Edit::new(versions, &baseline, edit.programs, &renames, means), Exploration::default());
        has_partings_only_in(&outer, [old.function, new.function]).then_some(())?;
        let trial = Trial::new(&outer, &found).minding(least);
        let mut witnesses =
            built_witnesses(&trial, (cast(*caller), Leads { own: &[], inner }), &found, stop.clone())?;
        trial.confirm(&mut witnesses);
        let witness = witnesses.into_iter().next()?;
        let explanation = cause(&outer, &witness);
        Some((witness, explanation))
    })
}

/// `new` has just played the scene to this end.
fn differs(trial: &Trial, (old, new): (&mut Engine, &mut Engine), scene: &Scene, end: End) -> bool {
    let earlier = scene.renamed(&trial.edit.backward);
    let before = old.play(&earlier);
    let differs = match end {
        _ if !before.is_clean() || !old.has_set_up(&earlier) => false,
        End::Returned | End::Exited => differing_part((old, new), [before, end], trial.least).is_some(),
        _ => matches!(end, End::Fault(_)),
    };
    differs && is_its_own(trial.edit, (old, new), scene, end)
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
