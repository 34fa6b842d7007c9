//! What a path has done that lies outside memory.

use std::rc::Rc;

use pathlens_ir::{ASSEMBLY, BlockId, CLOBBERS_MEMORY, FENCE, Name, Register, TypeRef};
use pathlens_solver::Term;

use super::{Cell, History, Memory, Visit};
use crate::Input;
use crate::tree::trail::Spot;
use crate::value::{Bits, ObjectId, Pointer, Value};

#[derive(Clone, Default)]
pub struct World {
    pub calls: Vec<Rc<CallRecord>>,
    /// Those of a scene before its last call.
    pub earlier_calls: Vec<Rc<CallRecord>>,
    /// The scalars that were read of their answers.
    pub earlier_answers: Vec<u32>,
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
    /// The calls of `setjmp` whose functions have not returned.
    pub jump_targets: Vec<JumpTarget>,
    /// Kept only while a later version is replayed.
    pub laps: Vec<Rc<Lap>>,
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
    /// The act of a scene that is under way, and its round.
    pub act: (usize, u32),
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

impl CallRecord {
    /// Whether a test has to answer it. A barrier counts in the order, but runs nothing.
    pub(crate) fn is_call(&self) -> bool {
        matches!(self.kind, Contact::Call | Contact::Query) && !is_barrier(&self.callee)
    }
}

#[derive(Clone)]
pub struct Argument {
    pub value: Value,
    pub ty: TypeRef,
    /// The bytes that it points to, if the function made them. `None` for one that is unset or part of a pointer.
    pub contents: Vec<Option<Bits>>,
}

/// Whether an outside function stands for a fence, or for assembly with no instructions and no result.
pub(crate) fn is_barrier(name: &str) -> bool {
    name == FENCE
        || name.strip_prefix(ASSEMBLY).is_some_and(|rest| rest.trim_end_matches(CLOBBERS_MEMORY) == "\"\"")
}

#[derive(Clone)]
pub struct Handle {
    pub(crate) key: HandleKey,
    /// What `fileno` gave for it.
    pub(crate) synonyms: Vec<HandleKey>,
    /// Whether the call that gave it succeeded, and any that closed it.
    pub(crate) exists: Bits,
    /// Where this path took on releasing it. `None` if that is, or may have become, someone else's job.
    pub(crate) duty: Option<Spot>,
    pub(crate) is_block: bool,
    pub(crate) is_closed: bool,
    pub(crate) was_in_state: bool,
}

impl Handle {
    pub(crate) fn is(&self, object: ObjectId) -> bool {
        self.key == HandleKey::Object(object)
    }

    pub(crate) fn new(key: HandleKey, exists: Bits, duty: Option<Spot>) -> Self {
        Self { key, synonyms: vec![], exists, duty, is_block: false, is_closed: false, was_in_state: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandleKey {
    Object(ObjectId),
    Descriptor(Term),
}

/// The address of a local of the function under analysis, in memory that may outlast it.
#[derive(Clone)]
pub struct Loan {
    pub(crate) local: ObjectId,
    pub(crate) holder: ObjectId,
    pub(crate) spot: Spot,
    pub(crate) has_a_use: bool,
}

#[derive(Clone)]
pub struct JumpTarget {
    pub buffer: Pointer,
    /// What had been written there.
    pub cells: Vec<Cell>,
    /// The frame's depth, block and index, and its registers then.
    pub call: (u32, BlockId, usize),
    pub registers: Vec<Value>,
}

/// All that controls a loop, at the start of one round.
pub struct Lap {
    /// The frame's depth, and the loop.
    pub place: (u32, usize),
    pub registers: Vec<(Register, (Value, u128))>,
    /// With the outside's answers so far.
    pub memory: Option<(Memory, Vec<(Input, u32)>)>,
    pub calls: usize,
}
