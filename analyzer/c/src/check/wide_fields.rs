//! GCC computes with a bit-field wider than `int` in the field's own width, which shows when it is unsigned.

use super::Checker;
use crate::typed::{Expr, ExprKind};

impl Checker<'_> {
    /// The width that an operation on these promoted operands wraps at, if that is not the width of its type.
    pub(super) fn field_width(&self, operands: &[&Expr]) -> Option<u32> {
        let mut widest = (0, false, false);
        for operand in operands {
            let ty = self.types.int_type(operand.ty)?;
            let wide = self.types.target.int.bits() + 1..ty.bits;
            let width = operand.bit_width().filter(|width| wide.contains(width));
            widest = widest.max((width.unwrap_or(ty.bits), !ty.signed, width.is_some()));
        }
        let (width, is_unsigned, is_field) = widest;
        (is_unsigned && is_field).then_some(width)
    }
}

pub(super) fn narrow(value: Expr, width: Option<u32>) -> Expr {
    let Some(width) = width else { return value };
    Expr { ty: value.ty, at: value.at, kind: ExprKind::Narrow(Box::new(value), width) }
}
