//! One pass over a file: its state, and the loop that drives it.

use std::collections::VecDeque;

use pathlens_ir::{FileId, Name, Problem, Span};

use super::braces::Braces;
use super::conditional::{Conditional, Group};
use super::expand::Expansion;
use super::headers::{Headers, Search};
use super::lexeme::{Kind, Lexeme};
use super::lexer::Lexer;
use super::macros::Macros;
use super::notes::Written;
use super::options::Options;
use super::symbol::{Symbol, Symbols};
use crate::limits;
use crate::literal::Spelling;
use crate::problem::{error, refusal};
use crate::token::{Preprocessed, Requirement, Token, TokenKind};

/// All that one directive of the main file leaves for the next.
#[derive(Clone, Default)]
pub(super) struct State {
    pub symbols: Symbols,
    pub macros: Macros,
    pub headers: Headers,
    pub conditionals: Vec<Conditional>,
    pub groups: Vec<Group>,
    pub problems: Vec<Problem>,
    pub missing_headers: Vec<Name>,
    pub requirements: Vec<Requirement>,
    pub pragmas: Vec<Name>,
    pub counter: u32,
    pub spent: Spent,
}

/// What counts against the limits of the same names.
#[derive(Clone, Default)]
pub(super) struct Spent {
    pub includes: usize,
    pub header_bytes: usize,
    pub directive_tokens: usize,
    pub notes: usize,
    spelling: usize,
}

pub(super) struct Run<'a> {
    pub search: &'a Search<'a>,
    pub has_trigraphs: bool,
    /// Whether the standard is an ISO one, with no GNU extensions.
    pub is_strict: bool,
    pub state: State,
    pub frame: Frame,
    /// The files that include the current one, outermost first.
    pub includers: Vec<Frame>,
    pub expansion: Expansion,
    pub output: Vec<Token>,
    pub braces: Braces,
    /// Whether the main file's name, line numbers or whole text have been used.
    pub depends_on_main: bool,
    /// Whether a limit has ended the run.
    pub is_halted: bool,
    /// How many tokens came before `output`.
    pub prelude_length: usize,
}

/// A file that is being read.
pub(super) struct Frame {
    pub lexer: Lexer,
    /// The index of the search folder that held it.
    pub found_in: Option<usize>,
    /// How many conditionals were open when it began.
    pub outer_conditionals: usize,
    /// Where an include guard would start.
    pub first_token: u32,
    /// What `#line` has set.
    pub line_shift: i64,
    pub presumed_name: Option<Name>,
    /// The notes that hold code and are still to come.
    pub requirements: VecDeque<Written>,
}

impl Frame {
    pub(super) fn new(mut lexer: Lexer, found_in: Option<usize>, outer_conditionals: usize) -> Self {
        lexer.skip_to_token();
        let first_token = lexer.position.offset as u32;
        Self {
            lexer,
            found_in,
            outer_conditionals,
            first_token,
            line_shift: 0,
            presumed_name: None,
            requirements: VecDeque::new(),
        }
    }
}

impl State {
    /// All but the tokens, and the notes that hold some.
    pub(super) fn preprocessed(&self) -> Preprocessed {
        Preprocessed {
            prelude: Default::default(),
            tokens: vec![],
            files: self.headers.sources(),
            inactive: self.inactive(),
            missing_headers: self.missing_headers.clone(),
            requirements: vec![],
            pragmas: self.pragmas.clone(),
            problems: self.problems.clone(),
            is_halted: false,
        }
    }
}

impl<'a> Run<'a> {
    pub(super) fn new(search: &'a Search<'a>, options: &Options, state: State, frame: Frame) -> Self {
        Self {
            search,
            has_trigraphs: options.has_trigraphs(),
            is_strict: options.standard().is_some_and(|standard| standard.is_strict),
            state,
            frame,
            includers: vec![],
            expansion: Default::default(),
            output: vec![],
            braces: Braces::default(),
            depends_on_main: false,
            is_halted: false,
            prelude_length: 0,
        }
    }

    /// Handles one token, one directive or the end of a file. Says whether there is more.
    #[inline]
    pub(super) fn step(&mut self) -> bool {
        let lexeme = if self.is_skipping() {
            self.frame.lexer.next_directive(&mut self.state.symbols)
        } else {
            self.next_expanded()
        };
        let kind = match lexeme.kind {
            Kind::End => return self.leave_file(lexeme.span),
            Kind::Directive => {
                self.directive(lexeme.span);
                return !self.is_halted;
            }
            Kind::Identifier if lexeme.symbol == Symbol::PRAGMA_OPERATOR => {
                self.pragma_operator(lexeme);
                return !self.is_halted;
            }
            Kind::Identifier if self.text(lexeme).len() > limits::NAME_LENGTH => {
                let message = format!("this name is longer than the limit of {} bytes", limits::NAME_LENGTH);
                self.report(error(lexeme.span, message));
                self.emit(TokenKind::Stray, "@".into(), lexeme.span);
                return !self.is_halted;
            }
            Kind::Unterminated => {
                self.report(error(lexeme.span, "missing closing quote"));
                TokenKind::Stray
            }
            kind => kind.of_token().unwrap_or(TokenKind::Stray),
        };
        self.count_braces(lexeme);
        let text = self.state.symbols.text(lexeme.symbol.without_digraph()).clone();
        self.emit_token(Token { kind, text, span: lexeme.span, is_position: lexeme.is_position });
        !self.is_halted
    }

    /// Runs until the main file is the current one again.
    pub(super) fn finish_includes(&mut self) {
        while !self.includers.is_empty() && self.step() {}
    }

    pub(super) fn emit(&mut self, kind: TokenKind, text: Name, span: Span) {
        self.emit_token(Token::new(kind, text, span));
    }

    #[inline]
    fn emit_token(&mut self, token: Token) {
        let span = token.span;
        self.state.spent.spelling += token.text.len();
        if self.prelude_length + self.output.len() >= limits::TOKENS {
            self.halt(span, format!("the file has more than the limit of {} tokens", limits::TOKENS));
        } else if self.state.spent.spelling > limits::SPELLING {
            self.halt(span, format!("the file expands past the limit of {} MiB", limits::SPELLING >> 20));
        } else {
            self.output.push(token);
        }
    }

    pub(super) fn report(&mut self, problem: Problem) {
        // A faulty call in an argument is met again when the replacement is rescanned.
        if self.is_halted || self.state.problems.last() == Some(&problem) {
            return;
        }
        if self.state.problems.len() < limits::PROBLEMS {
            self.state.problems.push(problem);
        } else {
            self.halt(
                problem.span,
                format!("the file has more than the limit of {} problems", limits::PROBLEMS),
            );
        }
    }

    pub(super) fn report_any(&mut self, result: Result<(), Problem>) {
        result.unwrap_or_else(|problem| self.report(problem));
    }

    pub(super) fn halt(&mut self, span: Span, cause: String) {
        if !std::mem::replace(&mut self.is_halted, true) {
            self.state.problems.push(refusal(span, &cause));
        }
    }

    /// With `__OPTIMIZE__`, system headers would put their own code in the place of functions that have models.
    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        let is_hidden = name == Symbol::OPTIMIZE
            && self.search.hides_optimization
            && self.state.headers.source(self.frame.lexer.file).is_system;
        !is_hidden && self.state.macros.get(name).is_some()
    }

    pub(super) fn text(&self, lexeme: Lexeme) -> &str {
        self.state.symbols.text(lexeme.symbol)
    }

    /// Respells a token that is about to become part of a literal, if its file is not read as UTF-8.
    pub(super) fn as_saved(&mut self, lexeme: Lexeme) -> Lexeme {
        let spelling = self.state.headers.entry(lexeme.span.file).spelling;
        if spelling == Spelling::Plain {
            return lexeme;
        }
        let text = spelling.apply(self.text(lexeme));
        Lexeme { symbol: self.state.symbols.intern(&text), ..lexeme }
    }

    /// The tokens of a text that is in no file, all given one span.
    pub(super) fn lex(&mut self, text: &str, span: Span) -> Vec<Lexeme> {
        let mut lexer = Lexer::new(text.into(), span.file, false);
        let mut lexemes = Vec::new();
        lexer.read_line(Symbol::EMPTY, &mut lexemes, &mut self.state.symbols);
        lexemes.iter_mut().for_each(|lexeme| lexeme.span = span);
        lexemes
    }

    fn leave_file(&mut self, end: Span) -> bool {
        if let Some(span) = self.frame.lexer.open_comment {
            self.report(error(span, "this comment has no closing `*/`"));
        }
        self.expand_requirements(end);
        self.close_conditionals(end);
        self.braces.is_tangled |= self.frame.lexer.file == FileId(0) && !self.includers.is_empty();
        self.includers.pop().map(|includer| self.frame = includer).is_some() && !self.is_halted
    }
}
