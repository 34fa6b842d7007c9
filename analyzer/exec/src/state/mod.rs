//! One execution in progress.

mod cells;
mod history;
mod memory;
mod printed;
mod world;

use std::rc::Rc;

use pathlens_ir::{BlockId, Function, Name, NodeId, Origin, SymbolRef};
use pathlens_solver::{Constraints, Effort, Model, Term};

pub use self::cells::*;
pub use self::history::*;
pub use self::memory::*;
pub use self::printed::*;
pub use self::world::*;
use crate::tree::Mark;
use crate::tree::trail::{ContextId, Spot};
use crate::value::{ObjectId, Value};

#[derive(Clone)]
pub struct State<'p> {
    pub frame: Frame<'p>,
    pub memory: Memory,
    pub constraints: Constraints,
    /// The seeds that follow this path. While there is one, it stands in for `model`.
    pub seeds: Vec<u32>,
    pub model: Model,
    /// A condition that this state needs, and that has not been shown possible yet, with how hard to try next.
    pub unverified: Option<(Term, Effort)>,
    /// Whether it exists only to settle the checks of the instruction that it stands at.
    pub is_doubt: bool,
    /// The side of a branch that it goes on at.
    pub side: Option<Side>,
    pub trail: Mark,
    /// A hash of the decisions so far.
    pub path_hash: u64,
    /// How many there are.
    pub decisions: usize,

    /// How often an input has decided the way so far.
    pub forks: u32,

    pub world: Rc<World>,
}

#[derive(Clone)]
pub struct Frame<'p> {
    pub function: &'p Function,
    /// An index into the machine's [`crate::code::Codes`].
    pub code: usize,
    pub symbol: SymbolRef,
    pub context: ContextId,
    pub block: BlockId,
    /// The instruction to run next. A caller stays at its call.
    pub index: usize,
    pub registers: Vec<Value>,
    pub slots: Vec<Option<ObjectId>>,
    /// Other objects that end with the call.
    pub temporaries: Vec<ObjectId>,
    pub extra_arguments: Option<ObjectId>,
    /// What it has allocated, or been handed by its callees.
    pub allocations: Vec<ObjectId>,
    /// The `qsort` or `bsearch` that it is in the middle of.
    pub sorting: Option<Sorting>,
    /// Whether the library called it, so that its branches are no decisions.
    pub is_called_back: bool,
    /// Whether it runs before its caller, which did not call it.
    pub is_prelude: bool,
    /// Whether the call through a pointer that it stands at has been counted as a decision.
    pub has_chosen_callee: bool,
    pub loops: Vec<LoopCount>,
    /// The assertion last begun, and its first block.
    pub assertion: Option<(NodeId, BlockId)>,
    /// The blocks before this one check a requirement, or belong to a call that does.
    pub body_start: BlockId,
    pub forks_at_entry: u32,
    /// The calls of this function under way that an input decided on.
    pub recursions: u32,
    pub depth: u32,
    pub caller: Option<Rc<Frame<'p>>>,
}

#[derive(Clone, Copy, Default)]
pub struct LoopCount {
    pub rounds: u32,
    /// The finished iterations that an input decided.
    pub decided: u32,
    pub is_deciding: bool,
    pub forks_at_start: u32,
}

impl<'p> Frame<'p> {
    pub fn origin(&self) -> Origin {
        let block = &self.function.blocks[self.block.index()];
        block.instructions.get(self.index).map_or(block.terminator.1, |(_, origin)| *origin)
    }

    pub fn spot(&self) -> Spot {
        Spot { context: self.context, origin: self.origin() }
    }

    /// This frame, then its callers.
    pub fn stack(&self) -> impl Iterator<Item = &Frame<'p>> {
        std::iter::successors(Some(self), |frame| frame.caller.as_deref())
    }
}

impl<'p> State<'p> {
    pub fn new(frame: Frame<'p>, seeds: Vec<u32>) -> Self {
        let (memory, constraints, model, unverified, side, trail, world) = Default::default();
        let (is_doubt, path_hash, decisions, forks) = (false, 0, 0, 0);
        Self {
            frame,
            memory,
            constraints,
            seeds,
            model,
            unverified,
            is_doubt,
            side,
            trail,
            path_hash,
            decisions,
            forks,
            world,
        }
    }

    /// Roughly the memory that it shares with no other state.
    pub fn bytes(&self) -> usize {
        let lists =
            self.frame.registers.len() + self.memory.len() + self.constraints.len() + self.world.calls.len();
        2 * size_of::<Self>() + lists * size_of::<Value>() + self.memory.copied
    }

    pub(crate) fn add_call(&mut self, call: CallRecord) {
        self.memory.copied += size_of_val(&call) + size_of_val(&*call.arguments);
        self.world_mut().calls.push(call.into());
    }

    /// Notes why a compiled run might go another way. The first reason stands.
    pub(crate) fn note_caveat(&mut self, reason: impl Into<Name>) {
        self.world_mut().caveat.get_or_insert_with(|| reason.into());
    }

    pub fn world_mut(&mut self) -> &mut World {
        Rc::make_mut(&mut self.world)
    }
}

/// How far a sort or a search has got. A sort has `low` elements in order and moves the one at `high`
/// down; a search looks between the two.
#[derive(Clone, Copy)]
pub struct Sorting {
    pub(crate) low: u64,
    pub(crate) high: u64,
    /// What the comparison that was last called returned.
    pub answer: Option<Value>,
}

/// One way out of a block.
#[derive(Clone, Copy)]
pub struct Side {
    pub target: BlockId,
    pub decision: Option<u32>,
}
