//! One function whose tests are being brought up to date, and the ways to run it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_change::{Analysis, Version};
use pathlens_explore::{Budget, Path, Request, Seed, Sharpened, replay_all, sharpen};
use pathlens_solver::Cache;
use pathlens_testgen::{Case, Error, Suite};
use rustc_hash::FxHashMap;

use super::choose::identity;
use crate::Settings;
use crate::test_at::unlisted_id;

/// A run of tests that have all been run before gets at least this many seconds.
const LEAST_SECONDS: f64 = 5.0;

pub(super) struct Subject<'a> {
    pub version: Version<'a>,
    pub found: Analysis,
    pub suite: &'a Suite<'a>,
    pub settings: &'a Settings,
    pub cache: &'a Arc<Cache>,
    pub canceled: &'a Arc<AtomicBool>,
    /// The place of each found path, by its identity.
    pub listed: FxHashMap<u64, usize>,
}

/// What becomes of an input.
#[derive(Clone)]
pub(super) enum Fate {
    Ends(Box<Path>),
    /// It faults, as this says, or is no input any more.
    Fails(String),
    Unknown,
}

impl Subject<'_> {
    pub(super) fn fates(&self, seeds: &[Seed]) -> Vec<Fate> {
        let [usual, large] = Budget::for_replay(seeds);
        let mut fates = self.fates_within(seeds, usual);
        let is_cut = |at: &usize| matches!(fates[*at], Fate::Unknown);
        let cut: Vec<_> = (0..seeds.len()).filter(is_cut).collect();
        let again = self.fates_within(&Vec::from_iter(cut.iter().map(|at| seeds[*at].clone())), large);
        cut.into_iter().zip(again).for_each(|(at, fate)| fates[at] = fate);
        fates
    }

    fn fates_within(&self, seeds: &[Seed], budget: Budget) -> Vec<Fate> {
        if seeds.is_empty() {
            return vec![];
        }
        let run = replay_all(&self.request(seeds, budget));
        let rejected = Fate::Fails("its input no longer meets the function's preconditions".into());
        let is_cut_short = !run.cuts.is_empty();
        let mut fates = vec![if is_cut_short { Fate::Unknown } else { rejected }; seeds.len()];
        for fault in &run.faults {
            fault.seeds.iter().for_each(|seed| {
                fates[*seed] = Fate::Fails(format!("its input now faults: {}", fault.message))
            });
        }
        for mut path in run.paths {
            // A replay cannot tell which of its conditions go without saying.
            if let Some(listed) = self.listed.get(&identity(&path)) {
                path.condition = self.found.exploration.paths[*listed].condition.clone();
            }
            for test in std::mem::take(&mut path.tests) {
                if let Some(seed) = test.from_seed {
                    fates[seed] = Fate::Ends(Path { tests: vec![test], ..path.clone() }.into());
                }
            }
        }
        fates
    }

    /// For each path, the run of the first of its seeds that follows it and can be a test.
    pub(super) fn runs_of(&self, wishes: Vec<(&Path, Vec<&Seed>)>) -> Vec<Path> {
        let seeds: Vec<_> = wishes.iter().flat_map(|(_, seeds)| seeds).map(|seed| (*seed).clone()).collect();
        let mut fates = self.fates(&seeds).into_iter();
        let first = |(wanted, seeds): &(&Path, Vec<_>)| {
            Vec::from_iter(fates.by_ref().take(seeds.len())).into_iter().find_map(|fate| match fate {
                Fate::Ends(path) if identity(&path) == identity(wanted) && self.refusal(&path).is_none() => {
                    Some(*path)
                }
                _ => None,
            })
        };
        wishes.iter().filter_map(first).collect()
    }

    pub(super) fn sharpen(&self, seeds: &[Seed]) -> Vec<Sharpened> {
        let [budget, _] = Budget::for_replay(seeds);
        sharpen(&self.request(seeds, budget), self.cache)
    }

    pub(super) fn id_of(&self, path: &Path) -> String {
        self.listed.get(&identity(path)).map_or_else(|| unlisted_id(path), |at| self.found.ids[*at].clone())
    }

    pub(super) fn case<'c>(&'c self, path: &'c Path, id: &'c str) -> Case<'c> {
        Case { program: self.version.program, function: self.version.function, path, id }
    }

    /// Why no test can be written for a path.
    pub(super) fn refusal(&self, path: &Path) -> Option<String> {
        self.suite.write(&self.case(path, ""), "", None).err().map(reason)
    }

    fn request<'r>(&'r self, seeds: &'r [Seed], budget: Budget) -> Request<'r> {
        let stop = self.settings.stop((LEAST_SECONDS / self.settings.seconds()).max(2.0), self.canceled);
        let relations = pathlens_explore::Relations {
            may_be_null: self.found.exploration.relations.may_be_null.clone(),
            ..Default::default()
        };
        Request {
            seeds,
            stop,
            relations,
            budget,
            ..Request::new(self.version.program, self.version.function)
        }
    }
}

pub(super) fn reason(error: Error) -> String {
    match error {
        Error::Unwritable(reason) | Error::Refused { reason, .. } => reason,
    }
}
