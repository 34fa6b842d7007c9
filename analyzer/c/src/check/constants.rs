//! Constant expressions.

use std::cmp::Ordering;

use pathlens_ir::{BinaryOp, Name, Real, Scalar, SymbolId, TypeId};

use super::{Checked, Checker, error};
use crate::fold::IntType;
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind, Part};

#[derive(Clone, Copy)]
pub(super) enum Constant {
    /// An integer, or an address in no object.
    Int(u128),
    Float(Real),
    Address(SymbolId, i64),
}

pub(super) enum Obstacle {
    NotConstant(Extent),
    Unsupported(Name, Extent),
}

pub(super) type Evaluated<T = Constant> = Result<T, Obstacle>;

/// Evaluates as GCC does, so signed overflow wraps.
pub(super) struct Evaluator<'c, 'a> {
    pub checker: &'c Checker<'a>,
    /// Whether `const` objects may be read, as they may in an initializer.
    pub reads_objects: bool,
}

impl Constant {
    pub(super) fn bits(self) -> Option<u128> {
        if let Self::Int(bits) = self { Some(bits) } else { None }
    }

    fn is_true(self) -> bool {
        match self {
            Self::Int(bits) => bits != 0,
            Self::Float(number) => !number.is_zero(),
            Self::Address(..) => true,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn integer_constant(&mut self, node: Node<'a>) -> Checked<i128> {
        let value = self.unevaluated(|checker| checker.integer_value(node))?;
        let evaluator = Evaluator { checker: self, reads_objects: true };
        evaluator.number(&value).map_err(|_| error(node, "expected a constant"))
    }

    /// The value of an integer constant expression.
    pub(super) fn number(&self, value: &Expr) -> Option<i128> {
        Evaluator { checker: self, reads_objects: false }.number(value).ok()
    }

    pub(super) fn is_constant(&self, value: &Expr) -> bool {
        Evaluator { checker: self, reads_objects: false }.value(value).is_ok()
    }

    /// The value of a `const` scalar with this initializer.
    pub(super) fn fixed_value(&self, ty: TypeId, parts: &[Part]) -> Option<Constant> {
        let qualifiers = self.types.qualifiers(ty);
        let part = parts
            .last()
            .filter(|_| qualifiers.constant && !qualifiers.volatile && self.types.is_scalar(ty))?;
        Evaluator { checker: self, reads_objects: true }.value(&part.value).ok()
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn value(&self, expr: &Expr) -> Evaluated {
        let not_constant = Obstacle::NotConstant(expr.at);
        let truth = |holds: bool| Constant::Int(holds.into());
        Ok(match &expr.kind {
            ExprKind::Int(bits) | ExprKind::Line(bits) => Constant::Int(*bits),
            ExprKind::Float(number) => Constant::Float(*number),
            ExprKind::Address(place) => self.address(place)?,
            ExprKind::Read(place) if self.reads_objects => match &place.kind {
                ExprKind::Global(id) => self.checker.entities[id.index()].constant.ok_or(not_constant)?,
                ExprKind::Local(id) => *self
                    .checker
                    .here
                    .function
                    .as_ref()
                    .and_then(|function| function.constants.get(id))
                    .ok_or(not_constant)?,
                _ => return Err(not_constant),
            },
            ExprKind::Convert(inner) => self.convert(self.value(inner)?, inner.ty, expr)?,
            ExprKind::Negate(inner) => match self.value(inner)? {
                Constant::Float(number) => Constant::Float(-number),
                value => self.binary(BinaryOp::Sub, Constant::Int(0), value, expr)?,
            },
            ExprKind::Narrow(inner, width) => Constant::Int(self.number(inner)? as u128 & ((1 << width) - 1)),
            ExprKind::Not(inner) => truth(!self.value(inner)?.is_true()),
            ExprKind::Binary(op, left, right) => {
                self.binary(*op, self.value(left)?, self.value(right)?, expr)?
            }
            ExprKind::Shift(op, value, amount) => {
                let ty = self.int_type(expr.ty, expr)?;
                let shifted = ty.shift(*op, ty.wrap(self.number(value)?), self.number(amount)?);
                Constant::Int(shifted.ok_or(not_constant)?.value)
            }
            ExprKind::Compare(op, left, right) => {
                let order = match (self.value(left)?, self.value(right)?) {
                    (Constant::Int(a), Constant::Int(b)) => Some(self.int_type(left.ty, expr)?.order(a, b)),
                    (Constant::Float(a), Constant::Float(b)) => a.partial_cmp(&b),
                    (Constant::Address(a, m), Constant::Address(b, n)) if a == b => Some(m.cmp(&n)),
                    (Constant::Address(..), Constant::Int(0)) => Some(Ordering::Greater),
                    (Constant::Int(0), Constant::Address(..)) => Some(Ordering::Less),
                    _ => return Err(not_constant),
                };
                truth(op.holds(order))
            }
            ExprKind::Offset { base, index, scale } => self.indexed(base, index, *scale)?,
            ExprKind::Distance { left, right, scale } => {
                let bytes = match (self.value(left)?, self.value(right)?) {
                    (Constant::Int(a), Constant::Int(b)) => a as i128 - b as i128,
                    (Constant::Address(a, m), Constant::Address(b, n)) if a == b => {
                        i128::from(m) - i128::from(n)
                    }
                    _ => return Err(not_constant),
                };
                Constant::Int(self.checker.wrap(bytes / i128::from(*scale), expr.ty))
            }
            ExprKind::Logical { is_and, left, right } => {
                let first = self.value(left)?.is_true();
                truth(if first == *is_and { self.value(right)?.is_true() } else { first })
            }
            ExprKind::Conditional { condition, then, otherwise, reuses_condition } => {
                match self.value(condition)? {
                    value if !value.is_true() => self.value(otherwise)?,
                    value if *reuses_condition => self.convert(value, condition.ty, expr)?,
                    _ => self.value(then)?,
                }
            }
            ExprKind::Unsupported(what) => return Err(Obstacle::Unsupported(what.clone(), expr.at)),
            _ => return Err(not_constant),
        })
    }

    fn number(&self, expr: &Expr) -> Evaluated<i128> {
        let bits = self.value(expr)?.bits().ok_or(Obstacle::NotConstant(expr.at))?;
        Ok(self.int_type(expr.ty, expr)?.number(bits))
    }

    fn int_type(&self, ty: TypeId, expr: &Expr) -> Evaluated<IntType> {
        self.checker.types.int_type(ty).ok_or(Obstacle::NotConstant(expr.at))
    }

    pub(super) fn scalar(&self, expr: &Expr) -> Evaluated<Scalar> {
        let types = &self.checker.types;
        let unsupported =
            || Obstacle::Unsupported(format!("value of type {}", types.show(expr.ty)).into(), expr.at);
        types.scalar(expr.ty).ok_or_else(unsupported)
    }

    fn address(&self, place: &Expr) -> Evaluated {
        match &place.kind {
            ExprKind::Global(id) => Ok(Constant::Address(*id, 0)),
            ExprKind::Dereference(pointer) => self.value(pointer),
            ExprKind::Element { base, index, scale, .. } => self.indexed(base, index, *scale),
            ExprKind::Member { base, offset, .. } => Ok(self.moved(self.address(base)?, *offset as i64)),
            _ => Err(Obstacle::NotConstant(place.at)),
        }
    }

    fn indexed(&self, base: &Expr, index: &Expr, scale: i64) -> Evaluated {
        Ok(self.moved(self.value(base)?, (self.number(index)? as i64).wrapping_mul(scale)))
    }

    fn moved(&self, pointer: Constant, bytes: i64) -> Constant {
        let word = self.checker.types.pointer_sized(false);
        match pointer {
            Constant::Address(id, addend) => Constant::Address(id, addend.wrapping_add(bytes)),
            Constant::Int(bits) => Constant::Int(self.checker.wrap(bits as i128 + i128::from(bytes), word)),
            Constant::Float(_) => pointer,
        }
    }

    fn binary(&self, op: BinaryOp, left: Constant, right: Constant, expr: &Expr) -> Evaluated {
        let not_constant = Obstacle::NotConstant(expr.at);
        self.scalar(expr)?;
        Ok(match (left, op, right) {
            (Constant::Int(a), _, Constant::Int(b)) => {
                Constant::Int(self.int_type(expr.ty, expr)?.binary(op, a, b).ok_or(not_constant)?.value)
            }
            (Constant::Float(a), _, Constant::Float(b)) => Constant::Float(match op {
                BinaryOp::Add => a + b,
                BinaryOp::Sub => a - b,
                BinaryOp::Mul => a * b,
                _ => a / b,
            }),
            (address, BinaryOp::Add, Constant::Int(bytes))
            | (Constant::Int(bytes), BinaryOp::Add, address) => self.moved(address, bytes as i64),
            (address, BinaryOp::Sub, Constant::Int(bytes)) => {
                self.moved(address, (bytes as i64).wrapping_neg())
            }
            _ => return Err(not_constant),
        })
    }

    fn convert(&self, value: Constant, from: TypeId, to: &Expr) -> Evaluated {
        let types = &self.checker.types;
        if types.bare_id(to.ty) == types.bool {
            return Ok(Constant::Int(value.is_true().into()));
        }
        if types.is_void(to.ty) {
            return Err(Obstacle::NotConstant(to.at));
        }
        Ok(match (value, self.scalar(to)?) {
            (Constant::Int(bits), Scalar::Float { bits: width }) => {
                let ty = self.int_type(from, to)?;
                Constant::Float(Real::from_integer(width, ty.number(bits) as u128, ty.signed))
            }
            (Constant::Int(bits), _) => {
                Constant::Int(self.checker.wrap(self.int_type(from, to)?.number(bits), to.ty))
            }
            (Constant::Float(number), Scalar::Float { bits }) => Constant::Float(number.resize(bits)),
            (Constant::Float(number), _) => {
                let ty = self.int_type(to.ty, to)?;
                Constant::Int(ty.wrap(number.to_integer(ty.bits, ty.signed).0 as i128))
            }
            (Constant::Address(..), _) if types.size(to.ty) == Some(types.target.pointer.size) => value,
            (Constant::Address(..), _) => return Err(Obstacle::NotConstant(to.at)),
        })
    }
}
