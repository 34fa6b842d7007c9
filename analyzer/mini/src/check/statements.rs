//! Blocks and statements.

use pathlens_ir::{Definition, Span};

use super::expressions::operator;
use super::names::Meaning;
use super::{Checked, Checker, all};
use crate::syntax::Syntax;
use crate::typed::{Block, Expr, ExprKind, Operator, Statement};

impl<'s> Checker<'s> {
    /// An `else if` is a block of one statement.
    pub(super) fn block(&mut self, syntax: Syntax<'s>) -> Checked<Block> {
        let inner = if syntax.kind() == "if" { vec![syntax] } else { syntax.all("statement") };
        let statements = self.nested(syntax.span(), |checker| {
            checker
                .in_scope(|checker| all(inner.into_iter().map(|it| Ok((checker.statement(it)?, it.span())))))
        });
        Ok(Block { span: syntax.span(), statements: statements? })
    }

    pub(super) fn condition(&mut self, holder: Syntax<'s>) -> Checked<Expr> {
        self.expecting(holder.field("condition"), self.module.bool)
    }

    /// That of a `let` or a `const`.
    pub(super) fn initial_value(&mut self, syntax: Syntax<'s>) -> Checked<Expr> {
        match syntax.optional("type") {
            Some(ty) => self.type_of(ty).and_then(|ty| self.expecting(syntax.field("value"), ty)),
            None => self.value(syntax.field("value")),
        }
    }

    fn statement(&mut self, syntax: Syntax<'s>) -> Checked<Statement> {
        match syntax.kind() {
            "variable" => {
                let (value, span) = (self.initial_value(syntax), syntax.field("name").span());
                let local = self.declare_local(
                    span,
                    value.as_ref().map(|it| it.ty).map_err(|it| *it),
                    Meaning::Local,
                )?;
                let value = value?;
                Ok(Statement::Assign {
                    target: Expr { kind: ExprKind::Local(local), ty: value.ty, span },
                    op: None,
                    value,
                })
            }
            "assignment" => self.assignment(syntax),
            "if" => {
                let (condition, then) = (self.condition(syntax), self.block(syntax.field("then")));
                let otherwise = syntax.optional("else").map(|it| self.block(it)).transpose();
                Ok(Statement::If { condition: condition?, then: then?, otherwise: otherwise? })
            }
            "while" => {
                let (condition, body) = (self.condition(syntax), self.loop_body(syntax));
                Ok(Statement::While { condition: condition?, body: body? })
            }
            "for" => self.in_scope(|checker| {
                let (int, name) = (checker.module.int, syntax.field("name").span());
                let [start, end] = ["start", "end"].map(|bound| checker.expecting(syntax.field(bound), int));
                let (counter, body) =
                    (checker.declare_local(name, Ok(int), Meaning::Counter), checker.loop_body(syntax));
                let header = Span { end: syntax.field("end").span().end, ..name };
                Ok(Statement::For { counter: counter?, header, start: start?, end: end?, body: body? })
            }),
            "return" => match (syntax.optional("value"), self.frame.returns) {
                (Some(value), Some(ty)) => Ok(Statement::Return(Some(self.expecting(value, ty)?))),
                (None, None) => Ok(Statement::Return(None)),
                (None, Some(ty)) => self.report(
                    syntax.span(),
                    format!("this function has a result; return {}", self.a_value_of(ty)),
                ),
                (Some(value), None) => self.report(
                    value.span(),
                    "this has no result; leave out the value, or declare one, as in `-> int`",
                ),
            },
            word @ ("break" | "continue") if self.frame.loops == 0 => self.report(
                syntax.span(),
                format!("`{word}` belongs in a loop; to leave the function, use `return`"),
            ),
            "break" => Ok(Statement::Break),
            "continue" => Ok(Statement::Continue),
            "assert" => self.condition(syntax).map(Statement::Assert),
            "assume" => self.condition(syntax).map(Statement::Assume),
            _ => match self.expression(syntax.field("value"))? {
                call @ Expr { kind: ExprKind::Call(..), .. } => Ok(Statement::Call(call)),
                other => {
                    self.report(other.span, "this value is not used; `return` it, or assign it with `=`")
                }
            },
        }
    }

    fn loop_body(&mut self, syntax: Syntax<'s>) -> Checked<Block> {
        self.frame.loops += 1;
        let body = self.block(syntax.field("body"));
        self.frame.loops -= 1;
        body
    }

    fn assignment(&mut self, syntax: Syntax<'s>) -> Checked<Statement> {
        let op = match operator(syntax.field("operator").text().trim_end_matches('=')) {
            Some(Operator::Arithmetic(op)) => Some(op),
            _ => None,
        };
        let place = syntax.field("target");
        let target = if op.is_some() { self.expecting(place, self.module.int) } else { self.value(place) }?;
        let root = target.root();
        let name = self.source.text_of(root.span);
        match root.kind {
            ExprKind::Local(_) if matches!(self.look_up(root.span, "")?, Meaning::Counter(_)) => {
                return self
                    .report(root.span, format!("only its `for` can change `{name}`; use `while` instead"));
            }
            ExprKind::Local(_) => {}
            ExprKind::Global(id) if matches!(&self.module.symbols[id.index()].definition, Definition::Data(data) if !data.is_read_only) => {
                self.frame.written.push(id)
            }
            _ => {
                return self.report(
                    root.span,
                    "only a variable that is declared with `let`, or a parameter, can change",
                );
            }
        }
        let value = self.expecting(syntax.field("value"), target.ty)?;
        Ok(Statement::Assign { target, op, value })
    }
}
