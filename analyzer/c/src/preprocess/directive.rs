//! Reads a directive and hands it to whatever carries it out.

use std::sync::Arc;

use pathlens_ir::{FileId, Problem, Span};

use super::lexeme::{Kind, Lexeme, join, spell, unquote};
use super::macros::Macro;
use super::run::Run;
use super::symbol::Symbol;
use crate::limits;
use crate::problem::{error, warning};

pub(super) struct Directive {
    pub hash: Span,
    pub name: Lexeme,
    /// The tokens after the name.
    pub operands: Vec<Lexeme>,
    /// The empty span at the line's end.
    pub end: Span,
}

impl Directive {
    pub(super) fn span(&self) -> Span {
        join(self.hash, self.operands.last().unwrap_or(&self.name).span)
    }

    pub(super) fn macro_name(&self) -> Result<Symbol, Problem> {
        match self.operands.first() {
            Some(name) if name.kind == Kind::Identifier && name.symbol != Symbol::DEFINED => Ok(name.symbol),
            _ => Err(error(self.span(), "expected the name of a macro")),
        }
    }
}

impl Run<'_> {
    /// Carries out the directive whose `#` has just been read.
    pub(super) fn directive(&mut self, hash: Span) {
        self.expand_requirements(hash);
        let name = self.frame.lexer.next_in_line(&mut self.state.symbols);
        let is_conditional = matches!(
            self.text(name),
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif"
        );
        if !is_conditional && self.is_skipping() {
            return;
        }
        let mut operands = Vec::with_capacity(8);
        let end = self.frame.lexer.read_line(name.symbol, &mut operands, &mut self.state.symbols).span;
        let directive = Directive { hash, name, operands, end };
        self.spend_directive_tokens(directive.operands.len() + 2, hash);
        if self.is_halted {
            return;
        }
        self.begin_use();
        let result = if is_conditional { self.conditional(&directive) } else { self.control(&directive) };
        self.report_any(result);
    }

    pub(super) fn spend_directive_tokens(&mut self, count: usize, span: Span) {
        self.state.spent.directive_tokens += count;
        if self.state.spent.directive_tokens > limits::DIRECTIVE_TOKENS {
            let limit = limits::DIRECTIVE_TOKENS;
            self.halt(span, format!("the directives have more than the limit of {limit} tokens"));
        }
    }

    pub(super) fn define(&mut self, directive: &Directive) -> Result<(), Problem> {
        let name = directive.macro_name()?;
        let mut definition = Macro::parse(&directive.operands[1..])?;
        if self.search.assertions.iter().any(|named| named == self.text(directive.operands[0])) {
            let body = "(condition, ...) ((condition) ? (void)0 : __assert_fail())";
            definition = Macro::parse(&self.lex(&format!("assert{body}"), directive.span())[1..])?;
        }
        self.state.macros.set(name, Some(Arc::new(definition)));
        Ok(())
    }

    pub(super) fn undefine(&mut self, directive: &Directive) -> Result<(), Problem> {
        self.state.macros.set(directive.macro_name()?, None);
        Ok(())
    }

    fn control(&mut self, directive: &Directive) -> Result<(), Problem> {
        let (span, operands) = (directive.span(), &directive.operands[..]);
        self.braces.effects += usize::from(!matches!(self.text(directive.name), "define" | "undef"));
        let message = || spell(operands, &self.state.symbols);
        match self.text(directive.name) {
            "define" => self.define(directive),
            "undef" => self.undefine(directive),
            _ if directive.name.symbol.is_include() => self.include(directive),
            "pragma" => self.pragma(operands, span),
            "error" => Err(error(span, format!("#error {}", message()).trim_end())),
            "warning" => Err(warning(span, format!("#warning {}", message()).trim_end())),
            "line" => {
                let operands = self.expand_all(operands, span);
                self.set_line(&operands, directive)
            }
            // A line marker, as in a compiler's own preprocessed output.
            _ if directive.name.kind == Kind::Number => {
                self.set_line(&[&[directive.name], operands].concat(), directive)
            }
            "" | "ident" | "sccs" => Ok(()),
            name @ ("embed" | "assert" | "unassert") => {
                Err(error(span, format!("`#{name}` is not supported")))
            }
            name => Err(error(span, format!("unknown directive `#{name}`"))),
        }
    }

    fn set_line(&mut self, operands: &[Lexeme], directive: &Directive) -> Result<(), Problem> {
        let number = operands.first().and_then(|number| self.text(*number).parse::<u32>().ok());
        let number = number.ok_or_else(|| error(directive.span(), "expected a line number"))?;
        self.braces.is_tangled |= self.frame.lexer.file == FileId(0);
        self.frame.line_shift = i64::from(number) - i64::from(self.line(directive.end)) - 1;
        if let Some(name) = operands.get(1).filter(|name| name.kind == Kind::String) {
            self.frame.presumed_name = Some(unquote(self.text(*name)).into());
        }
        Ok(())
    }
}
