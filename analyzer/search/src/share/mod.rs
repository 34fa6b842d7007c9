//! The share of all inputs that takes each path. Findings keep no terms, so the paths are explored again.

mod space;

use std::sync::Arc;

use pathlens_exec::machine::Forking;
use pathlens_exec::tree::trail::mix;
use pathlens_solver::{Cache, Share};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::space::{Region, Space};
use crate::driver::Driver;
use crate::exploration::beginnings;
use crate::strategy::{Crossing, compose};
use crate::{Budget, Decision, Exploration, Guide, Path, Request};

/// The part of the work that goes to exploring. The rest is for counting.
pub const EXPLORING: f64 = 0.5;

/// The hashes of all beginnings of some paths.
struct Beginnings(FxHashSet<u64>);

/// One share for each path that `found` lists for the request's function. A path may be several states.
pub fn path_shares(request: &Request, found: &Exploration, cache: &Arc<Cache>) -> Vec<Share> {
    let guide = Beginnings(found.paths.iter().flat_map(|path| beginnings(&path.course)).collect());
    let seeds: Vec<_> = found.paths.iter().map(|path| path.tests[0].seed.clone()).collect();
    // The guide bounds the paths, and a search that is short of budget cuts more than it must.
    let max_paths = request.budget.max_paths.max(seeds.len()).saturating_mul(4);
    let again = Request {
        budget: Budget { max_paths, ..request.budget },
        stop: request.stop.after_share(EXPLORING),
        seeds: &seeds,
        relations: found.relations.clone(),
        guide: Some(&guide),
        ..request.clone()
    };
    let mut machine = again.machine(cache, Forking::Eager);
    let (mut space, mut regions) = (Space::default(), FxHashMap::<u64, Vec<Region>>::default());
    space.is_partial = found.part.is_some();
    Driver::new(compose(&again, Crossing::AsSeeded)).visit_ends(&mut machine, |vm, end| {
        let Some((run, _)) = end else { return (vm.cuts, regions) = Default::default() };
        let region = Region::of(vm, &run.state);
        space.admit(vm, &region);
        regions.entry(run.state.path_hash).or_default().push(region);
    });
    let hash = |trail| machine.trails.decisions(trail).iter().fold(0, |hash, it| mix(hash, it.hash));
    let cuts: FxHashSet<u64> = machine.cuts.iter().map(|(_, _, trail)| hash(*trail)).collect();
    let mut measure = space.measure(&machine, &request.stop, cache);
    let share = |path: &Path| {
        let regions = beginnings(&path.course).last().and_then(|whole| regions.get(&whole));
        let share: Share = regions.into_iter().flatten().map(|region| measure.of(region)).sum();
        share
            .at_least_if(share.fraction == 0.0 || beginnings(&path.course).any(|start| cuts.contains(&start)))
    };
    found.paths.iter().map(share).collect()
}

impl Guide for Beginnings {
    fn step(&self, position: u64, decision: &Decision) -> Option<u64> {
        Some(mix(position, decision.hash)).filter(|next| self.0.contains(next))
    }
}
