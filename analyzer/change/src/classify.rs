//! Matches the paths of two versions, and says which are kept, invalid, new, removed or unknown.

use pathlens_explore::{Exploration, Path, Seed, Test, replay};
use rustc_hash::FxHashSet;

use crate::analysis::{Edit, Run};
use crate::cause::Explainer;
use crate::ids::{Ids, decisions_hash};
use crate::outcome::is_same_outcome;
use crate::pairing::Pairing;
use crate::projection::{Corridor, Trace};
use crate::{Analysis, Change, Comparison, LostPath, PathChange, Side};

/// `found` is the new version's exploration from [`Edit::seeds`].
pub(crate) fn classify(edit: &Edit, mut found: Exploration) -> (Analysis, Comparison) {
    let baseline = &edit.baseline.exploration;
    let mut olds: Vec<_> = baseline.paths.iter().map(|path| OldPath::new(edit, path, None)).collect();
    let mut matches = Matches::new(edit, &olds, &found);

    // A bounded run of the new version may have missed an old path's counterpart.
    let mut new_gaps = edit.projector(Side::New).cut_positions(&found.cuts);
    let sought = matches.open(edit, Side::Old, &baseline.paths, &new_gaps);
    if !sought.is_empty() && !edit.is_out_of_time() {
        let wanted: Vec<_> = sought.iter().map(|at| &baseline.paths[*at]).collect();
        let more = search(edit, Side::New, &wanted, &edit.seeds, &found.paths);
        new_gaps = edit.projector(Side::New).cut_positions(&more.cuts);
        merge(&mut found, more);
        matches = Matches::new(edit, &olds, &found);
    }
    let unresolved = intersection(&sought, matches.open(edit, Side::Old, &baseline.paths, &new_gaps));

    // And a bounded run of the old version may have missed a path that is first seen now.
    let mut old_gaps = edit.projector(Side::Old).cut_positions(&baseline.cuts);
    let doubtful = matches.open(edit, Side::New, &found.paths, &old_gaps);
    let mut missed = Exploration::default();
    if !doubtful.is_empty() && !edit.is_out_of_time() {
        let wanted: Vec<_> = doubtful.iter().map(|at| &found.paths[*at]).collect();
        let backward = edit.renames.reversed();
        let seeds: Vec<_> = wanted.iter().map(|path| backward.seed(&path.tests[0].seed)).collect();
        missed = search(edit, Side::Old, &wanted, &seeds, &baseline.paths);
        old_gaps = edit.projector(Side::Old).cut_positions(&missed.cuts);
    }
    olds.extend(missed.paths.iter().map(|path| OldPath::new(edit, path, Some(&doubtful))));
    matches.admit(edit, &olds, &found);
    let unknown = intersection(&doubtful, matches.open(edit, Side::New, &found.paths, &old_gaps));

    Verdicts { edit, olds, matches, unresolved, unknown }.conclude(found)
}

fn intersection(some: &[usize], others: Vec<usize>) -> FxHashSet<usize> {
    others.into_iter().filter(|at| some.binary_search(at).is_ok()).collect()
}

/// Explores one version along paths of the other, and returns the counterparts that are not yet `known`.
fn search(edit: &Edit, side: Side, wanted: &[&Path], seeds: &[Seed], known: &[Path]) -> Exploration {
    let (projector, other) = (edit.projector(side), edit.projector(side.other()));
    let positions = wanted.iter().flat_map(|path| other.positions(&path.decisions)).collect();
    let corridor = Corridor { projector, positions };
    let max_paths = edit.budget.max_paths.saturating_add(wanted.len());
    let mut found = edit.explore(side, Run { seeds, guide: Some(&corridor), max_paths, time_share: 0.6 });

    let sequences: FxHashSet<u64> = wanted.iter().map(|path| other.trace(path).sequence).collect();
    let known: FxHashSet<u64> = known.iter().map(decisions_hash).collect();
    found.paths.retain(|path| {
        sequences.contains(&projector.trace(path).sequence) && !known.contains(&decisions_hash(path))
    });
    found
}

fn merge(found: &mut Exploration, more: Exploration) {
    found.stats += more.stats;
    found.branches.reached.extend(more.branches.reached);
    found.paths.extend(more.paths);
    found
        .paths
        .sort_by(|a, b| a.decisions.iter().map(|at| &at.way).cmp(b.decisions.iter().map(|at| &at.way)));
    for fault in more.faults {
        if !found.faults.iter().any(|known| (known.kind, &known.place) == (fault.kind, &fault.place)) {
            found.faults.push(fault);
        }
    }
    for assumption in more.assumptions {
        if !found.assumptions.contains(&assumption) {
            found.assumptions.push(assumption);
        }
    }
}

/// A path of the old version: one of the baseline's, or one that the baseline missed.
struct OldPath<'a> {
    path: &'a Path,
    trace: Trace,
    /// For one that was missed: the new path whose test led to it.
    led_from: Option<usize>,
}

impl<'a> OldPath<'a> {
    /// `seeded_by` lists the new paths whose tests were the seeds that found it.
    fn new(edit: &Edit, path: &'a Path, seeded_by: Option<&[usize]>) -> Self {
        let led_from = seeded_by.zip(path.tests[0].from_seed).map(|(paths, seed)| paths[seed]);
        Self { path, trace: edit.projector(Side::Old).trace(path), led_from }
    }

    fn test(&self) -> &'a Test {
        &self.path.tests[0]
    }
}

/// Where an old path's test goes in the new version.
#[derive(Clone, Copy)]
struct Landing {
    path: usize,
    test: usize,
    is_same_outcome: bool,
}

struct Matches {
    pairing: Pairing,
    traces: [Vec<Trace>; 2],
    /// For each old path, unless its test faults, was cut or was not run.
    landings: Vec<Option<Landing>>,
}

impl Matches {
    fn new(edit: &Edit, olds: &[OldPath], found: &Exploration) -> Self {
        let mut landings = vec![None; olds.len()];
        for (at, path) in found.paths.iter().enumerate() {
            for (index, test) in path.tests.iter().enumerate() {
                if let Some(old) = test.from_seed.filter(|seed| *seed < olds.len()) {
                    let is_same_outcome = is_same_outcome(olds[old].test(), test, edit.renames);
                    landings[old] = Some(Landing { path: at, test: index, is_same_outcome });
                }
            }
        }
        let new_traces = found.paths.iter().map(|path| edit.projector(Side::New).trace(path)).collect();
        let mut matches = Self {
            pairing: Pairing::new(olds.len(), found.paths.len()),
            traces: [olds.iter().map(|old| old.trace).collect(), new_traces],
            landings,
        };
        matches.pair(edit, olds, found);
        matches
    }

    /// Takes in the old paths that were found since, and pairs them with the new paths that are still free.
    fn admit(&mut self, edit: &Edit, olds: &[OldPath], found: &Exploration) {
        if olds.len() == self.landings.len() {
            return;
        }
        for old in &olds[self.landings.len()..] {
            self.pairing.new_of.push(None);
            self.traces[0].push(old.trace);
            self.landings.push(old.led_from.map(|path| {
                let is_same_outcome = is_same_outcome(old.test(), &found.paths[path].tests[0], edit.renames);
                Landing { path, test: 0, is_same_outcome }
            }));
        }
        self.pair(edit, olds, found);
    }

    fn pair(&mut self, edit: &Edit, olds: &[OldPath], found: &Exploration) {
        let [old, new] = &self.traces;
        self.pairing.prefer(&self.landings, &self.traces, |at| old[at].sequence, |at| new[at].sequence);
        if !self.pairing.free_olds().is_empty() && !self.pairing.free_news().is_empty() {
            let old_key = |at: usize| edit.projector(Side::Old).unordered(olds[at].path);
            let new_key = |at: usize| edit.projector(Side::New).unordered(&found.paths[at]);
            self.pairing.prefer(&self.landings, &self.traces, old_key, new_key);
        }
    }

    /// The unmatched paths of one side whose counterpart could lie past one of the other side's cuts.
    fn open(&self, edit: &Edit, side: Side, paths: &[Path], gaps: &FxHashSet<u64>) -> Vec<usize> {
        let mut free = if side == Side::Old { self.pairing.free_olds() } else { self.pairing.free_news() };
        free.retain(|at| {
            let passes_gap =
                |path: &Path| edit.projector(side).positions(&path.decisions).any(|at| gaps.contains(&at));
            self.traces[side as usize][*at].can_match
                && !gaps.is_empty()
                && paths.get(*at).is_some_and(passes_gap)
        });
        free
    }
}

impl Pairing {
    /// Pairs paths with equal keys: first those that end at the same statement, then those that the old test follows.
    fn prefer(
        &mut self,
        landings: &[Option<Landing>],
        [old, new]: &[Vec<Trace>; 2],
        old_key: impl Fn(usize) -> u64,
        new_key: impl Fn(usize) -> u64,
    ) {
        let keys = |partners: &[Option<usize>], key: &dyn Fn(usize) -> u64| -> Vec<Option<u64>> {
            (0..partners.len()).map(|at| partners[at].is_none().then(|| key(at))).collect()
        };
        let (old_keys, new_keys) = (keys(&self.new_of, &old_key), keys(&self.old_of, &new_key));
        for needs_same_end in [true, false] {
            let key =
                |key: Option<u64>, trace: &Trace| Some((key?, if needs_same_end { trace.end? } else { 0 }));
            let (old_key, new_key) =
                (|at: usize| key(old_keys[at], &old[at]), |at: usize| key(new_keys[at], &new[at]));
            for needs_same_outcome in [true, false] {
                self.pair_chosen(|at| {
                    let landing =
                        landings[at].filter(|landing| landing.is_same_outcome || !needs_same_outcome)?;
                    (old_key(at)? == new_key(landing.path)?).then_some(landing.path)
                });
            }
            self.pair_equal(old_key, new_key);
        }
    }
}

struct Verdicts<'a> {
    edit: &'a Edit<'a>,
    olds: Vec<OldPath<'a>>,
    matches: Matches,
    unresolved: FxHashSet<usize>,
    unknown: FxHashSet<usize>,
}

impl Verdicts<'_> {
    fn conclude(self, mut found: Exploration) -> (Analysis, Comparison) {
        let baseline = self.edit.baseline;
        let explainer = Explainer::new(self.edit, &found.paths);
        let (paths, tests): (Vec<_>, Vec<_>) =
            (0..found.paths.len()).map(|at| self.judge(at, &found, &explainer)).unzip();
        let mut comparison = Comparison { paths, ..Comparison::default() };
        for index in self.matches.pairing.free_olds().into_iter().filter(|at| *at < baseline.ids.len()) {
            let old = &self.olds[index];
            let cause = explainer.unmatched(Side::Old, old.path);
            let list = if self.unresolved.contains(&index) {
                &mut comparison.unresolved
            } else {
                &mut comparison.removed
            };
            list.push(LostPath { index, id: baseline.ids[index].clone(), test: old.test().clone(), cause });
        }

        for (path, test) in found.paths.iter_mut().zip(tests) {
            match test {
                OwnTest::Listed(at) => path.tests.swap(0, at),
                OwnTest::Replayed(test) => path.tests[0] = *test,
            }
            path.tests.truncate(1);
        }
        let inherited = |old: &Option<usize>| old.and_then(|old| baseline.ids.get(old)).cloned();
        let mut fresh = None;
        let ids = (found.paths.iter().zip(&self.matches.pairing.old_of))
            .map(|(path, old)| {
                inherited(old)
                    .unwrap_or_else(|| fresh.get_or_insert_with(|| Ids::avoiding(&baseline.ids)).fresh(path))
            })
            .collect();
        (Analysis { exploration: found, ids }, comparison)
    }

    fn judge(&self, at: usize, found: &Exploration, explainer: &Explainer) -> (PathChange, OwnTest) {
        let path = &found.paths[at];
        let unmatched = |change| {
            let cause = Some(explainer.unmatched(Side::New, path));
            (PathChange { change, before: None, cause }, OwnTest::Listed(0))
        };
        let Some(index) = self.matches.pairing.old_of[at] else {
            return unmatched(if self.unknown.contains(&at) { Change::Unknown } else { Change::New });
        };
        let old = &self.olds[index];
        let invalid = |cause| PathChange {
            change: Change::Invalid,
            before: Some(old.test().clone()),
            cause: Some(cause),
        };
        let followed = |is_same_outcome| match is_same_outcome {
            true => PathChange { change: Change::Kept, before: None, cause: None },
            false => invalid(explainer.other_outcome(old.path, path)),
        };
        let strayed = |to| (invalid(explainer.other_way(old.path, path, to)), OwnTest::Listed(0));
        match self.matches.landings[index] {
            Some(landing) if landing.path == at => {
                (followed(landing.is_same_outcome), OwnTest::Listed(landing.test))
            }
            Some(landing) => strayed(Some(&found.paths[landing.path])),
            None if self.is_known_to_stray(index, found) => strayed(None),
            None if self.edit.is_out_of_time() => unmatched(Change::Unknown),
            None => {
                let new = self.edit.version(Side::New);
                match replay(new.program, new.function, &self.edit.renames.seed(&old.test().seed)) {
                    Some(mut run) if decisions_hash(&run) == decisions_hash(path) => {
                        let test = run.tests.swap_remove(0);
                        (
                            followed(is_same_outcome(old.test(), &test, self.edit.renames)),
                            OwnTest::Replayed(test.into()),
                        )
                    }
                    run => (invalid(explainer.other_way(old.path, path, run.as_ref())), OwnTest::Listed(0)),
                }
            }
        }
    }

    /// Whether an old path's test was a seed, and ended in a fault.
    fn is_known_to_stray(&self, old: usize, found: &Exploration) -> bool {
        old < self.edit.baseline.ids.len() && found.faults.iter().any(|fault| fault.seeds.contains(&old))
    }
}

/// The test that a new path keeps.
enum OwnTest {
    Listed(usize),
    Replayed(Box<Test>),
}
