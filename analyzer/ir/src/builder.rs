//! Collects a function's blocks, registers and slots for a front end.

use crate::{
    Block, BlockId, CallResult, Function, FunctionSource, Instruction, LayoutUse, Name, Operand, Origin,
    Parameter, Register, RegisterInfo, Scalar, Slot, SlotId, Terminator, TypeId,
};

/// One function in the making. Instructions go to the block that was started last.
pub struct Builder {
    blocks: Vec<Block>,
    /// The order that blocks were started in, which is that of the source.
    order: Vec<BlockId>,
    /// `None` after a terminator, where code is dead until a block is started.
    current: Option<BlockId>,
    registers: Vec<RegisterInfo>,
    slots: Vec<Slot>,
    layout_uses: Vec<(BlockId, usize, LayoutUse)>,
    busy: Vec<Register>,
    free: Vec<Register>,
}

/// Which temporaries were in use at some point.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Default for Builder {
    /// One that has started the entry block.
    fn default() -> Self {
        let mut builder = Self {
            blocks: vec![],
            order: vec![],
            current: None,
            registers: vec![],
            slots: vec![],
            layout_uses: vec![],
            busy: vec![],
            free: vec![],
        };
        let entry = builder.block();
        builder.start(entry);
        builder
    }
}

impl Builder {
    /// A new, empty block, which is not started yet.
    pub fn block(&mut self) -> BlockId {
        self.blocks.push(Block { instructions: vec![], terminator: (Terminator::Unreachable, Origin(0)) });
        BlockId::new(self.blocks.len() - 1)
    }

    /// Sends the instructions that follow to `block`.
    pub fn start(&mut self, block: BlockId) {
        self.order.push(block);
        self.current = Some(block);
    }

    /// Adds an instruction to the current block. Dead code is dropped.
    pub fn emit(&mut self, instruction: Instruction, origin: Origin) {
        if let Some(block) = self.current {
            self.blocks[block.index()].instructions.push((instruction, origin));
        }
    }

    /// Says that the next instruction relies on a layout.
    pub fn note_layout(&mut self, used: LayoutUse) {
        self.layout_uses
            .extend(self.current.map(|block| (block, self.blocks[block.index()].instructions.len(), used)));
    }

    /// Ends the current block, if there is one.
    pub fn terminate(&mut self, terminator: Terminator, origin: Origin) {
        if let Some(block) = self.suspend() {
            self.terminate_block(block, terminator, origin);
        }
    }

    /// Leaves the current block, to give it a terminator later.
    pub fn suspend(&mut self) -> Option<BlockId> {
        self.current.take()
    }

    /// Ends a block that was left by [`Self::suspend`].
    pub fn terminate_block(&mut self, block: BlockId, terminator: Terminator, origin: Origin) {
        self.blocks[block.index()].terminator = (terminator, origin);
    }

    /// Joins the two sides of a condition, with 1 in `to` after the first and 0 after the second.
    /// Gives the number of instructions and terminators that this takes.
    pub fn join_as_truth(&mut self, [then, otherwise]: [BlockId; 2], to: Register, origin: Origin) -> usize {
        let (end, sides) = (self.block(), [(then, 1), (otherwise, 0)]);
        for (block, value) in sides {
            self.start(block);
            self.emit(Instruction::Copy { to, value: Operand::Constant(value) }, origin);
            self.terminate(Terminator::Jump(end), origin);
        }
        self.start(end);
        2 * sides.len()
    }

    /// A new register, which is never reused.
    pub fn register(&mut self, name: Option<Name>, ty: Scalar) -> Register {
        self.registers.push(RegisterInfo { name, ty });
        Register::new(self.registers.len() - 1)
    }

    /// A new local in memory.
    pub fn slot(&mut self, name: Option<Name>, ty: TypeId) -> SlotId {
        self.aligned_slot(name, ty, None)
    }

    /// The same, for a declaration that may ask for an alignment.
    pub fn aligned_slot(&mut self, name: Option<Name>, ty: TypeId, align: Option<u64>) -> SlotId {
        self.slots.push(Slot { name, ty, align });
        SlotId::new(self.slots.len() - 1)
    }

    /// A register with no name, which is taken until [`Self::release`] frees it.
    pub fn temporary(&mut self, ty: Scalar) -> Register {
        let reusable = self.free.iter().rposition(|free| self.registers[free.index()].ty == ty);
        let register = reusable.map(|at| self.free.remove(at)).unwrap_or_else(|| self.register(None, ty));
        self.busy.push(register);
        register
    }

    /// The point that [`Self::release`] goes back to.
    pub fn mark(&self) -> Mark {
        Mark(self.busy.len())
    }

    /// Frees the temporaries taken since the mark, but for the one that holds `result`.
    pub fn release(&mut self, mark: Mark, result: Option<Operand>) {
        let mut kept = None;
        for register in self.busy.drain(mark.0..).rev() {
            if result == Some(Operand::Register(register)) {
                kept = Some(register);
            } else {
                self.free.push(register);
            }
        }
        self.busy.extend(kept);
    }

    /// If the last instruction made the temporary `value`, has it write to `variable` instead.
    pub fn redirect(&mut self, value: Operand, variable: Register) -> bool {
        let last = self.current.and_then(|block| self.blocks[block.index()].instructions.last_mut());
        let to = match last.map(|(instruction, _)| instruction) {
            Some(
                Instruction::Binary { to, .. }
                | Instruction::Shift { to, .. }
                | Instruction::Convert { to, .. }
                | Instruction::Offset { to, .. }
                | Instruction::Load { to, .. },
            ) => to,
            Some(Instruction::Call(call)) => match &mut call.result {
                CallResult::Register(to) => to,
                _ => return false,
            },
            _ => return false,
        };
        let is_temporary = value == Operand::Register(*to) && self.busy.contains(to);
        if is_temporary {
            let temporary = std::mem::replace(to, variable);
            let end = self.current.map(|block| (block, self.blocks[block.index()].instructions.len()));
            for (.., used) in self.layout_uses.iter_mut().rev().take_while(|it| Some((it.0, it.1)) == end) {
                if matches!(used, LayoutUse::First(base) if *base == temporary) {
                    *used = LayoutUse::First(variable);
                }
            }
        }
        is_temporary
    }

    /// Whether some way leads from the entry to the current block.
    pub fn is_reachable(&self) -> bool {
        self.current.is_some_and(|block| self.reachable()[block.index()])
    }

    /// Drops the blocks that nothing leads to.
    pub fn finish(mut self, parameters: Vec<Parameter>, source: FunctionSource) -> Function {
        let reachable = self.reachable();
        // A label inside an operand of `sizeof` is jumped to, but never started.
        self.order.extend((0..self.blocks.len()).map(BlockId::new));
        let mut old_blocks: Vec<_> = self.blocks.into_iter().map(Some).collect();
        let (mut new_ids, mut blocks) = (vec![BlockId(0); old_blocks.len()], vec![]);
        for old in self.order.into_iter().filter(|old| reachable[old.index()]) {
            if let Some(block) = old_blocks[old.index()].take() {
                new_ids[old.index()] = BlockId::new(blocks.len());
                blocks.push(block);
            }
        }
        for block in &mut blocks {
            block.instructions.shrink_to_fit();
            block
                .terminator
                .0
                .successors_mut()
                .into_iter()
                .for_each(|target| *target = new_ids[target.index()]);
        }
        self.layout_uses.retain(|(block, ..)| reachable[block.index()]);
        self.layout_uses.iter_mut().for_each(|(block, ..)| *block = new_ids[block.index()]);
        Function {
            parameters,
            registers: self.registers.into(),
            slots: self.slots,
            blocks: blocks.into(),
            has_contract: false,
            must_end: false,
            is_property: false,
            layout_uses: self.layout_uses.into(),
            source,
        }
    }

    fn reachable(&self) -> Vec<bool> {
        let (mut reachable, mut pending) = (vec![false; self.blocks.len()], vec![BlockId(0)]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reachable[block.index()], true) {
                pending.extend(self.blocks[block.index()].terminator.0.successors());
            }
        }
        reachable
    }
}
