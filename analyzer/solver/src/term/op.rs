//! The operators, and what they give on constants.

use serde::{Deserialize, Serialize};

/// The low `bits` bits, set.
#[inline]
pub fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// The low `bits` bits of `value`, read as two's complement.
#[inline]
pub fn to_signed(bits: u32, value: u128) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

/// `value` as a whole number. An unsigned one must have fewer than 128 bits.
#[inline]
pub(crate) fn to_integer(bits: u32, value: u128, signed: bool) -> i128 {
    if signed { to_signed(bits, value) } else { value as i128 }
}

/// An operator on two terms of one width, as SMT-LIB defines it. From `Eq` on, the result has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    /// The sum, which wraps.
    Add,
    /// The difference, which wraps.
    Sub,
    /// The product, which wraps.
    Mul,
    /// The unsigned quotient. Dividing by 0 sets every bit.
    UDiv,
    /// The signed quotient, rounded toward zero.
    SDiv,
    /// The unsigned remainder. Dividing by 0 leaves the dividend.
    URem,
    /// The signed remainder, which has the dividend's sign.
    SRem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// A shift to the left. One by the width or more gives 0.
    Shl,
    /// A shift to the right that brings in zeros.
    LShr,
    /// A shift to the right that brings in the sign.
    AShr,
    /// `a == b`.
    Eq,
    /// `a < b`, unsigned.
    ULt,
    /// `a <= b`, unsigned.
    ULe,
    /// `a < b`, signed.
    SLt,
    /// `a <= b`, signed.
    SLe,
    /// Whether the signed sum does not fit the width.
    SAddOverflows,
    /// Whether the signed difference does not fit the width.
    SSubOverflows,
    /// Whether the signed product does not fit the width.
    SMulOverflows,
}

/// An operator on the IEEE bits of 32- or 64-bit terms. It rounds to nearest even, and has one NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOp {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`.
    Div,
    /// `a == b`: true of the two zeros, and false of NaN.
    Eq,
    /// `a < b`, which is false of NaN.
    Lt,
    /// `a <= b`, which is false of NaN.
    Le,
}

/// An operator with one operand. `ToSigned` and `ToUnsigned` truncate, and give 0 out of range or for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatConversion {
    /// From a signed integer to the nearest float.
    FromSigned,
    /// From an unsigned integer to the nearest float.
    FromUnsigned,
    /// From a float to a signed integer.
    ToSigned,
    /// From a float to an unsigned integer.
    ToUnsigned,
    /// From a float to one of the other width.
    Resize,
    /// The square root, in the same width.
    Sqrt,
}

impl BinaryOp {
    /// The result for operands of `bits` bits.
    #[inline]
    pub fn apply(self, bits: u32, a: u128, b: u128) -> u128 {
        let all = mask(bits);
        let (a, b) = (a & all, b & all);
        let (x, y) = (to_signed(bits, a), to_signed(bits, b));
        let overflows = |exact: Option<i128>| exact.is_none_or(|v| to_signed(bits, v as u128) != v).into();
        all & match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UDiv => a.checked_div(b).unwrap_or(all),
            Self::SDiv if b == 0 && x < 0 => 1,
            Self::SDiv if b == 0 => all,
            Self::SDiv => x.wrapping_div(y) as u128,
            Self::URem => a.checked_rem(b).unwrap_or(a),
            Self::SRem if b == 0 => a,
            Self::SRem => x.wrapping_rem(y) as u128,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl | Self::LShr if b >= bits.into() => 0,
            Self::Shl => a << b,
            Self::LShr => a >> b,
            Self::AShr => (x >> b.min(127)) as u128,
            Self::Eq => (a == b).into(),
            Self::ULt => (a < b).into(),
            Self::ULe => (a <= b).into(),
            Self::SLt => (x < y).into(),
            Self::SLe => (x <= y).into(),
            Self::SAddOverflows => overflows(x.checked_add(y)),
            Self::SSubOverflows => overflows(x.checked_sub(y)),
            Self::SMulOverflows => overflows(x.checked_mul(y)),
        }
    }

    /// Whether the result has one bit, whatever the operands have.
    pub fn is_predicate(self) -> bool {
        self as u8 >= Self::Eq as u8
    }

    pub(crate) fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | Eq | SAddOverflows | SMulOverflows)
    }

    /// The operation that an overflow check is about.
    pub(crate) fn checked(self) -> Option<Self> {
        match self {
            Self::SAddOverflows => Some(Self::Add),
            Self::SSubOverflows => Some(Self::Sub),
            Self::SMulOverflows => Some(Self::Mul),
            _ => None,
        }
    }

    pub(crate) fn less(signed: bool) -> Self {
        if signed { Self::SLt } else { Self::ULt }
    }
}

impl FloatOp {
    /// The result for operands of `bits` bits.
    pub fn apply(self, bits: u32, a: u128, b: u128) -> u128 {
        // A double has over twice the digits of a float, so rounding twice changes nothing.
        let (a, b) = (decode_float(bits, a), decode_float(bits, b));
        match self {
            Self::Add => encode_float(bits, a + b),
            Self::Sub => encode_float(bits, a - b),
            Self::Mul => encode_float(bits, a * b),
            Self::Div => encode_float(bits, a / b),
            Self::Eq => (a == b).into(),
            Self::Lt => (a < b).into(),
            Self::Le => (a <= b).into(),
        }
    }

    /// Whether the result has one bit.
    pub fn is_predicate(self) -> bool {
        matches!(self, Self::Eq | Self::Lt | Self::Le)
    }
}

impl FloatConversion {
    /// The result, of `to` bits, for an operand of `from` bits.
    pub fn apply(self, from: u32, to: u32, a: u128) -> u128 {
        let a = a & mask(from);
        match self {
            Self::FromSigned if to == 32 => (to_signed(from, a) as f32).to_bits().into(),
            Self::FromSigned => (to_signed(from, a) as f64).to_bits().into(),
            Self::FromUnsigned if to == 32 => (a as f32).to_bits().into(),
            Self::FromUnsigned => (a as f64).to_bits().into(),
            Self::ToSigned | Self::ToUnsigned => {
                let whole = decode_float(from, a).trunc();
                match self.integer_range(to).contains(&whole) {
                    true if whole < 0.0 => whole as i128 as u128 & mask(to),
                    true => whole as u128,
                    false => 0,
                }
            }
            Self::Resize => encode_float(to, decode_float(from, a)),
            Self::Sqrt => encode_float(to, decode_float(from, a).sqrt()),
        }
    }

    /// The whole numbers that a conversion to an integer of `bits` bits keeps.
    pub(crate) fn integer_range(self, bits: u32) -> std::ops::Range<f64> {
        let half = (1u128 << (bits - 1)) as f64;
        if self == Self::ToSigned { -half..half } else { 0.0..2.0 * half }
    }

    pub(crate) fn reads_float(self) -> bool {
        !matches!(self, Self::FromSigned | Self::FromUnsigned)
    }
}

pub(crate) fn decode_float(bits: u32, value: u128) -> f64 {
    if bits == 32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value as u64) }
}

pub(crate) fn encode_float(bits: u32, value: f64) -> u128 {
    match (bits, value.is_nan()) {
        (32, true) => 0x7fc0_0000,
        (32, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7ff8_0000_0000_0000,
        (_, false) => value.to_bits().into(),
    }
}
