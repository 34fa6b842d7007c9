//! Which of the functions and data that an edit reaches are the same as they were.
//!
//! All are first taken to be, which is sound for recursion too. One that cannot be proved is struck out, and those
//! that mention it are looked at again.

use std::hash::BuildHasher;

use parking_lot::Mutex;
use pathlens_change::{Edit, Side, changed_symbols};
use pathlens_ir::SymbolRef;
use pathlens_search::{Allowance, Stop};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::attempts::Attempts;
use super::signature::is_called_alike;
use crate::logic::Permits;
use crate::product::Depth;

/// What the proof of one callee may cost.
const EFFORT: f64 = 0.2;
const MOST_KEPT: usize = 1 << 16;

/// Whether each callee was proved, and what that cost, by the fingerprints of its versions. Threads may share it.
#[derive(Default)]
pub struct Proofs(Mutex<FxHashMap<Question, (bool, u64)>>);

/// Those fingerprints, and a digest of which callees were not taken to be the same.
type Question = ([u128; 2], u64);

impl Proofs {
    /// The old symbols that may stand for their counterparts, if the function under analysis may.
    pub(super) fn same_symbols(
        &self,
        edit: &Edit,
        depth: Depth,
        is_adapted: bool,
        stop: &Stop,
    ) -> FxHashSet<SymbolRef> {
        let (programs, root) = (edit.programs, edit.version(Side::Old));
        let (old, reach) = (root.program, root.reach());
        let (changed, counterpart) =
            (changed_symbols(programs, &reach), |at| programs.counterpart(Side::Old, old.key(at)));
        let is_callable = |at: SymbolRef| {
            old.function(at).is_none()
                || counterpart(at).is_some_and(|to| is_called_alike(programs, [at, to]))
        };
        let mut same: FxHashSet<_> =
            reach.iter().copied().filter(|at| !changed.contains(at) && is_callable(*at)).collect();
        if is_adapted {
            same.remove(&root.function);
        }
        let parted: FxHashSet<_> = edit.partings[0].iter().map(|(at, _)| *at).collect();
        let had_verdict = |at, is_proved| edit.means.hindsight.proofs.contains(&(at, is_proved));
        let mut attempted = FxHashMap::default();
        loop {
            let count = same.len();
            for &at in reach.iter().rev().filter(|at| **at != root.function) {
                let is_kept = match counterpart(at) {
                    _ if !same.contains(&at) => continue,
                    Some(to) if parted.contains(&at) && had_verdict(to, false) => false,
                    Some(to) if parted.contains(&at) => {
                        // One proof with a solver then serves all its callers.
                        let depth = if had_verdict(to, true) { Depth::Relations } else { depth };
                        let unlike: Vec<_> = old
                            .closure(at)
                            .into_iter()
                            .filter(|it| !same.contains(it))
                            .map(|it| old.key(it))
                            .collect();
                        let premises = FxBuildHasher.hash_one((unlike, depth as u8));
                        let attempts = Attempts {
                            programs,
                            functions: [at, to],
                            same: &same,
                            adaptation: None,
                            trusts_notes: false,
                            cache: edit.means.cache,
                            stop,
                        };
                        *attempted
                            .entry((at, premises))
                            .or_insert_with(|| self.proves(attempts, depth, premises))
                    }
                    _ => old.distinct_references(at).iter().all(|it| same.contains(it)),
                };
                if !is_kept {
                    same.remove(&at);
                }
            }
            if same.len() == count {
                return same;
            }
        }
    }

    /// A proof has an effort of its own, and is charged in full when it is recalled, so a result never depends on what is kept.
    fn proves(&self, attempts: Attempts, depth: Depth, premises: u64) -> bool {
        let (stop, known) = (attempts.stop, || self.0.lock());
        if stop.reason().is_some() {
            return false;
        }
        let key = (
            [Side::Old, Side::New]
                .map(|side| attempts.programs.program(side).fingerprint(attempts.functions[side as usize])),
            premises,
        );
        let recalled = known().get(&key).copied();
        let (is_proved, cost) = recalled.unwrap_or_else(|| {
            let own = Stop { work: Allowance::of(EFFORT), ..stop.clone() };
            let (whole, attempts) = (own.work.left(), Attempts { stop: &own, ..attempts });
            let serves = |depth| attempts.prove(depth, Permits::None).is_ok();
            let is_proved = serves(Depth::Terms) || (depth > Depth::Terms && serves(depth));
            let result = (is_proved, whole - own.work.left());
            if stop.reason().is_none() {
                let mut known = known();
                if known.len() >= MOST_KEPT {
                    known.clear();
                }
                known.insert(key, result);
            }
            result
        });
        stop.work.spend(cost);
        is_proved
    }
}
