//! Proves that a function behaves as it did for every input, from its callees up.

mod attempts;
mod callees;
mod claims;
mod entry;
mod signature;

use std::collections::BTreeSet;

use pathlens_change::{Edit, Side, Version};
use pathlens_search::Stop;

use self::attempts::Attempts;
pub use self::callees::Proofs;
pub use self::claims::proved_claims;
pub use self::signature::Adaptation;
use crate::logic::Permits;
use crate::product::{Depth, Obstacle};

/// A proof with more conditions says too little to be one.
const MOST_CONDITIONS: usize = 8;

/// What a proof needs.
pub(crate) struct Proof {
    /// The cases that it leaves out.
    pub(crate) conditions: Vec<String>,
    /// How the arguments of a changed signature were taken.
    pub(crate) adaptation: Option<Adaptation>,
}

/// Why there is none.
#[derive(Clone, Default)]
pub(crate) struct Failure {
    pub(crate) obstacle: Option<Obstacle>,
    /// Counts at which the versions may part.
    pub(crate) leads: Vec<u64>,
}

/// With no solver. Most edits end here.
pub(crate) fn prove_at_a_glance(edit: &Edit, proofs: &Proofs, stop: &Stop) -> Option<Proof> {
    prove_to(Depth::Terms, edit, proofs, stop).ok()
}

pub(crate) fn prove(edit: &Edit, proofs: &Proofs, stop: &Stop) -> Result<Proof, Failure> {
    prove_to(Depth::Relations, edit, proofs, stop)
}

fn prove_to(depth: Depth, edit: &Edit, proofs: &Proofs, stop: &Stop) -> Result<Proof, Failure> {
    let functions = [Side::Old, Side::New].map(|side| edit.version(side).function);
    let adaptations = signature::adaptations(edit.programs, functions);
    let Some(first) = adaptations.first() else { return Err(Failure::default()) };
    let same = proofs.same_symbols(edit, depth, first.is_some(), stop);
    let old = edit.version(Side::Old);
    let is_parted = edit.partings[0].iter().any(|(at, _)| *at == old.function);
    if first.is_none()
        && !is_parted
        && old.program.distinct_references(old.function).iter().all(|it| same.contains(it))
    {
        return Ok(Proof { conditions: vec![], adaptation: None });
    }
    let trusts_notes = !is_recursive(old);
    let mut failure = None;
    for adaptation in adaptations {
        let attempts = Attempts {
            programs: edit.programs,
            functions,
            same: &same,
            adaptation: adaptation.as_ref(),
            trusts_notes,
            cache: edit.means.cache,
            stop,
        };
        let permits = if depth == Depth::Terms { Permits::None } else { Permits::All };
        match attempts.prove(depth, permits) {
            Ok((plan, mut assumed)) => {
                let mut needed = BTreeSet::new();
                // Most need none, and one try tells.
                if assumed.len() > 1 && attempts.again(plan, BTreeSet::new()).is_some() {
                    assumed.clear();
                }
                while let Some(doubted) = assumed.pop_last() {
                    match attempts.again(plan, &needed | &assumed) {
                        Some(used) => assumed.retain(|it| used.contains(it)),
                        None => drop(needed.insert(doubted)),
                    }
                }
                if needed.len() <= MOST_CONDITIONS {
                    return Ok(Proof { conditions: needed.into_iter().map(|it| it.0).collect(), adaptation });
                }
            }
            Err(found) => drop(failure.get_or_insert(found)),
        }
    }
    Err(failure.unwrap_or_default())
}

/// The user's notes bind only the first call of such a function.
fn is_recursive(version: Version) -> bool {
    version.reach().iter().any(|at| version.program.distinct_references(*at).contains(&version.function))
}
