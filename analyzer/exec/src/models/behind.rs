//! What a function of the library gets at through the pointers in its arguments, as `readv` does.

use pathlens_flow::{Effects, Touch};
use pathlens_ir::{Definition, Type, TypeRef};
use rustc_hash::FxHashSet;

use super::Site;
use crate::inputs::Kind;
use crate::machine::{Machine, minds_hazards};
use crate::memory::outside::answers::mark_escaped;
use crate::memory::outside::visit::{element_of, global_of};
use crate::state::{Behind, Escape, State};
use crate::value::{Bits, ObjectId, Value};
use crate::{Label, Route};

/// Empty unless hazards are minded.
pub(super) fn look_behind<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    call: &Label,
    effects: &Effects,
) -> Behind {
    let mut behind = Behind::default();
    for (position, ((value, ty), used)) in site.arguments.iter().zip(&effects.arguments).enumerate() {
        if used.behind == Touch::NONE || !minds_hazards(vm) {
            continue;
        }
        let Value::Pointer(own) = vm.resolve(state, *value) else { continue };
        let found = led_to(vm, state, own.object);
        let is_input =
            |vm: &Machine, object| matches!(vm.inputs.kind(object), Some(Kind::Pointee | Kind::Variable(_)));
        let viewed = vm.program.types(*ty).pointee(ty.id).map(|id| ty.with(id));
        let mut types = viewed.into_iter().chain(element_of(vm, &state.memory, own.object));
        // An input may hold any pointer, and may share its bytes with another.
        if found.iter().any(|it| is_input(vm, *it))
            || (is_input(vm, own.object) && types.any(|it| may_hold_pointers(vm, it)))
        {
            behind.elsewhere = behind.elsewhere | used.behind;
        }
        let argument = call.input.then(|call| Route::Argument(call, position)).then(Route::Address);
        for (number, object) in (0..).zip(found) {
            if let (ObjectId::Made(_), true) = (object, used.behind.writes) {
                let input = Route::Answer(argument.clone(), number).into();
                mark_escaped(vm, state, object, Escape { input, is_writable: true }, false);
            }
            // A struct has members that the call leaves alone, and only a driver knows what `ioctl` fills.
            let is_plain = element_of(vm, &state.memory, object).is_none_or(|it| !is_of_records(vm, it));
            behind.buffers.extend((used.behind.writes && !used.keeps && is_plain).then_some(object));
            behind.objects.push((object, used.behind));
        }
    }
    behind
}

/// What the pointers that the path or an initializer put in an object lead to through each other, nearest first.
fn led_to<'p>(vm: &mut Machine<'p>, state: &State<'p>, start: ObjectId) -> Vec<ObjectId> {
    let (mut found, mut seen, mut next, mut holder) = (vec![], FxHashSet::default(), 0, Some(start));
    while let Some(object) = holder {
        let block = state.memory.get(object).filter(|block| block.freed != Bits::TRUE);
        let mut targets = vec![];
        for value in block.into_iter().flat_map(|it| it.written.all()).filter_map(|cell| cell.whole()) {
            if let Value::Pointer(to) = vm.resolve(state, value) {
                targets.push(to.object);
            }
        }
        let program = vm.program;
        if let Some(at) = global_of(vm, object)
            && let Definition::Data(data) = &program.symbol(at).definition
        {
            targets.extend(
                data.addresses.iter().map(|it| vm.symbol_object(program.resolve(at.unit, it.symbol))),
            );
        }
        found.extend(targets.into_iter().filter(|it| seen.insert(*it)));
        (holder, next) = (found.get(next).copied(), next + 1);
    }
    found
}

fn may_hold_pointers(vm: &Machine, ty: TypeRef) -> bool {
    let types = vm.program.types(ty);
    let (mut pending, mut seen) = (vec![ty.id], FxHashSet::default());
    while let Some(id) = pending.pop() {
        match (types.bare(id), types.record(id)) {
            (_, Some(record)) if record.layout.is_none() => return true,
            (_, Some(record)) if seen.insert(id) => pending.extend(record.fields.iter().map(|it| it.ty)),
            (Type::Array { element, .. }, _) => pending.push(*element),
            (Type::Pointer(_) | Type::Void, _) => return true,
            _ => {}
        }
    }
    false
}

fn is_of_records(vm: &Machine, ty: TypeRef) -> bool {
    match vm.program.types(ty).bare(ty.id) {
        Type::Array { element, .. } => is_of_records(vm, ty.with(*element)),
        other => matches!(other, Type::Record(_)),
    }
}
