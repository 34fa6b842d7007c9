//! What becomes of code that needs a header which was not found. It is unsupported, not wrong.

use pathlens_ir::{Name, Problem};
use rustc_hash::FxHashSet;

use super::expressions::unsupported;
use super::{Checked, Checker};
use crate::syntax::{Extent, Node, Word};
use crate::typed::Expr;

const HEADERS_NAMED: usize = 3;

pub(super) struct Missing {
    headers: Vec<Name>,
    /// The names whose own declarations need one of them.
    dependents: FxHashSet<Name>,
}

impl Missing {
    pub(super) fn new(names: &[Name]) -> Self {
        let mut seen = FxHashSet::default();
        let headers = names.iter().filter(|name| seen.insert(*name)).cloned().collect();
        Self { headers, dependents: FxHashSet::default() }
    }

    pub(super) fn any(&self) -> bool {
        !self.headers.is_empty()
    }

    fn blame(&self, cause: &str) -> String {
        let names: Vec<_> = self.headers.iter().take(HEADERS_NAMED).map(|name| format!("`{name}`")).collect();
        let more = if self.headers.len() > HEADERS_NAMED { " or another" } else { "" };
        format!("{cause}, so this needs the missing header {}{more}", names.join(" or "))
    }
}

impl<'a> Checker<'a> {
    /// Reports a problem of the current item, unless a missing header explains it. Gives the reason to show.
    pub(super) fn report(&mut self, problem: Problem) -> Name {
        let reason = self.reason(&problem);
        if self.missing_cause(&problem).is_some() {
            self.missing.dependents.extend(self.item().declared_names().cloned());
        } else {
            self.problems.push(problem);
        }
        reason
    }

    /// The reason to show for a problem that is reported elsewhere.
    pub(super) fn reason(&self, problem: &Problem) -> Name {
        self.missing_cause(problem)
            .map_or_else(|| problem.message.clone(), |cause| self.missing.blame(&cause))
            .into()
    }

    /// Like [`Self::report`], for a type that the end of the file leaves incomplete.
    pub(super) fn report_incomplete(&mut self, problem: Problem) -> Name {
        if self.missing.any() { self.missing.blame(&problem.message).into() } else { self.report(problem) }
    }

    /// Declares a function by its later definition, since the missing header may have held its prototype.
    pub(super) fn declare_ahead(&mut self, name: &str) {
        let is_it = |at: &usize| self.items[*at].function_name().is_some_and(|word| &*word.text == name);
        let Some(position) = (self.here.position + 1..self.items.len()).find(is_it) else { return };
        if let Some(header) = self.items[position].function_header() {
            // Any error is reported when the definition's turn comes.
            _ = self.in_item(position, |checker| checker.top_level(header));
        }
    }

    /// It may be a macro, or have any type. So it cuts the path, and may assign its arguments.
    pub(super) fn undeclared_call(
        &mut self,
        callee: Node<'a>,
        arguments: &[Node<'a>],
        at: Extent,
    ) -> Checked<Expr> {
        for argument in arguments {
            let argument = self.expression(*argument)?;
            self.note_writes(&argument, true);
        }
        let reason = self.missing.blame(&format!("`{}` is not declared", callee.text()));
        Ok(unsupported(&reason, self.types.int, at))
    }

    fn missing_cause(&self, problem: &Problem) -> Option<String> {
        if !self.missing.any() {
            return None;
        }
        let (item, message) = (self.item(), &problem.message);
        let lacks_name = message.starts_with("unknown type name")
            || message.ends_with("is not declared")
            || message.ends_with("is an incomplete type");
        if lacks_name {
            return Some(message.clone());
        }
        let is_dependent = |word: &&Word| self.missing.dependents.contains(&word.text);
        let near: FxHashSet<_> =
            statement_around(item.words(), problem).iter().map(|word| word.span).collect();
        let is_near = |word: &&Word| near.contains(&word.span);
        if let Some(word) = item.unknown_words().find(is_near) {
            return Some(format!("`{}` is not declared", word.text));
        }
        // A macro that stands for whole declarations reads as the start of one with no type.
        if let Some(first) = item.words().first().filter(|first| first.class == "name" && is_near(first)) {
            return Some(format!("`{}` is not declared", first.text));
        }
        let dependent = item.words().iter().filter(is_dependent).find(is_near)?;
        Some(format!("the type of `{}` is not known", dependent.text))
    }
}

/// The words from the `;` or brace before a problem to the one after it.
fn statement_around<'w>(words: &'w [Word], problem: &Problem) -> &'w [Word] {
    let is_at = |word: &Word| word.span.file == problem.span.file && word.span.end > problem.span.start;
    let Some(at) = words.iter().position(is_at) else { return words };
    let is_boundary = |word: &Word| matches!(word.class, ";" | "{" | "}");
    let start = words[..at].iter().rposition(is_boundary).map_or(0, |before| before + 1);
    let end = words[at + 1..].iter().position(is_boundary).map_or(words.len(), |after| at + 1 + after);
    &words[start..end]
}
