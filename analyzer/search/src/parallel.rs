//! One function on several threads, and the joining of what they find.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_exec::machine::Forking;
use pathlens_solver::Cache;

use crate::crew::{Crew, Loot};
use crate::exploration::sort_paths;
use crate::explorer::list_paths;
use crate::strategy::{Crossing, Worker, compose};
use crate::{Budget, Exploration, Fault, Relations, Request};

/// Explores on the threads of the current pool, as they fall idle. `None` if that is not worthwhile, or if the
/// threads would disagree on how pointer inputs relate.
pub(crate) fn explore_in_parallel(request: &Request, cache: &Arc<Cache>) -> Option<Exploration> {
    let threads = rayon::current_thread_index().map(|_| rayon::current_num_threads())?;
    // Within the default budget, the order of the search matters more than its speed.
    let is_large = request.budget.max_paths > Budget::default().max_paths
        && request.budget.max_paths > request.seeds.len();
    if threads < 2 || !is_large || request.direction.is_some() {
        return None;
    }
    let Request { program, function: entry, budget, stop, seeds, focus, .. } = request;
    let (crew, parts) = (Crew::default(), Mutex::new(vec![]));
    let help = |relations: Relations| {
        let member = crew.join();
        let Some(loot) = member.steal() else { return };
        let (budget, stop) = (budget.clone(), stop.clone());
        let own = Request { budget, stop, seeds, focus, relations, ..Request::new(program, *entry) };
        let worker = Worker::new(compose(&own, Crossing::AsSeeded), member, None, loot);
        let found = list_paths(own.machine(cache, Forking::Eager), Box::new(worker), false, None);
        parts.lock().push(found);
    };
    let first = rayon::in_place_scope(|scope| {
        let help = &help;
        let recruit = |relations: &Relations| {
            for relations in std::iter::repeat_n(relations.clone(), threads - 1) {
                scope.spawn(move |_| help(relations));
            }
        };
        let worker =
            Worker::new(compose(request, Crossing::Tentative), crew.join(), Some(&recruit), Loot::default());
        list_paths(request.machine(cache, Forking::Eager), Box::new(worker), false, None)
    });
    let parts = parts.into_inner();
    (!crew.has_given_up()).then(|| joined(first, parts, request.shard.is_some()))
}

pub(crate) fn joined(mut all: Exploration, parts: Vec<Exploration>, is_shard: bool) -> Exploration {
    parts.into_iter().for_each(|part| all.absorb(part));
    sort_paths(&mut all.paths);
    all.paths.dedup_by(|later, kept| {
        let is_same = later.course.hash() == kept.course.hash();
        if is_same {
            kept.condition.widen(&mut later.condition);
        }
        if is_same && later.tests[0].from_seed.is_some() {
            kept.tests.retain(|test| test.from_seed.is_some());
            kept.tests.append(&mut later.tests);
        }
        is_same
    });
    let refuted = all.part.as_ref().map(|part| &part.refuted);
    all.faults =
        settled(std::mem::take(&mut all.faults), &all.relations, refuted.unwrap_or(&BTreeSet::new()));
    all.faults.retain(|fault| is_shard || fault.null_input.is_none());
    Fault::tell_each_cause_once(&mut all.faults);
    all.is_pathless_across_files &= all.paths.is_empty();
    all.part.take_if(|_| !is_shard);
    all
}

/// One fault for each place and kind, with what any thread has learned of it.
fn settled(mut faults: Vec<Fault>, relations: &Relations, refuted: &BTreeSet<u64>) -> Vec<Fault> {
    for fault in &mut faults {
        fault.null_input.take_if(|name| relations.may_be_null.values().any(|tested| tested == name));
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
