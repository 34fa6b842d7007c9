//! One execution in progress.

use std::rc::Rc;

use pathlens_ir::{
    ASSEMBLY, BlockId, CLOBBERS_MEMORY, FENCE, Function, Name, NodeId, Origin, Register, SymbolRef, TypeRef,
};
use pathlens_solver::{Constraints, Effort, Model, Term};

use crate::Input;
use crate::memory::Memory;
use crate::models::{Handle, Loan, Sorting};
use crate::outside::{History, Visit};
use crate::run::Side;
use crate::trail::{ContextId, Mark, Spot};
use crate::value::{Bits, ObjectId, Value};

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

/// What a path has done that lies outside memory.
#[derive(Clone, Default)]
pub struct World {
    pub calls: Vec<Rc<CallRecord>>,
    /// How many answers the outside has given about each thing.
    pub answers: Vec<(Input, u32)>,
    /// The library's own data, such as `errno`.
    pub library: Vec<(&'static str, ObjectId)>,
    pub allocations: Vec<Allocation>,
    /// Allocations that the outside may have kept.
    pub escaped: Vec<ObjectId>,
    pub handles: Vec<Handle>,
    /// Whether it has closed one of the descriptors 0, 1 and 2.
    pub has_closed_by_number: bool,
    pub loans: Vec<Loan>,
    /// The latest addresses that it has made by moving a null pointer.
    pub offsets_from_null: Vec<u64>,
    /// Whether it has called `setjmp`.
    pub has_jump_target: bool,
    /// Whether it ended in a `longjmp` to a caller, who sees what it wrote.
    pub has_jumped_out: bool,
    /// Whether it has taken a function with a body for one outside.
    pub has_skipped_a_body: bool,
    /// The inputs for which a leak is no fault. Where faults are avoided, those that have leaked.
    pub excused_leaks: Option<Bits>,
    /// Whether it has ended by going round a loop that has no way out.
    pub has_gone_round: bool,
    /// The variables that such a loop carries from one iteration to the next.
    pub carried: Vec<Register>,
    /// Whether it ends the process with no flushing and no handlers.
    pub is_cut_short: bool,
    pub caveat: Option<Name>,
    /// Kept only under scrutiny.
    pub history: History,
}

#[derive(Clone)]
pub struct Allocation {
    /// Such as `malloc()#2`.
    pub name: Name,
    pub fails: Bits,
    pub size: Bits,
}

/// The ways in which a path meets the outside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contact {
    Call,
    /// A call that only reads, and so has no place in the order.
    Query,
    /// Of a `volatile`. The one argument is the value.
    Write,
    /// Of a `volatile`, under scrutiny.
    Read,
}

/// An outside call or a `volatile` access, which count in one order.
#[derive(Clone)]
pub struct CallRecord {
    pub kind: Contact,
    /// The function, the pointer that is called, or the place.
    pub subject: Input,
    /// What that is called.
    pub callee: Name,
    pub signature: TypeRef,
    pub arguments: Vec<Argument>,
    /// The inputs that stand for what it returns and writes.
    pub answers: Vec<ObjectId>,
    /// Set for a call under scrutiny.
    pub visit: Option<Visit>,
}

#[derive(Clone)]
pub struct Argument {
    pub value: Value,
    pub ty: TypeRef,
    /// The bytes that it points to, if the function made them. `None` for one that is unset or part of a pointer.
    pub contents: Vec<Option<Bits>>,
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

impl CallRecord {
    /// Whether a test has to answer it. A barrier counts in the order, but runs nothing.
    pub(crate) fn is_call(&self) -> bool {
        matches!(self.kind, Contact::Call | Contact::Query) && !is_barrier(&self.callee)
    }
}

/// Whether an outside function stands for a fence, or for assembly with no instructions and no result.
pub(crate) fn is_barrier(name: &str) -> bool {
    name == FENCE
        || name.strip_prefix(ASSEMBLY).is_some_and(|rest| rest.trim_end_matches(CLOBBERS_MEMORY) == "\"\"")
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

    pub fn world_mut(&mut self) -> &mut World {
        Rc::make_mut(&mut self.world)
    }
}
