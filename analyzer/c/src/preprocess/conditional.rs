//! `#if` and its kin: which groups of lines count.

use pathlens_ir::{Problem, Span};
use rustc_hash::FxHashSet;

use super::directive::Directive;
use super::lexeme::{Kind, Lexeme, join};
use super::run::{Run, State};
use super::symbol::Symbol;
use crate::problem::error;

/// An `#if` whose `#endif` is yet to come.
#[derive(Clone)]
pub(super) struct Conditional {
    pub span: Span,
    /// The end of the directive that began the current group.
    pub group_start: Span,
    progress: Progress,
    has_else: bool,
    /// The macro that it tests, while it may be an include guard.
    guard: Option<Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// No condition has held yet.
    Seeking,
    Taking,
    /// An earlier group was taken.
    Done,
    /// The whole conditional is in a skipped group.
    Buried,
}

/// The lines between two directives of a conditional, in a file of the user's.
#[derive(Clone)]
pub(super) struct Group {
    /// From the end of the one through the `#` of the other.
    pub span: Span,
    is_taken: bool,
}

impl State {
    /// The whole lines that were skipped every time their file was read.
    pub(super) fn inactive(&self) -> Vec<Span> {
        let (taken, skipped): (Vec<_>, Vec<_>) = self.groups.iter().partition(|group| group.is_taken);
        let mut seen: FxHashSet<Span> = taken.iter().map(|group| group.span).collect();
        let spans = skipped.iter().map(|group| group.span).filter(|span| seen.insert(*span));
        let lines = spans.map(|span| {
            let source = self.headers.source(span.file);
            let start = source.line_start(source.line(span.start) + 1);
            Span { start, end: source.line_start(source.line(span.end)), ..span }
        });
        let mut lines = Vec::from_iter(lines.filter(|span| span.start < span.end));
        lines.sort_unstable();
        lines
    }
}

impl Run<'_> {
    #[inline]
    pub(super) fn is_skipping(&self) -> bool {
        self.state.conditionals.last().is_some_and(|open| open.progress != Progress::Taking)
    }

    pub(super) fn conditional(&mut self, directive: &Directive) -> Result<(), Problem> {
        let name = self.state.symbols.text(directive.name.symbol).clone();
        if name.starts_with("if") {
            self.open_conditional(&name, directive);
            return Ok(());
        }
        let open = self.end_group(directive.hash);
        let mut open = open.ok_or_else(|| error(directive.span(), format!("`#{name}` has no `#if`")))?;
        if &*name == "endif" {
            if open.guard.is_some() && self.frame.lexer.clone().skip_to_token() {
                self.state.headers.entry(directive.hash.file).guard = open.guard;
            }
            return Ok(());
        }
        if open.has_else {
            self.report(error(directive.span(), format!("`#{name}` comes after `#else`")));
        }
        let progress = match open.progress {
            Progress::Seeking => self.test(&name[2..], directive),
            Progress::Taking => Progress::Done,
            other => other,
        };
        open.has_else |= &*name == "else";
        self.state.conditionals.push(Conditional {
            progress,
            group_start: directive.end,
            guard: None,
            ..open
        });
        Ok(())
    }

    /// Reports the conditionals that the current file leaves open.
    pub(super) fn close_conditionals(&mut self, end: Span) {
        while let Some(open) = self.end_group(end) {
            self.report(error(open.span, "this conditional has no `#endif`"));
        }
    }

    fn open_conditional(&mut self, name: &str, directive: &Directive) {
        let progress = if self.is_skipping() { Progress::Buried } else { self.test(name, directive) };
        let is_first = directive.hash.start == self.frame.first_token;
        let guard = guard_name(name, &directive.operands).filter(|_| is_first);
        let (span, group_start) = (directive.span(), directive.end);
        self.state.conditionals.push(Conditional { span, group_start, progress, has_else: false, guard });
    }

    /// Takes the current file's innermost conditional off the stack.
    fn end_group(&mut self, end: Span) -> Option<Conditional> {
        let is_in_file = self.state.conditionals.len() > self.frame.outer_conditionals;
        let open = self.state.conditionals.pop_if(|_| is_in_file)?;
        if open.progress != Progress::Buried && !self.state.headers.source(end.file).is_system {
            let is_taken = open.progress == Progress::Taking;
            self.state.groups.push(Group { span: join(open.group_start, end), is_taken });
        }
        Some(open)
    }

    /// A condition with an error is reported, and counts as false.
    fn test(&mut self, form: &str, directive: &Directive) -> Progress {
        let is_defined = || directive.macro_name().map(|name| self.is_defined(name));
        let holds = match form {
            "if" => self.evaluate(directive),
            "ifdef" => is_defined(),
            "ifndef" => is_defined().map(|is_defined| !is_defined),
            _else => Ok(true),
        };
        let holds = holds.map_err(|problem| self.report(problem)) == Ok(true);
        if holds { Progress::Taking } else { Progress::Seeking }
    }
}

/// The `NAME` of `#ifndef NAME`, `#if !defined NAME` or `#if !defined(NAME)`.
fn guard_name(form: &str, operands: &[Lexeme]) -> Option<Symbol> {
    let tested = match (form, operands) {
        ("ifndef", [_]) => operands,
        ("if", [not, defined, rest @ ..]) if not.is(Symbol::ascii(b'!')) && defined.is(Symbol::DEFINED) => {
            rest
        }
        _ => return None,
    };
    let name = match tested {
        [name] => name,
        [open, name, close] if open.is(Symbol::OPEN) && close.is(Symbol::CLOSE) => name,
        _ => return None,
    };
    (name.kind == Kind::Identifier).then_some(name.symbol)
}
