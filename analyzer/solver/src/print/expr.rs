//! C expressions with their types, so that parentheses and casts appear only where they are needed.

use std::sync::Arc;

use crate::{mask, to_signed};

/// A longer expression is shown as `…`.
const MAX_LENGTH: usize = 240;

#[derive(Clone)]
pub(super) struct Expr {
    pub(super) text: Arc<str>,
    pub(super) level: Level,
    pub(super) ty: Type,
    /// Whether the value is the term read as unsigned, and as signed. The low bits always agree.
    pub(super) reads: [bool; 2],
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Level {
    Choice,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Unary,
    Atom,
}

/// A type after promotion.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Type {
    pub(super) bits: u32,
    pub(super) signed: bool,
    pub(super) is_float: bool,
}

impl Type {
    pub(super) const INT: Self = Self { bits: 32, signed: true, is_float: false };

    /// What an integer of this width is promoted to.
    pub(super) fn integer(bits: u32, signed: bool) -> Self {
        let promoted = bits.next_power_of_two().max(32);
        Self { bits: promoted, signed: signed || bits < promoted, is_float: false }
    }

    pub(super) fn float(bits: u32) -> Self {
        Self { bits, signed: true, is_float: true }
    }

    /// The usual arithmetic conversions.
    pub(super) fn common(self, other: Self) -> Self {
        if (self.bits, !self.signed) >= (other.bits, !other.signed) { self } else { other }
    }
}

pub(super) fn type_name(bits: u32, signed: bool) -> String {
    let (plain, unsigned) = match bits {
        8 => ("signed char", "unsigned char"),
        16 => ("short", "unsigned short"),
        32 => ("int", "unsigned"),
        64 => ("long long", "unsigned long long"),
        128 => ("__int128", "unsigned __int128"),
        _ => return format!("{}_BitInt({bits})", if signed { "" } else { "unsigned " }),
    };
    (if signed { plain } else { unsigned }).to_owned()
}

impl Expr {
    pub(super) fn new(text: impl AsRef<str>, level: Level, ty: Type) -> Self {
        let (text, level) =
            if text.as_ref().len() > MAX_LENGTH { ("…", Level::Atom) } else { (text.as_ref(), level) };
        Self { text: text.into(), level, ty, reads: [false; 2] }
    }

    /// An expression that is 0 or 1.
    pub(super) fn truth(text: impl AsRef<str>, level: Level) -> Self {
        Self::new(text, level, Type::INT).reading(false)
    }

    /// Stands for a term that is too large to show.
    pub(super) fn elided(bits: u32) -> Self {
        Self { reads: [true; 2], ..Self::new("…", Level::Atom, Type::integer(bits, true)) }
    }

    pub(super) fn literal(bits: u32, value: u128, signed: bool, in_hex: bool) -> Self {
        let is_negative = signed && to_signed(bits, value) < 0;
        let magnitude = if is_negative { to_signed(bits, value).unsigned_abs() } else { value };
        let reads = [!is_negative, is_negative || to_signed(bits, value) >= 0];
        let wide = |high: String| format!("({high} << 64 | {:#x}u)", value as u64);
        let (text, ty) = match 128 - magnitude.leading_zeros() {
            65.. => (wide(format!("(unsigned __int128){:#x}", value >> 64)), Type::integer(128, false)),
            64 if is_negative => (format!("(__int128){magnitude}u"), Type::integer(128, true)),
            size => {
                let is_unsigned = !is_negative && (size == 64 || size == 32 && (in_hex || bits == 32));
                let digits =
                    if in_hex && magnitude > 9 { format!("{magnitude:#x}") } else { magnitude.to_string() };
                let ty = if is_unsigned { Type::integer(size, false) } else { Type::integer(size + 1, true) };
                (digits + if is_unsigned && !in_hex { "u" } else { "" }, ty)
            }
        };
        let plain = Self::new(text, if ty.bits == 128 { Level::Unary } else { Level::Atom }, ty);
        let whole = match (is_negative, ty.signed) {
            (true, true) => plain.prefixed("-"),
            (true, false) => plain.cast(bits, true),
            (false, _) => plain,
        };
        Self { reads, ..whole }
    }

    pub(super) fn reading(mut self, signed: bool) -> Self {
        self.reads = [!signed, signed];
        self
    }

    /// The text, in parentheses unless it binds at least as tightly as `level`.
    pub(super) fn at(&self, level: Level) -> String {
        let mut text = String::with_capacity(self.text.len() + 2);
        self.write_at(level, &mut text);
        text
    }

    pub(super) fn write_at(&self, level: Level, text: &mut String) {
        if self.level >= level { text.push_str(&self.text) } else { text.extend(["(", &self.text, ")"]) }
    }

    pub(super) fn prefixed(&self, prefix: &str) -> Self {
        let would_fuse = prefix == "-" && self.text.starts_with('-');
        let operand = self.at(if would_fuse { Level::Atom } else { Level::Unary });
        Self::new(format!("{prefix}{operand}"), Level::Unary, self.ty)
    }

    /// `self symbol right`, with the parentheses that C needs and those that compilers ask for.
    pub(super) fn infix(&self, symbol: &str, level: Level, right: &Self) -> Self {
        let is_chain = self.level == level && !matches!(level, Level::Equality | Level::Order | Level::Shift);
        let operand_level = match level {
            Level::Or | Level::And => Level::Equality,
            Level::Equality | Level::Order => Level::Shift,
            Level::Sum => Level::Product,
            _ => Level::Unary,
        };
        let is_logic = matches!(level, Level::Or | Level::And);
        let left_text = self.at(if is_chain { level } else { operand_level });
        let right_text = right.at(if is_logic && right.level == level { level } else { operand_level });
        let ty = if level == Level::Shift { self.ty } else { self.ty.common(right.ty) };
        Self::new(format!("{left_text} {symbol} {right_text}"), level, ty)
    }

    pub(super) fn choice(&self, a: &Self, b: &Self) -> Self {
        let [c, x, y] = [self, a, b].map(|part| part.at(Level::Or));
        Self::new(format!("{c} ? {x} : {y}"), Level::Choice, a.ty.common(b.ty))
    }

    /// The low `bits` bits, as a signed or an unsigned number.
    pub(super) fn cast(&self, bits: u32, signed: bool) -> Self {
        let ty = Type::integer(bits, signed);
        if bits >= 8 && bits.is_power_of_two() {
            return Self { ty, ..self.prefixed(&format!("({})", type_name(bits, signed))) }.reading(signed);
        }
        let number = |value| Self::literal(128, value, false, true);
        let low = self.infix("&", Level::BitAnd, &number(mask(bits)));
        if !signed {
            return low.reading(false);
        }
        let sign = number(1 << (bits - 1));
        let offset = low.infix("^", Level::BitXor, &sign).infix("-", Level::Sum, &sign);
        if offset.ty.signed { offset.reading(true) } else { offset.cast(offset.ty.bits, true) }
    }

    /// The same value in a type that has room for `bits` bits.
    pub(super) fn widened(self, bits: u32, signed: bool) -> Self {
        if self.ty.bits >= bits {
            return self;
        }
        let ty = Type::integer(bits, signed);
        let reads = [self.reads[0], self.reads[1] && ty.signed];
        Self { reads, ..self.cast(ty.bits, ty.signed) }
    }
}
