//! What a save's earlier comparisons spare a later one.

use pathlens_ir::{Program, SymbolRef};
use pathlens_search::Seed;
use rustc_hash::FxHashSet;

use crate::{Edit, Location, Side};

/// It only says where a search is in vain, and where to start one. Functions are those of the new version.
#[derive(Default)]
pub struct Hindsight {
    /// Inputs on which the function under analysis was seen to differ, in the old version's terms.
    pub clues: Vec<Seed>,
    /// The functions that have had a verdict, and whether that is a proof.
    pub proofs: Vec<(SymbolRef, bool)>,
    /// Those in which no input came to some part of the edit.
    pub dead_ends: Vec<(SymbolRef, Location)>,
}

impl Hindsight {
    pub(crate) const NONE: &Self = &Self { clues: vec![], proofs: vec![], dead_ends: vec![] };
}

impl Edit<'_> {
    /// A part of the edit, if every way to any of it leads through a callee in which no input got there.
    pub fn behind_dead_ends(&self) -> Option<&Location> {
        let (new, dead_ends) = (self.version(Side::New), &self.means.hindsight.dead_ends);
        let (mut pending, mut seen, mut place) = (vec![new.function], FxHashSet::default(), None);
        while let Some(at) = pending.pop() {
            if let Some((_, unreached)) = dead_ends.iter().find(|(callee, _)| *callee == at) {
                place.get_or_insert(unreached);
            } else if self.partings[1].iter().any(|(function, _)| *function == at) {
                return None;
            } else {
                pending.extend(steps(new.program, at).into_iter().filter(|it| seen.insert(*it)));
            }
        }
        place
    }
}

/// Its callees, or all that it mentions if it is data or calls through a pointer.
fn steps(program: &Program, at: SymbolRef) -> Vec<SymbolRef> {
    let callees =
        program.function(at).and_then(|_| program.calls(at).map(|it| program.callee(at, it)).collect());
    callees.unwrap_or_else(|| program.distinct_references(at).to_vec())
}
