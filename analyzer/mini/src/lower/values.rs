//! Expressions, and the places that they name.

use pathlens_ir::{Access, Call, CallResult, Instruction, NodeKind, Operand, Scalar, Span, SymbolId, TypeId};

use super::{INT, Lowerer};
use crate::typed::{Expr, ExprKind, Operator};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Operand {
        if self.is_full() {
            return Operand::Constant(0);
        }
        let mark = self.code.mark();
        let value = self.unreleased_value(expr);
        self.code.release(mark, Some(value));
        value
    }

    /// A value that later calls leave alone. They can change only globals.
    pub(super) fn lasting_value(&mut self, expr: &Expr) -> Operand {
        let value = self.value(expr);
        if matches!(expr.root().kind, ExprKind::Global(_)) {
            self.copy(value, expr.ty, expr.span)
        } else {
            value
        }
    }

    pub(super) fn address(&mut self, expr: &Expr) -> Operand {
        match &expr.kind {
            ExprKind::Global(id) => Operand::Symbol(*id),
            ExprKind::Field { record, offset } => {
                let base = self.address(record);
                self.past(base, *offset, expr.span)
            }
            ExprKind::Index { array, index, length } => {
                let (base, index, scale) =
                    (self.address(array), self.value(index), self.size(expr.ty) as i64);
                self.emit(
                    Instruction::CheckIndex {
                        index_ty: INT,
                        index,
                        length: Operand::Constant((*length).into()),
                    },
                    expr.span,
                );
                self.compute(Scalar::Pointer, expr.span, |to| Instruction::Offset {
                    to,
                    base,
                    index_ty: INT,
                    index,
                    scale,
                })
            }
            _ => self.value(expr),
        }
    }

    pub(super) fn past(&mut self, base: Operand, bytes: u64, at: Span) -> Operand {
        if bytes == 0 {
            return base;
        }
        let index = Operand::Constant(bytes.into());
        self.compute(Scalar::Pointer, at, |to| Instruction::Offset {
            to,
            base,
            index_ty: INT,
            index,
            scale: 1,
        })
    }

    pub(super) fn load(&mut self, address: Operand, ty: TypeId, at: Span) -> Operand {
        let Some(ty) = self.scalar(ty) else { return address };
        self.compute(ty, at, |to| Instruction::Load { to, address, access: access(ty) })
    }

    pub(super) fn store(&mut self, address: Operand, value: Operand, ty: TypeId, at: Span) {
        let instruction = match self.scalar(ty) {
            Some(ty) => Instruction::Store { address, value, access: access(ty) },
            None => Instruction::CopyBytes { to: address, from: value, size: self.size(ty) },
        };
        self.emit(instruction, at);
    }

    fn unreleased_value(&mut self, expr: &Expr) -> Operand {
        let at = expr.span;
        match &expr.kind {
            ExprKind::Constant(value) => Operand::Constant((*value as u64).into()),
            ExprKind::Local(id) => self.local(*id),
            ExprKind::Global(_) | ExprKind::Field { .. } | ExprKind::Index { .. } => {
                let address = self.address(expr);
                self.load(address, expr.ty, at)
            }
            ExprKind::Binary(Operator::Arithmetic(op), operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.value(operand));
                self.compute(INT, at, |to| Instruction::Binary { to, op: *op, ty: INT, left, right })
            }
            ExprKind::Binary(Operator::Shift(op), operands) => {
                let [value, amount] = operands.each_ref().map(|operand| self.value(operand));
                self.compute(INT, at, |to| Instruction::Shift {
                    to,
                    op: *op,
                    ty: INT,
                    value,
                    amount_ty: INT,
                    amount,
                })
            }
            ExprKind::Not(_) | ExprKind::Binary(..) => self.truth_value(expr),
            ExprKind::Call(callee, arguments) => {
                self.in_node(NodeKind::Call, at, |lowerer| lowerer.call(*callee, arguments, expr))
            }
            ExprKind::Parts(parts) => {
                let whole = self.room_for(expr.ty);
                for (offset, part) in parts {
                    let (mark, value) = (self.code.mark(), self.value(part));
                    let address = self.past(whole, *offset, at);
                    self.store(address, value, part.ty, at);
                    self.code.release(mark, None);
                }
                whole
            }
            ExprKind::Repeat(element, count) => {
                let (whole, value) = (self.room_for(expr.ty), self.value(element));
                if value == Operand::Constant(0) {
                    self.emit(Instruction::ZeroBytes { to: whole, size: self.size(expr.ty) }, at);
                    return whole;
                }
                for index in 0..*count {
                    let (mark, address) =
                        (self.code.mark(), self.past(whole, index * self.size(element.ty), at));
                    self.store(address, value, element.ty, at);
                    self.code.release(mark, None);
                }
                whole
            }
        }
    }

    fn call(&mut self, callee: SymbolId, arguments: &[Expr], call: &Expr) -> Operand {
        let (site, at) = (self.source.current, call.span);
        let mut values = vec![];
        for argument in arguments {
            let value = self.value(argument);
            values.push(self.copy(value, argument.ty, argument.span));
        }
        self.check_call(callee, &values, at);
        let (result, value) = match self.scalar(call.ty).map(|ty| self.code.temporary(ty)) {
            Some(register) => (CallResult::Register(register), Operand::Register(register)),
            None if self.size(call.ty) == 0 => (CallResult::Ignored, Operand::Constant(0)),
            None => {
                let room = self.room_for(call.ty);
                (CallResult::Memory(room), room)
            }
        };
        let arguments = values.into_iter().zip(arguments.iter().map(|argument| argument.ty)).collect();
        let signature = self.module.symbols[callee.index()].ty;
        self.emit(
            Instruction::Call(
                Call { callee: Operand::Symbol(callee), signature, arguments, result, site }.into(),
            ),
            at,
        );
        value
    }

    /// An array or a record in a place of its own.
    fn copy(&mut self, value: Operand, ty: TypeId, at: Span) -> Operand {
        if self.scalar(ty).is_some() {
            return value;
        }
        let room = self.room_for(ty);
        self.store(room, value, ty, at);
        room
    }

    fn room_for(&mut self, ty: TypeId) -> Operand {
        Operand::Slot(self.code.slot(None, ty))
    }
}

fn access(ty: Scalar) -> Access {
    Access { ty, bits: None, volatile: false }
}
