//! Addresses of locals that outlive the call.
//!
//! Correct code often lends a local to a struct or a global for the length of some work, and leaves the stale address
//! there. So a store is an alarm only if nothing that follows it could have used the address.

use pathlens_flow::handling;
use pathlens_ir::{Instruction, Operand, Scalar};

use super::frames::result_type;
use crate::FaultKind;
use crate::faults::reach::{contents, reachable_from, roots};
use crate::machine::{Lost, Machine};
use crate::state::{Frame, Loan, State, Storage};
use crate::value::{Bits, ObjectId, Pointer, Value};

/// Notes that a value has been stored at an address.
pub(crate) fn note_stored<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, address: Value, value: Value) {
    let Value::Pointer(Pointer { object: local @ ObjectId::Made(_), .. }) = value else { return };
    let Value::Pointer(Pointer { object: holder, .. }) = vm.resolve(state, address) else { return };
    let is_on_stack = |object| state.memory.get(object).is_some_and(|it| it.storage == Storage::Stack);
    if is_on_stack(holder) || !is_on_stack(local) || vm.is_main() {
        return;
    }
    let Some(entry) = state.frame.stack().last() else { return };
    let is_own = entry.slots.contains(&Some(local)) || entry.temporaries.contains(&local);
    let spot = entry.spot();
    let is_known = |loan: &Loan| (loan.local, loan.holder, loan.spot) == (local, holder, spot);
    if !is_own || state.world.loans.iter().any(is_known) {
        return;
    }
    let is_global = vm.inputs.object(holder).is_some() && vm.inputs.pointee(holder).is_none();
    // A collector or a check of the depth marks the stack with an address that it never follows.
    let is_mark = vm.quote(spot).to_lowercase().contains("stack");
    let has_a_use = state.frame.caller.is_some() || is_mark || may_use_later(vm, entry, is_global);
    let loans = &mut state.world_mut().loans;
    loans.retain(|loan| (loan.local, loan.holder) != (local, holder));
    loans.push(Loan { local, holder, spot, has_a_use });
}

/// The same for a record that the function under analysis copies out of a local.
pub(crate) fn note_copied<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value, from: Value) {
    let Value::Pointer(Pointer { object: from @ ObjectId::Made(_), .. }) = from else { return };
    if state.frame.caller.is_none() {
        let pointers: Vec<_> = contents(state, from).filter(|it| matches!(it, Value::Pointer(_))).collect();
        pointers.into_iter().for_each(|pointer| note_stored(vm, state, to, pointer));
    }
}

/// Reports what still leads to a local, once the function under analysis has returned `value`.
pub(crate) fn check_dangling<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) {
    let ty = result_type(vm, vm.entry);
    let returned = match (vm.program.types(ty).scalar(ty.id), value) {
        (Some(Scalar::Pointer), _) => vec![value],
        (None, Value::Pointer(record)) => contents(state, record.object).collect(),
        _ => vec![],
    };
    let has_ended = |value: &Value| {
        matches!(value, Value::Pointer(Pointer { object: local @ ObjectId::Made(_), .. })
            if state.memory.get(*local).is_none())
    };
    let mut places = Vec::from_iter(returned.iter().any(has_ended).then(|| (state.frame.spot(), false)));
    if !state.world.loans.is_empty() {
        let reachable = reachable_from(vm, state, roots(state, value));
        let stands = |loan: &&Loan| {
            let is_local = |value| matches!(value, Value::Pointer(to) if to.object == loan.local);
            reachable.contains(&loan.holder) && contents(state, loan.holder).any(is_local)
        };
        places.extend(state.world.loans.iter().filter(stands).map(|loan| (loan.spot, loan.has_a_use)));
    }
    // A comparison would take a loan that has a use for a difference.
    places.retain(|(_, has_a_use)| !has_a_use || vm.scrutiny.is_none());
    for (spot, is_excused) in places {
        vm.report_leak(state, FaultKind::DanglingPointer, Lost { is_excused, ..Lost::at(spot) }, Bits::TRUE);
    }
}

/// Whether any code after a frame's instruction may fetch a pointer from memory that is not local.
fn may_use_later(vm: &Machine, frame: &Frame, is_global: bool) -> bool {
    let may_use = |instruction: &Instruction| match instruction {
        Instruction::Load { address, access, .. } => {
            access.volatile || (access.ty == Scalar::Pointer && !matches!(address, Operand::Slot(_)))
        }
        Instruction::Call(call) => {
            let types = &vm.program.units()[frame.symbol.unit as usize].types;
            let is_plain = matches!(call.callee, Operand::Symbol(id)
                if handling(&vm.program.symbol(vm.program.resolve(frame.symbol.unit, id)).name).is_some());
            let leads_on = |(_, ty): &(Operand, _)| {
                types.pointee(*ty).is_some_and(|pointee| !types.is_plain_char(pointee))
            };
            (is_global && !is_plain) || call.arguments.iter().any(leads_on)
        }
        _ => false,
    };
    let blocks = &frame.function.blocks;
    let (mut seen, mut pending) = (vec![false; blocks.len()], vec![(frame.block, frame.index + 1)]);
    while let Some((id, first)) = pending.pop() {
        let block = &blocks[id.index()];
        if block.instructions.iter().skip(first).any(|(instruction, _)| may_use(instruction)) {
            return true;
        }
        let next = block.terminator.0.successors().into_iter();
        pending.extend(next.filter(|it| !std::mem::replace(&mut seen[it.index()], true)).map(|it| (it, 0)));
    }
    false
}
