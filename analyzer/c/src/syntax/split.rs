//! Finds where each top-level declaration ends. Where brackets do not match, the layout decides:
//! declarations and the braces that close them stand in column 0.

use std::ops::Range;
use std::sync::Arc;

use pathlens_ir::SourceFile;

use super::keywords::{class, is_specifier};
use crate::token::{Token, TokenKind};

/// How far ahead a function's body is looked for, in tokens.
const LONGEST_HEADER: usize = 512;

/// How many tokens may be passed in vain while looking for the ends of unbalanced declarations. After that, the rest
/// of the file is taken for one.
const LONGEST_SEARCH: usize = 1 << 23;

pub(super) struct Splitter<'a> {
    pub tokens: &'a [Token],
    pub files: &'a [Arc<SourceFile>],
}

/// The index after the bracket that closes the one at `open`; `open` itself if there is none at all.
pub(crate) fn group_end(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate().skip(open) {
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            _ if depth == 0 => return open,
            ")" | "]" | "}" if depth == 1 => return at + 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

impl Splitter<'_> {
    pub(super) fn split(&self) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = vec![];
        let (mut start, mut searched) = (0, 0);
        while start < self.tokens.len() {
            let end = self.balanced_end(start).unwrap_or_else(|stuck| {
                let count = self.tokens.len();
                let limit =
                    (stuck.max(start + 1)..count).find(|at| self.starts_definition(*at)).unwrap_or(count);
                searched += limit - start;
                if searched > LONGEST_SEARCH { count } else { self.end_by_layout(start, limit) }
            });
            let owner = match self.text(start) {
                // The rest of a function that closed too early.
                _ if self.has_unopened_brace(start..end) && !self.starts_declaration(start) => {
                    parts.iter().rposition(|part| self.is_in_column_0(part.start))
                }
                "{" => parts.iter().rposition(|part| !self.may_declare_parameter(part.clone())),
                _ => None,
            };
            if let Some(owner) = owner {
                start = parts[owner].start;
                parts.truncate(owner);
            }
            parts.push(start..end);
            start = end;
        }
        parts
    }

    fn is_in_column_0(&self, at: usize) -> bool {
        let span = self.tokens[at].span;
        let text = self.files.get(span.file.index()).map_or(&[][..], |file| file.text.as_bytes());
        let before = (span.start as usize).checked_sub(1).and_then(|before| text.get(before));
        matches!(before, None | Some(b'\n' | b'\r' | b'\x0c'))
            && (at == 0 || self.tokens[at - 1].span != span)
    }

    /// The end of a declaration whose brackets match, or else the token where they stop matching.
    fn balanced_end(&self, start: usize) -> Result<usize, usize> {
        let mut closers = vec![];
        let (mut may_have_body, mut has_initializer, mut in_body) = (self.text(start) == "{", false, false);
        let mut at = start;
        while let Some(token) = self.tokens.get(at) {
            let is_outside = closers.is_empty();
            match &*token.text {
                _ if token.kind == TokenKind::Pragma && at == start => return Ok(at + 1),
                _ if token.kind == TokenKind::Identifier && !is_outside && self.starts_definition(at) => {
                    return Err(at);
                }
                "(" => closers.push(")"),
                "[" => closers.push("]"),
                "{" => {
                    in_body |= is_outside && may_have_body && !has_initializer;
                    closers.push("}");
                }
                closer @ (")" | "]" | "}") => {
                    if closers.pop() != Some(closer) {
                        return Err(at);
                    }
                    if closers.is_empty() && (in_body || closer == "}" && self.starts_definition(at + 1)) {
                        return Ok(at + 1);
                    }
                    may_have_body |= closer == ")" && closers.is_empty();
                }
                ";" if is_outside => return Ok(at + 1),
                "=" if is_outside => has_initializer = true,
                "struct" | "union" | "enum" if is_outside => may_have_body = false,
                _ if is_outside && self.class(at) == "attribute" => at = group_end(self.tokens, at + 1) - 1,
                _ => {}
            }
            at += 1;
        }
        Err(at)
    }

    /// `limit` is where the next function starts.
    fn end_by_layout(&self, start: usize, limit: usize) -> usize {
        if let Some(brace) = (start..limit).find(|at| self.text(*at) == "}" && self.is_in_column_0(*at)) {
            return (brace + 1..limit).find(|at| self.is_in_column_0(*at)).unwrap_or(limit);
        }
        let follows_statement = |at: usize| matches!(self.text(at - 1), ";" | "}");
        (start + 1..limit).find(|at| follows_statement(*at) && self.starts_declaration(*at)).unwrap_or(limit)
    }

    fn has_unopened_brace(&self, mut part: Range<usize>) -> bool {
        part.find(|at| matches!(self.text(*at), "{" | "}")).is_some_and(|at| self.text(at) == "}")
    }

    pub(super) fn starts_declaration(&self, at: usize) -> bool {
        self.is_in_column_0(at) && (is_specifier(self.class(at)) || self.class(at) == "name")
    }

    /// Whether `type name(...) {` starts here, in column 0.
    fn starts_definition(&self, start: usize) -> bool {
        if start >= self.tokens.len() || !self.starts_declaration(start) {
            return false;
        }
        let header = &self.tokens[..self.tokens.len().min(start + LONGEST_HEADER)];
        let is_part = |class| is_specifier(class) || matches!(class, "name" | "*");
        (start..header.len()).find(|at| !is_part(self.class(*at))).is_some_and(|open| {
            self.text(open) == "("
                && self.class(open - 1) == "name"
                && self.text(group_end(header, open)) == "{"
        })
    }

    /// Whether this could be one of the later declarations in `int f(a, b) int a; int b; {`.
    fn may_declare_parameter(&self, part: Range<usize>) -> bool {
        let ends_names = |at: usize| {
            let next = self.class(at + 1);
            self.text(at) == ")" && (is_specifier(next) || next == "name")
        };
        self.text(part.end - 1) == ";" && !(part.start..part.end - 1).any(ends_names)
    }

    fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    fn class(&self, at: usize) -> &'static str {
        class(&self.tokens[at..])
    }
}
