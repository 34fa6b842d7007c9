//! Rules for sums, products and quotients.

use super::MAX_REWRITE_SIZE;
use crate::BinaryOp::{self, *};
use crate::domain::Domain;
use crate::{Node, Term, Terms, mask, to_signed};

/// How many nodes of a sum are searched for parts that cancel.
const MAX_SUM_NODES: u32 = 24;

/// Multiples of terms plus a constant, modulo the width.
#[derive(Default)]
pub(super) struct Sum {
    pub(super) parts: Vec<(Term, u128)>,
    pub(super) constant: u128,
    /// Whether some term canceled out.
    pub(super) has_canceled: bool,
    nodes: u32,
}

impl Terms {
    pub(super) fn rewrite_sum(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        let bits = self.bits(a);
        if bits == 1 {
            return Some(self.binary(Xor, a, b));
        }
        match (op, self.as_constant(b)) {
            (_, Some(0)) => return Some(a),
            (Sub, Some(k)) => return Some(self.with_constant(Add, a, k.wrapping_neg())),
            (_, Some(k)) => return self.fold_addend(a, k),
            _ => {}
        }
        let sum = self.flatten(op, a, b);
        if sum.has_canceled {
            return Some(self.total(bits, &sum.parts, sum.constant));
        }
        let (x, j) = self.split_constant(Add, a).unwrap_or((a, 0));
        let (y, k) = self.split_constant(Add, b).unwrap_or((b, 0));
        if (x, y) == (a, b) {
            return None;
        }
        let variable_part = self.binary(op, x, y);
        Some(self.with_constant(Add, variable_part, op.apply(bits, j, k)))
    }

    pub(super) fn rewrite_product(&mut self, a: Term, b: Term) -> Option<Term> {
        if self.bits(a) == 1 {
            return Some(self.and(a, b));
        }
        let k = self.as_constant(b)?;
        if k <= 1 {
            return Some(if k == 0 { b } else { a });
        }
        let (x, j) = self.split_constant(Mul, a)?;
        Some(self.with_constant(Mul, x, j.wrapping_mul(k)))
    }

    pub(super) fn rewrite_division(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        let (signed, is_quotient) = (matches!(op, SDiv | SRem), matches!(op, UDiv | SDiv));
        let (dividend, divisor) = (self.domain(a), self.domain(b));
        let is_smaller = dividend.unsigned.1 < divisor.unsigned.0 && (!signed || divisor.is_nonnegative());
        if is_smaller && !is_quotient {
            return Some(a);
        }
        let k = Some(to_signed(self.bits(b), self.as_constant(b)?)).filter(|&k| k > 0)?;
        let quotient = self.divide_exactly(a, k, signed)?;
        Some(if is_quotient { quotient } else { self.constant(self.bits(a), 0) })
    }

    /// `t / divisor`, if `t` is a sum of multiples of the positive `divisor` in which nothing wraps.
    pub(super) fn divide_exactly(&mut self, t: Term, divisor: i128, signed: bool) -> Option<Term> {
        if divisor == 1 {
            return Some(t);
        }
        if let Some(value) = self.as_constant(t) {
            let value = if signed { to_signed(self.bits(t), value) } else { value.try_into().ok()? };
            return (value % divisor == 0).then(|| self.constant(self.bits(t), (value / divisor) as u128));
        }
        if let Some((x, factor)) = self.as_exact_multiple(t, signed) {
            return (factor % divisor == 0).then(|| self.with_constant(Mul, x, (factor / divisor) as u128));
        }
        let Node::Binary(op @ (Add | Sub), a, b) = self.node(t) else { return None };
        if self.tree_size(t) > MAX_REWRITE_SIZE || !self.never_wraps(op, a, b, signed) {
            return None;
        }
        let (a, b) = (self.divide_exactly(a, divisor, signed)?, self.divide_exactly(b, divisor, signed)?);
        Some(self.binary(op, a, b))
    }

    /// The `x` and the positive `k` of a `t` that is `x * k` without wrapping.
    pub(super) fn as_exact_multiple(&self, t: Term, signed: bool) -> Option<(Term, i128)> {
        let (x, k) = self.as_multiple(t)?;
        let factor = Domain::constant(self.bits(t), k);
        let is_exact = factor.signed.0 > 0 && Domain::never_wraps(Mul, self.domain(x), &factor, signed);
        is_exact.then_some((x, factor.signed.0))
    }

    /// The `x` and `k` of a `t` that is `x * k`, written as a product or a shift.
    pub(crate) fn as_multiple(&self, t: Term) -> Option<(Term, u128)> {
        let shifted = || self.split_constant(Shl, t).map(|(x, n)| (x, Shl.apply(self.bits(t), 1, n)));
        self.split_constant(Mul, t).or_else(shifted)
    }

    pub(super) fn never_wraps(&self, op: BinaryOp, a: Term, b: Term, signed: bool) -> bool {
        Domain::never_wraps(op, self.domain(a), self.domain(b), signed)
    }

    /// `a + b` or `a - b`, as a flat sum.
    pub(super) fn flatten(&self, op: BinaryOp, a: Term, b: Term) -> Sum {
        let mut sum = Sum::default();
        self.gather(&mut sum, a, 1);
        sum.nodes = 0;
        self.gather(&mut sum, b, if op == Sub { u128::MAX } else { 1 });
        let count = sum.parts.len();
        sum.parts.retain(|&(_, factor)| factor != 0);
        sum.has_canceled = sum.parts.len() < count;
        sum
    }

    /// The term for a flat sum.
    pub(super) fn total(&mut self, bits: u32, parts: &[(Term, u128)], constant: u128) -> Term {
        let mut total = self.constant(bits, 0);
        for op in [Add, Sub] {
            for &(t, factor) in parts.iter().filter(|part| (to_signed(bits, part.1) < 0) == (op == Sub)) {
                let multiple = self.with_constant(Mul, t, to_signed(bits, factor).unsigned_abs());
                total = self.binary(op, total, multiple);
            }
        }
        self.with_constant(Add, total, constant)
    }

    fn gather(&self, sum: &mut Sum, t: Term, factor: u128) {
        sum.nodes += 1;
        let may_descend = sum.nodes < MAX_SUM_NODES;
        match (self.node(t), self.as_multiple(t)) {
            (Node::Constant(k), _) => sum.constant = sum.constant.wrapping_add(k.wrapping_mul(factor)),
            (Node::Binary(op @ (Add | Sub), a, b), _) if may_descend => {
                self.gather(sum, a, factor);
                self.gather(sum, b, if op == Sub { factor.wrapping_neg() } else { factor });
            }
            (_, Some((x, k))) if may_descend => self.gather(sum, x, factor.wrapping_mul(k)),
            _ => match sum.parts.iter_mut().find(|part| part.0 == t) {
                Some(part) => part.1 = Add.apply(self.bits(t), part.1, factor),
                None => sum.parts.push((t, factor & mask(self.bits(t)))),
            },
        }
    }

    fn fold_addend(&mut self, a: Term, k: u128) -> Option<Term> {
        if let Some((x, j)) = self.split_constant(Add, a) {
            return Some(self.with_constant(Add, x, j.wrapping_add(k)));
        }
        let Node::Binary(Sub, j, x) = self.node(a) else { return None };
        let minuend = self.constant(self.bits(a), self.as_constant(j)?.wrapping_add(k));
        Some(self.binary(Sub, minuend, x))
    }
}
