//! The main file's outermost pairs of braces, with what it takes to read one of them again alone.

use std::ops::Range;

use pathlens_ir::{FileId, Span};

use super::lexeme::Lexeme;
use super::run::Run;
use super::symbol::Symbol;

/// From a `{` through its `}`, both written out in the main file.
#[derive(Clone)]
pub(super) struct Pair {
    pub bytes: Range<u32>,
    /// Its part of the macros' history.
    pub changes: Range<usize>,
}

#[derive(Default)]
pub(super) struct Braces {
    depth: usize,
    open: Option<(u32, usize, Surroundings)>,
    /// Those that leave nothing behind but tokens and macros, in order.
    pub pairs: Vec<Pair>,
    /// Where the main file asks for a line's number.
    pub line_uses: Vec<u32>,
    /// How often something has been done that outlasts its tokens, other than to a macro.
    pub effects: usize,
    /// Whether some text of the main file may have been read twice, or under another name or line.
    pub is_tangled: bool,
}

#[derive(PartialEq)]
struct Surroundings {
    effects: usize,
    problems: usize,
    group: Option<Span>,
}

impl Braces {
    pub(super) fn is_inside(&self) -> bool {
        self.depth > 0
    }
}

impl Run<'_> {
    /// Is shown each token on its way out.
    #[inline]
    pub(super) fn count_braces(&mut self, lexeme: Lexeme) {
        if lexeme.is(Symbol::ascii(b'{')) {
            self.open_brace(lexeme.span);
        } else if lexeme.is(Symbol::ascii(b'}')) {
            self.close_brace(lexeme.span);
        } else if lexeme.symbol == Symbol::BUILTIN_LINE {
            self.note_line_use(lexeme.span);
        }
    }

    pub(super) fn note_line_use(&mut self, span: Span) {
        self.braces.line_uses.extend((span.file == FileId(0)).then_some(span.start));
    }

    fn open_brace(&mut self, span: Span) {
        if self.braces.depth == 0 && self.is_written_out(span, b'{') {
            self.braces.open = Some((span.start, self.state.macros.history_length(), self.surroundings()));
        }
        self.braces.depth += 1;
    }

    fn close_brace(&mut self, span: Span) {
        self.braces.depth = self.braces.depth.saturating_sub(1);
        if self.braces.depth == 0
            && let Some((start, first_change, surroundings)) = self.braces.open.take()
            && self.is_written_out(span, b'}')
            && surroundings == self.surroundings()
        {
            let changes = first_change..self.state.macros.history_length();
            self.braces.pairs.push(Pair { bytes: start..span.end, changes });
        }
    }

    /// Whether it is the character that has just been read, and so no part of a macro or of its arguments.
    fn is_written_out(&self, span: Span, character: u8) -> bool {
        span.file == FileId(0)
            && self.frame.lexer.position.offset == span.start as usize + 1
            && self.state.headers.source(span.file).text.as_bytes()[span.start as usize] == character
    }

    fn surroundings(&self) -> Surroundings {
        let group = self.state.conditionals.last().map(|it| it.group_start);
        Surroundings { effects: self.braces.effects, problems: self.state.problems.len(), group }
    }
}
