//! The place that a string is written to. Unlike `memcpy`, no correct use of the `str` functions runs
//! from one member of a struct into the next.

use pathlens_ir::{Type, TypeId, Types};
use pathlens_solver::BinaryOp;

use super::sizes::size_of_object;
use crate::FaultKind;
use crate::faults::Check;
use crate::machine::{Detail, Flow, Machine};
use crate::memory::access::Intent;
use crate::state::State;
use crate::value::{Bits, Calculator, Pointer, Value};

/// Checks that `size` bytes of text fit at an address.
pub(super) fn reach_text<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value, size: Bits) -> Flow {
    vm.live_object(state, to)?;
    if let Some(room) = room_in_member(vm, state, to) {
        let fits = vm.terms.on_offsets(BinaryOp::ULe, size, Bits::offset(room));
        vm.require(state, Check::new(FaultKind::OutOfBounds, fits, Detail::PastMember { size, room }))?;
    }
    vm.reach(state, to, size, Intent::Write).map(drop)
}

/// How many bytes of text fit at an address, if no input decides that.
pub(super) fn room_for_text<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value) -> Option<i64> {
    room_in_member(vm, state, to).or_else(|| {
        let Value::Pointer(at) = vm.resolve(state, to) else { return None };
        let (Bits::Known(total), Bits::Known(offset)) = (size_of_object(vm, state, at.object)?, at.offset)
        else {
            return None;
        };
        Some(total.wrapping_sub(offset) as i64)
    })
}

/// The bytes left in the member array that an address lies in. A last member may be longer than declared.
fn room_in_member<'p>(vm: &mut Machine<'p>, state: &State<'p>, to: Value) -> Option<i64> {
    let Value::Pointer(Pointer { object, offset }) = vm.resolve(state, to) else { return None };
    let Bits::Known(offset) = vm.simplify(state, offset) else { return None };
    let own = state.memory.get(object).and_then(|block| block.element);
    let ty = own.or(vm.inputs.object(object).map(|shared| shared.element))?;
    let is_whole = vm.inputs.pointee(object).is_some() && !state.memory.spanned.contains(&object);
    room_in(vm.program.types(ty), ty.id, offset, is_whole)
}

/// The same for an offset into a type. `is_whole` for an input that nothing suggests to be longer than that.
pub(crate) fn room_in(types: &Types, mut id: TypeId, mut offset: u64, is_whole: bool) -> Option<i64> {
    // Past the first element there may be another, or a payload that follows a header.
    if offset >= types.size(id)? {
        return None;
    }
    let mut room = None;
    loop {
        match types.bare(id) {
            Type::Array { element, .. } if types.is_plain_char(*element) => return room,
            Type::Array { element, .. } => {
                offset %= types.size(*element)?.max(1);
                (id, room) = (*element, None);
            }
            _ => {
                let record = types.record(id).filter(|record| !record.is_union)?;
                let index = record.fields.iter().rposition(|field| field.offset <= offset)?;
                let field = &record.fields[index];
                (id, offset) = (field.ty, offset - field.offset);
                let left = types.size(id)?.checked_sub(offset).filter(|left| *left > 0)?;
                let is_fixed = index + 1 < record.fields.len() || types.size(id)? > 8 && is_whole;
                room = is_fixed.then_some(left as i64);
            }
        }
    }
}
