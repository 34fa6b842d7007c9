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
    let faults = FaultKind::ALL.map(|kind| (kind.name(), "warning", describe(kind)));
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

fn describe(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::DivisionByZero => "An integer is divided by zero.",
        FaultKind::SignedOverflow => "Signed arithmetic overflows.",
        FaultKind::InvalidShift => "A shift is undefined for its operands.",
        FaultKind::OutOfBounds => "Memory is accessed outside its object.",
        FaultKind::NullDereference => "A null pointer is dereferenced.",
        FaultKind::UseAfterFree => {
            "Memory is used after it was freed, or after its scope ended, or a file after it was closed."
        }
        FaultKind::DoubleFree => "Memory is freed twice, or a file is closed twice.",
        FaultKind::InvalidFree => "What is freed is not the start of an allocation.",
        FaultKind::UninitializedRead => "A value is read before it is set.",
        FaultKind::MemoryLeak => "The last pointer to an allocation is lost.",
        FaultKind::OverlappingCopy => "Bytes are copied onto themselves, where only `memmove` may do that.",
        FaultKind::DanglingPointer => "The address of a local outlives the call.",
        FaultKind::ResourceLeak => "A stream or a descriptor is lost while it is open.",
        FaultKind::AssertionFailure => "An assertion fails.",
    }
}
