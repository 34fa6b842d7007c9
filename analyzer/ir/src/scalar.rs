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
    /// IEEE 754 binary32 or binary64.
    Float {
        /// 32 or 64.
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
