//! What a register or a cell of memory holds, and arithmetic that builds no term for constants.

use pathlens_ir::{Access, Scalar};
use pathlens_solver::{BinaryOp, Model, Term, Terms, Var, mask, to_signed};

/// The width of offsets and sizes, on every target.
pub const OFFSET_BITS: u32 = 64;
pub const BYTE: Scalar = Scalar::Int { bits: 8, signed: false };
pub(crate) const POINTER: Access = plain_access(Scalar::Pointer);

/// One that is neither to a bit-field nor `volatile`.
pub(crate) const fn plain_access(ty: Scalar) -> Access {
    Access { ty, bits: None, volatile: false }
}

/// An integer or a float. Its user knows its width. A constant wider than 64 bits is a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bits {
    Known(u64),
    Term(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectId {
    /// A function, a global or an input: the same in every state.
    Shared(u32),
    /// A local or an allocation, numbered along one path.
    Made(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub object: ObjectId,
    pub offset: Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Unset,
    /// As a pointer, an address in no object, such as null.
    Bits(Bits),
    /// It stays one when cast to an integer of its width.
    Pointer(Pointer),
}

impl Bits {
    pub const FALSE: Self = Self::Known(0);
    pub const TRUE: Self = Self::Known(1);

    pub fn offset(value: i64) -> Self {
        Self::Known(value as u64)
    }

    pub fn term(self) -> Option<Term> {
        if let Self::Term(term) = self { Some(term) } else { None }
    }

    pub(crate) fn variables(self, terms: &Terms) -> &[Var] {
        self.term().map_or(&[], |term| terms.variables(term))
    }

    /// Its value at any width, if no input decides it.
    pub fn constant(self, terms: &Terms) -> Option<u128> {
        match self {
            Self::Known(value) => Some(value.into()),
            Self::Term(term) => terms.as_constant(term),
        }
    }

    pub fn eval(self, terms: &Terms, model: &Model) -> u128 {
        match self {
            Self::Known(value) => value.into(),
            Self::Term(term) => terms.eval(term, model),
        }
    }
}

impl Pointer {
    pub fn to(object: ObjectId) -> Self {
        Self { object, offset: Bits::Known(0) }
    }
}

impl Value {
    pub(crate) const ZERO: Self = Self::Bits(Bits::Known(0));
}

impl From<Bits> for Value {
    fn from(bits: Bits) -> Self {
        Self::Bits(bits)
    }
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Self {
        Self::Pointer(pointer)
    }
}

/// The operations of [`Terms`], on [`Bits`].
pub trait Calculator {
    fn number(&mut self, width: u32, value: u128) -> Bits;
    fn lift(&mut self, width: u32, bits: Bits) -> Term;
    fn lower(&self, term: Term) -> Bits;
    fn apply(&mut self, op: BinaryOp, width: u32, left: Bits, right: Bits) -> Bits;
    fn cast(&mut self, value: Bits, from: u32, to: u32, signed: bool) -> Bits;
    fn slice(&mut self, value: Bits, from: u32, low: u32, width: u32) -> Bits;
    fn join(&mut self, high: Bits, high_width: u32, low: Bits, low_width: u32) -> Bits;
    fn choose(&mut self, condition: Bits, width: u32, then: Bits, otherwise: Bits) -> Bits;
    fn negate(&mut self, truth: Bits) -> Bits;

    fn both(&mut self, left: Bits, right: Bits) -> Bits {
        self.apply(BinaryOp::And, 1, left, right)
    }

    fn either(&mut self, left: Bits, right: Bits) -> Bits {
        self.apply(BinaryOp::Or, 1, left, right)
    }

    fn equals(&mut self, width: u32, value: Bits, constant: u128) -> Bits {
        let constant = self.number(width, constant);
        self.apply(BinaryOp::Eq, width, value, constant)
    }

    fn is_nonzero(&mut self, width: u32, value: Bits) -> Bits {
        let is_zero = self.equals(width, value, 0);
        self.negate(is_zero)
    }

    /// An operation on offsets or sizes.
    fn on_offsets(&mut self, op: BinaryOp, left: Bits, right: Bits) -> Bits {
        self.apply(op, OFFSET_BITS, left, right)
    }

    fn advance(&mut self, pointer: Pointer, by: Bits) -> Pointer {
        Pointer { offset: self.on_offsets(BinaryOp::Add, pointer.offset, by), ..pointer }
    }
}

impl Calculator for Terms {
    fn number(&mut self, width: u32, value: u128) -> Bits {
        if width <= 64 {
            Bits::Known((value & mask(width)) as u64)
        } else {
            Bits::Term(self.constant(width, value))
        }
    }

    fn lift(&mut self, width: u32, bits: Bits) -> Term {
        match bits {
            Bits::Known(value) => self.constant(width, value.into()),
            Bits::Term(term) => term,
        }
    }

    fn lower(&self, term: Term) -> Bits {
        match self.as_constant(term) {
            Some(value) if self.bits(term) <= 64 => Bits::Known(value as u64),
            _ => Bits::Term(term),
        }
    }

    #[inline]
    fn apply(&mut self, op: BinaryOp, width: u32, left: Bits, right: Bits) -> Bits {
        if let (Bits::Known(left), Bits::Known(right), ..=64) = (left, right, width) {
            return Bits::Known(op.apply(width, left.into(), right.into()) as u64);
        }
        let (left, right) = (self.lift(width, left), self.lift(width, right));
        let term = self.binary(op, left, right);
        self.lower(term)
    }

    fn cast(&mut self, value: Bits, from: u32, to: u32, signed: bool) -> Bits {
        match value {
            _ if from == to => value,
            Bits::Known(value) if signed => self.number(to, to_signed(from, value.into()) as u128),
            Bits::Known(value) => self.number(to, value.into()),
            Bits::Term(term) => {
                let term = self.resize(term, to, signed);
                self.lower(term)
            }
        }
    }

    fn slice(&mut self, value: Bits, from: u32, low: u32, width: u32) -> Bits {
        match value {
            _ if width == from => value,
            Bits::Known(value) => self.number(width, u128::from(value) >> low),
            Bits::Term(term) => {
                let term = self.extract(term, low, width);
                self.lower(term)
            }
        }
    }

    fn join(&mut self, high: Bits, high_width: u32, low: Bits, low_width: u32) -> Bits {
        match (high, low) {
            _ if low_width == 0 => high,
            _ if high_width == 0 => low,
            (Bits::Known(high), Bits::Known(low)) => {
                self.number(high_width + low_width, u128::from(high) << low_width | u128::from(low))
            }
            _ => {
                let (high, low) = (self.lift(high_width, high), self.lift(low_width, low));
                let term = self.concat(high, low);
                self.lower(term)
            }
        }
    }

    fn choose(&mut self, condition: Bits, width: u32, then: Bits, otherwise: Bits) -> Bits {
        match condition {
            _ if then == otherwise => then,
            Bits::Known(0) => otherwise,
            Bits::Known(_) => then,
            Bits::Term(condition) => {
                let (then, otherwise) = (self.lift(width, then), self.lift(width, otherwise));
                let term = self.ite(condition, then, otherwise);
                self.lower(term)
            }
        }
    }

    fn negate(&mut self, truth: Bits) -> Bits {
        match truth {
            Bits::Known(value) => Bits::Known(value ^ 1),
            Bits::Term(term) => {
                let term = self.not(term);
                self.lower(term)
            }
        }
    }
}
