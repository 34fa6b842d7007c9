//! IEEE operations, on the bits of their operands. The solver has none for a wide float, whose operands are sampled.

use pathlens_ir::{BinaryOp, CompareOp, Real, Scalar};
use pathlens_solver::{BinaryOp as Op, FloatConversion, FloatOp, to_signed};

use super::samples::{sample, sample_real};
use crate::FaultKind;
use crate::faults::Check;
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator};

/// What is said to have been sampled.
const WIDE: &str = "long double";
const INTEGERS: [i128; 5] = [1, -1, 0, 10, 1000];

/// Whether floats of this width are too wide for the solver.
pub(crate) fn is_wide(width: u32) -> bool {
    width > 64
}

impl<'p> Machine<'p> {
    pub(super) fn float_binary(
        &mut self,
        state: &mut State<'p>,
        op: BinaryOp,
        width: u32,
        left: Bits,
        right: Bits,
    ) -> Flow<Bits> {
        let (op, apply): (_, fn(Real, Real) -> Real) = match op {
            BinaryOp::Add => (FloatOp::Add, |a, b| a + b),
            BinaryOp::Sub => (FloatOp::Sub, |a, b| a - b),
            BinaryOp::Mul => (FloatOp::Mul, |a, b| a * b),
            BinaryOp::Div => (FloatOp::Div, |a, b| a / b),
            _ => return Err(Halt::unsupported("an integer operation on floating-point values")),
        };
        if !is_wide(width) {
            return Ok(self.float(op, width, left, right));
        }
        let left = sample_real(self, state, WIDE, (left, width), &[])?;
        let right = sample_real(self, state, WIDE, (right, width), &[])?;
        Ok(self.real(apply(left, right)))
    }

    pub(crate) fn float_negate(&mut self, ty: Scalar, value: Bits) -> Bits {
        let width = self.width(ty);
        let sign = self.terms.number(width, 1 << (width - 1));
        self.terms.apply(Op::Xor, width, value, sign)
    }

    pub(crate) fn float_compare(
        &mut self,
        state: &mut State<'p>,
        op: CompareOp,
        width: u32,
        left: Bits,
        right: Bits,
    ) -> Flow<Bits> {
        let (order, left, right) = match op {
            CompareOp::Eq | CompareOp::Ne => (FloatOp::Eq, left, right),
            CompareOp::Lt => (FloatOp::Lt, left, right),
            CompareOp::Le => (FloatOp::Le, left, right),
            CompareOp::Gt => (FloatOp::Lt, right, left),
            CompareOp::Ge => (FloatOp::Le, right, left),
        };
        let truth = if is_wide(width) {
            // With the usual samples, these reach every side of a constant.
            let limit = [left, right].iter().find_map(|it| it.constant(&self.terms));
            let near = limit.map(|bits| Real::new(width, bits)).map_or(vec![], |it| vec![it, it + it]);
            let left = sample_real(self, state, WIDE, (left, width), &near)?;
            let right = sample_real(self, state, WIDE, (right, width), &near)?;
            Bits::Known(
                (order != FloatOp::Eq && left < right || order != FloatOp::Lt && left == right).into(),
            )
        } else {
            self.float(order, width, left, right)
        };
        Ok(if op == CompareOp::Ne { self.terms.negate(truth) } else { truth })
    }

    /// Whether a float is a NaN. The x87 takes a pattern that lacks its leading one for one too.
    pub fn is_nan(&mut self, width: u32, value: Bits) -> Bits {
        let magnitude = self.terms.slice(value, width, 0, width - 1);
        let infinity = self.terms.number(width - 1, Real::from_f64(width, f64::INFINITY).bits());
        let is_nan = self.terms.apply(Op::ULt, width - 1, infinity, magnitude);
        if width != 80 {
            return is_nan;
        }
        let (exponent, lead) = (self.terms.slice(value, 80, 64, 15), self.terms.slice(value, 80, 63, 1));
        let (needs_lead, lacks_lead) = (self.terms.is_nonzero(15, exponent), self.terms.negate(lead));
        let is_odd = self.terms.both(needs_lead, lacks_lead);
        self.terms.either(is_nan, is_odd)
    }

    pub(super) fn float_convert(
        &mut self,
        state: &mut State<'p>,
        value: Bits,
        from: Scalar,
        to: Scalar,
    ) -> Flow<Bits> {
        let how = match (from, to) {
            _ if from == to => return Ok(value),
            (Scalar::Float { bits }, _) | (_, Scalar::Float { bits }) if is_wide(bits) => {
                return self.wide_convert(state, value, from, to);
            }
            (Scalar::Float { .. }, Scalar::Float { .. }) => FloatConversion::Resize,
            (Scalar::Float { bits }, _) => {
                let fits = self.fits_integer(value, bits, to);
                self.require(state, Check::new(FaultKind::SignedOverflow, fits, Detail::None))?;
                if to.is_signed() { FloatConversion::ToSigned } else { FloatConversion::ToUnsigned }
            }
            _ if from.is_signed() => FloatConversion::FromSigned,
            _ => FloatConversion::FromUnsigned,
        };
        Ok(self.float_conversion(how, value, self.width(from), self.width(to)))
    }

    fn wide_convert(&mut self, state: &mut State<'p>, value: Bits, from: Scalar, to: Scalar) -> Flow<Bits> {
        let (width, to_width) = (self.width(from), self.width(to));
        if !matches!(from, Scalar::Float { .. }) {
            let integers = INTEGERS.iter().filter(|it| from.is_signed() || **it >= 0);
            let samples: Vec<_> = integers.map(|it| self.terms.number(width, *it as u128)).collect();
            let bits = sample(self, state, WIDE, value, width, &samples)?;
            let integer = if from.is_signed() { to_signed(width, bits) as u128 } else { bits };
            return Ok(self.real(Real::from_integer(to_width, integer, from.is_signed())));
        }
        let real = sample_real(self, state, WIDE, (value, width), &[])?;
        if let Scalar::Float { bits } = to {
            return Ok(self.real(real.resize(bits)));
        }
        let (integer, fits) = real.to_integer(to_width, to.is_signed());
        self.require(state, Check::new(FaultKind::SignedOverflow, Bits::Known(fits.into()), Detail::None))?;
        Ok(self.terms.number(to_width, integer))
    }

    pub(crate) fn real(&mut self, real: Real) -> Bits {
        self.terms.number(real.width(), real.bits())
    }

    pub(crate) fn float_conversion(&mut self, how: FloatConversion, value: Bits, from: u32, to: u32) -> Bits {
        let value = self.terms.lift(from, value);
        let converted = self.terms.float_convert(how, value, to);
        self.terms.lower(converted)
    }

    /// Whether a float's integer part is a value of `to`. Converting any other is undefined.
    fn fits_integer(&mut self, value: Bits, width: u32, to: Scalar) -> Bits {
        let above = 2f64.powi((self.width(to) - u32::from(to.is_signed())) as i32);
        let least = if to.is_signed() { -above } else { 0.0 };
        // Where one less than the least rounds to the least itself, no float lies between them.
        let is_above_previous = self.float(FloatOp::Lt, width, float_bits(width, least - 1.0), value);
        let is_least = self.float(FloatOp::Eq, width, float_bits(width, least), value);
        let is_high_enough = self.terms.either(is_above_previous, is_least);
        let is_low_enough = self.float(FloatOp::Lt, width, value, float_bits(width, above));
        self.terms.both(is_high_enough, is_low_enough)
    }

    fn float(&mut self, op: FloatOp, width: u32, left: Bits, right: Bits) -> Bits {
        let (left, right) = (self.terms.lift(width, left), self.terms.lift(width, right));
        let result = self.terms.float(op, left, right);
        self.terms.lower(result)
    }
}

/// Of a float that is not wide.
pub(crate) fn float_bits(width: u32, value: f64) -> Bits {
    Bits::Known(if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() })
}
