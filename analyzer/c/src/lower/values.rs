//! Expressions, lowered for their values or only for their effects.

use pathlens_ir::{
    BinaryOp, Call, CallResult, Instruction, NodeKind, Operand, Scalar, ShiftOp, Terminator, Type, TypeId,
};

use super::{Lowerer, last_word};
use crate::fold::{Folded, IntType};
use crate::syntax::Extent;
use crate::typed::{Expr, ExprKind, ScopeId, Statement};

/// The value of a `void` expression, or of one that no path gets past.
pub(super) const NOTHING: Operand = Operand::Constant(0);

impl Lowerer<'_> {
    /// A record's value is its address.
    pub(super) fn value(&mut self, expr: &Expr) -> Operand {
        let mark = self.code.mark();
        let result = self.in_expression(expr.at, |lowerer| lowerer.evaluate(expr));
        if let (Operand::Constant(bits), Some(ty)) =
            (result, self.types.scalar(expr.ty).and_then(IntType::of))
        {
            self.source.note_constant(expr.at, ty.number(bits));
        }
        self.code.release(mark, Some(result));
        result
    }

    pub(super) fn effect(&mut self, expr: &Expr) {
        let mark = self.code.mark();
        self.in_expression(expr.at, |lowerer| lowerer.discard(expr));
        self.code.release(mark, None);
    }

    pub(super) fn in_expression<T>(&mut self, at: Extent, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.full_expression;
        self.full_expression = outer.or(Some(at));
        let result = work(self);
        self.full_expression = outer;
        result
    }

    pub(super) fn convert(&mut self, value: Operand, from: TypeId, to: TypeId, at: Extent) -> Operand {
        let (source, target) = (self.scalar(from, at), self.scalar(to, at));
        if matches!(self.types.bare(to), Type::Bool) && !matches!(self.types.bare(from), Type::Bool) {
            let truth = self.is_nonzero(value, source, true, at);
            return self.convert_scalar(truth, Scalar::TRUTH, target, at);
        }
        let result = self.convert_scalar(value, source, target, at);
        let viewed = self.types.pointee(from).zip(self.types.pointee(to)).filter(|(old, new)| {
            self.types.bare_id(*old) != self.types.bare_id(*new) && self.types.layout(*new).is_some()
        });
        if let Some((_, pointee)) = viewed.filter(|_| !matches!(value, Operand::Constant(_))) {
            self.emit(Instruction::View { pointer: value, pointee }, at);
        }
        let is_from_number = source != Scalar::Pointer && !matches!(result, Operand::Constant(_));
        if let Some(pointee) =
            self.types.pointee(to).filter(|it| is_from_number && self.types.layout(*it).is_some())
        {
            self.emit(Instruction::View { pointer: result, pointee }, at);
        }
        result
    }

    pub(super) fn convert_scalar(&mut self, value: Operand, from: Scalar, to: Scalar, at: Extent) -> Operand {
        match (value, IntType::of(from), IntType::of(to)) {
            _ if from == to => value,
            (Operand::Constant(0), Some(_), _) => value,
            (Operand::Constant(bits), Some(from), Some(to)) => Operand::Constant(to.wrap(from.number(bits))),
            _ => self.compute(to, at, |to| Instruction::Convert { to, from, value }),
        }
    }

    fn discard(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Convert(inner) if self.types.is_void(expr.ty) => self.discard(inner),
            // A compiler reads nothing here, so neither can this fault.
            ExprKind::Read(place) if !self.is_shared(place.ty) => _ = self.place(place, false),
            ExprKind::Comma(left, right) => [left, right].into_iter().for_each(|side| self.effect(side)),
            ExprKind::Assign { target, value } => _ = self.assign(target, value, false),
            ExprKind::Update { .. } => _ = self.update(expr, false),
            ExprKind::Call { .. } => _ = self.call(expr, false),
            ExprKind::Conditional { .. } => _ = self.conditional(expr, false),
            _ => _ = self.evaluate(expr),
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Operand {
        let (ty, at) = (self.scalar(expr.ty, expr.at), expr.at);
        match &expr.kind {
            ExprKind::Int(bits) => Operand::Constant(*bits),
            ExprKind::Line(line) if self.body.tables.switches_on_lines => Operand::Constant(*line),
            ExprKind::Line(line) => self.compute(ty, at, |to| Instruction::Line { to, line: *line as u64 }),
            ExprKind::Float(number) => Operand::Constant(number.bits()),
            ExprKind::Previous => self.previous,
            ExprKind::Operand => self.operand,
            ExprKind::Read(place) => {
                let found = self.place(place, true);
                self.atomically(place, |lowerer| {
                    let value = lowerer.load(found, place.ty, at);
                    if lowerer.types.qualifiers(place.ty).atomic {
                        lowerer.detach(value, expr)
                    } else {
                        value
                    }
                })
            }
            ExprKind::Address(place) => {
                let found = self.place(place, false);
                self.address(found, at)
            }
            ExprKind::Convert(inner) if self.types.is_void(expr.ty) => {
                self.effect(inner);
                NOTHING
            }
            ExprKind::Convert(inner) => {
                let value = self.value(inner);
                self.convert(value, inner.ty, expr.ty, at)
            }
            ExprKind::Negate(inner) => match (self.value(inner), ty) {
                (value, Scalar::Float { .. }) => {
                    self.compute(ty, at, |to| Instruction::FloatNegate { to, ty, value })
                }
                (value, _) => self.binary(BinaryOp::Sub, ty, Operand::Constant(0), value, at),
            },
            ExprKind::Binary(op, left, right) => {
                let commutes = !matches!(op, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem);
                let (left, right) = self.operands(left, right, commutes);
                self.binary(*op, ty, left, right, at)
            }
            ExprKind::Narrow(inner, width) => {
                let value = self.value(inner);
                self.binary(BinaryOp::And, ty, value, Operand::Constant((1 << width) - 1), at)
            }
            ExprKind::Hidden(inner) => self.hidden(|lowerer| lowerer.value(inner)),
            ExprKind::Shift(op, value, amount) => self.shift(*op, ty, value, amount, at),
            ExprKind::Not(_) | ExprKind::Compare(..) | ExprKind::Logical { .. } => self.truth_value(expr, ty),
            ExprKind::Offset { base, index, scale } => {
                let (base, index_ty, index) =
                    (self.value(base), self.scalar(index.ty, at), self.value(index));
                self.note_stride(self.types.pointee(expr.ty), index);
                self.offset(base, index_ty, index, *scale, at)
            }
            ExprKind::Distance { left, right, scale } => {
                let (element, left, right) =
                    (self.types.pointee(left.ty), self.value(left), self.value(right));
                self.note_stride(element, Operand::Constant(1));
                self.compute(ty, at, |to| Instruction::Distance { to, left, right, scale: *scale })
            }
            ExprKind::Conditional { .. } => self.conditional(expr, !self.types.is_void(expr.ty)),
            ExprKind::Assign { target, value } => self.assign(target, value, true),
            ExprKind::Update { .. } => self.update(expr, true),
            ExprKind::Comma(left, right) => {
                self.effect(left);
                self.value(right)
            }
            ExprKind::Call { .. } => self.call(expr, true),
            ExprKind::Statements { scope, statements, value } => {
                self.statement_expression(*scope, statements, value.as_deref(), at)
            }
            _ => self.special(expr, ty),
        }
    }

    fn special(&mut self, expr: &Expr, ty: Scalar) -> Operand {
        let at = expr.at;
        match &expr.kind {
            ExprKind::StartArguments(list) => {
                let list = self.value(list);
                self.emit(Instruction::StartArguments { list }, at);
            }
            ExprKind::NextArgument(list) => {
                let list = self.value(list);
                return self.compute(ty, at, |to| Instruction::NextArgument { to, list });
            }
            ExprKind::Allocate(size) => {
                let count = self.value(size);
                return self.compute(ty, at, |to| Instruction::Allocate { to, count, element_size: 1 });
            }
            ExprKind::Assert { condition, fails_if } => {
                self.assertion(condition, *fails_if, false, at);
                return Operand::Constant((!fails_if).into());
            }
            ExprKind::Fence => self.fence(at),
            ExprKind::Fail => self.terminate(Terminator::Fail { precondition: false }, at),
            ExprKind::Unreachable => self.terminate(Terminator::Unreachable, at),
            ExprKind::Unsupported(what) => self.terminate(Terminator::Unsupported(what.clone()), at),
            _ => unreachable!("a place is used only through `Read` or `Address`"),
        }
        NOTHING
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        left: Operand,
        right: Operand,
        at: Extent,
    ) -> Operand {
        if let Some(unsigned) =
            self.wrapping(ty).filter(|_| matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul))
        {
            let [left, right] = [left, right].map(|side| self.convert_scalar(side, ty, unsigned, at));
            let result = self.binary(op, unsigned, left, right, at);
            return self.convert_scalar(result, unsigned, ty, at);
        }
        let folded = match (IntType::of(ty), left, right) {
            (Some(ty), Operand::Constant(left), Operand::Constant(right)) => ty.binary(op, left, right),
            _ => None,
        };
        faultless(folded)
            .unwrap_or_else(|| self.compute(ty, at, |to| Instruction::Binary { to, op, ty, left, right }))
    }

    /// The type to compute in, if this is a signed one that the build has wrap.
    fn wrapping(&self, ty: Scalar) -> Option<Scalar> {
        let bits = IntType::of(ty).filter(|ty| ty.signed && self.dialect.wraps)?.bits;
        Some(Scalar::Int { bits, signed: false })
    }

    fn shift(&mut self, op: ShiftOp, result_ty: Scalar, value: &Expr, amount: &Expr, at: Extent) -> Operand {
        let (value, amount_ty, amount) = (self.value(value), self.scalar(amount.ty, at), self.value(amount));
        let ty = self.wrapping(result_ty).filter(|_| op == ShiftOp::Left).unwrap_or(result_ty);
        let value = self.convert_scalar(value, result_ty, ty, at);
        let folded = match (IntType::of(ty).zip(IntType::of(amount_ty)), value, amount) {
            (Some((ty, amount_ty)), Operand::Constant(value), Operand::Constant(amount)) => {
                ty.shift(op, value, amount_ty.number(amount))
            }
            _ => None,
        };
        let result = faultless(folded).unwrap_or_else(|| {
            self.compute(ty, at, |to| Instruction::Shift { to, op, ty, value, amount_ty, amount })
        });
        self.convert_scalar(result, ty, result_ty, at)
    }

    fn is_shared(&self, ty: TypeId) -> bool {
        let qualifiers = self.types.qualifiers(ty);
        qualifiers.volatile || qualifiers.atomic
    }

    fn call(&mut self, expr: &Expr, is_used: bool) -> Operand {
        let ExprKind::Call { callee, signature, arguments, never_returns } = &expr.kind else {
            return NOTHING;
        };
        self.in_node(NodeKind::Call, expr.at, |lowerer| {
            let (site, callee) = (lowerer.source.current(), lowerer.value(callee));
            let arguments = lowerer.arguments(arguments);
            let result = match lowerer.types.scalar(expr.ty) {
                _ if !is_used || lowerer.types.is_void(expr.ty) => CallResult::Ignored,
                Some(scalar) => CallResult::Register(lowerer.code.temporary(scalar)),
                None => CallResult::Memory(Operand::Slot(lowerer.code.slot(None, expr.ty))),
            };
            let call = Call { callee, signature: *signature, arguments, result, site };
            lowerer.emit(Instruction::Call(Box::new(call)), expr.at);
            if *never_returns {
                lowerer.terminate(Terminator::Unreachable, expr.at);
            }
            match result {
                CallResult::Ignored => NOTHING,
                CallResult::Register(register) => Operand::Register(register),
                CallResult::Memory(address) => address,
            }
        })
    }

    /// A value that outlives the variables it was read from.
    pub(super) fn lasting_value(&mut self, expr: &Expr) -> Operand {
        let value = self.value(expr);
        self.detach(value, expr)
    }

    pub(super) fn detach(&mut self, value: Operand, of: &Expr) -> Operand {
        if self.types.record(of.ty).is_some() { self.copy_record(value, of.ty, of.at) } else { value }
    }

    fn statement_expression(
        &mut self,
        scope: ScopeId,
        statements: &[Statement],
        value: Option<&Expr>,
        at: Extent,
    ) -> Operand {
        let was_at_entry = std::mem::take(&mut self.is_at_entry);
        let result = self.in_scope(scope, last_word(at), |lowerer| {
            lowerer.statements(statements);
            value.map_or(NOTHING, |value| lowerer.lasting_value(value))
        });
        self.is_at_entry = was_at_entry;
        result
    }
}

/// An operation that faults is left for the executor to report.
fn faultless(folded: Option<Folded>) -> Option<Operand> {
    folded.filter(|folded| !folded.overflows).map(|folded| Operand::Constant(folded.value))
}
