//! Which paths get a test, and with which input.

use std::hash::BuildHasher;

use pathlens_search::{Datum, Path, Seed, Sharpened};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::subject::{Subject, identity};

/// A function with at most this many paths gets a test for each.
const FEW_PATHS: usize = 16;
/// How many paths may turn out to have no test before the rest are given up.
const MOST_REFUSALS: usize = 200;

/// Chooses tests to add to those that are `held`. The reasons for paths that cannot have one go to `skipped`.
pub(super) fn choose(
    subject: &Subject,
    held: &[&Path],
    all_paths: bool,
    skipped: &mut Vec<String>,
) -> Vec<Path> {
    let found = &subject.found.exploration.paths;
    let wants_each = all_paths || found.len() <= FEW_PATHS;
    let mut covered: FxHashSet<u64> = held.iter().flat_map(|path| features(subject, path)).collect();
    covered.extend(held.iter().map(|path| identity(path)));
    let is_wanted = |path: &Path| wants_each || path.tests[0].from_seed.is_some();
    let to_cover = |path| if is_wanted(path) { vec![identity(path)] } else { features(subject, path) };
    let mut open: Vec<_> = found.iter().map(|path| (path, to_cover(path))).collect();
    let (mut chosen, mut refused) = (vec![], vec![]);
    loop {
        open.iter_mut().for_each(|(_, features)| features.retain(|feature| !covered.contains(feature)));
        open.retain(|(_, features)| !features.is_empty());
        let merit = |at: &usize| {
            let (path, features) = &open[*at];
            let test = &path.tests[0];
            (test.caveat.is_none(), features.len(), std::cmp::Reverse((test.inputs.len(), *at)))
        };
        let best =
            if wants_each { (!open.is_empty()).then_some(0) } else { (0..open.len()).max_by_key(merit) };
        let Some(best) = best.filter(|_| wants_each || refused.len() < MOST_REFUSALS) else { break };
        let (path, features) = open.remove(best);
        match subject.refusal(path) {
            Some(reason) => refused.push((reason, features)),
            None => {
                covered.extend(features);
                chosen.push(path);
            }
        }
    }
    // A path is missed only if no other took its place.
    for (reason, features) in refused {
        let missed = features.into_iter().filter(|feature| covered.insert(*feature)).count();
        skipped.extend((missed > 0).then_some(reason));
    }
    chosen.sort_by_key(|path| std::ptr::from_ref(*path));
    sharpened(subject, held, &chosen, wants_each)
}

/// Moves the chosen inputs to boundaries, and adds a test for each answer of a returned comparison.
fn sharpened(subject: &Subject, held: &[&Path], chosen: &[&Path], wants_each: bool) -> Vec<Path> {
    let all: Vec<&Path> = held.iter().chain(chosen).copied().collect();
    let variants = subject.sharpen(&Vec::from_iter(all.iter().map(|path| path.tests[0].seed.clone())));
    let mut edges: FxHashSet<u64> = variants[..held.len()].iter().flat_map(|it| it.edges.clone()).collect();
    let mut wishes: Vec<(&Path, Vec<&Seed>)> = vec![];
    for (path, variant) in chosen.iter().zip(&variants[held.len()..]) {
        let Sharpened { edges: own, at_constants, at_all, .. } = variant;
        let at_constants = at_constants.as_ref().filter(|_| path.tests[0].from_seed.is_none());
        edges.extend(at_constants.map_or(own, |(_, edges)| edges));
        wishes.push((path, at_constants.iter().map(|(seed, _)| seed).chain([&path.tests[0].seed]).collect()));
        // Where paths are too many to test each, one more test for a boundary is worth its place.
        let is_news =
            |(_, more): &&(Seed, Vec<u64>)| more.iter().filter(|edge| edges.insert(**edge)).count() > 0;
        let boundary = at_all.as_ref().filter(|_| !wants_each).filter(is_news);
        wishes.extend(boundary.map(|(seed, _)| (*path, vec![seed])));
    }
    let mut added = subject.runs_of(wishes);
    let mut answers: FxHashSet<u64> = held.iter().copied().chain(&added).map(answer).collect();
    let others = all.iter().zip(&variants).filter_map(|(path, it)| Some((*path, it.other_answer.as_ref()?)));
    let others = others.flat_map(|(path, other)| [(path, vec![other]), (path, vec![&path.tests[0].seed])]);
    added.extend(subject.runs_of(others.collect()).into_iter().filter(|path| answers.insert(answer(path))));
    added
}

/// The sides of the function's own branches that a path takes, and the kind of its outcome.
fn features(subject: &Subject, path: &Path) -> Vec<u64> {
    let (key, outcome) = (subject.version.program.key(subject.version.function), &path.tests[0].outcome);
    let own = path.course.decisions().into_iter().filter(|decision| decision.context.function == *key);
    let sign = outcome.returned.first().map(|result| match result.value {
        Datum::Signed(value) => value.signum(),
        Datum::Unsigned(value) => (value > 0).into(),
        Datum::Null => 0,
        _ => 1,
    });
    let (end, writes, calls) = (&path.end, &outcome.writes, &outcome.calls);
    let kind = hash((end.origin, &end.context.function, sign, writes.is_empty(), calls.is_empty()));
    // A side that is taken again shows what one round of a loop leaves for the next.
    let mut seen = FxHashSet::default();
    let sides =
        own.map(|decision| hash((decision.site, &decision.way))).map(|side| hash((side, seen.insert(side))));
    let mut features: Vec<_> = sides.chain([kind]).collect();
    features.sort_unstable();
    features.dedup();
    features
}

fn answer(path: &Path) -> u64 {
    hash((identity(path), path.tests[0].outcome.returned.first().map(|result| &result.value)))
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
