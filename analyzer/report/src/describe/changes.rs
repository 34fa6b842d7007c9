//! The report on a function that an edit reached: each path's change, grouped by what explains it.

use std::sync::Arc;

use pathlens_change::{Analysis, Location, LostPath, OldTest, PathChange, Renames};
use pathlens_search::{Path, Seed, Test, Wording};

use super::behavior::{add_breakages, behavior, fixed};
use super::{alone, old_paths, places_of};
use crate::analyzed::Analyzed;
use crate::data::{Cause, Change, ChangedPath, Comparison, FunctionReport, Severity, Step};
use crate::example::Example;
use crate::limits::Limits;
use crate::stowed::Stowed;

/// For how many old tests that left their path it is told what they do now.
const MAX_REPLAYS: usize = 32;

/// Two versions of a function, and how they compare.
pub struct Edit<'a> {
    /// The baseline.
    pub old: &'a Analyzed,
    /// The present version.
    pub new: &'a Analyzed,
    /// The versions that were compared, whose types the witnesses have. They may be earlier than those above.
    pub compared: [&'a Stowed; 2],
    /// What became of each path, and the verdict.
    pub comparison: &'a pathlens_change::Comparison,
    /// What became of its outcomes.
    pub verdict: &'a pathlens_prove::Verdict,
    /// From the old version's inputs to the new one's.
    pub renames: &'a Renames,
}

/// One changed path, on its way into a [`Cause`].
struct Entry<'a> {
    change: Change,
    cause: &'a Location,
    /// Among the new version's paths, or for a removed one the old's.
    index: usize,
    story: Story,
    condition: String,
}

enum Story {
    OtherOutcome(String),
    Plain(String),
}

impl Story {
    fn text(&self) -> &str {
        let (Self::OtherOutcome(text) | Self::Plain(text)) = self;
        text
    }

    /// Lower tells more: a change of outcome, and then the simpler input.
    fn rank(&self) -> (bool, usize) {
        (matches!(self, Self::Plain(_)), self.text().len())
    }
}

/// `old` and `new` are those of the edit.
pub fn changed(edit: &Edit, [old, new]: &[Stowed; 2], limits: &Limits) -> FunctionReport {
    let mut report = FunctionReport { baseline: Some(old.clone()), ..alone(new, limits) };
    for (fault, is_new) in report.faults.iter_mut().zip(&edit.comparison.is_fault_new) {
        fault.is_new = Some(*is_new);
        if *is_new {
            fault.severity = fault.severity.max(Severity::Warning);
        }
    }

    add_breakages(edit, &mut report.faults);

    let mut teller = Teller { edit, replays_left: MAX_REPLAYS };
    let (mut entries, mut wording) = (vec![], Wording::default());
    for (index, (path, changed)) in report.paths.marks.iter_mut().zip(&edit.comparison.paths).enumerate() {
        let change = change_of(changed);
        (path.change, path.affected) = (Some(change), Some(changed.is_affected));
        path.before = changed.before.as_ref().map(|test| teller.old_example(test));
        if let (Some(cause), Change::New | Change::Invalid) = (&changed.cause, change) {
            let story = match &changed.before {
                Some(test) => teller.invalid(index, test, changed.strayed.as_deref()),
                None => Story::Plain(edit.new.findings.path_examples[index].story()),
            };
            let condition = wording.of(&edit.new.exploration().paths[index].condition);
            entries.push(Entry { change, cause, index, story, condition });
        }
    }
    let list = |lost: &[LostPath]| old_paths(edit.old, lost.iter().map(|lost| lost.index));
    let (removed, unresolved) = (list(&edit.comparison.removed), list(&edit.comparison.unresolved));
    entries.extend(edit.comparison.removed.iter().zip(&removed).map(|(lost, path)| {
        let ChangedPath { condition, story } = path.as_changed();
        Entry {
            change: Change::Removed,
            cause: &lost.cause,
            index: lost.index,
            story: Story::Plain(story),
            condition,
        }
    }));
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
    entries.sort_by_key(|entry| (&entry.cause.function, entry.cause.node, entry.change, entry.story.rank()));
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
        let relocate = |step: Step| Step {
            location: site.location.clone(),
            text: format!("before: {}", step.text),
            ..step
        };
        steps.into_iter().map(relocate).collect()
    } else {
        places.steps(&edit.new.exploration().paths[index].course.decisions())
    };
    let path = |entry: &Entry| ChangedPath {
        condition: entry.condition.clone(),
        story: entry.story.text().to_owned(),
    };
    let is_in_callee = cause.function != *edit.new.program.key(edit.new.function);
    Cause { change, site, is_in_callee, paths: group.iter().map(path).collect(), decisions }
}

/// Says what became of old tests.
struct Teller<'a> {
    edit: &'a Edit<'a>,
    replays_left: usize,
}

impl Teller<'_> {
    /// The baseline's own tests may have the types of a program that is gone, so their words are looked up.
    fn old_example(&self, test: &OldTest) -> Arc<Example> {
        match test {
            OldTest::Listed(index) => self.edit.old.findings.path_examples[*index].clone(),
            OldTest::Found(test) => self.edit.compared[0].summary().example(test),
        }
    }

    fn invalid(&mut self, index: usize, old_test: &OldTest, strayed: Option<&Test>) -> Story {
        let new = self.edit.new;
        let (path, repaired) = (&new.exploration().paths[index], &new.findings.path_examples[index]);
        let before = self.old_example(old_test);
        if moved_seed(&self.edit.old.findings.analysis, old_test, path, self.edit.renames).is_none() {
            return before
                .contrast(repaired)
                .map_or_else(|| Story::Plain(repaired.story()), Story::OtherOutcome);
        }
        let rerun = self.replays_left.checked_sub(1).and_then(|left| {
            self.replays_left = left;
            Some(self.edit.compared[1].summary().example(strayed?))
        });
        match rerun.map(|now| before.contrast(&now)) {
            Some(Some(contrast)) => Story::OtherOutcome(contrast),
            Some(None) => Story::Plain(format!("{}, as before, but by another path", before.story())),
            None => {
                Story::Plain(format!("{} no longer takes this path; {} does", before.call, repaired.call))
            }
        }
    }
}
