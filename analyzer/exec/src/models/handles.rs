//! Streams, descriptors and blocks that the library hands out. The calls stay calls to the outside, so that a test
//! can answer them. This only keeps track of what they gave.

use pathlens_flow::{Handling, handling, is_library_function};
use pathlens_ir::{CompareOp, Scalar};
use pathlens_solver::{BinaryOp, Node, Term};
use rustc_hash::FxHashSet;

use super::leaks::{reachable_from, roots, roots_in_caller, state_roots};
use super::{Site, int, is_nonnull, is_surely_null};
use crate::FaultKind;
use crate::faults::{Detail, Lost};
use crate::machine::{Flow, Machine};
use crate::memory::Content;
use crate::state::State;
use crate::trail::{ContextId, Spot};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};

/// Those below are the standard streams', which are meant to stay open.
const FIRST_OWN_DESCRIPTOR: u64 = 3;

#[derive(Clone)]
pub struct Handle {
    key: Key,
    /// What `fileno` gave for it.
    synonyms: Vec<Key>,
    /// Whether the call that gave it succeeded, and any that closed it.
    exists: Bits,
    /// Where this path took on releasing it. `None` if that is, or may have become, someone else's job.
    duty: Option<Spot>,
    is_block: bool,
    is_closed: bool,
    was_in_state: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Object(ObjectId),
    Descriptor(Term),
}

/// All that some values lead to.
struct Held {
    objects: FxHashSet<ObjectId>,
    numbers: Vec<Term>,
}

impl Handle {
    pub(crate) fn is(&self, object: ObjectId) -> bool {
        self.key == Key::Object(object)
    }

    fn new(key: Key, exists: Bits, duty: Option<Spot>) -> Self {
        Self { key, synonyms: vec![], exists, duty, is_block: false, is_closed: false, was_in_state: false }
    }
}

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
pub(super) fn check_handles<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) {
    if vm.is_main() || state.world.handles.iter().all(|handle| handle.duty.is_none()) {
        return;
    }
    let held = held_by(vm, state, roots(state, value));
    for handle in state.world.handles.clone() {
        let Some(spot) = handle.duty.filter(|_| !holds(vm, &held, &handle)) else { continue };
        let is_freed = |object| state.memory.get(object).is_some_and(|it| it.freed != Bits::FALSE);
        if is_taken_for_another(vm, state, handle.key)
            || matches!(handle.key, Key::Object(it) if is_freed(it))
        {
            continue;
        }
        let is_lost = is_valid(vm, state, handle.key, FIRST_OWN_DESCRIPTOR);
        let is_lost = vm.terms.both(handle.exists, is_lost);
        let kind = if handle.is_block { FaultKind::MemoryLeak } else { FaultKind::ResourceLeak };
        vm.report_leak(state, kind, Lost { was_in_state: handle.was_in_state, ..Lost::at(spot) }, is_lost);
    }
}

/// `None` for a function that may do anything with what it is given.
fn handling_at(vm: &Machine, site: &Site) -> Option<Handling> {
    site.declaration.filter(|at| is_library_function(vm.program, *at)).and_then(|_| handling(site.name))
}

fn open(vm: &mut Machine, state: &mut State, value: Value, exists: Bits, is_block: bool) {
    let Some(key) = key_of(vm, value) else { return };
    // After `close(0)`, the next descriptor is opened in order to take its place.
    let is_replacement = matches!(key, Key::Descriptor(_)) && state.world.has_closed_by_number;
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
    let fails = vm.compare(CompareOp::Lt, ty, Bits::Term(length), Bits::Known(0));
    let is_set = is_valid(vm, state, key, 0);
    let is_possible = vm.terms.either(fails, is_set);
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
        Some(Key::Object(object)) if vm.is_ambient(object) => return,
        Some(key) => key,
        None => {
            let is_standard = matches!(value, Value::Bits(Bits::Known(..FIRST_OWN_DESCRIPTOR)));
            return state.world_mut().has_closed_by_number |= is_standard;
        }
    };
    // POSIX leaves open whether a `close` that failed has closed anything, and portable code tries again.
    let is_done = match (key, result) {
        (Key::Descriptor(_), Value::Bits(result)) => vm.terms.equals(vm.width(int(vm)), result, 0),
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
    if matches!(key, Key::Object(_)) && vm.simplify(state, faults) != Bits::FALSE {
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

/// Whether it is not null, or is a descriptor from `least` on.
fn is_valid<'p>(vm: &mut Machine<'p>, state: &State<'p>, key: Key, least: u64) -> Bits {
    match key {
        Key::Object(object) => is_nonnull(vm, state, object),
        Key::Descriptor(term) => {
            vm.terms.apply(BinaryOp::SLe, vm.terms.bits(term), Bits::Known(least), Bits::Term(term))
        }
    }
}

/// Whether the path has found it equal to something else, as in `if (in != stdin) fclose(in)`.
fn is_taken_for_another(vm: &Machine, state: &State, key: Key) -> bool {
    match key {
        Key::Object(object) => {
            state.memory.aliases.iter().any(|(one, to)| *one == object || to.object == object)
        }
        Key::Descriptor(descriptor) => state.constraints.iter().any(|term| {
            matches!(vm.terms.node(term), Node::Binary(BinaryOp::Eq, left, right)
                if [left, right].map(|side| unextended(vm, side)).contains(&descriptor))
        }),
    }
}

fn handle_at(vm: &Machine, state: &State, value: Value) -> Option<usize> {
    let key = key_of(vm, value)?;
    state.world.handles.iter().position(|handle| handle.key == key)
}

fn key_of(vm: &Machine, value: Value) -> Option<Key> {
    match value {
        Value::Pointer(Pointer { object, offset: Bits::Known(0) }) => Some(Key::Object(object)),
        Value::Bits(Bits::Term(term)) => Some(Key::Descriptor(unextended(vm, term))),
        _ => None,
    }
}

fn unextended(vm: &Machine, mut term: Term) -> Term {
    while let Node::SignExtend(inner) | Node::ZeroExtend(inner) = vm.terms.node(term) {
        term = inner;
    }
    term
}

fn held_by(vm: &Machine, state: &State, roots: Vec<Value>) -> Held {
    let objects = reachable_from(vm, state, roots.clone());
    let values = roots.into_iter().chain(objects.iter().flat_map(|object| contents(state, *object)));
    let numbers = values.filter_map(|value| match key_of(vm, value)? {
        // The result of a comparison holds no descriptor.
        Key::Descriptor(term) if vm.terms.bits(term) > 1 => Some(term),
        _ => None,
    });
    Held { numbers: numbers.collect(), objects }
}

fn holds(vm: &Machine, held: &Held, handle: &Handle) -> bool {
    std::iter::once(&handle.key).chain(&handle.synonyms).any(|key| match key {
        Key::Object(object) => held.objects.contains(object),
        Key::Descriptor(descriptor) => {
            let own = vm.terms.variables(*descriptor).to_vec();
            held.numbers.iter().any(|term| vm.terms.variables(*term).iter().any(|var| own.contains(var)))
        }
    })
}

/// The values that the path has put in an object.
pub(crate) fn contents<'s>(state: &'s State, object: ObjectId) -> impl Iterator<Item = Value> + 's {
    let block = state.memory.get(object).filter(|block| block.freed != Bits::TRUE);
    block.into_iter().flat_map(|block| block.written.all()).filter_map(|cell| match cell.content {
        Content::Value { value, .. } => Some(value),
        _ => None,
    })
}
