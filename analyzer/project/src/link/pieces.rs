//! A header as its directives and top-level declarations, each with the names that it may give a meaning.

use pathlens_ir::is_among;

use super::tokens::{Tokens, is_name};
use super::vocabulary::Vocabulary;

/// No declaration gives them a meaning.
const KEYWORDS: &str = "_Atomic _Bool _Complex _Noreturn __inline __inline__ __restrict bool char const double enum extern \
    float inline int long restrict short signed sizeof static struct typedef union unsigned void volatile";

pub(super) struct Piece<'a> {
    pub text: &'a str,
    /// How many line breaks come before it.
    pub line: usize,
    pub tokens: Vec<&'a str>,
}

/// `None` if its braces do not match, as where the branches of an `#if` each open one.
pub(super) fn pieces(text: &str) -> Option<Vec<Piece<'_>>> {
    let (mut all, mut reader, mut tokens) = (vec![], Tokens::of(text), vec![]);
    let (mut start, mut depth, mut is_body) = (0, 0usize, false);
    let mut line = 0;
    while let Some(token) = reader.next() {
        if matches!(token, "\n" | "\r") {
            continue;
        }
        if tokens.is_empty() {
            let earlier = std::mem::replace(&mut start, reader.at - token.len());
            line += text[earlier..start].matches('\n').count();
        }
        let before = tokens.last().copied();
        tokens.push(token);
        let is_whole = match token {
            "#" => {
                tokens.extend(reader.rest_of_line());
                before.is_none()
            }
            "{" if tokens == ["extern", "{"] => true,
            "{" => {
                is_body |= depth == 0 && before == Some(")") && !tokens.contains(&"=");
                depth += 1;
                false
            }
            "}" if before.is_none() => true,
            "}" => {
                depth = depth.checked_sub(1)?;
                depth == 0 && is_body
            }
            _ => token == ";" && depth == 0,
        };
        if is_whole {
            all.push(Piece {
                text: reader.since(start).trim_end(),
                line,
                tokens: std::mem::take(&mut tokens),
            });
            is_body = false;
        }
    }
    tokens.is_empty().then_some(all)
}

impl<'a> Piece<'a> {
    /// Code that has none of these names, even through other pieces, is the same with or without it. `None` if that is not
    /// sure, as for an `#if`, a definition that is linked, or what a macro declares.
    pub(super) fn declared(&self, vocabulary: &Vocabulary) -> Option<Vec<&'a str>> {
        match self.tokens[..] {
            ["#", "define" | "undef", name, ..] => Some(vec![name]),
            [first, "(", ..] if is_name(first) => None,
            [first, ..] if !is_name(first) || self.tokens.contains(&"#") || self.is_linked() => None,
            _ => self.declarators(vocabulary),
        }
    }

    fn is_linked(&self) -> bool {
        let has = |token| self.tokens.contains(&token);
        let is_only_declared = match self.tokens[..] {
            ["typedef", ..] | ["struct" | "union" | "enum", .., "}", ";"] | ["struct" | "union", _, ";"] => {
                true
            }
            ["extern", ..] => !has("=") && !has("{"),
            [.., ")", ";"] => {
                !has("=")
                    && !has("{")
                    && !self.tokens.windows(3).any(|it| it[..2] == ["(", "*"] && is_name(it[2]))
            }
            _ => false,
        };
        !is_only_declared && self.tokens[0] != "static"
    }

    fn declarators(&self, vocabulary: &Vocabulary) -> Option<Vec<&'a str>> {
        // For each open bracket, whether a name in it may be one that is declared.
        let (mut names, mut open) = (vec![], Vec::<bool>::new());
        let mut is_enum = false;
        for (at, token) in self.tokens.iter().copied().enumerate() {
            let (before, after) =
                (self.tokens[at.saturating_sub(1)], self.tokens.get(at + 1).copied().unwrap_or(";"));
            let may_declare = open.last().copied().unwrap_or(true);
            match token {
                "(" => open.push(may_declare && after == "*"),
                "[" => open.push(false),
                "{" => open.push(std::mem::take(&mut is_enum)),
                ")" | "]" | "}" => drop(open.pop()?),
                "enum" => {
                    is_enum =
                        after == "{" || self.tokens.get(at + 2).is_some_and(|it| matches!(*it, "{" | ":"))
                }
                _ if !is_name(token) || is_among(token, KEYWORDS) => {}
                // A tag outlives the struct that it is defined in.
                _ if after == "{" => names.push(token),
                _ if !may_declare => {}
                _ if vocabulary.is_macro(token) && (open.is_empty() || matches!(before, "{" | ",")) => {
                    return None;
                }
                _ if after == "(" && (token.starts_with("__") || token == token.to_uppercase()) => {
                    return None;
                }
                _ if after == "*" || (is_name(after) && !after.starts_with("__")) => {}
                _ => names.push(token),
            }
        }
        Some(names)
    }
}
