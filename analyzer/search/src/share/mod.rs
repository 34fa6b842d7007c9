//! The share of all inputs that takes each path. Findings keep no terms, so the paths are explored again.

mod space;

use std::sync::Arc;

use pathlens_solver::{Cache, Share};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::space::{Region, Space};
use crate::isolation::Crossing;
use crate::machine::{Forking, Machine};
use crate::queue::Turn;
use crate::search::Search;
use crate::trail::mix;
use crate::{Budget, Decision, Exploration, Guide, Path, Request};

/// The part of the time that goes to exploring. The rest is for counting.
pub(crate) const EXPLORING: f64 = 0.5;

/// The hashes of all beginnings of some paths.
struct Beginnings(FxHashSet<u64>);

/// One share for each path that `found` lists for the request's function. A path may be several states.
pub fn path_shares(request: &Request, found: &Exploration, cache: &Arc<Cache>) -> Vec<Share> {
    let Some(function) = request.program.function(request.function) else {
        return vec![Share::NONE.at_least_if(true); found.paths.len()];
    };
    let guide = Beginnings(found.paths.iter().flat_map(beginnings).collect());
    let seeds: Vec<_> = found.paths.iter().map(|path| path.tests[0].seed.clone()).collect();
    let again = Request {
        // The guide bounds the paths, and a search that is short of budget cuts more than it must.
        budget: Budget {
            max_paths: request.budget.max_paths.max(seeds.len()).saturating_mul(4),
            ..request.budget
        },
        stop: request.stop.after_share(EXPLORING),
        seeds: &seeds,
        relations: found.relations.clone(),
        guide: Some(&guide),
        ..request.clone()
    };
    let mut machine = Machine { crossing: Crossing::AsSeeded, ..Machine::new(&again, cache, Forking::Eager) };
    let (mut space, mut regions) = (Space::default(), FxHashMap::<u64, Vec<Region>>::default());
    space.is_partial = found.part.is_some();
    loop {
        let (mut search, state) = (Search::default(), machine.first_state(function));
        machine.enqueue(state, Turn::Variant);
        let finish = loop {
            match machine.next_end(&mut search) {
                Ok((state, _)) => {
                    machine.note_path_found();
                    let region = machine.region(&state);
                    space.admit(&machine, &region);
                    regions.entry(state.path_hash).or_default().push(region);
                }
                Err(finish) => break finish,
            }
        };
        if machine.wind_up(finish) {
            break;
        }
        (machine.cuts, regions) = Default::default();
    }

    let hash = |trail| machine.trails.decisions(trail).iter().fold(0, |hash, it| mix(hash, it.hash));
    let cuts: FxHashSet<u64> = machine.cuts.iter().map(|(_, _, trail)| hash(*trail)).collect();
    let mut measure = space.measure(&machine, &request.stop, cache);
    let share = |path: &Path| {
        let regions = beginnings(path).last().and_then(|whole| regions.get(&whole));
        let share: Share = regions.into_iter().flatten().map(|region| measure.of(region)).sum();
        share.at_least_if(share.fraction == 0.0 || beginnings(path).any(|start| cuts.contains(&start)))
    };
    found.paths.iter().map(share).collect()
}

impl Guide for Beginnings {
    fn step(&self, position: u64, decision: &Decision) -> Option<u64> {
        Some(mix(position, decision.hash)).filter(|next| self.0.contains(next))
    }
}

/// From no decision to all of them.
fn beginnings(path: &Path) -> impl Iterator<Item = u64> {
    let longer = path.decisions.iter().scan(0, |hash, decision| {
        *hash = mix(*hash, decision.hash);
        Some(*hash)
    });
    std::iter::once(0).chain(longer)
}
