//! Follows the addresses of locals through registers, to find those that nothing else can reach.

use std::collections::{BTreeMap, BTreeSet};

use pathlens_ir::{BlockId, Instruction, Operand, Register, Scalar, SlotId};

use super::Body;

/// The local that each register points into, and whether that has ended since.
type Pointers = BTreeMap<Register, (SlotId, bool)>;

pub(super) fn follow(body: &mut Body) {
    let mut at_starts: Vec<Option<Pointers>> = vec![None; body.code.blocks.len()];
    at_starts[0] = Some(Pointers::new());
    let (mut pending, mut escaped) = (BTreeSet::from([0]), BTreeSet::new());
    while let Some(index) = pending.pop_first() {
        let (block, mut pointers) = (&body.code.blocks[index], at_starts[index].clone().unwrap_or_default());
        for (position, (instruction, origin)) in block.instructions.iter().enumerate() {
            let types = &body.program.unit(body.sites[origin.index()].function).types;
            let mut target = |operand| match operand {
                Operand::Slot(slot) => Some(slot),
                Operand::Register(register) => pointers.get(&register).map(|&(slot, has_ended)| {
                    escaped.extend(has_ended.then_some(slot));
                    body.pointees.insert((BlockId::new(index), position, register), slot);
                    slot
                }),
                _ => None,
            };
            let targets: Vec<_> = instruction.operands().into_iter().map(&mut target).collect();
            let mut passed_on = None;
            let leaked = match instruction {
                Instruction::Copy { .. } | Instruction::Offset { .. } => {
                    passed_on = targets[0];
                    vec![]
                }
                Instruction::Convert { to, .. } if body.code.registers[to.index()].ty == Scalar::Pointer => {
                    passed_on = targets[0];
                    vec![]
                }
                Instruction::Load { access, .. } | Instruction::Store { access, .. } => {
                    targets[usize::from(!access.volatile)..].to_vec()
                }
                Instruction::Compare { right: Operand::Constant(0), .. } => vec![],
                Instruction::Compare { .. } | Instruction::Distance { .. } if targets[0] == targets[1] => {
                    vec![]
                }
                Instruction::CopyBytes { .. } | Instruction::ZeroBytes { .. } | Instruction::View { .. } => {
                    vec![]
                }
                // A record is passed by value.
                Instruction::Call(call) => {
                    let given = call
                        .arguments
                        .iter()
                        .zip(&targets[1..])
                        .filter(|((_, ty), _)| !types.is_aggregate(*ty));
                    given.map(|(_, slot)| *slot).chain([targets[0]]).collect()
                }
                Instruction::EndScope { slot } => {
                    body.locals[slot.index()].ever_ends = true;
                    pointers
                        .values_mut()
                        .filter(|(own, _)| own == slot)
                        .for_each(|(_, has_ended)| *has_ended = true);
                    vec![]
                }
                _ => targets,
            };
            escaped.extend(leaked.into_iter().flatten());
            if let Some(result) = instruction.result() {
                pointers.remove(&result);
                pointers.extend(passed_on.map(|slot| (result, (slot, false))));
            }
        }
        for next in block.terminator.0.successors() {
            let mut arriving = pointers.clone();
            arriving.retain(|register, _| body.live[next.index()].contains(register.index()));
            match &at_starts[next.index()] {
                // Where ways disagree, no local is known to be meant, so all that might be are shared memory.
                Some(known) => {
                    let ways = [(known, &arriving), (&arriving, known)].into_iter();
                    let unshared =
                        ways.flat_map(|(own, other)| own.iter().filter(|(at, it)| other.get(at) != Some(it)));
                    escaped.extend(unshared.map(|(_, (slot, _))| *slot));
                }
                None => {
                    at_starts[next.index()] = Some(arriving);
                    pending.insert(next.index());
                }
            }
        }
    }
    escaped.into_iter().for_each(|slot| body.locals[slot.index()].escapes = true);
}
