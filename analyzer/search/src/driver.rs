//! Runs states as a strategy chooses them, answers their events, and keeps to the limits.

use pathlens_exec::calls::{Callee, call, callee};
use pathlens_exec::machine::{Forking, Halt, Machine};
use pathlens_exec::run::control::{
    branch_side, fork_arms, jump, note_exits, note_reached, record_decision, steer,
};
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::state::{Side, State};
use pathlens_exec::step::Event;
use pathlens_exec::symbolic::run as run_steps;
use pathlens_exec::value::{Bits, Calculator};
use pathlens_ir::{BlockId, Call, Definition, NodeId};
use rustc_hash::FxHashMap;

use crate::CutReason;
use crate::run::{Going, Leave, Notes, Run};
use crate::strategy::Boxed;

/// Steps between looks at the limits.
const STEPS_PER_LOOK: u64 = 512;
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

pub struct Driver<'p> {
    pub strategy: Boxed<'p>,
    /// The paths that its user has listed, by the hash of their decisions, and how many of them have a seed.
    pub paths: FxHashMap<u64, usize>,
    pub seeded_paths: usize,
    ended_states: usize,
}

/// Why no further state comes to the end of a path.
pub enum Finish {
    Done,
    Exhausted(CutReason),
    /// The machine has learned something of its inputs that a run from the entry has to allow for.
    Restart,
}

impl<'p> Driver<'p> {
    pub fn new(strategy: Boxed<'p>) -> Self {
        Self { strategy, paths: FxHashMap::default(), seeded_paths: 0, ended_states: 0 }
    }

    /// Begins a search at the function's entry, if it has one.
    pub fn begin(&mut self, vm: &mut Machine<'p>) {
        if let Some(function) = vm.program.function(vm.entry) {
            let state = first_state(vm, function);
            self.begin_at(vm, state);
        }
    }

    pub fn begin_at(&mut self, vm: &mut Machine<'p>, state: State<'p>) {
        (self.paths, self.seeded_paths, self.ended_states, vm.faults.doubts) = Default::default();
        let mut run = Notes::default().on(state);
        self.strategy.start(vm, &mut run);
        if self.strategy.arrive(vm, &mut run).is_ok() {
            self.strategy.add(vm, run, false);
        }
    }

    /// Shows every end of a path to `visit`, and `None` where the search goes back to the entry.
    pub fn visit_ends(
        &mut self,
        vm: &mut Machine<'p>,
        mut visit: impl FnMut(&mut Machine<'p>, Option<(Run<'p>, Halt)>),
    ) {
        self.begin(vm);
        loop {
            match self.next_end(vm).map_err(|finish| self.wind_up(vm, finish)) {
                Ok(end) => visit(vm, Some(end)),
                Err(true) => return,
                Err(false) => {
                    visit(vm, None);
                    self.begin(vm);
                }
            }
        }
    }

    /// Runs states until one comes to the end of a path.
    pub fn next_end(&mut self, vm: &mut Machine<'p>) -> Result<(Run<'p>, Halt), Finish> {
        self.next_end_unless(vm, || false)?.ok_or(Finish::Done)
    }

    /// `None` if it `pauses` first, which it asks between turns once every seed has had its own.
    pub(crate) fn next_end_unless(
        &mut self,
        vm: &mut Machine<'p>,
        pauses: impl Fn() -> bool,
    ) -> Result<Option<(Run<'p>, Halt)>, Finish> {
        self.adopt_offshoots(vm, &Notes::default());
        while !pauses() || self.strategy.lanes().holds_seeds() {
            let mut run = self.strategy.select(vm).ok_or(Finish::Done)?;
            if let Some(reason) = self.exhaustion(vm) {
                cut(vm, &run.state, reason.clone());
                return Err(Finish::Exhausted(reason));
            }
            if vm.forking == Forking::Eager
                && self.paths.len() + self.strategy.lanes().sides > self.path_limit(vm)
            {
                vm.forking = Forking::Lazy;
            }
            if !vm.verify(&mut run.state) {
                continue;
            }
            if run.state.is_doubt {
                // Whatever comes of the instruction, the state that this was copied from has done the same.
                let _ = self.advance(vm, &mut run, 1);
                continue;
            }
            // One whose question proves hard waits again, behind the easy ones.
            let turn =
                if run.state.unverified.is_some() { Ok(()) } else { self.run_turn(vm, &mut run, &pauses) };
            self.strategy.leave(vm, &run, turn.as_ref().err().unwrap_or(&Leave::Waiting));
            self.ended_states += usize::from(!matches!(turn, Ok(()) | Err(Leave::Waiting)));
            match turn {
                Ok(()) => self.strategy.add(vm, run, true),
                Err(Leave::Halted(Halt::Related)) => return Err(Finish::Restart),
                Err(Leave::Halted(Halt::Cut(reason))) => cut(vm, &run.state, reason),
                Err(Leave::Halted(Halt::Exited(_)))
                    if vm.stage.is_some() && run.state.frame.stack().any(|it| it.is_prelude) => {}
                Err(Leave::Halted(end @ (Halt::Returned(_) | Halt::Exited(_)))) => {
                    return Ok(Some((run, end)));
                }
                Err(_) => {}
            }
        }
        Ok(None)
    }

    /// Cuts the states that are left. False if the search is to go back to the entry.
    pub fn wind_up(&mut self, vm: &mut Machine<'p>, finish: Finish) -> bool {
        self.adopt_offshoots(vm, &Notes::default());
        vm.interruption();
        let mut left = self.strategy.drain().into_iter().map(|run| run.state).peekable();
        let reason = match finish {
            Finish::Restart => return !self.strategy.restart(vm),
            Finish::Exhausted(reason) => reason,
            // These were set aside for good. Only as many are checked as it takes to find a possible one.
            Finish::Done => {
                let mut is_moot = |state: &State<'p>| {
                    vm.cuts.is_empty()
                        && state.unverified.is_some_and(|(it, _)| !vm.is_possible(state, Bits::Term(it)))
                };
                while left.next_if(&mut is_moot).is_some() {}
                CutReason::Directed
            }
        };
        left.for_each(|state| cut(vm, &state, reason.clone()));
        true
    }

    /// Seeds that fill the budget must not leave the edit with none.
    pub fn path_limit(&self, vm: &Machine) -> usize {
        let paths = vm.budget.max_paths;
        paths.max(self.seeded_paths.min(paths).saturating_add(paths / 4))
    }

    /// Takes so many steps, or fewer if they are costly.
    pub fn advance(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, steps: u64) -> Going {
        if let Some(side) = run.state.side {
            self.take_side(vm, run, side)?;
        }
        vm.pause_at = vm.steps + steps;
        while vm.steps < vm.pause_at {
            let answered =
                run_steps(vm, &mut run.state).map_err(Leave::from).and_then(|it| self.answer(vm, run, it));
            self.adopt_offshoots(vm, &run.notes);
            answered?;
        }
        Ok(())
    }

    fn run_turn(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, pauses: impl Fn() -> bool) -> Going {
        vm.trails.start_stretch();
        let (most_steps, most_terms) = (vm.steps + STEPS_PER_TURN, vm.terms.len() + TERMS_PER_TURN);
        let most_decisions = LEAST_DECISIONS.max(DECISIONS_PER_PATH.saturating_mul(vm.budget.max_paths));
        while vm.steps < most_steps
            && vm.terms.len() < most_terms
            && vm.interruption().is_none()
            && self.make_room(vm)
            && !(pauses() && run.state.seeds.is_empty() && !self.strategy.lanes().holds_seeds())
        {
            self.advance(vm, run, STEPS_PER_LOOK)?;
            if run.state.decisions > most_decisions {
                return Err(Halt::Cut(CutReason::Steps).into());
            }
            if run.state.bytes() > memory_limit(vm) {
                return Err(Halt::Cut(CutReason::Memory).into());
            }
        }
        Ok(())
    }

    fn answer(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, event: Event<'p, Bits>) -> Going {
        let forks = run.state.forks;
        let own = match event {
            Event::Ran => return Ok(()),
            Event::Arrived => return self.strategy.arrive(vm, run),
            Event::Call(call) => return self.call(vm, run, call),
            Event::Branch { condition, targets, site } => self.branch(vm, run, condition, targets, site)?,
            Event::Switch { value, ty, arms, site } => {
                let (own, others) =
                    self.forking(vm, run, value, |vm, state| fork_arms(vm, state, (value, ty), arms, site));
                others.into_iter().for_each(|(side, other)| self.defer(vm, run.notes.on(other), side, forks));
                own
            }
        };
        self.choose(vm, run, own, forks)?;
        self.take_side(vm, run, own)
    }

    /// Gives the side that the state itself takes.
    fn branch(
        &mut self,
        vm: &mut Machine<'p>,
        run: &mut Run<'p>,
        condition: Bits,
        targets: [BlockId; 2],
        site: Option<NodeId>,
    ) -> Result<Side, Leave> {
        if let Bits::Known(holds) = condition {
            return Ok(branch_side(vm, &mut run.state, targets, site, holds != 0));
        }
        let forks = run.state.forks;
        let sides = [false, true].map(|holds| branch_side(vm, &mut run.state, targets, site, holds));
        let mut is_ruled_out = |it: &Side| {
            !run.state.frame.is_called_back
                && it.decision.is_some_and(|id| !self.strategy.allows(vm, run, id))
        };
        if let Some(wanted) = sides.iter().rev().position(&mut is_ruled_out) {
            let condition = if wanted == 1 { condition } else { vm.terms.negate(condition) };
            return Ok(steer(vm, &mut run.state, condition).map(|()| sides[wanted])?);
        }
        let fork = self.forking(vm, run, condition, |vm, state| vm.fork(state, condition, site.is_some()));
        let [own, other] = [fork.holds, !fork.holds].map(|holds| sides[usize::from(holds)]);
        let Some(state) = fork.other else { return Ok(own) };
        let yields = self.strategy.yields(run, [own.target, other.target], fork.holds);
        if yields {
            self.defer(vm, run.clone(), own, forks);
        }
        self.defer(vm, run.notes.on(state), other, forks);
        if yields { Err(Leave::Waiting) } else { Ok(own) }
    }

    fn forking<T>(
        &mut self,
        vm: &mut Machine<'p>,
        run: &mut Run<'p>,
        value: Bits,
        fork: impl FnOnce(&mut Machine<'p>, &mut State<'p>) -> T,
    ) -> T {
        let usual = vm.forking;
        if !self.strategy.is_curious(vm, run, value) {
            vm.forking = Forking::Lazy;
        } else if vm.is_replay()
            && vm.simplify(&run.state, value).term().is_some()
            && self.strategy.insists(run)
        {
            vm.forking = Forking::Eager;
        }
        let forked = fork(vm, &mut run.state);
        vm.forking = usual;
        forked
    }

    fn call(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, call: &'p Call) -> Going {
        let (callee, decision) = callee(vm, &mut run.state, call)?;
        // Those that were forked off so far have yet to choose a callee.
        self.adopt_offshoots(vm, &run.notes);
        if let Some(decision) = decision {
            note_reached(vm, &run.state, decision);
            self.decide(vm, run, decision)?;
        }
        let has_body = |at| {
            let symbol = vm.program.symbol(at);
            symbol.stands_for.is_none() && !matches!(symbol.definition, Definition::Missing)
        };
        let is_followed = match callee {
            Callee::Function(at) if has_body(at) => self.strategy.follows(vm, run, at)?,
            _ => true,
        };
        let depth = run.state.frame.depth;
        self::call(vm, &mut run.state, call, callee, is_followed)?;
        if run.state.frame.depth > depth { self.strategy.arrive(vm, run) } else { Ok(()) }
    }

    fn decide(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, decision: u32) -> Going {
        if record_decision(vm, &mut run.state, decision) {
            self.strategy.decide(vm, run, decision)
        } else {
            Ok(())
        }
    }

    fn choose(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, side: Side, forks_before: u32) -> Going {
        note_exits(vm, &mut run.state, forks_before);
        side.decision.map_or(Ok(()), |decision| self.decide(vm, run, decision))
    }

    fn defer(&mut self, vm: &mut Machine<'p>, mut run: Run<'p>, side: Side, forks_before: u32) {
        if self.choose(vm, &mut run, side, forks_before).is_ok() {
            run.state.side = Some(side);
            self.strategy.add(vm, run, false);
        }
    }

    fn take_side(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, side: Side) -> Going {
        if let Some(decision) = side.decision {
            note_reached(vm, &run.state, decision);
            // A copy that a strategy keeps goes on from here.
            run.state.side = Some(Side { decision: None, ..side });
            self.strategy.take_side(vm, run, decision)?;
        }
        run.state.side = None;
        jump(vm, &mut run.state, side.target)?;
        self.strategy.arrive(vm, run)
    }

    #[inline]
    fn adopt_offshoots(&mut self, vm: &mut Machine<'p>, notes: &Notes) {
        if !vm.offshoots.is_empty() {
            for state in std::mem::take(&mut vm.offshoots) {
                let is_put_off = state.is_doubt;
                self.strategy.add(vm, notes.on(state), is_put_off);
            }
        }
    }

    /// Past the limit on memory, cuts waiting states to get well under it. False if that is not enough.
    fn make_room(&mut self, vm: &mut Machine<'p>) -> bool {
        let (limit, lanes) = (memory_limit(vm), self.strategy.lanes());
        let goal = if vm.bytes() + lanes.bytes > limit { limit / 4 * 3 } else { limit };
        while vm.bytes() + lanes.bytes > goal {
            let shed = lanes.thin_out();
            if shed.is_empty() {
                break;
            }
            shed.into_iter().for_each(|run| cut(vm, &run.state, CutReason::Memory));
        }
        vm.bytes() + lanes.bytes <= limit
    }

    fn exhaustion(&mut self, vm: &mut Machine<'p>) -> Option<CutReason> {
        let paths = vm.budget.max_paths;
        let most_steps = LEAST_STEPS.max(STEPS_PER_PATH.saturating_mul(paths as u64));
        let most_states = LEAST_STATES
            .max(STATES_PER_PATH.saturating_mul(paths))
            .saturating_add(vm.inputs.seed_count() as usize);
        vm.interruption()
            .or((vm.steps >= most_steps || self.ended_states >= most_states).then_some(CutReason::Steps))
            .or_else(|| (!self.make_room(vm)).then_some(CutReason::Memory))
    }
}

fn memory_limit(vm: &Machine) -> usize {
    LEAST_BYTES.max(BYTES_PER_PATH.saturating_mul(vm.budget.max_paths))
}

pub fn cut<'p>(vm: &mut Machine<'p>, state: &State<'p>, reason: CutReason) {
    vm.note_survival(state.trail);
    vm.record_cut(state, reason);
}
