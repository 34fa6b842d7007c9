//! Which variables may be read before they are next assigned.

use fixedbitset::FixedBitSet;
use pathlens_ir::{BlockId, Instruction, Operand, Register, Terminator};

use super::{Body, Holder, written};

/// At the start of each block.
pub(super) fn live(body: &Body) -> Vec<FixedBitSet> {
    let count = body.code.blocks.len();
    let effects: Vec<_> = (0..count).map(|block| used_and_killed(body, BlockId::new(block))).collect();
    let mut live: Vec<_> = effects.iter().map(|(used, _)| used.clone()).collect();
    let (predecessors, mut pending) = (body.code.predecessors(), Vec::from_iter(0..count));
    while let Some(block) = pending.pop() {
        for from in predecessors[block].iter().map(|it| it.index()) {
            let mut more = live[block].clone();
            more.difference_with(&effects[from].1);
            if !more.is_subset(&live[from]) {
                live[from].union_with(&more);
                pending.push(from);
            }
        }
    }
    live
}

fn used_and_killed(body: &Body, id: BlockId) -> (FixedBitSet, FixedBitSet) {
    let (block, of) = (&body.code.blocks[id.index()], |it: Register| [it.index(), body.is_set(it)]);
    let registers = |operand| if let Operand::Register(it) = operand { of(it).to_vec() } else { vec![] };
    let mut used = FixedBitSet::with_capacity(body.variable_count());
    let mut killed = used.clone();
    used.extend([body.memory(), body.world()]);
    used.extend(block.terminator.0.operand().into_iter().flat_map(registers));
    match body.result.filter(|_| matches!(block.terminator.0, Terminator::Return(_))) {
        Some(Holder::Register(register)) => used.extend(of(register)),
        Some(Holder::Record(slot)) => used.insert(body.local(slot)),
        None => {}
    }
    for (index, (instruction, _)) in block.instructions.iter().enumerate().rev() {
        let mut operands = instruction.operands();
        let whole = written(instruction).and_then(|to| {
            let Operand::Slot(slot) = to else { return None };
            let size = match instruction {
                Instruction::CopyBytes { size, .. } | Instruction::ZeroBytes { size, .. } => *size,
                Instruction::Store { .. } => return None,
                _ => body.locals[slot.index()].size,
            };
            let is_whole =
                size == body.locals[slot.index()].size && !matches!(instruction, Instruction::Call(_));
            operands.iter().position(|it| is_whole && *it == to).map(|at| operands.remove(at));
            is_whole.then(|| body.local(slot))
        });
        for variable in instruction.result().into_iter().flat_map(of).chain(whole) {
            killed.insert(variable);
            used.remove(variable);
        }
        for operand in operands {
            used.extend(registers(operand));
            used.extend(body.private((id, index), operand).map(|slot| body.local(slot)));
        }
    }
    (used, killed)
}
