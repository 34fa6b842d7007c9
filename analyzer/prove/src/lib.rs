//! Proves two versions of a function the same, or finds an input on which they differ. It knows the IR and how the
//! versions match, but no source language, no files, and nothing of how a verdict is worded.

mod contrast;
mod share;
mod verdict;

use std::sync::atomic::Ordering;

use pathlens_change::{Analysis, Comparison, Edit, Means, ProgramMatch, Version};
pub use pathlens_exec::machine::Start;

pub use self::contrast::{Agreement, Witness};
pub use self::share::changed_share;
pub use self::verdict::{Behavior, Evidence, Verdict};

/// Explores the new version with the old tests as seeds, gives the verdict, and says what became of each path.
///
/// `baseline` is an analysis of `old`, or of any version with its fingerprint. `programs` matches the
/// programs of `old` and `new`. After a cancel, the result means nothing.
pub fn reanalyze(
    old: Version,
    baseline: &Analysis,
    new: Version,
    programs: &ProgramMatch,
    means: Means,
) -> (Analysis, Comparison, Verdict) {
    let renames = programs.renames(old.function, new.function);
    let edit = Edit::new([old, new], baseline, programs, &renames, means);
    let found = edit.explore();
    if means.stop.canceled.load(Ordering::Relaxed) {
        return Default::default();
    }
    let (verdict, rulings) = verdict::judge(&edit, &found);
    let (analysis, comparison) = edit.classify(found, rulings);
    (analysis, comparison, verdict)
}
