//! A number or a pointer, as a test can write it.

use pathlens_ir::{Definition, Scalar};

use super::draft::Draft;
use crate::inputs::Kind;
use crate::machine::Machine;
use crate::memory::bytes::is_char_array;
use crate::memory::inputs::casts::object_at;
use crate::state::Argument;
use crate::value::{Bits, Pointer, Value};
use crate::{Datum, Root};

/// `stderr` and its like are no objects of a test, but it matters which one the library is given.
pub(super) fn standard_stream(vm: &Machine, argument: &Argument) -> Option<Datum> {
    let Value::Pointer(Pointer { object, .. }) = argument.value else { return None };
    let stream = vm.inputs.pointee(object).filter(|_| vm.is_ambient(object))?;
    Some(Datum::Pointer { object: stream.name.clone(), offset: 0 })
}

pub(super) fn argument_datum<'p>(vm: &mut Machine<'p>, draft: &mut Draft<'_, 'p>, given: &Argument) -> Datum {
    let types = vm.program.types(given.ty);
    let datum =
        types.scalar(given.ty.id).map_or(Datum::Indeterminate, |ty| datum(vm, draft, given.value, ty));
    let is_text = types.pointee(given.ty.id).is_some_and(|to| types.is_plain_char(to));
    let bytes = given.contents.iter().map_while(|byte| Some((*byte)?.eval(&vm.terms, draft.model) as u8));
    let bytes: Vec<_> = bytes.collect();
    match bytes.iter().position(|byte| *byte == 0) {
        Some(length) if is_text && datum == Datum::Indeterminate => Datum::Text(bytes[..length].to_vec()),
        _ => datum,
    }
}

pub(super) fn datum<'p>(vm: &mut Machine<'p>, draft: &mut Draft<'_, 'p>, value: Value, ty: Scalar) -> Datum {
    let value = if ty == Scalar::Pointer { vm.resolve(draft.state, value) } else { value };
    let is_cast = |term| vm.terms.variables(term).iter().any(|var| object_at(draft.state, *var).is_some());
    match (value, ty) {
        (Value::Bits(Bits::Term(term)), _) if is_cast(term) => Datum::Indeterminate,
        (Value::Pointer(pointer), Scalar::Pointer) => pointer_datum(vm, draft, pointer),
        (Value::Bits(bits), _) if !vm.depends_on_an_address(bits) => {
            match bits.eval(&vm.terms, draft.model) {
                0 if ty == Scalar::Pointer => Datum::Null,
                value => Datum::number(ty, value),
            }
        }
        _ => Datum::Indeterminate,
    }
}

fn pointer_datum(vm: &Machine, draft: &mut Draft, pointer: Pointer) -> Datum {
    let offset = pointer.offset.eval(&vm.terms, draft.model) as i64;
    if draft.state.memory.get(pointer.object).is_some_and(|it| draft.holds(vm, it.null)) {
        return Datum::Null;
    }
    let Some(shared) = vm.inputs.object(pointer.object).filter(|_| !vm.is_ambient(pointer.object)) else {
        return draft.effects.allocations.get(&pointer.object).map_or(Datum::Indeterminate, |name| {
            draft.mention(pointer.object, offset);
            Datum::Pointer { object: name.clone(), offset }
        });
    };
    match &shared.kind {
        Kind::Pointee if draft.holds(vm, shared.null) => Datum::Null,
        Kind::Pointee => {
            draft.mention(pointer.object, offset);
            Datum::Pointer { object: shared.name.clone(), offset }
        }
        Kind::Constant { symbol, .. } if shared.name.starts_with('.') => {
            match &vm.program.symbol(*symbol).definition {
                Definition::Data(data) if is_char_array(vm, shared.element) => {
                    let text = data.bytes.get(offset as usize..).unwrap_or_default();
                    Datum::Text(text.iter().copied().take_while(|byte| *byte != 0).collect())
                }
                _ => Datum::Indeterminate,
            }
        }
        Kind::Constant { symbol, .. } | Kind::Function(symbol) => {
            Datum::Symbol { key: vm.program.key(*symbol).clone(), offset }
        }
        Kind::Variable(Root::Global(key)) => Datum::Symbol { key: key.clone(), offset },
        Kind::Variable(_) => Datum::Indeterminate,
    }
}
