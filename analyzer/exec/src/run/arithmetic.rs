//! Integer operations, and the faults that C leaves in them.

use pathlens_ir::{BinaryOp, CompareOp, Scalar, ShiftOp};
use pathlens_solver::{BinaryOp as Op, mask};

use crate::FaultKind;
use crate::faults::{Check, Range};
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator, Value};

/// With the test of whether it overflows, if it is signed.
pub(crate) fn integer_operation(op: BinaryOp, signed: bool) -> (Op, Option<Op>) {
    match op {
        BinaryOp::Add => (Op::Add, Some(Op::SAddOverflows)),
        BinaryOp::Sub => (Op::Sub, Some(Op::SSubOverflows)),
        BinaryOp::Mul => (Op::Mul, Some(Op::SMulOverflows)),
        BinaryOp::Div => (if signed { Op::SDiv } else { Op::UDiv }, None),
        BinaryOp::Rem => (if signed { Op::SRem } else { Op::URem }, None),
        BinaryOp::And => (Op::And, None),
        BinaryOp::Or => (Op::Or, None),
        BinaryOp::Xor => (Op::Xor, None),
    }
}

impl<'p> Machine<'p> {
    pub fn binary(
        &mut self,
        state: &mut State<'p>,
        op: BinaryOp,
        ty: Scalar,
        left: Bits,
        right: Bits,
    ) -> Flow<Bits> {
        if let Scalar::Float { bits } = ty {
            return self.float_binary(state, op, bits, left, right);
        }
        let (width, signed) = (self.width(ty), ty.is_signed());
        let (operation, overflow) = integer_operation(op, signed);
        if let (Some(overflow), true) = (overflow, signed) {
            let overflows = self.terms.apply(overflow, width, left, right);
            self.forbid(state, overflows, FaultKind::SignedOverflow, Detail::None)?;
        }
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            self.check_division(state, ty, left, right)?;
        }
        Ok(self.terms.apply(operation, width, left, right))
    }

    pub fn shift(
        &mut self,
        state: &mut State<'p>,
        op: ShiftOp,
        (value, ty): (Bits, Scalar),
        (amount, amount_ty): (Bits, Scalar),
    ) -> Flow<Bits> {
        let width = self.width(ty);
        let range = self.index_range(amount, amount_ty, width.into());
        let detail = Detail::ShiftAmount { amount, ty: amount_ty, width };
        let check = Check::of_range(&mut self.terms, FaultKind::InvalidShift, range, detail);
        self.require(state, check)?;
        let amount = self.terms.cast(amount, self.width(amount_ty), width, false);
        if op == ShiftOp::Left && ty.is_signed() {
            let largest = self.terms.number(width, mask(width) >> 1);
            let largest = self.terms.apply(Op::LShr, width, largest, amount);
            let is_lost = self.terms.apply(Op::ULt, width, largest, value);
            self.forbid(state, is_lost, FaultKind::InvalidShift, Detail::ShiftedValue)?;
        }
        let operation = match op {
            ShiftOp::Left => Op::Shl,
            ShiftOp::Right if ty.is_signed() => Op::AShr,
            ShiftOp::Right => Op::LShr,
        };
        Ok(self.terms.apply(operation, width, value, amount))
    }

    /// Of integers or addresses.
    pub fn compare(&mut self, op: CompareOp, ty: Scalar, left: Bits, right: Bits) -> Bits {
        debug_assert!(!matches!(ty, Scalar::Float { .. }));
        let width = self.width(ty);
        let less = if ty.is_signed() { Op::SLt } else { Op::ULt };
        let truth = match op {
            CompareOp::Eq | CompareOp::Ne => self.terms.apply(Op::Eq, width, left, right),
            CompareOp::Lt | CompareOp::Ge => self.terms.apply(less, width, left, right),
            CompareOp::Gt | CompareOp::Le => self.terms.apply(less, width, right, left),
        };
        let is_opposite = matches!(op, CompareOp::Ne | CompareOp::Ge | CompareOp::Le);
        if is_opposite { self.terms.negate(truth) } else { truth }
    }

    /// Whether a value is at least `low`, and compares so with `high`.
    pub(crate) fn is_within(&mut self, ty: Scalar, value: Bits, low: Bits, high: (CompareOp, Bits)) -> Bits {
        let is_above = self.compare(CompareOp::Ge, ty, value, low);
        let is_below = self.compare(high.0, ty, value, high.1);
        self.terms.both(is_above, is_below)
    }

    pub(crate) fn convert(
        &mut self,
        state: &mut State<'p>,
        value: Value,
        from: Scalar,
        to: Scalar,
    ) -> Flow<Value> {
        let (from_width, to_width) = (self.width(from), self.width(to));
        let involves_float = matches!(from, Scalar::Float { .. }) || matches!(to, Scalar::Float { .. });
        if from_width == to_width && !involves_float {
            return Ok(if to == Scalar::Pointer { self.resolve(state, value) } else { value });
        }
        let bits = self.as_bits(state, value).ok_or(Halt::Impossible)?;
        if involves_float {
            return Ok(self.float_convert(state, bits, from, to)?.into());
        }
        Ok(self.terms.cast(bits, from_width, to_width, from.is_signed()).into())
    }

    pub(crate) fn check_index(&mut self, state: &mut State<'p>, at: (Bits, Scalar), length: Bits) -> Flow {
        let (index, ty) = at;
        let range = match length {
            Bits::Known(length) => self.index_range(index, ty, length),
            Bits::Term(_) => {
                let wide = self.terms.cast(index, self.width(ty), self.pointer_width, ty.is_signed());
                let too_low = self.compare(CompareOp::Lt, ty, index, Bits::Known(0));
                let size = Scalar::Int { bits: self.pointer_width, signed: false };
                let too_high = self.compare(CompareOp::Ge, size, wide, length);
                Range { value: index, limit: length, step: 1, too_low, too_high }
            }
        };
        let detail = Detail::Index { index, ty, length };
        let check = Check::of_range(&mut self.terms, FaultKind::OutOfBounds, range, detail);
        self.require(state, check)
    }

    #[inline]
    pub(crate) fn forbid(
        &mut self,
        state: &mut State<'p>,
        condition: Bits,
        kind: FaultKind,
        detail: Detail,
    ) -> Flow {
        if condition == Bits::FALSE {
            return Ok(());
        }
        let holds = self.terms.negate(condition);
        self.require(state, Check::new(kind, holds, detail))
    }

    fn index_range(&mut self, value: Bits, ty: Scalar, length: u64) -> Range {
        let width = self.width(ty);
        let too_low = self.compare(CompareOp::Lt, ty, value, Bits::Known(0));
        let too_high = if u128::from(length) > mask(width) >> u32::from(ty.is_signed()) {
            Bits::FALSE
        } else {
            self.compare(CompareOp::Ge, ty, value, Bits::Known(length))
        };
        Range { value, limit: Bits::Known(length), step: 1, too_low, too_high }
    }

    fn check_division(&mut self, state: &mut State<'p>, ty: Scalar, left: Bits, right: Bits) -> Flow {
        let width = self.width(ty);
        let is_zero = self.terms.equals(width, right, 0);
        self.forbid(state, is_zero, FaultKind::DivisionByZero, Detail::Divisor(right))?;
        if ty.is_signed() {
            let is_least = self.terms.equals(width, left, 1 << (width - 1));
            let is_minus_one = self.terms.equals(width, right, u128::MAX);
            let overflows = self.terms.both(is_least, is_minus_one);
            self.forbid(state, overflows, FaultKind::SignedOverflow, Detail::None)?;
        }
        Ok(())
    }
}
