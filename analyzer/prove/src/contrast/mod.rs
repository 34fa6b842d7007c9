//! Two versions of a function, on the same inputs. The earlier one is explored. At the end of each of its
//! paths, the later one is explored under that path's condition, and their outcomes are compared.

mod carry;
mod comparer;
mod contents;
mod coverage;
mod events;
mod objects;
mod onlookers;
mod outcomes;
mod pointers;
mod streams;
mod tally;
mod twin;
mod twins;
mod witness;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use pathlens_exec::hazard::{Hazard, Hazards};
use pathlens_exec::machine::Forking;
pub(crate) use pathlens_exec::machine::{Merge, Premises, Start};
use pathlens_flow::Flow;
use pathlens_ir::{BlockId, Name, NodeId, SymbolRef};
use pathlens_search::{Cut, CutReason, Datum, Fault, Naming, Path, Request, Seed, Test};
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::coverage::Coverage;
pub(crate) use self::tally::differing_share;
use self::twins::Twins;

/// Two versions with the same signature.
#[derive(Clone)]
pub(crate) struct Pair<'a> {
    /// Its seeds are the ones that are run.
    pub old: Version<'a>,
    pub new: Version<'a>,
    /// The blocks of the old version in which the two may part. A path that runs none is the same in both.
    pub partings: &'a [(SymbolRef, BlockId)],
    /// The old version's data that does not start as its counterpart does.
    pub changed_data: &'a FxHashSet<SymbolRef>,
    /// The old version's assertions that the new one lacks, by their function's key.
    pub dropped_claims: &'a [(Name, NodeId)],
    /// Which inputs are compared, and how.
    pub premises: Premises<'a>,
    /// The least part of the outcome that is compared.
    pub least: Part,
}

/// A part of an outcome, from the one that matters most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    /// Whether it faults.
    Fault,
    /// How it ends, and with what.
    Result,
    /// What it leaves in memory.
    Write,
    /// What it asks of the outside.
    Call,
}

/// One of a [`Pair`].
#[derive(Clone)]
pub(crate) struct Version<'a> {
    pub request: Request<'a>,
    /// What its inputs are in the other version.
    pub naming: &'a dyn Naming,
    /// The facts about its program.
    pub flow: &'a Flow<'a>,
    /// Globals that are known to be written before they are read, beyond those that `flow` knows of.
    pub scratch: &'a [SymbolRef],
}

/// An input on which the versions differ. Both have been run on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    /// The path that it follows in the old version.
    pub before: Path,
    /// Its path in the new version, or the fault that it runs into.
    pub after: Result<Path, Box<Fault>>,
    /// The first part of the outcome that differs, as a noun phrase.
    pub subject: String,
    /// Which sort of part that is.
    pub part: Part,
    /// The inputs that its values are made of.
    pub sources: Vec<Name>,
    /// For each version, the inputs that some of its decisions last went by, with the hashes of those.
    pub deciders: [Vec<(u64, Vec<Name>)>; 2],
    /// What that was and is, if it is a number.
    pub values: Option<[Datum; 2]>,
    /// When the call is made.
    pub start: Start,
    /// Whether its seeds say all of it, with no overlap or other hazard that the comparison allowed.
    pub is_plain: bool,
    /// The inputs that the new version has other names for: the old name, and the new.
    pub renamed: Vec<(Name, Name)>,
}

impl Witness {
    /// What it is in the new version.
    pub fn new_test(&self) -> &Test {
        self.after.as_ref().map_or_else(|fault| &fault.test, |path| &path.tests[0])
    }

    /// The old version's test, and the new one's.
    pub(crate) fn tests_mut(&mut self) -> [&mut Test; 2] {
        [
            &mut self.before.tests[0],
            self.after.as_mut().map_or_else(|fault| &mut fault.test, |path| &mut path.tests[0]),
        ]
    }

    /// Whether a search made up members or globals for it.
    pub fn needs_invented_state(&self) -> bool {
        self.before.tests[0].has_invented_state() || self.new_test().has_invented_state()
    }
}

/// What came of a comparison.
#[derive(Default)]
pub(crate) struct Contrast {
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
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agreement {
    /// How many paths of the old version were compared.
    pub paths: usize,
}

impl Contrast {
    pub(crate) fn is_whole(&self) -> bool {
        self.cuts.iter().all(Vec::is_empty)
    }

    /// Whether every input up to some size was compared.
    pub(crate) fn has_only_size_cuts(&self) -> bool {
        let mut reasons = self.cuts.iter().flatten().map(|cut| &cut.reason);
        reasons.all(|it| matches!(it, CutReason::InputSize | CutReason::LoopBound | CutReason::Iteration))
    }
}

/// Compares the versions over all inputs that reach a parting, and stops at the first witness or suspect.
pub(crate) fn contrast(pair: &Pair, cache: &Arc<Cache>) -> Contrast {
    Twins::new(pair, cache, Forking::Eager).map(Twins::run).unwrap_or_default()
}

/// Runs both versions on the seeds, with no solver, and gives those on which they differ.
pub(crate) fn replay_both(pair: &Pair) -> Vec<Witness> {
    replay(pair, true).witnesses
}

/// The same, but it only says for each seed that it takes to the end whether the outcomes agree.
pub(crate) fn rule_on(pair: &Pair) -> Vec<(usize, bool)> {
    replay(pair, false).rulings
}

fn replay(pair: &Pair, describes: bool) -> Contrast {
    let mut pair = pair.clone();
    let renamed: Vec<Seed> =
        pair.old.request.seeds.iter().map(|seed| seed.renamed(pair.old.naming)).collect();
    pair.new.request.seeds = &renamed;
    let twins = Twins::new(&pair, &Arc::default(), Forking::Never).filter(|_| !renamed.is_empty());
    let Some(mut twins) = twins else { return Contrast::default() };
    twins.describes = describes;
    twins.run()
}
