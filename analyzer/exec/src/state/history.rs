//! What a path has done that only scrutiny asks about.

use std::rc::Rc;

use pathlens_flow::{Reach, Use};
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
