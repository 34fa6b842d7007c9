//! Makes a function's report from its findings, with the positions of the present version.

mod behavior;
mod cases;
mod changes;
mod decision_tree;
mod edit;
mod folded_tree;
mod ignored;
mod impossible;
mod marks;
mod places;
mod proof;
mod property;
mod shard;
mod status;
mod walk;
mod ways;
mod when;
mod witness;

use std::sync::Arc;

use pathlens_ir::Program;
use pathlens_search::{Condition, CutReason, Fault, Wording};

use crate::analyzed::Analyzed;
use crate::data::{
    Behavior, Branches, Cause, Change, ChangedPath, Comparison, FaultReport, FunctionReport, NEW_FUNCTION,
    NOT_COMPILED, OldPath, PathMarks, PathReport, PathSource, Paths, Site, Status, Verdict,
};
use crate::example::Example;
use crate::limits::Limits;
use crate::location::Location;
use crate::stowed::Stowed;
pub use cases::last_choice;
pub use changes::{changed, strays};
pub use edit::Edit;
pub use ignored::note_problems;
use places::{Places, places_of};
pub use places::{is_written, written_origins};
pub use shard::mark_owner;
pub use status::status;
pub use walk::{Note, Walk};
pub use ways::{Branch, BranchWay};
pub use when::holding;

/// The reason of a function that was not finished.
pub const CANCELED: &str = "the run was canceled";

/// With no baseline.
pub fn alone(stowed: &Stowed, limits: &Limits) -> FunctionReport {
    let analyzed = &stowed.summary();
    let (places, found) = (places_of(analyzed), analyzed.exploration());
    let (status, reason) = status(analyzed, &found.cuts, limits);
    if status == Status::Bounded {
        // Its lens needs them, and is made on a thread that must not wait.
        cases::groups(stowed);
    }
    let faults = found.faults.iter().zip(&analyzed.findings.fault_examples);
    FunctionReport {
        name: analyzed.program.symbol(analyzed.function).name.to_string(),
        location: places.name(),
        status,
        reason,
        timed_out: found.cuts.iter().any(|cut| cut.reason == CutReason::Timeout),
        assumptions: found.assumptions.clone(),
        branches: Branches { reached: found.branches.reached.len(), total: found.branches.all.len() },
        paths: Paths::of(stowed.clone()),
        comparison: None,
        faults: faults.map(|(found, example)| fault(places, found, example.clone())).collect(),
        impossible: impossible::impossible_sides(analyzed),
        proved: proof::proved_claims(analyzed),
        property: property::of(analyzed, status),
        stats: found.stats,
        analyzed: Some(stowed.clone()),
        shard: None,
        provenance: None,
        baseline: None,
    }
}

/// For a function that no edit reached.
pub fn unchanged(analyzed: &Stowed, limits: &Limits) -> FunctionReport {
    uniform(analyzed, Change::Kept, limits)
}

/// The reason for an edit that no version compiles.
pub fn not_compiled(edit: &Location) -> String {
    format!("{NOT_COMPILED}: an `#if` leaves out the edited code that starts at {}", edit.describe())
}

/// Its faults keep their severity: no input that used to work fails now.
pub fn added(stowed: &Stowed, limits: &Limits) -> FunctionReport {
    let analyzed = &stowed.open();
    let (mut report, places) = (uniform(stowed, Change::New, limits), places_of(analyzed));
    let cause = analyzed.exploration().paths.first().map(|first| Cause {
        change: Change::New,
        site: places.site(places.name(), []),
        is_in_callee: false,
        is_sample: report.status == Status::Bounded,
        paths: (report.paths.list().into_iter())
            .map(|path| ChangedPath {
                condition: Condition::Text(path.condition),
                story: path.example.story(),
            })
            .collect(),
        decisions: places.steps(&first.course.decisions()),
    });
    report.comparison = Some(Comparison {
        behavior: Behavior::unknown(NEW_FUNCTION),
        causes: cause.into_iter().collect(),
        ..Comparison::default()
    });
    report
}

/// `gap` is where it would be in the present version.
pub fn deleted(stowed: &Stowed, gap: Location, limits: &Limits) -> FunctionReport {
    let old = &stowed.open();
    let removed = old_paths(old, 0..old.exploration().paths.len());
    let cause = (!removed.is_empty()).then(|| Cause {
        change: Change::Removed,
        site: Site { location: gap.clone(), anchor: gap },
        is_in_callee: false,
        is_sample: !old.exploration().cuts.is_empty(),
        paths: removed.iter().map(OldPath::as_changed).collect(),
        decisions: vec![],
    });
    let report = alone(stowed, limits);
    FunctionReport {
        status: report.status,
        reason: report.reason,
        assumptions: report.assumptions,
        comparison: Some(Comparison {
            removed,
            deleted: true,
            behavior: Behavior { is_untouched: true, ..Behavior::unknown("deleted function") },
            causes: cause.into_iter().collect(),
            ..Comparison::default()
        }),
        ..FunctionReport::unexplored(&report.name, report.location, String::new())
    }
}

/// Adds what follows from the file's comments, the shard that was asked for, and the build's `flags` that are not followed.
pub fn finish(report: &mut FunctionReport, program: &Program, shard: Option<(u32, u32)>, flags: &[&String]) {
    shard::mark(report, shard);
    ignored::remove_ignored(report, program);
    // The edit that closes a side is told once, as the paths that it removed.
    let removals =
        report.comparison.iter().flat_map(|it| &it.causes).filter(|cause| cause.change == Change::Removed);
    let told: Vec<_> = removals.map(|cause| cause.site.anchor.line()).collect();
    report.impossible.retain(|side| !told.contains(&side.location.line()));

    report.assumptions.extend(flags.iter().map(|flag| format!("the build's `{flag}` makes no difference")));
    if let (Some(flag), Some(Comparison { behavior, .. })) = (flags.first(), &mut report.comparison)
        && !behavior.is_untouched
        && !matches!(behavior.verdict, Verdict::Differs | Verdict::Unknown)
    {
        *behavior = Behavior::unknown(format!("not proved: the build's `{flag}` is not followed"));
    }
}

fn uniform(analyzed: &Stowed, change: Change, limits: &Limits) -> FunctionReport {
    let mut report = alone(analyzed, limits);
    let is_new = Some(change == Change::New);
    report.paths.marks.iter_mut().for_each(|path| (path.change, path.affected) = (Some(change), is_new));
    report.faults.iter_mut().for_each(|fault| fault.is_new = is_new);
    let behavior = Behavior { verdict: Verdict::Same, is_untouched: true, ..Behavior::default() };
    FunctionReport { comparison: Some(Comparison { behavior, ..Comparison::default() }), ..report }
}

impl PathSource for Stowed {
    fn count(&self) -> usize {
        self.findings.path_count
    }

    fn list(&self, marks: &[PathMarks]) -> Vec<PathReport> {
        let analyzed = &self.listing();
        let (findings, paths) = (&analyzed.findings, &analyzed.exploration().paths);
        let report = |(index, (lines, condition)): (usize, _)| PathReport {
            id: findings.analysis.ids[index].clone(),
            condition,
            lines,
            example: findings.shown(index).clone(),
            marks: marks[index].clone(),
        };
        places_of(analyzed)
            .lines(paths)
            .into_iter()
            .zip(self.findings.conditions())
            .enumerate()
            .map(report)
            .collect()
    }
}

fn fault(places: Places, fault: &Fault, example: Arc<Example>) -> FaultReport {
    FaultReport {
        kind: fault.kind,
        site: places.fault_site(&fault.place),
        severity: fault.severity,
        message: fault.message.clone(),
        example,
        seed: fault.test.seed.clone(),
        claim: fault.claim,
        null_input: fault.null_input.clone(),
        is_new: None,
        is_accepted: false,
        guard: fault.guard.clone(),
        note: fault.note.clone(),
        has_invented_state: fault.test.has_invented_state(),
        before: None,
        is_in_callee: fault.place.context.caller.is_some(),
        decisions: places.steps(&fault.course.decisions()),
    }
}

fn old_paths(old: &Analyzed, indexes: impl Iterator<Item = usize>) -> Vec<OldPath> {
    let mut wording = Wording::default();
    let path = |index: usize| OldPath {
        id: old.findings.analysis.ids[index].clone(),
        condition: wording.of(&old.exploration().paths[index].condition),
        example: old.findings.shown(index).clone(),
    };
    indexes.map(path).collect()
}

impl OldPath {
    fn as_changed(&self) -> ChangedPath {
        ChangedPath { condition: Condition::Text(self.condition.clone()), story: self.example.past_story() }
    }
}
