//! What an exploration found. Functions and data are named by [`pathlens_ir::Program::key`], and
//! places by node or origin, so findings hold for any version with the same fingerprint.

use std::collections::{BTreeMap, BTreeSet};

use pathlens_ir::Name;
use serde::{Deserialize, Serialize};

use crate::{Condition, Course, FaultKind, Input, Naming, Place, Route, Seed, Severity, Test};

/// A fault is an error since every input that gets there faults, unless another part has an input that does not.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Claim {
    /// The refutations that it would then have.
    pub unless: [u64; 2],
    /// Its severity if the claim is refuted.
    pub otherwise: Severity,
}

/// How the questions of an exploration were answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    /// Times it was asked whether a side or a fault is possible.
    pub queries: u64,
    /// Those that a seed, or the input in hand, answered.
    pub seed_hits: u64,
    /// Those that a remembered answer settled.
    pub store_hits: u64,
    /// Those that reached a SAT or SMT solver.
    pub solver_calls: u64,
    /// Paths that were taken over from the baseline, with no step run.
    pub reused: u64,
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.queries += other.queries;
        self.seed_hits += other.seed_hits;
        self.store_hits += other.store_hits;
        self.solver_calls += other.solver_calls;
        self.reused += other.reused;
    }
}

/// A sequence of decisions that some input follows to a return or an exit, with no fault.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Path {
    /// Its decisions and blocks.
    pub course: Course,
    /// A C expression over the inputs.
    pub condition: Condition,
    /// The return, or the call that exits.
    pub end: Place,
    /// One for each seed that follows it, or else a single fresh one. Never empty.
    pub tests: Vec<Test>,
    /// One that is more real than the first of those, to show in its place.
    pub real: Option<Box<Test>>,
}

/// Paths that start with its `course` may be missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cut {
    /// What stopped the search.
    pub reason: CutReason,
    /// Where it stopped.
    pub place: Place,
    /// Empty if it stands for many cuts.
    pub course: Course,
}

/// Why a search stopped short. The gravest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// An outside call or a signal handler may jump back to a `setjmp`.
    Jump,
    /// A query was too hard for every layer.
    SolverGaveUp,
}

/// Undefined behavior, a failed assertion or a leak, with an input that triggers it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    /// What sort of fault it is.
    pub kind: FaultKind,
    /// How likely it is to be a real mistake.
    pub severity: Severity,
    /// The instruction that faults. For a leak, the call that made the block.
    pub place: Place,
    /// What goes wrong, in the user's names: "index 12 is outside `days`, which has 12 elements".
    pub message: String,
    /// What leads to it.
    pub course: Course,
    /// The input that triggers it. Its outcome holds only the calls made on the way.
    pub test: Test,
    /// The seeds that end in this fault.
    pub seeds: Vec<usize>,
    /// Set if it is an error only as far as this exploration has seen.
    pub claim: Option<Claim>,
    /// Equal for the faults of one mistake that shows in many places: the habit of `byte << 24`, or a block that was not cleared.
    pub cause: Option<u64>,
    /// A condition on the parameters alone that rules out the inputs found, if there is a short one.
    pub guard: Option<String>,
    /// The note that would settle the guess which it rests on, such as `size buffer = n`.
    pub note: Option<String>,
    /// A pointer input that has to be null for it, and that only another part may test for null.
    pub null_input: Option<Name>,
}

impl Fault {
    /// Leaves the first alarm of each cause as it is, and makes hints of the rest.
    pub fn tell_each_cause_once(faults: &mut [Self]) {
        let mut told = BTreeSet::new();
        for fault in faults.iter_mut().filter(|it| it.severity > Severity::Hint) {
            if fault.cause.is_some_and(|cause| !told.insert(cause)) {
                (fault.severity, fault.claim) = (Severity::Hint, None);
            }
        }
    }
}

/// What the code allows of its pointer inputs, by their objects, beyond being separate objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relations {
    /// The code tests them for null. Each comes with its name.
    pub may_be_null: BTreeMap<Input, Name>,
    /// The code compares them for equality.
    pub may_be_equal: BTreeSet<(Input, Input)>,
    /// The code orders or subtracts them.
    pub share_object: BTreeSet<(Input, Input)>,
    /// Each of those that was placed in the other's object, with that, in the order in which it happened.
    pub placed: Vec<(Input, Input)>,
    /// The positions of the parameters whose guessed length left no path.
    pub has_no_length: BTreeSet<usize>,
}

impl Relations {
    /// Allows what the others do too.
    pub fn absorb(&mut self, mut other: Self) {
        self.may_be_null.append(&mut other.may_be_null);
        self.may_be_equal.append(&mut other.may_be_equal);
        self.share_object.append(&mut other.share_object);
        other.placed.retain(|pair| !self.placed.contains(pair));
        self.placed.append(&mut other.placed);
        self.has_no_length.append(&mut other.has_no_length);
    }

    /// The same, but that only the pointers which some of these seeds relate are taken to share an object.
    pub fn for_seeds(&self, seeds: &[Seed]) -> Self {
        let inputs = seeds.iter().flat_map(|seed| &seed.0).flat_map(|given| &given.input);
        let pair = |input: &Input| {
            if let Route::Distance(one, other) = input.route() {
                Some(ordered(one.clone(), other.clone()))
            } else {
                None
            }
        };
        let related: BTreeSet<_> = inputs.filter_map(pair).collect();
        Self { share_object: &self.share_object & &related, ..self.clone() }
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
            placed: self
                .placed
                .iter()
                .map(|(loose, anchor)| (loose.renamed(naming), anchor.renamed(naming)))
                .collect(),
            has_no_length: self.has_no_length.clone(),
        }
    }
}

pub(crate) fn ordered(one: Input, other: Input) -> (Input, Input) {
    if one < other { (one, other) } else { (other, one) }
}
