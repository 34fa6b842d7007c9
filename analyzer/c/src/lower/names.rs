//! Notes which named constants go with which variable, member, argument or result.

use std::ops::Range;

use pathlens_ir::{ConstantRole, NamedConstant};

use crate::syntax::Word;

/// How many words back the subject of a constant is looked for.
const REACH: usize = 48;

/// For a constant expression that is one word in the source. Only the text tells whether that is a name.
pub(super) fn named_constant(words: &[Word], at: Range<usize>, value: i128) -> Option<NamedConstant> {
    let name = words.get(at.start)?.span;
    let is_part = |word: &&Word| word.span == name;
    let (before, inside, after) = (&words[..at.start], words.get(at.clone())?, &words[at.end..]);
    let opening = before.iter().rev().take_while(is_part);
    let mut rest_of_macro = opening.clone().chain(after.iter().take_while(is_part));
    if inside.is_empty()
        || !inside.iter().all(|it| is_part(&it))
        || !rest_of_macro.all(|it| matches!(it.class, "(" | ")"))
    {
        return None;
    }
    let before = &before[..before.len() - opening.count()];
    let is_joined = after.iter().find(|it| !is_part(it)).is_some_and(|it| it.class == "|");
    let (subject, role) = subject(&before[before.len().saturating_sub(REACH)..], is_joined)?;
    Some(NamedConstant { name, value, subject: subject.span, role })
}

/// The variable, the member or the macro that some words end in.
pub(super) fn last_name(words: &[Word]) -> Option<&Word> {
    let (last, rest) = words.split_last()?;
    (is_name(last) || rest.last().is_some_and(|it| it.span == last.span)).then_some(last)
}

fn subject(mut before: &[Word], mut is_flag: bool) -> Option<(&Word, ConstantRole)> {
    loop {
        let (last, rest) = before.split_last()?;
        let role = if is_flag { ConstantRole::Flag } else { ConstantRole::Value };
        before = match last.class {
            _ if &*last.text == "return" => return Some((last, role)),
            "=" | "==" | "!=" => return Some((last_name(rest)?, role)),
            _ if matches!(&*last.text, "&" | "&=" | "|=" | "^=") => {
                return Some((last_name(rest)?, ConstantRole::Flag));
            }
            "(" if rest.last().is_some_and(is_callee) => return argument(before),
            "," => return argument(before),
            "(" | "~" => rest,
            "|" => {
                is_flag = true;
                let other = rest.last()?.span;
                &rest[..=rest.iter().rposition(|it| it.span != other)?]
            }
            _ => return None,
        };
    }
}

fn argument(before: &[Word]) -> Option<(&Word, ConstantRole)> {
    let (mut depth, mut position) = (0, 0);
    for (at, word) in before.iter().enumerate().rev() {
        match (word.class, depth) {
            ("(", 0) => {
                return before[..at]
                    .last()
                    .filter(|it| is_callee(it))
                    .map(|it| (it, ConstantRole::Argument(position)));
            }
            ("(", _) => depth -= 1,
            (")", _) => depth += 1,
            (",", 0) => position += 1,
            _ => {}
        }
    }
    None
}

fn is_name(word: &Word) -> bool {
    word.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
}

fn is_callee(word: &Word) -> bool {
    is_name(word) && &*word.text != "return"
}
