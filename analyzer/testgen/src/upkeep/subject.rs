//! One function whose tests are being brought up to date, and the ways to run it.

use std::sync::Arc;

use pathlens_change::{Analysis, Version};
use pathlens_flow::{Cast, Service, aides};
use pathlens_report::Limits;
use pathlens_search::{
    Budget, Built, Catch, CutReason, Exploration, Path, Relations, Request, Seed, Sharpened, Stop, Test,
    Trial, built_inputs, catches, performed, replay_all, sharpen,
};
use pathlens_solver::Cache;
use rustc_hash::FxHashMap;

use super::features::{Features, identity, sides, with_private_callees};
use crate::sight::{can_check, is_shown, may_look_at};
use crate::{Case, Error, Suite};

/// A run of tests that have all been run before gets at least this effort.
const EFFORT_FOR_HELD: f64 = 2.5;
/// The shares of the effort that go to seeking calls that build a state, and to seeking slips.
const FOR_BUILDING: f64 = 0.5;
const FOR_SLIPS: f64 = 0.5;

pub(super) struct Subject<'a> {
    pub version: Version<'a>,
    pub found: Analysis,
    pub suite: &'a Suite<'a>,
    limits: &'a Limits,
    cache: &'a Arc<Cache>,
    /// Each step has an effort of its own, and they share the time.
    stop: &'a Stop,
    /// It, and the private functions that its tests answer for.
    pub counted: Vec<pathlens_ir::SymbolRef>,
    /// The place of each found path, by its identity.
    listed: FxHashMap<u64, usize>,
}

/// What becomes of an input.
#[derive(Clone)]
pub(super) enum Fate {
    Ends(Box<Path>),
    /// It faults, as this says, or is no input any more.
    Fails(String),
    Unknown,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        version: Version<'a>,
        found: Analysis,
        suite: &'a Suite,
        (limits, stop): (&'a Limits, &'a Stop),
        cache: &'a Arc<Cache>,
    ) -> Self {
        let listed = found.exploration.paths.iter().map(identity).zip(0..).collect();
        let counted = with_private_callees(version.program, version.function);
        Self { version, found, suite, limits, cache, stop, counted, listed }
    }

    /// What becomes of the inputs of tests that are held. They run together, where one can relate the pointers of all,
    /// so each whose fate is not as expected of its place runs again alone.
    pub(super) fn fates(&self, seeds: &[Seed], is_expected: impl Fn(usize, &Path) -> bool) -> Vec<Fate> {
        let allowance = || self.allowance((EFFORT_FOR_HELD / self.limits.effort).max(1.0));
        let invented = Vec::from_iter(seeds.iter().filter(|it| it.scene().is_none()).cloned());
        let mut invented = self.fates_within(&invented, &allowance()).into_iter();
        let fate =
            |(at, seed): (usize, &Seed)| match seed.scene().is_none().then(|| invented.next()).flatten() {
                Some(Fate::Ends(path)) if is_expected(at, &path) => Some(Fate::Ends(path)),
                _ => self.fates_within(std::slice::from_ref(seed), &allowance()).pop(),
            };
        seeds.iter().enumerate().filter_map(fate).collect()
    }

    /// A scene has to be the only seed.
    fn fates_within(&self, seeds: &[Seed], stop: &Stop) -> Vec<Fate> {
        let Exploration { paths, faults, cuts, .. } = match seeds {
            [] => return vec![],
            [only] if only.scene().is_some() => performed(&self.request(seeds, stop), self.cache),
            _ => replay_all(&self.request(seeds, stop)),
        };
        let rejected = Fate::Fails("its input no longer meets the function's preconditions".into());
        let mut fates = vec![if cuts.is_empty() { rejected } else { Fate::Unknown }; seeds.len()];
        for fault in &faults {
            for seed in &fault.seeds {
                fates[*seed] = Fate::Fails(format!("its input now faults: {}", fault.message));
            }
        }
        for mut path in paths {
            // A replay cannot tell which of its conditions go without saying.
            if let Some(listed) = self.listed.get(&identity(&path)).filter(|_| seeds[0].scene().is_none()) {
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

    /// For each invented path, whether its test gives the same run when it is read back.
    pub(super) fn are_lasting(&self, paths: &[&Path]) -> Vec<bool> {
        let seeds = Vec::from_iter(
            paths.iter().map(|it| self.suite.seed_as_stored(&self.case(it)).unwrap_or_default()),
        );
        let holds = |at: usize, again: &Path| self.suite.will_hold(&self.case(paths[at]), &self.case(again));
        let fates = self.fates(&seeds, holds).into_iter().enumerate();
        fates.map(|(at, fate)| matches!(fate, Fate::Ends(again) if holds(at, &again))).collect()
    }

    /// The run of an input, if that can be a test.
    pub(super) fn test_of(&self, seed: &Seed, stop: &Stop) -> Option<Path> {
        let read = if seed.scene().is_some() {
            self.suite.as_read(self.version.function, seed)
        } else {
            Some(seed.clone())
        };
        self.as_test(self.fates_within(&[read.filter(|_| stop.reason().is_none())?], stop).pop()?)
    }

    fn as_test(&self, fate: Fate) -> Option<Path> {
        if let Fate::Ends(path) = fate { Some(*path).filter(|it| self.refusal(it).is_none()) } else { None }
    }

    /// For the identity of each path, the run of the first of some seeds that follows it and can be a test.
    pub(super) fn runs_of(&self, wishes: Vec<(u64, Vec<Seed>)>) -> Vec<Option<Path>> {
        let seeds = Vec::from_iter(wishes.iter().flat_map(|(_, seeds)| seeds).cloned());
        let mut fates = self.fates_within(&seeds, &self.allowance(1.0)).into_iter();
        let first = |(wanted, seeds): &(u64, Vec<Seed>)| {
            let own = Vec::from_iter(fates.by_ref().take(seeds.len()));
            own.into_iter().filter_map(|it| self.as_test(it)).find(|it| identity(it) == *wanted)
        };
        wishes.iter().map(first).collect()
    }

    pub(super) fn sharpen(&self, seeds: &[Seed]) -> Vec<Sharpened> {
        if seeds.is_empty() {
            vec![]
        } else {
            sharpen(&self.request(seeds, &self.allowance(1.0)), self.cache)
        }
    }

    pub(super) fn built(&self) -> Option<Built> {
        let Version { program, function } = self.version;
        let request = Request {
            stop: self.allowance(FOR_BUILDING),
            budget: self.limits.budget.clone(),
            ..Request::new(program, function)
        };
        // A Mini test sets its globals itself.
        (self.limits.budget.builds_states && self.suite.is_c())
            .then(|| built_inputs(&request, &self.counted, &self.found.exploration, self.cache))?
    }

    /// One for each of the `settled` tests, and then tests of the `spare` inputs and others that show more.
    pub(super) fn catches(&self, settled: &[&Test], spare: &[Seed]) -> (Vec<Catch>, Vec<(Path, Catch)>) {
        let Version { program, function } = self.version;
        let (own, units) = (
            program.type_of(function),
            Cast::for_tests(program, function).into_iter().flat_map(|it| it.constructors),
        );
        let tells = aides(program, function, &Vec::from_iter(units.map(|it| it.unit)))
            .iter()
            .any(|it| it.service != Service::Ends);
        let parameters = program.function(function).into_iter().flat_map(|it| &it.parameters);
        let is_open = parameters
            .filter_map(|it| program.types(own).pointee(it.ty))
            .all(|it| is_shown(program, function, own.with(it)));
        let seeds = Vec::from_iter(settled.iter().map(|it| &it.seed).chain(spare).cloned());
        let request = Request {
            relations: self.found.exploration.relations.clone(),
            budget: self.limits.budget.clone(),
            ..self.request(&seeds, &self.allowance(FOR_SLIPS))
        };
        let trial = Trial {
            functions: &self.counted,
            sees_blocks: tells || is_open,
            can_check: &|test, write| can_check(program, function, test, write),
            may_look_at: &may_look_at,
            test_of: &|seed, stop| self.test_of(seed, stop),
        };
        catches(&request, &trial, settled)
    }

    pub(super) fn sides(&self, path: &Path) -> Features {
        sides(self.version.program, &self.counted, path)
    }

    pub(super) fn is_late(&self) -> bool {
        self.stop.reason() == Some(CutReason::Timeout)
    }

    pub(super) fn case<'c>(&'c self, path: &'c Path) -> Case<'c> {
        Case { program: self.version.program, function: self.version.function, path }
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
        self.suite.write(&self.case(path)).err().map(reason)
    }

    /// This share of the effort, whatever has been spent.
    pub(super) fn allowance(&self, share: f64) -> Stop {
        self.limits.again(share, self.stop)
    }

    fn request<'r>(&'r self, seeds: &'r [Seed], stop: &Stop) -> Request<'r> {
        let Relations { may_be_null, has_no_length, .. } = self.found.exploration.relations.clone();
        let relations = Relations { may_be_null, has_no_length, ..Default::default() };
        let Version { program, function } = self.version;
        let budget = Budget { max_paths: seeds.len().max(Budget::default().max_paths), ..Budget::default() };
        Request { seeds, stop: stop.clone(), relations, budget, ..Request::new(program, function) }
    }
}

pub(super) fn reason(error: Error) -> String {
    match error {
        Error::Unwritable(reason) | Error::Refused { reason, .. } | Error::Damaged { reason, .. } => reason,
    }
}
