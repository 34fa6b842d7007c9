//! Has the concrete engine run every input that is to be reported.

use pathlens_exec::concrete::{Confirmation, Engine};
use pathlens_ir::{Program, SymbolRef};

use crate::{Course, Cut, CutReason, Exploration, FaultKind, Relations, Request, Severity, Test};

/// Both a cut's construct and a test's caveat.
const DISAGREEMENT: &str = "an input on which the two engines disagree, which is a bug in pathlens";

/// A path that a run refutes gets no test, and such a fault raises no alarm.
pub(crate) fn confirmed(request: &Request, mut found: Exploration) -> Exploration {
    let is_wanted = request.budget.concrete.is_some() && !request.stop.is_abandoned();
    let engine = is_wanted
        .then(|| Engine::new(request.program, request.function, &found.relations, Default::default()));
    let Some(Some(mut engine)) = engine else { return found };
    let mut places = vec![];
    // Those that were taken over have been.
    for path in found.paths.iter_mut().filter(|it| !it.tests[0].is_checked) {
        path.tests[0].is_checked = !refutes(&mut engine, &path.tests[0], None);
        if !path.tests[0].is_checked {
            path.tests[0].caveat = Some(format!("it is {DISAGREEMENT}").into());
            places.push(path.end.clone());
        }
    }
    for fault in &mut found.faults {
        if refutes(&mut engine, &fault.test, Some(fault.kind)) {
            (fault.severity, fault.claim) = (Severity::Hint, None);
            places.push(fault.place.clone());
        }
    }
    let cut =
        |place| Cut { reason: CutReason::Unsupported(DISAGREEMENT.into()), place, course: Course::default() };
    found.cuts.extend(places.into_iter().take(1).map(cut));
    found
}

/// Runs the tests of one function on the concrete engine.
pub struct Confirmer<'a> {
    program: &'a Program,
    function: SymbolRef,
    relations: &'a Relations,
    /// For invented states, and for scenes. Starting one costs more than most runs.
    engines: [Option<Option<Engine<'a>>>; 2],
}

impl<'a> Confirmer<'a> {
    pub fn new(program: &'a Program, function: SymbolRef, relations: &'a Relations) -> Self {
        Self { program, function, relations, engines: [None, None] }
    }

    /// Whether a run of a test goes otherwise than it says, or than into this fault.
    pub fn refutes(&mut self, test: &Test, fault: Option<FaultKind>) -> bool {
        let start = || Engine::for_seed(self.program, self.function, self.relations, &test.seed);
        let engine = self.engines[usize::from(test.seed.scene().is_some())].get_or_insert_with(start);
        engine.as_mut().is_some_and(|engine| refutes(engine, test, fault))
    }
}

fn refutes(engine: &mut Engine, test: &Test, fault: Option<FaultKind>) -> bool {
    matches!(engine.confirm(test, fault), Confirmation::Refuted(_))
}
