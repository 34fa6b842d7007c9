//! Joins a function's `requires`, `setup` and `size` notes to its phrase, as arguments like those of its attributes.

use pathlens_ir::{Name, Problem, SIZE_NOTE};

use super::diagnose::diagnose;
use super::phrase::{Packing, Phrase};
use super::tree::Tree;
use crate::problem::error;
use crate::token::{Requirement, Token, TokenKind, spelled};

pub(crate) struct Required {
    pub text: Name,
    /// `requires` is a condition. `setup` and `size` are run for their effect.
    pub word: Name,
    /// Which of the phrase's attribute arguments it is.
    pub argument: Result<usize, Problem>,
}

/// `mark_types` marks the typedef names in a phrase.
pub(super) fn append(
    phrase: &mut Phrase,
    note: &Requirement,
    mark_types: impl FnOnce(&mut Phrase),
) -> Required {
    let span = note.written.note.span;
    let made = |kind, text: &str| Token::new(kind, text.into(), span);
    let [open, close, end] = ["(", ")", ";"].map(|text| made(TokenKind::Punctuator, text));
    let (word, text) = (note.written.note.word.clone(), note.written.note.text.trim_end_matches(';').into());
    let code = match (&*word, &note.tokens[..]) {
        ("size", [pointer, equals, count @ ..])
            if pointer.kind == TokenKind::Identifier && &*equals.text == "=" && !count.is_empty() =>
        {
            let pointer = std::slice::from_ref(pointer);
            let pieces = [
                &spelled(&format!("{SIZE_NOTE} ("), span),
                pointer,
                &spelled(", (", span),
                count,
                &spelled(") , sizeof *", span),
                pointer,
                &spelled(")", span),
            ];
            pieces.concat()
        }
        ("size", _) => {
            return Required { text, word, argument: Err(error(span, "expected `POINTER = COUNT`")) };
        }
        _ => note.tokens.clone(),
    };
    let group = [&[open.clone(), open][..], &code, &[close.clone(), close]].concat();

    // It is parsed alone first, so that its errors are not the function's.
    let trial = [&[made(TokenKind::Identifier, "_Static_assert")][..], &group, &[end]].concat();
    let mut trial = Phrase::new(&trial, &mut Packing::default());
    mark_types(&mut trial);
    let is_setup = &*word == "setup";
    let change = trial.words.iter().find(|word| !is_setup && matches!(word.class, "=" | "+=" | "++" | "{"));
    let argument = if note.tokens.is_empty() {
        Err(error(span, if is_setup { "expected a call" } else { "expected a condition" }))
    } else if let Some(word) = change {
        Err(error(
            word.span,
            format!("`{}` is not allowed, since a condition must change nothing", word.text),
        ))
    } else if Tree::parse(trial.words.iter().map(|word| word.class)).is_err() {
        Err(diagnose(&trial))
    } else {
        Ok(phrase.add_argument(&group))
    };
    Required { text, word, argument }
}
