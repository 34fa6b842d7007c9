//! The comment above each piece that pathlens writes. It tells later runs whether a person has edited the piece.
//!
//! A test's mark is the checksum of its tokens, which outlast a formatter. That of shared code also counts them. One of
//! format 1 counts and sums `lines`, and holds a test's whole input.

use std::collections::HashMap;
use std::ops::Range;

use pathlens_ir::{Function, Name};
use pathlens_search::{Datum, Given, Seed};
use xxhash_rust::xxh3::xxh3_64;

use crate::layout::{self, Dialect};
use crate::tokens::{Token, is_in_word, spelled, tokens, units};
use crate::wrap::comment;

const OPENING: &str = "pathlens: ";
const FIELDS: [&str; 11] = [
    "shared",
    "leaves",
    "parameters",
    "tokens",
    "sum",
    "function",
    "path",
    "test",
    "version",
    "holds",
    "lines",
];
/// In digits.
const SHORT_SUM: usize = 6;
/// What could end a comment, splice a line, or be taken for the mark's own punctuation.
const ESCAPED: &str = "/\\;%?";

/// A marked piece of a file.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// From its mark to the end of its last line.
    pub(crate) bytes: Range<usize>,
    /// Where the line after its mark starts.
    pub(crate) code: usize,
    pub(crate) is_edited: bool,
    fields: HashMap<String, String>,
}

impl Piece {
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    /// Whether it is a test of the present format.
    pub(crate) fn is_short(&self) -> bool {
        self.field("sum").is_some_and(|it| it.len() == SHORT_SUM)
    }

    /// Whether it was written as this text.
    pub(crate) fn was(&self, text: &str) -> bool {
        let has_lines = self.fields.contains_key("lines");
        let sum = if has_lines { checksum(text) } else { summed(&tokens(text), usize::MAX).1 };
        self.field("sum") == Some(&sum)
    }

    /// What it holds of its input, with the parameters that have been renamed since under their present names.
    pub(crate) fn seed(&self, function: &Function) -> Seed {
        let earlier: Vec<_> =
            self.field("parameters").unwrap_or_default().split(',').map(unescaped).collect();
        let is_gone = |name: &str| function.parameters.iter().all(|it| *it.name != *name);
        let renames: Vec<_> = (earlier.iter().zip(&function.parameters))
            .filter(|(old, new)| is_gone(old) && !earlier.iter().any(|it| **it == *new.name))
            .collect();
        let rename = |name: &str| -> Name {
            let mut renamed = String::new();
            for piece in name.split_inclusive(|letter| !is_in_word(letter)) {
                let word = piece.trim_end_matches(|letter| !is_in_word(letter));
                let is_member = renamed.ends_with('.') || renamed.ends_with("->");
                let rename = renames.iter().find(|(old, _)| !is_member && *old == word);
                let new = rename.map_or(word, |(_, new)| &new.name);
                renamed.extend([new, &piece[word.len()..]]);
            }
            renamed.into()
        };
        let entry = |entry: &str| {
            let (name, value) = entry.rsplit_once('=')?;
            Some((rename(&unescaped(name.trim_start())), datum(value)?))
        };
        Seed::spelled(self.field("input").unwrap_or_default().split(';').filter_map(entry))
    }
}

/// Shared code under its mark.
pub(crate) fn shared_mark(name: &str, text: &str) -> String {
    let tokens = tokens(text);
    format!(
        "/* {OPENING}shared {} tokens {} sum {} */\n{text}",
        word(name),
        units(&tokens).count(),
        summed(&tokens, usize::MAX).1
    )
}

/// A test under its mark. `input` is what its code does not say, in the names that the `parameters` have.
pub(crate) fn test_mark(code: &str, leaves: usize, parameters: &[String], input: &str) -> String {
    let mut mark = format!("{OPENING}{}", &summed(&tokens(code), usize::MAX).1[..SHORT_SUM]);
    if leaves > 0 {
        mark += &format!(" leaves {leaves}");
    }
    if !input.is_empty() {
        let names = Vec::from_iter(parameters.iter().map(|it| word(it))).join(",");
        mark += &format!("{}{names} input {input}", if names.is_empty() { "" } else { " parameters " });
    }
    comment(&mark) + code
}

pub(crate) fn pieces(dialect: Dialect, text: &str) -> Vec<Piece> {
    let tokens = tokens(text);
    let mark =
        |(index, token): (usize, &Token)| Some((index, token.remark()?.strip_prefix(OPENING)?.to_owned()));
    let marks: Vec<_> = tokens.iter().enumerate().filter_map(mark).collect();
    let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |length| at + length + 1);
    let is_blank = |bytes: Range<usize>| text[bytes].trim().is_empty();
    let piece = |(number, (index, mark)): (usize, &(usize, String))| {
        let (token, (fields, is_plain)) = (tokens[*index], fields(mark));
        let next = marks.get(number + 1).map_or(tokens.len(), |(next, _)| *next);
        let (start, code) = (text[..token.start].rfind('\n').map_or(0, |at| at + 1), line_end(token.end()));
        let count = |name: &str| fields.get(name)?.parse::<usize>().ok();
        let (rest, written) = (&tokens[index + 1..next], fields.get("sum")?);
        let (end, sum) = match count("tokens") {
            _ if written.len() == SHORT_SUM => {
                let (end, sum) = summed(&rest[..one_function(rest)], usize::MAX);
                (end, sum[..SHORT_SUM].to_owned())
            }
            Some(count) => summed(rest, count),
            None => {
                let limit = rest.last().map_or(code, Token::end).max(code);
                let (end, sum) = summed_lines(dialect, &text[code..limit], count("lines")?, written);
                (Some(code + end), sum)
            }
        };
        let end = end.unwrap_or(code).max(code);
        // No piece that pathlens wrote has anything else on its lines.
        let is_alone = [start..token.start, token.end()..code, end..line_end(end)].into_iter().all(is_blank);
        let is_edited = !is_plain || !is_alone || sum != *written;
        Some(Piece { bytes: start..line_end(end), code, is_edited, fields })
    };
    marks.iter().enumerate().filter_map(piece).collect()
}

/// Those of a mark, and whether it holds nothing else.
fn fields(mut mark: &str) -> (HashMap<String, String>, bool) {
    let mut fields = HashMap::new();
    let (first, rest) = mark.split_once(' ').unwrap_or((mark, ""));
    if first.len() == SHORT_SUM && first.bytes().all(|it| it.is_ascii_hexdigit()) {
        fields.insert("sum".to_owned(), first.to_owned());
        mark = rest;
    }
    while let Some((name, rest)) = mark.split_once(' ').filter(|(name, _)| FIELDS.contains(name)) {
        let value;
        (value, mark) = rest.split_once(' ').unwrap_or((rest, ""));
        fields.insert(name.to_owned(), value.to_owned());
    }
    let input = mark.strip_prefix("input ");
    fields.extend(input.map(|input| ("input".to_owned(), input.to_owned())));
    let is_entry = |entry: &str| entry.rsplit_once('=').is_some_and(|(_, value)| datum(value).is_some());
    (fields, input.map_or(mark.is_empty(), |input| input.split(';').all(is_entry)))
}

/// How many tokens there are up to the brace that closes the first.
fn one_function(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        token.text == "}" && depth <= 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |at| at + 1)
}

/// Where the first `count` units end, and their checksum.
pub(crate) fn summed(tokens: &[Token], count: usize) -> (Option<usize>, String) {
    let own: Vec<_> = units(tokens).take(count).collect();
    let words: Vec<_> = own.iter().map(|unit| spelled(unit)).collect();
    (own.last().and_then(|unit| unit.last()).map(Token::end), checksum(&words.join("\n")))
}

/// The same for lines: as they stand if those have the `written` sum, or else as they were before a formatter.
fn summed_lines(dialect: Dialect, code: &str, count: usize, written: &str) -> (usize, String) {
    let own: String = code.split_inclusive('\n').take(count).collect();
    let sum = checksum(&format!("{}\n", own.trim_end().replace("\r\n", "\n")));
    if sum == written {
        return (own.trim_end().len(), sum);
    }
    let (text, ends): (String, Vec<_>) = layout::lines(dialect, code).into_iter().take(count).unzip();
    (ends.last().copied().unwrap_or(0), checksum(&text))
}

pub(crate) fn checksum(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

pub(crate) fn spell_seed(seed: &Seed) -> String {
    let entry = |Given { name, value, .. }: &Given| {
        let value = match value {
            Datum::Signed(value) => value.to_string(),
            Datum::Unsigned(value) => value.to_string(),
            Datum::Float(bits) => format!("f{bits:x}"),
            Datum::Double(bits) => format!("d{bits:x}"),
            Datum::Extended(bits) => format!("x{bits:x}"),
            Datum::Quad(bits) => format!("q{bits:x}"),
            _ => return None,
        };
        Some(format!("{}={value}", escaped(name, "")))
    };
    seed.0.iter().filter_map(entry).collect::<Vec<_>>().join("; ")
}

/// As a field's value.
pub(crate) fn word(text: &str) -> String {
    escaped(text, " ,")
}

pub(crate) fn unescaped(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        bytes.extend(part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()));
        bytes.extend(part.get(2..).unwrap_or_default().bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn escaped(text: &str, more: &str) -> String {
    let is_safe =
        |letter: char| (' '..='~').contains(&letter) && !ESCAPED.contains(letter) && !more.contains(letter);
    text.bytes()
        .map(|byte| if is_safe(byte.into()) { char::from(byte).into() } else { format!("%{byte:02x}") })
        .collect()
}

fn datum(text: &str) -> Option<Datum> {
    match text.split_at_checked(1)? {
        ("f", bits) => u32::from_str_radix(bits, 16).ok().map(Datum::Float),
        ("d", bits) => u64::from_str_radix(bits, 16).ok().map(Datum::Double),
        ("x", bits) => {
            u128::from_str_radix(bits, 16).ok().filter(|bits| bits >> 80 == 0).map(Datum::Extended)
        }
        ("q", bits) => u128::from_str_radix(bits, 16).ok().map(Datum::Quad),
        _ => text.parse().map(Datum::Signed).or_else(|_| text.parse().map(Datum::Unsigned)).ok(),
    }
}
