//! The machine that the code is compiled for.

/// Type sizes, alignment and the sign of `char`. Bytes have eight bits, least significant first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its architecture, such as `x86_64`.
    pub name: String,
    /// Whether code that is built for it runs on this machine.
    pub is_host: bool,
    /// The sign of plain `char`.
    pub char_is_signed: bool,
    /// Whether an enum takes the smallest type that holds it.
    pub has_short_enums: bool,
    /// That of `short`.
    pub short: Layout,
    /// That of `int`.
    pub int: Layout,
    /// That of `long`.
    pub long: Layout,
    /// That of `long long`.
    pub long_long: Layout,
    /// That of every pointer.
    pub pointer: Layout,
    /// That of `float`.
    pub float: Layout,
    /// That of `double`.
    pub double: Layout,
    /// That of `long double`.
    pub long_double: Layout,
}

/// A size and an alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// With any padding at the end.
    pub size: u64,
    /// A power of two.
    pub align: u64,
}

impl Layout {
    /// A layout that is aligned to its own size.
    pub const fn natural(size: u64) -> Self {
        Self { size, align: size }
    }

    /// The size of a scalar, in bits.
    pub const fn bits(self) -> u32 {
        self.size as u32 * 8
    }
}

impl Target {
    /// The names that [`Self::preset`] knows.
    pub const PRESETS: [&str; 7] = ["x86_64", "i386", "aarch64", "arm", "riscv32", "avr", "msp430"];

    /// One of [`Self::PRESETS`], as another machine than this.
    pub fn preset(name: &str) -> Option<Self> {
        // The sizes of `int`, `long`, a pointer, `double` and `long double`, and the largest alignment.
        let ([int, long, pointer, double, long_double], most, char_is_signed) = match name {
            "x86_64" => ([4, 8, 8, 8, 16], 16, true),
            "i386" => ([4, 4, 4, 8, 12], 4, true),
            "aarch64" => ([4, 8, 8, 8, 16], 16, false),
            "arm" => ([4, 4, 4, 8, 8], 8, false),
            "riscv32" => ([4, 4, 4, 8, 16], 16, false),
            "avr" => ([2, 4, 2, 4, 4], 1, true),
            "msp430" => ([2, 4, 2, 8, 8], 2, true),
            _ => return None,
        };
        let layout = |size: u64| Layout { size, align: size.min(most) };
        Some(Self {
            name: name.into(),
            is_host: false,
            char_is_signed,
            has_short_enums: false,
            short: layout(2),
            int: layout(int),
            long: layout(long),
            long_long: layout(8),
            pointer: layout(pointer),
            float: layout(4),
            double: layout(double),
            long_double: layout(long_double),
        })
    }

    /// Arm's ABIs have an unsigned `wchar_t`, and let a bit-field with no name align its record.
    pub fn is_arm(&self) -> bool {
        matches!(&*self.name, "arm" | "aarch64")
    }

    /// What the `aligned` attribute gives with no argument.
    pub fn largest_alignment(&self) -> u64 {
        match &*self.name {
            "i386" => 16,
            "avr" | "msp430" => self.long.align,
            _ => self.long_double.align.max(2 * self.pointer.align),
        }
    }

    /// The System V ABI for 64-bit x86.
    pub fn x86_64() -> Self {
        Self {
            name: "x86_64".into(),
            is_host: true,
            char_is_signed: true,
            has_short_enums: false,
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
