//! What to do with each of one function's tests.

use pathlens_ir::SymbolRef;
use pathlens_search::{Condition, CutReason, Fault, Path};

use super::choose::{Candidate, Choice, choose};
use super::features::{Features, own_identity, possible_sides};
use super::subject::{Fate, Subject, reason};
use super::{Scope, SuiteRequest};
use crate::{Stored, Written};

/// What an update does to the tests of one function.
#[derive(Default)]
pub struct Plan {
    /// `None` for the tests of functions that are gone.
    pub(super) function: Option<SymbolRef>,
    pub(super) steps: Vec<Step>,
    pub(super) choice: Choice,
    /// The sides that the tests which stay take, and all that there are.
    pub(super) held_sides: Features,
    pub(super) all_sides: Features,
    /// Whether what its search finds may vary with the limits, the release or a harmless rewrite.
    pub(super) is_unsteady: bool,
    /// Whether it gets its tests whatever others do, and whatever it has.
    pub(super) is_asked_for: bool,
    pub(super) skipped: Vec<String>,
    pub(super) timed_out: bool,
}

/// Old tests are known by their place in the suite.
pub(super) enum Step {
    /// It holds. It has no path if a person has made its input unclear.
    Keep(usize, Option<(Path, Written)>),
    Repair(usize, Path, Written),
    Remove(usize, String),
    /// It stays as it is, though it may not hold, for this reason.
    Leave(usize, String),
    /// It stays, since the code that it is for cannot be run now, for this reason.
    Unchecked(usize, String),
}

pub(super) fn plan(subject: &Subject, tests: &[(usize, &Stored)], request: &SuiteRequest) -> Plan {
    let (program, function) = (subject.version.program, subject.version.function);
    if program.function(function).is_none() {
        let unchecked =
            |(index, _): &(usize, _)| Step::Unchecked(*index, "the function is not analyzed".into());
        return Plan { steps: tests.iter().map(unchecked).collect(), ..Plan::default() };
    }
    let seeds = Vec::from_iter(tests.iter().map(|(_, test)| subject.suite.seed(test, function)));
    let read = Vec::from_iter(tests.iter().zip(&seeds).filter(|it| it.1.is_some()).map(|it| it.0.1));
    let holds = |at: usize, path: &Path| {
        let path = subject.suite.as_checked(read[at], function, path.clone());
        let case = subject.case(&path);
        subject.suite.write(&case).is_ok_and(|now| subject.suite.holds(read[at], &case, &now))
    };
    let mut fates = subject.fates(&Vec::from_iter(seeds.iter().flatten().cloned()), holds).into_iter();
    let step = |(&(index, test), seed): (&(usize, &Stored), &Option<_>)| {
        judge(subject, index, test, seed.as_ref().and_then(|_| fates.next()))
    };
    let mut steps = Vec::from_iter(tests.iter().zip(&seeds).map(step));
    drop_strays(subject, &mut steps);
    let held = Vec::from_iter(steps.iter().filter_map(Step::path));
    let has_lost = steps.iter().any(|it| matches!(it, Step::Remove(..)));
    let choice = choose(subject, &held, request.all_paths, has_lost);
    let is_cut = |it: &pathlens_search::Cut| {
        matches!(it.reason, CutReason::Timeout | CutReason::Effort | CutReason::MaxPaths)
    };
    Plan {
        held_sides: held.iter().flat_map(|it| subject.sides(it)).collect(),
        all_sides: possible_sides(program, &subject.counted),
        is_unsteady: choice.is_built
            || choice.has_gaps
            || subject.is_late()
            || subject.found.exploration.cuts.iter().any(is_cut),
        is_asked_for: request.all_paths
            || !request.seeds.is_empty()
            || matches!(request.scope, Scope::Function(_)) && tests.is_empty(),
        choice,
        steps,
        ..Plan::default()
    }
}

/// `fate` is `None` if the test's input could not be read.
fn judge(subject: &Subject, index: usize, test: &Stored, fate: Option<Fate>) -> Step {
    let fate = fate.map(|it| match it {
        Fate::Ends(path) => {
            Fate::Ends(subject.suite.as_checked(test, subject.version.function, *path).into())
        }
        other => other,
    });
    match fate {
        None if test.is_edited => Step::Keep(index, None),
        None => Step::Remove(index, "a function that it calls is gone, or has other parameters".into()),
        Some(Fate::Ends(path)) => match subject.suite.write(&subject.case(&path)) {
            Ok(now) if subject.suite.holds(test, &subject.case(&path), &now) => {
                Step::Keep(index, Some((*path, now)))
            }
            Ok(_) if test.is_edited => Step::Leave(index, "its input now has another outcome".into()),
            Ok(now) => Step::Repair(index, *path, now),
            Err(error) => Step::gone(index, test, &reason(error)),
        },
        Some(Fate::Fails(why)) => Step::gone(index, test, &why),
        Some(Fate::Unknown) if subject.is_late() => Step::late(index),
        Some(Fate::Unknown) => Step::Leave(index, "it could not be run to its end".into()),
    }
}

/// Removes each test that has come, with another outcome, onto a path which another one has.
fn drop_strays(subject: &Subject, steps: &mut [Step]) {
    let has_moved = |step: &Step| matches!(step, Step::Repair(index, _, now) if !now.has_heading(subject.suite.tests()[*index].heading()));
    let mut taken = Features::from_iter(
        steps.iter().filter(|it| !has_moved(it)).filter_map(Step::path).map(own_identity),
    );
    for step in steps.iter_mut().filter(|it| has_moved(it)) {
        if let Step::Repair(index, path, _) = step
            && !taken.insert(own_identity(path))
        {
            *step = Step::Remove(*index, "its path is gone".into());
        }
    }
}

/// A reproducer for each fault, in place of those for faults that are gone.
pub(super) fn plan_reproducers(subject: &Subject, tests: &[(usize, &Stored)]) -> Plan {
    let (mut plan, mut left) = (Plan { is_asked_for: true, ..Plan::default() }, tests.to_vec());
    for path in subject.found.exploration.faults.iter().map(path_to) {
        match subject.suite.write(&subject.case(&path)) {
            Err(error) => plan.skipped.push(reason(error)),
            Ok(now) => {
                match left.iter().position(|(_, test)| subject.suite.holds(test, &subject.case(&path), &now))
                {
                    Some(at) => plan.steps.push(Step::Keep(left.remove(at).0, Some((path, now)))),
                    None => plan.choice.candidates.push(Candidate::new(subject, path, true)),
                }
            }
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

    pub(super) fn stays(&self) -> bool {
        matches!(self, Self::Keep(..) | Self::Unchecked(..))
    }

    /// The one that an old test goes on covering.
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Keep(_, Some((path, _))) | Self::Repair(_, path, _) => Some(path),
            _ => None,
        }
    }
}
