//! From what the operands can be to what the result can be.

use super::{Domain, corners, hull, is_within, limits, overlap, unwrapped};
use crate::{BinaryOp, Node, mask};

impl Domain {
    /// What `node` can be, given the domain of each operand by its position.
    pub(crate) fn of_node<'a>(node: Node, bits: u32, operand: impl Fn(usize) -> Option<&'a Self>) -> Self {
        let known = || match node {
            Node::Constant(value) => Some(Self::constant(bits, value)),
            Node::Variable(_) | Node::Float(..) | Node::FloatConvert(..) => None,
            Node::Not(_) => Some(operand(0)?.complement()),
            Node::Binary(op, ..) => Self::binary(op, operand(0)?, operand(1)?),
            Node::ZeroExtend(_) => operand(0)?.extend(bits, false),
            Node::SignExtend(_) => operand(0)?.extend(bits, true),
            Node::Extract { low, .. } => operand(0)?.extract(low, bits),
            Node::Concat { .. } => Self::concat(operand(0)?, operand(1)?),
            Node::Ite(..) => match operand(0)?.as_constant() {
                Some(holds) => operand(if holds == 1 { 1 } else { 2 }).copied(),
                None => Some(operand(1)?.join(operand(2)?)),
            },
        };
        known().unwrap_or_else(|| Self::full(bits))
    }

    /// `None` if nothing is known.
    pub(crate) fn binary(op: BinaryOp, a: &Self, b: &Self) -> Option<Self> {
        use BinaryOp::*;
        if let (Some(x), Some(y)) = (a.as_constant(), b.as_constant()) {
            return Some(Self::constant(if op.is_predicate() { 1 } else { a.bits }, op.apply(a.bits, x, y)));
        }
        match op {
            Add | Sub | Mul => arithmetic(op, a, b).tightened(),
            UDiv | SDiv | URem | SRem => division(op, a, b)?.tightened(),
            And | Or | Xor => bitwise(op, a, b).tightened(),
            Shl | LShr | AShr => shift(op, a, b)?.tightened(),
            _ => decide(op, a, b).map(|holds| Self::constant(1, holds.into())),
        }
    }

    pub(super) fn complement(&self) -> Self {
        let all = mask(self.bits);
        Self {
            bits: self.bits,
            unsigned: (all - self.unsigned.1, all - self.unsigned.0),
            signed: (!self.signed.1, !self.signed.0),
            zeros: self.ones,
            ones: self.zeros,
        }
    }

    fn extend(&self, bits: u32, signed: bool) -> Option<Self> {
        Self { zeros: self.zeros, ones: self.ones, ..Self::full(bits) }
            .wrapped(self.range(signed)?)
            .tightened()
    }

    pub(super) fn extract(&self, low: u32, bits: u32) -> Option<Self> {
        let (zeros, ones) = ((self.zeros >> low) & mask(bits), (self.ones >> low) & mask(bits));
        let ranges = [true, false].into_iter().filter_map(|signed| self.range(signed));
        let known = Self { zeros, ones, ..Self::full(bits) };
        ranges.fold(known, |known, range| known.wrapped((range.0 >> low, range.1 >> low))).tightened()
    }

    fn concat(high: &Self, low: &Self) -> Option<Self> {
        let joined = |h: u128, l: u128| h << low.bits | l;
        Self {
            unsigned: (joined(high.unsigned.0, low.unsigned.0), joined(high.unsigned.1, low.unsigned.1)),
            zeros: joined(high.zeros, low.zeros),
            ones: joined(high.ones, low.ones),
            ..Self::full(high.bits + low.bits)
        }
        .tightened()
    }
}

fn arithmetic(op: BinaryOp, a: &Domain, b: &Domain) -> Domain {
    let mut known_bits = ((a.zeros | a.ones) & (b.zeros | b.ones)).trailing_ones();
    if op == BinaryOp::Mul {
        known_bits = known_bits.max(a.zeros.trailing_ones() + b.zeros.trailing_ones());
    }
    let (known, low) = (mask(known_bits.min(a.bits)), op.apply(a.bits, a.ones, b.ones));
    let result = Domain { zeros: !low & known, ones: low & known, ..Domain::full(a.bits) };
    [true, false].into_iter().filter_map(|signed| unwrapped(op, a, b, signed)).fold(result, Domain::wrapped)
}

fn division(op: BinaryOp, a: &Domain, b: &Domain) -> Option<Domain> {
    let full = Domain::full(a.bits);
    let (x, y) = (a.unsigned, b.unsigned);
    let around_zero = hull(a.signed, (0, 0));
    Some(match op {
        BinaryOp::UDiv => Domain { unsigned: (x.0.checked_div(y.1)?, x.1.checked_div(y.0)?), ..full },
        BinaryOp::URem => Domain { unsigned: (0, if y.0 > 0 { x.1.min(y.1 - 1) } else { x.1 }), ..full },
        BinaryOp::SDiv if b.signed.0 > 0 || b.signed.1 < 0 => {
            full.wrapped(corners(a.signed, b.signed, i128::checked_div)?)
        }
        BinaryOp::SDiv => {
            let most = a.signed.0.checked_abs()?.max(a.signed.1.abs()).max(1);
            full.wrapped((-most, most))
        }
        _ if y.0 > 0 => {
            let most = (b.signed.0.unsigned_abs().max(b.signed.1.unsigned_abs()).checked_sub(1)?) as i128;
            full.wrapped(overlap(around_zero, (-most, most)))
        }
        _ => full.wrapped(around_zero),
    })
}

fn bitwise(op: BinaryOp, a: &Domain, b: &Domain) -> Domain {
    let mut result = Domain::full(a.bits);
    match op {
        BinaryOp::And => {
            (result.zeros, result.ones) = (a.zeros | b.zeros, a.ones & b.ones);
            result.unsigned.1 = a.unsigned.1.min(b.unsigned.1);
        }
        BinaryOp::Or => {
            (result.zeros, result.ones) = (a.zeros & b.zeros, a.ones | b.ones);
            result.unsigned = (a.unsigned.0.max(b.unsigned.0), a.unsigned.1.saturating_add(b.unsigned.1));
        }
        _ => {
            result.zeros = a.zeros & b.zeros | a.ones & b.ones;
            result.ones = a.zeros & b.ones | a.ones & b.zeros;
        }
    }
    // Operands that are sign extensions of something narrower give a result that is one too.
    let (low, high) = hull(a.signed, b.signed);
    result.signed = limits(129 - (!low).max(high).leading_zeros(), true);
    result
}

fn shift(op: BinaryOp, a: &Domain, by: &Domain) -> Option<Domain> {
    let (bits, all) = (a.bits, mask(a.bits));
    let [least, most] = [by.unsigned.0, by.unsigned.1].map(|n| n.min(bits.into()));
    let mut result = Domain::full(bits);
    if least == most {
        (result.zeros, result.ones) = (op.apply(bits, a.zeros, least), op.apply(bits, a.ones, least));
    }
    match op {
        BinaryOp::Shl => {
            result.zeros |= all & mask((a.zeros.trailing_ones() + least as u32).min(bits));
            let factors = (most < 127).then(|| (1 << least, 1 << most));
            let products = [true, false].map(|signed| corners(a.range(signed)?, factors?, i128::checked_mul));
            result = products.into_iter().flatten().fold(result, Domain::wrapped);
        }
        BinaryOp::LShr => {
            result.unsigned = (op.apply(bits, a.unsigned.0, most), op.apply(bits, a.unsigned.1, least));
        }
        _ => result.signed = corners(a.signed, (least as i128, most as i128), |x, n| Some(x >> n.min(127)))?,
    }
    Some(result)
}

fn decide(op: BinaryOp, a: &Domain, b: &Domain) -> Option<bool> {
    fn less<T: Ord>(a: (T, T), b: (T, T)) -> Option<bool> {
        if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
    }
    match op {
        BinaryOp::Eq => a.meet(b).is_none().then_some(false),
        BinaryOp::ULt => less(a.unsigned, b.unsigned),
        BinaryOp::SLt => less(a.signed, b.signed),
        _ => {
            let (exact, allowed) = (unwrapped(op.checked()?, a, b, true)?, limits(a.bits, true));
            let (low, high) = overlap(exact, allowed);
            if low > high { Some(true) } else { is_within(exact, allowed).then_some(false) }
        }
    }
}
