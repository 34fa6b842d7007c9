//! Where the symbolic search stops short, the concrete one goes on, and each hands the other what it cannot do.
//!
//! What the concrete engine finds is run again symbolically, for its path and its test. On the way, the solver is asked
//! for the sides that no input has taken, and its answers go back.

use std::cell::RefCell;
use std::sync::Arc;

use pathlens_exec::machine::Forking;
use pathlens_ir::{Name, NodeId};
use pathlens_solver::Cache;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::explorer::{Pause, list_paths};
use crate::fuzz::{Find, Fuzzer};
use crate::parallel::{explore_in_parallel, joined};
use crate::relatives::{consult, initialize};
use crate::reuse::Heir;
use crate::strategy::{Crossing, Frontier, Openings, compose};
use crate::{Budget, Condition, Cut, CutReason, Exploration, Extent, Path, Request, Stats, Way};

/// The share of the work after which the concrete search has its turn, unless the symbolic one has ended.
const PAUSE: f64 = 0.15;
/// The share that it has in a shard, and the paths that it starts from there.
const SHARDED: f64 = 0.6;
const FIRST_PATHS: usize = 64;
const ROUNDS: usize = 4;
/// The share of what is left that the first round may take, so that the solver's answers can still be followed up.
const FIRST_ROUND: f64 = 0.5;
/// The share of the work that goes to seeds which the bounds have cut.
const OLD_SEEDS: f64 = 0.6;
/// The share of the work for adding to a sample, once its seeds have run.
const RESAMPLING: f64 = 0.07;
/// One machine runs seeds that cost this much together, since it holds on to all their terms.
const BATCH: u64 = 300_000;
const SEEDS_PER_BATCH: usize = 16;

/// The symbolic search, and the concrete one if that cannot be complete.
pub(crate) fn explore_deeply(request: &Request, cache: &Arc<Cache>) -> Exploration {
    let units = request.stop.work.left();
    let reusing = Heir::new(request).and_then(|heir| {
        if request.is_sample() {
            resample(request, &heir, cache)
        } else {
            search(request, cache, Some(&heir))
        }
    });
    reusing.unwrap_or_else(|| {
        let whole = Request { stop: request.stop.with_left(units), ..request.clone() };
        search(&whole, cache, None).unwrap_or_default()
    })
}

/// `None` if what the heir takes over will not do.
fn search<'a>(request: &Request<'a>, cache: &Arc<Cache>, heir: Option<&'a Heir<'a>>) -> Option<Exploration> {
    let (may_go_deep, units) = (request.budget.concrete.is_some(), request.stop.work.left());
    let go_deep = |found: &Exploration| match request.shard {
        Some(_) => deepen_whole(request, (units as f64 * SHARDED) as u64, cache),
        None => deepen(request, found, cache),
    };
    let mut parts = None;
    let found = heir.is_none().then(|| explore_in_parallel(request, cache)).flatten().unwrap_or_else(|| {
        let after = request.stop.after_share(PAUSE).work;
        let mut take = |found: &Exploration| {
            let whole = heir.map(|heir| heir.with_paths(found.clone()));
            parts = Some(go_deep(whole.as_ref().unwrap_or(found)));
        };
        let (vm, mut strategy) =
            (request.machine(cache, Forking::Eager), compose(request, Crossing::Tentative));
        if let Some(heir) = heir {
            strategy = heir.sparing(strategy);
        }
        list_paths(
            vm,
            strategy,
            request.shard.is_none() && heir.is_none(),
            may_go_deep.then_some(Pause { after, take: &mut take }),
        )
    });
    let is_bound = |cut: &Cut| {
        !matches!(cut.reason, CutReason::Unsupported(_) | CutReason::Iteration | CutReason::Directed)
    };
    // What lies deep in the subtrees that are taken over has been found before.
    let is_open = may_go_deep && found.cuts.iter().any(is_bound);
    let found = match heir {
        Some(heir) => heir.complete(found)?,
        None => found,
    };
    if !is_open {
        return Some(found);
    }
    let (limit, mut parts) =
        (request.budget.max_paths.max(found.paths.len()), parts.unwrap_or_else(|| go_deep(&found)));
    keep_wanted_paths(request, &found, &mut parts);
    Some(if parts.is_empty() { found } else { trimmed(found, parts, request.shard.is_some(), limit) })
}

/// Runs the seeds that come to the edit, and looks briefly for what they no longer reach. `None` if an alarm is lost.
fn resample(request: &Request, heir: &Heir, cache: &Arc<Cache>) -> Option<Exploration> {
    let brief = (request.stop.work.left() as f64 * RESAMPLING) as u64;
    // With no work, a search gives the one cut that stands for all paths.
    let idle = Request { seeds: &[], stop: request.stop.with_left(0), ..request.clone() };
    let start =
        list_paths(idle.machine(cache, Forking::Eager), compose(&idle, Crossing::AsSeeded), false, None);
    let (start, open) =
        (Exploration { relations: heir.earlier.relations.clone(), ..start }, heir.open_seeds());
    if open.is_empty() {
        return heir.complete(start);
    }
    let seeds = Vec::from_iter(open.iter().map(|at| request.seeds[*at].clone()));
    let rerun =
        followed(&Request { seeds: &seeds, ..request.clone() }, &start, None, |at| Some(open[at]), cache);
    let near = (request.extent() == Extent::NearEdit).then(|| {
        let stop = request.stop.with_left(brief / 2);
        faults_near(&Request { seeds: &seeds, stop, ..request.clone() }, &start, cache)
    });
    let found = heir.complete(merged(start, [rerun].into_iter().chain(near).collect(), false))?;
    let parts = deepen(&Request { stop: request.stop.with_left(brief), ..request.clone() }, &found, cache);
    let limit = request.budget.max_paths.max(found.paths.len());
    Some(trimmed(found, parts, false, limit))
}

/// What the solver finds on and beside the paths of the plainest seeds.
fn faults_near(request: &Request, found: &Exploration, cache: &Arc<Cache>) -> Exploration {
    let mut seeds = request.seeds.to_vec();
    seeds.sort_by_key(|it| it.0.len());
    seeds.truncate(SEEDS_PER_BATCH);
    let request = Request { seeds: &seeds, relations: found.relations.for_seeds(&seeds), ..request.clone() };
    let near = list_paths(
        request.machine(cache, Forking::Eager),
        compose(&request, Crossing::AsSeeded),
        false,
        None,
    );
    Exploration { paths: vec![], ..as_a_part(near.renumbered(|_| None)) }
}

/// Every shard makes the same search, since each lists only its own part of what that finds.
fn deepen_whole(request: &Request, units: u64, cache: &Arc<Cache>) -> Vec<Exploration> {
    let stop = request.stop.with_left(units);
    let whole = Request { stop, seeds: &[], shard: None, ..request.clone() };
    let budget = Budget { max_paths: whole.budget.max_paths.min(FIRST_PATHS), ..whole.budget.clone() };
    let brief = Request { stop: whole.stop.after_share(PAUSE), budget, ..whole.clone() };
    let first =
        list_paths(brief.machine(cache, Forking::Eager), compose(&brief, Crossing::AsSeeded), false, None);
    let (seeds, mut parts) = (Vec::from_iter(first.seeds().cloned()), deepen(&whole, &first, cache));
    let replay = Request { seeds: &seeds, stop: whole.stop.with_grace(), ..whole };
    parts.push(followed(&replay, &first, None, |_| None, cache));
    parts
}

/// A shard wants only its own paths, and a directed search one for each sequence. Both want every fault.
fn keep_wanted_paths(request: &Request, found: &Exploration, parts: &mut [Exploration]) {
    let mut sequences: FxHashSet<_> = found.sequences.values().copied().collect();
    let depth = found.part.as_ref().map_or(0, |part| part.depth);
    for Exploration { paths, sequences: own, .. } in parts {
        paths.retain(|Path { course, .. }| {
            request.shard.is_none_or(|shard| shard.lists(course, depth))
                && own.get(&course.hash()).is_none_or(|sequence| sequences.insert(*sequence))
        });
    }
}

/// The paths and faults that reach what those `found` do not.
fn deepen(request: &Request, found: &Exploration, cache: &Arc<Cache>) -> Vec<Exploration> {
    // A direction sets seeds aside on purpose.
    let mut parts =
        if request.direction.is_some() { vec![] } else { follow_cut_seeds(request, found, cache) };
    let openings = RefCell::<Openings>::default();
    let listed = || std::iter::once(found).chain(&parts).flat_map(Exploration::seeds);
    let fuzzer = request
        .stop
        .reason()
        .is_none()
        .then(|| Fuzzer::new(request, (&found.relations, listed()), FxHashSet::default(), None));
    let Some(Some(mut fuzzer)) = fuzzer else { return parts };
    initialize(request, &mut fuzzer);
    listed().for_each(|seed| _ = fuzzer.add(seed, true));
    let needed = found.paths.len() - spare_paths(&found.paths, (0..found.paths.len()).rev()).len();
    let mut stats = Stats::default();
    for round in 1..=ROUNDS {
        fuzzer.search(if round == 1 { FIRST_ROUND } else { 1.0 });
        let own_finds = fuzzer.finds();
        if round == 1 && request.stop.reason().is_none() {
            let spare = request.stop.work.left().saturating_sub(2 * fuzzer.listing_cost());
            let stop = request.stop.with_left(spare);
            stats = consult(&Request { stop, ..request.clone() }, &mut fuzzer, cache);
        }
        let room = request
            .budget
            .max_paths
            .saturating_sub(needed + parts.iter().map(|it| it.paths.len()).sum::<usize>());
        let unlisted = fuzzer.take_unlisted(room);
        openings.borrow_mut().reached = fuzzer.reached();
        parts.extend(follow_finds(request, found, (unlisted, &openings), cache));
        let solved = std::mem::take(&mut openings.borrow_mut().solved);
        solved.iter().for_each(|seed| _ = fuzzer.add(seed, false));
        if (fuzzer.finds() == own_finds && fuzzer.is_idle) || request.stop.reason().is_some() {
            break;
        }
    }
    parts.extend((stats.queries > 0).then(|| Exploration { stats, ..Exploration::default() }));
    parts
}

/// Follows what the concrete search has found, in batches.
fn follow_finds(
    request: &Request,
    found: &Exploration,
    (finds, openings): (Vec<Find>, &RefCell<Openings>),
    cache: &Arc<Cache>,
) -> Vec<Exploration> {
    let (mut rest, mut parts) = (finds.iter().map(|it| it.cost).sum::<u64>(), vec![]);
    let mut finds = finds.into_iter().peekable();
    while let Some(is_fault) = finds.peek().map(|it| it.is_fault) {
        // A direction would set some of a batch aside. Paths gain from sharing their beginnings, but faults do not.
        let most = match request.direction {
            Some(_) => 1,
            None if is_fault => SEEDS_PER_BATCH,
            None => usize::MAX,
        };
        let mut cost = 0;
        let batch = std::iter::from_fn(|| {
            finds.next_if(|it| cost < BATCH && it.is_fault == is_fault).inspect(|it| cost += it.cost)
        });
        let seeds: Vec<_> = batch.take(most).map(|it| it.seed).collect();
        // A replay can cost far more than its concrete run suggests, and must not take the other batches' part.
        let spare = request.stop.work.left().saturating_sub(2 * rest);
        let extra = (spare as f64 * cost as f64 / rest as f64) as u64;
        openings.borrow_mut().work = request.stop.work.with_left(extra / 2);
        rest -= cost;
        let own = Request {
            seeds: &seeds,
            stop: request.stop.with_left(extra.saturating_add(2 * cost)),
            ..request.clone()
        };
        parts.push(followed(&own, found, Some(openings), |_| None, cache));
    }
    parts
}

/// Follows the request's seeds that have come to no end.
fn follow_cut_seeds(request: &Request, found: &Exploration, cache: &Arc<Cache>) -> Vec<Exploration> {
    let tests = found.paths.iter().flat_map(|path| &path.tests).filter_map(|test| test.from_seed);
    let landed: FxHashSet<_> =
        tests.chain(found.faults.iter().flat_map(|fault| fault.seeds.iter().copied())).collect();
    let mut cut: Vec<_> = (0..request.seeds.len()).filter(|seed| !landed.contains(seed)).collect();
    cut.sort_by_key(|seed| request.seeds[*seed].0.len());
    let stop = request.stop.after_share(OLD_SEEDS);
    let follow = |batch: &[usize]| {
        let seeds: Vec<_> = batch.iter().map(|seed| request.seeds[*seed].clone()).collect();
        followed(
            &Request { seeds: &seeds, stop: stop.clone(), ..request.clone() },
            found,
            None,
            |seed| Some(batch[seed]),
            cache,
        )
    };
    cut.chunks(SEEDS_PER_BATCH).take_while(|_| stop.reason().is_none()).map(follow).collect()
}

/// The paths and faults of the request's seeds. `number` gives each seed's place among those of the whole search.
fn followed(
    request: &Request,
    found: &Exploration,
    openings: Option<&RefCell<Openings>>,
    number: impl Fn(usize) -> Option<usize>,
    cache: &Arc<Cache>,
) -> Exploration {
    let budget = Budget {
        max_paths: request.budget.max_paths.max(2 * Budget::default().max_paths),
        ..request.budget.clone()
    };
    let request = Request {
        relations: found.relations.for_seeds(request.seeds),
        budget,
        focus: &[],
        ..request.clone()
    };
    let strategy = Frontier::new(compose(&request, Crossing::AsSeeded), request.seeds, openings);
    as_a_part(
        list_paths(request.machine(cache, Forking::Never), Box::new(strategy), false, None)
            .renumbered(number),
    )
}

fn as_a_part(mut more: Exploration) -> Exploration {
    for fault in &mut more.faults {
        // One input cannot show that all do.
        fault.severity = fault.claim.take().map_or(fault.severity, |claim| claim.otherwise);
    }
    // The symbolic search's cuts stand for all that is missing.
    Exploration { cuts: vec![], ..more }
}

fn merged(mut found: Exploration, mut parts: Vec<Exploration>, is_shard: bool) -> Exploration {
    let mut known: FxHashMap<_, _> = found.paths.iter().map(|path| path.course.hash()).zip(0..).collect();
    for part in &mut parts {
        for path in &mut part.paths {
            let Some(first) = known.get(&path.course.hash()).copied() else {
                known.insert(path.course.hash(), usize::MAX);
                continue;
            };
            // A replay's condition may be narrower than the path's, but its input may be more real.
            path.condition = Condition::Text(String::new());
            let is_better =
                |own: &&mut Path| own.tests[0].from_seed.is_none() && path.tests[0].seed.uses_a_table();
            if let Some(own) = found.paths.get_mut(first).filter(is_better) {
                std::mem::swap(&mut own.tests, &mut path.tests);
            }
        }
        let is_new =
            |sentence: &String| found.assumptions.iter().all(|known| predicate(known) != predicate(sentence));
        let mut sentences = std::mem::take(&mut part.assumptions);
        sentences.retain(is_new);
        found.assumptions.append(&mut sentences);
    }
    found.part.get_or_insert_default();
    joined(found, parts, is_shard)
}

/// The last word of an assumption, which is the same whatever names it lists.
fn predicate(sentence: &str) -> &str {
    sentence.rsplit(' ').next().unwrap_or(sentence).trim_end_matches('s')
}

/// Those of the `candidates` that can go, in that order, without the loss of any side in any function.
fn spare_paths(paths: &[Path], candidates: impl Iterator<Item = usize>) -> Vec<usize> {
    let sides = |path: &'_ Path| -> FxHashSet<(Name, NodeId, Way)> {
        path.course
            .decisions()
            .into_iter()
            .map(|it| (it.context.function.clone(), it.site, it.way.clone()))
            .collect()
    };
    let (sides, mut takers) = (Vec::from_iter(paths.iter().map(sides)), FxHashMap::<_, usize>::default());
    sides.iter().flatten().for_each(|side| *takers.entry(side).or_default() += 1);
    let release = |at: &usize| {
        let is_spare = !sides[*at].is_empty() && sides[*at].iter().all(|side| takers[side] > 1);
        sides[*at].iter().filter(|_| is_spare).for_each(|side| *takers.entry(side).or_default() -= 1);
        is_spare
    };
    candidates.filter(release).collect()
}

/// All together, within the limit. A seed's path stays, since whoever gave the seed wants to know what became of it.
/// Those of the `parts` go last: where they take no side of their own, their inputs are more real.
fn trimmed(found: Exploration, parts: Vec<Exploration>, is_shard: bool, limit: usize) -> Exploration {
    let finds = FxHashSet::from_iter(parts.iter().flat_map(|it| &it.paths).map(|it| it.course.hash()));
    let mut found = merged(found, parts, is_shard);
    let (paths, excess) = (&found.paths, found.paths.len().saturating_sub(limit));
    if excess == 0 {
        return found;
    }
    let mut candidates =
        Vec::from_iter((0..paths.len()).rev().filter(|at| paths[*at].tests[0].from_seed.is_none()));
    candidates.sort_by_key(|at| finds.contains(&paths[*at].course.hash()));
    let mut spare = spare_paths(paths, candidates.into_iter());
    spare.truncate(excess);
    spare.sort_unstable();
    for at in spare.into_iter().rev() {
        let Path { end, course, .. } = found.paths.remove(at);
        found.cuts.push(Cut { reason: CutReason::MaxPaths, place: end, course });
    }
    found
}
