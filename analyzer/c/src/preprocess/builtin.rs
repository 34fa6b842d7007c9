//! Macros whose value is computed.

use std::sync::Arc;

use pathlens_ir::{FileId, Span};

use super::features;
use super::lexeme::{Kind, Lexeme, quote, spell};
use super::macros::{Macro, Parameters};
use super::run::Run;
use crate::problem::error;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    /// It counts as defined, but takes effect only once it is fully expanded.
    Pragma,
    HasInclude {
        is_next: bool,
    },
    /// An operator that looks its operand up in a list.
    Has(Feature),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Feature {
    Attribute,
    StandardAttribute,
    Builtin,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude { is_next: false }),
    ("__has_include_next", Builtin::HasInclude { is_next: true }),
    ("__has_attribute", Builtin::Has(Feature::Attribute)),
    ("__has_cpp_attribute", Builtin::Has(Feature::Attribute)),
    ("__has_c_attribute", Builtin::Has(Feature::StandardAttribute)),
    ("__has_builtin", Builtin::Has(Feature::Builtin)),
];

impl Run<'_> {
    pub(super) fn define_builtins(&mut self) {
        for (name, builtin) in BUILTINS {
            let name = self.state.symbols.intern(name);
            self.state.macros.set(name, Some(Arc::new(Macro::Builtin(*builtin))));
        }
    }

    /// The token that a use stands for, or nothing if it stays as it is.
    pub(super) fn builtin(&mut self, builtin: Builtin, name: Lexeme) -> Option<Lexeme> {
        let mut span = name.span;
        let text = match builtin {
            Builtin::File => quote(&self.presumed_name()),
            Builtin::FileName => quote(self.presumed_name().rsplit('/').next()?),
            Builtin::BaseFile => quote(&self.file_name(FileId(0))),
            Builtin::Line => {
                self.note_line_use(span);
                (i64::from(self.line(span)) + self.frame.line_shift).max(0).to_string()
            }
            Builtin::Counter => {
                self.state.counter += 1;
                self.braces.effects += 1;
                (self.state.counter - 1).to_string()
            }
            Builtin::IncludeLevel => self.includers.len().to_string(),
            Builtin::Pragma => return None,
            Builtin::HasInclude { is_next } => {
                self.braces.effects += 1;
                let operand = self.operand(name, &mut span)?;
                u8::from(self.has_include(&operand, is_next, span)).to_string()
            }
            Builtin::Has(feature) => {
                let look_up = match feature {
                    Feature::Attribute => features::attribute,
                    Feature::StandardAttribute => features::c_attribute,
                    Feature::Builtin => features::builtin,
                };
                let operand = self.operand(name, &mut span)?;
                look_up(&spell(&operand, &self.state.symbols).replace(' ', "")).to_string()
            }
        };
        let kind = if text.starts_with('"') { Kind::String } else { Kind::Number };
        let is_position =
            matches!(builtin, Builtin::File | Builtin::FileName | Builtin::BaseFile | Builtin::Line);
        Some(Lexeme { is_position, ..self.make_token(kind, &text, span) })
    }

    /// The line that a span starts on, before `#line` shifts it.
    pub(super) fn line(&mut self, span: Span) -> u32 {
        self.depends_on_main |= span.file == FileId(0);
        self.state.headers.source(span.file).line(span.start)
    }

    /// The expanded tokens in the parentheses after an operator. The span grows to cover them.
    pub(super) fn operand(&mut self, name: Lexeme, span: &mut Span) -> Option<Vec<Lexeme>> {
        let problems = self.state.problems.len();
        let Some(mut call) = self.read_call(name, Parameters { count: 1, is_variadic: false }) else {
            if self.state.problems.len() == problems {
                self.report(error(name.span, format!("expected `(` after `{}`", self.text(name))));
            }
            return None;
        };
        *span = call.span;
        let operand = self.expanded_argument(&mut call, 0);
        Some(operand.iter().copied().filter(|lexeme| lexeme.kind != Kind::Placemarker).collect())
    }

    fn presumed_name(&mut self) -> String {
        match &self.frame.presumed_name {
            Some(name) => name.to_string(),
            None => self.file_name(self.frame.lexer.file),
        }
    }

    fn file_name(&mut self, file: FileId) -> String {
        self.depends_on_main |= file == FileId(0);
        self.state.headers.source(file).path.to_string_lossy().into_owned()
    }
}
