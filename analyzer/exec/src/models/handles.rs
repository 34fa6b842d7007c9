//! Streams, descriptors and blocks that the library hands out. The calls stay calls to the outside, so that a test
//! can answer them. This only keeps track of what they gave.

use pathlens_flow::{Handling, handling, is_library_function};
use pathlens_ir::{CompareOp, Scalar};

use super::{Site, int, is_surely_null};
use crate::FaultKind;
use crate::faults::reach::contents;
use crate::machine::{Detail, Flow, Machine};
use crate::run::handles::{FIRST_OWN_DESCRIPTOR, held_by, holds, is_valid, key_of};
use crate::state::{Handle, HandleKey, State};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};

/// Before a call: refuses what was closed, and gives up what the callee may keep. Running it again changes nothing.
pub(super) fn pass_handles<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    if state.world.handles.is_empty() || site.name == "free" {
        return Ok(());
    }
    let values = || site.arguments.iter().map(|(value, _)| *value);
    let Some(handling) = handling_at(vm, site) else {
        let is_known_outside = |object: &ObjectId| {
            (matches!(object, ObjectId::Shared(_)) && !state.world.handles.iter().any(|it| it.is(*object)))
                || state.memory.get(*object).is_some_and(|block| block.escape.is_some())
        };
        let known = state.memory.ids().into_iter().filter(is_known_outside);
        let roots: Vec<_> = values().chain(known.map(|object| Pointer::to(object).into())).collect();
        give_up_handles(vm, state, roots);
        return Ok(());
    };
    for (position, (value, ty)) in site.arguments.iter().enumerate() {
        let is_handle = match vm.program.types(*ty).pointee(ty.id) {
            Some(pointee) => vm.program.types(*ty).record(pointee).is_some(),
            None => position == 0 && handling.takes_descriptor,
        };
        if is_handle {
            forbid_closed(vm, state, *value, handling.closes)?;
        }
    }
    // What a call writes over is unknown afterward, and may well be the handle still.
    let mut given = vec![];
    for (value, used) in values().zip(site.effects(vm).arguments) {
        match value {
            _ if handling.adopts || used.keeps => given.push(value),
            Value::Pointer(to) if used.writes => given.extend(contents(state, to.object)),
            _ => {}
        }
    }
    // A lock lasts as long as its descriptor, which is left open on purpose.
    if site.name.starts_with("fcntl") && matches!(site.value(2), Ok(Value::Pointer(_))) {
        given.extend(values());
    }
    give_up_handles(vm, state, given);
    Ok(())
}

/// After a call: notes what it opened and closed.
pub(super) fn note_call<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, result: Value) -> Flow {
    let Some(handling) = handling_at(vm, site) else { return Ok(()) };
    let argument = |position: usize| site.value(position).unwrap_or(Value::Unset);
    match site.name.trim_end_matches("64") {
        _ if handling.closes => close(vm, state, argument(0), result),
        _ if handling.opens => open(vm, state, result, Bits::TRUE, false),
        "pipe" | "pipe2" => open_pair(vm, state, argument(0), result),
        "socketpair" => open_pair(vm, state, argument(3), result),
        "dup2" | "dup3" => {
            let target = key_of(vm, argument(1));
            if state.world.handles.iter().any(|it| it.is_closed && Some(it.key) == target) {
                state.world_mut().handles.retain(|it| Some(it.key) != target);
            }
        }
        "fileno" | "dirfd" => {
            if let (Some(at), Some(synonym)) = (handle_at(vm, state, argument(0)), key_of(vm, result)) {
                state.world_mut().handles[at].synonyms.push(synonym);
            }
        }
        "realpath" if is_surely_null(vm, state, argument(1)) => open(vm, state, result, Bits::TRUE, true),
        "getcwd" if is_surely_null(vm, state, argument(0)) => open(vm, state, result, Bits::TRUE, true),
        "canonicalize_file_name" | "get_current_dir_name" => open(vm, state, result, Bits::TRUE, true),
        "getline" | "getdelim" => return take_line(vm, state, argument(0), result),
        _ => {}
    }
    Ok(())
}

/// `None` for a function that may do anything with what it is given.
fn handling_at(vm: &Machine, site: &Site) -> Option<Handling> {
    site.declaration.filter(|at| is_library_function(vm.program, *at)).and_then(|_| handling(site.name))
}

fn open(vm: &mut Machine, state: &mut State, value: Value, exists: Bits, is_block: bool) {
    let Some(key) = key_of(vm, value) else { return };
    // After `close(0)`, the next descriptor is opened in order to take its place.
    let is_replacement = matches!(key, HandleKey::Descriptor(_)) && state.world.has_closed_by_number;
    let duty = (!is_replacement).then(|| state.frame.spot());
    state.world_mut().handles.push(Handle { is_block, ..Handle::new(key, exists, duty) });
}

fn open_pair<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, array: Value, result: Value) {
    let int = int(vm);
    let exists = match result {
        Value::Bits(result) => vm.terms.equals(vm.width(int), result, 0),
        _ => Bits::TRUE,
    };
    for offset in [0, vm.size_of(int) as i64] {
        let descriptor = take_output(vm, state, array, offset, int);
        open(vm, state, descriptor, exists, false);
    }
}

/// glibc allocates the line even where it then fails to read one.
fn take_line<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, place: Value, result: Value) -> Flow {
    let line = take_output(vm, state, place, 0, Scalar::Pointer);
    let Some(key) = key_of(vm, line) else { return Ok(()) };
    open(vm, state, line, Bits::TRUE, true);
    let Value::Bits(Bits::Term(length)) = result else { return Ok(()) };
    let ty = Scalar::Int { bits: vm.terms.bits(length), signed: true };
    let failure = vm.terms.number(vm.width(ty), u128::MAX);
    let fails = vm.compare(CompareOp::Eq, ty, Bits::Term(length), failure);
    let has_bytes = vm.compare(CompareOp::Gt, ty, Bits::Term(length), Bits::Known(0));
    let is_set = is_valid(vm, state, key, 0);
    let succeeds = vm.terms.both(has_bytes, is_set);
    let is_possible = vm.terms.either(fails, succeeds);
    // A line may hold zeros, so its length and not its first zero says where it ends.
    if let HandleKey::Object(line) = key {
        vm.span(state, line);
    }
    vm.assume(state, is_possible)
}

/// What a call has just left in the function's own memory. It is written back, so that it is seen to be held there.
fn take_output<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value, offset: i64, ty: Scalar) -> Value {
    let Value::Pointer(Pointer { object, offset: Bits::Known(start) }) = to else { return Value::Unset };
    let at = (start as i64).saturating_add(offset);
    let block = state.memory.get(object).filter(|_| matches!(object, ObjectId::Made(_)));
    if block.is_none_or(|block| block.written.within(at, at.saturating_add(1)).is_empty()) {
        return Value::Unset;
    }
    let value = vm.read(state, object, at, ty);
    vm.write(state, object, at, ty, value);
    value
}

fn close(vm: &mut Machine, state: &mut State, value: Value, result: Value) {
    let key = match key_of(vm, value) {
        Some(HandleKey::Object(object)) if vm.is_ambient(object) => return,
        Some(key) => key,
        None => {
            let is_standard = matches!(value, Value::Bits(Bits::Known(..FIRST_OWN_DESCRIPTOR)));
            return state.world_mut().has_closed_by_number |= is_standard;
        }
    };
    // POSIX leaves open whether a `close` that failed has closed anything, and portable code tries again.
    let is_done = match (key, result) {
        (HandleKey::Descriptor(_), Value::Bits(result)) => vm.terms.equals(vm.width(int(vm)), result, 0),
        _ => Bits::TRUE,
    };
    let handles = &mut state.world_mut().handles;
    handles.iter_mut().filter(|it| it.synonyms.contains(&key)).for_each(|it| it.duty = None);
    match handles.iter_mut().find(|it| it.key == key) {
        Some(handle) => {
            (handle.duty, handle.is_closed) = (None, true);
            handle.exists = vm.terms.both(handle.exists, is_done);
        }
        None => handles.push(Handle { is_closed: true, ..Handle::new(key, is_done, None) }),
    }
}

fn forbid_closed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value, closes: bool) -> Flow {
    let handle = handle_at(vm, state, value).map(|at| &state.world.handles[at]);
    let Some((key, exists)) = handle.filter(|it| it.is_closed).map(|it| (it.key, it.exists)) else {
        return Ok(());
    };
    let is_valid = is_valid(vm, state, key, 0);
    let mut faults = vm.terms.both(exists, is_valid);
    // A stream is null only where the code has found it so.
    if matches!(key, HandleKey::Object(_)) && vm.simplify(state, faults) != Bits::FALSE {
        faults = Bits::TRUE;
    }
    let kind = if closes { FaultKind::DoubleFree } else { FaultKind::UseAfterFree };
    vm.forbid(state, faults, kind, Detail::Own(Some("a stream or descriptor".into())))
}

fn give_up_handles(vm: &mut Machine, state: &mut State, values: Vec<Value>) {
    if values.is_empty() || state.world.handles.iter().all(|handle| handle.duty.is_none()) {
        return;
    }
    let held = held_by(vm, state, values);
    for handle in state.world_mut().handles.iter_mut().filter(|handle| holds(vm, &held, handle)) {
        handle.duty = None;
    }
}

fn handle_at(vm: &Machine, state: &State, value: Value) -> Option<usize> {
    let key = key_of(vm, value)?;
    state.world.handles.iter().position(|handle| handle.key == key)
}
