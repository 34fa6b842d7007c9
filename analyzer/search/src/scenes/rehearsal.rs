//! Tries what a test may do after its call, and what of that it can rely on.

use pathlens_exec::ON_ADDRESSES;
use pathlens_exec::concrete::{Confirmation, End, Engine, Remains};
use pathlens_exec::scene::{Inner, Scene};
use pathlens_ir::{Program, SymbolRef, TypeRef};

use crate::{Datum, FaultKind, Given, Relations, Seed, Test};

/// How many other layouts a scene that looks at an address is tried in.
const LAYOUTS: u64 = 48;
/// Any other gets so many, since it may still read the bytes of a pointer.
const FIRST_LAYOUTS: u64 = 3;

/// Plays scenes that end in any function, with the answers that one seed has from outside.
pub struct Rehearsal<'p> {
    engine: Engine<'p>,
    answers: Vec<Given>,
}

/// How much of what a scene leaves is the same wherever its objects lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steadiness {
    /// Its result, its outside calls, and its own variables and buffers.
    Outside,
    /// Its blocks and the globals too.
    All,
}

impl<'p> Rehearsal<'p> {
    pub fn new(program: &'p Program, function: SymbolRef, seed: &Seed) -> Option<Self> {
        let answers = seed.0.iter().filter(|it| !matches!(it.value, Datum::Scene(_))).cloned().collect();
        let mut engine = Engine::at_start_up(program, function, Default::default())?;
        engine.lay_out(0);
        Some(Self { engine, answers })
    }

    /// Whether the run of an invented test is the same wherever the code's own objects lie.
    pub fn holds_anywhere(program: &'p Program, function: SymbolRef, test: &Test) -> bool {
        let Some(mut engine) = Engine::for_seed(program, function, &Relations::default(), &test.seed) else {
            return false;
        };
        let mut seen = |layout| {
            engine.lay_out(layout);
            let end = engine.import(&test.seed).1;
            end.is_clean().then(|| engine.outcome(end))
        };
        let first = seen(0);
        first.is_some()
            && (1..=LAYOUTS).all(|layout| seen(layout) == first)
            && engine.confirm(test, None) == Confirmation::Confirmed
    }

    /// The caveat of an invented test that forms an undefined address, in a way that no instruction shows.
    pub fn stray(program: &'p Program, function: SymbolRef, test: &Test) -> Option<&'static str> {
        let mut engine = Engine::for_seed(program, function, &Relations::default(), &test.seed)?;
        engine.lay_out(0);
        let end = engine.import(&test.seed).1;
        engine.coverage.stray.filter(|_| end.is_clean())
    }

    /// `None` unless every call returns.
    pub fn play(&mut self, scene: &Scene) -> Option<Remains> {
        let has_returned = matches!(self.run(scene, 0), End::Returned | End::Fault(FaultKind::MemoryLeak));
        (has_returned && self.engine.has_set_up(scene) && self.engine.coverage.stray.is_none())
            .then(|| self.engine.remains())
    }

    /// `None` if not even its outside is.
    pub fn steadiness(&mut self, scene: &Scene) -> Option<Steadiness> {
        let mut seen = |layout| {
            let end = self.run(scene, layout);
            let Remains { text, live_blocks, .. } = self.engine.remains();
            let outside = (end, self.engine.outward_outcome(end), text, live_blocks);
            (outside, self.engine.outcome(end), self.engine.progress.has_seen_an_address)
        };
        let (first, mut least) = (seen(0), Steadiness::All);
        for layout in 1..=LAYOUTS {
            if layout > FIRST_LAYOUTS && least == Steadiness::All && !first.2 {
                break;
            }
            match seen(layout) {
                other if other.0 != first.0 => return None,
                other if other.1 != first.1 => least = Steadiness::Outside,
                _ => {}
            }
        }
        Some(least)
    }

    /// What some members hold after a scene, each if that is a whole number and the same in every layout.
    pub fn steady_numbers(&mut self, scene: &Scene, members: &[&Inner]) -> Vec<Option<(TypeRef, u64)>> {
        let mut seen = |layout| {
            self.run(scene, layout);
            let numbers = Vec::from_iter(members.iter().map(|it| self.engine.inner_number(scene, it)));
            (numbers, self.engine.progress.has_seen_an_address)
        };
        let (mut numbers, has_seen_an_address) = seen(0);
        for layout in 1..=if has_seen_an_address { LAYOUTS } else { FIRST_LAYOUTS } {
            numbers
                .iter_mut()
                .zip(seen(layout).0)
                .for_each(|(own, other)| _ = own.take_if(|it| Some(*it) != other));
        }
        numbers
    }

    /// As [`Self::steadiness`] for the scene of a test, which a symbolic run has given addresses of its own. It fails with a caveat.
    pub fn judge(&mut self, test: &Test, scene: &Scene) -> Result<Steadiness, &'static str> {
        let steadiness = self.steadiness(scene).ok_or(ON_ADDRESSES)?;
        if scene.meddles() && !self.engine.has_set_up(scene) {
            return Err("it sets a member that its calls no longer make");
        }
        if let Some(caveat) = self.engine.coverage.stray {
            return Err(caveat);
        }
        let is_refuted = (self.engine.progress.has_seen_an_address || steadiness == Steadiness::Outside)
            && self.engine.confirm(test, None) != Confirmation::Confirmed;
        if is_refuted { Err(ON_ADDRESSES) } else { Ok(steadiness) }
    }

    /// Those of the scene that was last played, by act and position.
    pub fn unchanged_buffers(&self, scene: &Scene) -> Vec<(usize, usize)> {
        self.engine.buffers(scene).filter(|(_, changed)| changed.is_none()).map(|it| it.0).collect()
    }

    fn run(&mut self, scene: &Scene, layout: u64) -> End {
        self.engine.lay_out(layout);
        self.engine.import(&Seed([self.answers.clone(), scene.seed().0].concat())).1
    }
}
