//! A function after type checking: names are resolved, and every conversion is written out.

use pathlens_ir::{BinaryOp, BitField, CompareOp, Field, Name, Real, ShiftOp, Span, SymbolId, TypeId};

use crate::syntax::Extent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LocalId(pub usize);

/// Scope 0 is the function's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ScopeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LabelId(pub usize);

/// Code has no addresses in the analysis, so a label's is a small number that is not null.
pub(crate) const FIRST_LABEL_ADDRESS: u128 = 0x1000;

pub(crate) struct Body {
    pub at: Extent,
    pub name_span: Span,
    pub returns: TypeId,
    /// Whether running off the end returns 0.
    pub is_main: bool,
    pub parameters: Vec<Parameter>,
    pub requirements: Vec<Requirement>,
    /// Sets the lengths in the parameters' types.
    pub lengths: Vec<Variable>,
    pub statements: Vec<Statement>,
    pub tables: Tables,
}

pub(crate) struct Requirement {
    pub text: Name,
    pub condition: Expr,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub locals: Vec<Local>,
    pub scopes: Vec<Scope>,
    /// The scope that each label stands in.
    pub labels: Vec<ScopeId>,
    /// The labels whose addresses are taken. Each address is [`FIRST_LABEL_ADDRESS`] plus the index here.
    pub addressed_labels: Vec<LabelId>,
    /// Words that mean nothing: braces, empty statements, and the text and line of an assertion.
    pub noise: Vec<Extent>,
    /// Whether a `case` has a line's number, as in a coroutine, which makes such numbers plain data.
    pub switches_on_lines: bool,
    /// The function that stands for a fence, and its type, if this one has any atomic operation.
    pub fence: Option<(SymbolId, TypeId)>,
}

pub(crate) struct Parameter {
    /// What callers pass. In an old-style definition, the local's type may be narrower.
    pub passed: TypeId,
    pub declared_length: Option<u64>,
    pub length_parameter: Option<usize>,
    pub is_restricted: bool,
    pub local: LocalId,
    pub at: Extent,
}

pub(crate) struct Local {
    pub name: Option<Name>,
    pub ty: TypeId,
    /// What its declaration asks for.
    pub align: Option<u64>,
    pub is_address_taken: bool,
    /// The call that its `cleanup` attribute asks for.
    pub cleanup: Option<Expr>,
    /// The expressions that assign it, ordered by their ends.
    pub assignments: Vec<Extent>,
}

#[derive(Default)]
pub(crate) struct Scope {
    pub parent: Option<ScopeId>,
    pub locals: Vec<LocalId>,
}

#[derive(Clone)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub at: Extent,
}

#[derive(Clone)]
pub(crate) enum StatementKind {
    Expression(Expr),
    Declaration(Vec<Variable>),
    Block(ScopeId, Vec<Statement>),
    If {
        condition: Expr,
        then: Clause,
        otherwise: Option<Clause>,
    },
    Loop(Box<Loop>),
    Switch {
        value: Expr,
        body: Vec<Statement>,
    },
    /// Labels that share a target. `values` are inclusive ranges of bits.
    Case {
        values: Vec<(u128, u128)>,
        is_default: bool,
    },
    Label(LabelId),
    Goto(LabelId),
    /// To the label at an address, given as an integer.
    ComputedGoto(Expr),
    Break,
    Continue,
    Return(Option<Expr>),
    Unsupported(Name),
}

/// The part of an `if` or a loop that a condition guards.
#[derive(Clone)]
pub(crate) struct Clause {
    pub statements: Vec<Statement>,
    pub at: Extent,
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub scope: ScopeId,
    pub start: Vec<Statement>,
    pub test: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Clause,
    /// False for `do`.
    pub tests_first: bool,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub local: LocalId,
    pub start: Start,
    pub at: Extent,
}

/// How a local's life begins.
#[derive(Clone)]
pub(crate) enum Start {
    Unset,
    Initialized(Vec<Part>),
    Allocated { length: Expr, element_size: u64 },
    Unsupported(Name),
}

/// A piece of an initializer. What no part covers is zero.
#[derive(Clone)]
pub(crate) struct Part {
    pub offset: u64,
    pub bits: Option<BitField>,
    /// In bytes. A string may be cut to this.
    pub size: u64,
    /// A scalar, a record, or a string literal that has not decayed.
    pub value: Expr,
}

#[derive(Clone)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub at: Extent,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    // Places
    Local(LocalId),
    Global(SymbolId),
    Dereference(Box<Expr>),
    /// `length` is that of the array which `base` decayed from, if the index must lie within it.
    Element {
        base: Box<Expr>,
        index: Box<Expr>,
        scale: i64,
        length: Option<Box<Expr>>,
    },
    Member {
        base: Box<Expr>,
        offset: u64,
        bits: Option<BitField>,
        is_last: bool,
        counted_by: Option<Box<Field>>,
    },
    Literal(LocalId, Vec<Part>),

    // Values
    /// Bits, zero above the type's width.
    Int(u128),
    /// The same, for a number that tells where the code stands.
    Line(u128),
    Float(Real),
    Read(Box<Expr>),
    Address(Box<Expr>),
    Convert(Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Shift(ShiftOp, Box<Expr>, Box<Expr>),
    Compare(CompareOp, Box<Expr>, Box<Expr>),
    Offset {
        base: Box<Expr>,
        index: Box<Expr>,
        scale: i64,
    },
    Distance {
        left: Box<Expr>,
        right: Box<Expr>,
        scale: u64,
    },
    Logical {
        is_and: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// In `a ?: b`, which `reuses_condition`, `then` is made from [`ExprKind::Previous`].
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
        reuses_condition: bool,
    },
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `+=` or `++`. `value` is made from [`ExprKind::Previous`] and [`ExprKind::Operand`].
    Update {
        target: Box<Expr>,
        operand: Box<Expr>,
        value: Box<Expr>,
        yields_previous: bool,
    },
    Previous,
    Operand,
    /// Its conditions are not the programmer's, and so no branch sites.
    Hidden(Box<Expr>),
    /// An unsigned value cut to this many bits.
    Narrow(Box<Expr>, u32),
    Comma(Box<Expr>, Box<Expr>),
    Call {
        callee: Box<Expr>,
        signature: TypeId,
        arguments: Vec<Expr>,
        never_returns: bool,
    },
    Statements {
        scope: ScopeId,
        statements: Vec<Statement>,
        value: Option<Box<Expr>>,
    },
    StartArguments(Box<Expr>),
    NextArgument(Box<Expr>),
    /// `alloca`
    Allocate(Box<Expr>),
    Assert {
        condition: Box<Expr>,
        fails_if: bool,
    },
    /// Other threads may see and change memory here.
    Fence,
    /// The call that reports a failed assertion.
    Fail,
    Unreachable,
    Unsupported(Name),
}

impl Expr {
    /// Evaluates the effects and then this. The tree is balanced, since it is walked by recursion.
    pub(crate) fn after(self, mut effects: Vec<Expr>) -> Self {
        let later = effects.split_off(effects.len().div_ceil(2));
        let Some(middle) = effects.pop() else { return self };
        let (first, rest) = (middle.after(effects), self.after(later));
        Self { ty: rest.ty, at: rest.at, kind: ExprKind::Comma(Box::new(first), Box::new(rest)) }
    }

    pub(crate) fn is_place(&self) -> bool {
        use ExprKind::*;
        matches!(
            self.kind,
            Local(_) | Global(_) | Dereference(_) | Element { .. } | Member { .. } | Literal(..)
        )
    }

    /// The bit-field that this names, or that its value came straight from.
    pub(crate) fn bit_field(&self) -> Option<BitField> {
        match &self.kind {
            ExprKind::Member { bits, .. } => *bits,
            ExprKind::Narrow(_, width) => Some(BitField { shift: 0, width: *width }),
            ExprKind::Read(place)
            | ExprKind::Assign { target: place, .. }
            | ExprKind::Update { target: place, .. }
            | ExprKind::Statements { value: Some(place), .. }
            | ExprKind::Comma(_, place) => place.bit_field(),
            _ => None,
        }
    }

    /// The width of that bit-field, which decides how the value is promoted.
    pub(crate) fn bit_width(&self) -> Option<u32> {
        self.bit_field().map(|field| field.width)
    }

    /// Whether this is `&&`, `||` or a negation of one, and so no branch site itself.
    pub(crate) fn is_logical(&self) -> bool {
        match &self.kind {
            ExprKind::Not(operand) => operand.is_logical(),
            kind => matches!(kind, ExprKind::Logical { .. }),
        }
    }

    /// Whether evaluating this plainly does nothing, like `(void) unused` or `sizeof x`.
    pub(crate) fn is_inert(&self) -> bool {
        match &self.kind {
            ExprKind::Int(_) | ExprKind::Line(_) | ExprKind::Local(_) | ExprKind::Global(_) => true,
            ExprKind::Convert(inner) | ExprKind::Read(inner) | ExprKind::Address(inner) => inner.is_inert(),
            _ => false,
        }
    }
}
