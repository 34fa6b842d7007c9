//! Arithmetic, comparisons and conversions, with the faults that C leaves in them.

use std::fmt::Debug;

use pathlens_ir::{BinaryOp, CompareOp, Scalar, ShiftOp};

use super::{Danger, Runner};
use crate::logic::{ANY, Node, Sort, Term, Truth, Width};

impl Runner<'_, '_> {
    pub(super) fn constant(&mut self, bits: u128, ty: Scalar) -> Term {
        let Some(width) = self.logic.width(ty) else {
            return self.logic.named(&format!("constant {bits}"), Sort::Opaque, &[], ANY);
        };
        self.logic.number(width.wrap(bits as i128))
    }

    /// An operation on floats or on very wide integers, of which only the name is known.
    pub(super) fn unknown(&mut self, name: impl Debug, operands: &[Term], result: Scalar) -> Term {
        self.logic.named(&format!("{name:?}"), Sort::Opaque, operands, self.logic.values_of(result))
    }

    pub(super) fn must_succeed(&mut self, operation: Term, danger: Danger) {
        let succeeds = self.logic.succeeds(operation);
        self.require(succeeds, danger);
    }

    pub(super) fn must_fit(&mut self, value: Term, width: Width) -> Term {
        let fits = self.logic.is_between(value, width.range());
        self.require(fits, Danger::Fault);
        value
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Scalar, left: Term, right: Term) -> Term {
        let Some(width) = self.arithmetic(ty) else {
            let commutes = !matches!(op, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem);
            let result = self.unknown(
                (op, ty),
                &if commutes { [left.min(right), left.max(right)] } else { [left, right] },
                ty,
            );
            if matches!(ty, Scalar::Int { .. }) {
                self.must_succeed(result, Danger::Fault);
            }
            return result;
        };
        let exact = match op {
            BinaryOp::Add => self.logic.add(left, right),
            BinaryOp::Sub => self.logic.subtract(left, right),
            BinaryOp::Mul => self.logic.multiply(left, right),
            BinaryOp::Div | BinaryOp::Rem => {
                let (above_least, above_minus_one) =
                    (self.logic.plus(left, -width.range().0), self.logic.plus(right, 1));
                let (is_other, divides) = (self.logic.is_set(above_least), self.logic.is_set(right));
                let negates = self.logic.is_zero(above_minus_one);
                let fits = self.logic.implies(negates, is_other);
                self.require(divides, Danger::Fault);
                self.require(fits, Danger::Fault);
                return self.logic.divide(op, width, left, right);
            }
            _ => return self.logic.bitwise(op, width, &[left, right]),
        };
        if width.signed { self.must_fit(exact, width) } else { self.logic.wrap(width, exact) }
    }

    pub(super) fn shift(
        &mut self,
        op: ShiftOp,
        (value, ty): (Term, Scalar),
        (amount, amount_ty): (Term, Scalar),
    ) -> Term {
        let Some((width, _)) = self.arithmetic(ty).zip(self.arithmetic(amount_ty)) else {
            let result = self.unknown((op, ty, amount_ty), &[value, amount], ty);
            self.must_succeed(result, Danger::Fault);
            return result;
        };
        let is_small = self.logic.is_between(amount, (0, i128::from(width.bits) - 1));
        self.require(is_small, Danger::Fault);
        if op == ShiftOp::Left && width.signed {
            let largest = self.logic.number(width.range().1);
            let largest = self.logic.shift(ShiftOp::Right, width, largest, amount);
            let (is_negative, fits) = (self.logic.is_negative(value), self.logic.is_below(value, 0, largest));
            let keeps_bits = self.logic.and_not(fits, is_negative);
            self.require(keeps_bits, Danger::Fault);
        }
        self.logic.shift(op, width, value, amount)
    }

    pub(super) fn compare(&mut self, op: CompareOp, ty: Scalar, left: Term, right: Term) -> Truth {
        let (mut left, mut right) =
            if matches!(op, CompareOp::Gt | CompareOp::Ge) { (right, left) } else { (left, right) };
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        let gap = i128::from(matches!(op, CompareOp::Lt | CompareOp::Gt));
        if ty == Scalar::Pointer
            && is_equality
            && [left, right].iter().any(|it| self.logic.constant(*it) == Some(0))
        {
            [left, right] = [left, right].map(|it| self.logic.wrap(self.logic.address, it));
        } else if ty == Scalar::Pointer {
            self.must_not_wrap([left, right]);
        }
        let holds = match (self.arithmetic(ty), is_equality) {
            (Some(_), true) => self.logic.equal(left, right),
            (Some(_), false) => self.logic.is_below(left, gap, right),
            (None, _) => {
                let operands = if is_equality { [left.min(right), left.max(right)] } else { [left, right] };
                let answer = self.unknown((is_equality, gap, ty), &operands, Scalar::TRUTH);
                self.logic.is_set(answer)
            }
        };
        if op == CompareOp::Ne { self.logic.not(holds) } else { holds }
    }

    pub(super) fn convert(&mut self, value: Term, from: Scalar, to: Scalar) -> Term {
        match (self.arithmetic(from), self.arithmetic(to)) {
            _ if from == to => value,
            (Some(from), Some(to)) => self.logic.convert(value, from, to),
            // What an integer becomes depends on its value alone.
            (Some(_), None) => self.unknown(("from integer", to), &[value], to),
            (None, _) => {
                let result = self.unknown(("convert", from, to), &[value], to);
                if matches!((from, to), (Scalar::Float { .. }, Scalar::Int { .. })) {
                    self.must_succeed(result, Danger::Fault);
                }
                result
            }
        }
    }

    /// An unsigned index as wide as a pointer counts backward if it is `n - 1` with `n` at 0, or a negative constant.
    pub(super) fn offset(&mut self, base: Term, (mut index, ty): (Term, Scalar), scale: i64) -> Option<Term> {
        let width = self.arithmetic(ty)?;
        if width.bits >= self.logic.address.bits && !width.signed {
            match *self.logic.node(index) {
                Node::Wrap(own, inner)
                    if own == width
                        && matches!(self.logic.as_sum(inner), (parts, ..0) if matches!(parts[..], [(_, 1)])) =>
                {
                    index = inner
                }
                _ if self.logic.constant(index).is_some() => {
                    index = self.logic.wrap(width.with_sign(true), index)
                }
                _ => {}
            }
        }
        Some(self.logic.sum(&[(base, 1), (index, scale.into())], 0))
    }

    pub(super) fn distance(&mut self, left: Term, right: Term, scale: u64, ty: Scalar) -> Option<Term> {
        let width = self.arithmetic(ty)?;
        self.must_not_wrap([left, right]);
        let bytes = self.logic.subtract(left, right);
        let elements = self.logic.floor(bytes, scale.max(1).into());
        Some(self.logic.convert(elements, self.logic.address.with_sign(true), width))
    }

    fn must_not_wrap(&mut self, pointers: [Term; 2]) {
        for pointer in pointers {
            let is_address = self.logic.is_between(pointer, self.logic.address.range());
            self.require(is_address, Danger::Wraps);
        }
    }

    pub(super) fn arithmetic(&self, ty: Scalar) -> Option<Width> {
        self.logic.width(ty).filter(|_| !matches!(ty, Scalar::Float { .. }))
    }
}
