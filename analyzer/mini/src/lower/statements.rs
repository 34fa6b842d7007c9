//! Statements.

use pathlens_ir::{BinaryOp, BlockId, CompareOp, Instruction, NodeKind, Operand, Span};

use super::{INT, Lowerer, closing_brace};
use crate::typed::{Block, Expr, ExprKind, LocalId, Statement};

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, block: &Block) {
        for (statement, at) in &block.statements {
            let kind = match statement {
                Statement::If { .. } => NodeKind::If,
                Statement::While { .. } | Statement::For { .. } => NodeKind::Loop,
                Statement::Return(_) => NodeKind::Return,
                _ => NodeKind::Statement,
            };
            let mark = self.code.mark();
            self.in_node(kind, *at, |lowerer| lowerer.statement(statement, *at));
            self.code.release(mark, None);
        }
    }

    pub(super) fn set_local(&mut self, id: LocalId, value: Operand, at: Span) {
        let ty = self.body.locals[id].ty;
        match (self.local(id), self.scalar(ty)) {
            (Operand::Register(to), Some(_)) if self.code.redirect(value, to) => {}
            (Operand::Register(to), Some(_)) => self.emit(Instruction::Copy { to, value }, at),
            (address, _) => self.store(address, value, ty, at),
        }
    }

    fn statement(&mut self, statement: &Statement, at: Span) {
        // Without its semicolon.
        let code = Span { end: at.end - 1, ..at };
        match statement {
            Statement::Assign { target, op, value } => self.assign(target, *op, value, code),
            Statement::If { condition, then, otherwise } => {
                let (if_true, end) = (self.code.block(), self.code.block());
                let if_false = if otherwise.is_some() { self.code.block() } else { end };
                self.branch(condition, if_true, if_false);
                self.clause(NodeKind::Then, then, if_true, end);
                otherwise.iter().for_each(|otherwise| self.clause(NodeKind::Else, otherwise, if_false, end));
                self.code.start(end);
            }
            Statement::While { condition, body } => {
                let [test, start, end] = [(); 3].map(|()| self.code.block());
                self.enter(test, condition.span);
                self.branch(condition, start, end);
                self.loop_body(body, start, (test, end));
            }
            Statement::For { counter, header, start, end, body } => {
                self.count(*counter, *header, [start, end], body)
            }
            Statement::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value));
                self.leave(value, at);
            }
            Statement::Break | Statement::Continue => {
                let (next, end) = *self.loops.last().expect("the checker allows these only in a loop");
                self.jump(if matches!(statement, Statement::Break) { end } else { next }, at);
            }
            Statement::Assert(condition) => self.assertion(condition, code),
            Statement::Assume(condition) => self.assumption(condition, code),
            Statement::Call(call) => _ = self.value(call),
        }
    }

    /// The value is worked out first, then the place, and only then is the place read.
    fn assign(&mut self, target: &Expr, op: Option<BinaryOp>, value: &Expr, at: Span) {
        let combined = |lowerer: &mut Self, op, left, right| {
            lowerer.compute(INT, at, |to| Instruction::Binary { to, op, ty: INT, left, right })
        };
        if let ExprKind::Local(id) = target.kind {
            let (right, left) = (self.value(value), self.local(id));
            let value = op.map_or(right, |op| combined(self, op, left, right));
            return self.set_local(id, value, at);
        }
        let (right, address) = (self.lasting_value(value), self.address(target));
        let value = op.map_or(right, |op| {
            let left = self.load(address, target.ty, target.span);
            combined(self, op, left, right)
        });
        self.store(address, value, target.ty, at);
    }

    /// Both ends of the range are worked out once, before the loop.
    fn count(&mut self, counter: LocalId, header: Span, [first, limit]: [&Expr; 2], body: &Block) {
        let [test, step, start, end] = [(); 4].map(|()| self.code.block());
        self.in_node(NodeKind::Condition, header, |lowerer| {
            let (first, left) = (lowerer.value(first), lowerer.local(counter));
            lowerer.set_local(counter, first, header);
            let right = match lowerer.value(limit) {
                constant @ Operand::Constant(_) => constant,
                value => lowerer.compute(INT, header, |to| Instruction::Copy { to, value }),
            };
            lowerer.enter(test, header);
            let condition = lowerer.compare(CompareOp::Lt, INT, left, right, header);
            lowerer.decide(condition, start, end, header);
            lowerer.code.start(step);
            let right = Operand::Constant(1);
            let next = lowerer.compute(INT, header, |to| Instruction::Binary {
                to,
                op: BinaryOp::Add,
                ty: INT,
                left,
                right,
            });
            lowerer.set_local(counter, next, header);
            lowerer.jump(test, header);
        });
        self.loop_body(body, start, (step, end));
    }

    fn loop_body(&mut self, body: &Block, start: BlockId, (next, end): (BlockId, BlockId)) {
        self.loops.push((next, end));
        self.clause(NodeKind::Then, body, start, next);
        self.loops.pop();
        self.code.start(end);
    }

    fn clause(&mut self, kind: NodeKind, block: &Block, start: BlockId, next: BlockId) {
        self.code.start(start);
        self.in_node(kind, block.span, |lowerer| {
            lowerer.statements(block);
            lowerer.jump(next, closing_brace(block.span));
        });
    }
}
