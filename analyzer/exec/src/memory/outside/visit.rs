//! What an outside call can see and change, under scrutiny.

use std::rc::Rc;

use pathlens_flow::{Reach, Touch};
use pathlens_ir::{ASSEMBLY, FENCE, Purity, SymbolRef, TypeRef};

use super::answers::{changed_object, input_cell, most_bytes};
use super::overlap::with_overlaps;
use crate::hazard::{Harm, Hazard};
use crate::inputs::Kind;
use crate::machine::{Machine, Start, hazard, is_at_start_up, is_library, minds_hazards, start};
use crate::state::{CallRecord, Cells, Memory, Sight, State, Storage, Visit, Window};
use crate::value::ObjectId;
use crate::{Input, Root, Route, price};

pub fn sight(vm: &mut Machine, state: &mut State) -> Rc<Sight> {
    // Each call may add an object, so the copies of a long run grow with the square of its calls.
    vm.charge(state.memory.len() / price::OBJECTS_PER_UNIT);
    state.memory.copied += state.memory.len() * size_of::<(ObjectId, usize)>();
    Rc::new(Sight { memory: with_overlaps(vm, state), events: state.world.calls.len() })
}

pub fn element_of(vm: &Machine, memory: &Memory, object: ObjectId) -> Option<TypeRef> {
    vm.inputs.object(object).map(|shared| shared.element).or_else(|| memory.get(object)?.element)
}

/// Gives other contents to all that a call is allowed to change.
pub(crate) fn let_meddle(vm: &mut Machine, state: &mut State, call: &CallRecord) {
    let Some(visit) = call.visit.as_ref().filter(|_| minds_hazards(vm)) else { return };
    for object in state.memory.ids() {
        let Some(hazard) = change_by(vm, call, visit, Some(state), object) else { continue };
        // For a shared object, `left_by` gives what is there from now on.
        let mut written = Cells::default();
        if let (ObjectId::Made(_), Some(block)) = (object, state.memory.get(object)) {
            let (end, by) = (most_bytes(block) as i64, vec![visit.call.input.clone()]);
            let Some(source) = changed_object(vm, Some(block), object, by, &visit.call.name, vec![hazard])
            else {
                continue;
            };
            written.put(input_cell(source, 0, end));
        }
        state.memory.get_mut(object).into_iter().for_each(|block| block.written = written.clone());
    }
}

/// The object that has what a shared object holds after some events, where the function has not written since.
#[inline]
pub fn left_by(vm: &mut Machine, events: &[Rc<CallRecord>], object: ObjectId) -> ObjectId {
    let Some((_, visit, hazard)) = last_change(vm, events, None, object) else { return object };
    let by = vec![visit.call.input.clone()];
    changed_object(vm, None, object, by, &visit.call.name, vec![hazard]).unwrap_or(object)
}

/// The last call that is allowed to have changed an object, with its place among the events.
#[inline]
pub(crate) fn last_change<'e>(
    vm: &Machine,
    events: &'e [Rc<CallRecord>],
    state: Option<&State>,
    object: ObjectId,
) -> Option<(usize, &'e Visit, Hazard)> {
    if !minds_hazards(vm) {
        return None;
    }
    let visits =
        events.iter().enumerate().rev().filter_map(|(at, call)| Some((at, call, call.visit.as_ref()?)));
    let existed =
        |visit: &Visit| vm.inputs.object(object).is_none_or(|it| !it.input.comes_from(&visit.call.input));
    visits
        .take_while(|(.., visit)| existed(visit))
        .find_map(|(at, call, visit)| Some((at, visit, change_by(vm, call, visit, state, object)?)))
}

/// The hazard that a call reads or changes an object that it was not given.
pub fn use_by(vm: &Machine, call: &CallRecord, state: &State, object: ObjectId) -> Option<Hazard> {
    let visit = call.visit.as_ref()?;
    if far_touch(vm, visit, Some(state), object) == Touch::default() {
        return None;
    }
    let (input, name) = known_as(vm, &visit.sight.memory, object)?;
    hazard(vm, Harm::Uses(call.subject.clone(), input), || meddling(call, visit, "reads or changes", &name))
}

/// What stands for an object in a hazard, and its name there.
pub fn known_as(vm: &Machine, memory: &Memory, object: ObjectId) -> Option<(Input, String)> {
    if let Some(shared) = vm.inputs.object(object) {
        return Some((shared.input.clone(), format!("`{}`", shared.whole_name())));
    }
    let block = memory.get(object)?;
    let name = match (&block.name, block.storage) {
        (Some(name), _) => format!("`{name}`"),
        (None, Storage::Heap(spot)) => format!("the block from `{}`", vm.quote(spot)),
        (None, _) => "a temporary".into(),
    };
    Some((block.escape.as_ref()?.input.clone(), name))
}

/// The symbol of a global.
pub fn global_of(vm: &Machine, object: ObjectId) -> Option<SymbolRef> {
    match &vm.inputs.object(object)?.kind {
        Kind::Constant { symbol, .. } => Some(*symbol),
        Kind::Variable(Root::Global(key)) => vm.program.find(key),
        _ => None,
    }
}

/// Whether a pointee is that of a `restrict` parameter, so that nothing else leads to it.
pub(crate) fn is_restricted(vm: &Machine, object: ObjectId) -> bool {
    let parameter = vm.inputs.pointee(object).and_then(|shared| shared.parent);
    let position = vm.inputs.parameters.iter().position(|it| Some(*it) == parameter);
    vm.scrutiny.as_ref().zip(position).is_some_and(|(it, at)| it.is_restricted(at))
}

fn change_by(
    vm: &Machine,
    call: &CallRecord,
    visit: &Visit,
    state: Option<&State>,
    object: ObjectId,
) -> Option<Hazard> {
    let is_fixed = match vm.inputs.kind(object) {
        Some(Kind::Constant { is_writable, .. }) => !(*is_writable && is_at_start_up(vm)),
        kind => matches!(kind, Some(Kind::Function(_))),
    };
    if visit.purity != Purity::Impure || is_fixed || keeps_changed_start(vm, object) {
        return None;
    }
    let is_given = |window: &Window| window.object == Some(object) && window.used.writes && window.is_open;
    let is_near = visit.windows.iter().any(is_given)
        || visit.behind.buffers.contains(&object)
        || touch_by_given_functions(vm, visit, object).writes;
    if !is_near && !far_touch(vm, visit, state, object).writes {
        return None;
    }
    let (object, name) = known_as(vm, &visit.sight.memory, object)?;
    let callee = call.subject.clone();
    hazard(vm, Harm::Changes { callee, object, is_near }, || meddling(call, visit, "changes", &name))
}

/// A changed initial value shows most if calls leave it alone, whatever else they change.
fn keeps_changed_start(vm: &Machine, object: ObjectId) -> bool {
    let scrutiny = vm.scrutiny.as_ref().filter(|_| start(vm) == Start::BeforeAnyWrite);
    scrutiny.zip(global_of(vm, object)).is_some_and(|(scrutiny, at)| scrutiny.has_changed_start(at))
}

pub fn touch_by_given_functions(vm: &Machine, visit: &Visit, object: ObjectId) -> Touch {
    let Some((scrutiny, data)) = vm.scrutiny.as_ref().zip(global_of(vm, object)) else {
        return Touch::default();
    };
    let functions = visit.windows.iter().filter_map(|window| vm.inputs.function(window.object?));
    functions.fold(Touch::default(), |all, function| all | scrutiny.flow().touch(function, data))
}

/// What a call can do to an object that is none of its arguments' own.
fn far_touch(vm: &Machine, visit: &Visit, state: Option<&State>, object: ObjectId) -> Touch {
    let mut touch = touch_within(vm, visit, visit.reach, state, object);
    if visit.behind.elsewhere != Touch::NONE {
        let (most, open) = (visit.behind.elsewhere, touch_within(vm, visit, Reach::Escaped, state, object));
        touch = touch | Touch { reads: most.reads && open.reads, writes: most.writes && open.writes };
    }
    visit.behind.objects.iter().filter(|(it, _)| *it == object).fold(touch, |all, (_, more)| all | *more)
}

fn touch_within(vm: &Machine, visit: &Visit, reach: Reach, state: Option<&State>, object: ObjectId) -> Touch {
    let all_if = |can_reach: bool| if can_reach { Touch::ALL } else { Touch::default() };
    let (Some(scrutiny), Some(shared)) = (&vm.scrutiny, vm.inputs.object(object)) else {
        let is_kept = state.is_some_and(|state| state.world.history.kept.contains(&object));
        let escape = visit.sight.memory.get(object).and_then(|block| block.escape.as_ref());
        let escape = escape.filter(|_| is_kept && reach >= Reach::Escaped);
        return Touch { reads: escape.is_some(), writes: escape.is_some_and(|it| it.is_writable) };
    };
    let is_the_librarys = || {
        let root = shared.input.ancestry().last().map(Input::route);
        vm.is_ambient(object) || matches!(root, Some(Route::Outside(callee)) if is_library(vm, callee))
    };
    match (global_of(vm, object), reach) {
        _ if vm.is_standard_stream(object) || is_restricted(vm, object) => Touch::default(),
        (None, _) if shared.kind != Kind::Pointee => Touch::default(),
        (_, Reach::Arguments) => Touch::default(),
        (_, Reach::Library) => all_if(is_the_librarys()),
        (Some(at), _) if vm.program.types(shared.element).qualifiers(shared.element.id).constant => {
            Touch { reads: scrutiny.flow().is_exposed(at), writes: false }
        }
        (Some(at), Reach::Escaped) => all_if(scrutiny.flow().is_exposed(at)),
        (Some(at), Reach::Callbacks) => {
            all_if(scrutiny.flow().is_exposed(at)) | scrutiny.flow().touch_by_callbacks(at)
        }
        _ => Touch::ALL,
    }
}

/// As in "`poll()`".
pub fn callee_name(call: &CallRecord) -> String {
    match &*call.callee {
        FENCE => "an atomic operation".into(),
        name if name.starts_with(ASSEMBLY) => format!("`{name}`"),
        name => format!("`{name}()`"),
    }
}

fn meddling(call: &CallRecord, visit: &Visit, verb: &str, object: &str) -> String {
    match visit.reach {
        Reach::Everything => format!("other code {verb} {object} at {}", callee_name(call)),
        _ => format!("{} {verb} {object}", callee_name(call)),
    }
}
