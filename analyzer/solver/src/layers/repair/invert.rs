//! A value for one operand that gives a wanted result while the others stay. A guess will do: it is checked.

use super::Search;
use crate::BinaryOp::{self, *};
use crate::domain::limits;
use crate::term::Step;
use crate::{Node, mask, to_signed};

impl Search<'_> {
    pub(super) fn invert(&mut self, step: &Step, i: usize, target: u128) -> Option<u128> {
        let value = |i| self.values[step.operand(i)];
        match step.node {
            Node::Constant(_) | Node::Variable(_) => None,
            Node::Not(_) => Some(!target),
            Node::ZeroExtend(_) | Node::SignExtend(_) => Some(target),
            Node::Extract { low, .. } => Some(value(0) & !(mask(step.bits) << low) | target << low),
            Node::Concat { low, .. } => Some(if i == 0 { target >> self.terms.bits(low) } else { target }),
            Node::Ite(..) if i == 0 => Some(!value(0)),
            Node::Ite(..) => (value(0) == u128::from(i == 1)).then_some(target),
            Node::Binary(op, ..) if op.is_predicate() => self.invert_predicate(op, step, i, target == 1),
            Node::Binary(op, ..) => self.invert_binary(op, step, i, target),
            Node::Float(op, ..) => self.invert_float(op, step, i, target),
            Node::FloatConvert(how, a) => {
                Some(self.invert_conversion(how, self.terms.bits(a), step.bits, target))
            }
        }
    }

    fn invert_predicate(&mut self, op: BinaryOp, step: &Step, i: usize, holds: bool) -> Option<u128> {
        let (place, other) = (step.operand(i), self.values[step.operand(1 - i)]);
        let (domain, bits) = (self.domain(place), self.steps[place].bits);
        if op == Eq {
            let neighbor =
                [other.wrapping_add(1), other.wrapping_sub(1)].into_iter().find(|&n| domain.contains(n));
            return if holds { Some(other) } else { neighbor.filter(|_| !self.is_bold) };
        }
        if op.checked().is_some() {
            let (least, most) = limits(bits, true);
            let gives = |&own: &u128| op.apply(bits, [own, other][i], [other, own][i]) == u128::from(holds);
            let ends = [domain.signed.1, domain.signed.0, most, least].map(|n| n as u128);
            return holds.then(|| ends.into_iter().find(gives))?;
        }
        let (signed, gap) = (op == SLt, i128::from(holds));
        let other = if signed { to_signed(bits, other) } else { other.try_into().ok()? };
        let (least, most) = domain.range(signed)?;
        let distance = if self.is_bold { self.distance(bits.min(126)) as i128 } else { 0 };
        let value = if (i == 0) == holds {
            let edge = other.checked_sub(gap)?.min(most);
            (edge >= least).then(|| edge.saturating_sub(distance).max(least))
        } else {
            let edge = other.checked_add(gap)?.max(least);
            (edge <= most).then(|| edge.saturating_add(distance).min(most))
        };
        value.map(|n| n as u128)
    }

    fn invert_binary(&mut self, op: BinaryOp, step: &Step, i: usize, target: u128) -> Option<u128> {
        let (bits, own, other) = (step.bits, self.values[step.operand(i)], self.values[step.operand(1 - i)]);
        match (op, i) {
            (Add, _) => Some(target.wrapping_sub(other)),
            (Sub, 0) => Some(target.wrapping_add(other)),
            (Sub, _) => Some(other.wrapping_sub(target)),
            (Xor, _) => Some(target ^ other),
            (And, _) => Some(own & !other | target),
            (Or, _) => Some((own | !other) & target),
            (Mul, _) if other == 0 => None,
            (Mul, _) if SRem.apply(bits, target, other) == 0 || self.below(2) == 0 => Some(
                SDiv.apply(bits, target, other)
                    .wrapping_add(self.jitter(SRem.apply(bits, target, other) != 0)),
            ),
            (Mul, _) => {
                let zeros = other.trailing_zeros();
                Some((target >> zeros).wrapping_mul(odd_inverse(other >> zeros)))
            }
            (UDiv | SDiv, 0) => Some(target.wrapping_mul(other).wrapping_add(self.jitter(self.is_bold))),
            (UDiv | SDiv, _) => Some(op.apply(bits, other, target)),
            (URem | SRem, 0) => {
                let base = if self.is_bold { self.any_value(step.operand(0)) } else { own };
                Some(base.wrapping_sub(op.apply(bits, base, other)).wrapping_add(target))
            }
            (URem | SRem, _) => Some(other.wrapping_sub(target)),
            (Shl, 0) => Some(own & !LShr.apply(bits, mask(bits), other) | LShr.apply(bits, target, other)),
            (_, 0) => Some(own & !Shl.apply(bits, mask(bits), other) | Shl.apply(bits, target, other)),
            _ => (0..bits.into()).find(|&amount| op.apply(bits, other, amount) == target),
        }
    }

    /// -1, 0 or 1 if `is_wanted`, and otherwise 0.
    pub(super) fn jitter(&mut self, is_wanted: bool) -> u128 {
        if is_wanted { self.below(3).wrapping_sub(1) } else { 0 }
    }
}

/// The inverse of an odd number modulo 2^128, by Newton's method.
fn odd_inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |inverse, _| inverse.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(inverse))))
}
