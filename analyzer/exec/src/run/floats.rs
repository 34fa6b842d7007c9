//! IEEE operations, on the bits of their operands.

use pathlens_ir::{BinaryOp, CompareOp, Scalar};
use pathlens_solver::{FloatConversion, FloatOp};

use crate::FaultKind;
use crate::faults::Check;
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator};

impl<'p> Machine<'p> {
    pub(super) fn float_binary(&mut self, op: BinaryOp, width: u32, left: Bits, right: Bits) -> Flow<Bits> {
        let op = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            BinaryOp::Div => FloatOp::Div,
            _ => return Err(Halt::unsupported("an integer operation on floating-point values")),
        };
        Ok(self.float(op, width, left, right))
    }

    pub(crate) fn float_negate(&mut self, ty: Scalar, value: Bits) -> Bits {
        let width = self.width(ty);
        self.terms.apply(pathlens_solver::BinaryOp::Xor, width, value, Bits::Known(1 << (width - 1)))
    }

    pub(super) fn float_compare(&mut self, op: CompareOp, width: u32, left: Bits, right: Bits) -> Bits {
        match op {
            CompareOp::Eq => self.float(FloatOp::Eq, width, left, right),
            CompareOp::Ne => {
                let is_equal = self.float(FloatOp::Eq, width, left, right);
                self.terms.negate(is_equal)
            }
            CompareOp::Lt => self.float(FloatOp::Lt, width, left, right),
            CompareOp::Le => self.float(FloatOp::Le, width, left, right),
            CompareOp::Gt => self.float(FloatOp::Lt, width, right, left),
            CompareOp::Ge => self.float(FloatOp::Le, width, right, left),
        }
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

pub(crate) fn float_bits(width: u32, value: f64) -> Bits {
    Bits::Known(if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() })
}
