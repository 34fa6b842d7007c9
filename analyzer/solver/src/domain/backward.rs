//! From what the result must be to what an operand must be.

use super::{Domain, limits, overlap};
use crate::{BinaryOp, Node, mask, to_signed};

impl Domain {
    /// Narrows operand `i` of `node`, given that the result lies in `self`. `None` if it cannot.
    pub(crate) fn narrow_operand(&self, node: Node, i: usize, operands: &[Self]) -> Option<Self> {
        let own = &operands[i];
        let full = Self::full(own.bits);
        let required = match node {
            Node::Not(_) => self.complement(),
            Node::Binary(op, ..) if op.is_predicate() => match self.as_constant() {
                Some(holds) => compared(op, holds == 1, i == 0, own, &operands[1 - i])?,
                None => full,
            },
            Node::Binary(op, ..) => self.inverted(op, i == 0, own, &operands[1 - i]).unwrap_or(full),
            Node::ZeroExtend(_) | Node::SignExtend(_) => self.extract(0, own.bits)?,
            Node::Extract { low, .. } => Self { zeros: self.zeros << low, ones: self.ones << low, ..full },
            Node::Concat { .. } => self.extract(if i == 0 { operands[1].bits } else { 0 }, own.bits)?,
            Node::Ite(..) if i == 0 => {
                let possible = |arm: usize| self.meet(&operands[arm]).is_some();
                Self { unsigned: ((!possible(2)).into(), possible(1).into()), ..full }
            }
            Node::Ite(..) if operands[0].as_constant() == Some((i == 1).into()) => *self,
            _ => full,
        };
        own.meet(&required)
    }

    /// `None` if nothing follows.
    fn inverted(&self, op: BinaryOp, is_left: bool, own: &Self, other: &Self) -> Option<Self> {
        use BinaryOp::*;
        let (full, all) = (Self::full(self.bits), mask(self.bits));
        let amount = other.as_constant().filter(|&n| is_left && n < self.bits.into());
        match op {
            Add => Self::binary(Sub, self, other),
            Sub if is_left => Self::binary(Add, self, other),
            Sub => Self::binary(Sub, other, self),
            Xor => Self::binary(Xor, self, other),
            And => Some(Self { ones: self.ones, zeros: self.zeros & other.ones, ..full }),
            Or => Some(Self { zeros: self.zeros, ones: self.ones & other.zeros, ..full }),
            Mul => {
                let factor = Some(to_signed(self.bits, other.as_constant()?)).filter(|&k| k > 0)?;
                let signed = [true, false].into_iter().find(|&s| Self::never_wraps(Mul, own, other, s))?;
                let (low, high) = self.range(signed)?;
                let least = low.div_euclid(factor) + i128::from(low.rem_euclid(factor) != 0);
                Some(full.between(signed, least, high.div_euclid(factor)))
            }
            Shl => amount.map(|n| Self { zeros: self.zeros >> n, ones: self.ones >> n, ..full }),
            LShr | AShr => {
                let (n, signed) = (amount.filter(|&n| n < 127)?, op == AShr);
                let (low, high) = self.range(signed)?;
                let known = Self { zeros: (self.zeros << n) & all, ones: (self.ones << n) & all, ..full };
                Some(known.between(
                    signed,
                    low.checked_mul(1 << n)?,
                    high.checked_mul(1 << n)? | ((1 << n) - 1),
                ))
            }
            UDiv | SDiv if is_left => {
                let divisor = Some(to_signed(self.bits, other.as_constant()?)).filter(|&k| k > 0)?;
                let (low, high) = self.range(op == SDiv)?;
                let least = low.checked_mul(divisor)?.checked_sub(if low > 0 { 0 } else { divisor - 1 })?;
                let most = high.checked_mul(divisor)?.checked_add(if high < 0 { 0 } else { divisor - 1 })?;
                Some(full.between(op == SDiv, least, most))
            }
            _ => None,
        }
    }

    /// Keeps the values from `low` to `high`. The result is not tightened, and may be empty.
    fn between(mut self, signed: bool, low: i128, high: i128) -> Self {
        if signed {
            self.signed = overlap(self.signed, (low, high));
        } else {
            self.unsigned = overlap(self.unsigned, (low.max(0) as u128, high.max(0) as u128));
        }
        self
    }
}

/// What a comparison with a known outcome requires of one side. `None` if it is impossible.
fn compared(op: BinaryOp, holds: bool, is_left: bool, own: &Domain, other: &Domain) -> Option<Domain> {
    let mut required = Domain::full(own.bits);
    let (least, most) = limits(own.bits, true);
    let (is_lower, gap) = (is_left == holds, u8::from(holds));
    match op {
        BinaryOp::Eq if holds => return Some(*other),
        BinaryOp::Eq => return other.as_constant().map_or(Some(required), |value| without(*own, value)),
        BinaryOp::ULt if is_lower => required.unsigned.1 = other.unsigned.1.checked_sub(gap.into())?,
        BinaryOp::ULt => required.unsigned.0 = other.unsigned.0.checked_add(gap.into())?,
        BinaryOp::SLt if is_lower => required.signed.1 = other.signed.1.checked_sub(gap.into())?,
        BinaryOp::SLt => required.signed.0 = other.signed.0.checked_add(gap.into())?,
        BinaryOp::SAddOverflows if !holds => {
            required.signed = (least.saturating_sub(other.signed.1), most.saturating_sub(other.signed.0));
        }
        BinaryOp::SSubOverflows if !holds && is_left => {
            required.signed = (least.saturating_add(other.signed.0), most.saturating_add(other.signed.1));
        }
        BinaryOp::SSubOverflows if !holds => {
            required.signed = (other.signed.0.saturating_sub(most), other.signed.1.saturating_sub(least));
        }
        BinaryOp::SMulOverflows if !holds && other.signed.0 > 0 => {
            required.signed = (least / other.signed.0, most / other.signed.0);
        }
        _ => {}
    }
    Some(required)
}

/// Removes `value` if it is at an end of a range.
fn without(mut domain: Domain, value: u128) -> Option<Domain> {
    let signed = to_signed(domain.bits, value);
    domain.unsigned.0 = domain.unsigned.0.checked_add((domain.unsigned.0 == value).into())?;
    domain.unsigned.1 = domain.unsigned.1.checked_sub((domain.unsigned.1 == value).into())?;
    domain.signed.0 = domain.signed.0.checked_add((domain.signed.0 == signed).into())?;
    domain.signed.1 = domain.signed.1.checked_sub((domain.signed.1 == signed).into())?;
    Some(domain)
}
