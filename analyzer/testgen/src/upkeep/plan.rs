//! What to do with each of one function's tests.

use pathlens_search::{Condition, CutReason, Fault, Path};
use rustc_hash::FxHashMap;

use super::SuiteRequest;
use super::choose::choose;
use super::subject::{Fate, Subject, identity, reason};
use crate::Stored;

/// What an update does to the tests of one function.
#[derive(Default)]
pub struct Plan {
    pub(super) steps: Vec<Step>,
    /// Why some paths have no test.
    pub(super) skipped: Vec<String>,
    /// What the marks of new tests know this version as.
    pub(super) version: String,
    pub(super) timed_out: bool,
}

/// Old tests are known by their place in the suite. A path comes with its id.
pub(super) enum Step {
    Keep(usize, Path),
    Repair(usize, Path, String),
    Remove(usize, String),
    /// It stays as it is, though it may not hold, for this reason.
    Leave(usize, String),
    /// It stays, since the code that it is for cannot be run now, for this reason.
    Unchecked(usize, String),
    Add(Path, String),
}

pub(super) fn plan(subject: &Subject, tests: &[(usize, &Stored)], request: &SuiteRequest) -> Plan {
    let (program, function) = (subject.version.program, subject.version.function);
    let version =
        format!("{:08x}{}", program.fingerprint(function) as u32, if request.all_paths { "+" } else { "" });
    let mut plan = Plan { version, ..Plan::default() };
    let Some(body) = program.function(function) else {
        let unchecked =
            |(index, _): &(usize, _)| Step::Unchecked(*index, "the function is not analyzed".into());
        return Plan { steps: tests.iter().map(unchecked).collect(), ..plan };
    };
    let fates = subject.fates(&Vec::from_iter(tests.iter().map(|(_, test)| test.seed(body))));
    let judge = |(&(index, test), fate): (&(usize, &Stored), Fate)| match fate {
        Fate::Ends(path) => match subject.rewrite(test, &path, "") {
            Ok(now) if test.is_like(&now) => Step::Keep(index, *path),
            Ok(_) => Step::Repair(index, (*path).clone(), subject.id_of(&path)),
            Err(error) => Step::Remove(index, reason(error)),
        },
        Fate::Fails(why) => Step::Remove(index, why),
        Fate::Unknown if subject.is_late() => Step::late(index),
        Fate::Unknown => Step::Leave(index, "it could not be run to its end".into()),
    };
    plan.steps = tests.iter().zip(fates).map(judge).collect();
    let all = subject.suite.tests();
    for step in &mut plan.steps {
        match step {
            Step::Repair(index, ..) if all[*index].is_edited => {
                *step = Step::Leave(*index, "its input now has another outcome".into())
            }
            Step::Remove(index, why) if all[*index].is_edited => {
                *step = Step::Leave(*index, std::mem::take(why))
            }
            _ => {}
        }
    }
    drop_strays(subject, &mut plan.steps);

    // What a search finds before it is cut varies with the limits and the release, and must not make a suite that is up to date grow.
    let cuts = &subject.found.exploration.cuts;
    let is_cut = cuts.iter().any(|cut| matches!(cut.reason, CutReason::Timeout | CutReason::Effort));
    let stays = |step: &Step| matches!(step, Step::Keep(..) | Step::Leave(..) | Step::Unchecked(..));
    let is_done = tests.iter().any(|(_, test)| test.version == plan.version) && plan.steps.iter().all(stays);
    if (is_cut || subject.is_late()) && is_done && request.seeds.is_empty() {
        return plan;
    }
    let held: Vec<_> = plan.steps.iter().filter_map(Step::holding).map(|(_, path)| path).collect();
    for path in choose(subject, &held, request.all_paths, &mut plan.skipped) {
        let id = subject.id_of(&path);
        let heading = |code: &str| code.lines().next().map(str::to_owned);
        let new_heading =
            subject.suite.write(&subject.case(&path, ""), "", None).ok().and_then(|it| heading(it.code()));
        let was_its_test = |step: &&mut Step| matches!(step, Step::Remove(index, _) if all[*index].path == id || heading(&subject.suite.plain_code_of(&all[*index])) == new_heading);
        match plan.steps.iter_mut().find(was_its_test) {
            Some(step @ &mut Step::Remove(index, _)) => *step = Step::Repair(index, path, id),
            _ => plan.steps.push(Step::Add(path, id)),
        }
    }
    plan
}

/// Of tests that had different paths and now have one, only the one that belongs there stays.
fn drop_strays(subject: &Subject, steps: &mut [Step]) {
    let all = subject.suite.tests();
    let mut owners: FxHashMap<u64, ((bool, bool), &str)> = FxHashMap::default();
    for (step, (index, path)) in steps.iter().filter_map(|step| Some((step, step.holding()?))) {
        let claim =
            ((matches!(step, Step::Keep(..)), all[index].path == subject.id_of(path)), &*all[index].path);
        let best = owners.entry(identity(path)).or_insert(claim);
        *best = if claim.0 > best.0 { claim } else { *best };
    }
    // A path's second answer may be written long after its first test, under another id.
    let answer =
        |path: &Path| (identity(path), path.tests[0].outcome.returned.first().map(|it| it.value.clone()));
    let is_owner = |index: usize, path: &Path| owners[&identity(path)].1 == all[index].path;
    let owned = steps.iter().filter_map(Step::holding).filter(|(index, path)| is_owner(*index, path));
    let answers: Vec<_> = owned.map(|(_, path)| answer(path)).collect();
    for step in steps {
        if let Some((index, path)) = step.holding()
            && !is_owner(index, path)
            && !all[index].is_edited
            && (answers.contains(&answer(path)) || matches!(step, Step::Repair(..)))
        {
            *step = Step::Remove(index, "its path is gone".into());
        }
    }
}

/// A reproducer for each fault, in place of those for faults that are gone.
pub(super) fn plan_reproducers(subject: &Subject, tests: &[(usize, &Stored)]) -> Plan {
    let mut plan = Plan::default();
    let mut left = tests.to_vec();
    for fault in &subject.found.exploration.faults {
        let (path, id) = (path_to(fault), fault.kind.name());
        let is_like = |(_, test): &(usize, &Stored)| {
            subject.rewrite(test, &path, id).is_ok_and(|now| test.is_like(&now))
        };
        match (subject.refusal(&path), left.iter().position(is_like)) {
            (Some(reason), _) => plan.skipped.push(reason),
            (None, Some(at)) => plan.steps.push(Step::Keep(left.remove(at).0, path)),
            (None, None) => plan.steps.push(Step::Add(path, id.to_owned())),
        }
    }
    let lost = |(index, test)| match subject.is_late() {
        true => Step::late(index),
        false => Step::gone(index, test, "its fault is gone, or has another input"),
    };
    plan.steps.extend(left.into_iter().map(lost));
    plan
}

/// A path whose test makes the call, and checks nothing.
fn path_to(fault: &Fault) -> Path {
    let mut test = fault.test.clone();
    // C has no empty array, so an empty buffer is the end of a longer one.
    for object in test.objects.iter_mut().filter(|object| object.count == 0) {
        (object.first, object.count) = (-1, 1);
    }
    let condition = Condition::Text(format!("{} && {}", fault.message, fault.kind.name().replace('-', " ")));
    Path { course: fault.course.clone(), condition, end: fault.place.clone(), tests: vec![test], real: None }
}

impl Step {
    pub(super) fn gone(index: usize, test: &Stored, why: &str) -> Self {
        if test.is_edited { Self::Leave(index, why.into()) } else { Self::Remove(index, why.into()) }
    }

    fn late(index: usize) -> Self {
        Self::Unchecked(index, "the timeout ran out (--timeout)".into())
    }

    /// An old test that goes on covering a path.
    fn holding(&self) -> Option<(usize, &Path)> {
        match self {
            Self::Keep(index, path) | Self::Repair(index, path, _) => Some((*index, path)),
            _ => None,
        }
    }
}
