//! Adds conditions to a finished function: some that its inputs have to meet, and some that are checked where it returns.

use crate::{
    Block, BlockId, Function, Instruction, Name, NodeId, Operand, Origin, Register, RegisterInfo, Scalar,
    Span, Terminator,
};

/// The remark on the code that asks whether the function is the one under analysis.
const IS_ENTRY: &str = ".is entry";

/// One condition.
#[derive(Clone)]
pub struct Guard {
    /// Each is some code, and the truth that it leaves. The last is the condition, and the others say whether it applies.
    pub steps: Vec<(Vec<Instruction>, Operand)>,
    /// What a failure is called.
    pub remark: Name,
    /// Where it is shown.
    pub span: Span,
}

impl Function {
    /// A new register with no name.
    pub fn temporary(&mut self, ty: Scalar) -> Register {
        self.registers.push(RegisterInfo { name: None, ty });
        Register::new(self.registers.len() - 1)
    }

    /// None of it runs when another function calls it. `start` runs first, and `at_return` is given what is returned.
    pub fn guard(
        &mut self,
        (texts, start): (Vec<Name>, Vec<Instruction>),
        entry: &[Guard],
        mut at_return: impl FnMut(&mut Self, Option<Operand>) -> Vec<Guard>,
    ) {
        let (is_entry, whole) = (self.temporary(Scalar::TRUTH), self.add_origin(self.source.name_span));
        self.source.remarks.push((whole, IS_ENTRY.into()));
        let set = |value| (Instruction::Copy { to: is_entry, value: Operand::Constant(value) }, whole);
        let body = BlockId::new(2 + entry.iter().map(|it| it.steps.len() + 1).sum::<usize>());
        let mut rest = std::mem::take(&mut *self.blocks);
        rest.iter_mut()
            .flat_map(|block| block.terminator.0.successors_mut())
            .for_each(|target| target.0 += body.0);
        self.layout_uses.iter_mut().for_each(|(block, ..)| block.0 += body.0);
        self.blocks.push(Block {
            instructions: vec![set(0)],
            terminator: (Terminator::Require { check: BlockId(1), body, texts }, whole),
        });
        let instructions = [set(1)].into_iter().chain(start.into_iter().map(|it| (it, whole))).collect();
        self.blocks.push(Block { instructions, terminator: (Terminator::Jump(BlockId(2)), whole) });
        entry.iter().for_each(|guard| self.add_guard(guard, true));
        self.blocks.append(&mut rest);
        for index in body.index()..self.blocks.len() {
            let end @ (Terminator::Return(value), _) = self.blocks[index].terminator.clone() else {
                continue;
            };
            let (guards, then) = (at_return(self, value), BlockId::new(self.blocks.len()));
            if !guards.is_empty() {
                guards.iter().for_each(|guard| self.add_guard(guard, false));
                let (condition, otherwise) = (Operand::Register(is_entry), BlockId::new(self.blocks.len()));
                self.blocks[index].terminator =
                    (Terminator::Branch { condition, then, otherwise, site: None }, whole);
                self.blocks.push(Block { instructions: vec![], terminator: end });
            }
        }
    }

    /// Where a block goes if the guards before its return are left out. `None` for any other block.
    pub fn past_guards(&self, block: &Block) -> Option<BlockId> {
        let (Terminator::Branch { otherwise, .. }, origin) = block.terminator else { return None };
        self.source.remark(origin).filter(|it| ***it == *IS_ENTRY).map(|_| otherwise)
    }

    /// Its blocks go on at the one that comes after them.
    fn add_guard(&mut self, guard: &Guard, precondition: bool) {
        let (origin, fails) = (self.add_origin(guard.span), self.blocks.len() + guard.steps.len());
        self.source.remarks.push((origin, guard.remark.clone()));
        for (code, condition) in &guard.steps {
            let next = self.blocks.len() + 1;
            let [then, otherwise] =
                if next == fails { [fails + 1, fails] } else { [next, fails + 1] }.map(BlockId::new);
            let instructions = code.iter().map(|it| (it.clone(), origin)).collect();
            self.blocks.push(Block {
                instructions,
                terminator: (
                    Terminator::Branch { condition: *condition, then, otherwise, site: None },
                    origin,
                ),
            });
        }
        self.blocks
            .push(Block { instructions: vec![], terminator: (Terminator::Fail { precondition }, origin) });
    }

    fn add_origin(&mut self, span: Span) -> Origin {
        self.source.origins.push((NodeId(0), span));
        Origin::new(self.source.origins.len() - 1)
    }
}
