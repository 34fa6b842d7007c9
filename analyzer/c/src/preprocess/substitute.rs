//! Fills a macro's body with its arguments, and applies `#`, `##` and `__VA_OPT__`.

use std::ops::Range;

use pathlens_ir::Span;

use super::lexeme::{Kind, Lexeme, stringify};
use super::macros::{Operand, Piece};
use super::run::Run;
use super::scan::Scanner;
use super::symbol::Symbol;
use crate::limits;
use crate::problem::error;

const BYTES_PER_TOKEN: usize = 64;

/// One use of a macro.
pub(super) struct Call {
    pub span: Span,
    /// The parentheses and what they hold, then the arguments that have been expanded.
    pub lexemes: Vec<Lexeme>,
    arguments: Vec<Argument>,
    variadic: Option<usize>,
    /// Whether `, ## __VA_ARGS__` loses its comma.
    omits_variadic: bool,
}

struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Call {
    pub(super) fn new(
        span: Span,
        mut lexemes: Vec<Lexeme>,
        arguments: Vec<Range<usize>>,
        is_variadic: bool,
        omits_variadic: bool,
    ) -> Self {
        for argument in &arguments {
            lexemes[argument.start].follows_space = false;
        }
        let variadic = is_variadic.then(|| arguments.len() - 1);
        let arguments = arguments.into_iter().map(|written| Argument { written, expanded: None }).collect();
        Self { span, lexemes, arguments, variadic, omits_variadic }
    }

    pub(super) fn without_arguments(span: Span) -> Self {
        Self::new(span, Vec::new(), Vec::new(), false, false)
    }

    pub(super) fn written(&self, index: usize) -> &[Lexeme] {
        &self.lexemes[self.arguments[index].written.clone()]
    }
}

impl Run<'_> {
    /// Adds the body's tokens to `out`: at least one for each piece, if only a placemarker.
    pub(super) fn substitute(&mut self, body: &[Piece], call: &mut Call, out: &mut Vec<Lexeme>) {
        for (index, piece) in body.iter().enumerate() {
            let start = out.len();
            let is_pasted_to = body.get(index + 1).is_some_and(|next| next.is_pasted);
            self.add_operand(piece, piece.is_stringified || piece.is_pasted || is_pasted_to, call, out);
            let bytes: usize = out[start..].iter().map(|lexeme| self.text(*lexeme).len()).sum();
            if !self.charge_spelling(bytes, call.span) {
                return;
            }
            if piece.is_stringified {
                for lexeme in
                    out[start..].iter_mut().filter(|it| !matches!(it.kind, Kind::String | Kind::Character))
                {
                    *lexeme = self.as_saved(*lexeme);
                }
                let text = stringify(&out[start..], &self.state.symbols);
                let mut spelled = out.drain(start..).filter(|it| it.kind != Kind::Placemarker).peekable();
                let is_position = spelled.peek().is_some() && spelled.all(|it| it.is_position);
                drop(spelled);
                out.push(Lexeme { is_position, ..self.make_token(Kind::String, &text, call.span) });
            } else if out.len() == start {
                out.push(Lexeme::marker(Kind::Placemarker, call.span));
            }
            out[start].follows_space |= piece.follows_space;
            if !self.charge(out.len() - start, call.span) {
                return;
            }
            if !piece.is_pasted {
                continue;
            }
            let is_variadic =
                matches!(piece.operand, Operand::Parameter(index) if Some(index) == call.variadic);
            if !(is_variadic && !piece.is_stringified && out[start - 1].symbol == Symbol::COMMA) {
                self.paste(out, start, call.span);
            } else if call.omits_variadic {
                out[start - 1] = Lexeme::marker(Kind::Placemarker, call.span);
            }
        }
    }

    pub(super) fn expanded_argument<'c>(&mut self, call: &'c mut Call, index: usize) -> &'c [Lexeme] {
        let range = call.arguments[index].expanded.clone().unwrap_or_else(|| {
            if call.written(index).iter().all(|lexeme| self.state.macros.get(lexeme.symbol).is_none()) {
                return call.arguments[index].written.clone();
            }
            let start = call.lexemes.len();
            let expanded = self.expand_all(call.written(index), call.span);
            call.lexemes.extend(expanded);
            start..call.lexemes.len()
        });
        call.arguments[index].expanded = Some(range.clone());
        &call.lexemes[range]
    }

    fn add_operand(&mut self, piece: &Piece, is_as_written: bool, call: &mut Call, out: &mut Vec<Lexeme>) {
        match &piece.operand {
            Operand::Token(kind, symbol) => out.push(Lexeme::new(*kind, *symbol, call.span)),
            Operand::Parameter(index) if is_as_written => out.extend(call.written(*index)),
            Operand::Parameter(index) => out.extend(self.expanded_argument(call, *index)),
            Operand::Optional(body) => {
                let rest = call.variadic.map(|index| self.expanded_argument(call, index)).unwrap_or_default();
                if rest.iter().any(|lexeme| lexeme.kind != Kind::Placemarker) {
                    self.substitute(body, call, out);
                }
            }
        }
    }

    /// Joins the token at `index` to the one before it.
    fn paste(&mut self, out: &mut Vec<Lexeme>, index: usize, span: Span) {
        let (left, right) = (out[index - 1], out[index]);
        let joined = match (left.kind, right.kind) {
            (_, Kind::Placemarker) => left,
            (Kind::Placemarker, _) => right,
            _ => {
                let text = [self.text(left), self.text(right)].concat();
                let (kind, end) = Scanner { text: &text, has_trigraphs: false }.token(0);
                if end < text.len() {
                    let (left, right) = (self.text(left), self.text(right));
                    return self
                        .report(error(span, format!("pasting `{left}` and `{right}` makes no token")));
                }
                // A suffix or a prefix leaves a position what it is: `__LINE__ ## U`, `L ## __FILE__`.
                let is_position = match kind {
                    Kind::Number => left.is_position && right.kind == Kind::Identifier,
                    _ => kind == Kind::String && right.is_position,
                };
                Lexeme { is_position, ..self.make_token(kind, &text, span) }
            }
        };
        out[index - 1] = Lexeme { follows_space: left.follows_space, ..joined };
        out.remove(index);
    }

    pub(super) fn make_token(&mut self, kind: Kind, text: &str, span: Span) -> Lexeme {
        if text.len() > limits::TOKEN_LENGTH {
            self.refuse(
                span,
                format!("this macro makes a token past the limit of {} bytes", limits::TOKEN_LENGTH),
            );
        }
        self.charge_spelling(text.len(), span);
        Lexeme::new(kind, self.state.symbols.intern(text), span)
    }

    /// Long spellings take time and memory, as many tokens would.
    fn charge_spelling(&mut self, bytes: usize, span: Span) -> bool {
        self.charge(bytes / BYTES_PER_TOKEN, span)
    }
}
