//! Branch sites: conditions, `&&`, `||` and `?:`. An assertion branches too, but is no site.

use pathlens_ir::{BlockId, CompareOp, Instruction, NodeKind, Operand, Scalar, Terminator};

use super::Lowerer;
use super::values::NOTHING;
use crate::fold::IntType;
use crate::syntax::Extent;
use crate::typed::{Expr, ExprKind, Requirement};

impl Lowerer<'_> {
    /// Ends the current block by going to `then` if the condition holds.
    pub(super) fn branch(&mut self, condition: &Expr, then: BlockId, otherwise: BlockId) {
        match &condition.kind {
            ExprKind::Logical { is_and, left, right } => {
                let next = self.code.block();
                let (if_true, if_false) = if *is_and { (next, otherwise) } else { (then, next) };
                self.branch(left, if_true, if_false);
                self.code.start(next);
                self.branch(right, then, otherwise);
            }
            ExprKind::Not(inner) if inner.is_logical() => self.branch(inner, otherwise, then),
            _ => {
                let mark = self.code.mark();
                self.site(condition.at, then, otherwise, |lowerer| lowerer.truth(condition, true));
                self.code.release(mark, None);
            }
        }
    }

    pub(super) fn requirements(&mut self) {
        let requirements = &self.body.requirements;
        let Some(first) = requirements.first() else { return };
        let (check, body) = (self.code.block(), self.code.block());
        let texts = requirements.iter().map(|requirement| requirement.text.clone()).collect();
        self.terminate(Terminator::Require { check, body, texts }, first.condition.at);
        self.code.start(check);
        for Requirement { condition, .. } in requirements {
            self.in_node(NodeKind::Statement, condition.at, |lowerer| {
                lowerer.assertion(condition, false, true, condition.at)
            });
        }
        self.enter(body, first.condition.at);
    }

    /// Lowers code whose conditions are no branch sites.
    pub(super) fn hidden<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_hidden, true);
        let result = work(self);
        self.is_hidden = outer;
        result
    }

    pub(super) fn assertion(&mut self, condition: &Expr, fails_if: bool, precondition: bool, at: Extent) {
        let (holds, fails) = (self.code.block(), self.code.block());
        let (then, otherwise) = if fails_if { (fails, holds) } else { (holds, fails) };
        self.hidden(|lowerer| lowerer.branch(condition, then, otherwise));
        self.code.start(fails);
        self.terminate(Terminator::Fail { precondition }, at);
        self.code.start(holds);
    }

    /// A comparison or a logical operation, as 0 or 1.
    pub(super) fn truth_value(&mut self, expr: &Expr, ty: Scalar) -> Operand {
        if !expr.is_logical() {
            let truth = self.truth(expr, true);
            return self.convert_scalar(truth, Scalar::TRUTH, ty, expr.at);
        }
        let to = self.code.temporary(ty);
        let [then, otherwise] = [(); 2].map(|()| self.code.block());
        self.branch(expr, then, otherwise);
        self.spent += self.code.join_as_truth([then, otherwise], to, self.source.origin(expr.at));
        Operand::Register(to)
    }

    pub(super) fn conditional(&mut self, expr: &Expr, is_used: bool) -> Operand {
        let ExprKind::Conditional { condition, then, otherwise, reuses_condition } = &expr.kind else {
            return NOTHING;
        };
        let result = is_used.then(|| self.scalar(expr.ty, expr.at)).map(|ty| self.code.temporary(ty));
        let [if_true, if_false, end] = [(); 3].map(|()| self.code.block());
        if *reuses_condition {
            self.site(condition.at, if_true, if_false, |lowerer| {
                let (value, ty) = (lowerer.value(condition), lowerer.scalar(condition.ty, condition.at));
                lowerer.previous = value;
                lowerer.is_nonzero(value, ty, true, condition.at)
            });
        } else {
            self.branch(condition, if_true, if_false);
        }
        for (block, side) in [(if_true, then), (if_false, otherwise)] {
            self.code.start(block);
            if let Some(to) = result {
                let value = self.value(side);
                self.emit(Instruction::Copy { to, value }, side.at);
            } else {
                self.effect(side);
            }
            self.jump(end, side.at);
        }
        self.code.start(end);
        result.map_or(NOTHING, Operand::Register)
    }

    /// Whether `value != 0` is as `expected`.
    pub(super) fn is_nonzero(&mut self, value: Operand, ty: Scalar, expected: bool, at: Extent) -> Operand {
        self.compare(
            if expected { CompareOp::Ne } else { CompareOp::Eq },
            ty,
            value,
            Operand::Constant(0),
            at,
        )
    }

    fn site(
        &mut self,
        at: Extent,
        then: BlockId,
        otherwise: BlockId,
        truth: impl FnOnce(&mut Self) -> Operand,
    ) {
        let work = |lowerer: &mut Self| {
            let site = (!lowerer.is_hidden).then(|| lowerer.source.current());
            let condition = lowerer.in_expression(at, truth);
            lowerer.terminate(Terminator::Branch { condition, then, otherwise, site }, at);
        };
        if self.is_hidden { work(self) } else { self.in_node(NodeKind::Condition, at, work) }
    }

    /// Whether the expression's truth is as `expected`, as a [`Scalar::TRUTH`].
    fn truth(&mut self, expr: &Expr, expected: bool) -> Operand {
        match &expr.kind {
            ExprKind::Not(inner) => self.truth(inner, !expected),
            ExprKind::Compare(op, left, right) => {
                let ty = self.scalar(left.ty, left.at);
                let (left, right) = self.operands(left, right, true);
                let truth = self.compare(*op, ty, left, right, expr.at);
                if expected { truth } else { self.is_nonzero(truth, Scalar::TRUTH, false, expr.at) }
            }
            _ => {
                let (value, ty) = (self.value(expr), self.scalar(expr.ty, expr.at));
                self.is_nonzero(value, ty, expected, expr.at)
            }
        }
    }

    pub(super) fn compare(
        &mut self,
        op: CompareOp,
        ty: Scalar,
        left: Operand,
        right: Operand,
        at: Extent,
    ) -> Operand {
        if let (Some(ty), Operand::Constant(left), Operand::Constant(right)) = (IntType::of(ty), left, right)
        {
            return Operand::Constant(op.holds(Some(ty.order(left, right))).into());
        }
        self.compute(Scalar::TRUTH, at, |to| Instruction::Compare { to, op, ty, left, right })
    }
}
