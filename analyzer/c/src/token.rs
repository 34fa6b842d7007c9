//! What the preprocessor hands to the parser.

use std::sync::Arc;

use pathlens_ir::{Name, Problem, SourceFile, Span};

use crate::preprocess::notes::Written;

/// What the preprocessor can tell of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Keywords too.
    Identifier,
    /// A preprocessing number: any integer or floating constant.
    Number,
    /// With its prefix and quotes.
    Character,
    /// With its prefix and quotes. Adjacent strings are not joined.
    String,
    /// Digraphs are already spelled as what they stand for.
    Punctuator,
    /// A whole `#pragma` or `_Pragma` that affects meaning, such as `pack(push, 1)`.
    Pragma,
    /// A character that belongs to no token.
    Stray,
}

/// A token after macro expansion.
#[derive(Clone, Debug)]
pub struct Token {
    /// Whether it is a name, a literal and so on.
    pub kind: TokenKind,
    /// With line splices removed.
    pub text: Name,
    /// Where it is written, or else the use of the macro that made it.
    pub span: Span,
    /// Whether it tells where or when the code was compiled, as what `__LINE__` or `__DATE__` gives does.
    pub is_position: bool,
}

impl Token {
    pub(crate) fn new(kind: TokenKind, text: Name, span: Span) -> Self {
        Self { kind, text, span, is_position: false }
    }
}

/// A note that holds code, such as `requires`, and stands in active text.
#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub written: Written,
    /// Expanded with the macros in force at the note.
    pub tokens: Vec<Token>,
}

/// One file after preprocessing.
#[derive(Clone, Debug)]
pub struct Preprocessed {
    /// The tokens of the file's leading includes. While those are unchanged this is the same `Arc`,
    /// so what is made of them can be cached by its identity.
    pub prelude: Arc<Vec<Token>>,
    /// The tokens that follow.
    pub tokens: Vec<Token>,
    /// Every file that was read. The ids of those that the prelude read last as long as it does.
    pub files: Vec<Arc<SourceFile>>,
    /// Text that an `#if` left out, in files that are not the system's.
    pub inactive: Vec<Span>,
    /// The names of the headers that were not found.
    pub missing_headers: Vec<Name>,
    pub(crate) requirements: Vec<Requirement>,
    /// The user's pragmas that act as attributes, such as `weak handler`.
    pub(crate) pragmas: Vec<Name>,
    /// Errors and warnings, in the order that they were met.
    pub problems: Vec<Problem>,
    /// Whether a limit ended the run, so that the tokens are only the first.
    pub(crate) is_halted: bool,
}

/// The tokens of some code that has a space between each two, and only names and punctuation.
pub(crate) fn spelled(code: &str, span: Span) -> Vec<Token> {
    let kind = |word: &str| {
        if word.starts_with(|it: char| it.is_alphabetic() || it == '_') {
            TokenKind::Identifier
        } else {
            TokenKind::Punctuator
        }
    };
    code.split(' ').map(|word| Token::new(kind(word), word.into(), span)).collect()
}
