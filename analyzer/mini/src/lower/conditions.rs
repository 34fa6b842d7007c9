//! Branch sites and truths.

use pathlens_ir::{
    BinaryOp, BlockId, CompareOp, Instruction, NodeKind, Operand, Scalar, Span, Terminator, Type, TypeId,
};

use super::Lowerer;
use crate::typed::{Expr, ExprKind, Operator};

const BOOL: Scalar = Scalar::Int { bits: 8, signed: false };

impl Lowerer<'_> {
    /// Ends the current block by going to `then` if the condition holds.
    pub(super) fn branch(&mut self, condition: &Expr, then: BlockId, otherwise: BlockId) {
        match &condition.kind {
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let next = self.code.block();
                let (if_true, if_false) =
                    if matches!(operator, Operator::And) { (next, otherwise) } else { (then, next) };
                self.branch(&operands[0], if_true, if_false);
                self.code.start(next);
                self.branch(&operands[1], then, otherwise);
            }
            ExprKind::Not(inner) if inner.is_logical() => self.branch(inner, otherwise, then),
            _ => {
                let mark = self.code.mark();
                let site = |lowerer: &mut Self| {
                    let truth = lowerer.truth(condition);
                    lowerer.decide(truth, then, otherwise, condition.span);
                };
                if self.is_hidden {
                    site(self)
                } else {
                    self.in_node(NodeKind::Condition, condition.span, site)
                }
                self.code.release(mark, None);
            }
        }
    }

    pub(super) fn decide(&mut self, condition: Operand, then: BlockId, otherwise: BlockId, at: Span) {
        let site = (!self.is_hidden).then_some(self.source.current);
        self.terminate(Terminator::Branch { condition, then, otherwise, site }, at);
    }

    /// A comparison or a logical operation, as 0 or 1.
    pub(super) fn truth_value(&mut self, expr: &Expr) -> Operand {
        if !expr.is_logical() {
            let value = self.truth(expr);
            return self.compute(BOOL, expr.span, |to| Instruction::Convert {
                to,
                from: Scalar::TRUTH,
                value,
            });
        }
        let to = self.code.temporary(BOOL);
        let [then, otherwise] = [(); 2].map(|()| self.code.block());
        self.branch(expr, then, otherwise);
        self.spent += self.code.join_as_truth([then, otherwise], to, self.source.origin(expr.span, None));
        Operand::Register(to)
    }

    pub(super) fn compare(
        &mut self,
        op: CompareOp,
        ty: Scalar,
        left: Operand,
        right: Operand,
        at: Span,
    ) -> Operand {
        self.compute(Scalar::TRUTH, at, |to| Instruction::Compare { to, op, ty, left, right })
    }

    /// Whether an expression holds, as a [`Scalar::TRUTH`].
    fn truth(&mut self, expr: &Expr) -> Operand {
        let (at, zero) = (expr.span, Operand::Constant(0));
        match &expr.kind {
            ExprKind::Constant(value) => Operand::Constant(*value as u128),
            ExprKind::Not(inner) => {
                let truth = self.truth(inner);
                self.compare(CompareOp::Eq, Scalar::TRUTH, truth, zero, at)
            }
            ExprKind::Binary(Operator::Compare(op), operands) => {
                let (left, right, ty) =
                    (self.lasting_value(&operands[0]), self.value(&operands[1]), operands[0].ty);
                match self.scalar(ty) {
                    Some(scalar) => self.compare(*op, scalar, left, right, at),
                    None => {
                        let are_equal = self.are_equal([left, right], ty, at);
                        self.compare(*op, Scalar::TRUTH, are_equal, Operand::Constant(1), at)
                    }
                }
            }
            _ => {
                let value = self.value(expr);
                self.compare(CompareOp::Ne, BOOL, value, zero, at)
            }
        }
    }

    /// Compares the values at two addresses with no branch, so that it is one decision.
    fn are_equal(&mut self, addresses: [Operand; 2], ty: TypeId, at: Span) -> Operand {
        if self.is_full() {
            return Operand::Constant(0);
        }
        let types = &self.module.types;
        let parts: Vec<_> = match (types.bare(ty), types.record(ty), self.scalar(ty)) {
            (_, _, Some(scalar)) => {
                let [left, right] = addresses.map(|address| self.load(address, ty, at));
                return self.compare(CompareOp::Eq, scalar, left, right, at);
            }
            (Type::Array { element, length }, ..) => {
                (0..length.unwrap_or(0)).map(|index| (index * self.size(*element), *element)).collect()
            }
            (_, record, _) => {
                record.iter().flat_map(|it| &it.fields).map(|field| (field.offset, field.ty)).collect()
            }
        };
        let to = self.code.temporary(Scalar::TRUTH);
        self.emit(Instruction::Copy { to, value: Operand::Constant(1) }, at);
        for (offset, ty) in parts {
            let (mark, addresses) =
                (self.code.mark(), addresses.map(|address| self.past(address, offset, at)));
            let (left, right) = (Operand::Register(to), self.are_equal(addresses, ty, at));
            self.emit(Instruction::Binary { to, op: BinaryOp::And, ty: Scalar::TRUTH, left, right }, at);
            self.code.release(mark, None);
        }
        Operand::Register(to)
    }
}
