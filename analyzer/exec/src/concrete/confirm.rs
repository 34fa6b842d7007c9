//! Holds what the symbolic engine says of an input against a run of it.

use pathlens_ir::{Program, SymbolRef};

use super::inputs::object_of;
use super::memory::split;
use super::{End, Engine, Reading};
use crate::{Datum, FaultKind, Given, Relations, Route, Seed, Test};

/// What a run says of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confirmation {
    Confirmed,
    /// It came to no end.
    Open,
    /// It went otherwise, as the words say, but the input has parts that only the symbolic engine holds.
    Excused(String),
    Refuted(String),
}

impl<'p> Engine<'p> {
    /// One that can run this seed.
    pub fn for_seed(
        program: &'p Program,
        function: SymbolRef,
        relations: &Relations,
        seed: &Seed,
    ) -> Option<Self> {
        Self::with_start(program, function, (relations, seed.scene().is_some()), Default::default())
    }

    /// `fault` is the one that the test is said to end in.
    pub fn confirm(&mut self, test: &Test, fault: Option<FaultKind>) -> Confirmation {
        let end = self.import(&test.seed).1;
        let end = self.fault(end).map_or(end, |(_, kind)| End::Fault(kind));
        let is_as_said = match (end, fault) {
            (End::Unsupported | End::Endless, _) => return Confirmation::Open,
            (End::Fault(kind), None) => kind.leaves_path_standing(),
            (End::Fault(kind), Some(said)) => {
                kind == said || (kind.leaves_path_standing() && said.leaves_path_standing())
            }
            (End::Null(_) | End::Invalid, said) => said == Some(FaultKind::NullDereference),
            (End::Exited, None) => test.outcome.exit.is_some(),
            (End::Returned, None) => test.outcome.exit.is_none() && self.has_result_of(test),
            (_, Some(_)) => false,
        };
        if is_as_said {
            return Confirmation::Confirmed;
        }
        let words = format!("{end:?} with {:#x}", self.stack.result);
        // Who owns a block is a judgment, which takes more than one run.
        let is_judged = fault.is_some_and(FaultKind::leaves_path_standing);
        // Where a string or a buffer of the input ends is a guess, and only the symbolic engine revises it.
        let is_at_input =
            self.inputs.vm.inputs.pointee(object_of(split(self.memory.last_sought).0)).is_some();
        let is_guessed = is_at_input
            && matches!(end, End::Fault(kind) if [Some(kind), fault].contains(&Some(FaultKind::OutOfBounds)));
        if self.has_held(&test.seed, end)
            && !is_guessed
            && (test.caveat.is_none() || test.seed.scene().is_some())
            && !is_judged
        {
            Confirmation::Refuted(words)
        } else {
            Confirmation::Excused(words)
        }
    }

    /// Whether the last run, which came to this end, had all of a seed and nothing else.
    pub(super) fn has_held(&self, seed: &Seed, end: End) -> bool {
        let is_held = |Given { input, value, .. }: &Given| {
            matches!(value, Datum::Scene(_))
                || input.as_ref().is_some_and(|input| {
                    input.ancestry().all(|it| match it.route() {
                        Route::Coincide(..) => value.bits() == Some(0),
                        // It has no bytes before a pointer.
                        Route::Index(_, first) | Route::Bits(_, first, _) => *first >= 0,
                        Route::Outside(_)
                        | Route::Answer(..)
                        | Route::Changed(..)
                        | Route::Address(_)
                        | Route::Distance(..) => false,
                        _ => true,
                    })
                })
        };
        seed.0.iter().all(is_held)
            && !self.inputs.has_lost_a_value
            && seed.scene().is_none_or(|scene| self.has_set_up(scene))
            && matches!(end, End::Returned | End::Exited | End::Fault(_))
            // A pointer among bytes of no type is read as null.
 && (end != End::Fault(FaultKind::NullDereference) || !seed.0.iter().flat_map(|it| &it.input).any(|it| matches!(it.route(), Route::IsNull(_))))
            && !self.outside.has_been_asked()
            && !self.reads().iter().any(|it| matches!(it.reading, Reading::Table(..)))
    }

    fn has_result_of(&mut self, test: &Test) -> bool {
        let [only] = &test.outcome.returned[..] else { return true };
        let Some(ty) = self.program.types(only.ty).scalar(only.ty.id).filter(|_| only.steps.is_empty())
        else {
            return true;
        };
        let is_open = !test.open.is_empty() || only.value.real().is_some_and(|it| it.is_nan());
        let mask = pathlens_solver::mask(self.inputs.vm.width(ty));
        match only.value {
            Datum::Null => self.stack.result == 0,
            _ => {
                is_open
                    || ty == pathlens_ir::Scalar::Pointer
                    || only.value.bits().is_none_or(|bits| bits & mask == self.number(self.stack.result, ty))
            }
        }
    }
}
