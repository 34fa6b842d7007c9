//! Writes each invariant as a function, in tokens.

use pathlens_ir::{Note, Problem};

use super::PREFIX;
use crate::problem::error;
use crate::token::{Preprocessed, Requirement, Token, spelled};

/// They are to follow all other tokens.
pub(crate) fn definitions(input: &Preprocessed) -> (Vec<Token>, Vec<Problem>) {
    let (mut tokens, mut problems, mut seen) = (vec![], vec![], vec![]);
    for Requirement { written, tokens: condition } in
        input.requirements.iter().filter(|it| &*it.written.note.word == "invariant")
    {
        let note @ Note { span, .. } = &written.note;
        match type_below(note, &input.prelude).or_else(|| type_below(note, &input.tokens)) {
            _ if seen.contains(span) => {}
            _ if condition.is_empty() => problems.push(error(*span, "in `invariant`: expected a condition")),
            None => problems.push(error(
                *span,
                "in `invariant`: put it on its own line above the definition of a struct",
            )),
            Some(_)
                if condition
                    .iter()
                    .any(|it| matches!(&*it.text, "=" | "+=" | "-=" | "++" | "--" | "{" | "}" | ";")) =>
            {
                problems.push(error(*span, "in `invariant`: a condition must change nothing"))
            }
            Some(ty) => {
                let head = spelled(
                    &format!("static _Bool {PREFIX}{} ( const {ty} * self ) {{ return (", seen.len()),
                    *span,
                );
                tokens.extend([head, condition.clone(), spelled(") ; }", *span)].concat());
            }
        }
        seen.push(*span);
    }
    (tokens, problems)
}

/// `struct name`, or the name that a `typedef` gives one with no tag.
fn type_below(note: &Note, tokens: &[Token]) -> Option<String> {
    let start = tokens
        .iter()
        .position(|it| it.span.file == note.span.file && it.span.start >= note.next_code)
        .filter(|_| !note.follows_code)?;
    let mut words = tokens[start..]
        .iter()
        .map(|it| &*it.text)
        .skip_while(|it| matches!(*it, "typedef" | "static" | "__extension__"));
    (words.next()? == "struct").then_some(())?;
    let head = Vec::from_iter(words.by_ref().take_while(|it| *it != "{").take(64));
    if let Some(tag) = head.last().filter(|it| **it != ")") {
        return (!head.contains(&";") && (head.len() == 1 || head[0] == "__attribute__"))
            .then(|| format!("struct {tag}"));
    }
    let mut depth = 1;
    words.by_ref().find(|it| {
        depth += i32::from(*it == "{") - i32::from(*it == "}");
        depth == 0
    })?;
    words
        .take_while(|it| !matches!(*it, ";" | ","))
        .last()
        .filter(|_| &*tokens[start].text == "typedef")
        .map(str::to_owned)
}
