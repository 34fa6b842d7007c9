//! A text's tokens as they are written, with no directive followed and no macro expanded.

use pathlens_ir::FileId;

use super::lexeme::Kind;
use super::lexer::Lexer;
use super::symbol::Symbols;
use crate::limits;
use crate::token::{Token, TokenKind};

/// As many as their limit allows.
pub(crate) fn written_tokens(text: &str) -> Vec<Token> {
    let (mut lexer, mut symbols) = (Lexer::new(text.into(), FileId(0), false), Symbols::default());
    let next = || {
        let lexeme = Some(lexer.next(&mut symbols)).filter(|lexeme| lexeme.kind != Kind::End)?;
        let kind = lexeme.kind.of_token().unwrap_or(TokenKind::Stray);
        Some(Token::new(kind, symbols.text(lexeme.symbol).clone(), lexeme.span))
    };
    std::iter::from_fn(next).take(limits::TOKENS).collect()
}

/// The spellings of a text's tokens, as [`Token::text`] would give them, with nothing expanded or obeyed.
pub fn spellings(text: &str) -> Vec<String> {
    let mut symbols = Symbols::default();
    let mut lexer = Lexer::new(text.into(), FileId(0), false);
    std::iter::from_fn(|| {
        let lexeme = lexer.next(&mut symbols);
        (lexeme.kind != Kind::End).then(|| symbols.text(lexeme.symbol.without_digraph()).to_string())
    })
    .collect()
}
