//! One function whose tests are being brought up to date, and the ways to run it.

use std::hash::BuildHasher;
use std::sync::Arc;

use pathlens_change::{Analysis, Version};
use pathlens_report::Limits;
use pathlens_search::{Budget, CutReason, Path, Request, Seed, Sharpened, Stop, replay_all, sharpen};
use pathlens_solver::Cache;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Case, Error, Stored, Suite, Written};

/// A run of tests that have all been run before gets at least this effort.
const EFFORT_FOR_HELD: f64 = 2.5;

pub(super) struct Subject<'a> {
    pub version: Version<'a>,
    pub found: Analysis,
    pub suite: &'a Suite<'a>,
    pub limits: &'a Limits,
    pub cache: &'a Arc<Cache>,
    /// Each step has an effort of its own, and they share the time.
    pub stop: &'a Stop,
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
    /// What becomes of the inputs of tests that are held.
    pub(super) fn fates(&self, seeds: &[Seed]) -> Vec<Fate> {
        self.fates_within(&self.request(seeds, EFFORT_FOR_HELD))
    }

    fn fates_within(&self, request: &Request) -> Vec<Fate> {
        let seeds = request.seeds;
        if seeds.is_empty() {
            return vec![];
        }
        let run = replay_all(request);
        let rejected = Fate::Fails("its input no longer meets the function's preconditions".into());
        let is_cut_short = !run.cuts.is_empty();
        let mut fates = vec![if is_cut_short { Fate::Unknown } else { rejected }; seeds.len()];
        for fault in &run.faults {
            for seed in &fault.seeds {
                fates[*seed] = Fate::Fails(format!("its input now faults: {}", fault.message));
            }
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
        let mut fates = self.fates_within(&self.request(&seeds, 0.0)).into_iter();
        let first = |(wanted, seeds): &(&Path, Vec<&Seed>)| {
            let own = Vec::from_iter(fates.by_ref().take(seeds.len()));
            own.into_iter().zip(seeds).find_map(|(fate, seed)| match fate {
                Fate::Ends(path) if identity(&path) == identity(wanted) && self.refusal(&path).is_none() => {
                    Some(*path)
                }
                // The effort ran out, but exploration has run this input already.
                Fate::Unknown if **seed == wanted.tests[0].seed => Some((*wanted).clone()),
                _ => None,
            })
        };
        wishes.iter().filter_map(first).collect()
    }

    pub(super) fn sharpen(&self, seeds: &[Seed]) -> Vec<Sharpened> {
        sharpen(&self.request(seeds, 0.0), self.cache)
    }

    pub(super) fn is_late(&self) -> bool {
        self.stop.reason() == Some(CutReason::Timeout)
    }

    pub(super) fn id_of(&self, path: &Path) -> String {
        self.listed.get(&identity(path)).map_or_else(|| unlisted_id(path), |at| self.found.ids[*at].clone())
    }

    pub(super) fn case<'c>(&'c self, path: &'c Path, id: &'c str) -> Case<'c> {
        Case { program: self.version.program, function: self.version.function, path, id }
    }

    /// A held test as it would be written now.
    pub(super) fn rewrite(&self, test: &Stored, path: &Path, id: &str) -> Result<Written, Error> {
        self.suite.write_as(&self.case(path, id), "", test.name.clone())
    }

    pub(super) fn calls_other_files(&self) -> bool {
        let Version { program, function } = self.version;
        program.closure(function).iter().any(|at| at.unit != function.unit && program.function(*at).is_some())
    }

    pub(super) fn has_writable_path(&self) -> bool {
        self.found.exploration.paths.iter().any(|path| self.refusal(path).is_none())
    }

    /// Why no test can be written for a path.
    pub(super) fn refusal(&self, path: &Path) -> Option<String> {
        self.suite.write(&self.case(path, ""), "", None).err().map(reason)
    }

    fn request<'r>(&'r self, seeds: &'r [Seed], least_effort: f64) -> Request<'r> {
        let stop = self.limits.again((least_effort / self.limits.effort).max(1.0), self.stop);
        let relations = pathlens_search::Relations {
            may_be_null: self.found.exploration.relations.may_be_null.clone(),
            has_no_length: self.found.exploration.relations.has_no_length.clone(),
            ..Default::default()
        };
        let Version { program, function } = self.version;
        let budget = Budget { max_paths: seeds.len().max(Budget::default().max_paths), ..Budget::default() };
        Request { seeds, stop, relations, budget, ..Request::new(program, function) }
    }
}

pub(super) fn reason(error: Error) -> String {
    match error {
        Error::Unwritable(reason) | Error::Refused { reason, .. } | Error::Damaged { reason, .. } => reason,
    }
}

/// Shorter than a listed path's, so that it is none of theirs.
pub fn unlisted_id(path: &Path) -> String {
    format!("{:08x}", identity(path) as u32)
}

/// The same for all the tests of one path.
pub(super) fn identity(path: &Path) -> u64 {
    FxBuildHasher.hash_one(Vec::from_iter(path.course.decisions().iter().map(|decision| decision.hash)))
}
