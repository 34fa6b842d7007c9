//! Brings a search up to date after an edit to what builds the function's state, and to nothing that it runs.

use std::sync::Arc;

use pathlens_solver::Cache;

use super::plan::Plan;
use super::{played, stage};
use crate::real::is_one_fault;
use crate::{Exploration, Fault, Path, Request, Seed, Severity, Stats, Test};

/// Of the function's effort. It all goes to scenes that call an edited function.
const SHARE: f64 = 0.03;

/// What invented states showed still holds, and so does each scene that calls no edited function. `None` if a fault has
/// gone with its scene, since an invented state may still show it.
/// Unless the states `may_differ`, no new scene is sought while the others go as they did.
pub fn restage(
    request: &Request,
    earlier: &Exploration,
    may_differ: bool,
    cache: &Arc<Cache>,
) -> Option<Exploration> {
    let Some(mut plan) = Plan::of(request.program, request.function) else {
        return earlier
            .builders
            .is_empty()
            .then(|| Exploration { stats: Stats::default(), ..earlier.clone() });
    };
    let now = plan.fingerprints(request.program);
    let differences = now.iter().filter(|it| !earlier.builders.contains(it));
    let gone = earlier.builders.iter().filter(|it| !now.contains(it));
    plan.edited = Some(differences.chain(gone).map(|(key, _)| key.clone()).collect());
    let is_stale = |seed: &Seed| seed.scene().is_some_and(|it| plan.is_of_interest(it));
    let staged = earlier.seeds().chain(earlier.real_seeds()).filter(|it| it.scene().is_some());
    let (stale, kept): (Vec<_>, Vec<_>) = staged.partition(|it| is_stale(it));

    let mut found = Exploration { stats: Stats::default(), ..earlier.clone() };
    for (at, path) in found.paths.iter_mut().enumerate() {
        path.tests[0].from_seed = Some(at);
        path.real.take_if(|it| is_stale(&it.seed));
    }
    found.paths.retain(|path| !is_stale(&path.tests[0].seed));
    found.stats.reused = found.paths.len() as u64;
    let doubted = Vec::from_iter(found.faults.extract_if(.., |fault| is_stale(&fault.test.seed)));
    if let Some(runs) =
        (!may_differ && doubted.is_empty()).then(|| replayed(request, earlier, &stale, cache)).flatten()
    {
        runs.into_iter().for_each(|run| found.add_real(request, run, Severity::Hint, true));
        return Some(Exploration { builders: now, ..found });
    }
    // A scene is listed for a hint only if that is known, so each stays until a scene takes its place.
    let placeholder = |it: &Fault| Fault {
        severity: Severity::Hint,
        test: Test { seed: Seed::default(), ..it.test.clone() },
        ..it.clone()
    };
    found.faults.extend(doubted.iter().map(placeholder));

    let seeds = Vec::from_iter(stale.into_iter().cloned());
    let request = Request { seeds: &seeds, stop: request.stop.after_share(SHARE), ..request.clone() };
    stage(&request, &plan, &Vec::from_iter(kept.into_iter().filter_map(Seed::scene)), &mut found, cache);
    let is_back = |old: &Fault| {
        let mut same = found.faults.iter().filter(|it| is_one_fault(it, old));
        same.any(|it| it.test.seed.scene().is_some() && it.severity >= old.severity)
    };
    doubted.iter().all(is_back).then_some(found)
}

/// `None` if one of them faults, or takes a path that none took.
fn replayed(
    request: &Request,
    earlier: &Exploration,
    scenes: &[&Seed],
    cache: &Arc<Cache>,
) -> Option<Vec<Exploration>> {
    let is_known = |path: &Path| earlier.paths.iter().any(|it| it.course.hash() == path.course.hash());
    let is_calm = |run: &Exploration| run.faults.is_empty() && run.paths.first().is_some_and(is_known);
    scenes
        .iter()
        .map(|seed| Some(played(request, seed, cache).renumbered(|_| None)).filter(is_calm))
        .collect()
}
