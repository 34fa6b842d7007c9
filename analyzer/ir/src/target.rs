//! The machine that the code is compiled for.

use crate::Scalar;

/// Type sizes, alignment, byte order and the sign of `char`. Bytes have eight bits.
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
    /// Whether MSVC's choices hold: an enum is always an `int`, and a bit-field does not align a union.
    pub is_msvc: bool,
    /// Whether the most significant byte of a number comes first.
    pub is_big_endian: bool,
    /// Whether each bit-field lies in a whole unit of its declared type, as on Windows.
    pub has_ms_layout: bool,
    /// The size of `wchar_t`.
    pub wchar_size: u64,
    /// The sign of `wchar_t`.
    pub wchar_is_signed: bool,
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
    /// The width of a `long double` that is larger than 8 bytes: 80, 128, or `None` in any other format.
    pub extended_bits: Option<u32>,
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
    pub const PRESETS: [&str; 11] = [
        "x86_64", "i386", "aarch64", "arm", "riscv32", "riscv64", "xtensa", "avr", "msp430", "win32", "win64",
    ];

    /// One of [`Self::PRESETS`], as another machine than this.
    pub fn preset(name: &str) -> Option<Self> {
        // The sizes of `int`, `long`, a pointer, `double` and `long double`, and the largest alignment.
        let ([int, long, pointer, double, long_double], most, char_is_signed) = match name {
            "x86_64" => ([4, 8, 8, 8, 16], 16, true),
            "i386" => ([4, 4, 4, 8, 12], 4, true),
            "aarch64" => ([4, 8, 8, 8, 16], 16, false),
            "arm" => ([4, 4, 4, 8, 8], 8, false),
            "riscv32" => ([4, 4, 4, 8, 16], 16, false),
            "riscv64" => ([4, 8, 8, 8, 16], 16, false),
            "xtensa" => ([4, 4, 4, 8, 8], 8, false),
            "win32" => ([4, 4, 4, 8, 8], 8, true),
            "win64" => ([4, 4, 8, 8, 8], 8, true),
            "avr" => ([2, 4, 2, 4, 4], 1, true),
            "msp430" => ([2, 4, 2, 8, 8], 2, true),
            _ => return None,
        };
        let layout = |size: u64| Layout { size, align: size.min(most) };
        let has_short_wchar = matches!(name, "xtensa" | "win32" | "win64");
        Some(Self {
            name: name.into(),
            is_host: false,
            char_is_signed,
            has_short_enums: false,
            is_msvc: name.starts_with("win"),
            is_big_endian: false,
            has_ms_layout: name.starts_with("win"),
            wchar_size: if has_short_wchar { 2 } else { int },
            wchar_is_signed: !has_short_wchar && !matches!(name, "arm" | "aarch64"),
            short: layout(2),
            int: layout(int),
            long: layout(long),
            long_long: layout(8),
            pointer: layout(pointer),
            float: layout(4),
            double: layout(double),
            long_double: layout(long_double),
            extended_bits: Some(if matches!(name, "x86_64" | "i386" | "win32" | "win64") { 80 } else { 128 }),
        })
    }

    /// The System V ABI for 64-bit x86, as this machine.
    pub fn x86_64() -> Self {
        Self { is_host: true, ..Self::preset("x86_64").expect("it is a preset") }
    }

    /// The width of a `long double`'s value, unless its format has no operations.
    pub fn long_double_bits(&self) -> Option<u32> {
        if self.long_double.size <= 8 { Some(self.long_double.bits()) } else { self.extended_bits }
    }

    /// Arm's ABIs let a bit-field with no name align its record.
    pub fn is_arm(&self) -> bool {
        matches!(&*self.name, "arm" | "aarch64")
    }

    /// The number that these bytes hold, as they lie in memory.
    pub fn number(&self, bytes: impl DoubleEndedIterator<Item = u8>) -> u128 {
        let append = |high: u128, byte: u8| high << 8 | u128::from(byte);
        if self.is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) }
    }

    /// The bytes of a number of `size` bytes, as they lie in memory.
    pub fn bytes(&self, number: u128, size: usize) -> impl Iterator<Item = u8> + use<> {
        let is_big_endian = self.is_big_endian;
        let place = move |at: usize| if is_big_endian { size - 1 - at } else { at };
        (0..size).map(move |at| number.checked_shr(8 * place(at) as u32).unwrap_or(0) as u8)
    }

    /// An integer as wide as a pointer: `ptrdiff_t` or `size_t`.
    pub fn pointer_sized(&self, signed: bool) -> Scalar {
        Scalar::Int { bits: self.pointer.bits(), signed }
    }

    /// What the `aligned` attribute gives with no argument.
    pub fn largest_alignment(&self) -> u64 {
        match &*self.name {
            "i386" | "xtensa" | "win32" => 16,
            "avr" | "msp430" => self.long.align,
            _ => self.long_double.align.max(2 * self.pointer.align),
        }
    }
}
