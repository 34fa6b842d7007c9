//! Proves two versions of a function the same, or finds an input on which they differ. It knows the IR and how the
//! versions match, but no source language, no files, and nothing of how a verdict is worded.

mod body;
mod contrast;
mod decide;
mod logic;
mod product;
mod proof;
mod run;
mod share;
mod verdict;

use std::sync::atomic::Ordering;

use pathlens_change::{Analysis, Comparison, Edit, Means, ProgramMatch, Version};
pub use pathlens_exec::machine::Start;

pub use self::contrast::{Agreement, Part, Witness};
pub use self::product::{Obstacle, Snag};
pub use self::proof::{Adaptation, Proofs, proved_claims};
pub use self::share::changed_share;
pub use self::verdict::{Behavior, Evidence, Explanation, Verdict};

/// Of a large caller's effort, the share for its verdict.
const LARGE_CALLER_SHARE: f64 = 0.15;

/// Explores the new version with the old tests as seeds, gives the verdict, and says what became of each path.
///
/// `baseline` is an analysis of `old`, or of any version with its fingerprint. `programs` matches the
/// programs of `old` and `new`. After a cancel, the result means nothing.
/// `on_witness` hears of a difference before a long search for a more real input.
pub fn reanalyze(
    old: Version,
    baseline: &Analysis,
    new: Version,
    programs: &ProgramMatch,
    means: Means,
    proofs: &Proofs,
    on_witness: Option<&dyn Fn(Verdict)>,
) -> (Analysis, Comparison, Verdict) {
    let renames = programs.renames(old.function, new.function);
    let edit = Edit::new([old, new], baseline, programs, &renames, means);
    let effort = means.stop.work.left();
    let found = edit.explore();
    if means.stop.canceled.load(Ordering::Relaxed) {
        return Default::default();
    }
    let share = if edit.is_a_large_caller() { (effort as f64 * LARGE_CALLER_SHARE) as u64 } else { effort };
    // A large caller forgoes the rest.
    means.stop.work.spend(means.stop.work.left().saturating_sub(share));
    let (verdict, rulings) =
        verdict::judge(&proof::Prover { edit: &edit, proofs, effort }, &found, share, on_witness);
    means.stop.work.spend((means.stop.work.left() as f64 * (1.0 - edit.matching_share())) as u64);
    let (analysis, comparison) = edit.classify(found, rulings);
    (analysis, comparison, verdict)
}

/// A verdict with no path listed: runs the old tests on both versions, and then looks for a proof or a witness for a moment.
/// `None` if it finds neither. The arguments are those of [`reanalyze`].
pub fn glance(
    old: Version,
    baseline: &Analysis,
    new: Version,
    programs: &ProgramMatch,
    means: Means,
    (proofs, effort): (&Proofs, u64),
) -> Option<Verdict> {
    let renames = programs.renames(old.function, new.function);
    let edit = Edit::new([old, new], baseline, programs, &renames, means);
    verdict::glance(&proof::Prover { edit: &edit, proofs, effort })
}

/// Asks the prover alone, with no input run. Gives the conditions of the proof, or else where it stopped.
pub fn prove(
    old: Version,
    new: Version,
    programs: &ProgramMatch,
    means: Means,
    proofs: &Proofs,
) -> Result<Vec<String>, Option<Obstacle>> {
    let (renames, baseline) = (programs.renames(old.function, new.function), Analysis::default());
    let edit = Edit::new([old, new], &baseline, programs, &renames, means);
    if edit.partings[0].is_empty() {
        return Ok(vec![]);
    }
    let proof = proof::Prover { edit: &edit, proofs, effort: means.stop.work.left() }.try_fully();
    proof.map(|it| it.conditions).map_err(|it| it.obstacle)
}
