//! Entering a function, and returning from it.

use std::rc::Rc;

use pathlens_ir::{BlockId, CallResult, Function, Instruction, NodeId, Operand, Scalar, SymbolRef, TypeRef};

use super::control::arrive;
use super::handles::hand_over_handles;
use super::leaks::{check_leaks, hand_over, note_offers};
use super::preludes::end_prelude;
use crate::machine::{Flow, Halt, Machine, ignores_leaks};
use crate::memory::access::Intent;
use crate::memory::outside::answers::{environment_input, next_answer};
use crate::state::{Block, Cell, Extent, Frame, LoopCount, State, Storage};
use crate::value::{Bits, Calculator, ObjectId, POINTER, Pointer, Value, plain_access};
use crate::{CutReason, Label, Route};

pub(crate) const DEEPEST_CALL: u32 = 1000;
/// The room for each extra argument of a variadic call.
pub(crate) const ARGUMENT_SIZE: u64 = 16;
/// What answers each `va_arg` of the function under analysis.
pub(crate) const EXTRA_ARGUMENT: &str = "va_arg()";

impl Frame<'_> {
    /// What runs there makes no decision, and an input that faults there merely fails the requirement.
    pub(crate) fn is_in_requirement(&self) -> bool {
        self.block < self.body_start
    }
}

/// A frame at the start of a function, with every register unset.
pub(crate) fn frame<'p>(
    vm: &mut Machine<'p>,
    at: SymbolRef,
    function: &'p Function,
    caller: Option<(&Frame<'p>, NodeId)>,
) -> Frame<'p> {
    let code = vm.codes.index_of(at, function);
    let calling = caller.map(|(frame, site)| (frame.context, site));
    let is_required = caller.is_some_and(|(frame, _)| frame.is_in_requirement());
    Frame {
        function,
        code,
        symbol: at,
        context: vm.trails.enter(calling, vm.program.key(at), function.blocks.len()),
        block: BlockId(0),
        index: 0,
        registers: vec![Value::Unset; function.registers.len()],
        slots: vec![None; function.slots.len()],
        temporaries: vec![],
        extra_arguments: None,
        allocations: vec![],
        sorting: None,
        has_chosen_callee: false,
        is_prelude: false,
        body_start: BlockId(if is_required { u32::MAX } else { 0 }),
        is_called_back: is_required
            || caller.is_some_and(|(frame, _)| frame.is_called_back || frame.sorting.is_some()),
        loops: vec![LoopCount::default(); vm.codes[code].loops.len()],
        assertion: None,
        forks_at_entry: 0,
        recursions: 0,
        depth: caller.map_or(0, |(frame, _)| frame.depth + 1),
        caller: None,
    }
}

pub(crate) fn enter<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    (at, function): (SymbolRef, &'p Function),
    site: NodeId,
    arguments: &[(Value, TypeRef)],
) -> Flow {
    if state.frame.depth >= DEEPEST_CALL {
        return Err(Halt::Cut(CutReason::Steps));
    }
    let mut frame = frame(vm, at, function, Some((&state.frame, site)));
    frame.forks_at_entry = state.forks;
    if let Some(outer) = state.frame.stack().find(|outer| outer.code == frame.code) {
        frame.recursions = outer.recursions + u32::from(outer.forks_at_entry != state.forks);
        if frame.recursions > vm.loop_bound() {
            return Err(Halt::Cut(CutReason::LoopBound));
        }
    }
    for (parameter, (value, ty)) in function.parameters.iter().zip(arguments) {
        // With no prototype in sight, an argument arrives promoted and not converted.
        let (passed, wanted) = (passed_as(vm, *ty), function.registers[parameter.register.index()].ty);
        frame.registers[parameter.register.index()] =
            if passed == wanted { *value } else { vm.convert(state, *value, passed, wanted)? };
    }
    note_offers(vm, state, arguments);
    let extra = arguments.get(function.parameters.len()..).unwrap_or_default();
    let ty = vm.program.type_of(at);
    if vm.program.types(ty).signature(ty.id).is_some_and(|signature| signature.variadic) {
        let size = Bits::Known(extra.len() as u64 * ARGUMENT_SIZE);
        let mut block = Block::new(Some("...".into()), Storage::Stack, Extent::Sized(size), None);
        for (index, (value, ty)) in extra.iter().enumerate() {
            let size = vm.size_of(passed_as(vm, *ty));
            block.written.put(Cell::holding(index as i64 * ARGUMENT_SIZE as i64, size, *value));
        }
        frame.extra_arguments = Some(state.memory.make(block));
    }
    let caller = std::mem::replace(&mut state.frame, frame);
    state.frame.caller = Some(Rc::new(caller));
    arrive(vm, state, BlockId(0));
    Ok(())
}

pub(super) fn finish_call<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Option<Operand>) -> Flow {
    let ty = result_type(vm, state.frame.symbol);
    let scalar = vm.program.types(ty).scalar(ty.id);
    let value = value.map_or(Ok(Value::Unset), |value| vm.operand(state, value, passed_as(vm, ty)))?;
    let record_size = vm.program.types(ty).size(ty.id).filter(|_| scalar.is_none() && value != Value::Unset);
    let value = match record_size {
        // The record may be a local, so it is copied out before the locals end.
        Some(size) => {
            let (object, start) = vm.locate(state, value, size, Intent::Read)?;
            let copy = Block::new(None, Storage::Stack, Extent::Sized(Bits::Known(size)), Some(ty));
            let copy = state.memory.make(copy);
            vm.transfer(state, (object, start), (copy, 0), size);
            Pointer::to(copy).into()
        }
        None => value,
    };
    end_locals(state);
    let Some(caller) = state.frame.caller.take() else {
        if !ignores_leaks(vm) {
            check_leaks(vm, state, value);
        }
        return Err(Halt::Returned(value));
    };
    let callee = std::mem::replace(&mut state.frame, Rc::unwrap_or_clone(caller));
    if callee.is_prelude {
        return end_prelude(vm, state, &callee, value);
    }
    hand_over_handles(vm, state, callee.context, value);
    hand_over(vm, state, callee.allocations, value);
    if let Some(sorting) = &mut state.frame.sorting {
        sorting.answer = Some(value);
        return Ok(());
    }
    deliver(vm, state, value, ty)
}

fn end_locals(state: &mut State) {
    let frame = &state.frame;
    for object in frame.slots.iter().flatten().chain(&frame.temporaries).chain(&frame.extra_arguments) {
        state.memory.remove(*object);
    }
    let depth = frame.depth;
    if state.world.jump_targets.iter().any(|it| it.call.0 >= depth) {
        state.world_mut().jump_targets.retain(|it| it.call.0 < depth);
    }
}

/// Leaves every call that is deeper than this, with no return.
pub(crate) fn unwind(state: &mut State, depth: u32) {
    while state.frame.depth > depth
        && let Some(caller) = state.frame.caller.take()
    {
        end_locals(state);
        let callee = std::mem::replace(&mut state.frame, Rc::unwrap_or_clone(caller));
        state.frame.allocations.extend(callee.allocations);
        state.frame.sorting = None;
    }
}

/// Ends the call that the current frame stands at. A record comes as the address of a temporary.
pub(crate) fn deliver<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value, ty: TypeRef) -> Flow {
    let function = state.frame.function;
    let block = &function.blocks[state.frame.block.index()];
    let (Instruction::Call(call), _) = &block.instructions[state.frame.index] else {
        return Err(Halt::Impossible);
    };
    let types = vm.program.types(ty);
    match (call.result, types.scalar(ty.id), value) {
        (CallResult::Register(to), Some(scalar), Value::Bits(_) | Value::Pointer(_)) => {
            let wanted = function.registers[to.index()].ty;
            state.frame.registers[to.index()] =
                if scalar == wanted { value } else { vm.convert(state, value, scalar, wanted)? };
        }
        (CallResult::Register(to), ..) => state.frame.registers[to.index()] = Value::Unset,
        (result, None, Value::Pointer(temporary)) => {
            if let CallResult::Memory(address) = result {
                let address = vm.pointer(state, address)?;
                vm.copy_bytes(state, address, value, types.size(ty.id).unwrap_or(0))?;
            }
            state.memory.remove(temporary.object);
        }
        _ => {}
    }
    state.frame.has_chosen_callee = false;
    state.frame.index += 1;
    Ok(())
}

pub fn result_type(vm: &Machine, function: SymbolRef) -> TypeRef {
    let ty = vm.program.type_of(function);
    vm.program.types(ty).signature(ty.id).map_or(ty, |signature| ty.with(signature.returns))
}

pub(crate) fn start_arguments<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, list: Value) -> Flow {
    // The extra arguments of the function under analysis are inputs.
    let arguments =
        state.frame.extra_arguments.map_or(Value::ZERO, |arguments| Pointer::to(arguments).into());
    vm.store(state, list, arguments, POINTER)
}

pub(crate) fn next_argument<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    list: Value,
    ty: Scalar,
) -> Flow<Value> {
    let object = vm.live_object(state, list)?.object;
    let next = if vm.inputs.is_input(object) { Value::ZERO } else { vm.load(state, list, POINTER)? };
    let Value::Pointer(next @ Pointer { object: ObjectId::Made(_), .. }) = next else {
        let label = next_answer(state, &Label::outside(EXTRA_ARGUMENT));
        // What is left of the list is part of the outcome, if it is handed on.
        if let (Some(_), Route::Answer(_, taken)) = (&vm.scrutiny, label.input.route()) {
            vm.store(state, list, Bits::Known((*taken).into()).into(), POINTER)?;
        }
        return environment_input(vm, state, &label, ty, None);
    };
    let value = vm.load(state, next.into(), plain_access(ty))?;
    let after = vm.terms.advance(next, Bits::Known(ARGUMENT_SIZE));
    vm.store(state, list, after.into(), POINTER)?;
    Ok(value)
}

/// What a value of this type is passed as. A record is passed as its address.
pub(crate) fn passed_as(vm: &Machine, ty: TypeRef) -> Scalar {
    vm.program.types(ty).scalar(ty.id).unwrap_or(Scalar::Pointer)
}
