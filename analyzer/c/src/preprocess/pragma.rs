//! `#pragma` and `_Pragma`.

use pathlens_ir::{Problem, Span};

use super::lexeme::{Kind, Lexeme, spell, unquote};
use super::run::Run;
use crate::problem::{error, warning};
use crate::token::TokenKind;

impl Run<'_> {
    /// Pragmas that change neither the tokens nor their meaning are dropped.
    pub(super) fn pragma(&mut self, operands: &[Lexeme], span: Span) -> Result<(), Problem> {
        self.braces.effects += 1;
        let words: Vec<&str> = operands.iter().map(|operand| self.text(*operand)).collect();
        match words[..] {
            ["once", ..] => self.state.headers.entry(self.frame.lexer.file).is_once = true,
            ["pack", ..] => self.emit(TokenKind::Pragma, spell(operands, &self.state.symbols).into(), span),
            ["push_macro", "(", name, ")", ..] => {
                let name = unquote(name);
                self.state.macros.save(self.state.symbols.intern(&name));
            }
            ["pop_macro", "(", name, ")", ..] => {
                let name = unquote(name);
                self.state.macros.restore(self.state.symbols.intern(&name));
            }
            ["weak" | "redefine_extname" | "STDC", ..] | ["GCC", "optimize" | "target", ..]
                if !self.state.headers.source(self.frame.lexer.file).is_system =>
            {
                self.state.pragmas.push(words.join(" ").into())
            }
            [name @ "scalar_storage_order", "big" | "little", ..] | [name @ "ms_struct", "on", ..] => {
                return Err(error(span, format!("`#pragma {name}` is not supported")));
            }
            ["GCC", "error", message, ..] => return Err(error(span, unquote(message))),
            ["GCC", "warning", message, ..] => return Err(warning(span, unquote(message))),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn pragma_operator(&mut self, name: Lexeme) {
        let mut span = name.span;
        let result = match self.operand(name, &mut span).as_deref() {
            Some([string]) if string.kind == Kind::String => {
                let operands = self.lex(&unquote(self.text(*string)), span);
                self.pragma(&operands, span)
            }
            Some(_) => Err(error(span, "`_Pragma` takes one string literal")),
            None => Ok(()),
        };
        self.report_any(result);
    }
}
