//! A rule for each diagnostic code, and for the verdicts that are no diagnostic.

use pathlens_report::{BEHAVIOR_CHANGED, FaultKind, IMPOSSIBLE_BRANCH};

pub(super) const SYNTAX_ERROR: &str = "syntax-error";
pub(super) const SOURCE_WARNING: &str = "source-warning";
pub(super) const SAME_UNLESS: &str = "behavior-same-unless";
pub(super) const UNPROVED: &str = "behavior-unproved";

pub(super) struct Rule {
    pub(super) id: &'static str,
    pub(super) level: &'static str,
    pub(super) description: &'static str,
}

pub(super) fn rules() -> Vec<Rule> {
    let faults = FaultKind::ALL.map(|kind| (kind.name(), "warning", kind.summary()));
    let others = [
        (BEHAVIOR_CHANGED, "warning", "Some input gives another outcome than before the change."),
        ("new-path", "note", "The change added a path."),
        ("invalid-path", "note", "A path's old test now goes another way, or gives another outcome."),
        ("removed-path", "note", "The change removed a path, or made it impossible."),
        (IMPOSSIBLE_BRANCH, "note", "No input takes this side of a branch."),
        (SYNTAX_ERROR, "error", "The code does not compile, and so is not analyzed."),
        (SOURCE_WARNING, "warning", "Something in the source or its settings limits the analysis."),
        (
            SAME_UNLESS,
            "note",
            "The change keeps the function's behavior, apart from the cases that are named.",
        ),
        (UNPROVED, "note", "The change was shown neither to keep the function's behavior nor to alter it."),
    ];
    faults.into_iter().chain(others).map(|(id, level, description)| Rule { id, level, description }).collect()
}
