//! The few forms of statement and value that pathlens writes, taken apart.

use std::ops::Range;

use pathlens_ir::{Real, Unit};
use pathlens_search::Datum;

use crate::constants::{enumerator, value_of};
use crate::tokens::{Kind, Token, closing, tokens, whole};

/// An initializer is not followed deeper, nor a repeated value further.
const DEEPEST: usize = 16;
const MOST_REPEATS: usize = 1 << 16;
/// What starts the declaration of a long buffer that its test leaves as it is.
pub(crate) const LASTING: &str = "static ";
const KEYWORDS: [&str; 8] = ["return", "assert", "case", "default", "if", "else", "switch", "for"];

pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<&'a str>,
    pub bytes: Range<usize>,
}

pub(crate) struct Declaration<'a> {
    pub name: &'a str,
    /// What stands before and after the name.
    pub ty: [&'a str; 2],
    pub value: Option<&'a str>,
}

/// `for (int counter = first; counter < end; counter++) body`.
pub(crate) struct Loop<'a> {
    pub counter: &'a str,
    pub rounds: Range<usize>,
    pub body: &'a str,
}

/// A line with no comment and no final semicolon.
pub(crate) fn statement(line: &str) -> &str {
    let end = tokens(line).iter().rfind(|it| it.kind != Kind::Comment).map_or(0, Token::end);
    line[..end].trim().trim_end_matches(';')
}

/// The parts between the signs that stand in no brackets.
pub(crate) fn split<'a>(text: &'a str, sign: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (vec![], 0, 0);
    for token in tokens(text) {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"))
            - i32::from(matches!(token.text, ")" | "]" | "}"));
        if depth == 0 && token.text == sign {
            parts.push(text[start..token.start].trim());
            start = token.end();
        }
    }
    parts.extend(Some(text[start..].trim()).filter(|it| !it.is_empty()));
    parts
}

/// Every `name(…)` and `(name)(…)`, from the left.
pub(crate) fn calls(text: &str) -> Vec<Call<'_>> {
    let tokens = tokens(text);
    let sign = |at: usize| tokens.get(at).map_or("", |it| it.text);
    let call = |at: usize| {
        let is_wrapped = at > 0 && [sign(at - 1), sign(at + 1), sign(at + 2)] == ["(", ")", "("];
        let (first, open) = if is_wrapped { (at - 1, at + 2) } else { (at, at + 1) };
        (tokens[at].kind == Kind::Word && sign(open) == "(" && !KEYWORDS.contains(&sign(at))).then_some(())?;
        let close = tokens[open + closing(&tokens[open..])?];
        let arguments = split(&text[tokens[open].end()..close.start], ",");
        Some(Call { name: tokens[at].text, arguments, bytes: tokens[first].start..close.end() })
    };
    (0..tokens.len()).filter_map(call).collect()
}

/// The call that is all of a text.
pub(crate) fn call(text: &str) -> Option<Call<'_>> {
    calls(text).into_iter().next().filter(|it| it.bytes == (0..text.len()))
}

pub(crate) fn assignment(text: &str) -> Option<(&str, &str)> {
    match split(text, "=")[..] {
        [place, value] if !place.ends_with(['!', '<', '>', '|', '&', '+', '-', '*']) && !value.is_empty() => {
            Some((place, value))
        }
        _ => None,
    }
}

pub(crate) fn declaration(text: &str) -> Option<Declaration<'_>> {
    let (left, value) = assignment(text).map_or((text, None), |(left, value)| (left, Some(value)));
    let left = left.trim_start_matches(LASTING).trim_start_matches("_Alignas(16)").trim_start();
    let tokens = tokens(left);
    let first = tokens.first().filter(|it| it.kind == Kind::Word && !KEYWORDS.contains(&it.text))?;
    let start = if first.text == "__typeof__" { 2 + closing(&tokens[1..])? } else { 1 };
    let rest = tokens.get(start..)?;
    let plain = rest.iter().take_while(|it| it.kind == Kind::Word || it.text == "*").count();
    let name = match &rest[plain..] {
        [open, star, inner @ ..] if [open.text, star.text] == ["(", "*"] && value.is_some() => {
            inner.iter().find(|it| it.kind == Kind::Word && !matches!(it.text, "const" | "volatile"))?
        }
        after if after.first().is_none_or(|it| it.text == "[") => {
            rest[..plain].last().filter(|it| it.kind == Kind::Word)?
        }
        _ => return None,
    };
    Some(Declaration { name: name.text, ty: [&left[..name.start], &left[name.end()..]], value })
}

impl Declaration<'_> {
    pub(crate) fn is_array(&self) -> bool {
        self.ty[1].trim_start().starts_with('[')
    }

    pub(crate) fn is_allocated(&self) -> bool {
        self.value.is_some_and(|it| it.starts_with("PL_ALLOCATE") || it.starts_with("__builtin_calloc"))
    }
}

pub(crate) fn counted(text: &str) -> Option<Loop<'_>> {
    let tokens = tokens(text);
    let words = Vec::from_iter(tokens.iter().take(15).map(|it| it.text));
    let ["for", "(", "int", counter, "=", first, ";", _, "<", end, ";", _, "+", "+", ")"] = words[..] else {
        return None;
    };
    let rounds = first.parse().ok()?..end.parse().ok().filter(|it| *it <= MOST_REPEATS)?;
    Some(Loop { counter, rounds, body: text[tokens[14].end()..].trim_start() })
}

/// With other text for some of the names that are no members and no tags.
pub(crate) fn replaced(text: &str, mut other: impl FnMut(&str) -> Option<String>) -> String {
    let (tokens, mut result, mut end) = (tokens(text), String::new(), 0);
    for (at, token) in tokens.iter().enumerate().filter(|(_, it)| it.kind == Kind::Word) {
        let before = |distance: usize| at.checked_sub(distance).map_or("", |at| tokens[at].text);
        let is_own =
            !matches!(before(1), "." | "struct" | "union" | "enum") && [before(2), before(1)] != ["-", ">"];
        if let Some(new) = is_own.then(|| other(token.text)).flatten() {
            result.extend([&text[end..token.start], &new]);
            end = token.end();
        }
    }
    result + &text[end..]
}

/// The scalars and strings of an initializer in C or Mini, each with the way to it.
pub(crate) fn flattened(value: &str) -> Vec<(String, &str)> {
    fn add<'a>(way: String, value: &'a str, depth: usize, all: &mut Vec<(String, &'a str)>) {
        let between = |open, close| value.strip_prefix(open).and_then(|it| it.strip_suffix(close));
        let record =
            call(value).filter(|it| it.arguments.first().is_some_and(|it| split(it, ":").len() == 2));
        let items = match (between('{', '}').or(between('[', ']')), record) {
            _ if depth > DEEPEST => return,
            (Some(inside), _) => match split(inside, ";")[..] {
                [item, count] => vec![item; count.parse().unwrap_or(0).min(MOST_REPEATS >> depth)],
                _ => split(inside, ","),
            },
            (_, Some(record)) => record.arguments,
            _ => return all.push((way, value)),
        };
        let mut index = 0usize;
        for item in items.into_iter().take(MOST_REPEATS.saturating_sub(all.len())) {
            let (step, item) = match (assignment(item), &split(item, ":")[..]) {
                (Some((designator, item)), _) => (designator.replace(' ', ""), item),
                (_, [member, item]) => (format!(".{member}"), *item),
                _ => (format!("[{index}]"), item),
            };
            let own = step.strip_prefix('[').and_then(|it| it.split_once(']')?.0.parse().ok());
            index = own.unwrap_or(index).saturating_add(1);
            add(format!("{way}{step}"), item, depth + 1, all);
        }
    }
    let mut all = vec![];
    add(String::new(), value, 0, &mut all);
    all
}

/// With no cast to a plain type or to `void *` before it.
pub(crate) fn uncast(text: &str) -> &str {
    let Some((ty, rest)) = text.strip_prefix('(').and_then(|it| it.split_once(')')) else { return text };
    let is_plain = tokens(ty).iter().all(|it| it.kind == Kind::Word)
        && !rest.is_empty()
        && !rest.starts_with(['(', '.', '[']);
    let is_idle = ["void*", "constvoid*", "constchar*"].contains(&&*ty.replace(' ', ""));
    if is_plain || is_idle { rest.trim_start() } else { text }
}

/// The bytes of a string literal.
pub(crate) fn string(text: &str) -> Option<Vec<u8>> {
    let [only] = tokens(text)[..] else { return None };
    Some(unescaped(only.text.strip_prefix('"')?.strip_suffix('"')?))
}

fn unescaped(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (vec![], text.as_bytes());
    while let Some((first, after)) = rest.split_first() {
        let digits = after.iter().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
        let (byte, length) = match (first, after.first()) {
            (b'\\', _) if digits > 0 => {
                (after[..digits].iter().fold(0u8, |high, it| high.wrapping_mul(8) | (it - b'0')), digits)
            }
            (b'\\', Some(b'n')) => (b'\n', 1),
            (b'\\', Some(b'r')) => (b'\r', 1),
            (b'\\', Some(b't')) => (b'\t', 1),
            (b'\\', Some(other)) => (*other, 1),
            _ => (*first, 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    bytes
}

/// The number that a constant stands for.
pub(crate) fn number(unit: &Unit, text: &str) -> Option<Datum> {
    let text = uncast(text.trim());
    if let Some(letter) = text.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
        return Some(Datum::Signed((*unescaped(letter).first()? as i8).into()));
    }
    let least = text
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(" - 1)"))
        .and_then(whole)
        .and_then(|it| it.checked_sub(1));
    let truth = ["false", "true"].iter().position(|it| *it == text).map(|it| it as i128);
    whole(text)
        .or(least)
        .or(truth)
        .or_else(|| enumerator(unit, text))
        .or_else(|| value_of(unit, text))
        .map(Datum::Signed)
        .or_else(|| real(text))
}

fn real(text: &str) -> Option<Datum> {
    let special = text.trim_end_matches(['(', ')', '"']).replace("__builtin_", "");
    let is_special = text.contains("__builtin_");
    (is_special || text.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit())).then_some(())?;
    Some(match special.strip_suffix('f').filter(|_| !special.ends_with("inf")) {
        Some(digits) => Datum::Float(Real::parse(32, digits)?.bits() as u32),
        None => Datum::Double(Real::parse(64, special.trim_end_matches(['l', 'L']))?.bits() as u64),
    })
}
