//! Which assertions restrict the caller, and which are claims about the function's own work.

use super::Lowerer;
use super::order::has_call;
use crate::syntax::Extent;
use crate::typed::{Expr, ExprKind, Statement, StatementKind};

/// What may run after a statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sequel {
    Nothing,
    /// The return of a constant, as in a stub or a test.
    Result,
    Work,
}

impl Lowerer<'_> {
    pub(super) fn is_precondition(&self, condition: &Expr) -> bool {
        let is_first = self.is_at_entry && !self.source.mentions(condition.at, &self.computed);
        let is_plain = self.is_about_arguments(condition) && !is_constant(condition);
        match if self.continues.is_empty() { self.sequel } else { Sequel::Work } {
            Sequel::Nothing => false,
            Sequel::Result => is_first && !has_call(condition),
            Sequel::Work => is_first || is_plain,
        }
    }

    /// Whether it is made only of constants and of parameters that nothing has assigned yet.
    fn is_about_arguments(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => true,
            ExprKind::Local(id) => {
                let local = &self.body.tables.locals[id.0];
                let may_repeat = !self.continues.is_empty() || !self.labels.is_empty();
                let is_later = |at: &Extent| !may_repeat && at.range().start > expr.at.range().start;
                self.body.parameters.iter().any(|parameter| parameter.local == *id)
                    && !local.is_address_taken
                    && local.assignments.iter().all(is_later)
            }
            _ => operands(expr).is_some_and(|all| all.iter().all(|it| self.is_about_arguments(it))),
        }
    }
}

/// What a statement is to an assertion before it.
pub(super) fn as_sequel(statement: &Statement) -> Sequel {
    match &statement.kind {
        StatementKind::Expression(expr)
            if matches!(expr.kind, ExprKind::Assert { .. }) || expr.is_inert() =>
        {
            Sequel::Nothing
        }
        StatementKind::Block(_, inner) => inner.iter().map(as_sequel).max().unwrap_or(Sequel::Nothing),
        StatementKind::Return(None) => Sequel::Nothing,
        StatementKind::Return(Some(value)) if is_constant(value) => Sequel::Result,
        _ => Sequel::Work,
    }
}

fn is_constant(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Int(_) | ExprKind::Float(_))
        || operands(expr).is_some_and(|all| all.into_iter().all(is_constant))
}

/// `None` for anything but arithmetic, comparisons and logic.
fn operands(expr: &Expr) -> Option<Vec<&Expr>> {
    Some(match &expr.kind {
        ExprKind::Read(only) | ExprKind::Convert(only) | ExprKind::Negate(only) | ExprKind::Not(only) => {
            vec![only]
        }
        ExprKind::Binary(_, left, right)
        | ExprKind::Shift(_, left, right)
        | ExprKind::Compare(_, left, right)
        | ExprKind::Logical { left, right, .. } => vec![left, right],
        _ => return None,
    })
}
