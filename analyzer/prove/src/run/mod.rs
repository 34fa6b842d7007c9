//! Runs one version from a cut to the next ones, with all paths merged.

mod calls;
mod instructions;
mod library;
mod operators;
mod symbols;

use std::collections::BTreeMap;

use pathlens_change::Side;
use pathlens_ir::{Arm, BlockId, Operand, Scalar, Terminator};

pub(crate) use self::symbols::{Purity, Symbols};
use crate::body::{Body, Nest, Site};
use crate::logic::{HomeId, Logic, Term, Truth};

/// How often an unrolled loop may go round, if no input decides that.
const MOST_ROUNDS: u32 = 300;

/// One version, ready to run.
pub(crate) struct Runnable<'a> {
    pub(crate) side: Side,
    pub(crate) body: &'a Body<'a>,
    pub(crate) nest: Nest,
    /// For each local that escapes. Two versions share one for locals that correspond.
    pub(crate) homes: Vec<Option<HomeId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    Entry,
    /// An index into the cuts.
    Loop(usize),
    Returned,
    /// At an assertion, by its block.
    Failed(BlockId),
    /// At code that is promised not to run.
    Undefined,
    /// At code that is not followed, or in a loop that was unrolled too seldom.
    Unknown(BlockId),
}

#[derive(Clone)]
pub(crate) struct State {
    pub(crate) guard: Truth,
    /// By variable. Only those that are live mean anything.
    pub(crate) values: Vec<Term>,
}

/// What must hold for there to be no fault.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    pub(crate) guard: Truth,
    /// It is not made if a call before it did not return.
    pub(crate) world: Term,
    pub(crate) holds: Truth,
    pub(crate) danger: Danger,
    pub(crate) site: Site,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Danger {
    Fault,
    /// An access to memory whose extent the code does not show.
    Access,
    /// The same, in a loop that the old version has left.
    FurtherAccess,
    /// A comparison of an address that has wrapped around. It goes another way than the proof takes it to.
    Wraps,
}

#[derive(Default)]
pub(crate) struct Segment {
    /// Their guards cover that of the start.
    pub(crate) exits: Vec<(Place, State)>,
    pub(crate) checks: Vec<Check>,
}

/// How often a block has run in one segment.
#[derive(Clone, Copy)]
struct Rounds {
    all: u32,
    /// Those that an input decided on, which shows in a guard unlike the last.
    open: u32,
    last_guard: Truth,
}

struct Runner<'r, 'a> {
    logic: &'r mut Logic<'a>,
    symbols: &'r Symbols<'a>,
    version: &'r Runnable<'a>,
    body: &'a Body<'a>,
    state: State,
    at: (BlockId, usize),
    site: Site,
    checks: Vec<Check>,
}

impl<'a> Runnable<'a> {
    /// `None` if it takes the logic's work past `limit`.
    pub(crate) fn run(
        &self,
        logic: &mut Logic<'a>,
        symbols: &Symbols<'a>,
        start: BlockId,
        state: State,
        limit: u64,
    ) -> Option<Segment> {
        let (body, mut exits) = (self.body, BTreeMap::<Place, Vec<State>>::new());
        let mut waiting = BTreeMap::from([((0, 0), (start, vec![state.clone()]))]);
        let mut runner = Runner {
            logic,
            symbols,
            version: self,
            body,
            state,
            at: (start, 0),
            site: body.sites[0],
            checks: vec![],
        };
        let mut rounds = vec![Rounds { all: 0, open: 0, last_guard: Truth::FALSE }; body.code.blocks.len()];
        while let Some((_, (block, states))) = waiting.pop_first() {
            let rounds = &mut rounds[block.index()];
            let is_repeated = self.nest.unrolls && rounds.all > 0;
            runner.state = merge(runner.logic, states, body.live[block.index()].ones(), is_repeated);
            rounds.all += 1;
            rounds.open += u32::from(rounds.last_guard != runner.state.guard);
            rounds.last_guard = runner.state.guard;
            let ways = if rounds.all > MOST_ROUNDS || rounds.open > self.nest.open_rounds {
                Err(Place::Unknown(block))
            } else {
                runner.block(block)
            };
            if runner.logic.work > limit || runner.logic.is_overwhelmed() {
                return None;
            }
            if let Err(end) = ways {
                exits.entry(end).or_default().push(runner.state.clone());
            }
            for (when, next) in ways.unwrap_or_default() {
                let guard = runner.logic.and(runner.state.guard, when);
                if guard != Truth::FALSE {
                    let states = match self.nest.cuts.iter().position(|cut| cut.block == next) {
                        Some(cut) => exits.entry(Place::Loop(cut)).or_default(),
                        None => &mut waiting.entry(self.nest.turn(block, next)).or_insert((next, vec![])).1,
                    };
                    states.push(State { guard, values: runner.state.values.clone() });
                }
            }
        }
        let exits = exits
            .into_iter()
            .map(|(place, states)| (place, merge(runner.logic, states, self.live(place).into_iter(), false)));
        Some(Segment { exits: exits.collect(), checks: runner.checks })
    }

    /// The block at which it goes on from a place, if it does.
    pub(crate) fn block(&self, place: Place) -> Option<BlockId> {
        match place {
            Place::Entry => Some(BlockId(0)),
            Place::Loop(cut) => Some(self.nest.cuts[cut].block),
            _ => None,
        }
    }

    pub(crate) fn live(&self, place: Place) -> Vec<usize> {
        match self.block(place).or((place == Place::Returned).then_some(Body::EXIT)) {
            Some(block) => self.body.live[block.index()].ones().collect(),
            None => vec![self.body.memory(), self.body.world()],
        }
    }
}

fn merge(
    logic: &mut Logic,
    mut states: Vec<State>,
    live: impl Iterator<Item = usize>,
    is_repeated: bool,
) -> State {
    logic.work += (states.len() * states[0].values.len()) as u64 / 200;
    let is_join = states.len() > 1;
    for variable in live.take_while(|_| is_join) {
        if states.iter().any(|it| it.values[variable] != states[0].values[variable]) {
            let cases: Vec<_> = states.iter().map(|it| (it.guard, it.values[variable])).collect();
            states[0].values[variable] =
                if is_repeated { logic.choose_step(&cases) } else { logic.choose(&cases) };
        }
    }
    let guard = states.iter().fold(Truth::FALSE, |any, it| logic.or(any, it.guard));
    State { guard, ..states.swap_remove(0) }
}

impl Runner<'_, '_> {
    /// The blocks that may come next, each with its condition. Fails with the place where the function ends.
    fn block(&mut self, id: BlockId) -> Result<Vec<(Truth, BlockId)>, Place> {
        let block = &self.body.code.blocks[id.index()];
        for (index, (instruction, origin)) in block.instructions.iter().enumerate() {
            (self.at, self.site) = ((id, index), self.body.site(*origin));
            self.instruction(instruction).ok_or(Place::Unknown(id))?;
        }
        self.site = self.body.site(block.terminator.1);
        self.logic.work += 2 * block.instructions.len() as u64 + 2;
        match &block.terminator.0 {
            Terminator::Jump(next) => Ok(vec![(Truth::TRUE, *next)]),
            &Terminator::Branch { condition, then, otherwise, .. } => {
                let value = self.value(condition, Scalar::TRUTH);
                Ok(vec![(self.logic.is_set(value), then), (self.logic.is_zero(value), otherwise)])
            }
            Terminator::Switch { ty, value, arms, .. } => {
                self.arms(*value, *ty, arms).ok_or(Place::Unknown(id))
            }
            Terminator::Return(_) => Err(Place::Returned),
            Terminator::Fail { .. } => Err(Place::Failed(id)),
            Terminator::Unreachable => {
                self.require(Truth::FALSE, Danger::Fault);
                Err(Place::Undefined)
            }
            Terminator::Require { .. } | Terminator::Unsupported(_) => Err(Place::Unknown(id)),
        }
    }

    fn arms(&mut self, value: Operand, ty: Scalar, arms: &[Arm]) -> Option<Vec<(Truth, BlockId)>> {
        let (value, width) = (self.value(value, ty), self.logic.width(ty)?);
        let (mut rest, mut ways) = (Truth::TRUE, vec![]);
        for Arm { values, target, .. } in &arms[..arms.len() - 1] {
            let mut any = Truth::FALSE;
            for bounds in values {
                let (low, high) = (width.wrap(bounds.0 as i128), width.wrap(bounds.1 as i128));
                let gap = self.logic.plus(value, -low);
                let matches = if low == high {
                    self.logic.is_zero(gap)
                } else {
                    self.logic.is_between(value, (low, high))
                };
                any = self.logic.or(any, matches);
            }
            ways.push((self.logic.and(rest, any), *target));
            rest = self.logic.and_not(rest, any);
        }
        ways.push((rest, arms.last()?.target));
        Some(ways)
    }

    fn require(&mut self, holds: Truth, danger: Danger) {
        if holds != Truth::TRUE {
            let world = self.variable(self.body.world());
            self.checks.push(Check { guard: self.state.guard, world, holds, danger, site: self.site });
        }
    }

    fn variable(&mut self, variable: usize) -> Term {
        let value = self.logic.narrow(self.state.values[variable], self.state.guard);
        self.state.values[variable] = value;
        value
    }

    /// A pointer may lie beyond the addresses. It stands for the one with the same low bits.
    fn value(&mut self, operand: Operand, ty: Scalar) -> Term {
        match operand {
            Operand::Register(register) => {
                let is_set = self.variable(self.body.is_set(register));
                let is_set = self.logic.is_set(is_set);
                self.require(is_set, Danger::Fault);
                self.variable(register.index())
            }
            Operand::Constant(bits) => self.constant(bits, ty),
            Operand::Symbol(id) => {
                let at = self.body.program.resolve(self.site.function.unit, id);
                self.symbols.address(self.logic, self.version.side, at)
            }
            Operand::Slot(slot) => match self.version.homes[slot.index()] {
                Some(home) => self.logic.address_of(home),
                None => self.logic.origin(),
            },
        }
    }

    /// The bits that others get.
    fn exact(&mut self, operand: Operand, ty: Scalar) -> Term {
        let value = self.value(operand, ty);
        if ty == Scalar::Pointer { self.logic.wrap(self.logic.address, value) } else { value }
    }
}
