//! Finds the tokens and comments of any text, whether or not it parses.

use pathlens_ir::Span;

use super::span;
use crate::limits;

const PAIRS: [&str; 15] =
    ["->", "..", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "+=", "-=", "*=", "/=", "%="];

/// The tokens, then the comments. It stops once past their limit.
pub(super) fn scan(text: &str) -> (Vec<Span>, Vec<Span>) {
    let (mut tokens, mut comments, mut at) = (vec![], vec![], 0);
    while let Some(gap) = text[at..].find(|letter| !is_blank(letter))
        && tokens.len() + comments.len() <= limits::TOKENS
    {
        let rest = &text[at + gap..];
        let comment = comment_length(rest);
        let end = at + gap + comment.unwrap_or_else(|| token_length(rest));
        if comment.is_some() { &mut comments } else { &mut tokens }.push(span(at + gap, end));
        at = end;
    }
    (tokens, comments)
}

/// An editor's buffer may still have its byte-order mark, and DOS ends a file with Ctrl-Z.
pub(super) fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{feff}' | '\x1a')
}

fn comment_length(text: &str) -> Option<usize> {
    match text.get(..2)? {
        "//" => Some(text.find(['\n', '\r']).unwrap_or(text.len())),
        "/*" => Some(text[2..].find("*/")? + 4),
        _ => None,
    }
}

fn token_length(text: &str) -> usize {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    match text.chars().next() {
        Some('"') => text[1..]
            .find(['"', '\n', '\r'])
            .filter(|at| text[1 + at..].starts_with('"'))
            .map_or(1, |at| at + 2),
        Some(first) if is_in_word(first) => text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()),
        // A comment that is never closed takes the rest of the file.
        _ if text.starts_with("/*") => text.len(),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        first => first.map_or(0, char::len_utf8),
    }
}
