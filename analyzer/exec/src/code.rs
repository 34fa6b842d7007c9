//! What is worked out once for each function that runs: its loops.

use pathlens_ir::{Block, BlockId, Function, Instruction, Loop, Operand, Register, SymbolRef, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Code {
    pub loops: Vec<Loop>,
    pub blocks: Vec<BlockFacts>,
}

#[derive(Clone, Default)]
pub struct BlockFacts {
    pub heads: Option<usize>,
    /// Whether the loop that it heads has no way out.
    pub is_endless: bool,
    /// The loops that its terminator may leave.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub of: usize,
    /// Whether it tests a flag or a call's result. Inputs decide those through other branches, leaving them constants.
    pub is_indirect: bool,
}

#[derive(Default)]
pub struct Codes {
    codes: Vec<Code>,
    indices: FxHashMap<SymbolRef, usize>,
}

impl std::ops::Index<usize> for Codes {
    type Output = Code;

    fn index(&self, index: usize) -> &Code {
        &self.codes[index]
    }
}

impl Codes {
    pub(crate) fn index_of(&mut self, symbol: SymbolRef, function: &Function) -> usize {
        if let Some(index) = self.indices.get(&symbol) {
            return *index;
        }
        let loops = function.loops();
        let mut blocks = vec![BlockFacts::default(); function.blocks.len()];
        for (index, cycle) in loops.iter().enumerate() {
            blocks[cycle.header.index()].heads = Some(index);
            blocks[cycle.header.index()].is_endless = !function.must_end && !has_exit(function, cycle);
            mark_exits(function, cycle, index, &mut blocks);
        }

        self.codes.push(Code { loops, blocks });
        self.indices.insert(symbol, self.codes.len() - 1);
        self.codes.len() - 1
    }
}

/// A failed assertion is no way out.
fn has_exit(function: &Function, cycle: &Loop) -> bool {
    let leaves = |to: &BlockId| {
        !cycle.contains(*to) && !matches!(function.blocks[to.index()].terminator.0, Terminator::Fail { .. })
    };
    cycle.blocks().any(|block| match &function.blocks[block.index()].terminator.0 {
        Terminator::Branch { condition: Operand::Constant(holds), then, otherwise, .. } => {
            leaves(if *holds != 0 { then } else { otherwise })
        }
        terminator => terminator.successors().iter().any(leaves),
    })
}

fn mark_exits(function: &Function, cycle: &Loop, of: usize, facts: &mut [BlockFacts]) {
    let members = || cycle.blocks().map(|block| (block.index(), &function.blocks[block.index()]));
    let mut flags = FxHashSet::default();
    for (_, block) in members() {
        for (position, (instruction, _)) in block.instructions.iter().enumerate() {
            let is_flag = match instruction {
                Instruction::Call(_) | Instruction::Copy { value: Operand::Constant(_), .. } => true,
                Instruction::Copy { value, .. } | Instruction::Convert { value, .. } => {
                    is_indirect(block, position, *value, &FxHashSet::default())
                }
                _ => false,
            };
            flags.extend(instruction.result().filter(|_| is_flag));
        }
    }
    for (index, block) in members() {
        let terminator = &block.terminator.0;
        let is_site =
            matches!(terminator, Terminator::Branch { site: Some(_), .. } | Terminator::Switch { .. });
        if is_site && terminator.successors().iter().any(|to| !cycle.contains(*to)) {
            let end = block.instructions.len();
            let is_indirect =
                terminator.operand().is_some_and(|tested| is_indirect(block, end, tested, &flags));
            facts[index].exits.push(Exit { of, is_indirect });
        }
    }
}

/// Whether an operand, just before `position`, comes from a call or from one of `flags`.
fn is_indirect(block: &Block, position: usize, operand: Operand, flags: &FxHashSet<Register>) -> bool {
    let Operand::Register(register) = operand else { return false };
    let mut wanted = FxHashSet::from_iter([register]);
    for (instruction, _) in block.instructions[..position].iter().rev() {
        if instruction.result().is_some_and(|result| wanted.remove(&result)) {
            match instruction {
                Instruction::Call(_) => return true,
                Instruction::Load { .. } => {}
                _ => wanted.extend(instruction.operands().into_iter().filter_map(|operand| match operand {
                    Operand::Register(register) => Some(register),
                    _ => None,
                })),
            }
        }
    }
    !wanted.is_disjoint(flags)
}
