//! Whether a path needs its objects at certain addresses, or only aligned, as code does that goes a word at a time.

use pathlens_solver::{Model, Var, mask};

use super::draft::Draft;
use super::effects::Effect;
use super::inputs::PathInputs;
use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::test::{ALIGNMENT, ON_ADDRESSES, ON_ALIGNMENT};
use crate::tree::trail::mix;
use crate::value::Value;

/// Whether an address decides where in its object a pointer leads, as where it is hashed or rounded up.
pub(super) fn is_picked(vm: &Machine, effect: &Effect) -> bool {
    matches!(effect.value, Value::Pointer(to) if vm.depends_on_an_address(to.offset))
}

/// `None` if neither the path nor its result has an address in it.
pub(super) fn caveat(vm: &Machine, draft: &Draft, inputs: &PathInputs) -> Option<&'static str> {
    let is_address = |var: &Var| matches!(vm.inputs.provenance(*var), Provenance::Address(_));
    let addresses = Vec::from_iter(inputs.variables.iter().copied().filter(is_address));
    if draft.effects.returned.iter().any(|effect| is_picked(vm, effect)) {
        return Some(ON_ADDRESSES);
    }
    addresses.first()?;
    let elsewhere = scattered(vm, draft.model, &addresses);
    let holds_elsewhere = addresses.iter().all(|var| draft.model.get(&vm.terms, *var) == 0)
        && draft.state.constraints.iter().all(|term| vm.terms.eval(term, &elsewhere) != 0);
    Some(if holds_elsewhere { ON_ALIGNMENT } else { ON_ADDRESSES })
}

/// With each object at an aligned place of its own.
fn scattered(vm: &Machine, model: &Model, addresses: &[Var]) -> Model {
    let mut model = model.clone();
    for (ordinal, var) in (1..).zip(addresses) {
        let place = mix(ordinal, ordinal) & !(ALIGNMENT - 1);
        model.set(*var, u128::from(place) & mask(vm.width(vm.inputs.variable(*var).ty)));
    }
    model
}
