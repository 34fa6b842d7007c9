//! The predefined macros and standard headers for a machine with no compiler.

use std::fmt::Display;
use std::path::Path;

use pathlens_ir::{Layout, Target};

use super::{Family, Platform, System, Toolchain};

/// The folder that the headers appear to be in.
pub(super) const FOLDER: &str = "<built-in>";

macro_rules! headers {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../include/", $name)))),*]
    };
}

const HEADERS: &[(&str, &str)] = headers!(
    "assert.h" "ctype.h" "errno.h" "float.h" "inttypes.h" "iso646.h" "limits.h" "math.h" "setjmp.h" "signal.h"
    "stdalign.h" "stdarg.h" "stdbool.h" "stddef.h" "stdint.h" "stdio.h" "stdlib.h" "stdnoreturn.h" "string.h"
    "time.h" "wchar.h"
);

/// The macros that are the same for every target.
const COMMON: &str = include_str!("../../include/predefined.h");

pub(super) fn header(name: &Path) -> Option<&'static str> {
    // With this, the headers of a 64-bit glibc serve for `-m32`. It lists functions that always fail.
    if name.as_os_str() == "gnu/stubs-32.h" {
        return Some("");
    }
    HEADERS.iter().find(|(known, _)| name.as_os_str() == *known).map(|(_, text)| *text)
}

pub(super) fn toolchain(target: Target, platform: &Platform) -> Toolchain {
    let predefined = predefined(&target, platform);
    let mut toolchain = Toolchain { target, include_dirs: vec![FOLDER.into()], predefined, refused: vec![] };
    let [little, big] = match &*toolchain.target.name {
        "arm" => ["__ARMEL__", "__ARMEB__ __ARM_BIG_ENDIAN"],
        "aarch64" => ["__AARCH64EL__", "__AARCH64EB__ __ARM_BIG_ENDIAN"],
        "xtensa" => ["__XTENSA_EL__", "__XTENSA_EB__"],
        _ => ["", ""],
    };
    toolchain.set_all(if toolchain.target.is_big_endian { big } else { little });
    toolchain.set_all(match &*toolchain.target.name {
        "x86_64" => "__x86_64__ __x86_64 __amd64__ __amd64",
        "win64" => "__x86_64__ __x86_64 __amd64__ __amd64 _WIN32 _WIN64",
        "i386" => "__i386__ __i386",
        "win32" => "__i386__ __i386 _WIN32",
        "aarch64" => "__aarch64__ __ARM_64BIT_STATE __ARM_ARCH=8 __ARM_ARCH_PROFILE=65",
        "arm" => "__arm__ __ARM_EABI__ __VFP_FP__",
        "riscv32" => "__riscv __riscv_xlen=32",
        "riscv64" => "__riscv __riscv_xlen=64",
        "xtensa" => "__xtensa__ __XTENSA__",
        "avr" => "__AVR__ __AVR AVR",
        "msp430" => "__MSP430__",
        _ => "",
    });
    toolchain
}

/// GCC's names for the target's types and limits.
fn predefined(target: &Target, platform: &Platform) -> String {
    let mut macros = Definitions { text: COMMON.into(), int: target.int };
    let integers = [
        Integer { name: "char", suffix: "", format: "hh", layout: Layout::natural(1) },
        Integer { name: "short", suffix: "", format: "h", layout: target.short },
        Integer { name: "int", suffix: "", format: "", layout: target.int },
        Integer { name: "long", suffix: "L", format: "l", layout: target.long },
        Integer { name: "long long", suffix: "LL", format: "ll", layout: target.long_long },
    ];
    for (name, integer) in ["SCHAR", "SHRT", "INT", "LONG", "LONG_LONG"].into_iter().zip(integers) {
        macros.integer(name, integer, true);
    }
    // Of the types of one size, `int` is preferred, then the lowest rank.
    let of_bits = |bits| {
        let fits = integers.into_iter().filter(|integer| integer.layout.bits() >= bits);
        fits.min_by_key(|integer| (integer.layout.size, integer.name != "int")).unwrap_or(integers[4])
    };
    for bits in [8, 16, 32, 64] {
        let is_bare_gcc = platform.family == Family::Gcc && platform.system == Some(System::Bare);
        let exact = match bits {
            32 if is_bare_gcc && matches!(&*target.name, "arm" | "riscv32") => integers[3],
            64 if platform.system == Some(System::Apple) => integers[4],
            _ => of_bits(bits),
        };
        macros.pair(&format!("INT{bits}"), exact);
        macros.pair(&format!("INT_LEAST{bits}"), exact);
        macros.pair(&format!("INT_FAST{bits}"), of_bits(bits.max(fast_width(bits, target, platform))));
    }
    let address = of_bits(target.pointer.bits());
    macros.pair("INTMAX", of_bits(64));
    macros.pair("INTPTR", address);
    macros.integer("PTRDIFF", address, true);
    macros.integer("SIZE", address, false);
    macros.integer("WCHAR", of_bits(target.wchar_size as u32 * 8), target.wchar_is_signed);
    macros.define("WCHAR_MIN__", if target.wchar_is_signed { "(-__WCHAR_MAX__ - 1)" } else { "0" });
    macros.integer("WINT", integers[if target.name.starts_with("win") { 1 } else { 2 }], false);
    macros.integer("CHAR16", of_bits(16), false);
    macros.integer("CHAR32", of_bits(32), false);
    macros.machine(target);
    macros.text
}

/// The least width of `int_fastN_t`, which is up to the C library.
fn fast_width(bits: u32, target: &Target, platform: &Platform) -> u32 {
    let usual = if matches!(&*target.name, "x86_64" | "i386") { System::Linux } else { System::Bare };
    match (platform.system.unwrap_or(usual), platform.family) {
        (System::Linux, _) if bits > 8 => target.pointer.bits(),
        (System::Windows, Family::Msvc | Family::ClangCl) if bits > 8 => 32,
        (System::Bare, Family::Gcc | Family::Unknown) if target.name != "avr" => target.int.bits(),
        _ => bits,
    }
}

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    suffix: &'static str,
    /// Its length modifier in `printf`.
    format: &'static str,
    layout: Layout,
}

struct Definitions {
    text: String,
    int: Layout,
}

impl Definitions {
    fn define(&mut self, name: impl Display, value: impl Display) {
        self.text += &format!("#define __{name} {value}\n");
    }

    fn pair(&mut self, name: &str, integer: Integer) {
        self.integer(name, integer, true);
        self.integer(&format!("U{name}"), integer, false);
    }

    fn integer(&mut self, name: &str, integer: Integer, is_signed: bool) {
        let bits = integer.layout.bits();
        let is_promoted = integer.layout.size < self.int.size;
        let suffix = [if is_signed || is_promoted { "" } else { "U" }, integer.suffix].concat();
        let sign = if is_signed { "signed" } else { "unsigned" };
        let max = (1u128 << (bits - u32::from(is_signed))) - 1;
        let constant = if suffix.is_empty() { "c".into() } else { format!("c ## {suffix}") };
        self.define(format_args!("{name}_TYPE__"), format_args!("{sign} {}", integer.name));
        self.define(format_args!("{name}_MAX__"), format_args!("{max}{suffix}"));
        self.define(format_args!("{name}_WIDTH__"), bits);
        self.define(format_args!("{name}_C(c)"), constant);
        self.define(format_args!("{name}_FORMAT__"), format_args!("\"{}\"", integer.format));
    }

    fn machine(&mut self, target: &Target) {
        let layouts = [
            ("SHORT", target.short),
            ("INT", target.int),
            ("LONG", target.long),
            ("LONG_LONG", target.long_long),
            ("POINTER", target.pointer),
            ("SIZE_T", target.pointer),
            ("PTRDIFF_T", target.pointer),
            ("FLOAT", target.float),
            ("DOUBLE", target.double),
            ("LONG_DOUBLE", target.long_double),
        ];
        for (name, layout) in layouts {
            self.define(format_args!("SIZEOF_{name}__"), layout.size);
        }
        self.define("SIZEOF_WCHAR_T__", target.wchar_size);
        self.define("BIGGEST_ALIGNMENT__", target.largest_alignment());
        self.define(
            "BYTE_ORDER__",
            if target.is_big_endian { "__ORDER_BIG_ENDIAN__" } else { "__ORDER_LITTLE_ENDIAN__" },
        );
        self.define("FLOAT_WORD_ORDER__", "__BYTE_ORDER__");
        if !target.char_is_signed {
            self.define("CHAR_UNSIGNED__", 1);
        }
        if (target.int.size, target.long.size, target.pointer.size) == (4, 8, 8) {
            self.text += "#define __LP64__ 1\n#define _LP64 1\n";
        }
        self.floating("FLT", "F", target.float.bits());
        self.floating("DBL", "", target.double.bits());
        self.floating("LDBL", "L", target.long_double_bits().unwrap_or(128));
    }

    /// The limits of the format that has this width.
    fn floating(&mut self, name: &str, suffix: &str, width: u32) {
        let (digits, max_exponent): (i32, i32) = match width {
            32 => (24, 128),
            64 => (53, 1024),
            80 => (64, 16384),
            _ => (113, 16384),
        };
        let min_exponent = 3 - max_exponent;
        let decimal = |bits: i32| (f64::from(bits) * std::f64::consts::LOG10_2) as i32;
        for (limit, value) in [
            ("MANT_DIG", digits),
            ("DIG", decimal(digits - 1)),
            ("DECIMAL_DIG", decimal(digits) + 2),
            ("MIN_EXP", min_exponent),
            ("MAX_EXP", max_exponent),
            ("MIN_10_EXP", decimal(min_exponent - 1)),
            ("MAX_10_EXP", decimal(max_exponent)),
        ] {
            self.define(format_args!("{name}_{limit}__"), format_args!("({value})"));
        }
        for (limit, mantissa, exponent) in [
            ("MAX", (1u128 << digits) - 1, max_exponent - digits),
            ("MIN", 1, min_exponent - 1),
            ("DENORM_MIN", 1, min_exponent - digits),
            ("EPSILON", 1, 1 - digits),
        ] {
            self.define(format_args!("{name}_{limit}__"), format_args!("{mantissa:#x}p{exponent}{suffix}"));
        }
    }
}
