//! Expands the macros in the notes that hold code.

use std::sync::Arc;

use pathlens_ir::Span;

use super::lexeme::Kind;
use super::notes::{Written, find};
use super::run::Run;
use crate::limits;
use crate::token::{Requirement, Token, TokenKind};

impl Run<'_> {
    /// Looks for those in the rest of the current file.
    pub(super) fn find_requirements(&mut self) {
        let (file, offset) = (self.frame.lexer.file, self.frame.lexer.position.offset);
        let source = self.state.headers.source(file);
        if !source.is_system {
            let mut found = find(&source.text, file);
            self.state.spent.notes += found.len();
            if let Some(last) = found.last().filter(|_| self.state.spent.notes > limits::NOTES) {
                let cause =
                    format!("there are more than the limit of {} `pathlens:` comments", limits::NOTES);
                return self.halt(last.note.span, cause);
            }
            found.retain(|it| {
                matches!(&*it.note.word, "requires" | "setup" | "size" | "invariant")
                    && it.note.span.start as usize >= offset
            });
            self.frame.requirements = found.into();
        }
    }

    /// Called at each directive and at the file's end, up to which the macros are as they were at the note.
    pub(super) fn expand_requirements(&mut self, before: Span) {
        while let Some(written) = self.frame.requirements.pop_front() {
            if written.note.span.start > before.start {
                return self.frame.requirements.push_front(written);
            }
            if !self.is_skipping() && !self.is_halted {
                let tokens = self.expand_note(&written);
                self.state.requirements.push(Requirement { written, tokens });
            }
        }
    }

    fn expand_note(&mut self, written: &Written) -> Vec<Token> {
        let span = written.note.span;
        let text = Arc::clone(&self.state.headers.source(span.file).text);
        let mut lexemes = vec![];
        for piece in &written.pieces {
            let span = Span { start: piece.start as u32, end: piece.end as u32, ..span };
            lexemes.extend(self.lex(&text[piece.clone()], span));
        }
        for lexeme in lexemes.iter_mut().filter(|it| matches!(it.kind, Kind::String | Kind::Character)) {
            *lexeme = self.as_saved(*lexeme);
        }
        lexemes.pop_if(|last| self.text(*last) == ";");
        self.begin_use();
        let expanded = self.expand_all(&lexemes, span);
        self.spend_directive_tokens(expanded.len(), span);
        let tokens =
            expanded.into_iter().filter(|lexeme| lexeme.kind != Kind::Placemarker).map(|lexeme| Token {
                kind: lexeme.kind.of_token().unwrap_or(TokenKind::Stray),
                text: self.state.symbols.text(lexeme.symbol.without_digraph()).clone(),
                span: lexeme.span,
                is_position: lexeme.is_position,
            });
        tokens.collect()
    }
}
