//! Proves that a function behaves as it did for every input, from its callees up.

mod attempts;
mod callees;
mod claims;
mod entry;
mod signature;

use std::collections::BTreeSet;

use pathlens_change::{Edit, Side, Version};
use pathlens_search::{Allowance, Stop};

use self::attempts::Attempts;
pub use self::callees::Proofs;
pub(crate) use self::claims::open_claims;
pub use self::claims::proved_claims;
pub use self::signature::Adaptation;
use crate::logic::Permits;
use crate::product::{Depth, Obstacle};

/// Of a function's effort, for the try with no solver and again for that with one. The first seldom needs a hundredth.
const SHARE: f64 = 0.4;
/// Of that, for a large caller. It is proved only where it soon turns out not to run the edit.
const LARGE_CALLER_SHARE: f64 = 0.04;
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

/// It has work of its own, so that a function with endless paths leaves it some, and the other way round.
pub(crate) struct Prover<'a> {
    pub(crate) edit: &'a Edit<'a>,
    pub(crate) proofs: &'a Proofs,
    /// The work that the function was allowed.
    pub(crate) effort: u64,
}

impl Prover<'_> {
    /// With no solver. Most edits end here.
    pub(crate) fn glance(&self) -> Option<Proof> {
        self.prove(Depth::Terms).ok()
    }

    pub(crate) fn solve(&self) -> Result<Proof, Failure> {
        if self.effort == 0 { Err(Failure::default()) } else { self.prove(Depth::Relations) }
    }

    pub(crate) fn try_fully(&self) -> Result<Proof, Failure> {
        self.glance().map_or_else(|| self.solve(), Ok)
    }

    fn prove(&self, depth: Depth) -> Result<Proof, Failure> {
        let mut proof = prove_to(depth, self.edit, self.proofs, &self.stop())?;
        let (layout, new) = (self.edit.programs.in_one_layout(), self.edit.version(Side::New).function);
        for member in layout.into_iter().flat_map(|it| it.widened(new)) {
            let adaptation = proof.adaptation.get_or_insert_default();
            adaptation.widened.push((member.name.to_string(), member.old_type.clone()));
            adaptation.unsigned.extend(member.has_lost_sign.then(|| member.name.to_string()));
        }
        let unsigned = proof.adaptation.iter().flat_map(|it| &it.unsigned);
        proof.conditions.extend(unsigned.map(|name| format!("`{name}` was negative")));
        Ok(proof)
    }

    fn stop(&self) -> Stop {
        let work = Allowance::default().with_left((self.effort as f64 * SHARE) as u64);
        Stop { work, ..self.edit.means.stop.clone() }
    }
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
    let share = if edit.is_a_large_caller() { LARGE_CALLER_SHARE } else { 1.0 };
    let (trusts_notes, stop) = (!is_recursive(old), &stop.after_share(share));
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
