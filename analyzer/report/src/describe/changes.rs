//! The report on a function that an edit reached: each path's change, grouped by what explains it.

use std::sync::Arc;

use pathlens_change::{Analysis, Location, LostPath, OldTest, PathChange, Renames};
use pathlens_search::{Path, Seed, Test};

use super::behavior::{add_breakages, behavior, fixed};
use super::edit::Edit;
use super::{alone, old_paths, places_of};
use crate::data::{Cause, Change, ChangedPath, Comparison, FunctionReport, Severity, Step};
use crate::example::Example;
use crate::limits::Limits;
use crate::stowed::Stowed;

/// For how many old tests that left their path it is told what they do now.
const MAX_REPLAYS: usize = 32;

/// One changed path, on its way into a [`Cause`].
struct Entry<'a> {
    change: Change,
    cause: &'a Location,
    /// Among the new version's paths, or for a removed one the old's.
    index: usize,
    has_other_outcome: bool,
    path: ChangedPath,
}

impl Entry<'_> {
    /// Lower tells more: a change of outcome, and then the simpler input.
    fn rank(&self) -> (bool, usize) {
        (!self.has_other_outcome, self.path.story.len())
    }
}

/// `old` and `new` are those of the edit.
pub fn changed(edit: &Edit, [old, new]: &[Stowed; 2], limits: &Limits) -> FunctionReport {
    let mut report = FunctionReport { baseline: Some(old.clone()), ..alone(new, limits) };
    for (fault, is_new) in report.faults.iter_mut().zip(&edit.comparison.is_fault_new) {
        fault.is_new = Some(*is_new);
        if *is_new && edit.answers_for(fault) {
            fault.severity = fault.severity.max(Severity::Warning);
        }
    }

    add_breakages(edit, &mut report.faults);

    let (mut entries, mut replays_left) = (vec![], MAX_REPLAYS);
    for (index, (path, changed)) in report.paths.marks.iter_mut().zip(&edit.comparison.paths).enumerate() {
        let change = change_of(changed);
        (path.change, path.affected) = (Some(change), Some(changed.is_affected));
        path.before = changed.before.as_ref().map(|test| old_example(edit, test));
        if let (Some(cause), Change::New | Change::Invalid) = (&changed.cause, change) {
            let (story, has_other_outcome) = match &changed.before {
                Some(test) => fate(edit, index, test, changed.strayed.as_deref(), &mut replays_left),
                None => (edit.new.findings.shown(index).story(), false),
            };
            let condition = edit.new.exploration().paths[index].condition.clone();
            let path = ChangedPath { condition, story };
            entries.push(Entry { change, cause, index, has_other_outcome, path });
        }
    }
    let list = |lost: &[LostPath]| old_paths(edit.old, lost.iter().map(|lost| lost.index));
    let (removed, unresolved) = (list(&edit.comparison.removed), list(&edit.comparison.unresolved));
    for (LostPath { cause, index, .. }, old) in edit.comparison.removed.iter().zip(&removed) {
        let path = old.as_changed();
        entries.push(Entry { change: Change::Removed, cause, index: *index, has_other_outcome: false, path });
    }
    report.comparison = Some(Comparison {
        removed,
        unresolved,
        deleted: false,
        behavior: behavior(edit, limits),
        fixed: fixed(edit),
        causes: causes(edit, entries),
    });
    report
}

/// The old tests that a report will tell of, and of which the comparison does not know what they do now. Each comes as a
/// seed of the new version, with the place of its path.
pub fn strays([old, new]: [&Analysis; 2], paths: &[PathChange], renames: &Renames) -> Vec<(usize, Seed)> {
    let moved = |(index, changed): (usize, &PathChange)| {
        let test = changed.before.as_ref().filter(|_| changed.cause.is_some())?;
        Some((index, moved_seed(old, test, &new.exploration.paths[index], renames)?))
    };
    let told = paths.iter().enumerate().filter_map(moved).take(MAX_REPLAYS);
    told.filter(|(index, _)| paths[*index].strayed.is_none()).collect()
}

/// An old test's seed in the new version, unless it is still its path's own.
fn moved_seed(old: &Analysis, test: &OldTest, path: &Path, renames: &Renames) -> Option<Seed> {
    let own = &path.tests[0];
    let is_own = matches!(test, OldTest::Listed(index) if own.from_seed == Some(*index));
    (!is_own).then(|| renames.seed(&test.resolve(old).seed)).filter(|seed| *seed != own.seed)
}

fn change_of(path: &PathChange) -> Change {
    match path.change {
        pathlens_change::Change::Kept => Change::Kept,
        pathlens_change::Change::Invalid => Change::Invalid,
        pathlens_change::Change::New => Change::New,
        pathlens_change::Change::Unknown => Change::Unknown,
    }
}

fn causes(edit: &Edit, mut entries: Vec<Entry>) -> Vec<Cause> {
    entries.sort_by_key(|entry| (&entry.cause.function, entry.cause.node, entry.change, entry.rank()));
    let groups = entries.chunk_by(|one, next| (one.cause, one.change) == (next.cause, next.change));
    let mut causes: Vec<_> = groups.map(|group| cause(edit, group)).collect();
    causes.sort_by_key(|cause| (cause.site.anchor.bytes.start, cause.change));
    causes
}

fn cause(edit: &Edit, group: &[Entry]) -> Cause {
    let Entry { change, cause, index, .. } = group[0];
    let places = places_of(edit.new);
    let site = places.cause_site(cause);
    let decisions = if change == Change::Removed {
        // Their own places are in the old text, so they are all shown at the cause.
        let steps = places_of(edit.old).steps(&edit.old.exploration().paths[index].course.decisions());
        let told = steps.into_iter().map(|step| Step { text: format!("before: {}", step.text), ..step });
        told.map(|step| Step { location: site.location.clone(), ..step }).collect()
    } else {
        places.steps(&edit.new.exploration().paths[index].course.decisions())
    };
    let paths = group.iter().map(|entry| entry.path.clone()).collect();
    let is_sample = !edit.new.exploration().cuts.is_empty();
    Cause { change, site, is_in_callee: edit.is_in_callee(cause), is_sample, paths, decisions }
}

/// The baseline's own tests may have the types of a program that is gone, so their words are looked up.
fn old_example(edit: &Edit, test: &OldTest) -> Arc<Example> {
    match test {
        OldTest::Listed(index) => edit.old.findings.path_examples[*index].clone(),
        OldTest::Found(test) => edit.old_example(test),
    }
}

/// What became of an invalid path's old test, and whether that is another outcome.
fn fate(
    edit: &Edit,
    index: usize,
    old_test: &OldTest,
    strayed: Option<&Test>,
    replays_left: &mut usize,
) -> (String, bool) {
    let (path, repaired) = (&edit.new.exploration().paths[index], &edit.new.findings.path_examples[index]);
    let before = old_example(edit, old_test);
    let now = edit.new.findings.shown(index);
    if let OldTest::Listed(at) = old_test
        && let Some(story) = Some(edit.old.findings.shown(*at))
            .filter(|it| it.call == now.call)
            .and_then(|it| it.contrast(now))
    {
        return (story, true);
    }
    if moved_seed(&edit.old.findings.analysis, old_test, path, edit.renames).is_none() {
        return before.contrast(repaired).map_or_else(|| (repaired.story(), false), |story| (story, true));
    }
    let rerun = strayed.filter(|_| *replays_left > 0);
    *replays_left = replays_left.saturating_sub(1);
    match rerun.map(|now| before.contrast(&edit.new_example(now))) {
        Some(Some(contrast)) => (contrast, true),
        Some(None) => (format!("{}, as before, but by another path", before.story()), false),
        None => (format!("{} no longer takes this path; {} does", before.call, repaired.call), false),
    }
}
