//! Matches the paths of two versions one to one. Where a budget cut either run, it explores along the
//! other version's paths to find what is missing, or to show that nothing is.

use std::borrow::Cow;

use pathlens_search::{Exploration, Path, Relations, Request, Seed, explore, replay_all};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pairing::Pairing;
use crate::projection::{Corridor, Trace};
use crate::{Edit, Side};

/// The share of the work that is left which one search may take.
const SEARCH_SHARE: f64 = 0.6;

pub(crate) struct Matches<'a> {
    edit: &'a Edit<'a>,
    /// The baseline's paths, then those that it missed.
    pub(crate) olds: Vec<Cow<'a, Path>>,
    /// The new version. The paths that a search added come last.
    pub(crate) found: Exploration,
    pub(crate) pairing: Pairing,
    /// For each old path, unless its test faults, was cut or was not run.
    pub(crate) landings: Vec<Option<Landing>>,
    traces: [Vec<Trace>; 2],
    /// The positions past which each version's first run may have missed paths.
    gaps: [FxHashSet<u64>; 2],
    /// The sequences that each version was searched for, and whether all its paths with each are known.
    searched: [FxHashMap<u64, bool>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Replay,
    Solve,
}

/// Where an old path's test goes in the new version.
#[derive(Clone, Copy)]
pub(crate) struct Landing {
    pub(crate) path: usize,
    pub(crate) test: usize,
    pub(crate) is_same_outcome: bool,
}

impl<'a> Matches<'a> {
    /// `found` is the new version's exploration from the old paths' inputs, then the old faults'.
    pub(crate) fn new(edit: &'a Edit<'a>, found: Exploration) -> Self {
        let baseline = &edit.baseline.exploration;
        let gaps = [(Side::Old, baseline), (Side::New, &found)];
        let mut matches = Self {
            edit,
            olds: baseline.paths.iter().map(Cow::Borrowed).collect(),
            gaps: gaps.map(|(side, run)| edit.projector(side).cut_positions(&run.cuts)),
            found,
            pairing: Pairing::new(0, 0),
            landings: vec![None; baseline.paths.len()],
            traces: Default::default(),
            searched: Default::default(),
        };
        matches.pair();
        // Running a test on the old version settles most, with no solver. An old path that a search
        // finds may in turn have a better counterpart than the one that led to it.
        let searches = [
            (Side::Old, Effort::Replay),
            (Side::New, Effort::Solve),
            (Side::Old, Effort::Solve),
            (Side::New, Effort::Solve),
        ];
        let is_due = |(side, _): &(Side, Effort)| *side == Side::Old || edit.means.directed.is_none();
        for (side, effort) in searches.into_iter().filter(is_due) {
            let wanted = matches.wanting(side.other());
            if !wanted.is_empty() && !edit.is_spent() {
                matches.search(side, &wanted, effort);
                matches.pair();
            }
        }
        matches
    }

    /// Whether the other version may have a counterpart of this path that nothing has found.
    pub(crate) fn is_open(&self, side: Side, at: usize) -> bool {
        let (trace, other) = (self.traces[side as usize][at], side.other() as usize);
        let is_settled = || self.searched[other].get(&trace.sequence) == Some(&true);
        trace.can_match && !is_settled() && self.passes(side, at, &self.gaps[other])
    }

    fn path(&self, side: Side, at: usize) -> &Path {
        if side == Side::Old { &self.olds[at] } else { &self.found.paths[at] }
    }

    fn passes(&self, side: Side, at: usize, gaps: &FxHashSet<u64>) -> bool {
        let mut positions = self.edit.projector(side).along(&self.path(side, at).course).into_iter();
        !gaps.is_empty() && positions.any(|position| gaps.contains(&position))
    }

    /// The paths of one side that have no counterpart yet, or one that ends elsewhere, and could get a better one.
    fn wanting(&self, side: Side) -> Vec<usize> {
        let [own, others] = [side, side.other()].map(|side| &self.traces[side as usize]);
        let partners = if side == Side::Old { &self.pairing.new_of } else { &self.pairing.old_of };
        let is_wanting = |at: &usize| match partners[*at] {
            Some(partner) => others[partner].end != own[*at].end || own[*at].end.is_none(),
            None => side == Side::New || *at < self.edit.baseline.ids.len(),
        };
        let is_untried = |at: &usize| !self.searched[side.other() as usize].contains_key(&own[*at].sequence);
        (0..own.len()).filter(is_wanting).filter(is_untried).filter(|at| self.is_open(side, *at)).collect()
    }

    /// Explores one version along the `wanted` paths of the other, with their tests as seeds.
    fn search(&mut self, side: Side, wanted: &[usize], effort: Effort) {
        let (edit, other) = (self.edit, side.other());
        let paths = || wanted.iter().map(|at| self.path(other, *at));
        let positions = paths().flat_map(|path| edit.projector(other).along(&path.course)).collect();
        let corridor = Corridor { projector: edit.projector(side), positions };
        let seeds: Vec<Seed> =
            paths().map(|path| edit.renames_from(other).seed(&path.tests[0].seed)).collect();
        let mut request = Request { guide: Some(&corridor), ..edit.request(side, &seeds, SEARCH_SHARE) };
        request.budget.max_paths = request.budget.max_paths.saturating_add(wanted.len());
        let mut more =
            if effort == Effort::Solve { explore(&request, edit.means.cache) } else { replay_all(&request) };

        let gaps = edit.projector(side).cut_positions(&more.cuts);
        let outcome =
            |at: &usize| (self.traces[other as usize][*at].sequence, !self.passes(other, *at, &gaps));
        let outcomes: FxHashMap<u64, bool> = wanted.iter().map(outcome).collect();
        let known = (0..self.traces[side as usize].len()).map(|at| self.path(side, at).course.hash());
        let known: FxHashSet<u64> = known.collect();
        more.paths.retain(|path| {
            outcomes.contains_key(&edit.projector(side).trace(path).sequence)
                && !known.contains(&path.course.hash())
        });
        if effort == Effort::Solve {
            self.searched[side as usize].extend(outcomes);
        }
        for test in more.paths.iter_mut().flat_map(|path| &mut path.tests) {
            test.from_seed = test.from_seed.map(|seed| wanted[seed]);
        }
        match side {
            Side::Old => more.paths.into_iter().for_each(|path| self.admit_old(path)),
            // The first run's cuts cover those of this search, and its relations stand for the function.
            Side::New => {
                self.found.extend(Exploration { cuts: vec![], relations: Relations::default(), ..more })
            }
        }
    }

    /// The test of a path that the baseline missed is that of the new path which led to it.
    fn admit_old(&mut self, old: Path) {
        self.landings.push(old.tests[0].from_seed.map(|path| self.landing(&old, path, 0)));
        self.olds.push(Cow::Owned(old));
    }

    fn landing(&self, old: &Path, path: usize, test: usize) -> Landing {
        let new = &self.found.paths[path].tests[test];
        Landing { path, test, is_same_outcome: self.edit.has_same_outcome(old, new) }
    }

    /// Takes in the paths that came since the last time, and pairs all of them afresh.
    fn pair(&mut self) {
        let [old_projector, new_projector] = [Side::Old, Side::New].map(|side| self.edit.projector(side));
        for at in self.traces[1].len()..self.found.paths.len() {
            for (index, test) in self.found.paths[at].tests.iter().enumerate() {
                if let Some(old) = test.from_seed.filter(|seed| *seed < self.olds.len()) {
                    self.landings[old] = Some(self.landing(&self.olds[old], at, index));
                }
            }
        }
        let [old, new] = &mut self.traces;
        old.extend(old_projector.traces(self.olds[old.len()..].iter().map(|path| &**path)));
        new.extend(new_projector.traces(self.found.paths[new.len()..].iter()));

        // Two paths with one sequence part at a site that is not shared, so a path with none has no twin.
        for (searched, traces) in self.searched.iter_mut().zip(&self.traces) {
            searched.extend(traces.iter().filter(|trace| trace.is_whole).map(|trace| (trace.sequence, true)));
        }

        let [old, new] = &self.traces;
        self.pairing = Pairing::new(old.len(), new.len());
        self.pairing.prefer(&self.landings, &self.traces, |at| old[at].sequence, |at| new[at].sequence);
        if !self.pairing.free_olds().is_empty() && !self.pairing.free_news().is_empty() {
            let old_key = |at: usize| old_projector.unordered(&self.olds[at]);
            let new_key = |at: usize| new_projector.unordered(&self.found.paths[at]);
            self.pairing.prefer(&self.landings, &self.traces, old_key, new_key);
        }
        [Side::Old, Side::New].into_iter().for_each(|side| self.settle_beginnings(side));
    }

    /// No path ends on a sequence that one with only shared sites goes on from, whatever a budget has cut.
    fn settle_beginnings(&mut self, side: Side) {
        let (other, projector) = (side.other(), self.edit.projector(side));
        let sequence = |at: usize| self.traces[other as usize][at].sequence;
        let wanted: FxHashSet<u64> = self.wanting(other).into_iter().map(sequence).collect();
        if wanted.is_empty() {
            return;
        }
        let mut settled = vec![];
        for at in 0..self.traces[side as usize].len() {
            let decisions = self.path(side, at).course.decisions();
            let passed = projector.positions_left_whole(&decisions);
            settled.extend(passed.filter(|position| wanted.contains(position)));
        }
        self.searched[side as usize].extend(settled.into_iter().map(|sequence| (sequence, true)));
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
