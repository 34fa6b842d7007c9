//! Recognizes `assert`, in each of the forms that C libraries expand it to.

use super::Checker;
use crate::syntax::Extent;
use crate::typed::{Clause, Expr, ExprKind, Statement, StatementKind};

pub(super) fn reports_failure(function: &str) -> bool {
    matches!(
        function,
        "__assert_fail"
            | "__assert"
            | "__assert_func"
            | "__assert_rtn"
            | "__assert2"
            | "_assert"
            | "_wassert"
    )
}

pub(super) fn is_assertion(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Assert { .. })
}

/// The expression that these statements come down to, if there is just one.
fn only_expression(statements: &[Statement]) -> Option<&Expr> {
    match statements {
        [Statement { kind: StatementKind::Expression(expr), .. }] => Some(expr),
        [Statement { kind: StatementKind::Block(_, inner), .. }] => only_expression(inner),
        _ => None,
    }
}

fn fails(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Convert(inner) | ExprKind::Comma(inner, _) => fails(inner),
        kind => matches!(kind, ExprKind::Fail),
    }
}

impl Checker<'_> {
    /// `if (e) ; else fail();` or `if (!e) fail();`
    pub(super) fn if_or_assertion(
        &self,
        condition: Expr,
        then: Clause,
        otherwise: Option<Clause>,
        at: Extent,
    ) -> StatementKind {
        let clause_fails = |clause: &Clause| only_expression(&clause.statements).is_some_and(fails);
        let fails_if = match &otherwise {
            Some(otherwise) if then.statements.is_empty() && clause_fails(otherwise) => false,
            None if clause_fails(&then) => true,
            _ => return StatementKind::If { condition, then, otherwise },
        };
        let kind = ExprKind::Assert { condition: Box::new(condition), fails_if };
        StatementKind::Expression(Expr { kind, ty: self.types.void, at })
    }

    /// `e ? (void) 0 : fail()` or `e || (fail(), 0)`, and any wrapping that leaves just an assertion.
    pub(super) fn or_assertion(&self, expr: Expr) -> Expr {
        let is_void = self.types.is_void(expr.ty);
        let kind = match expr.kind {
            ExprKind::Conditional { condition, then, otherwise, .. }
                if is_void
                    && (fails(&then) && otherwise.is_inert() || fails(&otherwise) && then.is_inert()) =>
            {
                ExprKind::Assert { condition, fails_if: fails(&then) }
            }
            ExprKind::Logical { is_and, left, right } if fails(&right) => {
                ExprKind::Assert { condition: left, fails_if: is_and }
            }
            ExprKind::Comma(left, right) if left.is_inert() && is_assertion(&right) => right.kind,
            ExprKind::Convert(inner) if is_void && is_assertion(&inner) => inner.kind,
            ExprKind::Statements { statements, value: Some(value), .. }
                if statements.is_empty() && is_assertion(&value) =>
            {
                value.kind
            }
            kind => kind,
        };
        Expr { kind, ..expr }
    }
}
