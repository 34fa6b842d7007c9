//! Unary, binary, conditional and assignment operators.

use pathlens_ir::{BinaryOp, CompareOp, ShiftOp, TypeId};

use super::expressions::unsupported;
use super::wide_fields::narrow;
use super::{Checked, Checker};
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind};

#[derive(Clone, Copy)]
enum Operator {
    Arithmetic(BinaryOp),
    Shift(ShiftOp),
    Compare(CompareOp),
}

impl Operator {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "+" => Self::Arithmetic(BinaryOp::Add),
            "-" => Self::Arithmetic(BinaryOp::Sub),
            "*" => Self::Arithmetic(BinaryOp::Mul),
            "/" => Self::Arithmetic(BinaryOp::Div),
            "%" => Self::Arithmetic(BinaryOp::Rem),
            "&" => Self::Arithmetic(BinaryOp::And),
            "|" => Self::Arithmetic(BinaryOp::Or),
            "^" => Self::Arithmetic(BinaryOp::Xor),
            "<<" => Self::Shift(ShiftOp::Left),
            ">>" => Self::Shift(ShiftOp::Right),
            "==" => Self::Compare(CompareOp::Eq),
            "!=" => Self::Compare(CompareOp::Ne),
            "<" => Self::Compare(CompareOp::Lt),
            "<=" => Self::Compare(CompareOp::Le),
            ">" => Self::Compare(CompareOp::Gt),
            ">=" => Self::Compare(CompareOp::Ge),
            _ => return None,
        })
    }

    fn takes_floats(self) -> bool {
        use BinaryOp::{Add, Div, Mul, Sub};
        matches!(self, Self::Compare(_) | Self::Arithmetic(Add | Sub | Mul | Div))
    }
}

impl<'a> Checker<'a> {
    pub(super) fn prefix(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (operand, at) = (node.child(0), node.extent());
        match &**node.text() {
            operator @ ("++" | "--") => self.step(node, operator, false),
            "&" => self.expression(operand).and_then(|place| self.address_of(place, at)),
            "*" => self.value(operand).and_then(|pointer| self.dereference(pointer, at)),
            "!" => {
                Ok(Expr { kind: ExprKind::Not(Box::new(self.condition(operand)?)), ty: self.types.int, at })
            }
            operator @ ("+" | "-" | "~") => {
                self.value(operand).and_then(|value| self.sign(operator, value, at))
            }
            _ => Ok(unsupported("part of a complex number", self.types.double, at)),
        }
    }

    pub(super) fn binary(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (left, right, at) = (node.child(0), node.child(1), node.extent());
        let operator = left.next_word();
        if matches!(operator, "&&" | "||") {
            let (left, right) = (Box::new(self.condition(left)?), Box::new(self.condition(right)?));
            let kind = ExprKind::Logical { is_and: operator == "&&", left, right };
            return Ok(Expr { kind, ty: self.types.int, at });
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.operate(operator, left, right, at)
    }

    pub(super) fn operate(&mut self, text: &str, left: Expr, right: Expr, at: Extent) -> Checked<Expr> {
        let types = &self.types;
        if let Some(opaque) = [left.ty, right.ty].into_iter().find(|ty| types.is_opaque(*ty)) {
            return Ok(self.unsupported_type(opaque, opaque, at));
        }
        let are_integers = types.is_integer(left.ty) && types.is_integer(right.ty);
        let are_numbers = types.is_arithmetic(left.ty) && types.is_arithmetic(right.ty);
        let pointers = (types.is_pointer(left.ty), types.is_pointer(right.ty));
        let are_words = types.int_type(left.ty).is_some() && types.int_type(right.ty).is_some();
        match (Operator::parse(text), pointers) {
            (Some(operator), _) if are_integers || are_numbers && operator.takes_floats() => {
                self.arithmetic(operator, left, right, at)
            }
            (Some(Operator::Compare(op)), _) if are_words => {
                let ty = if pointers.0 { left.ty } else { right.ty };
                let [left, right] = [left, right].map(|side| match self.types.is_pointer(side.ty) {
                    true => Ok(side),
                    false => self.convert(side, ty),
                });
                Ok(Expr {
                    kind: ExprKind::Compare(op, Box::new(left?), Box::new(right?)),
                    ty: self.types.int,
                    at,
                })
            }
            (_, (true, false)) if are_words && text == "+" => self.offset(left, right, 1, at),
            (_, (false, true)) if are_words && text == "+" => self.offset(right, left, 1, at),
            (_, (true, false)) if are_words && text == "-" => self.offset(left, right, -1, at),
            (_, (true, true)) if text == "-" => self.distance(left, right, at),
            _ => {
                let (left, right) = (types.show(left.ty), types.show(right.ty));
                Err(self.error(at, format!("`{text}` does not apply to {left} and {right}")))
            }
        }
    }

    pub(super) fn conditional(&mut self, node: Node<'a>) -> Checked<Expr> {
        let condition = self.condition(node.child(0))?;
        let reuses_condition = node.children().count() == 2;
        let then = match reuses_condition {
            true => {
                let promoted = self.types.promoted(condition.ty, condition.bit_width());
                self.convert(Expr { kind: ExprKind::Previous, ty: condition.ty, at: condition.at }, promoted)?
            }
            false => self.value(node.child(1))?,
        };
        let otherwise = self.value(node.last_child())?;
        let (then, otherwise) = if self.types.is_arithmetic(then.ty) && self.types.is_arithmetic(otherwise.ty)
        {
            self.balance(then, otherwise)?
        } else {
            let ty = self.merged_type(&then, &otherwise);
            (self.convert(then, ty)?, self.convert(otherwise, ty)?)
        };
        let (ty, [condition, then, otherwise]) = (then.ty, [condition, then, otherwise].map(Box::new));
        let kind = ExprKind::Conditional { condition, then, otherwise, reuses_condition };
        Ok(Expr { kind, ty, at: node.extent() })
    }

    pub(super) fn assignment(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (target, value) = (self.expression(node.child(0))?, self.value(node.child(1))?);
        match node.child(0).next_word() {
            "=" => self.assign(target, value, node.extent()),
            operator => self.update(&operator[..operator.len() - 1], target, value, false, node.extent()),
        }
    }

    pub(super) fn assign(&mut self, target: Expr, value: Expr, at: Extent) -> Checked<Expr> {
        let ty = self.assigned_type(&target, at)?;
        let value = Box::new(self.convert(value, ty)?);
        Ok(Expr { kind: ExprKind::Assign { target: Box::new(target), value }, ty, at })
    }

    /// `++` or `--`
    pub(super) fn step(&mut self, node: Node<'a>, operator: &str, is_postfix: bool) -> Checked<Expr> {
        let (target, at) = (self.expression(node.child(0))?, node.extent());
        self.update(&operator[1..], target, self.int(1, self.types.int, at), is_postfix, at)
    }

    fn update(
        &mut self,
        operator: &str,
        target: Expr,
        operand: Expr,
        is_postfix: bool,
        at: Extent,
    ) -> Checked<Expr> {
        let ty = self.assigned_type(&target, at)?;
        let promoted = self.types.promoted(ty, target.bit_width());
        let previous = self.convert(Expr { kind: ExprKind::Previous, ty, at: target.at }, promoted)?;
        let operand = self.promote(operand)?;
        let held = Expr { kind: ExprKind::Operand, ty: operand.ty, at: operand.at };
        let value = self.operate(operator, previous, held, at)?;
        let [target, operand, value] = [target, operand, self.convert(value, ty)?].map(Box::new);
        Ok(Expr { kind: ExprKind::Update { target, operand, value, yields_previous: is_postfix }, ty, at })
    }

    /// Checks that the assignment `at` may store to `target`, and notes that it does.
    fn assigned_type(&mut self, target: &Expr, at: Extent) -> Checked<TypeId> {
        let is_place = target.is_place() || matches!(target.kind, ExprKind::Unsupported(_));
        if !is_place || self.types.decayed(target.ty).is_some() {
            return Err(self.error(target.at, "this cannot be assigned to"));
        }
        if self.types.qualifiers(target.ty).constant {
            return Err(self.error(target.at, "this is `const`, and cannot be assigned to"));
        }
        self.layout_of(target.ty, target.at)?;
        self.note_if_atomic(target);
        if let (ExprKind::Local(id), false) = (&target.kind, self.here.is_unevaluated) {
            self.local(*id).assignments.push(at);
        }
        Ok(self.types.unqualified(target.ty))
    }

    fn sign(&mut self, operator: &str, value: Expr, at: Extent) -> Checked<Expr> {
        if self.types.is_opaque(value.ty) {
            return Ok(self.unsupported_type(value.ty, value.ty, at));
        }
        self.require(self.types.is_arithmetic(value.ty), &value, "a number")?;
        let value = self.promote(value)?;
        let (ty, width) = (value.ty, self.field_width(&[&value]));
        let kind = match (operator, &value.kind) {
            ("~", _) => {
                self.require(self.types.is_integer(ty), &value, "an integer")?;
                ExprKind::Binary(BinaryOp::Xor, Box::new(value), Box::new(self.int(-1, ty, at)))
            }
            ("-", ExprKind::Float(number)) => ExprKind::Float(-*number),
            ("-", _) => ExprKind::Negate(Box::new(value)),
            _ => ExprKind::Convert(Box::new(value)),
        };
        Ok(narrow(Expr { kind, ty, at }, width))
    }

    fn arithmetic(&mut self, operator: Operator, left: Expr, right: Expr, at: Extent) -> Checked<Expr> {
        let (left, right) = (self.promote(left)?, self.promote(right)?);
        let (width, left, right) = if let Operator::Shift(_) = operator {
            (self.field_width(&[&left]), left, right)
        } else {
            let width = self.field_width(&[&left, &right]);
            let (left, right) = self.balance(left, right)?;
            (width, narrow(left, width), narrow(right, width))
        };
        let (ty, left, right) = (left.ty, Box::new(left), Box::new(right));
        Ok(match operator {
            Operator::Arithmetic(op) => {
                narrow(Expr { kind: ExprKind::Binary(op, left, right), ty, at }, width)
            }
            Operator::Shift(op) => narrow(Expr { kind: ExprKind::Shift(op, left, right), ty, at }, width),
            Operator::Compare(op) => {
                Expr { kind: ExprKind::Compare(op, left, right), ty: self.types.int, at }
            }
        })
    }

    fn offset(&mut self, base: Expr, index: Expr, direction: i64, at: Extent) -> Checked<Expr> {
        let ty = base.ty;
        let Some(stride) = self.stride(&base)? else { return self.row_offset(base, index, direction, at) };
        let (base, index) = (Box::new(base), Box::new(self.promote(index)?));
        Ok(Expr { kind: ExprKind::Offset { base, index, scale: stride as i64 * direction }, ty, at })
    }

    fn distance(&mut self, left: Expr, right: Expr, at: Extent) -> Checked<Expr> {
        let ty = self.types.pointer_sized(true);
        let Some(scale) = self.stride(&left)? else { return self.row_distance(left, right, at) };
        self.check_stride(scale, at)?;
        Ok(Expr { kind: ExprKind::Distance { left: Box::new(left), right: Box::new(right), scale }, ty, at })
    }

    pub(super) fn check_stride(&self, stride: u64, at: Extent) -> Checked {
        if stride == 0 {
            Err(self.error(at, "pointers to an empty type cannot be subtracted"))
        } else {
            Ok(())
        }
    }

    /// The type of a conditional whose sides are not both numbers.
    fn merged_type(&mut self, then: &Expr, otherwise: &Expr) -> TypeId {
        let types = &self.types;
        match (types.pointee(then.ty), types.pointee(otherwise.ty)) {
            _ if types.is_void(then.ty) || types.is_void(otherwise.ty) => types.void,
            (Some(_), Some(_)) if self.is_null(then) => otherwise.ty,
            (Some(a), Some(b)) if !self.is_null(otherwise) => {
                let (pointee, qualifiers) = (
                    if types.are_alike(a, b) { a } else { types.void },
                    [a, b].map(|ty| types.qualifiers(ty)),
                );
                let pointee = qualifiers.into_iter().fold(pointee, |ty, added| self.types.qualify(ty, added));
                self.types.pointer_to(pointee)
            }
            (None, Some(_)) => otherwise.ty,
            _ if types.is_opaque(otherwise.ty) => otherwise.ty,
            _ => then.ty,
        }
    }
}
