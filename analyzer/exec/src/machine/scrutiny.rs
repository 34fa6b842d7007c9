//! The outside, taken strictly. A search guesses that inputs are separate and that calls do little. A run under
//! [`Scrutiny`] lets each such hazard happen, and records all that the outside could have seen.

use std::collections::BTreeSet;

use pathlens_flow::{Flow, Shape};
use pathlens_ir::{Program, SymbolRef};
use serde::{Deserialize, Serialize};

use super::{Halt, Machine};
use crate::hazard::{Harm, Hazard, Hazards};
use crate::inputs::{Layouts, Leaf};
use crate::state::{CallRecord, Contact, Frame, State};
use crate::{Aside, Input, ordered};

/// What a run is held to, and what is known beyond its own program.
pub trait Scrutiny {
    fn premises(&self) -> &Premises<'_>;
    fn flow(&self) -> &Flow<'_>;
    /// If so, inputs that fault are of no interest. If not, the run answers for all, with no precondition to excuse it.
    fn avoids_faults(&self) -> bool;
    /// Whether the assertion that fails in this frame is an outcome, and no fault.
    fn is_outcome(&self, frame: &Frame) -> bool;
    /// What the premises call an input.
    fn shared_name(&self, input: &Input) -> Input;
    fn is_written_elsewhere(&self, data: SymbolRef) -> bool;
    /// Whether it is private data that the premises have no name for.
    fn is_unshared(&self, data: SymbolRef) -> bool;
    /// Whether the initial value of some of a global is in question.
    fn has_changed_start(&self, data: SymbolRef) -> bool;
    /// The same for one scalar of it.
    fn starts_anew(&self, layouts: &Layouts, data: SymbolRef, leaf: &Leaf) -> bool;
    /// Whether the parameter at this position is promised to be the only way to its object.
    fn is_restricted(&self, position: usize) -> bool;
    /// Amends the parameters' shapes.
    fn add_shapes(&self, shapes: &mut [Shape]);
    /// Another program's declaration of a function. What that promises holds here too.
    fn declaration(&self, name: &str) -> Option<(&Program, SymbolRef)>;
}

/// By default, pointers lead to separate objects, and calls leave alone all but what they are pointed to.
#[derive(Clone, Default)]
pub struct Premises<'a> {
    /// When the function is called.
    pub start: Start,
    /// Two pointers that are to lead into one object.
    pub merge: Option<Merge>,
    /// What else may happen.
    pub hazards: Hazards<'a>,
    /// Whether to get far into loops before trying every way through their first rounds.
    pub goes_deep: bool,
    /// Whether untyped memory is an input byte by byte, which is slower.
    pub splits_bytes: bool,
}

/// The state that a call finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    /// Any, but a static that is not shared is at its initial value.
    #[default]
    Anytime,
    /// Every global is as the program's start left it.
    StartUp,
    /// Any, but that each scalar whose initial value was edited still has that.
    BeforeAnyWrite,
    /// What one call with the same arguments leaves.
    SecondCall,
}

/// A pointer input that points into a parameter's object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The object that it would otherwise lead to, by its shared name.
    pub loose: Input,
    /// The position of the parameter.
    pub anchor: usize,
    /// In bytes.
    pub offset: i64,
}

pub(crate) fn avoids_faults(vm: &Machine) -> bool {
    vm.scrutiny.as_ref().is_some_and(|it| it.avoids_faults())
}

pub(crate) fn answers_for_all(vm: &Machine) -> bool {
    vm.scrutiny.as_ref().is_some_and(|it| !it.avoids_faults())
}

pub(crate) fn is_outcome(vm: &Machine, frame: &Frame) -> bool {
    vm.scrutiny.as_ref().is_some_and(|it| it.is_outcome(frame))
}

pub(crate) fn start(vm: &Machine) -> Start {
    vm.scrutiny.as_ref().map_or(Start::Anytime, |it| it.premises().start)
}

pub(crate) fn is_at_start_up(vm: &Machine) -> bool {
    vm.is_main() || vm.is_at_start_up || start(vm) == Start::StartUp
}

/// Returning from `main` is `exit`, and nobody takes the first of two calls' results.
pub(crate) fn ignores_leaks(vm: &Machine) -> bool {
    vm.scrutiny.is_some() && (vm.is_main() || start(vm) == Start::SecondCall)
}

pub(crate) fn end_at_claim(vm: &mut Machine, state: &mut State) -> Halt {
    let abort = CallRecord {
        kind: Contact::Call,
        subject: Input::outside("abort"),
        callee: "abort".into(),
        signature: vm.program.type_of(vm.entry),
        arguments: vec![],
        answers: vec![],
        visit: None,
    };
    let world = state.world_mut();
    world.calls.push(abort.into());
    world.history.has_failed_a_claim = true;
    Halt::Exited(None)
}

#[inline]
pub fn minds_hazards(vm: &Machine) -> bool {
    vm.scrutiny.as_ref().is_some_and(|scrutiny| !matches!(scrutiny.premises().hazards, Hazards::None))
}

/// The hazard, if the scrutiny lets it happen. `kind` is in the run's own terms.
pub fn hazard(vm: &Machine, kind: Harm, clause: impl FnOnce() -> String) -> Option<Hazard> {
    let scrutiny = vm.scrutiny.as_ref().filter(|_| minds_hazards(vm))?;
    let new = |input: Input| scrutiny.shared_name(&input);
    let kind = match kind {
        Harm::Changes { callee, object, is_near } => {
            Harm::Changes { callee: new(callee), object: new(object), is_near }
        }
        Harm::Uses(callee, object) => Harm::Uses(new(callee), new(object)),
        Harm::Sees(callee, position) => Harm::Sees(new(callee), position),
        Harm::Overlap(one, other) => {
            let (one, other) = ordered(new(one), new(other));
            Harm::Overlap(one, other)
        }
        Harm::Set(input) => Harm::Set(new(input)),
        Harm::Read(input) => Harm::Read(new(input)),
        Harm::Longer(input) => Harm::Longer(new(input)),
        Harm::Shorter(input) => Harm::Shorter(new(input)),
        Harm::Null(input) => Harm::Null(new(input)),
    };
    let has = |all: &BTreeSet<Hazard>, kind: Harm| all.contains(&Hazard { kind, clause: Aside::default() });
    let happens = match scrutiny.premises().hazards {
        Hazards::None => false,
        Hazards::Only(all) => has(all, kind.clone()),
        Hazards::AllBut(all) => {
            let is_covered = matches!(&kind, Harm::Changes { callee, object, .. }
                if has(all, Harm::Uses(callee.clone(), object.clone())));
            !is_covered && !has(all, kind.clone())
        }
    };
    happens.then(|| Hazard { kind, clause: Aside(clause().into()) })
}
