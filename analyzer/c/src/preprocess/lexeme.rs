//! Tokens as the preprocessor handles them.

use pathlens_ir::Span;

use super::symbol::{Symbol, Symbols};
use crate::token::TokenKind;

#[derive(Clone, Copy, Debug)]
pub(super) struct Lexeme {
    pub kind: Kind,
    pub symbol: Symbol,
    pub span: Span,
    pub follows_space: bool,
    /// It named a macro inside that macro's own expansion, and so never expands.
    pub is_painted: bool,
    pub is_position: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// With its quotes or angle brackets.
    HeaderName,
    /// A literal with no closing quote.
    Unterminated,
    Stray,
    /// The `#` that starts a directive.
    Directive,
    /// Stands for no tokens, and hands its space on to the next.
    Placemarker,
    /// The end of a file, a directive or a macro's argument.
    End,
}

impl Kind {
    /// `None` for what the parser has no use for.
    #[inline]
    pub(super) fn of_token(self) -> Option<TokenKind> {
        Some(match self {
            Self::Identifier => TokenKind::Identifier,
            Self::Number => TokenKind::Number,
            Self::Character => TokenKind::Character,
            Self::String => TokenKind::String,
            Self::Punctuator => TokenKind::Punctuator,
            _ => return None,
        })
    }
}

impl Lexeme {
    pub(super) fn new(kind: Kind, symbol: Symbol, span: Span) -> Self {
        Self { kind, symbol, span, follows_space: false, is_painted: false, is_position: false }
    }

    /// One with no spelling.
    pub(super) fn marker(kind: Kind, span: Span) -> Self {
        Self::new(kind, Symbol::EMPTY, span)
    }

    pub(super) fn is(self, symbol: Symbol) -> bool {
        self.symbol.without_digraph() == symbol
    }
}

/// The tokens as text, with one space wherever the source had any.
pub(super) fn spell(lexemes: &[Lexeme], symbols: &Symbols) -> String {
    spell_with(lexemes, |lexeme, text| text.push_str(symbols.text(lexeme.symbol)))
}

/// What the `#` operator makes of the tokens.
pub(super) fn stringify(lexemes: &[Lexeme], symbols: &Symbols) -> String {
    let mut body = spell_with(lexemes, |lexeme, text| match lexeme.kind {
        Kind::String | Kind::Character => text.push_str(&escape(symbols.text(lexeme.symbol))),
        _ => text.push_str(symbols.text(lexeme.symbol)),
    });
    // A lone backslash at the end would escape the closing quote.
    if (body.len() - body.trim_end_matches('\\').len()) % 2 == 1 {
        body.pop();
    }
    format!("\"{body}\"")
}

/// A string literal that holds the text.
pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// The text between a string literal's quotes, with `\"` and `\\` undone.
pub(super) fn unquote(literal: &str) -> String {
    let body = literal.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"')).unwrap_or_default();
    body.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
}

/// The span from one to the other, or the first if they are in different files.
pub(super) fn join(first: Span, last: Span) -> Span {
    if first.file != last.file {
        return first;
    }
    Span { file: first.file, start: first.start.min(last.start), end: first.end.max(last.end) }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}

fn spell_with(lexemes: &[Lexeme], write: impl Fn(Lexeme, &mut String)) -> String {
    let mut text = String::new();
    let mut needs_space = false;
    for lexeme in lexemes {
        needs_space |= lexeme.follows_space;
        if lexeme.kind != Kind::Placemarker {
            if std::mem::take(&mut needs_space) && !text.is_empty() {
                text.push(' ');
            }
            write(*lexeme, &mut text);
        }
    }
    text
}
