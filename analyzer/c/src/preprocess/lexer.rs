//! Reads one text token by token, line by line, or from directive to directive.

use std::sync::Arc;

use pathlens_ir::{FileId, Span};

use super::lexeme::{Kind, Lexeme};
use super::scan::{END, Scanner};
use super::symbol::{Symbol, Symbols};
use crate::limits;
use crate::literal::Spelling;

#[derive(Clone)]
pub(super) struct Lexer {
    text: Arc<str>,
    has_trigraphs: bool,
    spelling: Spelling,
    pub file: FileId,
    pub position: Position,
    /// The opening of a comment that ran to the end of the text.
    pub open_comment: Option<Span>,
}

#[derive(Clone, Copy)]
pub(super) struct Position {
    pub offset: usize,
    starts_line: bool,
}

impl Lexer {
    pub(super) fn new(text: Arc<str>, file: FileId, has_trigraphs: bool) -> Self {
        // An editor's buffer may still have its byte-order mark.
        let offset = text.len() - text.trim_start_matches('\u{feff}').len();
        let position = Position { offset, starts_line: true };
        Self { text, has_trigraphs, spelling: Spelling::Plain, file, position, open_comment: None }
    }

    pub(super) fn spelled(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// The next token, on any line.
    #[inline]
    pub(super) fn next(&mut self, symbols: &mut Symbols) -> Lexeme {
        let follows_space = self.skip_blank(true);
        let starts_line = self.position.starts_line;
        let mut lexeme = self.take(follows_space || starts_line, symbols);
        if starts_line && lexeme.is(Symbol::HASH) {
            lexeme.kind = Kind::Directive;
        }
        lexeme
    }

    /// The next token of this line. The line's ending is not passed.
    pub(super) fn next_in_line(&mut self, symbols: &mut Symbols) -> Lexeme {
        let follows_space = self.skip_blank(false);
        self.take(follows_space, symbols)
    }

    /// Adds the rest of a directive's tokens to `line`, and returns its end. It stops once past their limit.
    pub(super) fn read_line(
        &mut self,
        name: Symbol,
        line: &mut Vec<Lexeme>,
        symbols: &mut Symbols,
    ) -> Lexeme {
        loop {
            let expects_header = match line[..] {
                [] => name.is_include(),
                [.., operator, open] => {
                    matches!(operator.symbol, Symbol::HAS_INCLUDE | Symbol::HAS_INCLUDE_NEXT)
                        && open.symbol == Symbol::OPEN
                }
                _ => false,
            };
            let header = if expects_header { self.header_name(symbols) } else { None };
            match header.unwrap_or_else(|| self.next_in_line(symbols)) {
                end if end.kind == Kind::End => return end,
                last if line.len() > limits::DIRECTIVE_TOKENS => return last,
                lexeme => line.push(lexeme),
            }
        }
    }

    /// The next [`Kind::Directive`] or the end, without making the tokens on the way.
    pub(super) fn next_directive(&mut self, symbols: &mut Symbols) -> Lexeme {
        loop {
            self.skip_blank(true);
            let first = self.scanner().at(self.position.offset).0;
            if first == END || (self.position.starts_line && matches!(first, b'#' | b'%')) {
                let lexeme = self.next(symbols);
                if matches!(lexeme.kind, Kind::Directive | Kind::End) {
                    return lexeme;
                }
            }
            self.skip_line();
        }
    }

    /// The span of the next token, which is not kept. It is empty at the end of the text.
    pub(super) fn next_span(&mut self) -> Span {
        let is_at_end = self.skip_to_token();
        let start = self.position.offset;
        let end = if is_at_end { start } else { self.scanner().token(start).1 };
        self.position = Position { offset: end, starts_line: false };
        self.span(start, end)
    }

    /// Passes blank lines and comments, and says whether the text ends there.
    pub(super) fn skip_to_token(&mut self) -> bool {
        self.skip_blank(true);
        self.position.offset == self.text.len()
    }

    fn scanner(&self) -> Scanner<'_> {
        Scanner { text: &self.text, has_trigraphs: self.has_trigraphs }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start: start as u32, end: end as u32 }
    }

    #[inline]
    fn take(&mut self, follows_space: bool, symbols: &mut Symbols) -> Lexeme {
        let start = self.position.offset;
        if matches!(self.scanner().at(start).0, b'\n' | END) {
            return Lexeme::marker(Kind::End, self.span(start, start));
        }
        let (kind, end) = self.scanner().token(start);
        Lexeme { follows_space, ..self.take_until(kind, end, symbols) }
    }

    #[inline]
    fn take_until(&mut self, kind: Kind, end: usize, symbols: &mut Symbols) -> Lexeme {
        let start = self.position.offset;
        let text = &self.text[start..end];
        let symbol = match text.as_bytes() {
            [byte] => Symbol::ascii(*byte),
            _ if self.spelling != Spelling::Plain && matches!(kind, Kind::String | Kind::Character) => {
                symbols.intern(&self.spelling.apply(&self.scanner().clean(kind, start, end)))
            }
            bytes if bytes.iter().any(|byte| matches!(byte, b'\\' | b'?')) => {
                symbols.intern(&self.scanner().clean(kind, start, end))
            }
            _ => symbols.intern(text),
        };
        self.position = Position { offset: end, starts_line: false };
        Lexeme::new(kind, symbol, self.span(start, end))
    }

    fn header_name(&mut self, symbols: &mut Symbols) -> Option<Lexeme> {
        self.skip_blank(false);
        let end = match self.scanner().at(self.position.offset) {
            (b'<', next) => self.scanner().quoted_end(b'>', next, false).ok()?,
            (b'"', next) => self.scanner().quoted_end(b'"', next, false).ok()?,
            _ => return None,
        };
        Some(self.take_until(Kind::HeaderName, end, symbols))
    }

    /// Passes spaces, comments and splices, and says whether there was more than splices.
    #[inline]
    fn skip_blank(&mut self, crosses_lines: bool) -> bool {
        let mut is_space = false;
        loop {
            let offset = self.position.offset;
            let (byte, next) = self.scanner().at(offset);
            self.position.offset = match byte {
                // DOS ends a file with Ctrl-Z.
                b' ' | b'\t' | 0x0b | 0x0c | 0x1a | 0 => self.scanner().skip_until(next, |byte| byte != b' '),
                b'\n' if crosses_lines => {
                    self.position.starts_line = true;
                    next
                }
                b'/' if matches!(self.scanner().at(next).0, b'/' | b'*') => {
                    self.comment_end(offset, next).unwrap_or(next)
                }
                _ if next == offset + 1 && byte != END => return is_space,
                _ => {
                    self.position.offset = self.after_splices(byte, next);
                    return is_space;
                }
            };
            is_space = true;
        }
    }

    /// Where the byte that ends at `next` starts.
    fn after_splices(&self, byte: u8, next: usize) -> usize {
        match byte {
            END => next,
            b'\n' => next - 1,
            _ if self.text.as_bytes()[next - 1] == byte => next - 1,
            _trigraph => next - 3,
        }
    }

    /// The end of the comment that a slash starts, if it starts one.
    fn comment_end(&mut self, slash: usize, next: usize) -> Option<usize> {
        match self.scanner().at(next) {
            (b'/', body) => Some(self.scanner().line_end(body)),
            (b'*', body) => Some(self.scanner().block_comment_end(body).unwrap_or_else(|| {
                self.open_comment = Some(self.span(slash, body));
                self.text.len()
            })),
            _ => None,
        }
    }

    fn skip_line(&mut self) {
        let matters = |byte| matches!(byte, b'\n' | b'\r' | b'\\' | b'?' | b'/' | b'"' | b'\'');
        let mut offset = self.position.offset;
        loop {
            offset = self.scanner().skip_until(offset, matters);
            offset = match self.scanner().at(offset) {
                (b'\n' | END, _) => break,
                (b'/', next) => self.comment_end(offset, next).unwrap_or(next),
                (quote @ (b'"' | b'\''), next) => {
                    self.scanner().quoted_end(quote, next, true).unwrap_or_else(|line_end| line_end)
                }
                (_, next) => next,
            };
        }
        self.position = Position { offset, starts_line: false };
    }
}
