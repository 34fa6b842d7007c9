//! What a path has done that only scrutiny asks about.

use std::rc::Rc;

use pathlens_flow::{Reach, Touch, Use};
use pathlens_ir::Purity;

use super::{Cell, Memory, Printed};
use crate::hazard::Hazard;
use crate::value::{Bits, ObjectId};
use crate::{Input, Label};

#[derive(Clone, Default)]
pub struct History {
    /// The locals and allocations whose addresses the outside may have kept.
    pub kept: Vec<ObjectId>,
    /// Memory as the constructors left it.
    pub started: Option<Rc<Memory>>,
    /// The writes that another pointer could see, oldest first.
    pub writes: Vec<Write>,
    /// How many writes there were: to any memory, and to what is not local.
    pub stores: [u32; 2],
    /// The objects that a copy needs to be apart.
    pub disjoint: Vec<[ObjectId; 2]>,
    pub queries: Vec<Query>,
    /// Those that another run has made on the same input.
    pub earlier_queries: Vec<Query>,
    /// Those that took effect, and that belong to no object.
    pub hazards: Vec<Hazard>,
    pub has_failed_a_claim: bool,
}

/// One outside call.
#[derive(Clone)]
pub struct Visit {
    pub call: Label,
    pub reach: Reach,
    pub purity: Purity,
    /// One for each argument.
    pub windows: Vec<Window>,
    pub behind: Behind,
    pub sight: Rc<Sight>,
    /// What `errno` held.
    pub errno: Option<Cell>,
    pub printed: Option<Printed>,
}

/// What a call is shown through one argument.
#[derive(Clone, Copy)]
pub struct Window {
    pub used: Use,
    pub object: Option<ObjectId>,
    /// In bytes, if it ends before the object may.
    pub size: Option<Bits>,
    /// Whether the call may write more than what it was taken to leave there.
    pub is_open: bool,
}

/// What a function of the library gets at through the pointers in its arguments.
#[derive(Clone, Default)]
pub struct Behind {
    /// Those that they are known to lead to.
    pub objects: Vec<(ObjectId, Touch)>,
    /// Those of them that are plainly there to be filled.
    pub buffers: Vec<ObjectId>,
    /// What it may do to all that an input can point into.
    pub elsewhere: Touch,
}

impl Behind {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.elsewhere == Touch::NONE
    }
}

/// Memory at one moment.
pub struct Sight {
    pub memory: Memory,
    /// How many events came before.
    pub events: usize,
}

#[derive(Clone)]
pub struct Write {
    pub object: ObjectId,
    pub start: i64,
    pub end: i64,
    pub is_free: bool,
    /// Memory just after it.
    pub sight: Rc<Sight>,
    /// Given once something may depend on it, with the overlap that would make it so.
    pub label: Option<(Input, Hazard)>,
}

#[derive(Clone)]
pub struct Query {
    pub callee: Input,
    pub call: Label,
    pub arguments: Vec<Key>,
    /// How many calls before it may have changed its answer.
    pub calls: usize,
    /// And how many of the function's own writes.
    pub stores: u32,
}

#[derive(Clone)]
pub enum Key {
    Number(Bits, u32),
    Place(Input, Bits),
    Text(Vec<u8>),
    /// What it holds is compared at the end.
    Local,
}
