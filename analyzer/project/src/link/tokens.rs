//! The words of a C text, with no preprocessing.

/// Words, line breaks and single other characters. Comments, literals and spaces are passed over.
#[derive(Clone, Default)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// Just past the last.
    pub at: usize,
    /// Whether a compiler may have read other tokens so far, because of a trigraph, a digraph, a `\u` or a splice.
    pub is_in_doubt: bool,
}

impl<'a> Tokens<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { text, at: 0, is_in_doubt: false }
    }

    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<&'a str> {
        self.take_while(|token| !matches!(*token, "\n" | "\r")).collect()
    }

    /// The `"name"` or `<name>` that comes next, with whether it is in angle brackets.
    pub(super) fn header_name(&self) -> Option<(&'a str, bool)> {
        let mut rest = &self.text[self.at..];
        while let Some(length) = gap_length(rest.as_bytes()) {
            rest = &rest[length..];
        }
        let is_in_angle_brackets = rest.starts_with('<');
        let (rest, close) = (rest.strip_prefix(['<', '"'])?, if is_in_angle_brackets { '>' } else { '"' });
        let (name, after) = rest.split_at(rest.find([close, '\n', '\r'])?);
        after.starts_with(close).then_some((name, is_in_angle_brackets))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let rest = &self.text[self.at..];
            let bytes = rest.as_bytes();
            let (length, is_token) = match (gap_length(bytes), bytes) {
                (_, []) => return None,
                (Some(length), [b'\\', ..]) => {
                    let sides = self.text.as_bytes()[..self.at].last().zip(bytes.get(length));
                    self.is_in_doubt |= sides.is_some_and(|(before, after)| would_join(*before, *after));
                    (length, false)
                }
                (Some(length), _) => (length, false),
                (_, [b'"' | b'\'', ..]) => (literal_length(bytes), false),
                (_, [b'0'..=b'9', ..]) => (number_length(bytes), true),
                (_, [first, second, ..]) if is_other_spelling([*first, *second]) => {
                    self.is_in_doubt = true;
                    (1, true)
                }
                _ => (bytes.iter().take_while(|byte| is_in_word(**byte)).count().max(1), true),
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
            [b'\\', _, ..] => at += splices_length(&bytes[at..]).max(2),
            [byte, ..] if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
}

/// Whether a trigraph, a digraph or an escaped letter starts so.
fn is_other_spelling(pair: [u8; 2]) -> bool {
    matches!(&pair, b"??" | b"%:" | b"<%" | b"%>" | b"<:" | b":>" | b"\\u" | b"\\U")
}

/// Whether a splice between these hides something that the index looks for.
fn would_join(before: u8, after: u8) -> bool {
    (is_in_word(before) && is_in_word(after))
        || is_other_spelling([before, after])
        || matches!(&[before, after], b"/*" | b"//" | b"##")
}

/// That of the comment, the spaces or the splices that come first.
fn gap_length(bytes: &[u8]) -> Option<usize> {
    let length = match bytes {
        [b'/', b'*', inner @ ..] => comment_length(inner).map_or(bytes.len(), |length| length + 2),
        [b'/', b'/', ..] => line_length(bytes),
        [b'\\', ..] => splices_length(bytes),
        _ => bytes.iter().take_while(|it| matches!(it, b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\0')).count(),
    };
    (length > 0).then_some(length)
}

/// As in GCC, blanks may follow the backslash.
fn splices_length(bytes: &[u8]) -> usize {
    let mut at = 0;
    while bytes.get(at) == Some(&b'\\') {
        let end = at + 1 + bytes[at + 1..].iter().take_while(|it| matches!(it, b' ' | b'\t')).count();
        at = match bytes[end..] {
            [b'\r', b'\n', ..] => end + 2,
            [b'\r' | b'\n', ..] => end + 1,
            _ => break,
        };
    }
    at
}

/// With the lines that are spliced to it.
fn line_length(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(skipped) = memchr::memchr3(b'\n', b'\r', b'\\', &bytes[at..]) {
        at += skipped;
        if bytes[at] != b'\\' {
            return at;
        }
        at += splices_length(&bytes[at..]).max(1);
    }
    bytes.len()
}

/// From just inside it, through its end.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    let mut after_stars =
        memchr::memchr_iter(b'*', bytes).map(|at| at + 1 + splices_length(&bytes[at + 1..]));
    after_stars.find(|at| bytes.get(*at) == Some(&b'/')).map(|at| at + 1)
}
