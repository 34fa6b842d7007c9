//! One function on several threads. Each takes the next range that no other has, until none is left.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pathlens_ir::Function;
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

use crate::isolation::Crossing;
use crate::machine::{Forking, Machine};
use crate::ranges::{Ranges, Recruit};
use crate::report::sort_paths;
use crate::{Budget, Exploration, Fault, Relations, Request, Shard};

/// What the threads share.
#[derive(Default)]
pub(crate) struct Crew {
    claimed: Mutex<FxHashSet<u64>>,
    paths: AtomicUsize,
    has_given_up: AtomicBool,
    /// Set once a thread has found every range taken.
    is_over: AtomicBool,
}

impl Crew {
    pub(crate) fn claim(&self, range: u64) -> bool {
        !self.has_given_up.load(Ordering::Relaxed)
            && self.claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(range)
    }

    /// False if the threads together have more than `limit`.
    pub(crate) fn add_path(&self, limit: usize) -> bool {
        self.paths.fetch_add(1, Ordering::Relaxed) < limit
    }

    /// Only a thread that is still alone can. Tells whether this one is.
    pub(crate) fn start_over(&self, is_alone: bool) -> bool {
        self.paths.store(0, Ordering::Relaxed);
        self.has_given_up.fetch_or(!is_alone, Ordering::Relaxed);
        is_alone
    }
}

/// Explores on the threads of the current pool, as they fall idle. `None` if that is not worthwhile, or if the
/// threads would disagree on how pointer inputs relate.
pub(crate) fn explore_in_parallel(
    request: &Request,
    function: &Function,
    cache: &Arc<Cache>,
) -> Option<Exploration> {
    let threads = rayon::current_thread_index().map(|_| rayon::current_num_threads())?;
    // Within the default budget, the order of the search matters more than its speed.
    let is_large = request.budget.max_paths > Budget::default().max_paths
        && request.budget.max_paths > request.seeds.len();
    if threads < 2
        || !is_large
        || request.direction.is_some()
        || request.shard.is_some_and(|it| it.key.is_some())
    {
        return None;
    }
    let Request { program, function: entry, budget, stop, seeds, focus, .. } = request;
    let shard = request.shard.map(|shard| (shard.index, shard.count));
    let (crew, parts) = (Crew::default(), Mutex::new(vec![]));
    let work = |relations: Relations, depth: Option<u32>, recruit: Option<Recruit>| {
        let (budget, stop) = (budget.clone(), stop.clone());
        let own = Request { budget, stop, seeds, focus, relations, ..Request::new(program, *entry) };
        let mut ranges = Ranges::new(
            shard.map(|(index, count)| Shard { index, count, depth: None, key: None }),
            threads,
            depth,
        );
        (ranges.crew, ranges.recruit) = (Some(&crew), recruit.map(|it| it as _));
        let crossing = if recruit.is_some() { Crossing::Tentative } else { Crossing::AsSeeded };
        let found = Machine { crossing, ranges: Some(ranges), ..Machine::new(&own, cache, Forking::Eager) }
            .explore(function);
        crew.is_over.store(true, Ordering::Relaxed);
        found
    };
    let first = rayon::in_place_scope(|scope| {
        let (work, crew, parts) = (&work, &crew, &parts);
        let recruit = |depth: u32, relations: &Relations| {
            for relations in std::iter::repeat_n(relations.clone(), threads - 1) {
                scope.spawn(move |_| {
                    if !crew.is_over.load(Ordering::Relaxed) {
                        let found = work(relations, Some(depth), None);
                        parts.lock().unwrap_or_else(PoisonError::into_inner).push(found);
                    }
                });
            }
        };
        work(request.relations.clone(), None, Some(&recruit))
    });
    let parts = parts.into_inner().unwrap_or_else(PoisonError::into_inner);
    (!crew.has_given_up.into_inner()).then(|| joined(first, parts, shard.is_some()))
}

fn joined(mut all: Exploration, parts: Vec<Exploration>, is_shard: bool) -> Exploration {
    for mut part in parts {
        all.paths.append(&mut part.paths);
        all.faults.append(&mut part.faults);
        all.cuts.append(&mut part.cuts);
        all.stats += part.stats;
        all.branches.reached.append(&mut part.branches.reached);
        all.branches.all.append(&mut part.branches.all);
        all.relations.may_be_null.append(&mut part.relations.may_be_null);
        all.relations.may_be_equal.append(&mut part.relations.may_be_equal);
        all.relations.share_object.append(&mut part.relations.share_object);
        part.assumptions.retain(|sentence| !all.assumptions.contains(sentence));
        all.assumptions.append(&mut part.assumptions);
        all.part.iter_mut().zip(&mut part.part).for_each(|(all, part)| all.refuted.append(&mut part.refuted));
    }
    sort_paths(&mut all.paths);
    let refuted = all.part.as_ref().map(|part| &part.refuted);
    all.faults =
        settled(std::mem::take(&mut all.faults), &all.relations, refuted.unwrap_or(&BTreeSet::new()));
    all.faults.retain(|fault| is_shard || fault.null_input.is_none());
    all.is_pathless_across_files &= all.paths.is_empty();
    all.part.take_if(|_| !is_shard);
    all
}

/// One fault for each place and kind, with what any thread has learned of it.
fn settled(mut faults: Vec<Fault>, relations: &Relations, refuted: &BTreeSet<u64>) -> Vec<Fault> {
    for fault in &mut faults {
        fault.null_input.take_if(|name| relations.may_be_null.contains(name));
        if let Some(claim) =
            fault.claim.take_if(|claim| claim.unless.iter().any(|fact| refuted.contains(fact)))
        {
            fault.severity = claim.otherwise;
        }
    }
    let key = |fault: &Fault| {
        (fault.place.context.function.clone(), fault.place.origin, fault.kind, fault.null_input.clone())
    };
    faults.sort_by_key(|fault| (key(fault), std::cmp::Reverse(fault.severity)));
    faults.dedup_by(|later, kept| {
        let is_same = key(later) == key(kept);
        kept.seeds.extend(later.seeds.iter().filter(|_| is_same));
        is_same
    });
    faults
}
