//! The tokens of a test file, as far as they survive a formatter. An operator of two characters is two tokens.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Comment,
    Directive,
    Word,
    /// A string literal.
    Text,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) start: usize,
    pub(crate) text: &'a str,
}

impl Token<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// What a block comment says, on one line. `None` for any other token.
    pub(crate) fn remark(&self) -> Option<String> {
        let inside = self.text.strip_prefix("/*")?.strip_suffix("*/")?;
        let lines = inside.lines().map(str::trim).map(|line| line.strip_prefix('*').unwrap_or(line));
        Some(lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
    }
}

/// A comment that is never closed takes the rest of the text.
pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut end) = (vec![], 0);
    while let Some(gap) = text[end..].find(|c: char| !c.is_whitespace() && c != '\u{feff}') {
        let start = end + gap;
        let (kind, length) = next_token(&text[start..]);
        end = start + length;
        tokens.push(Token { kind, start, text: &text[start..end] });
    }
    tokens
}

/// The tokens in groups of one, but for neighboring string literals, which a formatter splits and joins.
pub(crate) fn units<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens.chunk_by(|one, next| one.kind == Kind::Text && next.kind == Kind::Text)
}

/// A unit, spelled the same however it is laid out.
pub(crate) fn spelled(unit: &[Token]) -> String {
    let first = unit[0];
    match first.kind {
        Kind::Text => {
            let inside = unit.iter().map(|it| it.text[1..].strip_suffix('"').unwrap_or(&it.text[1..]));
            format!("\"{}\"", inside.collect::<String>())
        }
        Kind::Directive => first.text.replace(|c: char| c.is_whitespace() || c == '\\', ""),
        _ => first.remark().map_or_else(|| first.text.trim_end().to_owned(), |it| format!("/* {it} */")),
    }
}

/// The index of the `)` or `]` that closes the first token.
pub(crate) fn closing(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(matches!(token.text, "(" | "[")) - i32::from(matches!(token.text, ")" | "]"));
        depth <= 0
    })
}

pub(crate) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn next_token(text: &str) -> (Kind, usize) {
    let first = text.chars().next().unwrap_or_default();
    match first {
        '/' if text.starts_with("/*") => {
            (Kind::Comment, text[2..].find("*/").map_or(text.len(), |at| at + 4))
        }
        '/' if text.starts_with("//") => (Kind::Comment, length_to(text, |_| false)),
        // A comment may run on past the directive's line.
        '#' => (Kind::Directive, length_to(text, |rest| rest.starts_with(b" /*"))),
        '"' | '\'' => {
            let inner = length_to(&text[1..], |rest| rest[0] == first as u8);
            (if first == '"' { Kind::Text } else { Kind::Other }, text.len().min(inner + 2))
        }
        _ if is_in_word(first) => (Kind::Word, text.find(|c| !is_in_word(c)).unwrap_or(text.len())),
        _ => (Kind::Other, first.len_utf8()),
    }
}

/// How far it is to the end of the line, or to where `stops` holds. A backslash hides what follows it.
fn length_to(text: &str, stops: impl Fn(&[u8]) -> bool) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() && bytes[at] != b'\n' && !stops(&bytes[at..]) {
        at += match bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
    at
}

/// The value of a decimal or hexadecimal constant.
pub(crate) fn whole(text: &str) -> Option<i128> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    digits.strip_prefix("0x").map_or_else(|| digits.parse().ok(), |it| i128::from_str_radix(it, 16).ok())
}
