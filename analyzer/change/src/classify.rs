//! Says which paths are kept, invalid, new, removed or unknown, and gives each its test and its id.

use std::cell::Cell;

use pathlens_search::{Exploration, Path, Test, replay};

use crate::cause::Explainer;
use crate::ids::{Ids, decisions_hash};
use crate::matches::Matches;
use crate::{Analysis, Change, Comparison, Edit, Location, LostPath, OldTest, PathChange, Side};

const STRAYS_KEPT: usize = 32;

/// `found` is the new version's exploration from the old paths' inputs, then the old faults'.
pub(crate) fn classify(edit: &Edit, found: Exploration) -> (Analysis, Comparison) {
    let first_count = found.paths.len();
    let matches = Matches::new(edit, found);
    let judge = Judge {
        edit,
        matches: &matches,
        explainer: Explainer::new(edit, &matches.found.paths),
        strays: Cell::new(0),
    };
    let verdicts: Vec<_> = (0..matches.found.paths.len()).map(|at| judge.verdict(at)).collect();
    let mut comparison = judge.lost_paths();

    let Matches { mut found, pairing, .. } = matches;
    let mut rows: Vec<_> = found.paths.drain(..).zip(verdicts).zip(pairing.old_of).collect();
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
    (Analysis { exploration: found, ids }, comparison)
}

/// The test that a new path keeps.
enum OwnTest {
    Listed(usize),
    Replayed(Box<Test>),
}

type Verdict = (PathChange, OwnTest);

struct Judge<'a> {
    edit: &'a Edit<'a>,
    matches: &'a Matches<'a>,
    explainer: Explainer<'a>,
    /// How many old tests were seen to follow another path.
    strays: Cell<usize>,
}

impl Judge<'_> {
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

    fn verdict(&self, at: usize) -> Verdict {
        let Exploration { paths, faults, .. } = &self.matches.found;
        let new = &paths[at];
        let Some(index) = self.matches.pairing.old_of[at] else {
            return self.unmatched(
                new,
                if self.matches.is_open(Side::New, at) { Change::Unknown } else { Change::New },
            );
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
                (
                    PathChange {
                        strayed: is_kept.then(|| taken.tests[landing.test].clone().into()),
                        ..change
                    },
                    test,
                )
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
        let version = self.edit.version(Side::Old);
        let run = replay(
            version.program,
            version.function,
            &self.edit.backward.seed(&new.tests[0].seed),
            self.edit.means.stop,
        )?;
        let is_same = self.edit.has_same_outcome(&run, &new.tests[0]);
        (decisions_hash(&run) == decisions_hash(old)).then(|| PathChange {
            before: (!is_same).then(|| OldTest::Found(run.tests[0].clone().into())),
            ..self.followed(&run, new, is_same)
        })
    }

    /// For an old test that no run took to its end.
    fn replayed(&self, old: &Path, new: &Path) -> Verdict {
        let version = self.edit.version(Side::New);
        match replay(
            version.program,
            version.function,
            &self.edit.renames.seed(&old.tests[0].seed),
            self.edit.means.stop,
        ) {
            Some(mut run) if decisions_hash(&run) == decisions_hash(new) => {
                let test = run.tests.swap_remove(0);
                let is_same = self.edit.has_same_outcome(old, &test);
                (self.followed(old, new, is_same), OwnTest::Replayed(test.into()))
            }
            None if self.edit.is_spent() => self.unmatched(new, Change::Unknown),
            run => self.strayed(old, new, run.as_ref()),
        }
    }

    fn followed(&self, old: &Path, new: &Path, is_same_outcome: bool) -> PathChange {
        match is_same_outcome {
            true => PathChange {
                change: Change::Kept,
                is_affected: false,
                before: None,
                strayed: None,
                cause: None,
            },
            false => invalid(self.explainer.other_outcome(old, new)),
        }
    }

    fn strayed(&self, old: &Path, new: &Path, taken: Option<&Path>) -> Verdict {
        (invalid(self.explainer.other_way(old, new, taken)), OwnTest::Listed(0))
    }

    fn unmatched(&self, new: &Path, change: Change) -> Verdict {
        (
            PathChange {
                change,
                is_affected: change == Change::New,
                before: None,
                strayed: None,
                cause: Some(self.explainer.unmatched(Side::New, new)),
            },
            OwnTest::Listed(0),
        )
    }
}

fn invalid(cause: Location) -> PathChange {
    PathChange { change: Change::Invalid, is_affected: true, before: None, strayed: None, cause: Some(cause) }
}
