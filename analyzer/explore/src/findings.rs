//! What an exploration found. Functions and data are named by [`pathlens_ir::Program::key`], and
//! places by node or origin, so findings hold for any version with the same fingerprint.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_ir::{BlockId, Name, NodeId, Origin};

use crate::Test;

#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// In path order: true side first.
    pub paths: Vec<Path>,
    pub faults: Vec<Fault>,
    /// Where the search stopped short. With none, every path is listed.
    pub cuts: Vec<Cut>,
    /// Sentences, such as "`s` is a terminated string".
    pub assumptions: Vec<String>,
    pub relations: Relations,
    pub branches: Branches,
    /// Whether it followed a call into another file, and came to the end of no path.
    pub is_pathless_across_files: bool,
    pub stats: Stats,
    /// Set if this is only a shard's.
    pub part: Option<Part>,
}

impl Exploration {
    /// Adds all that another exploration of the same function found.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.paths.append(&mut other.paths);
        self.faults.append(&mut other.faults);
        self.cuts.append(&mut other.cuts);
        self.stats += other.stats;
        self.branches.reached.append(&mut other.branches.reached);
        self.branches.all.append(&mut other.branches.all);
        self.relations.may_be_null.append(&mut other.relations.may_be_null);
        self.relations.may_be_equal.append(&mut other.relations.may_be_equal);
        self.relations.share_object.append(&mut other.relations.share_object);
        other.assumptions.retain(|sentence| !self.assumptions.contains(sentence));
        self.assumptions.append(&mut other.assumptions);
        if let (Some(own), Some(mut other)) = (&mut self.part, other.part) {
            own.refuted.append(&mut other.refuted);
        }
    }
}

/// What it takes to join one part of an exploration to the others.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// How many decisions made a range.
    pub depth: u32,
    /// Hashes of the code that some input has got through.
    pub refuted: BTreeSet<u64>,
}

/// A fault is an error since every input that gets there faults, unless another part has an input that does not.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// What [`Part::refuted`] would then hold.
    pub unless: [u64; 2],
    pub otherwise: Severity,
}

/// The sides of the function's own branch sites.
#[derive(Clone, Debug, Default)]
pub struct Branches {
    pub reached: BTreeSet<(NodeId, Way)>,
    pub all: BTreeSet<(NodeId, Way)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Times it was asked whether a side or a fault is possible.
    pub queries: u64,
    /// Those that a seed, or the input in hand, answered.
    pub seed_hits: u64,
    /// Those that a remembered answer settled.
    pub store_hits: u64,
    /// Those that reached a SAT or SMT solver.
    pub solver_calls: u64,
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.queries += other.queries;
        self.seed_hits += other.seed_hits;
        self.store_hits += other.store_hits;
        self.solver_calls += other.solver_calls;
    }
}

#[derive(Clone, Debug)]
pub struct Path {
    pub decisions: Vec<Arc<Decision>>,
    /// A C expression over the inputs.
    pub condition: String,
    /// The blocks that it runs, in no order.
    pub blocks: Vec<(Name, BlockId)>,
    /// The return, or the call that exits.
    pub end: Place,
    /// One for each seed that follows it, or else a single fresh one. Never empty.
    pub tests: Vec<Test>,
}

/// The way taken at one branch site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub context: Arc<Context>,
    pub site: NodeId,
    pub way: Way,
    /// A hash of the above. It is the same in every run.
    pub hash: u64,
}

/// A function, and the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    pub function: Name,
    /// The calling context and its call; `None` for the function under analysis.
    pub caller: Option<(Arc<Context>, NodeId)>,
    /// A hash of the above. It is the same in every run.
    pub hash: u64,
}

/// Ordered as paths are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Way {
    True,
    False,
    /// The labels that a `switch` went to.
    Case(NodeId),
    /// A `switch` with no `default` matched nothing.
    NoCase,
    /// The function that a pointer led to.
    Callee(Name),
}

/// An instruction, and the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub context: Arc<Context>,
    pub origin: Origin,
}

/// Paths that start with `decisions` may be missing.
#[derive(Clone, Debug)]
pub struct Cut {
    pub reason: CutReason,
    pub place: Place,
    pub decisions: Vec<Arc<Decision>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CutReason {
    /// The construct, as a noun phrase.
    Unsupported(Name),
    /// No path was found through the callees in other files, so they were taken as outside calls.
    OtherFiles,
    Canceled,
    Timeout,
    MaxPaths,
    /// A listed path runs the same sequence of affected nodes.
    Directed,
    /// The fixed limit on instructions run, or on the depth of calls.
    Steps,
    /// The memory that goes with the limit on paths.
    Memory,
    LoopBound,
    InputSize,
    /// A loop with no way out is followed for one iteration.
    Iteration,
    /// This library function was followed for a few sample arguments only.
    Sampled(Name),
    SolverGaveUp,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub severity: Severity,
    pub place: Place,
    /// What goes wrong, in the user's names: "index 12 is outside `days`, which has 12 elements".
    pub message: String,
    pub decisions: Vec<Arc<Decision>>,
    /// The input that triggers it. Its outcome holds only the calls made on the way.
    pub test: Test,
    /// The seeds that end in this fault.
    pub seeds: Vec<usize>,
    pub claim: Option<Claim>,
    /// A condition on the parameters alone that rules out the inputs found, if there is a short one.
    pub guard: Option<String>,
    /// A pointer input that has to be null for it, and that only another part may test for null.
    pub null_input: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaultKind {
    DivisionByZero,
    SignedOverflow,
    InvalidShift,
    OutOfBounds,
    NullDereference,
    UseAfterFree,
    DoubleFree,
    InvalidFree,
    UninitializedRead,
    MemoryLeak,
    AssertionFailure,
}

impl FaultKind {
    pub const ALL: [Self; 11] = [
        Self::DivisionByZero,
        Self::SignedOverflow,
        Self::InvalidShift,
        Self::OutOfBounds,
        Self::NullDereference,
        Self::UseAfterFree,
        Self::DoubleFree,
        Self::InvalidFree,
        Self::UninitializedRead,
        Self::MemoryLeak,
        Self::AssertionFailure,
    ];

    /// Its name in reports and in `ignore` comments.
    pub fn name(self) -> &'static str {
        match self {
            Self::DivisionByZero => "division-by-zero",
            Self::SignedOverflow => "signed-overflow",
            Self::InvalidShift => "invalid-shift",
            Self::OutOfBounds => "out-of-bounds",
            Self::NullDereference => "null-dereference",
            Self::UseAfterFree => "use-after-free",
            Self::DoubleFree => "double-free",
            Self::InvalidFree => "invalid-free",
            Self::UninitializedRead => "uninitialized-read",
            Self::MemoryLeak => "memory-leak",
            Self::AssertionFailure => "assertion-failure",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Hint,
    Warning,
    Error,
}

/// What the code allows of its pointer inputs, by name, beyond being separate objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relations {
    /// The code tests them for null.
    pub may_be_null: BTreeSet<Name>,
    /// The code compares them for equality.
    pub may_be_equal: BTreeSet<(Name, Name)>,
    /// The code orders or subtracts them.
    pub share_object: BTreeSet<(Name, Name)>,
}
