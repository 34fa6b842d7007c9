//! An input that never ends. That is known only once all that controls a loop is as it was in an earlier round.

use pathlens_ir::{Definition, Instruction, Loop, Operand, Register};
use rustc_hash::FxHashSet;

use crate::FaultKind;
use crate::machine::{Detail, Flow, Machine, is_library};
use crate::state::{Frame, Lap, State};
use crate::value::{Bits, Pointer, Value};

/// Most loops end before this round. From here on, each round is held against the last power of two.
const FIRST_LAP: u32 = 32;

/// The state is about to go round this loop of its function once more.
pub(super) fn check_progress<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, index: usize) -> Flow {
    let rounds = state.frame.loops[index].rounds;
    if rounds < FIRST_LAP {
        return Ok(());
    }
    let place = (state.frame.depth, index);
    if let Some(lap) = state.world.laps.iter().find(|lap| lap.place == place).filter(|_| rounds > FIRST_LAP)
        && repeats(vm, state, lap)
    {
        return Err(vm.fail(state, FaultKind::EndlessLoop, Detail::None));
    }
    if rounds.is_power_of_two() {
        let (controls, needs_memory) = controls(vm, &state.frame, &vm.codes[state.frame.code].loops[index]);
        let registers = controls
            .into_iter()
            .map(|it| (it, current(vm, state, state.frame.registers[it.index()])))
            .collect();
        let memory = needs_memory.then(|| (state.memory.clone(), state.world.answers.clone()));
        let lap = Lap { place, registers, memory, calls: state.world.calls.len() };
        let laps = &mut state.world_mut().laps;
        laps.retain(|it| it.place != place);
        laps.push(lap.into());
    }
    Ok(())
}

fn repeats(vm: &Machine, state: &State, lap: &Lap) -> bool {
    let is_same = |(register, value): &(Register, _)| {
        current(vm, state, state.frame.registers[register.index()]) == *value
    };
    lap.registers.iter().all(is_same)
        && lap.memory.as_ref().is_none_or(|(memory, answers)| memory.holds_the_same(&state.memory) && *answers == state.world.answers)
        // Any other call may end the process.
        && state.world.calls[lap.calls..].iter().all(|call| is_library(vm, &call.callee))
}

/// Under the input in hand: the object that it points into, if any, and its number or offset.
fn current(vm: &Machine, state: &State, value: Value) -> (Value, u128) {
    let number = |bits: Bits| bits.eval(&vm.terms, vm.witness(state));
    match value {
        Value::Unset => (value, 0),
        Value::Bits(bits) => (Value::ZERO, number(bits)),
        Value::Pointer(pointer) => (Pointer::to(pointer.object).into(), number(pointer.offset)),
    }
}

/// The variables that any branch or call in a loop may depend on, and whether memory and the outside count too.
fn controls(vm: &Machine, frame: &Frame, cycle: &Loop) -> (Vec<Register>, bool) {
    let blocks = || cycle.blocks().map(|it| &frame.function.blocks[it.index()]);
    let register = |operand| if let Operand::Register(it) = operand { Some(it) } else { None };
    let is_outside = |callee| matches!(callee, Operand::Symbol(id) if matches!(vm.program.symbol(vm.program.resolve(frame.symbol.unit, id)).definition, Definition::Missing));
    // Those that are needed where some block starts.
    let (mut all, mut count, mut needs_memory) = (FxHashSet::default(), None, false);
    while count.replace((all.len(), needs_memory)) != Some((all.len(), needs_memory)) {
        for block in blocks() {
            let mut needed = all.clone();
            needed.extend(block.terminator.0.operand().and_then(register));
            for (instruction, _) in block.instructions.iter().rev() {
                let is_followed = matches!(instruction, Instruction::Call(call) if !is_outside(call.callee));
                if instruction.result().is_some_and(|it| needed.remove(&it))
                    || is_followed
                    || (needs_memory && instruction.result().is_none())
                {
                    needs_memory |= matches!(
                        instruction,
                        Instruction::Call(_) | Instruction::Load { .. } | Instruction::NextArgument { .. }
                    );
                    needed.extend(instruction.operands().into_iter().filter_map(register));
                }
            }
            all.extend(needed);
        }
    }
    (all.into_iter().collect(), needs_memory)
}
