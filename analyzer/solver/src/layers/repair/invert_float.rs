//! Inverses of floating-point operators, as if on real numbers.

use super::Search;
use crate::term::{Step, decode_float, encode_float};
use crate::{FloatConversion, FloatOp};

const NOTABLE: [f64; 12] =
    [0.0, 1.0, -1.0, 2.0, 0.5, 10.0, -10.0, 1e-30, 1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

impl Search<'_> {
    pub(super) fn invert_float(&mut self, op: FloatOp, step: &Step, i: usize, target: u128) -> Option<u128> {
        let bits = self.steps[step.operand(i)].bits;
        let other = decode_float(bits, self.values[step.operand(1 - i)]);
        if op.is_predicate() {
            return self.beside(op, bits, other, (i == 0) == (target == 1), target == 1);
        }
        let wanted = decode_float(bits, target);
        let value = match (op, i) {
            (FloatOp::Mul, _) if step.operand(0) == step.operand(1) => wanted.sqrt(),
            (FloatOp::Add, _) => wanted - other,
            (FloatOp::Sub, 0) => wanted + other,
            (FloatOp::Sub, _) => other - wanted,
            (FloatOp::Mul, _) => wanted / other,
            (_, 0) => wanted * other,
            _ => other / wanted,
        };
        let is_rough = self.is_bold && self.below(3) == 0;
        (value.is_finite() || !wanted.is_finite())
            .then(|| encode_float(bits, value).wrapping_add(self.jitter(is_rough)))
    }

    pub(super) fn invert_conversion(
        &mut self,
        how: FloatConversion,
        from: u32,
        to: u32,
        target: u128,
    ) -> u128 {
        use FloatConversion::*;
        match how {
            FromSigned => ToSigned.apply(to, from, target).wrapping_add(self.jitter(self.is_bold)),
            FromUnsigned => ToUnsigned.apply(to, from, target).wrapping_add(self.jitter(self.is_bold)),
            ToSigned => FromSigned.apply(to, from, target),
            ToUnsigned => FromUnsigned.apply(to, from, target),
            Resize => Resize.apply(to, from, target).wrapping_add(self.jitter(self.is_bold)),
            Sqrt => FloatOp::Mul.apply(to, target, target),
        }
    }

    pub(super) fn any_float(&mut self, bits: u32) -> u128 {
        let value = match NOTABLE.get(self.below(3 * NOTABLE.len() as u128) as usize) {
            Some(&notable) => notable,
            None => (self.distance(16) as f64 - self.distance(12) as f64) / 4.0,
        };
        encode_float(bits, value)
    }

    /// A number on one side of `other`, or equal to it, for which the comparison is `holds`.
    fn beside(&mut self, op: FloatOp, bits: u32, other: f64, is_below: bool, holds: bool) -> Option<u128> {
        let may_equal = (op == FloatOp::Lt) != holds;
        if other.is_nan() {
            return None;
        }
        if may_equal && (op == FloatOp::Eq || self.is_bold && self.below(4) == 0) {
            return Some(encode_float(bits, other));
        }
        // A NaN makes every comparison false, but a test that reads as ordinary is better.
        if !holds && self.is_bold && self.below(32) == 0 {
            return Some(encode_float(bits, f64::NAN));
        }
        let scale = other.abs().clamp(1.0, f32::MAX.into());
        let distance = match if self.is_bold { self.below(4) } else { 0 } {
            0 => (scale / 1e6).floor().max(1.0),
            1 => scale * self.distance(10) as f64 / 8.0,
            2 => scale / 2f64.powi(self.below(24) as i32),
            _ if other == 0.0 => 1e-30,
            _ => {
                return Some(encode_float(bits, other).wrapping_add_signed(if is_below == (other > 0.0) {
                    -1
                } else {
                    1
                }));
            }
        };
        let edge = if other.is_finite() { other } else { 0.0 };
        Some(encode_float(bits, if is_below { edge - distance } else { edge + distance }))
    }
}
