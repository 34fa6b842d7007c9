//! Integer arithmetic on constants. A value is its bits, zero above the width of its type.

use std::cmp::Ordering;

use pathlens_ir::{BinaryOp, Scalar, ShiftOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntType {
    pub bits: u32,
    pub signed: bool,
}

/// A wrapped result, and whether C leaves the operation undefined.
pub(crate) struct Folded {
    pub value: u128,
    pub overflows: bool,
}

impl IntType {
    pub(crate) fn of(scalar: Scalar) -> Option<Self> {
        match scalar {
            Scalar::Int { bits, signed } => Some(Self { bits, signed }),
            _ => None,
        }
    }

    pub(crate) fn wrap(self, number: i128) -> u128 {
        number as u128 & (u128::MAX >> (128 - self.bits))
    }

    /// The number that these bits stand for. The upper half of `unsigned __int128` comes out negative.
    pub(crate) fn number(self, value: u128) -> i128 {
        let unused = if self.signed { 128 - self.bits } else { 0 };
        ((value << unused) as i128) >> unused
    }

    pub(crate) fn holds(self, number: i128) -> bool {
        self.number(self.wrap(number)) == number && (self.signed || number >= 0)
    }

    pub(crate) fn order(self, left: u128, right: u128) -> Ordering {
        if self.signed { self.number(left).cmp(&self.number(right)) } else { left.cmp(&right) }
    }

    /// `None` for a division by zero.
    pub(crate) fn binary(self, op: BinaryOp, left: u128, right: u128) -> Option<Folded> {
        let (a, b) = (self.number(left), self.number(right));
        let (number, overflows) = match op {
            BinaryOp::Add => a.overflowing_add(b),
            BinaryOp::Sub => a.overflowing_sub(b),
            BinaryOp::Mul => a.overflowing_mul(b),
            BinaryOp::Div | BinaryOp::Rem if right == 0 => return None,
            BinaryOp::Div if self.signed => a.overflowing_div(b),
            BinaryOp::Rem if self.signed => {
                (a.wrapping_rem(b), a.checked_div(b).is_none_or(|q| !self.holds(q)))
            }
            BinaryOp::Div => ((left / right) as i128, false),
            BinaryOp::Rem => ((left % right) as i128, false),
            BinaryOp::And => (a & b, false),
            BinaryOp::Or => (a | b, false),
            BinaryOp::Xor => (a ^ b, false),
        };
        Some(Folded {
            value: self.wrap(number),
            overflows: self.signed && (overflows || !self.holds(number)),
        })
    }

    /// `None` for an amount that is negative, or not less than the width.
    pub(crate) fn shift(self, op: ShiftOp, value: u128, amount: i128) -> Option<Folded> {
        let amount = u32::try_from(amount).ok().filter(|amount| *amount < self.bits)?;
        let number = self.number(value);
        Some(match op {
            ShiftOp::Left => {
                let value = self.wrap(number << amount);
                Folded {
                    value,
                    overflows: self.signed && (number < 0 || self.number(value) >> amount != number),
                }
            }
            ShiftOp::Right if self.signed => Folded { value: self.wrap(number >> amount), overflows: false },
            ShiftOp::Right => Folded { value: value >> amount, overflows: false },
        })
    }
}
