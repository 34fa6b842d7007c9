//! Rules for comparisons and overflow checks.

use super::MAX_REWRITE_SIZE;
use crate::BinaryOp::{self, *};
use crate::domain::{Domain, limits};
use crate::{Node, Term, Terms, mask, to_signed};

impl Terms {
    pub(super) fn rewrite_predicate(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        // The rules below count on this: a constant that they meet is within the other side's range.
        if let Some(decided) = Domain::binary(op, self.domain(a), self.domain(b)) {
            return Some(self.constant(1, decided.as_constant()?));
        }
        if a == b && matches!(op, Eq | ULt | SLt | SSubOverflows) {
            return Some(self.truth(op == Eq));
        }
        if op.checked().is_some() {
            return None;
        }
        if self.bits(a) == 1 {
            return Some(self.compare_truths(op, a, b));
        }
        let shared = self.compare_narrower(op, a, b).or_else(|| self.compare_arms(op, a, b));
        shared.or_else(|| match (op, self.as_constant(a), self.as_constant(b)) {
            (Eq, _, Some(k)) => self.equal_constant(a, k),
            (Eq, ..) => self.equal_sums(a, b),
            (_, _, Some(k)) => self.bound(op == SLt, a, k, true),
            (_, Some(k), _) => self.bound(op == SLt, b, k, false),
            _ => self.less_sums(op == SLt, a, b),
        })
    }

    fn compare_truths(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        let (a, b) = if op == SLt { (b, a) } else { (a, b) };
        let not_a = self.not(a);
        self.binary(if op == Eq { Xor } else { And }, not_a, b)
    }

    /// Undoes C's promotions.
    fn compare_narrower(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        let extension = |t| match self.node(t) {
            Node::ZeroExtend(x) => Some((self.bits(x), false)),
            Node::SignExtend(x) => Some((self.bits(x), true)),
            _ => None,
        };
        let (bits, signed) = extension(a).max(extension(b))?;
        let is_narrow = |t| {
            (extension(t).is_some() || self.as_constant(t).is_some()) && self.domain(t).fits(bits, signed)
        };
        if !is_narrow(a) || !is_narrow(b) {
            return None;
        }
        let (a, b) = (self.extract(a, 0, bits), self.extract(b, 0, bits));
        Some(self.binary(if op == SLt && !signed { ULt } else { op }, a, b))
    }

    /// Compares a constant with each arm of a choice that has a constant arm.
    fn compare_arms(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        let is_constant = |t| self.as_constant(t).is_some();
        let (choice, other) = if is_constant(a) { (b, a) } else { (a, b) };
        let Node::Ite(c, x, y) = self.node(choice) else { return None };
        let is_small = self.tree_size(x).saturating_add(self.tree_size(y)) <= MAX_REWRITE_SIZE;
        if !(is_constant(other) && is_small && (is_constant(x) || is_constant(y))) {
            return None;
        }
        let [x, y] =
            [x, y].map(|arm| if choice == a { self.binary(op, arm, b) } else { self.binary(op, a, arm) });
        Some(self.ite(c, x, y))
    }

    fn equal_constant(&mut self, a: Term, k: u128) -> Option<Term> {
        let bits = self.bits(a);
        for signed in [false, true] {
            if let Some((x, factor)) = self.as_exact_multiple(a, signed) {
                let k = if signed { to_signed(bits, k) } else { k.try_into().ok()? };
                let quotient = (k / factor) as u128;
                return Some(if k % factor == 0 {
                    self.with_constant(Eq, x, quotient)
                } else {
                    self.truth(false)
                });
            }
        }
        let (x, value) = match self.node(a) {
            Node::Not(x) => (x, !k),
            Node::Binary(op @ (Add | Sub | Xor), x, y) => {
                match (op, self.as_constant(x), self.as_constant(y)) {
                    (Add, _, Some(j)) => (x, k.wrapping_sub(j)),
                    (Xor, _, Some(j)) => (x, k ^ j),
                    (Sub, Some(j), _) => (y, j.wrapping_sub(k)),
                    (Sub | Xor, ..) if k == 0 => return Some(self.eq(x, y)),
                    _ => return None,
                }
            }
            Node::Concat { high, low } if self.as_constant(high).is_some() => (low, k),
            Node::Concat { high, low } if self.as_constant(low).is_some() => (high, k >> self.bits(low)),
            _ => return None,
        };
        Some(self.with_constant(Eq, x, value))
    }

    fn equal_sums(&mut self, a: Term, b: Term) -> Option<Term> {
        let bits = self.bits(a);
        let sum = self.flatten(Sub, a, b);
        if sum.has_canceled {
            let (left, mut right): (Vec<_>, Vec<_>) =
                sum.parts.iter().partition(|p| to_signed(bits, p.1) > 0);
            right.iter_mut().for_each(|part: &mut (Term, u128)| part.1 = part.1.wrapping_neg() & mask(bits));
            let left = self.total(bits, &left, 0);
            let right = self.total(bits, &right, sum.constant.wrapping_neg());
            return Some(self.eq(left, right));
        }
        if let (Some((x, j)), Some((y, k))) = (self.split_constant(Add, a), self.split_constant(Add, b)) {
            let right = self.with_constant(Add, y, k.wrapping_sub(j));
            return Some(self.eq(x, right));
        }
        let (x, y) = [false, true].into_iter().find_map(|signed| self.without_common_factor(signed, a, b))?;
        Some(self.eq(x, y))
    }

    /// `t < k` if `is_upper`, else `k < t`. A term crosses the `<` only if nothing wraps.
    fn bound(&mut self, signed: bool, t: Term, k: u128, is_upper: bool) -> Option<Term> {
        let bits = self.bits(t);
        let limit = Domain::constant(bits, k);
        let k = limit.range(signed)?.0;
        // Below a small bound, a negative multiple is as far out of range as its negative factor.
        let multiple = self.as_exact_multiple(t, signed);
        let multiple =
            multiple.or_else(|| self.as_exact_multiple(t, true).filter(|_| limit.is_nonnegative()));
        let (x, k) = if let Some((x, factor)) = multiple {
            (x, k.div_euclid(factor) + i128::from(is_upper && k.rem_euclid(factor) != 0))
        } else {
            // Across a longer sum it would gain nothing, and the bound would no longer be the user's number.
            let is_simple = |part: &(Term, i128)| !matches!(self.node(part.0), Node::Binary(Add | Sub, ..));
            let (x, addend) = self.as_exact_offset(t, signed).filter(is_simple)?;
            (x, k.checked_sub(addend)?)
        };
        let (least, most) = limits(bits, signed);
        let k = (least..=most).contains(&k).then(|| self.constant(bits, k as u128))?;
        let less = BinaryOp::less(signed);
        Some(if is_upper { self.binary(less, x, k) } else { self.binary(less, k, x) })
    }

    fn less_sums(&mut self, signed: bool, a: Term, b: Term) -> Option<Term> {
        let (x, j) = self.as_exact_offset(a, signed).unwrap_or((a, 0));
        let (y, k) = self.as_exact_offset(b, signed).unwrap_or((b, 0));
        if x == y {
            return Some(self.truth(j < k));
        }
        let (x, y) =
            self.without_common_addend(signed, a, b).or_else(|| self.without_common_factor(signed, a, b))?;
        Some(self.binary(BinaryOp::less(signed), x, y))
    }

    /// The `x` and `k` of a `t` that is `x + k` without wrapping. `k` may be negative for an unsigned `x`.
    fn as_exact_offset(&self, t: Term, signed: bool) -> Option<(Term, i128)> {
        let (x, k) = self.split_constant(Add, t)?;
        let k = to_signed(self.bits(t), k);
        let ((low, high), (least, most)) = (self.domain(x).range(signed)?, limits(self.bits(t), signed));
        (low.checked_add(k)? >= least && high.checked_add(k)? <= most).then_some((x, k))
    }

    fn without_common_addend(&self, signed: bool, a: Term, b: Term) -> Option<(Term, Term)> {
        let (Node::Binary(Add, p, q), Node::Binary(Add, r, s)) = (self.node(a), self.node(b)) else {
            return None;
        };
        let pairings = [(p, r, q, s), (p, s, q, r), (q, r, p, s), (q, s, p, r)];
        let (.., x, y) = pairings.into_iter().find(|(left, right, ..)| left == right)?;
        (self.never_wraps(Add, p, q, signed) && self.never_wraps(Add, r, s, signed)).then_some((x, y))
    }

    fn without_common_factor(&self, signed: bool, a: Term, b: Term) -> Option<(Term, Term)> {
        let ((x, j), (y, k)) = (self.as_exact_multiple(a, signed)?, self.as_exact_multiple(b, signed)?);
        (j == k).then_some((x, y))
    }
}
