//! The machine that the code is compiled for.

/// Type sizes, alignment and the sign of `char`. Bytes have eight bits, least significant first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub name: String,
    pub char_is_signed: bool,
    pub short: Layout,
    pub int: Layout,
    pub long: Layout,
    pub long_long: Layout,
    pub pointer: Layout,
    pub float: Layout,
    pub double: Layout,
    pub long_double: Layout,
}

/// A size and an alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

impl Layout {
    /// A layout that is aligned to its own size.
    pub const fn natural(size: u64) -> Self {
        Self { size, align: size }
    }

    pub const fn bits(self) -> u32 {
        self.size as u32 * 8
    }
}

impl Target {
    /// The System V ABI for 64-bit x86.
    pub fn x86_64() -> Self {
        Self {
            name: "x86_64".into(),
            char_is_signed: true,
            short: Layout::natural(2),
            int: Layout::natural(4),
            long: Layout::natural(8),
            long_long: Layout::natural(8),
            pointer: Layout::natural(8),
            float: Layout::natural(4),
            double: Layout::natural(8),
            long_double: Layout::natural(16),
        }
    }
}
