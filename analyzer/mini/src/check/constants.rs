//! The values of constants, of lengths, and of globals at the start.

use pathlens_ir::{BinaryOp, Definition, ShiftOp};

use super::{Checked, Checker};
use crate::typed::{Expr, ExprKind, Operator};

impl Checker<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Checked<i64> {
        match &expr.kind {
            ExprKind::Constant(value) => Ok(*value),
            ExprKind::Not(inner) => Ok(1 - self.evaluate(inner)?),
            ExprKind::Binary(operator, operands) => {
                let value = fold(*operator, self.evaluate(&operands[0])?, self.evaluate(&operands[1])?);
                value.map_or_else(
                    || self.report(expr.span, "this has no value: it overflows, or divides by zero"),
                    Ok,
                )
            }
            _ => self.report(
                expr.span,
                "this must be known before the program runs; use numbers, operators and constants",
            ),
        }
    }

    pub(super) fn bytes_of(&mut self, expr: &Expr) -> Checked<Vec<u8>> {
        let size = self.size(expr.ty) as usize;
        match &expr.kind {
            ExprKind::Repeat(element, count) => Ok(self.bytes_of(element)?.repeat(*count as usize)),
            ExprKind::Parts(parts) => parts.iter().try_fold(vec![0; size], |mut bytes, (offset, part)| {
                let own = self.bytes_of(part)?;
                bytes[*offset as usize..][..own.len()].copy_from_slice(&own);
                Ok(bytes)
            }),
            ExprKind::Global(id) => match &self.module.symbols[id.index()].definition {
                Definition::Data(data) if data.is_read_only => Ok(data.bytes.clone()),
                _ => self.report(expr.span, "this can change; declare it with `const` to use it here"),
            },
            _ => Ok(self.evaluate(expr)?.to_le_bytes()[..size].to_vec()),
        }
    }
}

fn fold(operator: Operator, left: i64, right: i64) -> Option<i64> {
    let amount = u32::try_from(right).ok().filter(|amount| *amount < 64);
    match operator {
        Operator::Arithmetic(BinaryOp::Add) => left.checked_add(right),
        Operator::Arithmetic(BinaryOp::Sub) => left.checked_sub(right),
        Operator::Arithmetic(BinaryOp::Mul) => left.checked_mul(right),
        Operator::Arithmetic(BinaryOp::Div) => left.checked_div(right),
        Operator::Arithmetic(BinaryOp::Rem) => left.checked_rem(right),
        Operator::Arithmetic(BinaryOp::And) | Operator::And => Some(left & right),
        Operator::Arithmetic(BinaryOp::Or) | Operator::Or => Some(left | right),
        Operator::Arithmetic(BinaryOp::Xor) => Some(left ^ right),
        Operator::Shift(ShiftOp::Left) => {
            i64::try_from(i128::from(left) << amount?).ok().filter(|_| left >= 0)
        }
        Operator::Shift(ShiftOp::Right) => Some(left >> amount?),
        Operator::Compare(op) => Some(op.holds(Some(left.cmp(&right))).into()),
    }
}
