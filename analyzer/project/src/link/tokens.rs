//! The words of a C text, with no preprocessing.

/// Words, line breaks and single other characters. Comments, literals and spaces are passed over.
#[derive(Default)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// Just past the last.
    pub at: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<&'a str> {
        self.take_while(|token| !matches!(*token, "\n" | "\r")).collect()
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let rest = &self.text[self.at..];
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'/', b'*', inner @ ..] => {
                    (comment_length(inner).map_or(rest.len(), |length| length + 2), false)
                }
                [b'/', b'/', ..] => (rest.find(['\n', '\r']).unwrap_or(rest.len()), false),
                [b'\\', b'\r', b'\n', ..] => (3, false),
                [b'\\', b'\n' | b'\r', ..] => (2, false),
                bytes @ [b' ' | b'\t', ..] => {
                    (bytes.iter().take_while(|it| matches!(it, b' ' | b'\t')).count(), false)
                }
                [b'"' | b'\'', ..] => (literal_length(rest.as_bytes()), false),
                bytes @ [b'0'..=b'9', ..] => (number_length(bytes), true),
                bytes => (bytes.iter().take_while(|byte| is_in_word(**byte)).count().max(1), true),
            };
            self.at += length;
            if is_token {
                return Some(&rest[..length]);
            }
        }
    }
}

/// The last name in some text: `open` in `PREFIX(open)`.
pub(super) fn last_name(text: &str) -> Option<&str> {
    text.rsplit(|letter: char| letter.is_ascii() && !is_in_word(letter as u8)).find(|word| is_name(word))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

pub(super) fn is_name(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| is_in_word(first) && !first.is_ascii_digit())
}

/// The apostrophe in `1'000` starts no literal.
fn number_length(bytes: &[u8]) -> usize {
    let is_in_number = |at: &usize| match bytes[*at..] {
        [b'\'', next, ..] => next.is_ascii_hexdigit(),
        _ => is_in_word(bytes[*at]),
    };
    (0..bytes.len()).take_while(is_in_number).count()
}

/// One that is not closed ends with its line.
fn literal_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            [byte, ..] if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
}

/// From just inside it, through its end.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'/', bytes).find(|at| bytes[..*at].ends_with(b"*")).map(|at| at + 1)
}
