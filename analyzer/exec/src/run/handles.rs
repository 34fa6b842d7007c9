//! Streams and descriptors that nothing holds any more.

use pathlens_solver::{BinaryOp, Node, Term};
use rustc_hash::FxHashSet;

use crate::FaultKind;
use crate::faults::reach::{contents, reachable_from, roots, roots_in_caller, state_roots};
use crate::machine::{Lost, Machine};
use crate::memory::address::is_nonnull;
use crate::state::{Handle, HandleKey, State};
use crate::tree::trail::ContextId;
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};

/// Those below are the standard streams', which are meant to stay open.
pub(crate) const FIRST_OWN_DESCRIPTOR: u64 = 3;

/// All that some values lead to.
pub(crate) struct Held {
    pub(crate) objects: FxHashSet<ObjectId>,
    pub(crate) numbers: Vec<Term>,
}

/// What a call hands back is its caller's to release, so a leak of it is shown at the call.
pub(crate) fn hand_over_handles(vm: &Machine, state: &mut State, callee: ContextId, value: Value) {
    let is_callees = |handle: &Handle| handle.duty.is_some_and(|spot| spot.context == callee);
    if !state.world.handles.iter().any(is_callees) {
        return;
    }
    let held = held_by(vm, state, roots_in_caller(state, value));
    let in_state = held_by(vm, state, state_roots(vm, state));
    let spot = state.frame.spot();
    for handle in state.world_mut().handles.iter_mut().filter(|handle| is_callees(handle)) {
        if holds(vm, &held, handle) {
            handle.duty = Some(spot);
            handle.was_in_state |= holds(vm, &in_state, handle);
        }
    }
}

/// Reports what is lost when the function under analysis returns `value`. The end of `main` releases all.
pub(crate) fn check_handles<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) {
    if vm.is_main() || state.world.handles.iter().all(|handle| handle.duty.is_none()) {
        return;
    }
    let held = held_by(vm, state, roots(state, value));
    for handle in state.world.handles.clone() {
        let Some(spot) = handle.duty.filter(|_| !holds(vm, &held, &handle)) else { continue };
        let is_freed = |object| state.memory.get(object).is_some_and(|it| it.freed != Bits::FALSE);
        if is_taken_for_another(vm, state, handle.key)
            || matches!(handle.key, HandleKey::Object(it) if is_freed(it))
        {
            continue;
        }
        let is_lost = is_valid(vm, state, handle.key, FIRST_OWN_DESCRIPTOR);
        let is_lost = vm.terms.both(handle.exists, is_lost);
        let kind = if handle.is_block { FaultKind::MemoryLeak } else { FaultKind::ResourceLeak };
        vm.report_leak(state, kind, Lost { was_in_state: handle.was_in_state, ..Lost::at(spot) }, is_lost);
    }
}

/// Whether it is not null, or is a descriptor from `least` on.
pub(crate) fn is_valid<'p>(vm: &mut Machine<'p>, state: &State<'p>, key: HandleKey, least: u64) -> Bits {
    match key {
        HandleKey::Object(object) => is_nonnull(vm, state, object),
        HandleKey::Descriptor(term) => {
            vm.terms.apply(BinaryOp::SLe, vm.terms.bits(term), Bits::Known(least), Bits::Term(term))
        }
    }
}

/// Whether the path has found it equal to something else, as in `if (in != stdin) fclose(in)`.
fn is_taken_for_another(vm: &Machine, state: &State, key: HandleKey) -> bool {
    match key {
        HandleKey::Object(object) => {
            state.memory.aliases.iter().any(|(one, to)| *one == object || to.object == object)
        }
        HandleKey::Descriptor(descriptor) => state.constraints.iter().any(|term| {
            matches!(vm.terms.node(term), Node::Binary(BinaryOp::Eq, left, right)
                if [left, right].map(|side| unextended(vm, side)).contains(&descriptor))
        }),
    }
}

pub(crate) fn key_of(vm: &Machine, value: Value) -> Option<HandleKey> {
    match value {
        Value::Pointer(Pointer { object, offset: Bits::Known(0) }) => Some(HandleKey::Object(object)),
        Value::Bits(Bits::Term(term)) => Some(HandleKey::Descriptor(unextended(vm, term))),
        _ => None,
    }
}

fn unextended(vm: &Machine, mut term: Term) -> Term {
    while let Node::SignExtend(inner) | Node::ZeroExtend(inner) = vm.terms.node(term) {
        term = inner;
    }
    term
}

pub(crate) fn held_by(vm: &Machine, state: &State, roots: Vec<Value>) -> Held {
    let objects = reachable_from(vm, state, roots.clone());
    let values = roots.into_iter().chain(objects.iter().flat_map(|object| contents(state, *object)));
    let numbers = values.filter_map(|value| match key_of(vm, value)? {
        // The result of a comparison holds no descriptor.
        HandleKey::Descriptor(term) if vm.terms.bits(term) > 1 => Some(term),
        _ => None,
    });
    Held { numbers: numbers.collect(), objects }
}

pub(crate) fn holds(vm: &Machine, held: &Held, handle: &Handle) -> bool {
    std::iter::once(&handle.key).chain(&handle.synonyms).any(|key| match key {
        HandleKey::Object(object) => held.objects.contains(object),
        HandleKey::Descriptor(descriptor) => {
            let own = vm.terms.variables(*descriptor).to_vec();
            held.numbers.iter().any(|term| vm.terms.variables(*term).iter().any(|var| own.contains(var)))
        }
    })
}
