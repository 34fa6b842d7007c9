//! What the states of one exploration have shown so far.

use std::collections::BTreeMap;

use pathlens_flow::Callers;
use pathlens_ir::{BlockId, Name, Origin, Register, Scalar};
use pathlens_solver::{Model, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::Evidence;
use crate::hazard::Hazard;
use crate::state::State;
use crate::tree::trail::{ContextId, Spot};
use crate::value::{Bits, ObjectId, Pointer};
use crate::{FaultKind, Severity};

#[derive(Default)]
pub struct Faults<'p> {
    /// By function, origin and kind, and for a null input by that input, which may yet prove never to be null.
    pub(crate) records: BTreeMap<(Name, Origin, FaultKind, Option<ObjectId>), Record<'p>>,
    /// The blocks that some input has got through, with no fault later either.
    pub(crate) survived: FxHashSet<(ContextId, BlockId)>,
    pub(crate) seen: Vec<bool>,
    /// If a driver asks for it, each check that may fail, with the inputs for which it does.
    pub log: Option<Vec<(FaultKind, State<'p>, Bits)>>,
    /// Hazards under which there would be a fault.
    pub suspects: Vec<Hazard>,
    /// How many hard questions have been put off.
    pub doubts: usize,
    pub(crate) callers: std::cell::OnceCell<Callers>,
    /// The calls that have left a new block in a struct or a global, on some path.
    pub keepers: FxHashSet<Spot>,
    /// Roughly. Faults are described after the search, each with its own copy of its path.
    pub bytes_to_describe: usize,
}

impl Faults<'_> {
    pub(crate) fn any_kind(&self) -> Option<FaultKind> {
        self.records.keys().next().map(|(_, _, kind, _)| *kind)
    }

    /// Takes on those of an earlier run, where that has a graver one. They show nothing of what is inevitable.
    pub fn add_earlier(&mut self, earlier: Self) {
        for (key, record) in earlier.records {
            let own = self.records.entry(key).or_default();
            if own.severity() < record.severity() {
                own.best = record.best;
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Record<'p> {
    pub(crate) best: Option<Finding<'p>>,
    /// For each calling context, a path on which every input faults, and the block of the check.
    pub(crate) certain: Vec<(BlockId, Finding<'p>)>,
    /// The contexts in which one path had inputs that fault and inputs that do not.
    pub(crate) uncertain: FxHashSet<ContextId>,
    pub(crate) seeds: Vec<usize>,
}

impl Record<'_> {
    pub(crate) fn severity(&self) -> Option<Severity> {
        self.best.as_ref().map(|it| it.evidence.severity())
    }
}

pub(crate) struct Finding<'p> {
    pub(crate) evidence: Evidence,
    pub(crate) state: State<'p>,
    /// The condition for the fault, and an input that meets it.
    pub(crate) trigger: Bits,
    pub(crate) model: Model,
    pub(crate) detail: Detail,
}

/// What a fault's message and severity need to know.
#[derive(Clone)]
pub enum Detail {
    None,
    /// The function misuses what it made itself, with this name if it has one.
    Own(Option<Name>),
    /// A read of unset bytes in the block from this call.
    UnsetBlock(Spot),
    ScopeEnded,
    Freed(ObjectId),
    ReadOnly,
    NullInput(ObjectId),
    /// An access through an input that is an address such as `MAP_FAILED`.
    Sentinel,
    Outside {
        at: Pointer,
        size: Bits,
        total: Bits,
    },
    PastTerminator(Pointer),
    /// An access at or past the parameter that leads to this object.
    PastEnd(ObjectId),
    /// Text that runs out of a struct's member, which has `room` bytes left.
    PastMember {
        size: Bits,
        room: i64,
    },
    Index {
        index: Bits,
        ty: Scalar,
        length: Bits,
    },
    Divisor(Bits),
    ShiftAmount {
        amount: Bits,
        ty: Scalar,
        width: u32,
    },
    ShiftedValue,
    ZeroHasNoBits,
    Unreachable,
    Leak(Lost),
}

/// What nothing leads to any more, or the address of a local that something still does.
#[derive(Clone, Copy)]
pub struct Lost {
    /// The call that made it, or handed it over.
    pub spot: Spot,
    /// The same for the lost block that leads to it, or else for itself.
    pub owner: Spot,
    /// Whether a callee was free to leave that block in a struct or a global.
    pub was_in_state: bool,
    /// Whether nothing shows that this is a mistake.
    pub is_excused: bool,
}

impl Lost {
    pub(crate) fn at(spot: Spot) -> Self {
        Self { spot, owner: spot, was_in_state: false, is_excused: false }
    }
}

#[derive(Default)]
pub struct OpenResults {
    /// Whether the library is another than glibc.
    pub switch: Option<Var>,
    /// By the index of a function's code.
    pub(crate) uses: FxHashMap<(usize, Register), ResultUse>,
    /// For each call that fetches the table of `ctype.h`, the register that gets the macro's result.
    pub(crate) macros: FxHashMap<(usize, Register), Option<Register>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResultUse {
    ComparedWithZero,
    PassedOn,
    ComparedWithMore,
}
