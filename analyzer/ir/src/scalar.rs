//! The types that code runs on.

/// The type of a register or an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// At most 128 bits.
    Int {
        /// The width.
        bits: u32,
        /// Whether it is read as two's complement.
        signed: bool,
    },
    /// A [`Real`](crate::Real). Its bytes in memory are those of its bits, without its type's padding.
    Float {
        /// 32, 64 or 128 for IEEE 754, and 80 for the x87.
        bits: u32,
    },
    /// An address, as wide as the target's.
    Pointer,
}

impl Scalar {
    /// What comparisons give and branches take.
    pub const TRUTH: Self = Self::Int { bits: 1, signed: false };

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int { signed: true, .. })
    }
}
