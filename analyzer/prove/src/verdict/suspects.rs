//! The inputs that exploring has already shown to reach the edit, or to fare differently.

use pathlens_change::{Edit, Look, Side, look};
use pathlens_search::{Datum, Exploration, Given, Path, Seed, Test};
use rustc_hash::FxHashMap;

use crate::contrast::Witness;
use crate::verdict::trial::Trial;

/// How many old and new tests that look like witnesses are run on both versions.
const MOST_SUSPECTS: usize = 24;

/// What became of the old tests that reach the edit. All seeds that it gives are in the old version's terms.
pub(crate) struct Landings<'a> {
    edit: &'a Edit<'a>,
    found: &'a Exploration,
    /// Each with how its run in the new version looks, unless that came to no end.
    olds: Vec<(&'a Path, Option<Look>)>,
}

impl<'a> Landings<'a> {
    /// `found` is the new version's exploration from the old tests.
    pub(crate) fn new(edit: &'a Edit<'a>, found: &'a Exploration) -> Self {
        let olds = &edit.baseline.exploration.paths;
        let mut runs: Vec<Option<&Test>> = vec![None; olds.len()];
        for test in found.paths.iter().flat_map(|path| &path.tests) {
            test.from_seed.and_then(|seed| runs.get_mut(seed)).into_iter().for_each(|run| *run = Some(test));
        }
        let affected = olds.iter().zip(runs).filter(|(old, _)| edit.runs_a_parting(Side::Old, old));
        let olds =
            affected.map(|(old, run)| (old, run.map(|run| look(&old.tests[0], run, edit.renames)))).collect();
        Self { edit, found, olds }
    }

    /// How many old tests reach the edit.
    pub(crate) fn count(&self) -> usize {
        self.olds.len()
    }

    /// Those of the new faults, and the simplest of the old tests that changed and of the paths that no old test takes.
    pub(crate) fn suspects(&self) -> Vec<Seed> {
        let (edit, count) = (self.edit, self.edit.baseline.exploration.paths.len());
        let olds = |is_wanted: fn(Option<Look>) -> bool| {
            self.olds.iter().filter(move |(_, look)| is_wanted(*look)).map(|(old, _)| &old.tests[0].seed)
        };
        let changed = simplest(olds(|look| look.is_some_and(|it| it != Look::Same))).cloned();
        let lost = simplest(olds(|look| look.is_none())).cloned();
        let affected = self.found.paths.iter().filter(|path| edit.runs_a_parting(Side::New, path));
        let tests = affected.flat_map(|path| &path.tests);
        let fresh = tests.filter(|test| test.from_seed.is_none_or(|seed| seed >= count)).map(|it| &it.seed);
        let faults = self.found.faults.iter().filter(|fault| fault.seeds.iter().all(|seed| *seed < count));
        let news = simplest(fresh).chain(faults.map(|it| &it.test.seed));
        changed.chain(lost).chain(news.map(|seed| edit.backward.seed(seed))).collect()
    }

    /// The simplest of the old tests that reach the edit and now list another result.
    pub(crate) fn with_other_results(&self) -> Vec<Seed> {
        let olds = &self.edit.baseline.exploration.paths;
        let result = |test: &Test| Vec::from_iter(test.outcome.returned.iter().map(|it| it.value.bits()));
        let runs = self.found.paths.iter().flat_map(|path| &path.tests);
        let pairs = runs.filter_map(|run| Some((&olds.get(run.from_seed?)?.tests[0], run)));
        simplest(pairs.filter(|(old, run)| result(old) != result(run)).map(|(old, _)| &old.seed))
            .cloned()
            .collect()
    }

    /// Inputs that are known to reach the edit.
    pub(crate) fn affected_seeds(&self) -> Vec<Seed> {
        let is_fresh =
            |path: &&Path| path.tests[0].from_seed.is_none() && self.edit.runs_a_parting(Side::New, path);
        let news =
            self.found.paths.iter().filter(is_fresh).map(|path| self.edit.backward.seed(&path.tests[0].seed));
        self.olds
            .iter()
            .map(|(old, _)| old.tests[0].seed.clone())
            .chain(news)
            .filter(|seed| seed.scene().is_none())
            .collect()
    }

    /// Runs both versions on the old tests whose looks may mislead, and says for each path whether they agree.
    pub(crate) fn rulings(&self, trial: &Trial, witness: Option<&Witness>) -> FxHashMap<u64, bool> {
        let looks = |it: &Witness| {
            Some(look(&it.before.tests[0], &it.after.as_ref().ok()?.tests[0], self.edit.renames))
        };
        let is_hidden = witness.and_then(looks) == Some(Look::Same);
        let is_open =
            |look: Option<Look>| look == Some(Look::Unclear) || (is_hidden && look == Some(Look::Same));
        let paths: Vec<_> = self
            .olds
            .iter()
            .filter(|(old, look)| is_open(*look) && old.tests[0].seed.scene().is_none())
            .map(|(old, _)| *old)
            .collect();
        let found = trial.rule_on(&Vec::from_iter(paths.iter().map(|path| path.tests[0].seed.clone())));
        found.into_iter().map(|(seed, is_same)| (paths[seed].course.hash(), is_same)).collect()
    }
}

/// Lower is easier to read.
pub(crate) fn complexity(seed: &Seed) -> (usize, u32) {
    let digits = |given: &Given| match given.value {
        Datum::Signed(value) => value.unsigned_abs().checked_ilog10().unwrap_or(0),
        Datum::Unsigned(value) => value.checked_ilog10().unwrap_or(0),
        _ => 0,
    };
    (seed.0.len(), seed.0.iter().map(digits).sum())
}

fn simplest<'s>(seeds: impl Iterator<Item = &'s Seed>) -> impl Iterator<Item = &'s Seed> {
    let mut seeds: Vec<_> = seeds.collect();
    seeds.sort_by_cached_key(|seed| complexity(seed));
    seeds.into_iter().take(MOST_SUSPECTS / 3)
}
