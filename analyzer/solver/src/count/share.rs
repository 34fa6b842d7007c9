//! A fraction of all inputs, and how well it is known.

use std::iter::Sum;
use std::ops::{Add, Mul};

/// A fraction of all values of the variables. With neither flag it is exact, to a double's precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// From 0 to 1.
    pub fraction: f64,
    /// Whether sampling had a part in it.
    pub is_estimate: bool,
    /// Whether some of the inputs may have been left uncounted.
    pub is_lower_bound: bool,
}

impl Share {
    /// Exactly no input.
    pub const NONE: Self = Self::exact(0.0);
    /// Exactly every input.
    pub const ALL: Self = Self::exact(1.0);

    /// A fraction that is neither sampled nor cut short.
    pub const fn exact(fraction: f64) -> Self {
        Self { fraction, is_estimate: false, is_lower_bound: false }
    }

    /// The same, as a lower bound if inputs may be missing from it.
    pub fn at_least_if(self, is_cut: bool) -> Self {
        Self { is_lower_bound: self.is_lower_bound || is_cut, ..self }
    }

    /// Whether it is neither an estimate nor a lower bound.
    pub fn is_exact(self) -> bool {
        !self.is_estimate && !self.is_lower_bound
    }

    /// A fraction that is known not to be 0, even if it is too small for a double.
    pub(super) fn positive(fraction: f64) -> Self {
        let is_estimate = fraction < f64::MIN_POSITIVE;
        Self { is_estimate, ..Self::exact(fraction.max(f64::MIN_POSITIVE)) }
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        [&[self.is_estimate.into(), self.is_lower_bound.into()][..], &self.fraction.to_le_bytes()].concat()
    }

    /// `None` for bytes that are no share, as a damaged store may give.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let [estimate @ (0 | 1), lower_bound @ (0 | 1), number @ ..] = bytes else { return None };
        let fraction =
            Some(f64::from_le_bytes(number.try_into().ok()?)).filter(|it| (0.0..=1.0).contains(it))?;
        Some(Self { fraction, is_estimate: *estimate == 1, is_lower_bound: *lower_bound == 1 })
    }

    fn with_flags_of(self, other: Self) -> Self {
        Self { is_estimate: self.is_estimate || other.is_estimate, ..self.at_least_if(other.is_lower_bound) }
    }
}

/// For sets of inputs that do not overlap.
impl Add for Share {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { fraction: (self.fraction + other.fraction).min(1.0), ..self }.with_flags_of(other)
    }
}

/// For conditions with no variable in common.
impl Mul for Share {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self == Self::NONE || other == Self::NONE {
            return Self::NONE;
        }
        let is_positive = self.fraction > 0.0 && other.fraction > 0.0;
        let product = if is_positive { Self::positive(self.fraction * other.fraction) } else { Self::NONE };
        product.with_flags_of(self).with_flags_of(other)
    }
}

impl Sum for Share {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::NONE, Add::add)
    }
}
