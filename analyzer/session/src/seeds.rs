//! Each function's seeds in the local store, so that a new process starts warm.
//!
//! Seeds decide which paths a bounded search finds. So they are kept only for a function that is complete,
//! and used only for the same code within the same budget, where they change nothing but the time.

use std::hash::Hash;
use std::time::Instant;

use pathlens_change::{Analysis, Means, Version, analyze};
use pathlens_search::{Budget, Seed};
use pathlens_solver::{LayerKind, Shelf, Store};
use xxhash_rust::xxh3::Xxh3Default;

/// Explores a function with its stored seeds if there are any, and otherwise stores those that it finds.
pub(crate) fn analyze_warm(version: Version, means: Means) -> Analysis {
    let Some(store) = store(means) else { return analyze(version, &[], means) };
    let key = key(version, means.budget);
    let seeds = store.get(Shelf::Local, key).and_then(|bytes| postcard::from_bytes::<Vec<Seed>>(&bytes).ok());
    let warm = seeds.map(|seeds| analyze(version, &seeds, means));
    // With no time left, starting over would only lose what the seeds found.
    let is_late = means.stop.deadline.is_some_and(|deadline| Instant::now() >= deadline)
        || crate::progress::is_interrupted();
    warm.filter(|warm| is_late || is_complete(warm)).unwrap_or_else(|| {
        let cold = analyze(version, &[], means);
        put(store, || key, &cold);
        cold
    })
}

/// Stores the seeds that a comparison found.
pub(crate) fn keep(version: Version, means: Means, analysis: &Analysis) {
    // Against a baseline, a search may list more paths than it would alone.
    if let Some(store) = store(means).filter(|_| analysis.exploration.paths.len() <= means.budget.max_paths) {
        put(store, || key(version, means.budget), analysis);
    }
}

fn put(store: &dyn Store, key: impl FnOnce() -> u128, analysis: &Analysis) {
    let found = &analysis.exploration;
    let tests = found.paths.iter().map(|path| &path.tests[0]).chain(found.faults.iter().map(|it| &it.test));
    let seeds: Vec<_> = tests.map(|test| &test.seed).collect();
    if is_complete(analysis)
        && seeds.len() > 1
        && let Ok(bytes) = postcard::to_allocvec(&seeds)
    {
        store.put(Shelf::Local, key(), bytes);
    }
}

/// Whoever leaves out layers wants to measure the rest, which seeds would hide.
fn store(means: Means<'_>) -> Option<&dyn Store> {
    let setup = means.cache.setup();
    setup
        .store
        .as_deref()
        .filter(|_| setup.layers == LayerKind::ALL && means.shard.is_none() && means.samples.is_empty())
}

fn is_complete(analysis: &Analysis) -> bool {
    analysis.exploration.cuts.is_empty()
}

fn key(Version { program, function }: Version, budget: &Budget) -> u128 {
    let mut hasher = Xxh3Default::new();
    ("typed seeds", env!("CARGO_PKG_VERSION"), program.key(function), program.fingerprint(function), budget)
        .hash(&mut hasher);
    hasher.digest128()
}
