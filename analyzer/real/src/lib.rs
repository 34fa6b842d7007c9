//! Floating-point constants of every width, computed alike on any machine.

mod text;

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

pub use rustc_apfloat::Round;
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Status};

/// A number in the format that its width names: IEEE 754 at 32, 64 and 128 bits, and the x87's at 80.
/// It compares as in C, and an operator takes two of one width.
#[derive(Clone, Copy)]
pub struct Real {
    width: u32,
    bits: u128,
}

/// Evaluates `$body` with `$F` as the type of that width.
macro_rules! in_format {
    ($width:expr, $F:ident => $body:expr) => {
        in_format!($width, $F => $body; 32 Single, 64 Double, 80 X87DoubleExtended, 128 Quad)
    };
    ($width:expr, $F:ident => $body:expr; $($bits:literal $format:ty),*) => {
        match $width {
            $($bits => {
                type $F = $format;
                $body
            })*
            width => unreachable!("no float has {width} bits"),
        }
    };
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl $name for Real {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                debug_assert_eq!(self.width, other.width);
                in_format!(self.width, F => Self::of(self.get::<F>().$operation(other.get()).value))
            }
        }
    )*};
}

operators!(Add add add, Sub sub sub, Mul mul mul, Div div div, Rem rem c_fmod);

impl Real {
    /// More digits than can bear on rounding. Reading takes time by their square.
    const LONGEST_TEXT: usize = 20_000;

    /// The number with these bits.
    pub fn new(width: u32, bits: u128) -> Self {
        match X87DoubleExtended::from_bits(bits) {
            _ if width != 80 => Self { width, bits },
            // The x87 takes a pattern that lacks its leading one for a NaN.
            odd if odd.is_nan() && bits >> 63 & 1 == 0 => Self::of(X87DoubleExtended::NAN.copy_sign(odd)),
            number => Self::of(number),
        }
    }

    /// The nearest to a `double`.
    pub fn from_f64(width: u32, value: f64) -> Self {
        Self::new(64, value.to_bits().into()).resize(width)
    }

    /// The nearest to an integer, which is in two's complement if it is `signed`.
    pub fn from_integer(width: u32, value: u128, signed: bool) -> Self {
        in_format!(width, F => Self::of(if signed { F::from_i128(value as i128) } else { F::from_u128(value) }.value))
    }

    /// The nearest to a decimal or hexadecimal number with no suffix.
    pub fn parse(width: u32, text: &str) -> Option<Self> {
        match (width, text.parse::<f64>()) {
            // Rust's own is faster.
            (32, Ok(_)) => Some(Self::new(32, text.parse::<f32>().ok()?.to_bits().into())),
            (_, Ok(value)) if width == 64 || !text.contains(|it: char| it.is_ascii_digit()) => {
                Some(Self::from_f64(width, value))
            }
            _ if text.len() > Self::LONGEST_TEXT => None,
            _ => in_format!(width, F => text.parse::<F>().ok().map(Self::of)),
        }
    }

    /// The least positive number that has all its digits.
    pub fn least_normal(width: u32) -> Self {
        in_format!(width, F => Self::of(F::smallest_normalized()))
    }

    /// Of its value, without any padding.
    pub fn width(self) -> u32 {
        self.width
    }

    /// Zero above its width.
    pub fn bits(self) -> u128 {
        self.bits
    }

    /// The nearest of another width.
    pub fn resize(self, width: u32) -> Self {
        in_format!(self.width, F => in_format!(width, T => match self.get::<F>() {
            _ if width == self.width => self,
            nan if nan.is_nan() => Self::of(if nan.is_negative() { -T::NAN } else { T::NAN }),
            number => Self::of::<T>(number.convert(&mut false).value),
        }))
    }

    /// The nearest `double`.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.resize(64).bits as u64)
    }

    /// Its integer part in two's complement, or the nearest that a type holds, and whether that type holds it.
    pub fn to_integer(self, width: u32, signed: bool) -> (u128, bool) {
        let result = in_format!(self.width, F => match signed {
            true => self.get::<F>().to_i128(width as usize).map(|it| it as u128),
            false => self.get::<F>().to_u128(width as usize),
        });
        (result.value, !result.status.contains(Status::INVALID_OP))
    }

    /// A whole number.
    pub fn round(self, how: Round) -> Self {
        in_format!(self.width, F => Self::of(self.get::<F>().round_to_integral(how).value))
    }

    /// Times a power of two.
    pub fn scale(self, exponent: i32) -> Self {
        in_format!(self.width, F => Self::of(self.get::<F>().scalbn(exponent)))
    }

    /// A fraction from a half up to one, and the power of two that scales it back.
    pub fn split(self) -> (Self, i32) {
        let mut exponent = 0;
        let fraction = in_format!(self.width, F => Self::of(self.get::<F>().frexp(&mut exponent)));
        (fraction, if self.is_finite() { exponent } else { 0 })
    }

    /// With no sign.
    pub fn abs(self) -> Self {
        if self.is_negative() { -self } else { self }
    }

    /// Whether its sign is set, as that of a zero or a NaN may be.
    pub fn is_negative(self) -> bool {
        self.bits >> (self.width - 1) != 0
    }

    /// Of either sign.
    pub fn is_zero(self) -> bool {
        self.abs().bits == 0
    }

    /// Whether it is neither infinite nor a NaN.
    pub fn is_finite(self) -> bool {
        in_format!(self.width, F => self.get::<F>().is_finite())
    }

    /// Of any sign and payload.
    pub fn is_nan(self) -> bool {
        in_format!(self.width, F => self.get::<F>().is_nan())
    }

    fn of<F: Float>(value: F) -> Self {
        Self { width: F::BITS as u32, bits: value.to_bits() }
    }

    fn get<F: Float>(self) -> F {
        F::from_bits(self.bits)
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self { bits: self.bits ^ 1 << (self.width - 1), ..self }
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let width = self.width.max(other.width);
        in_format!(width, F => self.resize(width).get::<F>().partial_cmp(&other.resize(width).get()))
    }
}
