//! Which temporaries are still needed after each instruction.

use pathlens_ir::{Block, Function, Operand, Register};

/// Each of the first temporaries has a bit. Any other register is always needed.
pub(super) struct Liveness {
    bits: Vec<u64>,
    /// By block, those that are needed where it ends.
    at_ends: Vec<u64>,
    /// By instruction of the block at hand.
    after: Vec<u64>,
}

impl Liveness {
    pub(super) fn of(function: &Function) -> Self {
        let mut next = 0;
        let bit = |is_temporary: bool| {
            next += u32::from(is_temporary);
            if is_temporary { 1u64.unbounded_shl(next - 1) } else { 0 }
        };
        let bits = function.registers.iter().map(|it| it.name.is_none()).map(bit).collect();
        let mut this = Self { bits, at_ends: vec![0; function.blocks.len()], after: vec![] };
        let mut summaries = vec![];
        for block in &function.blocks {
            summaries.push((
                this.walk(block, 0),
                this.walk(block, u64::MAX),
                block.terminator.0.successors(),
            ));
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (index, (.., successors)) in summaries.iter().enumerate().rev() {
                let at_start = |next: usize| summaries[next].0 | summaries[next].1 & this.at_ends[next];
                let needed = successors.iter().fold(0, |all, next| all | at_start(next.index()));
                has_grown |= std::mem::replace(&mut this.at_ends[index], needed) != needed;
            }
        }
        this
    }

    pub(super) fn enter(&mut self, function: &Function, block: usize) {
        self.walk(&function.blocks[block], self.at_ends[block]);
    }

    /// Whether the value that an instruction of the block at hand finds in a register is needed by no later one.
    pub(super) fn ends_at(&self, index: usize, register: u16) -> bool {
        self.bits.get(usize::from(register)).is_some_and(|bit| bit & !self.after[index] != 0)
    }

    /// Gives those that are needed at the start.
    fn walk(&mut self, block: &Block, at_end: u64) -> u64 {
        let bit = |register: Register| self.bits[register.index()];
        let read = |operand| if let Operand::Register(register) = operand { bit(register) } else { 0 };
        let mut needed = at_end | block.terminator.0.operand().map_or(0, read);
        self.after = vec![at_end; block.instructions.len() + 1];
        for (index, (instruction, _)) in block.instructions.iter().enumerate().rev() {
            self.after[index] = needed & !instruction.result().map_or(0, bit);
            needed = instruction.operands().into_iter().fold(self.after[index], |all, it| all | read(it));
        }
        needed
    }
}
