//! Allocations that nothing points to any more.

use pathlens_ir::TypeRef;
use rustc_hash::FxHashMap;

use super::dangling::check_dangling;
use super::handles::check_handles;
use crate::FaultKind;
use crate::faults::reach::{reachable_from, roots, roots_in_caller, state_roots};
use crate::inputs::Provenance;
use crate::machine::{Lost, Machine};
use crate::memory::access::awaits_test;
use crate::state::{Block, State, Storage};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};

/// With more objects than this, a return does not look for what it lost.
const MOST_OBJECTS_TO_TRACE: usize = 200;

/// Reports what is lost when the function under analysis returns `value`.
pub(crate) fn check_leaks<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) {
    check_dangling(vm, state, value);
    check_handles(vm, state, value);
    if state.world.allocations.is_empty() {
        return;
    }
    let reachable = reachable_from(vm, state, roots(state, value));
    let mut lost = vec![];
    for object in state.memory.ids().into_iter().filter(|object| !reachable.contains(object)) {
        let Some(block) = state.memory.get(object) else { continue };
        let Block { storage: Storage::Heap(spot), was_in_state, .. } = *block else { continue };
        // A `realloc` that was never tested has not failed.
        let freed = vm.simplify(state, block.freed);
        if freed != Bits::TRUE && !awaits_test(vm, freed) {
            let is_gone = vm.terms.either(block.null, block.freed);
            lost.push((object, Lost { was_in_state, ..Lost::at(spot) }, vm.terms.negate(is_gone)));
        }
    }
    // A block that a lost one leads to is that one's to free.
    let mut owners = FxHashMap::default();
    for (object, owner, _) in &lost {
        if !owners.contains_key(object) {
            let owned = reachable_from(vm, state, vec![Pointer::to(*object).into()]);
            owners.extend(owned.into_iter().map(|it| (it, *owner)));
        }
    }
    for (object, own, is_lost) in lost {
        let was_in_state = own.was_in_state || owners[&object].was_in_state;
        let lost = Lost { spot: own.spot, was_in_state, ..owners[&object] };
        vm.report_leak(state, FaultKind::MemoryLeak, lost, is_lost);
    }
}

/// A callee that is given both a block and the caller's state may be meant to keep the one in the other.
pub(crate) fn note_offers(vm: &Machine, state: &mut State, arguments: &[(Value, TypeRef)]) {
    if state.world.allocations.is_empty() {
        return;
    }
    let objects =
        arguments.iter().filter_map(|it| if let Value::Pointer(to) = it.0 { Some(to.object) } else { None });
    let is_state = |object| {
        vm.inputs.object(object).is_some_and(|it| {
            it.provenance == Provenance::State
                && !vm.program.types(it.element).qualifiers(it.element.id).constant
                && !it.is_raw
        })
    };
    if objects.clone().any(is_state) {
        for object in objects.filter(|object| matches!(object, ObjectId::Made(_))) {
            state.memory.get_mut(object).into_iter().for_each(|block| block.was_in_state = true);
        }
    }
}

/// What a call hands back is its caller's to free, so a leak of it is shown at the call.
pub(crate) fn hand_over(vm: &mut Machine, state: &mut State, mut allocations: Vec<ObjectId>, value: Value) {
    allocations.retain(|object| state.memory.get(*object).is_some_and(|block| block.freed != Bits::TRUE));
    let mut in_state = None;
    if !allocations.is_empty() && state.memory.len() <= MOST_OBJECTS_TO_TRACE {
        in_state = Some(reachable_from(vm, state, state_roots(vm, state)));
        let reachable = reachable_from(vm, state, roots_in_caller(state, value));
        allocations.retain(|object| reachable.contains(object));
    }
    let spot = state.frame.spot();
    for object in &allocations {
        if let Some(block) = state.memory.get_mut(*object) {
            block.storage = Storage::Heap(spot);
            block.was_in_state |= in_state.as_ref().is_none_or(|held| held.contains(object));
            vm.faults.keepers.extend(block.was_in_state.then_some(spot));
        }
    }
    state.frame.allocations.extend(allocations);
}

/// Notes that the outside may keep what these values lead to.
pub(crate) fn escape(vm: &Machine, state: &mut State, values: Vec<Value>) {
    if !state.world.allocations.is_empty() {
        let is_heap = |block: &Block| matches!(block.storage, Storage::Heap(_));
        let mut escaped = Vec::from_iter(reachable_from(vm, state, values));
        escaped.retain(|object| state.memory.get(*object).is_some_and(is_heap));
        state.world_mut().escaped.extend(escaped);
    }
}
