//! Strings longer than the input size. Following every length would cost too much, so only those are
//! tried that the code makes interesting: the sizes of its buffers, and the numbers that it compares with.

use pathlens_ir::{CompareOp, Instruction, Operand, Scalar, TypeRef};
use pathlens_solver::Answer;

use crate::CutReason;
use crate::machine::{Flow, Machine};
use crate::memory::bytes::is_char_array;
use crate::state::{Extent, State};
use crate::value::{BYTE, Bits, Calculator, ObjectId, Pointer, Value};

const LONGEST: i64 = 1024;
const MOST_SIZES: usize = 3;

/// Forks a string that is an input into the short ones and a few long ones. `room` is the size of
/// the place that it is about to be copied to.
pub(super) fn try_long_lengths<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    text: Value,
    room: Option<i64>,
) -> Flow {
    let Value::Pointer(Pointer { object, offset: Bits::Known(0) }) = vm.resolve(state, text) else {
        return Ok(());
    };
    if vm.is_replay() || vm.inputs.pointee(object).is_none_or(|shared| shared.extent != Extent::Terminated) {
        return Ok(());
    }
    let short = i64::from(vm.budget.input_size) + 1;
    let lengths = telling_lengths(vm, state, room, short);
    let Some(longest) = lengths.iter().copied().max() else { return Ok(()) };
    vm.live_object(state, text)?;
    let mut is_short = Bits::FALSE;
    for index in 0..short {
        let is_end = ends_at(vm, state, object, index);
        is_short = vm.terms.either(is_short, is_end);
        if is_short == Bits::TRUE {
            return Ok(());
        }
    }
    // The first state to end a path gives its test, which should be the short one.
    if state.seeds.is_empty()
        && let Answer::Sat(model) = vm.find(state, is_short)
    {
        state.model = model;
    }
    if vm.decide(state, is_short) {
        return Ok(());
    }
    vm.record_cut(state, CutReason::InputSize);
    for index in short.. {
        let is_end = ends_at(vm, state, object, index);
        match is_end {
            Bits::TRUE => break,
            Bits::FALSE => {}
            _ if index >= longest => return vm.assume(state, is_end),
            _ if !lengths.contains(&index) => {
                let goes_on = vm.terms.negate(is_end);
                vm.assume(state, goes_on)?;
            }
            _ if vm.decide(state, is_end) => break,
            _ => {}
        }
    }
    Ok(())
}

fn ends_at<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId, index: i64) -> Bits {
    let byte = vm.read(state, object, index, BYTE);
    let byte = vm.as_bits(state, byte).unwrap_or(Bits::Known(0));
    let is_end = vm.terms.equals(8, byte, 0);
    vm.simplify(state, is_end)
}

/// The lengths that just miss and just pass each size.
fn telling_lengths(vm: &Machine, state: &State, room: Option<i64>, least: i64) -> Vec<i64> {
    let function = state.frame.function;
    let buffers = function.slots.iter().filter_map(|slot| {
        let ty = TypeRef { unit: state.frame.symbol.unit, id: slot.ty };
        vm.program.types(ty).size(ty.id).filter(|_| is_char_array(vm, ty)).map(|size| size as i64)
    });
    let limits = function.instructions().filter_map(|instruction| match *instruction {
        Instruction::Compare {
            op, ty: Scalar::Int { signed, .. }, right: Operand::Constant(limit), ..
        } => {
            // Other signed numbers are mostly characters.
            let is_round = limit % 8 == 0 || limit % 10 == 0 || limit > 127;
            (!signed || is_round && !matches!(op, CompareOp::Eq | CompareOp::Ne)).then_some(limit as i64)
        }
        _ => None,
    });
    let mut sizes = vec![];
    for size in room.into_iter().chain(buffers).chain(limits) {
        if (least - 1..=LONGEST).contains(&size) && !sizes.contains(&size) && sizes.len() < MOST_SIZES {
            sizes.push(size);
        }
    }
    sizes.into_iter().flat_map(|size| [size, size + 1]).filter(|length| *length >= least).collect()
}
