//! The search: which state runs, what becomes of it, and when to stop.

use std::rc::Rc;

use pathlens_ir::{BlockId, Function};
use pathlens_solver::Constraints;
use rustc_hash::FxHashMap;

use crate::directed::Director;
use crate::machine::{Forking, Halt, Machine};
use crate::queue::Turn;
use crate::ranges::Ranges;
use crate::state::State;
use crate::{CutReason, Exploration, Path, meter};

/// Steps between looks at the clock.
pub(crate) const STEPS_PER_LOOK: u64 = 512;
/// A state that runs longer than this without ending lets the others go first.
const STEPS_PER_TURN: u64 = 100_000;
/// So does one that builds this many terms, since its steps get slower as they grow.
const TERMS_PER_TURN: usize = 2000;
const LEAST_STEPS: u64 = 20_000_000;
const STEPS_PER_PATH: u64 = 40_000;
/// States end without a new path when they fault, are cut, or differ from another only in an index.
const STATES_PER_PATH: usize = 8;
const LEAST_STATES: usize = 4096;
/// The decisions of one path. A loop that never ends meets this limit just before it would fill the memory.
const LEAST_DECISIONS: usize = 1_024_000;
const DECISIONS_PER_PATH: usize = 2000;
const BYTES_PER_PATH: usize = 64 << 10;
const LEAST_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Search {
    paths: Vec<Path>,
    /// The paths that have ended, by the hash of their decisions.
    pub by_hash: FxHashMap<u64, usize>,
    /// For a path that several states have ended on, the condition of each.
    variants: FxHashMap<usize, Vec<String>>,
    seeded_paths: usize,
    ended_states: usize,
}

/// Why no further state comes to the end of a path.
pub(crate) enum Finish {
    Done,
    Exhausted(CutReason),
    Restart,
}

impl<'p> Machine<'p> {
    pub(crate) fn explore(mut self, function: &'p Function) -> Exploration {
        let (forking, crossing) = (self.forking, self.crossing);
        loop {
            let mut search = Search::default();
            let mut state = self.first_state(function);
            self.worker.iter().for_each(|worker| worker.send_off(&mut state));
            self.enqueue(state, Turn::Variant);
            let finish = loop {
                match self.next_end(&mut search) {
                    Ok((mut state, end)) => {
                        if !self.add_path(&mut search, &mut state, &end) {
                            self.cut(&state, CutReason::MaxPaths);
                            break Finish::Exhausted(CutReason::MaxPaths);
                        }
                    }
                    Err(finish) => break finish,
                }
            };
            let is_whole_search = self.worker.is_none() && self.ranges.is_none() && forking != Forking::Never;
            let has_guessed_wrong = matches!(finish, Finish::Done | Finish::Exhausted(CutReason::Steps))
                && search.paths.is_empty()
                && is_whole_search
                && self.drop_overrun_lengths();
            if self.wind_up(if has_guessed_wrong { Finish::Restart } else { finish })
                || self.worker.as_ref().is_some_and(|worker| !worker.may_restart())
            {
                return self.conclude(function, search.paths);
            }
            (self.faults, self.cuts, self.reached, self.forking) =
                (Default::default(), vec![], Default::default(), forking);
            self.note_paths_dropped(crossing);
        }
    }

    /// Cuts the states that are left. False if the search has to start over.
    pub(crate) fn wind_up(&mut self, finish: Finish) -> bool {
        let mut left = self.queue.drain();
        left.extend(self.director.iter_mut().flat_map(Director::drain));
        left.extend(self.ranges.iter_mut().flat_map(Ranges::drain));
        match finish {
            Finish::Done => self.leave_out(left),
            Finish::Exhausted(reason) => left.iter().for_each(|state| self.cut(state, reason.clone())),
            Finish::Restart => {
                self.codes.forget_coverage();
                return false;
            }
        }
        true
    }

    pub(crate) fn first_state(&mut self, function: &'p Function) -> State<'p> {
        let mut state = State {
            frame: self.frame(self.entry, function, None),
            memory: Default::default(),
            constraints: Constraints::default(),
            seeds: (0..self.inputs.seed_count()).collect(),
            model: Default::default(),
            unverified: None,
            is_doubt: false,
            side: None,
            trail: Default::default(),
            path_hash: 0,
            decisions: 0,
            guide_position: 0,
            forks: 0,
            has_passed_focus: false,
            course: Default::default(),
            prefix: Default::default(),
            is_in_transit: false,

            world: Rc::default(),
        };
        for (parameter, value) in function.parameters.iter().zip(self.arguments(&mut state, function)) {
            state.frame.registers[parameter.register.index()] = value;
        }
        self.trails.start_stretch();
        self.arrive(&mut state, BlockId(0));
        self.run_preludes_first(&mut state);
        state
    }

    /// Runs states until one comes to the end of a path.
    pub(crate) fn next_end(&mut self, search: &mut Search) -> Result<(State<'p>, Halt), Finish> {
        while let Some(state) = self.dequeue() {
            if let Some(reason) = self.exhaustion(search) {
                self.cut(&state, reason.clone());
                return Err(Finish::Exhausted(reason));
            }
            if self.forking == Forking::Eager
                && search.by_hash.len() + self.queue.waiting_sides() > self.path_limit(search)
            {
                self.forking = Forking::Lazy;
            }
            let Some(mut state) = self.verify(state) else {
                self.steps += STEPS_PER_LOOK;
                continue;
            };
            if state.is_doubt {
                // Whatever comes of the instruction, the state that this was copied from has done the same.
                let _ = self.run(&mut state, self.steps + 1);
                continue;
            }
            let Some(halt) = self.run_turn(&mut state) else {
                self.postpone(state, Turn::Variant);
                continue;
            };
            search.ended_states +=
                usize::from(!self.ranges.as_mut().is_some_and(|it| std::mem::take(&mut it.has_parked)));
            self.note_halt(&state, &halt);
            match halt {
                Halt::Restart => return Err(Finish::Restart),
                Halt::Gone => {}
                Halt::Cut(reason) => self.cut(&state, reason),
                end => return Ok((state, end)),
            }
        }
        Err(Finish::Done)
    }

    /// `None` if the state has more to do.
    fn run_turn(&mut self, state: &mut State<'p>) -> Option<Halt> {
        self.trails.start_stretch();
        let end = self.steps + STEPS_PER_TURN;
        let most_terms = self.terms.len() + TERMS_PER_TURN;
        let most_decisions = LEAST_DECISIONS.max(DECISIONS_PER_PATH.saturating_mul(self.budget.max_paths));
        while self.steps < end
            && self.terms.len() < most_terms
            && self.interruption().is_none()
            && self.make_room()
        {
            if let Err(halt) = self.run(state, self.steps + STEPS_PER_LOOK) {
                return Some(halt);
            }
            if state.decisions > most_decisions {
                return Some(Halt::Cut(CutReason::Steps));
            }
        }
        None
    }

    fn memory_limit(&self) -> usize {
        let limit = LEAST_BYTES.max(BYTES_PER_PATH.saturating_mul(self.budget.max_paths));
        // The later of two versions runs while the earlier holds its own.
        limit.saturating_add(if self.is_later_twin() { limit / 2 } else { 0 })
    }

    fn memory_used(&self) -> usize {
        usize::try_from(meter::held().wrapping_sub(self.held_at_start)).unwrap_or(0)
    }

    /// Past the limit on memory, cuts waiting states to get well under it. False if that is not enough.
    fn make_room(&mut self) -> bool {
        let limit = self.memory_limit();
        if self.faults.bytes_to_describe > limit {
            return false;
        }
        if self.memory_used() <= limit {
            return true;
        }
        while self.memory_used() > limit / 4 * 3 {
            let shed = self.queue.thin_out();
            if shed.is_empty() {
                break;
            }
            shed.into_iter().for_each(|state| self.cut(&state, CutReason::Memory));
        }
        self.memory_used() <= limit
    }

    /// Why a step must make no more states, if it must not.
    pub(crate) fn overrun(&self) -> Option<CutReason> {
        self.interruption().or((self.memory_used() / 2 > self.memory_limit()).then_some(CutReason::Memory))
    }

    fn exhaustion(&mut self, search: &Search) -> Option<CutReason> {
        let paths = self.budget.max_paths;
        let most_steps = LEAST_STEPS.max(STEPS_PER_PATH.saturating_mul(paths as u64));
        let most_states = LEAST_STATES
            .max(STATES_PER_PATH.saturating_mul(paths))
            .saturating_add(self.inputs.seed_count() as usize);
        self.interruption()
            .or((self.steps >= most_steps || search.ended_states >= most_states).then_some(CutReason::Steps))
            .or_else(|| (!self.make_room()).then_some(CutReason::Memory))
    }

    /// Seeds that fill the budget must not leave the edit with none.
    fn path_limit(&self, search: &Search) -> usize {
        let (paths, spare) = (self.budget.max_paths, self.budget.max_paths / 4);
        paths.max(search.seeded_paths.min(paths).saturating_add(spare))
    }

    /// False if the budget has no room for it.
    fn add_path(&mut self, search: &mut Search, state: &mut State<'p>, end: &Halt) -> bool {
        let known = search.by_hash.get(&state.path_hash).copied();
        if known.is_none() && search.paths.len() >= self.path_limit(search) {
            return false;
        }
        if state.is_in_transit || self.ranges.as_ref().is_some_and(|ranges| !ranges.owns(state.prefix)) {
            self.note_survival(state.trail);
            self.note_path_found();
            return true;
        }
        if let Some(worker) = &self.worker
            && !worker.member.crew.add_path(state.path_hash, self.path_limit(search))
        {
            return false;
        }
        if known.is_none() && self.director.as_mut().is_some_and(|director| director.is_repeat(state)) {
            self.cut(state, CutReason::Directed);
            return true;
        }
        self.note_survival(state.trail);
        if let Some(index) = known {
            self.widen_condition(
                state,
                &mut search.paths[index].condition,
                search.variants.entry(index).or_default(),
            );
        }
        match known {
            Some(_) if state.seeds.is_empty() => {}
            Some(index) => {
                let tests = &mut search.paths[index].tests;
                tests.retain(|test| test.from_seed.is_some());
                tests.extend(self.tests(state, end));
            }
            None => {
                let path = self.path(state, end);
                self.steps += path.decisions.len() as u64 / 4;
                search.seeded_paths += usize::from(!state.seeds.is_empty());
                search.by_hash.insert(state.path_hash, search.paths.len());
                search.paths.push(path);
            }
        }
        true
    }

    pub(crate) fn cut(&mut self, state: &State<'p>, reason: CutReason) {
        self.note_survival(state.trail);
        self.record_cut(state, reason);
    }
}
