//! `requires`, `ensures`, `assert` and `assume`. They branch, but are no branch sites.

use pathlens_ir::{
    Call, CallResult, CompareOp, Definition, Instruction, Name, NodeKind, Operand, Span, SymbolId, Terminator,
};

use super::{INT, Lowerer};
use crate::quoted;
use crate::typed::{Expr, ExprKind, Operator};

const FAIL: Terminator = Terminator::Fail { precondition: false };

impl Lowerer<'_> {
    pub(super) fn enter_contract(&mut self) {
        let body = self.body;
        if body.actual.is_some() {
            self.reset_globals();
        }
        if let Some(first) = body.requires.first() {
            let (check, start) = (self.code.block(), self.code.block());
            let texts = body.requires.iter().map(|clause| self.quote(clause.condition.span)).collect();
            self.terminate(Terminator::Require { check, body: start, texts }, first.span);
            self.code.start(check);
            for clause in &body.requires {
                let fail = Terminator::Fail { precondition: true };
                self.in_node(NodeKind::Statement, clause.span, |lowerer| {
                    lowerer.unless(&clause.condition, fail, clause.span, None)
                });
            }
            self.enter(start, first.span);
        }
        if let Some(first) = body.ensures.first() {
            for (copy, variable) in &body.snapshots {
                let value = self.value(variable);
                self.set_local(*copy, value, variable.span);
            }
            // Lowered once where nothing runs, so that their nodes come before those of the body.
            let start = self.code.block();
            self.jump(start, first.span);
            self.check_promises();
            self.code.start(start);
        }
    }

    pub(super) fn leave(&mut self, mut value: Option<Operand>, at: Span) {
        if let Some((result, returned)) = self.body.result.zip(value) {
            self.set_local(result, returned, at);
            value = Some(self.local(result));
        }
        self.check_promises();
        self.terminate(Terminator::Return(value), at);
    }

    /// Checks a function's requirements where it is called, since that is where the mistake is.
    pub(super) fn check_call(&mut self, callee: SymbolId, arguments: &[Operand], at: Span) {
        let Some(body) = self.module.bodies.get(&callee).filter(|_| !self.is_full()) else { return };
        let own = std::mem::replace(&mut self.locals, arguments.iter().copied().map(Some).collect());
        let outer = self.source.borrowed_at;
        self.source.borrowed_at = outer.or(Some(at));
        for clause in &body.requires {
            let remark = format!("`{}` breaks `{}`", self.quote(at), self.quote(clause.span));
            self.spent += remark.len() / size_of::<Instruction>();
            self.unless(&clause.condition, FAIL, at, Some(remark.into()));
        }
        (self.locals, self.source.borrowed_at) = (own, outer);
    }

    pub(super) fn assertion(&mut self, condition: &Expr, at: Span) {
        let (ExprKind::Binary(Operator::Compare(CompareOp::Eq), operands), Some(actual)) =
            (&condition.kind, self.body.actual)
        else {
            return self.unless(condition, FAIL, at, None);
        };
        if operands[0].ty != self.module.int {
            return self.unless(condition, FAIL, at, None);
        }
        let [left, right] = operands.each_ref().map(|operand| self.value(operand));
        let (condition, then, otherwise) =
            (self.compare(CompareOp::Eq, INT, left, right, at), self.code.block(), self.code.block());
        self.terminate(Terminator::Branch { condition, then, otherwise, site: None }, at);
        self.code.start(otherwise);
        self.in_node(NodeKind::Call, at, |lowerer| {
            let call = Call {
                callee: Operand::Symbol(actual),
                signature: lowerer.module.symbols[actual.index()].ty,
                arguments: vec![(left, lowerer.module.int)],
                result: CallResult::Ignored,
                site: lowerer.source.current,
            };
            lowerer.emit(Instruction::Call(call.into()), at);
        });
        self.terminate(FAIL, at);
        self.code.start(then);
    }

    pub(super) fn assumption(&mut self, condition: &Expr, at: Span) {
        let remark = format!("`{}` holds", self.quote(at));
        self.unless(condition, Terminator::Unreachable, at, Some(remark.into()));
    }

    fn check_promises(&mut self) {
        if self.is_full() {
            return;
        }
        for clause in &self.body.ensures {
            self.in_node(NodeKind::Statement, clause.span, |lowerer| {
                lowerer.unless(&clause.condition, FAIL, clause.span, None)
            });
        }
    }

    /// Ends the path with `failure`, unless the condition holds.
    fn unless(&mut self, condition: &Expr, failure: Terminator, at: Span, remark: Option<Name>) {
        let (holds, fails) = (self.code.block(), self.code.block());
        let outer = std::mem::replace(&mut self.is_hidden, true);
        self.branch(condition, holds, fails);
        self.is_hidden = outer;
        self.code.start(fails);
        self.spent += 1;
        self.code.terminate(failure, self.source.origin(at, remark));
        self.code.start(holds);
    }

    /// A global that some code writes would otherwise be an input.
    fn reset_globals(&mut self) {
        let at = self.body.name_span;
        for (index, symbol) in self.module.symbols.iter().enumerate().filter(|(_, symbol)| symbol.is_written)
        {
            if self.is_full() {
                return;
            }
            let Definition::Data(data) = &symbol.definition else { continue };
            let global = Operand::Symbol(SymbolId::new(index));
            self.emit(Instruction::ZeroBytes { to: global, size: data.bytes.len() as u64 }, at);
            for (offset, byte) in (0..).zip(&data.bytes).filter(|(_, byte)| **byte != 0) {
                let (mark, address) = (self.code.mark(), self.past(global, offset, at));
                self.store(address, Operand::Constant((*byte).into()), self.module.bool, at);
                self.code.release(mark, None);
            }
        }
    }

    fn quote(&self, span: Span) -> Name {
        quoted(self.text.text_of(span))
    }
}
