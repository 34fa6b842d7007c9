//! What an exploration found. Functions and data are named by [`pathlens_ir::Program::key`], and
//! places by node or origin, so findings hold for any version with the same fingerprint.

use crate::Severity;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pathlens_ir::{BlockId, Name, NodeId, Origin};

use crate::{Input, Naming, Test};

/// All that was found out about one function.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// In path order: true side first.
    pub paths: Vec<Path>,
    /// One for each place and kind.
    pub faults: Vec<Fault>,
    /// Where the search stopped short. With none, every path is listed.
    pub cuts: Vec<Cut>,
    /// Sentences, such as "`s` is a terminated string".
    pub assumptions: Vec<String>,
    /// Those that the paths allow for.
    pub relations: Relations,
    /// Which sides of its branches were taken.
    pub branches: Branches,
    /// Whether it followed a call into another file, and came to the end of no path.
    pub is_pathless_across_files: bool,
    /// The work that it took.
    pub stats: Stats,
    /// Set if this is only a shard's.
    pub part: Option<Part>,
}

impl Exploration {
    /// Adds what a further exploration of the same function found, less the faults that are known.
    pub fn extend(&mut self, mut more: Self) {
        more.faults
            .retain(|new| self.faults.iter().all(|old| (old.kind, &old.place) != (new.kind, &new.place)));
        // These count the seeds of another request.
        more.faults.iter_mut().for_each(|fault| fault.seeds.clear());
        self.absorb(more);
    }

    /// Adds all that another exploration of the same function found.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.paths.append(&mut other.paths);
        self.faults.append(&mut other.faults);
        self.cuts.append(&mut other.cuts);
        self.stats += other.stats;
        self.branches.absorb(other.branches);
        self.relations.absorb(other.relations);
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
    /// Its severity if the claim is refuted.
    pub otherwise: Severity,
}

/// The sides of the function's own branch sites.
#[derive(Clone, Debug, Default)]
pub struct Branches {
    /// Those that some input takes.
    pub reached: BTreeSet<(NodeId, Way)>,
    /// Those that the code has.
    pub all: BTreeSet<(NodeId, Way)>,
}

impl Branches {
    fn absorb(&mut self, mut other: Self) {
        self.reached.append(&mut other.reached);
        self.all.append(&mut other.all);
        // A call through a pointer has a side with no name only until a target is seen.
        for (site, _) in self.reached.iter().filter(|(_, way)| matches!(way, Way::Callee(_))) {
            self.all.remove(&(*site, Way::Callee("".into())));
        }
    }
}

/// How the questions of an exploration were answered.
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

/// A sequence of decisions that some input follows to a return or an exit, with no fault.
#[derive(Clone, Debug)]
pub struct Path {
    /// In the order that they are made.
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
    /// The function that holds the site, and the calls that lead to it.
    pub context: Arc<Context>,
    /// The condition, or the call through a pointer.
    pub site: NodeId,
    /// Where it went from there.
    pub way: Way,
    /// A hash of the above. It is the same in every run.
    pub hash: u64,
}

/// A function, and the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    /// Its key.
    pub function: Name,
    /// The calling context and its call; `None` for the function under analysis.
    pub caller: Option<(Arc<Context>, NodeId)>,
    /// A hash of the above. It is the same in every run.
    pub hash: u64,
}

/// Ordered as paths are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Way {
    /// A condition held.
    True,
    /// A condition did not hold.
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
    /// The function that holds it, and those calls.
    pub context: Arc<Context>,
    /// The instruction, within that function.
    pub origin: Origin,
}

/// Paths that start with `decisions` may be missing.
#[derive(Clone, Debug)]
pub struct Cut {
    /// What stopped the search.
    pub reason: CutReason,
    /// Where it stopped.
    pub place: Place,
    /// Empty if it stands for many cuts.
    pub decisions: Vec<Arc<Decision>>,
}

/// Why a search stopped short. The gravest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CutReason {
    /// The construct, as a noun phrase.
    Unsupported(Name),
    /// The search got stuck in the callees in other files, so they were taken as outside calls.
    OtherFiles,
    /// [`crate::Stop::canceled`] was set.
    Canceled,
    /// [`crate::Stop::deadline`] passed.
    Timeout,
    /// [`crate::Stop::work`] was spent.
    Effort,
    /// [`crate::Budget::max_paths`] was reached.
    MaxPaths,
    /// A listed path runs the same sequence of affected nodes.
    Directed,
    /// The fixed limit on instructions run, or on the depth of calls.
    Steps,
    /// The memory that goes with the limit on paths.
    Memory,
    /// [`crate::Budget::loop_bound`] was reached.
    LoopBound,
    /// [`crate::Budget::input_size`] was reached, or a fixed limit on the size of an object.
    InputSize,
    /// A loop with no way out is followed for one iteration.
    Iteration,
    /// This library function was followed for a few sample arguments only.
    Sampled(Name),
    /// A query was too hard for every layer.
    SolverGaveUp,
}

/// Undefined behavior, a failed assertion or a leak, with an input that triggers it.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What sort of fault it is.
    pub kind: FaultKind,
    /// How likely it is to be a real mistake.
    pub severity: Severity,
    /// The instruction that faults. For a leak, the call that made the block.
    pub place: Place,
    /// What goes wrong, in the user's names: "index 12 is outside `days`, which has 12 elements".
    pub message: String,
    /// Those that lead to it.
    pub decisions: Vec<Arc<Decision>>,
    /// The input that triggers it. Its outcome holds only the calls made on the way.
    pub test: Test,
    /// The seeds that end in this fault.
    pub seeds: Vec<usize>,
    /// Set if it is an error only as far as this exploration has seen.
    pub claim: Option<Claim>,
    /// A condition on the parameters alone that rules out the inputs found, if there is a short one.
    pub guard: Option<String>,
    /// A pointer input that has to be null for it, and that only another part may test for null.
    pub null_input: Option<Name>,
}

/// What can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaultKind {
    /// An integer division or remainder by 0.
    DivisionByZero,
    /// A signed result, or a float that is made an integer, does not fit its type.
    SignedOverflow,
    /// A shift by too much or too little, or of a signed value that has no room.
    InvalidShift,
    /// An access outside an object, or a write to constant data.
    OutOfBounds,
    /// An access through a null pointer.
    NullDereference,
    /// An access to a freed block, or to a local whose scope has ended.
    UseAfterFree,
    /// A block is freed again.
    DoubleFree,
    /// What is freed is not the start of an allocation.
    InvalidFree,
    /// A value is used before it is set.
    UninitializedRead,
    /// A block is neither freed nor reachable at the return.
    MemoryLeak,
    /// An assertion or a contract does not hold.
    AssertionFailure,
    /// A library function copies between bytes that overlap, where only `memmove` may.
    OverlappingCopy,
    /// The address of a local is returned, or left in memory that outlasts the call.
    DanglingPointer,
    /// A stream or a descriptor is neither closed nor reachable at the return.
    ResourceLeak,
}

impl FaultKind {
    /// Every kind.
    pub const ALL: [Self; 14] = [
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
        Self::OverlappingCopy,
        Self::DanglingPointer,
        Self::ResourceLeak,
    ];

    /// Whether it shows only once the function returns, so that its inputs still follow a path.
    pub fn leaves_path_standing(self) -> bool {
        matches!(self, Self::MemoryLeak | Self::ResourceLeak | Self::DanglingPointer)
    }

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
            Self::OverlappingCopy => "overlapping-copy",
            Self::DanglingPointer => "dangling-pointer",
            Self::ResourceLeak => "resource-leak",
        }
    }
}

/// What the code allows of its pointer inputs, by their objects, beyond being separate objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relations {
    /// The code tests them for null. Each comes with its name.
    pub may_be_null: BTreeMap<Input, Name>,
    /// The code compares them for equality.
    pub may_be_equal: BTreeSet<(Input, Input)>,
    /// The code orders or subtracts them.
    pub share_object: BTreeSet<(Input, Input)>,
    /// The positions of the parameters whose guessed length left no path.
    pub has_no_length: BTreeSet<usize>,
}

impl Relations {
    /// Allows what the others do too.
    pub fn absorb(&mut self, mut other: Self) {
        self.may_be_null.append(&mut other.may_be_null);
        self.may_be_equal.append(&mut other.may_be_equal);
        self.share_object.append(&mut other.share_object);
        self.has_no_length.append(&mut other.has_no_length);
    }

    /// The same in another version.
    pub fn renamed(&self, naming: &dyn Naming) -> Self {
        let pair = |(one, other): &(Input, Input)| ordered(one.renamed(naming), other.renamed(naming));
        Self {
            may_be_null: self
                .may_be_null
                .iter()
                .map(|(it, name)| (it.renamed(naming), name.clone()))
                .collect(),
            may_be_equal: self.may_be_equal.iter().map(pair).collect(),
            share_object: self.share_object.iter().map(pair).collect(),
            has_no_length: self.has_no_length.clone(),
        }
    }
}

pub(crate) fn ordered(one: Input, other: Input) -> (Input, Input) {
    if one < other { (one, other) } else { (other, one) }
}
