//! Pointer inputs that may lead into one another, under premises that let them.
//!
//! What an object holds after writes that may have hit it is a new input, named after those writes. Where both
//! versions name one alike, their writes must have had the same values and the same order.

use std::rc::Rc;

use pathlens_ir::TypeRef;

use super::answers::changed_object;
use super::visit::{element_of, global_of, is_restricted, known_as, last_change, left_by};
use crate::hazard::{Harm, Hazard};
use crate::inputs::{Kind, Shape};
use crate::machine::{Machine, hazard, minds_hazards};
use crate::state::{Cell, Content, LARGEST_OBJECT, Memory, Sight, State, Write};
use crate::value::ObjectId;
use crate::{CutReason, Input, Route, price};

/// Each read looks at every write before it.
const MOST_WRITES: usize = 200;

#[inline]
pub(crate) fn note_write<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    object: ObjectId,
    start: i64,
    end: i64,
) {
    if vm.scrutiny.is_some() {
        log(vm, state, object, (start, end), false);
    }
}

pub(crate) fn note_free<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId) {
    if vm.scrutiny.is_some() {
        log(vm, state, object, (0, LARGEST_OBJECT as i64), true);
    }
}

pub(crate) fn note_disjoint(vm: &mut Machine, state: &mut State, one: ObjectId, other: ObjectId) {
    if minds_hazards(vm) && !state.world.history.disjoint.contains(&[one, other]) {
        state.world_mut().history.disjoint.push([one, other]);
    }
}

/// The object that has what some bytes hold, if writes through other pointers may have hit them.
#[inline]
pub(crate) fn overlapped(
    vm: &mut Machine,
    state: &mut State,
    object: ObjectId,
    start: i64,
    end: i64,
) -> Option<ObjectId> {
    if state.world.history.writes.is_empty() || !can_be_pointed_to(vm, state, object) {
        return None;
    }
    let since = last_change(vm, &state.world.calls, Some(state), object).map_or(0, |(at, ..)| at + 1);
    let (writes, mut involved, mut hazards) = (&state.world.history.writes, vec![], vec![]);
    let mut is_covered = false;
    vm.charge(writes.len() * price::OVERLAP);
    for (index, write) in writes.iter().enumerate().rev().take_while(|(_, write)| write.sight.events >= since)
    {
        let covers = |later: &Write| {
            later.object == write.object && later.start <= write.start && write.end <= later.end
        };
        if write.object == object && !write.is_free && write.start < end && start < write.end {
            involved.push(index);
            is_covered = write.start <= start && end <= write.end;
            if is_covered {
                break;
            }
        } else if write.object != object && !writes[index + 1..].iter().any(covers) {
            let hazard = overlap_of(vm, state, write, object, (start, end));
            involved.extend(hazard.is_some().then_some(index));
            hazards.extend(hazard);
        }
    }
    // Writing the value that is there changes nothing, wherever it lands.
    let value = |index: &usize| {
        let Write { object, start, end, sight, is_free, .. } = &writes[*index];
        let value =
            sight.memory.get(*object)?.written.exact(*start, (end - start) as u64).filter(|_| !is_free)?;
        Some((value, end - start))
    };
    let own = involved.last().filter(|_| is_covered).and_then(value).filter(|(_, size)| *size == end - start);
    let first = hazards.first()?.clone();
    if own.is_some() && involved.iter().all(|index| value(index) == own) {
        return None;
    }
    let name = |index: &usize| known_as(vm, &state.memory, writes[*index].object).map(|(_, name)| name);
    let cause = format!("(after {})", involved.iter().find_map(name).unwrap_or_default().trim_matches('`'));
    let by = involved.into_iter().rev().filter_map(|index| label(vm, state, index, &first)).collect();
    let base = if is_covered { object } else { left_by(vm, &state.world.calls, object) };
    changed_object(vm, state.memory.get(base), base, by, &cause, hazards)
}

/// Memory, with what may have become of each write since.
pub(crate) fn with_overlaps(vm: &mut Machine, state: &mut State) -> Memory {
    let mut cells = vec![];
    for index in 0..state.world.history.writes.len() {
        let Write { object, start, end, is_free, .. } = state.world.history.writes[index];
        let is_there = state.memory.get(object).is_some_and(|it| !it.written.within(start, end).is_empty());
        if is_there
            && !is_free
            && let Some(source) = overlapped(vm, state, object, start, end)
        {
            let content = Content::Initial { object: source, offset: start };
            cells.push((object, Cell { start, end, content }));
        }
    }
    let mut memory = state.memory.clone();
    for (object, cell) in cells {
        memory.get_mut(object).into_iter().for_each(|block| block.written.put(cell));
    }
    memory
}

/// The hazard that a write lands on some bytes of another object, if C's types allow that.
pub fn overlap_of(
    vm: &Machine,
    state: &State,
    write: &Write,
    object: ObjectId,
    range: (i64, i64),
) -> Option<Hazard> {
    let memories = [&write.sight.memory, &state.memory];
    let elements = [(0, write.object), (1, object)].map(|(at, id)| element_of(vm, memories[at], id));
    if let [Some(one), Some(other)] =
        elements.map(|it| it.filter(|_| obeys_types(vm, state, [write.object, object])))
    {
        let size = |ty: TypeRef| vm.program.types(ty).size(ty.id).unwrap_or(1).max(1) as i64;
        let is_void = vm.program.types(one).size(one.id).is_none();
        let can_meet = if write.is_free {
            is_void || vm.layouts.can_hold(one, other)
        } else if vm.layouts.key(one) == vm.layouts.key(other) {
            let gap = (range.0 - write.start).rem_euclid(size(one));
            gap < write.end - write.start || size(one) - gap < range.1 - range.0
        } else {
            let kinds = [(one, (write.start, write.end)), (other, range)].map(|(element, (start, end))| {
                let part = vm.layouts.parts_at(Shape { element, is_indexed: true }, start).pop()?;
                let is_scalar = part.scalar.is_some() && end <= part.end && size(element) > 1;
                part.ty.filter(|_| is_scalar).map(|ty| vm.layouts.key(ty))
            });
            !matches!(kinds, [Some(one), Some(other)] if one != other)
        };
        can_meet.then_some(())?;
    }
    overlap_hazard(vm, state, memories, [write.object, object])
}

/// The hazard that two objects share bytes, if one can lie in the other.
pub fn overlap_hazard(
    vm: &Machine,
    state: &State,
    memories: [&Memory; 2],
    objects: [ObjectId; 2],
) -> Option<Hazard> {
    let elements = [0, 1].map(|at| element_of(vm, memories[at], objects[at]));
    let size = |at: usize| elements[at].and_then(|ty| vm.program.types(ty).size(ty.id)).unwrap_or(1);
    let is_typed = obeys_types(vm, state, objects);
    let can_lie_in = |inner: usize, outer: usize| {
        let Some(shared) = vm.inputs.pointee(objects[inner]) else { return false };
        // Only the outside can hand back the address of a local.
        let is_handed_back =
            shared.input.ancestry().any(|it| matches!(it.route(), Route::Answer(..) | Route::Changed(..)));
        let is_bytes = |at: usize| size(at) == 1 && (at == inner || vm.inputs.pointee(objects[at]).is_some());
        (matches!(objects[outer], ObjectId::Shared(_))
            || is_handed_back
            || is_exposed_errno(state, objects[outer]))
            && (!is_typed
                || is_bytes(inner)
                || is_bytes(outer)
                || elements[outer].is_none_or(|ty| vm.layouts.can_hold(ty, shared.element)))
    };
    let (inner, outer) = match (can_lie_in(0, 1), can_lie_in(1, 0)) {
        (false, false) => return None,
        (true, true) if size(1) < size(0) => (1, 0),
        (true, _) => (0, 1),
        (false, true) => (1, 0),
    };
    if !objects.iter().all(|object| can_be_pointed_to(vm, state, *object)) {
        return None;
    }
    let (pointee, (input, name)) =
        (vm.inputs.pointee(objects[inner])?, known_as(vm, memories[outer], objects[outer])?);
    let clause = || format!("`{}` points into {name}", pointee.name);
    hazard(vm, Harm::Overlap(pointee.input.clone(), input), clause)
}

/// Whether objects are only accessed as their declared types.
fn obeys_types(vm: &Machine, state: &State, objects: [ObjectId; 2]) -> bool {
    vm.program.units().iter().all(|unit| unit.has_strict_aliasing)
        && state.memory.views.iter().all(|(viewed, ..)| !objects.contains(viewed))
}

fn can_be_pointed_to(vm: &Machine, state: &State, object: ObjectId) -> bool {
    match (vm.inputs.kind(object), global_of(vm, object)) {
        (None, _) => state.world.history.kept.contains(&object) || is_exposed_errno(state, object),
        (Some(Kind::Pointee), _) => !is_restricted(vm, object) && !vm.is_ambient(object),
        (Some(Kind::Constant { .. }), _) | (_, None) => false,
        (_, Some(at)) => {
            !vm.is_ambient(object) && vm.scrutiny.as_ref().is_some_and(|it| it.flow().is_exposed(at))
        }
    }
}

fn is_exposed_errno(state: &State, object: ObjectId) -> bool {
    state.world.library.contains(&("errno", object))
        && state.memory.get(object).is_some_and(|it| it.escape.is_some())
}

fn log<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId, range: (i64, i64), is_free: bool) {
    let (start, end) = range;
    let is_library = state.world.library.iter().any(|(_, own)| *own == object);
    let is_local = matches!(object, ObjectId::Made(_)) && !state.world.history.kept.contains(&object);
    if !is_library {
        let stores = &mut state.world_mut().history.stores;
        *stores = [stores[0] + 1, stores[1] + u32::from(!is_local)];
    }
    if !minds_hazards(vm) || !can_be_pointed_to(vm, state, object) {
        return;
    }
    if state.world.history.writes.len() >= MOST_WRITES {
        return vm.record_cut(state, CutReason::Steps);
    }
    let sight = Rc::new(Sight { memory: state.memory.clone(), events: state.world.calls.len() });
    state.world_mut().history.writes.push(Write { object, start, end, is_free, sight, label: None });
}

/// Writes to one place are counted as they come to matter, so that one that never does shifts no other.
fn label(vm: &mut Machine, state: &mut State, index: usize, hazard: &Hazard) -> Option<Input> {
    let writes = &state.world.history.writes;
    let Write { object, start, end, is_free, label, sight } = &writes[index];
    if let Some((label, _)) = label {
        return Some(label.clone());
    }
    let size = (end - start).min(1 << 20) as u64;
    let place = match vm.inputs.object(*object) {
        _ if *is_free => known_as(vm, &sight.memory, *object)?.0,
        Some(shared) => vm.input_at(shared, *start, size, None),
        None => Route::Bits(known_as(vm, &sight.memory, *object)?.0, start * 8, size as u32 * 8).into(),
    };
    let is_alike =
        |it: &&Write| (it.object, it.start, it.end, it.is_free) == (*object, *start, *end, *is_free);
    let count = writes.iter().filter(is_alike).filter(|it| it.label.is_some()).count();
    let label = Input::from(Route::Answer(place.then(Route::Address), count as u32 + 1));
    state.world_mut().history.writes[index].label = Some((label.clone(), hazard.clone()));
    Some(label)
}
