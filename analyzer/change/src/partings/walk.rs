//! Walks two bodies in step, for as long as their instructions agree.

use std::rc::Rc;

use pathlens_ir::{
    BlockId, Function, Instruction, Operand, Register, SlotId, SymbolRef, Terminator, TypeId, TypeRef,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{correspond, shape};
use crate::{ProgramMatch, Side};

/// Each place has its own map of registers. Past this many entries held at once, or read in all, the versions
/// are taken to part at the entry, which is always safe.
const MOST_HELD: usize = 1 << 21;
const MOST_WORK: usize = 1 << 26;

type Position = (BlockId, usize);
/// For each old register, the new one that is known to hold the same value.
type Registers = FxHashMap<Register, Register>;

pub(super) struct Walk<'a> {
    programs: &'a ProgramMatch<'a>,
    changed: &'a FxHashSet<SymbolRef>,
    symbols: [SymbolRef; 2],
    bodies: [&'a Function; 2],
    /// For each version, the partner of each slot that has been met.
    slots: [Vec<Option<SlotId>>; 2],
    work: usize,
}

impl<'a> Walk<'a> {
    /// `changed` has the old symbols that cannot stand for their counterparts.
    pub(super) fn new(
        programs: &'a ProgramMatch<'a>,
        changed: &'a FxHashSet<SymbolRef>,
        symbols: [SymbolRef; 2],
        bodies: [&'a Function; 2],
    ) -> Self {
        Self {
            programs,
            changed,
            symbols,
            bodies,
            slots: bodies.map(|body| vec![None; body.slots.len()]),
            work: 0,
        }
    }

    /// `None` if the signatures differ, or the functions are too large.
    pub(super) fn partings(&mut self) -> Option<FxHashSet<[BlockId; 2]>> {
        let mut known: FxHashMap<[Position; 2], Registers> = FxHashMap::default();
        let mut pending = vec![([(BlockId(0), 0); 2], Rc::new(self.parameters()?))];
        let (mut partings, mut held) = (FxHashSet::default(), 0);
        while let Some((from, registers)) = pending.pop() {
            let mut registers = Rc::unwrap_or_clone(registers);
            self.work += registers.len();
            // Where ways join, only what holds on all of them is known.
            if let Some(earlier) = known.get(&from) {
                registers.retain(|old, new| earlier.get(old) == Some(new));
                if registers.len() == earlier.len() {
                    continue;
                }
            } else {
                held += registers.len();
            }
            known.insert(from, registers.clone());
            let mut at = from;
            match self.follow(&mut at, &mut registers) {
                Some(next) => pending.extend(next.into_iter().zip(std::iter::repeat(Rc::new(registers)))),
                None => drop(partings.insert(at.map(|(block, _)| block))),
            }
            if held > MOST_HELD || self.work > MOST_WORK {
                return None;
            }
        }
        Some(partings)
    }

    fn parameters(&self) -> Option<Registers> {
        let [old, new] = self.bodies;
        let results = [Side::Old, Side::New].map(|side| {
            let program = self.programs.program(side);
            let ty = program.type_of(self.symbols[side as usize]);
            program.types(ty).signature(ty.id).map(|it| (shape(program, ty.with(it.returns)), it.variadic))
        });
        let pairs = old.parameters.iter().zip(&new.parameters);
        let is_alike = results[0] == results[1]
            && old.parameters.len() == new.parameters.len()
            && pairs.clone().all(|(one, other)| self.have_one_shape(one.ty, other.ty));
        is_alike.then(|| pairs.map(|(one, other)| (one.register, other.register)).collect())
    }

    /// Goes on to the next branch or jump, and gives the places after it. `None` if the versions part on the
    /// way. `at` is then just past the last code that they share, which says more than a join after it.
    fn follow(&mut self, at: &mut [Position; 2], registers: &mut Registers) -> Option<Vec<[Position; 2]>> {
        let (bodies, mut is_first) = (self.bodies, true);
        loop {
            let next = [0, 1].map(|side| next_code(bodies[side], at[side]));
            if !std::mem::take(&mut is_first) && next[0].0 != at[0].0 {
                return Some(vec![*at]);
            }
            let [old, new] = [0, 1].map(|side| &bodies[side].blocks[next[side].0.index()]);
            match (old.instructions.get(next[0].1), new.instructions.get(next[1].1)) {
                (Some((old, _)), Some((new, _)))
                    if self.work <= MOST_WORK && self.agree(old, new, registers) =>
                {
                    *at = next.map(|(block, index)| (block, index + 1));
                }
                (None, None) if self.end_alike(&old.terminator.0, &new.terminator.0, registers) => {
                    let successors =
                        old.terminator.0.successors().into_iter().zip(new.terminator.0.successors());
                    return Some(successors.map(|(old, new)| [(old, 0), (new, 0)]).collect());
                }
                _ => return None,
            }
        }
    }

    fn agree(&mut self, old: &Instruction, new: &Instruction, registers: &mut Registers) -> bool {
        let (mut old, mut new) = (old.clone(), new.clone());
        let blank = |code: &mut Instruction| {
            let take = |it| std::mem::replace(it, Operand::Constant(0));
            let operands: Vec<_> = code.operands_mut().into_iter().map(take).collect();
            (operands, code.result_mut().map(|result| std::mem::replace(result, Register(0))))
        };
        let ((before, old_result), (after, new_result)) = (blank(&mut old), blank(&mut new));
        let is_same_kind = match (&old, &new) {
            (Instruction::Call(old), Instruction::Call(new)) => {
                let mut arguments = old.arguments.iter().zip(&new.arguments);
                std::mem::discriminant(&old.result) == std::mem::discriminant(&new.result)
                    && old.arguments.len() == new.arguments.len()
                    && arguments.all(|(one, other)| self.have_one_shape(one.1, other.1))
            }
            (Instruction::Line { .. }, Instruction::Line { .. }) => true,
            (Instruction::EndScope { slot: old }, Instruction::EndScope { slot: new }) => {
                self.is_same_slot(*old, *new)
            }
            _ => old == new,
        };
        if !is_same_kind
            || !before.into_iter().zip(after).all(|(old, new)| self.is_same_value(old, new, registers))
        {
            return false;
        }
        let Some((old, new)) = old_result.zip(new_result) else { return true };
        self.work += registers.len();
        registers.retain(|_, known| *known != new);
        registers.insert(old, new);
        self.bodies[0].registers[old.index()].ty == self.bodies[1].registers[new.index()].ty
    }

    fn end_alike(&mut self, old: &Terminator, new: &Terminator, registers: &Registers) -> bool {
        let is_same_kind = match (old, new) {
            (Terminator::Switch { ty, arms, .. }, Terminator::Switch { ty: other, arms: others, .. }) => {
                ty == other && arms.iter().map(|arm| &arm.values).eq(others.iter().map(|arm| &arm.values))
            }
            // Its text is not in the IR, and may be what the edit changed.
            (Terminator::Unsupported(_), _) => false,
            _ => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        is_same_kind
            && match (old.operand(), new.operand()) {
                (Some(old), Some(new)) => self.is_same_value(old, new, registers),
                (old, new) => old == new,
            }
    }

    fn is_same_value(&mut self, old: Operand, new: Operand, registers: &Registers) -> bool {
        match (old, new) {
            (Operand::Register(old), Operand::Register(new)) => registers.get(&old) == Some(&new),
            (Operand::Slot(old), Operand::Slot(new)) => self.is_same_slot(old, new),
            (Operand::Symbol(old), Operand::Symbol(new)) => {
                correspond(self.programs, self.changed, [(self.symbols[0], old), (self.symbols[1], new)])
            }
            _ => old == new,
        }
    }

    fn is_same_slot(&mut self, old: SlotId, new: SlotId) -> bool {
        let [new_of, old_of] = &mut self.slots;
        if new_of[old.index()].is_none() && old_of[new.index()].is_none() {
            (new_of[old.index()], old_of[new.index()]) = (Some(new), Some(old));
        }
        new_of[old.index()] == Some(new)
            && self.have_one_shape(self.bodies[0].slots[old.index()].ty, self.bodies[1].slots[new.index()].ty)
    }

    fn have_one_shape(&self, old: TypeId, new: TypeId) -> bool {
        let of = |side: Side, id| {
            shape(self.programs.program(side), TypeRef { unit: self.symbols[side as usize].unit, id })
        };
        of(Side::Old, old) == of(Side::New, new)
    }
}

/// The next place that does anything. A cycle of jumps ends at one of them.
fn next_code(body: &Function, (mut block, mut index): Position) -> Position {
    for _ in 0..body.blocks.len() {
        let code = &body.blocks[block.index()];
        let is_hint = |(instruction, _): &&(Instruction, _)| matches!(instruction, Instruction::View { .. });
        index += code.instructions[index..].iter().take_while(is_hint).count();
        match code.terminator.0 {
            Terminator::Jump(target) if index == code.instructions.len() => (block, index) = (target, 0),
            _ => break,
        }
    }
    (block, index)
}
