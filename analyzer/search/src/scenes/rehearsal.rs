//! Tries what a test may do after its call.

use pathlens_exec::concrete::{End, Engine, Remains};
use pathlens_exec::scene::Scene;
use pathlens_ir::{Program, SymbolRef};

use crate::{Datum, FaultKind, Given, Seed};

/// Plays scenes that end in any function, with the answers that one seed has from outside.
pub struct Rehearsal<'p> {
    engine: Engine<'p>,
    answers: Vec<Given>,
}

impl<'p> Rehearsal<'p> {
    pub fn new(program: &'p Program, function: SymbolRef, seed: &Seed) -> Option<Self> {
        let answers = seed.0.iter().filter(|it| !matches!(it.value, Datum::Scene(_))).cloned().collect();
        Some(Self { engine: Engine::at_start_up(program, function, Default::default())?, answers })
    }

    /// `None` unless every call returns.
    pub fn play(&mut self, scene: &Scene) -> Option<Remains> {
        let end = self.engine.import(&Seed([self.answers.clone(), scene.seed().0].concat())).1;
        let has_returned = matches!(end, End::Returned | End::Fault(FaultKind::MemoryLeak));
        (has_returned && self.engine.has_set_up(scene)).then(|| self.engine.remains())
    }
}
