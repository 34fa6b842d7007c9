//! The order of evaluation where C leaves it open. It is GCC's on x86-64, so that generated tests pass there.

use pathlens_ir::{Operand, TypeId};

use super::Lowerer;
use super::places::Place;
use crate::typed::{Expr, ExprKind};

impl Lowerer<'_> {
    /// Right to left. Records are copied last.
    pub(super) fn arguments(&mut self, arguments: &[Expr]) -> Vec<(Operand, TypeId)> {
        let mut values: Vec<_> = arguments.iter().rev().map(|argument| self.value(argument)).collect();
        values.reverse();
        arguments
            .iter()
            .zip(values)
            .map(|(argument, value)| (self.detach(value, argument), argument.ty))
            .collect()
    }

    /// Left to right, but where the operands may change places, a plain variable is read after a call.
    pub(super) fn operands(&mut self, left: &Expr, right: &Expr, may_swap: bool) -> (Operand, Operand) {
        if may_swap && self.is_plain_variable(left) && has_call(right) {
            let right = self.value(right);
            return (self.value(left), right);
        }
        (self.value(left), self.value(right))
    }

    /// What is computed from a call's result comes before the target. A call on its own comes after.
    pub(super) fn target_and_value(&mut self, target: &Expr, value: &Expr) -> (Place, Operand) {
        let is_own_step =
            matches!(value.kind, ExprKind::Call { .. }) || self.types.record(value.ty).is_some();
        if !is_own_step && has_call(value) {
            let value = self.value(value);
            return (self.place(target, true), value);
        }
        (self.place(target, true), self.value(value))
    }

    fn is_plain_variable(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Convert(inner) => {
                self.types.size(inner.ty) == self.types.size(expr.ty) && self.is_plain_variable(inner)
            }
            ExprKind::Read(place) => matches!(place.kind, ExprKind::Global(_) | ExprKind::Local(_)),
            _ => false,
        }
    }
}

pub(super) fn has_call(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Call { .. } | Statements { .. } => true,
        Dereference(only)
        | Member { base: only, .. }
        | Read(only)
        | Address(only)
        | Convert(only)
        | Negate(only)
        | Not(only)
        | Narrow(only, _) => has_call(only),
        Binary(_, left, right)
        | Shift(_, left, right)
        | Compare(_, left, right)
        | Comma(left, right)
        | Element { base: left, index: right, .. }
        | Offset { base: left, index: right, .. }
        | Distance { left, right, .. }
        | Logical { left, right, .. }
        | Assign { target: left, value: right }
        | Update { target: left, operand: right, .. } => has_call(right) || has_call(left),
        Conditional { condition, then, otherwise, .. } => {
            [condition, then, otherwise].into_iter().any(|part| has_call(part))
        }
        _ => false,
    }
}
