//! Says which paths are kept, invalid, new, removed or unknown, and gives each its test and its id.

use std::cell::Cell;

use pathlens_search::{Exploration, Path, Test, replay};

use crate::cause::Explainer;
use crate::ids::Ids;
use crate::matches::Matches;
use crate::{Analysis, Change, Comparison, Edit, Location, LostPath, OldTest, PathChange, Side, Version};

const STRAYS_KEPT: usize = 32;

/// `found` is the new version's exploration from the old paths' inputs, then the old faults'.
pub(crate) fn classify(edit: &Edit, found: Exploration) -> (Analysis, Comparison) {
    let first_count = found.paths.len();
    let matches = Matches::new(edit, found);
    let explainer = Explainer::new(edit, &matches.found.paths);
    let classifier = Classifier { edit, matches: &matches, explainer, strays: Cell::new(0) };
    let classified: Vec<_> = (0..matches.found.paths.len()).map(|at| classifier.classify(at)).collect();
    let mut comparison = classifier.lost_paths();

    let Matches { mut found, pairing, .. } = matches;
    let mut rows: Vec<_> = found.paths.drain(..).zip(classified).zip(pairing.old_of).collect();
    if rows.len() > first_count {
        rows.sort_by_cached_key(|((path, _), _)| {
            Vec::from_iter(path.course.decisions().iter().map(|at| at.way.clone()))
        });
    }
    let (mut ids, mut fresh) = (vec![], None);
    for ((mut path, (change, test)), old) in rows {
        ids.push(match old.and_then(|old| edit.baseline.ids.get(old)) {
            Some(inherited) => inherited.clone(),
            None => fresh.get_or_insert_with(|| Ids::avoiding(&edit.baseline.ids)).fresh(&path),
        });
        match test {
            OwnTest::Listed(at) => path.tests.swap(0, at),
            OwnTest::Replayed(test) => path.tests[0] = *test,
        }
        path.tests.truncate(1);
        found.paths.push(path);
        comparison.paths.push(change);
    }
    let types = edit.version(Side::New).program.type_stamps().to_vec();
    (Analysis { exploration: found, ids, proved: vec![], types }, comparison)
}

/// The test that a new path keeps.
enum OwnTest {
    Listed(usize),
    Replayed(Box<Test>),
}

type Classified = (PathChange, OwnTest);

struct Classifier<'a> {
    edit: &'a Edit<'a>,
    matches: &'a Matches<'a>,
    explainer: Explainer<'a>,
    /// How many old tests were seen to follow another path.
    strays: Cell<usize>,
}

impl Classifier<'_> {
    fn lost_paths(&self) -> Comparison {
        let mut comparison = Comparison::default();
        for (index, id) in self.edit.baseline.ids.iter().enumerate() {
            if self.matches.pairing.new_of[index].is_none() {
                let old = &self.matches.olds[index];
                let cause = self.explainer.unmatched(Side::Old, old);
                let is_open = self.matches.is_open(Side::Old, index);
                // A directed search leaves paths out on purpose.
                if is_open && self.edit.means.directed.is_some() {
                    continue;
                }
                let list = if is_open { &mut comparison.unresolved } else { &mut comparison.removed };
                list.push(LostPath { index, id: id.clone(), cause });
            }
        }
        comparison
    }

    fn classify(&self, at: usize) -> Classified {
        let Exploration { paths, faults, .. } = &self.matches.found;
        let new = &paths[at];
        let Some(index) = self.matches.pairing.old_of[at] else {
            let change = if self.matches.is_open(Side::New, at) { Change::Unknown } else { Change::New };
            return self.unmatched(new, change);
        };
        let old = &self.matches.olds[index];
        let was_seed = index < self.edit.baseline.ids.len();
        let landing = self.matches.landings[index];
        if !was_seed
            && landing.is_none_or(|landing| landing.path != at)
            && let Some(change) = self.tried_on_old(old, new)
        {
            return (change, OwnTest::Listed(0));
        }
        let (mut change, test) = match landing {
            Some(landing) if landing.path == at => {
                (self.followed(old, new, landing.is_same_outcome), OwnTest::Listed(landing.test))
            }
            Some(landing) => {
                let taken = &paths[landing.path];
                let (change, test) = self.strayed(old, new, Some(taken));
                let is_kept = self.strays.replace(self.strays.get() + 1) < STRAYS_KEPT;
                let strayed = is_kept.then(|| taken.tests[landing.test].clone().into());
                (PathChange { strayed, ..change }, test)
            }
            None if was_seed && faults.iter().any(|fault| fault.seeds.contains(&index)) => {
                self.strayed(old, new, None)
            }
            None if self.edit.is_spent() => self.unmatched(new, Change::Unknown),
            None => self.replayed(old, new),
        };
        let before =
            || if was_seed { OldTest::Listed(index) } else { OldTest::Found(old.tests[0].clone().into()) };
        change.before = (change.change == Change::Invalid).then(before);
        (change, test)
    }

    /// A path that the baseline missed had no test, so any input that follows it in both versions will do.
    fn tried_on_old(&self, old: &Path, new: &Path) -> Option<PathChange> {
        if self.edit.is_spent() {
            return None;
        }
        let run = self.replay(Side::Old, new)?;
        let is_same = self.edit.has_same_outcome(&run, &new.tests[0]);
        (run.course.hash() == old.course.hash()).then(|| PathChange {
            before: (!is_same).then(|| OldTest::Found(run.tests[0].clone().into())),
            ..self.followed(&run, new, is_same)
        })
    }

    /// For an old test that no run took to its end.
    fn replayed(&self, old: &Path, new: &Path) -> Classified {
        match self.replay(Side::New, old) {
            Some(mut run) if run.course.hash() == new.course.hash() => {
                let test = run.tests.swap_remove(0);
                let is_same = self.edit.has_same_outcome(old, &test);
                (self.followed(old, new, is_same), OwnTest::Replayed(test.into()))
            }
            None if self.edit.is_spent() => self.unmatched(new, Change::Unknown),
            run => self.strayed(old, new, run.as_ref()),
        }
    }

    /// Runs one version on the test of a path of the other.
    fn replay(&self, side: Side, path: &Path) -> Option<Path> {
        let seed = self.edit.renames_from(side.other()).seed(&path.tests[0].seed);
        let Version { program, function } = self.edit.version(side);
        replay(program, function, &seed, self.edit.means.stop)
    }

    fn followed(&self, old: &Path, new: &Path, is_same_outcome: bool) -> PathChange {
        match is_same_outcome {
            true => path_change(Change::Kept, None),
            false => path_change(Change::Invalid, Some(self.explainer.other_outcome(old, new))),
        }
    }

    fn strayed(&self, old: &Path, new: &Path, taken: Option<&Path>) -> Classified {
        (path_change(Change::Invalid, Some(self.explainer.other_way(old, new, taken))), OwnTest::Listed(0))
    }

    fn unmatched(&self, new: &Path, change: Change) -> Classified {
        (path_change(change, Some(self.explainer.unmatched(Side::New, new))), OwnTest::Listed(0))
    }
}

fn path_change(change: Change, cause: Option<Location>) -> PathChange {
    let is_affected = matches!(change, Change::Invalid | Change::New);
    PathChange { change, is_affected, before: None, strayed: None, cause }
}
