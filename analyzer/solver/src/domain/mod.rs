//! What is known of a value without solving: a signed range, an unsigned range and single bits.

mod backward;
mod forward;

use crate::{BinaryOp, mask, to_signed};

/// A set of values, never empty. Operations that could leave nothing return an `Option`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Domain {
    pub(crate) bits: u32,
    pub(crate) unsigned: (u128, u128),
    pub(crate) signed: (i128, i128),
    pub(crate) zeros: u128,
    pub(crate) ones: u128,
}

/// The least and the greatest number of a type. Unsigned 128-bit numbers stop at `i128::MAX`.
pub(crate) fn limits(bits: u32, signed: bool) -> (i128, i128) {
    let half = mask(bits - 1) as i128;
    if signed { (-half - 1, half) } else { (0, mask(bits.min(127)) as i128) }
}

impl Domain {
    pub(crate) fn full(bits: u32) -> Self {
        Self { bits, unsigned: (0, mask(bits)), signed: limits(bits, true), zeros: 0, ones: 0 }
    }

    pub(crate) fn constant(bits: u32, value: u128) -> Self {
        let signed = to_signed(bits, value);
        Self {
            bits,
            unsigned: (value, value),
            signed: (signed, signed),
            zeros: !value & mask(bits),
            ones: value,
        }
    }

    pub(crate) fn as_constant(&self) -> Option<u128> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0)
    }

    pub(crate) fn is_nonnegative(&self) -> bool {
        self.signed.0 >= 0
    }

    pub(crate) fn contains(&self, value: u128) -> bool {
        (self.unsigned.0..=self.unsigned.1).contains(&value)
            && (self.signed.0..=self.signed.1).contains(&to_signed(self.bits, value))
            && value & self.zeros == 0
            && !value & self.ones == 0
    }

    /// One of the two ranges, unless it exceeds `i128`.
    pub(crate) fn range(&self, signed: bool) -> Option<(i128, i128)> {
        if signed {
            return Some(self.signed);
        }
        Some((self.unsigned.0 as i128, self.unsigned.1.try_into().ok()?))
    }

    /// Whether every value survives being cut to `bits` bits and extended again.
    pub(crate) fn fits(&self, bits: u32, signed: bool) -> bool {
        self.range(signed).is_some_and(|range| is_within(range, limits(bits, signed)))
    }

    /// Whether a sum, difference or product is the same as on unbounded integers.
    pub(crate) fn never_wraps(op: BinaryOp, a: &Self, b: &Self, signed: bool) -> bool {
        unwrapped(op, a, b, signed).is_some_and(|range| is_within(range, limits(a.bits, signed)))
    }

    pub(crate) fn meet(&self, other: &Self) -> Option<Self> {
        let met = Self {
            bits: self.bits,
            unsigned: overlap(self.unsigned, other.unsigned),
            signed: overlap(self.signed, other.signed),
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
        };
        if met == *self { Some(met) } else { met.tightened() }
    }

    fn join(&self, other: &Self) -> Self {
        Self {
            bits: self.bits,
            unsigned: hull(self.unsigned, other.unsigned),
            signed: hull(self.signed, other.signed),
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    /// Keeps the values that the integers from `low` to `high` wrap to. The result is not tightened.
    fn wrapped(mut self, (low, high): (i128, i128)) -> Self {
        let all = mask(self.bits);
        if high.abs_diff(low) <= all {
            let (low, high) = (low as u128 & all, high as u128 & all);
            if low <= high {
                self.unsigned = overlap(self.unsigned, (low, high));
            }
            let (low, high) = (to_signed(self.bits, low), to_signed(self.bits, high));
            if low <= high {
                self.signed = overlap(self.signed, (low, high));
            }
        }
        self
    }

    /// Lets each of the three views narrow the others.
    fn tightened(mut self) -> Option<Self> {
        let (all, positive) = (mask(self.bits), mask(self.bits - 1));
        let (low, high) = self.signed;
        let half = |sign: u128, range: (u128, u128)| {
            let by_bits = (self.ones | sign, !self.zeros & (positive | sign));
            Some(overlap(overlap(self.unsigned, by_bits), range)).filter(|(low, high)| low <= high)
        };
        let upper = (high >= 0).then(|| half(0, (low.max(0) as u128, high as u128))).flatten();
        let lower = (low < 0).then(|| half(positive + 1, (low as u128 & all, high.min(-1) as u128 & all)));
        let lower = lower.flatten();
        let (first, last) = (upper.or(lower)?, lower.or(upper)?);
        self.unsigned = (first.0, last.1);
        self.signed = (to_signed(self.bits, last.0), to_signed(self.bits, first.1));
        let shared = all & !mask(128 - (first.0 ^ last.1).leading_zeros());
        self.ones |= first.0 & shared;
        self.zeros |= !first.0 & shared;
        (self.zeros & self.ones == 0).then_some(self)
    }
}

/// The range of a sum, difference or product on unbounded integers.
fn unwrapped(op: BinaryOp, a: &Domain, b: &Domain, signed: bool) -> Option<(i128, i128)> {
    let (a, b) = (a.range(signed)?, b.range(signed)?);
    match op {
        BinaryOp::Add => Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?)),
        BinaryOp::Sub => Some((a.0.checked_sub(b.1)?, a.1.checked_sub(b.0)?)),
        BinaryOp::Mul => corners(a, b, i128::checked_mul),
        _ => None,
    }
}

/// The range of a function that is monotonic in each argument.
fn corners(a: (i128, i128), b: (i128, i128), f: fn(i128, i128) -> Option<i128>) -> Option<(i128, i128)> {
    let [p, q, r, s] = [f(a.0, b.0)?, f(a.0, b.1)?, f(a.1, b.0)?, f(a.1, b.1)?];
    Some((p.min(q).min(r).min(s), p.max(q).max(r).max(s)))
}

pub(crate) fn overlap<T: Ord>(a: (T, T), b: (T, T)) -> (T, T) {
    (a.0.max(b.0), a.1.min(b.1))
}

fn hull<T: Ord>(a: (T, T), b: (T, T)) -> (T, T) {
    (a.0.min(b.0), a.1.max(b.1))
}

pub(crate) fn is_within(inner: (i128, i128), outer: (i128, i128)) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}
