//! The comment above each piece that pathlens writes. It tells later runs where the piece ends, whether a
//! person has edited it and, for a test, its input. So a suite needs nothing beside it to be kept up to date.

use std::collections::HashMap;
use std::ops::Range;

use pathlens_explore::{Datum, Seed};
use pathlens_ir::{Function, Name};
use xxhash_rust::xxh3::xxh3_64;

const OPENING: &str = "/* pathlens: ";
/// What could end a comment, splice a line, or be taken for the mark's own punctuation.
const ESCAPED: &str = "/\\;%?";

/// A marked piece of a file.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// From its mark to the end of its last line.
    pub(crate) bytes: Range<usize>,
    pub(crate) is_edited: bool,
    fields: HashMap<String, String>,
}

impl Piece {
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    /// Its input, with the parameters that have been renamed since under their present names.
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
                let new = renames
                    .iter()
                    .find(|(old, _)| !is_member && *old == word)
                    .map_or(word, |(_, new)| &new.name);
                renamed.extend([new, &piece[word.len()..]]);
            }
            renamed.into()
        };
        let entry = |entry: &str| {
            let (name, value) = entry.rsplit_once('=')?;
            Some((rename(&unescaped(name.trim_start())), datum(value)?))
        };
        Seed(self.field("input").unwrap_or_default().split(';').filter_map(entry).collect())
    }
}

/// `text` under its mark. No value but that of the last field may hold a space.
pub(crate) fn marked(fields: &[(&str, &str)], last: Option<(&str, &str)>, text: &str) -> String {
    let own = format!("lines {} sum {}", text.lines().count(), checksum(text));
    let spell = |(name, value): &(&str, &str)| (!value.is_empty()).then(|| format!("{name} {value}"));
    let all: Vec<_> =
        fields.iter().filter_map(spell).chain([own]).chain(last.as_ref().and_then(spell)).collect();
    format!("{OPENING}{} */\n{text}", all.join(" "))
}

pub(crate) fn pieces(text: &str) -> Vec<Piece> {
    let lines: Vec<_> = (text.split_inclusive('\n'))
        .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)))
        .collect();
    let piece = |(index, (start, line)): (usize, &(usize, &str))| {
        let mark = line.trim().strip_prefix(OPENING)?.strip_suffix("*/")?;
        let (head, input) = mark.split_once(" input ").unwrap_or((mark, ""));
        let words: Vec<_> = head.split_whitespace().collect();
        let pairs = words.chunks_exact(2).map(|pair| (pair[0], pair[1])).chain([("input", input.trim())]);
        let fields: HashMap<_, _> = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let last = index.saturating_add(fields.get("lines")?.parse().ok()?).min(lines.len() - 1);
        let end = lines[last].0 + lines[last].1.len();
        // No mark that pathlens wrote has anything else on its line, or another mark among its lines.
        let is_whole = !mark.contains("*/")
            && !lines[index + 1..=last].iter().any(|(_, line)| line.trim_start().starts_with(OPENING));
        let sum = fields.get("sum")?;
        let is_edited = !is_whole || *sum != checksum(&text[start + line.len()..end].replace("\r\n", "\n"));
        Some(Piece { bytes: *start..end, is_edited, fields })
    };
    lines.iter().enumerate().filter_map(piece).collect()
}

pub(crate) fn checksum(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

pub(crate) fn spell_seed(seed: &Seed) -> String {
    let entry = |(name, value): &(Name, Datum)| {
        let value = match value {
            Datum::Signed(value) => value.to_string(),
            Datum::Unsigned(value) => value.to_string(),
            Datum::Float(bits) => format!("f{bits:x}"),
            Datum::Double(bits) => format!("d{bits:x}"),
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
        _ => text.parse().map(Datum::Signed).or_else(|_| text.parse().map(Datum::Unsigned)).ok(),
    }
}

pub(crate) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}
