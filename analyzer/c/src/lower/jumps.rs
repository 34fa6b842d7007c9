//! Labels and jumps, and the ends of scopes on every way out of them.

use pathlens_ir::{
    Arm, BinaryOp, BlockId, CompareOp, Instruction, NodeId, NodeKind, Operand, Origin, Register, Scalar,
    Terminator,
};

use super::Lowerer;
use super::places::Storage;
use crate::syntax::Extent;
use crate::typed::{Expr, FIRST_LABEL_ADDRESS, LabelId, ScopeId};

/// Where a jump leads.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub block: BlockId,
    pub scope: ScopeId,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Label {
    block: Option<BlockId>,
    /// Its node and its first word, once it is lowered.
    placed: Option<(NodeId, usize)>,
}

/// The one `switch` that all of a function's computed `goto`s share, so that an interpreter's branch sides do not grow
/// with the square of its instructions.
#[derive(Clone, Copy)]
pub(super) struct Dispatch {
    address: Register,
    ty: Scalar,
    entry: BlockId,
    switch: BlockId,
    site: NodeId,
    origin: Origin,
}

impl<'a> Lowerer<'a> {
    pub(super) fn place_label(&mut self, label: LabelId, at: Extent) {
        let block = self.label(label).block;
        self.labels[label.0].placed = Some((self.source.current(), at.start));
        self.enter(block, at);
    }

    pub(super) fn goto(&mut self, label: LabelId, at: Extent) {
        let exit = self.label(label);
        self.end_scopes_outside(exit.scope, at);
        // A jump back over a declaration leaves that variable's scope too.
        if let Some((_, start)) = self.labels[label.0].placed {
            self.clean_up(exit.scope, start, at);
        }
        self.jump(exit.block, at);
    }

    /// Jumps, and ends the scopes that the target is not in.
    pub(super) fn leave(&mut self, exit: Option<Exit>, at: Extent) {
        let Some(exit) = exit else {
            return self.terminate(Terminator::Unsupported("jump out of a loop's header".into()), at);
        };
        self.end_scopes_outside(exit.scope, at);
        self.jump(exit.block, at);
    }

    /// As in GCC, it runs no cleanups.
    pub(super) fn computed_goto(&mut self, address: &Expr, at: Extent) {
        let (value, tables) = (self.value(address), &self.body.tables);
        let known = self.dispatch;
        let ty = self.scalar(address.ty, at);
        let (to, entry) = known
            .map(|it| (it.address, it.entry))
            .unwrap_or_else(|| (self.code.register(None, ty), self.code.block()));
        self.emit(Instruction::Copy { to, value }, address.at);
        for scope in self.outward(self.scope) {
            let holds = |label: &LabelId| self.outward(tables.labels[label.0]).any(|kept| kept == scope);
            if !tables.addressed_labels.iter().any(holds) {
                self.end_scope(scope, at);
            }
        }
        self.jump(entry, at);
        if known.is_none() {
            self.in_node(NodeKind::Condition, address.at, |lowerer| {
                lowerer.start_dispatch(to, ty, entry, address.at)
            });
        }
    }

    /// Gives the shared `switch` its arms, now that every label has a node.
    pub(super) fn finish_dispatch(&mut self) {
        let Some(Dispatch { address, ty, switch, site, origin, .. }) = self.dispatch else { return };
        let arm = |(label, address): (&LabelId, u128)| {
            let Label { block, placed } = self.labels[label.0];
            Some(Arm { values: vec![(address, address)], target: block?, label: Some(placed?.0) })
        };
        let mut arms: Vec<_> =
            self.body.tables.addressed_labels.iter().zip(FIRST_LABEL_ADDRESS..).filter_map(arm).collect();
        if let Some(last) = arms.last_mut() {
            last.values.clear();
            let value = Operand::Register(address);
            self.code.terminate_block(switch, Terminator::Switch { ty, value, arms, site }, origin);
        }
    }

    pub(super) fn clean_up_all(&mut self, at: Extent) {
        self.outward(self.scope).for_each(|scope| self.clean_up(scope, 0, at));
    }

    /// Calls the `cleanup` functions of a scope's variables that are declared between the word `from` and `at`.
    pub(super) fn clean_up(&mut self, scope: ScopeId, from: usize, at: Extent) {
        if !self.has_cleanup {
            return;
        }
        let tables = &self.body.tables;
        let calls = tables.scopes[scope.0]
            .locals
            .iter()
            .rev()
            .filter_map(|local| tables.locals[local.0].cleanup.as_ref());
        calls.filter(|call| (from..at.start).contains(&call.at.start)).for_each(|call| self.effect(call));
    }

    pub(super) fn end_scope(&mut self, scope: ScopeId, at: Extent) {
        let slots = self.scope_slots[scope.0].take().unwrap_or_else(|| {
            let locals = self.body.tables.scopes[scope.0].locals.iter().rev();
            let slot = |storage| if let Storage::Slot(slot) = storage { Some(slot) } else { None };
            locals.filter_map(|local| slot(self.storage(*local))).collect()
        });
        slots.iter().for_each(|&slot| self.emit(Instruction::EndScope { slot }, at));
        self.scope_slots[scope.0] = Some(slots);
    }

    fn start_dispatch(&mut self, address: Register, ty: Scalar, entry: BlockId, at: Extent) {
        let (switch, stray) = (self.code.block(), self.code.block());
        self.code.start(entry);
        let index = self.binary(
            BinaryOp::Sub,
            ty,
            Operand::Register(address),
            Operand::Constant(FIRST_LABEL_ADDRESS),
            at,
        );
        let count = Operand::Constant(self.body.tables.addressed_labels.len() as u128);
        let condition = self.compare(CompareOp::Lt, ty, index, count, at);
        self.terminate(Terminator::Branch { condition, then: switch, otherwise: stray, site: None }, at);
        self.code.start(stray);
        self.terminate(Terminator::Unsupported("computed `goto` to an unknown address".into()), at);
        let (site, origin) = (self.source.current(), self.source.origin(at));
        self.dispatch = Some(Dispatch { address, ty, entry, switch, site, origin });
    }

    fn end_scopes_outside(&mut self, kept: ScopeId, at: Extent) {
        // A scope's id is greater than those of the scopes around it.
        let mut kept = self.outward(kept).peekable();
        for scope in self.outward(self.scope) {
            while kept.next_if(|kept| kept.0 > scope.0).is_some() {}
            if kept.peek() == Some(&scope) {
                break;
            }
            self.clean_up(scope, 0, at);
            self.end_scope(scope, at);
        }
    }

    fn outward(&self, from: ScopeId) -> impl Iterator<Item = ScopeId> + use<'a> {
        let scopes = &self.body.tables.scopes;
        std::iter::successors(Some(from), |scope| scopes[scope.0].parent)
    }

    fn label(&mut self, label: LabelId) -> Exit {
        let block = *self.labels[label.0].block.get_or_insert_with(|| self.code.block());
        Exit { block, scope: self.body.tables.labels[label.0] }
    }
}
