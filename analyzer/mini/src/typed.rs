//! Checked code: every name is resolved, and every expression has a type.

use std::collections::BTreeMap;

use pathlens_ir::{BinaryOp, CompareOp, Name, ShiftOp, Span, Survey, Symbol, SymbolId, TypeId, Types};

use crate::TestBlock;

pub(crate) struct Module {
    pub types: Types,
    pub int: TypeId,
    pub bool: TypeId,
    /// The functions among them get their definitions when `bodies` are lowered.
    pub symbols: Vec<Symbol>,
    pub bodies: BTreeMap<SymbolId, Body>,
    pub tests: Vec<TestBlock>,
    pub survey: Survey,
}

/// An index into [`Body::locals`].
pub(crate) type LocalId = usize;

pub(crate) struct Body {
    pub span: Span,
    pub name_span: Span,
    /// The parameters come first.
    pub locals: Vec<Local>,
    pub parameter_count: usize,
    /// What `ensures` knows as `result`.
    pub result: Option<LocalId>,
    pub requires: Vec<Clause>,
    pub ensures: Vec<Clause>,
    /// The locals that keep, for `old`, what a variable was at entry.
    pub snapshots: Vec<(LocalId, Expr)>,
    pub block: Block,
    /// For a test: the function that takes a value which an assertion did not expect.
    pub actual: Option<SymbolId>,
}

pub(crate) struct Local {
    pub name: Option<Name>,
    pub ty: TypeId,
}

/// A condition, and the span that includes its keyword.
pub(crate) struct Clause {
    pub span: Span,
    pub condition: Expr,
}

pub(crate) struct Block {
    pub span: Span,
    pub statements: Vec<(Statement, Span)>,
}

pub(crate) enum Statement {
    /// Also a `let`. With an operator, the target's value is its left operand.
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Block,
        otherwise: Option<Block>,
    },
    While {
        condition: Expr,
        body: Block,
    },
    For {
        counter: LocalId,
        header: Span,
        start: Expr,
        end: Expr,
        body: Block,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Assert(Expr),
    Assume(Expr),
    Call(Expr),
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

pub(crate) enum ExprKind {
    /// A truth is 0 or 1.
    Constant(i64),
    Local(LocalId),
    Global(SymbolId),
    Index {
        array: Box<Expr>,
        index: Box<Expr>,
        length: u64,
    },
    Field {
        record: Box<Expr>,
        offset: u64,
    },
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    Call(SymbolId, Vec<Expr>),
    /// An array or a record, by the offset of each part.
    Parts(Vec<(u64, Expr)>),
    Repeat(Box<Expr>, u64),
}

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Arithmetic(BinaryOp),
    Shift(ShiftOp),
    Compare(CompareOp),
    And,
    Or,
}

impl Expr {
    /// Whether it is `&&` or `||`, or the negation of one.
    pub(crate) fn is_logical(&self) -> bool {
        match &self.kind {
            ExprKind::Not(inner) => inner.is_logical(),
            kind => matches!(kind, ExprKind::Binary(Operator::And | Operator::Or, _)),
        }
    }

    /// The variable that it is a part of, or else the expression that makes that whole.
    pub(crate) fn root(&self) -> &Self {
        match &self.kind {
            ExprKind::Index { array: whole, .. } | ExprKind::Field { record: whole, .. } => whole.root(),
            _ => self,
        }
    }
}

impl Block {
    /// Whether running it can get to its closing brace.
    pub(crate) fn may_end(&self) -> bool {
        self.statements.iter().all(|(statement, _)| match statement {
            Statement::Return(_) | Statement::Break | Statement::Continue => false,
            Statement::Assert(condition) | Statement::Assume(condition) => {
                !matches!(condition.kind, ExprKind::Constant(0))
            }
            Statement::If { then, otherwise: Some(otherwise), .. } => then.may_end() || otherwise.may_end(),
            Statement::While { condition, body } => {
                !matches!(condition.kind, ExprKind::Constant(1)) || body.breaks()
            }
            _ => true,
        })
    }

    fn breaks(&self) -> bool {
        self.statements.iter().any(|(statement, _)| match statement {
            Statement::If { then, otherwise, .. } => {
                then.breaks() || otherwise.as_ref().is_some_and(Self::breaks)
            }
            other => matches!(other, Statement::Break),
        })
    }
}
