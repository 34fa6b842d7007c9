//! Two versions of a function, on the same inputs. The earlier one is explored. At the end of each of its
//! paths, the later one is explored under that path's condition, and their outcomes are compared.

mod comparer;
mod contents;
mod events;
mod guesses;
mod hazard;
mod outcomes;
mod overlap;
mod pointers;
mod queries;
mod streams;
mod tally;
mod twins;
mod visit;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use pathlens_flow::Flow;
use pathlens_ir::{BlockId, Name, NodeId, SymbolRef};
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

pub use self::hazard::{Hazard, Hazards};
use self::overlap::Write;
use self::queries::Query;
use self::tally::Tally;
pub use self::tally::differing_share;
use self::twins::Twins;
pub(crate) use self::visit::Visit;
use crate::machine::{Forking, Halt, Machine};
use crate::memory::Memory;
use crate::state::{CallRecord, Contact, State};
use crate::value::{Bits, Calculator, ObjectId};
use crate::{Cut, Datum, Fault, Input, Naming, Path, Request, Seed, Way};

/// Two versions with the same signature.
#[derive(Clone)]
pub struct Pair<'a> {
    /// Its seeds are the ones that are run.
    pub old: Version<'a>,
    /// The later version.
    pub new: Version<'a>,
    /// The blocks of the old version in which the two may part. A path that runs none is the same in both.
    pub partings: &'a [(SymbolRef, BlockId)],
    /// The old version's data that does not start as its counterpart does.
    pub changed_data: &'a FxHashSet<SymbolRef>,
    /// The old version's assertions that the new one lacks, by their function's key.
    pub dropped_claims: &'a [(Name, NodeId)],
    /// Which inputs are compared, and how.
    pub premises: Premises<'a>,
}

/// One of a [`Pair`].
#[derive(Clone)]
pub struct Version<'a> {
    /// The function, and its budget.
    pub request: Request<'a>,
    /// What its inputs are in the other version.
    pub naming: &'a dyn Naming,
    /// The facts about its program.
    pub flow: &'a Flow<'a>,
    /// Globals that are known to be written before they are read, beyond those that `flow` knows of.
    pub scratch: &'a [SymbolRef],
}

/// By default, pointers lead to separate objects, and calls leave alone all but what they are pointed to.
#[derive(Clone, Default)]
pub struct Premises<'a> {
    /// When the function is called.
    pub start: Start,
    /// Two pointers that are to lead into one object.
    pub merge: Option<Merge>,
    /// What else may happen.
    pub hazards: Hazards<'a>,
    /// Whether to get far into loops before trying every way through their first rounds.
    pub goes_deep: bool,
    /// Whether untyped memory is an input byte by byte, which is slower.
    pub splits_bytes: bool,
}

/// The state that a call finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// Any, as far as both versions have it. A static that only one has is at its initial value.
    #[default]
    Anytime,
    /// Every global is as the program's start left it.
    StartUp,
    /// Any, but that each scalar whose initial value was edited still has that.
    BeforeAnyWrite,
    /// What one call with the same arguments leaves.
    SecondCall,
}

/// A pointer input that points into a parameter's object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The object that it would otherwise lead to, in the new version.
    pub loose: Input,
    /// The position of the parameter.
    pub anchor: usize,
    /// In bytes.
    pub offset: i64,
}

/// An input on which the versions differ. Both have been run on it.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The path that it follows in the old version.
    pub before: Path,
    /// Its path in the new version, or the fault that it runs into.
    pub after: Result<Path, Box<Fault>>,
    /// The first part of the outcome that differs, as a noun phrase.
    pub subject: String,
    /// What that was and is, if it is a number.
    pub values: Option<[Datum; 2]>,
    /// When the call is made.
    pub start: Start,
    /// The inputs that the new version has other names for: the old name, and the new.
    pub renamed: Vec<(Name, Name)>,
}

/// What came of a comparison.
#[derive(Debug, Default)]
pub struct Contrast {
    /// The differences that a run has shown.
    pub witnesses: Vec<Witness>,
    /// The seeds that a replay took to the end, each with whether it gave the same outcome.
    rulings: Vec<(usize, bool)>,
    /// Set if every path that the search found was compared, and none differs. `cuts` says which it did not find.
    pub agreement: Option<Agreement>,
    /// Those of the old version, then those of the new.
    pub cuts: [Vec<Cut>; 2],
    /// Differences that could be neither shown nor ruled out, as clauses.
    pub doubts: BTreeSet<String>,
    /// Under [`Hazards::AllBut`], those that the first difference may be due to.
    pub suspects: BTreeSet<Hazard>,
    /// All that any path ran into.
    pub met: BTreeSet<Hazard>,
    /// What the compared paths ran, in each version.
    pub coverage: [Coverage; 2],
    /// Whether a path uses memory or makes a call that a hazard could bear on.
    pub is_exposed: bool,
    /// Whether a path writes through a pointer input, or frees one.
    pub writes_inputs: bool,
    /// Whether a path writes a static that the other version lacks.
    pub has_own_state: bool,
    /// Whether a doubt may be due to untyped memory that the versions read in different pieces.
    pub wants_bytes_split: bool,
}

/// The evidence for a proof. Only a comparison makes one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Agreement {
    /// How many paths of the old version were compared.
    pub paths: usize,
}

/// The code that some paths ran, with each function named by its key.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The blocks that ran.
    pub blocks: FxHashSet<(Name, BlockId)>,
    /// The ways that were taken at each branch site.
    pub ways: FxHashSet<(Name, NodeId, Way)>,
}

/// Compares the versions over all inputs that reach a parting, and stops at the first witness or suspect.
pub fn contrast(pair: &Pair, cache: &Arc<Cache>) -> Contrast {
    Twins::new(pair, cache, Forking::Eager).map(Twins::run).unwrap_or_default()
}

/// Runs both versions on the seeds, with no solver, and gives those on which they differ.
pub fn replay_both(pair: &Pair) -> Vec<Witness> {
    replay(pair, true).witnesses
}

/// The same, but it only says for each seed that it takes to the end whether the outcomes agree.
pub fn rule_on(pair: &Pair) -> Vec<(usize, bool)> {
    replay(pair, false).rulings
}

fn replay(pair: &Pair, describes: bool) -> Contrast {
    let mut pair = pair.clone();
    let renamed: Vec<Seed> =
        pair.old.request.seeds.iter().map(|seed| seed.renamed(pair.old.naming)).collect();
    pair.new.request.seeds = &renamed;
    let twins = Twins::new(&pair, &Arc::default(), Forking::Never).filter(|_| !renamed.is_empty());
    twins.map(|twins| twins.describing(describes).run()).unwrap_or_default()
}

/// One machine's part in a comparison.
pub(crate) struct Twin<'p> {
    pub pair: &'p Pair<'p>,
    is_later: bool,
    /// Whether paths that cannot reach the focus are dropped.
    keeps_to_focus: bool,
    /// The inputs for which the earlier version leaks on the path at hand.
    leaks: Bits,
    /// Set in the later version, if the inputs that differ are to be counted.
    tally: Option<Tally>,
    /// Hazards under which the later version faults.
    suspects: Vec<Hazard>,
}

/// What a path has done that only a comparison asks about.
#[derive(Clone, Default)]
pub(crate) struct History {
    /// The locals and allocations whose addresses the outside may have kept.
    pub kept: Vec<ObjectId>,
    /// Memory as the constructors left it.
    pub started: Option<Rc<Memory>>,
    /// The writes that another pointer could see, oldest first.
    writes: Vec<Write>,
    /// How many writes there were: to any memory, and to what is not local.
    stores: [u32; 2],
    /// The objects that a copy needs to be apart.
    disjoint: Vec<[ObjectId; 2]>,
    queries: Vec<Query>,
    /// Those that the earlier version made on the same input.
    earlier_queries: Vec<Query>,
    /// Those that took effect, and that belong to no object.
    hazards: Vec<Hazard>,
    has_failed_a_claim: bool,
}

impl<'p> Twin<'p> {
    pub(crate) fn own(&self) -> &'p Version<'p> {
        if self.is_later { &self.pair.new } else { &self.pair.old }
    }

    pub(crate) fn other(&self) -> &'p Version<'p> {
        if self.is_later { &self.pair.old } else { &self.pair.new }
    }

    /// The same function or data in the other version.
    fn counterpart(&self, at: SymbolRef) -> Option<SymbolRef> {
        let own = self.own();
        self.other().request.program.find(&own.naming.symbol(own.request.program.key(at)))
    }

    fn in_new_version(&self, input: &Input) -> Input {
        if self.is_later { input.clone() } else { input.renamed(self.pair.old.naming) }
    }
}

impl<'p> Machine<'p> {
    /// Its faults are no differences, so it only avoids them.
    pub(crate) fn is_earlier_twin(&self) -> bool {
        self.twin.as_ref().is_some_and(|twin| !twin.is_later)
    }

    pub(crate) fn is_later_twin(&self) -> bool {
        self.twin.as_ref().is_some_and(|twin| twin.is_later)
    }

    pub(crate) fn start(&self) -> Start {
        self.twin.as_ref().map_or(Start::Anytime, |twin| twin.pair.premises.start)
    }

    pub(crate) fn is_at_start_up(&self) -> bool {
        self.is_main() || self.start() == Start::StartUp
    }

    /// Returning from `main` is `exit`, and nobody takes the first of two calls' results.
    pub(crate) fn ignores_leaks(&self) -> bool {
        self.twin.is_some() && (self.is_main() || self.start() == Start::SecondCall)
    }

    /// Whether a path has not met the edit, and no longer can.
    pub(crate) fn is_beyond_the_edit(&self, state: &State<'p>) -> bool {
        self.twin.as_ref().is_some_and(|twin| twin.keeps_to_focus)
            && !state.has_passed_focus
            && (state.frame.stack())
                .all(|frame| self.codes[frame.code].blocks[frame.block.index()].focus_distance.is_none())
    }

    /// The inputs for which a leak is to be reported. In a comparison, those for which only the later version has one.
    pub(crate) fn unshared_leak(&mut self, trigger: Bits) -> Bits {
        let Some(twin) = &mut self.twin else { return trigger };
        if twin.is_later {
            let was_clean = self.terms.negate(twin.leaks);
            return self.terms.both(trigger, was_clean);
        }
        twin.leaks = self.terms.either(twin.leaks, trigger);
        Bits::FALSE
    }

    /// Whether the earlier version is failing an assertion that the edit removed. That is an outcome, and no fault.
    pub(crate) fn is_dropped_claim(&self, state: &State<'p>) -> bool {
        let claim = || {
            let function = self.trails.context(state.frame.context).function.clone();
            (function, state.frame.function.source.node_of(state.frame.origin()))
        };
        self.twin.as_ref().is_some_and(|twin| !twin.is_later && twin.pair.dropped_claims.contains(&claim()))
    }

    pub(crate) fn end_at_claim(&mut self, state: &mut State<'p>) -> Halt {
        let abort = CallRecord {
            kind: Contact::Call,
            subject: Input::outside("abort"),
            callee: "abort".into(),
            signature: self.program.type_of(self.entry),
            arguments: vec![],
            answers: vec![],
            visit: None,
        };
        let world = state.world_mut();
        world.calls.push(abort.into());
        world.history.has_failed_a_claim = true;
        Halt::Exited(None)
    }
}
