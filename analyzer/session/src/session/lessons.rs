//! The verdicts of one save so far, and what they tell the tasks that follow.

use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_change::{Hindsight, Location};
use pathlens_ir::{Program, SymbolRef};
use pathlens_prove::{Behavior, Verdict};
use pathlens_search::Seed;
use rustc_hash::FxHashMap;

use super::version::Baseline;

/// Functions are those of the new version.
#[derive(Default)]
pub(super) struct Lessons(Mutex<FxHashMap<SymbolRef, Lesson>>);

struct Lesson {
    baseline: Arc<Program>,
    /// Whether it has had more than a glance.
    is_compared: bool,
    is_proved: bool,
    unreached: Option<Location>,
    clue: Option<Clue>,
}

/// A witness, which may be a call to a caller of the function whose verdict has it.
struct Clue {
    function: SymbolRef,
    seed: Seed,
}

impl Lesson {
    fn new(old: &Baseline, new: &Baseline, Verdict { behavior, .. }: &Verdict, is_compared: bool) -> Self {
        let called = |seed: &Seed| new.program.find(seed.scene()?.0.last()?.function()?);
        let (mut unreached, mut clue) = (None, None);
        match behavior {
            Behavior::NotReached(place, _) => unreached = Some(place.clone()),
            Behavior::Differs(witness, _) => {
                let seed = witness.before.tests[0].seed.clone();
                clue = Some(Clue { function: called(&seed).unwrap_or(new.function), seed });
            }
            _ => {}
        }
        let (baseline, is_proved) = (old.program.clone(), matches!(behavior, Behavior::Same(..)));
        Self { baseline, is_compared, is_proved, unreached, clue }
    }
}

impl Lessons {
    pub(super) fn note_glance(&self, old: &Baseline, new: &Baseline, verdict: &Verdict) {
        self.0.lock().insert(new.function, Lesson::new(old, new, verdict, false));
    }

    pub(super) fn note(&self, old: &Baseline, new: &Baseline, verdict: &Verdict) {
        self.0.lock().insert(new.function, Lesson::new(old, new, verdict, true));
    }

    pub(super) fn hindsight(&self, old: &Baseline, new: &Baseline) -> Hindsight {
        let (verdicts, mut all) = (self.0.lock(), Hindsight::default());
        for (at, lesson) in verdicts.iter().filter(|(_, it)| Arc::ptr_eq(&it.baseline, &old.program)) {
            all.clues.extend(
                lesson.clue.iter().filter(|it| it.function == new.function).map(|it| it.seed.clone()),
            );
            all.proofs.push((*at, lesson.is_proved));
            all.dead_ends.extend(lesson.unreached.clone().map(|place| (*at, place)));
        }
        all
    }

    pub(super) fn is_compared(&self, function: SymbolRef) -> bool {
        self.0.lock().get(&function).is_some_and(|it| it.is_compared)
    }

    /// Whether it was proved the same, or no input of it came to the edit.
    pub(super) fn is_unmoved(&self, function: SymbolRef) -> bool {
        let verdicts = self.0.lock();
        verdicts.get(&function).is_some_and(|it| it.is_proved || it.unreached.is_some())
            && verdicts.values().flat_map(|it| &it.clue).all(|it| it.function != function)
    }
}
