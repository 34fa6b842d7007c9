//! Where a search that ran out of budget stopped, kept in the local store for `--resume`.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_change::{Analysis, Means, Version, analyze};
use pathlens_report::Limits;
use pathlens_search::{Budget, CutReason, Seed};
use pathlens_solver::Shelf;
use xxhash_rust::xxh3::Xxh3Default;

/// Goes on from the paths of the last run, if there was one.
pub(crate) fn resumed(
    version: Version,
    means: Means,
    limits: &Limits,
    canceled: &Arc<AtomicBool>,
) -> Option<Analysis> {
    let bytes = means.cache.setup().store.as_ref()?.get(Shelf::Local, key(version, means))?;
    let seeds: Vec<Seed> = postcard::from_bytes(&bytes).ok()?;
    let limits = limits.beyond(seeds.len());
    Some(analyze(version, &seeds, Means { budget: &limits.budget, stop: &limits.stop(canceled), ..means }))
}

/// A resumed run is kept even when it is whole, so that resuming again does not fall back.
pub(crate) fn keep(version: Version, means: Means, analysis: &Analysis, is_resumed: bool) {
    let found = &analysis.exploration;
    let ran_out = found.cuts.iter().any(|cut| match cut.reason {
        CutReason::Canceled => crate::progress::is_interrupted(),
        CutReason::MaxPaths
        | CutReason::Timeout
        | CutReason::Effort
        | CutReason::Steps
        | CutReason::Memory => true,
        // The concrete search has gone past these.
        CutReason::LoopBound | CutReason::InputSize => true,
        _ => false,
    });
    if let Some(store) = means.cache.setup().store.as_ref().filter(|_| ran_out || is_resumed)
        && let Ok(bytes) = postcard::to_allocvec(&Vec::from_iter(found.seeds()))
    {
        store.put(Shelf::Local, key(version, means), bytes);
    }
}

fn key(Version { program, function }: Version, means: Means) -> u128 {
    let (mut hasher, bounds) = (Xxh3Default::new(), Budget { max_paths: 0, ..means.budget.clone() });
    ("typed resume", program.key(function), program.fingerprint(function), bounds, means.shard)
        .hash(&mut hasher);
    hasher.digest128()
}
