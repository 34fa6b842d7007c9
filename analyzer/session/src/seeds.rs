//! Each function's seeds in the local store, so that a reopened editor starts warm.
//!
//! They serve only the same code within the same budget. A bounded search goes on from them, and so may get further.

use std::hash::Hash;

use pathlens_change::{Analysis, Means, Version, analyze};
use pathlens_search::{Budget, Seed};
use pathlens_solver::{LayerKind, Shelf, Store};
use xxhash_rust::xxh3::Xxh3Default;

/// Explores a function with its stored seeds. `None` if there are none.
pub(crate) fn analyze_warm(version: Version, means: Means) -> Option<Analysis> {
    let bytes = store(means)?.get(Shelf::Local, key(version, means.budget))?;
    Some(analyze(version, &postcard::from_bytes::<Vec<Seed>>(&bytes).ok()?, means))
}

pub(crate) fn keep(version: Version, means: Means, analysis: &Analysis) {
    let seeds = Vec::from_iter(analysis.exploration.seeds());
    // Against a baseline, a search may list more paths than it would alone.
    if let Some(store) = store(means)
        && !means.stop.is_abandoned()
        && analysis.exploration.paths.len() <= means.budget.max_paths
        && seeds.len() > 1
        && let Ok(bytes) = postcard::to_allocvec(&seeds)
    {
        store.put(Shelf::Local, key(version, means.budget), bytes);
    }
}

/// Whoever leaves out layers wants to measure the rest, which seeds would hide.
fn store(means: Means<'_>) -> Option<&dyn Store> {
    let setup = means.cache.setup();
    let is_usual = setup.layers == LayerKind::ALL && means.shard.is_none() && means.samples.is_empty();
    setup.store.as_deref().filter(|_| is_usual)
}

fn key(Version { program, function }: Version, budget: &Budget) -> u128 {
    let mut hasher = Xxh3Default::new();
    ("typed seeds", env!("CARGO_PKG_VERSION"), program.key(function), program.fingerprint(function), budget)
        .hash(&mut hasher);
    hasher.digest128()
}
