//! Finds the uses of macros, reads their arguments and rescans their replacements.

use std::ops::Range;

use pathlens_ir::Span;

use super::lexeme::{Kind, Lexeme, join};
use super::macros::{Macro, Parameters, Piece};
use super::run::Run;
use super::substitute::Call;
use super::symbol::Symbol;
use crate::limits;
use crate::problem::error;
use crate::token::TokenKind;

#[derive(Default)]
pub(super) struct Expansion {
    /// The tokens to read before the file's, the next one last. A [`Kind::End`] fences off those below it.
    pending: Vec<Lexeme>,
    /// The macros being rescanned, each with the height of `pending` below its tokens.
    active: Vec<(Symbol, usize)>,
    nesting: usize,
    copied: usize,
    outermost: Use,
}

/// What has happened since a token last came from a file.
#[derive(Default)]
struct Use {
    output_start: usize,
    copied_before: usize,
    /// It passed a limit, and its remaining tokens are dropped.
    is_refused: bool,
}

impl Run<'_> {
    /// The next token that is not the use of a macro.
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Lexeme {
        loop {
            let lexeme = self.next_unexpanded();
            let is_macro = self.state.macros.get(lexeme.symbol).is_some() && !lexeme.is_painted;
            if !(is_macro && self.expand(lexeme)) {
                return lexeme;
            }
        }
    }

    #[inline]
    pub(super) fn next_unexpanded(&mut self) -> Lexeme {
        if self.expansion.pending.is_empty() && self.expansion.active.is_empty() {
            self.next_from_file()
        } else {
            self.next_pending()
        }
    }

    /// Puts back the token that was read last.
    pub(super) fn unread(&mut self, lexeme: Lexeme) {
        if lexeme.kind != Kind::End {
            self.expansion.pending.push(lexeme);
        }
    }

    /// Has `read` see these tokens, and then a [`Kind::End`]. What it leaves is dropped.
    pub(super) fn within<T>(
        &mut self,
        lexemes: &[Lexeme],
        end: Span,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (height, active) = (self.expansion.pending.len(), self.expansion.active.len());
        self.expansion.pending.push(Lexeme::marker(Kind::End, end));
        self.expansion.pending.extend(lexemes.iter().rev());
        let result = read(self);
        self.expansion.pending.truncate(height);
        for (name, _) in self.expansion.active.drain(active..) {
            self.state.macros.set_expanding(name, false);
        }
        result
    }

    /// Expands tokens on their own, as an argument or the operand of a directive is.
    pub(super) fn expand_all(&mut self, lexemes: &[Lexeme], span: Span) -> Vec<Lexeme> {
        let mut expanded = Vec::with_capacity(lexemes.len());
        if self.expansion.nesting == limits::NESTING {
            self.refuse(span, format!("macro calls nest deeper than the limit of {}", limits::NESTING));
            return expanded;
        }
        self.expansion.nesting += 1;
        let end = self.within(lexemes, span, |run| {
            loop {
                match run.next_expanded() {
                    end if end.kind == Kind::End => return end,
                    lexeme => expanded.push(lexeme),
                }
            }
        });
        self.expansion.nesting -= 1;
        if end.follows_space {
            expanded.push(Lexeme { kind: Kind::Placemarker, ..end });
        }
        expanded
    }

    /// Counts copied tokens against the limits, and says whether expansion may go on.
    pub(super) fn charge(&mut self, tokens: usize, span: Span) -> bool {
        self.expansion.copied += tokens;
        if self.expansion.copied > limits::TOKENS_COPIED {
            self.halt(span, format!("macros expand past the limit of {} tokens", limits::TOKENS_COPIED));
            self.expansion.outermost.is_refused = true;
        } else if self.expansion.copied - self.expansion.outermost.copied_before > limits::TOKENS_PER_USE {
            self.refuse(
                span,
                format!("this macro expands past the limit of {} tokens", limits::TOKENS_PER_USE),
            );
        }
        !self.expansion.outermost.is_refused
    }

    /// Replaces the outermost use with one stray token, so that nothing takes part of it for the whole.
    pub(super) fn refuse(&mut self, span: Span, message: String) {
        if !std::mem::replace(&mut self.expansion.outermost.is_refused, true) {
            self.report(error(span, message));
            self.output.truncate(self.expansion.outermost.output_start);
            self.emit(TokenKind::Stray, "@".into(), span);
        }
    }

    /// Starts the count for a new outermost use.
    #[inline]
    pub(super) fn begin_use(&mut self) {
        let (output_start, copied_before) = (self.output.len(), self.expansion.copied);
        self.expansion.outermost = Use { output_start, copied_before, is_refused: self.is_halted };
    }

    #[inline]
    fn next_from_file(&mut self) -> Lexeme {
        self.begin_use();
        self.frame.lexer.next(&mut self.state.symbols)
    }

    fn next_pending(&mut self) -> Lexeme {
        let mut follows_space = false;
        let mut lexeme = loop {
            let Expansion { pending, active, outermost, .. } = &mut self.expansion;
            while let Some((name, _)) = active.pop_if(|(_, height)| *height >= pending.len()) {
                self.state.macros.set_expanding(name, false);
            }
            let Some(lexeme) = pending.last().copied() else { break self.next_from_file() };
            if lexeme.kind == Kind::End {
                break lexeme;
            }
            pending.pop();
            if lexeme.kind == Kind::Directive || (lexeme.kind != Kind::Placemarker && !outermost.is_refused) {
                break lexeme;
            }
            follows_space |= lexeme.follows_space;
        };
        lexeme.follows_space |= follows_space;
        lexeme.is_painted |= self.state.macros.is_expanding(lexeme.symbol);
        lexeme
    }

    /// Puts a macro's replacement next in line, and says whether this was a use of it.
    fn expand(&mut self, name: Lexeme) -> bool {
        let Some(definition) = self.state.macros.get(name.symbol).cloned() else { return false };
        match &*definition {
            Macro::Object(body) => self.replace(name, body, Call::without_arguments(name.span)),
            Macro::Function(parameters, body) => match self.read_call(name, *parameters) {
                Some(call) => self.replace(name, body, call),
                None => return false,
            },
            Macro::Builtin(builtin) => match self.builtin(*builtin, name) {
                Some(value) => self.unread(Lexeme { follows_space: name.follows_space, ..value }),
                None => return false,
            },
        }
        true
    }

    fn replace(&mut self, name: Lexeme, body: &[Piece], mut call: Call) {
        let mut replacement = Vec::with_capacity(body.len() + call.lexemes.len() + 1);
        replacement.push(Lexeme { kind: Kind::Placemarker, symbol: Symbol::EMPTY, ..name });
        self.substitute(body, &mut call, &mut replacement);
        if matches!(name.symbol, Symbol::DATE | Symbol::TIME | Symbol::TIMESTAMP) {
            replacement.iter_mut().for_each(|lexeme| lexeme.is_position = true);
        }
        if self.charge(1, call.span) {
            self.state.macros.set_expanding(name.symbol, true);
            self.expansion.active.push((name.symbol, self.expansion.pending.len()));
            self.expansion.pending.extend(replacement.iter().rev());
        }
    }

    /// Reads the arguments that follow a name. If there are none, or they are wrong, they are left unread.
    pub(super) fn read_call(&mut self, name: Lexeme, parameters: Parameters) -> Option<Call> {
        let open = self.next_unexpanded();
        if open.symbol != Symbol::OPEN {
            self.unread(open);
            return None;
        }
        let lexemes = self.read_to_close(name, open)?;
        let span = join(name.span, lexemes.last()?.span);
        let mut arguments = split_arguments(&lexemes, parameters);
        let is_empty = lexemes.len() == 2;
        let given = if is_empty && parameters.count == 0 { 0 } else { arguments.len() };
        let least = parameters.count - usize::from(parameters.is_variadic);
        if given < least || given > parameters.count {
            let at_least = if parameters.is_variadic { "at least " } else { "" };
            let plural = if least == 1 { "" } else { "s" };
            let name = self.text(name);
            let message =
                format!("macro `{name}` takes {at_least}{least} argument{plural}, but is given {given}");
            self.report(error(span, message));
            self.expansion.pending.extend(lexemes.iter().rev());
            return None;
        }
        let omits_variadic = given < parameters.count || (is_empty && !self.is_strict);
        arguments.resize(parameters.count, 0..0);
        Some(Call::new(span, lexemes, arguments, parameters.is_variadic, omits_variadic))
    }

    /// The tokens from `open` through its closing parenthesis.
    fn read_to_close(&mut self, name: Lexeme, open: Lexeme) -> Option<Vec<Lexeme>> {
        let mut lexemes = Vec::with_capacity(16);
        lexemes.push(open);
        let mut depth = 1;
        // Tokens that came straight from the file are given back by rewinding it.
        let mut rewind = None;
        let mut is_known_to_close = false;
        while depth > 0 && !self.is_halted {
            if rewind.is_none() && self.expansion.pending.is_empty() {
                rewind = Some((lexemes.len(), self.frame.lexer.position));
            }
            let lexeme = self.next_unexpanded();
            if lexeme.kind == Kind::Directive && (is_known_to_close || self.closes_later(depth)) {
                is_known_to_close = true;
                self.directive_in_arguments(lexeme.span);
                rewind = None;
                continue;
            }
            lexemes.push(lexeme);
            if matches!(lexeme.kind, Kind::Directive | Kind::End) || lexemes.len() > limits::TOKENS_PER_USE {
                break;
            }
            depth += i32::from(lexeme.symbol == Symbol::OPEN) - i32::from(lexeme.symbol == Symbol::CLOSE);
        }
        if !self.charge(lexemes.len(), name.span) {
            return None;
        }
        if depth == 0 {
            return Some(lexemes);
        }
        self.report(error(
            name.span,
            format!("missing `)` after the arguments of macro `{}`", self.text(name)),
        ));
        if let Some((count, position)) = rewind {
            lexemes.truncate(count);
            self.frame.lexer.position = position;
        }
        lexemes.into_iter().rev().for_each(|lexeme| self.unread(lexeme));
        None
    }

    fn directive_in_arguments(&mut self, hash: Span) {
        self.directive(hash);
        while self.is_skipping() && !self.is_halted {
            match self.frame.lexer.next_directive(&mut self.state.symbols) {
                end if end.kind == Kind::End => break,
                hash => self.directive(hash.span),
            }
        }
    }

    /// Whether the file closes this many parentheses after the current directive. A half-typed call must not
    /// run the directives that follow it early. Each conditional counts as its branch that closes most.
    fn closes_later(&mut self, mut depth: i32) -> bool {
        let mut lexer = self.frame.lexer.clone();
        // For each open conditional: the depth at its start, and the least at the end of a branch.
        let mut branches: Vec<(i32, i32)> = Vec::new();
        let mut kind = Kind::Directive;
        let end = self.expansion.copied + limits::TOKENS_PER_USE;
        while depth > 0 && kind != Kind::End && self.expansion.copied < end {
            if kind == Kind::Directive {
                let name = lexer.next_in_line(&mut self.state.symbols);
                lexer.read_line(name.symbol, &mut Vec::new(), &mut self.state.symbols);
                match (self.text(name), branches.last_mut()) {
                    ("if" | "ifdef" | "ifndef", _) => branches.push((depth, i32::MAX)),
                    ("else" | "elif" | "elifdef" | "elifndef", Some((start, least))) => {
                        *least = depth.min(*least);
                        depth = *start;
                    }
                    ("endif", _) => depth = branches.pop().map_or(depth, |(_, least)| depth.min(least)),
                    _ => {}
                }
            }
            let lexeme = lexer.next(&mut self.state.symbols);
            depth += i32::from(lexeme.symbol == Symbol::OPEN) - i32::from(lexeme.symbol == Symbol::CLOSE);
            kind = lexeme.kind;
            self.expansion.copied += 1;
        }
        self.begin_use();
        depth <= 0
    }
}

/// Splits tokens in parentheses at their outer commas. The variadic argument keeps its own.
fn split_arguments(lexemes: &[Lexeme], parameters: Parameters) -> Vec<Range<usize>> {
    let mut arguments = Vec::with_capacity(parameters.count);
    let (mut start, mut depth) = (1, 0);
    for (index, lexeme) in lexemes.iter().enumerate() {
        match lexeme.symbol {
            Symbol::OPEN => depth += 1,
            Symbol::CLOSE => depth -= 1,
            Symbol::COMMA
                if depth == 1 && !(parameters.is_variadic && arguments.len() + 1 == parameters.count) =>
            {
                arguments.push(start..index);
                start = index + 1;
            }
            _ => {}
        }
    }
    arguments.push(start..lexemes.len() - 1);
    arguments
}
