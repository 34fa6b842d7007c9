//! What memory leads to.

use rustc_hash::FxHashSet;

use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::state::{Content, State, Storage};
use crate::value::{Bits, ObjectId, Pointer, Value};

/// The globals and the structs that are inputs.
pub(crate) fn state_roots(vm: &Machine, state: &State) -> Vec<Value> {
    let is_state = |object: &ObjectId| {
        vm.inputs.object(*object).is_some_and(|shared| shared.provenance == Provenance::State)
    };
    state.memory.ids().into_iter().filter(is_state).map(|object| Pointer::to(object).into()).collect()
}

/// All that is held once the function under analysis has returned `value`.
pub(crate) fn roots(state: &State, value: Value) -> Vec<Value> {
    let is_root = |object: &ObjectId| {
        state.memory.get(*object).is_some_and(|block| !matches!(block.storage, Storage::Heap(_)))
            && !state.world.handles.iter().any(|handle| handle.is(*object))
    };
    let objects = state.memory.ids().into_iter().filter(is_root).chain(state.world.escaped.iter().copied());
    objects.map(|object| Pointer::to(object).into()).chain([value]).collect()
}

/// All that is held once a callee has returned `value`.
pub(crate) fn roots_in_caller(state: &State, value: Value) -> Vec<Value> {
    let registers = state.frame.stack().flat_map(|frame| frame.registers.iter().copied());
    roots(state, value).into_iter().chain(registers).collect()
}

pub(crate) fn reachable_from(vm: &Machine, state: &State, mut pending: Vec<Value>) -> FxHashSet<ObjectId> {
    let mut reachable = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let objects = match value {
            Value::Pointer(pointer) => vec![pointer.object],
            // A pointer that is tagged, or kept as a number, still holds on to its object.
            Value::Bits(Bits::Term(term)) => (vm.terms.variables(term).iter())
                .filter_map(|var| match vm.inputs.provenance(*var) {
                    Provenance::Address(object) => Some(object),
                    _ => None,
                })
                .collect(),
            _ => continue,
        };
        for object in objects.into_iter().filter(|object| reachable.insert(*object)) {
            pending.extend(contents(state, object));
        }
    }
    reachable
}

/// The values that the path has put in an object.
pub(crate) fn contents<'s>(state: &'s State, object: ObjectId) -> impl Iterator<Item = Value> + 's {
    let block = state.memory.get(object).filter(|block| block.freed != Bits::TRUE);
    block.into_iter().flat_map(|block| block.written.all()).filter_map(|cell| match cell.content {
        Content::Value { value, .. } => Some(value),
        _ => None,
    })
}
