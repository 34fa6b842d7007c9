//! A pointer input that the code compares with a sentinel, such as `MAP_FAILED` or `SIG_IGN`, may be that number.
//! It then leads to no object.

use pathlens_solver::{BinaryOp, to_signed};

use crate::inputs::Provenance;
use crate::machine::{Flow, Machine};
use crate::memory::access::NULL_PAGE;
use crate::memory::address::is_nonnull;
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{CutReason, Input, Label, Route};

/// Enough for a page on each side of null.
const SENTINEL_BITS: u32 = 16;

/// Whether a pointer into an object equals an address that is not null.
pub(crate) fn equals_address<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    pointer: Pointer,
    address: u64,
) -> Flow<bool> {
    let Some(label) = label_of(vm, pointer.object) else { return Ok(false) };
    let number = to_signed(vm.pointer_width, address.into()) as i64;
    if number.unsigned_abs() >= NULL_PAGE || vm.simplify(state, pointer.offset) != Bits::Known(0) {
        leave_out_fixed_address(vm, state);
        return Ok(false);
    }
    let is_followed = state.memory.get(pointer.object).is_some_and(|block| block.null == Bits::FALSE);
    let is_ruled_out = |(object, other): &(ObjectId, u64)| {
        *other == address && vm.unalias(state, Pointer::to(*object)) == Pointer::to(pointer.object)
    };
    if is_followed
        || state.memory.ruled_out.iter().any(is_ruled_out)
        || vm.is_null(state, pointer.object) == Bits::TRUE
    {
        return Ok(false);
    }
    let is_equal = try_sentinel(vm, state, pointer.object, &label, number)?;
    if !is_equal {
        state.memory.ruled_out.push((pointer.object, address));
    }
    // The branch on this comparison will see only a constant.
    for exit in &vm.codes[state.frame.code].blocks[state.frame.block.index()].exits {
        state.frame.loops[exit.of].is_deciding = true;
    }
    Ok(is_equal)
}

/// Makes an input the sentinel that a replayed seed says, since only the other version may compare it with one.
pub(super) fn follow_sentinel<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) {
    let (Value::Pointer(Pointer { object, .. }), true) = (value, vm.is_replay() && vm.scrutiny.is_some())
    else {
        return;
    };
    let is_given =
        |label: &Label| state.seeds.iter().any(|seed| vm.inputs.seeding.gives(*seed, &label.input));
    let Some(label) = label_of(vm, object).filter(is_given) else { return };
    let own = vm.plain_variable(&label, SENTINEL_BITS, true, Provenance::Shape);
    let number = to_signed(SENTINEL_BITS, own.eval(&vm.terms, vm.witness(state))) as i64;
    if number != 0 && sentinel_of(state, object).is_none() && state.memory.get(object).is_none() {
        // A seed that also makes the pointer null leaves it so.
        let _ = try_sentinel(vm, state, object, &label, number);
    }
}

/// The address that a pointer is, if its object has turned out to be a sentinel.
pub(crate) fn as_sentinel(vm: &mut Machine, state: &State, pointer: Pointer) -> Option<Bits> {
    let base = sentinel_of(state, pointer.object)?;
    let offset = vm.terms.cast(pointer.offset, OFFSET_BITS, vm.pointer_width, true);
    Some(vm.terms.apply(BinaryOp::Add, vm.pointer_width, base, offset))
}

fn sentinel_of(state: &State, object: ObjectId) -> Option<Bits> {
    state.memory.sentinels.iter().find(|(own, _)| *own == object).map(|(_, address)| *address)
}

/// One variable for all sentinels, so that two versions cannot each take the pointer for another. It is 0 for none.
fn label_of(vm: &Machine, object: ObjectId) -> Option<Label> {
    let shared = vm.inputs.pointee(object)?;
    let input = Route::Coincide(shared.input.clone(), Input::outside("a sentinel"), 0).into();
    Some(Label { input, name: format!("(intptr_t){}", shared.pointer_name()) })
}

/// Forks on whether the pointer to an object is this number.
fn try_sentinel<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    object: ObjectId,
    label: &Label,
    number: i64,
) -> Flow<bool> {
    let own = vm.plain_variable(label, SENTINEL_BITS, true, Provenance::Shape);
    let is_equal = vm.terms.equals(SENTINEL_BITS, own, number as u128);
    if !vm.decide(state, is_equal) {
        return Ok(false);
    }
    let is_set = is_nonnull(vm, state, object);
    vm.assume(state, is_set)?;
    let address = vm.terms.number(vm.pointer_width, number as u128);
    state.memory.sentinels.push((object, address));
    for (left, right) in state.memory.distinct.clone() {
        if let [Value::Bits(left), Value::Bits(right)] = [left, right].map(|it| vm.resolve(state, it.into()))
        {
            let are_equal = vm.terms.apply(BinaryOp::Eq, vm.pointer_width, left, right);
            let differ = vm.terms.negate(are_equal);
            vm.assume(state, differ)?;
        }
    }
    Ok(true)
}

/// No path puts an input at the address of a device, so no proof and no "impossible" may do without that.
fn leave_out_fixed_address<'p>(vm: &mut Machine<'p>, state: &State<'p>) {
    if vm.scrutiny.is_some() {
        let construct = "a comparison of a pointer input with a fixed address";
        vm.record_cut(state, CutReason::Unsupported(construct.into()));
    } else {
        vm.assumptions.insert("no pointer input leads to a fixed address".into());
    }
}
