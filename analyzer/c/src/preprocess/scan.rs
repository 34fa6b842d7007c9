//! Where tokens, comments and lines end. Splices and trigraphs are read in place, so offsets stay true.

use super::lexeme::Kind;

/// What [`Scanner::at`] gives past the end. UTF-8 never holds this byte.
pub(super) const END: u8 = 0xff;

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub has_trigraphs: bool,
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

impl Scanner<'_> {
    /// The next byte that is not part of a splice, and the offset after it. A carriage return reads as `\n`.
    #[inline]
    pub(super) fn at(self, offset: usize) -> (u8, usize) {
        match self.byte(offset) {
            b'\\' | b'?' | b'\r' | END => self.unusual_at(offset),
            byte => (byte, offset + 1),
        }
    }

    /// The kind and the end of the token that starts here.
    #[inline]
    pub(super) fn token(self, start: usize) -> (Kind, usize) {
        let (first, next) = self.at(start);
        match first {
            b'(' | b')' | b',' | b';' | b'[' | b']' | b'{' | b'}' | b'~' | b'?' => (Kind::Punctuator, next),
            b'0'..=b'9' => (Kind::Number, self.number_end(next)),
            b'"' | b'\'' => self.literal(first, next),
            b'L' | b'U' | b'u' => self.prefixed_literal(first, next).unwrap_or_else(|| self.word(next)),
            _ if IS_WORD_BYTE[first as usize] => self.word(next),
            b'.' if self.at(next).0.is_ascii_digit() => (Kind::Number, self.number_end(next)),
            b'\\' | 0x80.. => match self.extended_letter(start) {
                Some((_, end)) => self.word(end),
                None => (Kind::Stray, self.skip_until(next, |byte| byte & 0xc0 != 0x80)),
            },
            _ => self.punctuator_end(first, next).map_or((Kind::Stray, next), |end| (Kind::Punctuator, end)),
        }
    }

    /// A token's text without splices and trigraphs, and with an identifier's `\u` escapes as letters.
    pub(super) fn clean(self, kind: Kind, mut offset: usize, end: usize) -> String {
        let mut bytes = Vec::with_capacity(end - offset);
        while offset < end {
            let letter = (kind == Kind::Identifier).then(|| self.extended_letter(offset)).flatten();
            let (byte, next) = self.at(offset);
            match letter {
                Some((letter, _)) => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
                None if next <= end && byte != END => bytes.push(byte),
                None => {}
            }
            offset = letter.map_or(next, |(_, next)| next);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The end of a block comment whose text starts here.
    pub(super) fn block_comment_end(self, mut offset: usize) -> Option<usize> {
        loop {
            offset += self.text[offset..].find('*')? + 1;
            while self.byte(offset) == b'*' {
                offset += 1;
            }
            if let (b'/', end) = self.at(offset) {
                return Some(end);
            }
        }
    }

    /// Where the line ends, taking no notice of comments or quotes.
    pub(super) fn line_end(self, mut offset: usize) -> usize {
        loop {
            offset = self.skip_until(offset, |byte| matches!(byte, b'\n' | b'\r' | b'\\' | b'?'));
            match self.at(offset) {
                (b'\n' | END, _) => return offset,
                (_, next) => offset = next,
            }
        }
    }

    /// The offset after the closing quote, or else the end of the line as an error.
    pub(super) fn quoted_end(self, quote: u8, mut offset: usize, has_escapes: bool) -> Result<usize, usize> {
        loop {
            offset = match self.at(offset) {
                (b'\n' | END, _) => return Err(offset),
                (byte, next) if byte == quote => return Ok(next),
                (b'\\', next) if has_escapes && self.at(next).0 != b'\n' => self.at(next).1,
                (_, next) => next,
            };
        }
    }

    #[inline]
    pub(super) fn skip_until(self, offset: usize, stops: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[offset..];
        offset + rest.iter().position(|byte| stops(*byte)).unwrap_or(rest.len())
    }

    #[inline]
    fn byte(self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(END)
    }

    fn unusual_at(self, mut offset: usize) -> (u8, usize) {
        loop {
            let (byte, next) = match self.byte(offset) {
                END => return (END, offset),
                b'\r' => return (b'\n', offset + 1),
                b'?' => self.trigraph(offset).map_or((b'?', offset + 1), |byte| (byte, offset + 3)),
                byte => (byte, offset + 1),
            };
            if byte != b'\\' {
                return (byte, next);
            }
            // Like GCC, allow blanks between the backslash and the line's end.
            let ending = self.skip_until(next, |byte| !matches!(byte, b' ' | b'\t'));
            offset = match (self.byte(ending), self.byte(ending + 1)) {
                (b'\r', b'\n') => ending + 2,
                (b'\r' | b'\n', _) => ending + 1,
                _ => return (byte, next),
            };
        }
    }

    fn trigraph(self, offset: usize) -> Option<u8> {
        if !self.has_trigraphs || self.byte(offset + 1) != b'?' {
            return None;
        }
        b"=/'()!<>-".iter().position(|byte| *byte == self.byte(offset + 2)).map(|index| b"#\\^[]|{}~"[index])
    }

    #[inline]
    fn word(self, mut offset: usize) -> (Kind, usize) {
        loop {
            offset = self.skip_until(offset, |byte| !IS_WORD_BYTE[byte as usize]);
            match self.word_part_end(offset) {
                Some(next) => offset = next,
                None => return (Kind::Identifier, offset),
            }
        }
    }

    #[inline]
    fn word_part_end(self, offset: usize) -> Option<usize> {
        match self.at(offset) {
            (byte, next) if IS_WORD_BYTE[byte as usize] => Some(next),
            (b'\\' | 0x80.., _) => self.extended_letter(offset).map(|(_, end)| end),
            _ => None,
        }
    }

    /// A letter beyond ASCII, written as itself or as a `\u` escape.
    fn extended_letter(self, offset: usize) -> Option<(char, usize)> {
        let (letter, end) = match self.at(offset) {
            (b'\\', next) => self.universal_character(next)?,
            (0xc0..=0xf4, next) => {
                self.text[next - 1..].chars().next().map(|letter| (letter, next - 1 + letter.len_utf8()))?
            }
            _ => return None,
        };
        is_extended_letter(letter).then_some((letter, end))
    }

    fn universal_character(self, offset: usize) -> Option<(char, usize)> {
        let (length, mut offset) = match self.at(offset) {
            (b'u', next) => (4, next),
            (b'U', next) => (8, next),
            _ => return None,
        };
        let mut code = 0;
        for _ in 0..length {
            let (digit, next) = self.at(offset);
            code = code << 4 | char::from(digit).to_digit(16)?;
            offset = next;
        }
        Some((char::from_u32(code)?, offset))
    }

    fn number_end(self, mut offset: usize) -> usize {
        loop {
            offset = match self.at(offset) {
                (b'e' | b'E' | b'p' | b'P', next) => self.one_of(next, b"+-").unwrap_or(next),
                (b'.', next) => next,
                (b'\'', next) if self.at(next).0.is_ascii_alphanumeric() => next,
                _ => match self.word_part_end(offset) {
                    Some(next) => next,
                    None => return offset,
                },
            };
        }
    }

    fn prefixed_literal(self, first: u8, next: usize) -> Option<(Kind, usize)> {
        let next = self.one_of(next, b"8").filter(|_| first == b'u').unwrap_or(next);
        let (quote, body) = self.at(next);
        matches!(quote, b'"' | b'\'').then(|| self.literal(quote, body))
    }

    fn literal(self, quote: u8, body: usize) -> (Kind, usize) {
        match self.quoted_end(quote, body, true) {
            Ok(end) => (if quote == b'"' { Kind::String } else { Kind::Character }, end),
            // The brackets that end the line are most likely code, and losing them would unbalance the rest.
            Err(end) => {
                let kept = self.text[body..end].trim_end_matches([')', ']', '{', '}', ';', ',', ' ', '\t']);
                (Kind::Unterminated, body + kept.len())
            }
        }
    }

    fn punctuator_end(self, first: u8, next: usize) -> Option<usize> {
        let (second, after) = self.at(next);
        let twice = |one: &[u8], two: &[u8], from| self.one_of(self.one_of(from, one)?, two);
        Some(match (first, second) {
            (b'<', b'<') | (b'>', b'>') => self.one_of(after, b"=").unwrap_or(after),
            (b'%', b':') => twice(b"%", b":", after).unwrap_or(after),
            (b'.', _) => twice(b".", b".", next).unwrap_or(next),
            (b'+' | b'-' | b'&' | b'|' | b'#', _) if second == first => after,
            (b'-' | b':' | b'%', b'>') | (b'<', b':' | b'%') => after,
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', _) => {
                if second == b'=' {
                    after
                } else {
                    next
                }
            }
            (b'#' | b':', _) => next,
            _ => return None,
        })
    }

    fn one_of(self, offset: usize, bytes: &[u8]) -> Option<usize> {
        let (byte, next) = self.at(offset);
        bytes.contains(&byte).then_some(next)
    }
}

/// The ranges of C11's Annex D.
fn is_extended_letter(letter: char) -> bool {
    matches!(u32::from(letter),
        0xa8 | 0xaa | 0xad | 0xaf | 0xb2..=0xb5 | 0xb7..=0xba | 0xbc..=0xbe | 0xc0..=0xd6 | 0xd8..=0xf6
        | 0xf8..=0x167f | 0x1681..=0x180d | 0x180f..=0x1fff | 0x200b..=0x200d | 0x202a..=0x202e
        | 0x203f..=0x2040 | 0x2054 | 0x2060..=0x218f | 0x2460..=0x24ff | 0x2776..=0x2793 | 0x2c00..=0x2dff
        | 0x2e80..=0x2fff | 0x3004..=0x3007 | 0x3021..=0x302f | 0x3031..=0xd7ff | 0xf900..=0xfd3d
        | 0xfd40..=0xfdcf | 0xfdf0..=0xfe44 | 0xfe47..=0xfffd | 0x10000..=0xefffd)
}
