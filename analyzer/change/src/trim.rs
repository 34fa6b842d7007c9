//! Seeds may use up the budget, so more paths are explored than it allows. This drops those that tell least.

use pathlens_search::{Cut, CutReason, Exploration, Path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::hash_of;
use crate::{Analysis, Change, Comparison, PathChange};

/// Drops kept paths, and then paths that are first seen now, until the rest fit. The last path to
/// take a side of a branch, or to show a change of some kind and cause, always stays.
pub(crate) fn trim(analysis: &mut Analysis, comparison: &mut Comparison, baseline: &Analysis, limit: usize) {
    let Exploration { paths, cuts, .. } = &mut analysis.exploration;
    let excess = paths.len().saturating_sub(limit);
    if excess == 0 {
        return;
    }
    let inherited: FxHashSet<_> = baseline.ids.iter().collect();
    // Among kept paths the baseline's go last, so that the list stays the same from save to save.
    let worth =
        |at: usize| (comparison.paths[at].change != Change::Kept, inherited.contains(&analysis.ids[at]));
    let mut candidates: Vec<_> = (0..paths.len()).rev().filter(|at| worth(*at) != (true, true)).collect();
    candidates.sort_by_cached_key(|at| worth(*at));

    let shown: Vec<_> =
        paths.iter().zip(&comparison.paths).map(|(path, change)| facts(path, change)).collect();
    let mut witnesses: FxHashMap<u64, usize> = FxHashMap::default();
    shown.iter().flatten().for_each(|fact| *witnesses.entry(*fact).or_default() += 1);
    let release = |at: &usize| {
        let is_spare = shown[*at].iter().all(|fact| witnesses[fact] > 1);
        if is_spare {
            shown[*at].iter().for_each(|fact| *witnesses.entry(*fact).or_default() -= 1);
        }
        is_spare
    };
    let mut stays = vec![true; paths.len()];
    for at in candidates.into_iter().filter(release).take(excess) {
        let Path { end, course, .. } = &paths[at];
        cuts.push(Cut { reason: CutReason::MaxPaths, place: end.clone(), course: course.clone() });
        stays[at] = false;
    }
    retain(paths, &stays);
    retain(&mut analysis.ids, &stays);
    retain(&mut comparison.paths, &stays);
}

/// A hash of each thing that a path shows.
fn facts(path: &Path, change: &PathChange) -> Vec<u64> {
    let cause = change.cause.as_ref().map(|cause| hash_of((change.change, cause)));
    let mut facts: Vec<u64> =
        path.course.decisions().iter().map(|decision| decision.hash).chain(cause).collect();
    facts.sort_unstable();
    facts.dedup();
    facts
}

fn retain<T>(items: &mut Vec<T>, stays: &[bool]) {
    let mut stays = stays.iter();
    items.retain(|_| stays.next() == Some(&true));
}
