//! Implicit conversions. Like GCC, this accepts those between pointers and integers.

use pathlens_ir::{Scalar, TypeId};

use super::{Checked, Checker};
use crate::syntax::Node;
use crate::typed::{Expr, ExprKind};

impl<'a> Checker<'a> {
    /// An expression used for its value.
    pub(super) fn value(&mut self, node: Node<'a>) -> Checked<Expr> {
        self.expression(node).map(|expr| self.read(expr))
    }

    /// A value that is compared with zero.
    pub(super) fn condition(&mut self, node: Node<'a>) -> Checked<Expr> {
        let value = self.value(node)?;
        self.require(self.types.is_scalar(value.ty), &value, "a number or a pointer")?;
        Ok(value)
    }

    /// A promoted integer.
    pub(super) fn integer_value(&mut self, node: Node<'a>) -> Checked<Expr> {
        let value = self.value(node)?;
        self.require(self.types.is_integer(value.ty), &value, "an integer")?;
        self.promote(value)
    }

    pub(super) fn require(&self, holds: bool, found: &Expr, expected: &str) -> Checked {
        if holds {
            return Ok(());
        }
        Err(self.error(found.at, format!("expected {expected}, found {}", self.types.show(found.ty))))
    }

    /// Reads a place; an array or a function gives its address.
    pub(super) fn read(&mut self, expr: Expr) -> Expr {
        let at = expr.at;
        if let Some(ty) = self.types.decayed(expr.ty) {
            return Expr { kind: ExprKind::Address(Box::new(expr)), ty, at };
        }
        self.note_if_atomic(&expr);
        let ty = self.types.unqualified(expr.ty);
        Expr { kind: if expr.is_place() { ExprKind::Read(Box::new(expr)) } else { expr.kind }, ty, at }
    }

    pub(super) fn promote(&mut self, value: Expr) -> Checked<Expr> {
        let ty = self.types.promoted(value.ty, value.bit_width());
        self.convert(value, ty)
    }

    pub(super) fn convert(&mut self, value: Expr, to: TypeId) -> Checked<Expr> {
        let (types, from, at) = (&self.types, value.ty, value.at);
        let ty = types.unqualified(to);
        if types.bare_id(from) == types.bare_id(to) {
            return Ok(Expr { ty, ..value });
        }
        let mixes = |a, b| types.is_pointer(a) && types.is_float(b);
        let are_scalars =
            types.is_scalar(from) && types.is_scalar(to) && !mixes(from, to) && !mixes(to, from);
        let kind = match value.kind {
            ExprKind::Unsupported(_) => value.kind,
            _ if !are_scalars && !types.is_void(to) => {
                return Err(
                    self.error(at, format!("cannot convert {} to {}", types.show(from), types.show(to)))
                );
            }
            ExprKind::Float(number) if matches!(types.scalar(to), Some(Scalar::Float { .. })) => {
                ExprKind::Float(number.resize(types.constant_width(to)))
            }
            // The old `offsetof`, `(size_t) &((T *) 0)->member`, is no use of a null pointer.
            ExprKind::Address(_) if types.is_integer(to) && types.bare_id(to) != types.bool => {
                match self.number(&value) {
                    Some(offset) => ExprKind::Int(self.wrap(offset, to)),
                    None => ExprKind::Convert(Box::new(value)),
                }
            }
            _ => ExprKind::Convert(Box::new(value)),
        };
        Ok(self.or_assertion(Expr { kind, ty, at }))
    }

    /// The usual arithmetic conversions.
    pub(super) fn balance(&mut self, left: Expr, right: Expr) -> Checked<(Expr, Expr)> {
        let (left, right) = (self.promote(left)?, self.promote(right)?);
        let ty = self.types.common(left.ty, right.ty);
        Ok((self.convert(left, ty)?, self.convert(right, ty)?))
    }

    /// Whether this is `0` or `(void *) 0`.
    pub(super) fn is_null(&self, value: &Expr) -> bool {
        let is_void_pointer = self.types.pointee(value.ty).is_some_and(|to| self.types.is_void(to));
        (is_void_pointer || self.types.is_integer(value.ty)) && self.number(value) == Some(0)
    }
}
