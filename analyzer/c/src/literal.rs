//! The values of constants and string literals, from their spellings.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

use encoding_rs::WINDOWS_1252;
use pathlens_ir::Real;

use crate::files::Charset;

/// In a token's text, it says that the next character is one byte of a file that is not in UTF-8. Unicode keeps it
/// for such uses inside a program.
const BYTE: char = '\u{fdd0}';

/// Why a spelling has no value, worded for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LiteralError {
    /// A number with no digits, or with ones that its base lacks.
    #[error("`{0}` is not a valid number")]
    Malformed(String),
    /// A suffix that gives no type.
    #[error("invalid suffix `{0}` on a number")]
    Suffix(String),
    /// An integer that no type holds.
    #[error("`{0}` is too large for any integer type")]
    TooLarge(String),
    /// `''`
    #[error("a character constant cannot be empty")]
    Empty,
    /// An escape that lacks its digits, or names no character.
    #[error("invalid escape sequence `\\{0}`")]
    Escape(String),
    /// A literal with no closing quote.
    #[error("missing closing quote")]
    Unterminated,
    /// A byte in a wide literal, or a character that is no byte, in a file that is saved in Latin-1.
    #[error("`{0}` has no value here, since the file is not in UTF-8; save it in UTF-8, or write an escape")]
    NotUtf8(char),
    /// A character that the build's `-fexec-charset` lacks.
    #[error("`{0}` is not in {1}, the charset of the build's strings")]
    NotInCharset(char, &'static str),
}

/// An integer constant. Its type depends on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// Never negative: a minus sign is an operator.
    pub value: u128,
    /// 2, 8, 10 or 16.
    pub radix: u32,
    /// Whether the suffix has a `u`.
    pub is_unsigned: bool,
    /// How many `l`s the suffix has: 0, 1 or 2.
    pub longs: u8,
}

/// A floating constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Float {
    number: String,
    /// What its suffix says.
    pub kind: FloatKind,
}

impl Float {
    /// Rounded once, to the width that the target has for its type.
    pub fn value(&self, width: u32) -> Result<Real, LiteralError> {
        Real::parse(width, &self.number).ok_or_else(|| LiteralError::Malformed(self.number.clone()))
    }
}

/// The type of a floating constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatKind {
    /// With the suffix `f`.
    Float,
    /// With no suffix.
    Double,
    /// With the suffix `l`.
    LongDouble,
}

/// The prefix of a character constant or a string literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// No prefix.
    Plain,
    /// `u8`
    Utf8,
    /// `u`
    Utf16,
    /// `U`
    Utf32,
    /// `L`, taken as UTF-32.
    Wide,
}

/// A character constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Character {
    /// Its prefix, which gives its type.
    pub encoding: Encoding,
    /// With the sign that its type gives it.
    pub value: i64,
}

/// Whether a preprocessing number is meant as a floating constant.
pub fn is_floating(text: &str) -> bool {
    text.contains(if strip_hex_prefix(text).is_some() { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] })
}

/// Reads an integer constant.
pub fn integer(text: &str) -> Result<Integer, LiteralError> {
    let plain = without_separators(text);
    let (radix, rest) = match plain.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &plain[2..]),
        [b'0', b'b' | b'B', ..] => (2, &plain[2..]),
        [b'0', ..] => (8, &plain[..]),
        _ => (10, &plain[..]),
    };
    let (digits, suffix) = split_digits(rest, radix.max(10));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(LiteralError::Malformed(text.into()));
    }
    let value = u128::from_str_radix(digits, radix).map_err(|_| LiteralError::TooLarge(text.into()))?;
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let longs = match length.unwrap_or(suffix) {
        "" => 0,
        "l" | "L" => 1,
        "ll" | "LL" => 2,
        _ => return Err(LiteralError::Suffix(suffix.into())),
    };
    Ok(Integer { value, radix, is_unsigned: length.is_some(), longs })
}

/// Reads a floating constant, decimal or hexadecimal.
pub fn float(text: &str) -> Result<Float, LiteralError> {
    let malformed = || LiteralError::Malformed(text.into());
    let plain = without_separators(text);
    let hex = strip_hex_prefix(&plain);
    let (radix, marks) = if hex.is_some() { (16, ['p', 'P']) } else { (10, ['e', 'E']) };
    let (whole, rest) = split_digits(hex.unwrap_or(&plain), radix);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| split_digits(rest, radix));
    let suffix = match rest.strip_prefix(marks) {
        Some(rest) => skip_exponent(rest).ok_or_else(malformed)?,
        None if hex.is_some() => return Err(malformed()),
        None => rest,
    };
    if whole.is_empty() && fraction.is_empty() {
        return Err(malformed());
    }
    let kind = match suffix {
        "f" | "F" | "f32" | "F32" => FloatKind::Float,
        "" | "f64" | "F64" | "f32x" | "F32x" => FloatKind::Double,
        "l" | "L" | "f64x" | "F64x" => FloatKind::LongDouble,
        _ => return Err(LiteralError::Suffix(suffix.into())),
    };
    Ok(Float { number: plain[..plain.len() - suffix.len()].into(), kind })
}

/// Reads a character constant. Several plain characters make a 32-bit `int`, the first one highest.
pub fn character(text: &str, char_is_signed: bool) -> Result<Character, LiteralError> {
    character_in(text, char_is_signed, Charset::DEFAULT)
}

pub(crate) fn character_in(
    text: &str,
    char_is_signed: bool,
    charset: Charset,
) -> Result<Character, LiteralError> {
    let encoding = encoding(text);
    let units = string_in(text, encoding, charset)?;
    let last = *units.last().ok_or(LiteralError::Empty)?;
    let value = match encoding {
        Encoding::Plain if units.len() > 1 => {
            units.iter().fold(0, |all, unit| all << 8 | *unit as i32).into()
        }
        Encoding::Plain if char_is_signed => (last as i8).into(),
        Encoding::Wide => (last as i32).into(),
        _ => last.into(),
    };
    Ok(Character { encoding, value })
}

/// The prefix of a string literal or a character constant.
pub fn encoding(text: &str) -> Encoding {
    match text.as_bytes() {
        [b'u', b'8', ..] => Encoding::Utf8,
        [b'u', ..] => Encoding::Utf16,
        [b'U', ..] => Encoding::Utf32,
        [b'L', ..] => Encoding::Wide,
        _ => Encoding::Plain,
    }
}

/// The code units of a string literal, with no terminator. The encoding is given, because a literal
/// takes the prefix of any that it is joined to.
pub fn string(text: &str, encoding: Encoding) -> Result<Vec<u32>, LiteralError> {
    string_in(text, encoding, Charset::DEFAULT)
}

/// `charset` is that of a literal with no prefix.
pub(crate) fn string_in(text: &str, encoding: Encoding, charset: Charset) -> Result<Vec<u32>, LiteralError> {
    let mut quoted = text.trim_start_matches(['u', 'U', 'L', '8']).chars();
    let quote = quoted.next().ok_or(LiteralError::Unterminated)?;
    let body = quoted.as_str().strip_suffix(quote).ok_or(LiteralError::Unterminated)?;
    let mut units = Vec::with_capacity(body.len());
    let mut chars = body.chars().peekable();
    while let Some(next) = chars.next() {
        match if next == '\\' { escape(&mut chars)? } else { Element::Char(next) } {
            Element::Char(BYTE) if chars.peek().is_some_and(|next| !next.is_ascii()) => {
                let first = chars.next().unwrap_or(BYTE);
                let rest = std::iter::from_fn(|| chars.next_if_eq(&BYTE).and_then(|_| chars.next()));
                let bytes = [first].into_iter().chain(rest).map(saved_byte).collect::<Result<Vec<_>, _>>()?;
                if encoding.unit_size() == 1 {
                    units.extend(bytes.into_iter().map(u32::from));
                } else {
                    let text = str::from_utf8(&bytes).map_err(|_| LiteralError::NotUtf8(first))?;
                    text.chars().for_each(|char| encoding.encode(char, &mut units));
                }
            }
            Element::Char(char) if encoding == Encoding::Plain && charset != Charset::DEFAULT => {
                let text = char.to_string();
                let (bytes, _, is_lacking) = charset.0.encode(&text);
                if is_lacking {
                    return Err(LiteralError::NotInCharset(char, charset.name()));
                }
                units.extend(bytes.iter().copied().map(u32::from));
            }
            Element::Char(char) => encoding.encode(char, &mut units),
            Element::Unit(unit) => units.push(unit & (u32::MAX >> (32 - encoding.unit_size() * 8))),
        }
    }
    Ok(units)
}

/// An editor may show such a file as Windows-1252, which has other characters than Latin-1 for some bytes.
fn saved_byte(char: char) -> Result<u8, LiteralError> {
    u8::try_from(char).or_else(|_| match WINDOWS_1252.encode(&char.to_string()) {
        (bytes, _, false) => Ok(bytes[0]),
        _ => Err(LiteralError::NotUtf8(char)),
    })
}

/// What the characters of a file's text stand for in its literals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// Themselves.
    Plain,
    /// One byte each.
    Bytes,
    /// The file is valid UTF-8, and the build reads it in this charset all the same.
    Misread(Charset),
}

impl Spelling {
    /// The text from which [`string`] gives what a compiler would.
    pub(crate) fn apply(self, text: &str) -> String {
        match self {
            Self::Plain => text.into(),
            Self::Bytes => text
                .chars()
                .flat_map(|char| (!char.is_ascii()).then_some(BYTE).into_iter().chain([char]))
                .collect(),
            Self::Misread(charset) => {
                let read = charset.0.decode_without_bom_handling_and_without_replacement(text.as_bytes());
                read.as_deref().unwrap_or(text).into()
            }
        }
    }
}

impl Encoding {
    /// The size of a code unit, in bytes.
    pub fn unit_size(self) -> u32 {
        match self {
            Self::Plain | Self::Utf8 => 1,
            Self::Utf16 => 2,
            Self::Utf32 | Self::Wide => 4,
        }
    }

    fn encode(self, char: char, units: &mut Vec<u32>) {
        match self.unit_size() {
            1 => units.extend(char.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            2 => units.extend(char.encode_utf16(&mut [0; 2]).iter().copied().map(u32::from)),
            _ => units.push(char.into()),
        }
    }
}

enum Element {
    Char(char),
    /// A numeric escape, which is not encoded.
    Unit(u32),
}

/// Reads what follows a backslash.
fn escape(chars: &mut Peekable<Chars>) -> Result<Element, LiteralError> {
    if chars.peek().is_some_and(|next| next.is_digit(8)) {
        return Ok(Element::Unit(take_digits(chars, 8, 3).0));
    }
    let letter = chars.next().ok_or(LiteralError::Unterminated)?;
    let invalid = || LiteralError::Escape(letter.into());
    Ok(Element::Char(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        'x' => {
            let (value, count) = take_digits(chars, 16, usize::MAX);
            return if count == 0 { Err(invalid()) } else { Ok(Element::Unit(value)) };
        }
        'u' | 'U' => {
            let length = if letter == 'u' { 4 } else { 8 };
            let (value, count) = take_digits(chars, 16, length);
            char::from_u32(value).filter(|_| count == length).ok_or_else(invalid)?
        }
        other => other,
    }))
}

/// The value of the next digits, and how many there were.
fn take_digits(chars: &mut Peekable<Chars>, radix: u32, most: usize) -> (u32, usize) {
    let digits = std::iter::from_fn(|| chars.next_if(|next| next.is_digit(radix))?.to_digit(radix));
    digits
        .take(most)
        .fold((0, 0), |(value, count), digit| (u32::wrapping_mul(value, radix) | digit, count + 1))
}

fn without_separators(text: &str) -> Cow<'_, str> {
    if text.contains('\'') { text.replace('\'', "").into() } else { text.into() }
}

fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|char: char| !char.is_digit(radix)).unwrap_or(text.len()))
}

fn skip_exponent(text: &str) -> Option<&str> {
    let (digits, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text), 10);
    (!digits.is_empty()).then_some(rest)
}
