//! Two versions of a function, on the same inputs. The earlier one is explored. At the end of each of its
//! paths, the later one is explored under that path's condition, and their outcomes are compared.

mod exposed;
mod item;
mod outcomes;
mod tally;
mod twins;

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_ir::{BlockId, Name, NodeId, SymbolRef};
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

use self::tally::Tally;
pub use self::tally::differing_share;
use self::twins::Twins;
use crate::machine::{Forking, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator};
use crate::{Cut, Fault, Path, Request, Seed, Way};

/// Two versions with the same signature.
#[derive(Clone)]
pub struct Pair<'a> {
    /// Its seeds are the ones that are run.
    pub old: Request<'a>,
    /// The later version.
    pub new: Request<'a>,
    /// What an expression over the old version's inputs is in the new.
    pub to_new: &'a dyn Fn(&str) -> String,
    /// The reverse of `to_new`.
    pub to_old: &'a dyn Fn(&str) -> String,
    /// The blocks of the old version in which the two may part. A path that runs none is the same in both.
    pub partings: &'a [(SymbolRef, BlockId)],
    /// Whether to try the inputs in which pointer parameters of one type are one object, and no others.
    pub aliases_parameters: bool,
    /// Whether to get far into loops before trying every way through their first rounds.
    pub goes_deep: bool,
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
}

/// What came of a comparison. With no witness, cut or doubt, the versions are the same.
#[derive(Debug, Default)]
pub struct Contrast {
    /// The differences that a run has shown.
    pub witnesses: Vec<Witness>,
    /// Those of the old version, then those of the new.
    pub cuts: [Vec<Cut>; 2],
    /// Differences that could be neither shown nor ruled out, as clauses.
    pub doubts: BTreeSet<String>,
    /// What the compared paths ran, in each version.
    pub coverage: [Coverage; 2],
    /// Whether it could matter if two pointer parameters were one object.
    pub may_need_aliases: bool,
}

/// The code that some paths ran, with each function named by its key.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The blocks that ran.
    pub blocks: FxHashSet<(Name, BlockId)>,
    /// The ways that were taken at each branch site.
    pub ways: FxHashSet<(Name, NodeId, Way)>,
}

/// Compares the versions over all inputs that reach a parting, and stops at the first witness.
pub fn contrast(pair: &Pair, cache: &Arc<Cache>) -> Contrast {
    Twins::new(pair, cache, Forking::Eager).map(Twins::run).unwrap_or_default()
}

/// Runs both versions on the seeds, with no solver, and gives those on which they differ.
pub fn replay_both(pair: &Pair) -> Vec<Witness> {
    let mut pair = pair.clone();
    let renamed: Vec<Seed> = pair.old.seeds.iter().map(|seed| renamed(seed, pair.to_new)).collect();
    pair.new.seeds = &renamed;
    let twins = Twins::new(&pair, &Arc::default(), Forking::Never);
    twins.map(|twins| twins.run().witnesses).unwrap_or_default()
}

fn renamed(seed: &Seed, rename: &dyn Fn(&str) -> String) -> Seed {
    Seed(seed.0.iter().map(|(name, value)| (variable_name(name, rename).into(), value.clone())).collect())
}

/// The variable for whether two pointers are equal has their names in order.
fn variable_name(name: &str, rename: &dyn Fn(&str) -> String) -> String {
    let name = rename(name);
    match name.split_once(" == ") {
        Some((left, right)) if right < left && right != "NULL" && !right.contains([' ', '&']) => {
            format!("{right} == {left}")
        }
        _ => name,
    }
}

/// One machine's part in a comparison.
pub(crate) struct Twin {
    is_later: bool,
    /// Whether paths that cannot reach the focus are dropped.
    keeps_to_focus: bool,
    /// Globals that the other version writes, and that are therefore inputs here too.
    pub written: FxHashSet<SymbolRef>,
    /// The inputs for which the earlier version leaks on the path at hand.
    leaks: Bits,
    /// Set in the later version, if the inputs that differ are to be counted.
    tally: Option<Tally>,
}

impl<'p> Machine<'p> {
    /// Its faults are no differences, so it only avoids them.
    pub(crate) fn is_earlier_twin(&self) -> bool {
        self.twin.as_ref().is_some_and(|twin| !twin.is_later)
    }

    pub(crate) fn is_later_twin(&self) -> bool {
        self.twin.as_ref().is_some_and(|twin| twin.is_later)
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
}
