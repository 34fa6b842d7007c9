//! `long double` and 128-bit integers. A register holds an index into a table of such numbers.

use pathlens_ir::{BinaryOp, CompareOp, Real, Scalar, ShiftOp};
use pathlens_solver::{BinaryOp as Op, mask, to_signed};

use super::{End, Engine, Flow};
use crate::FaultKind;
use crate::run::arithmetic::integer_operation;

/// Marks an index into the constants of the code, and not into the numbers of the run.
pub(super) const CONSTANT: u64 = 1 << 62;

/// An operation with such an operand or result.
#[derive(Clone, Copy)]
pub(super) enum Wide {
    Binary(BinaryOp, Scalar),
    /// With the type of the amount.
    Shift(ShiftOp, Scalar, Scalar),
    Negate(Scalar),
    Compare(CompareOp, Scalar),
    Convert(Scalar, Scalar),
}

pub(super) fn is_wide(ty: Scalar) -> bool {
    matches!(ty, Scalar::Int { bits: 65.., .. } | Scalar::Float { bits: 65.. })
}

fn forbid(is_faulty: bool, kind: FaultKind) -> Flow {
    if is_faulty { Err(End::Fault(kind)) } else { Ok(()) }
}

impl Engine<'_> {
    /// What a register holds for a number of any width.
    pub(super) fn held(&mut self, number: u128, ty: Scalar) -> u64 {
        if !is_wide(ty) {
            return number as u64;
        }
        self.memory.wide_numbers.push(number);
        self.memory.wide_numbers.len() as u64 - 1
    }

    /// The number that a register stands for.
    pub(super) fn number(&self, held: u64, ty: Scalar) -> u128 {
        if !is_wide(ty) {
            return held.into();
        }
        let table = if held & CONSTANT == 0 { &self.memory.wide_numbers } else { &self.code.wide_constants };
        table.get((held & !CONSTANT) as usize).copied().unwrap_or(0)
    }

    pub(super) fn run_wide(&mut self, op: Wide, left: u64, right: u64) -> Flow<u64> {
        let (result, ty) = match op {
            Wide::Binary(op, ty) => (binary(op, ty, self.number(left, ty), self.number(right, ty))?, ty),
            Wide::Shift(op, ty, amount) => (
                shift(
                    op,
                    (self.number(left, ty), self.inputs.vm.width(ty)),
                    ty.is_signed(),
                    self.number(right, amount),
                )?,
                ty,
            ),
            Wide::Negate(ty) => (self.number(left, ty) ^ 1 << (self.inputs.vm.width(ty) - 1), ty),
            Wide::Compare(op, ty) => {
                (compare(op, ty, self.number(left, ty), self.number(right, ty)).into(), Scalar::TRUTH)
            }
            Wide::Convert(from, to) => (convert(self.number(left, from), from, to)?, to),
        };
        self.work += 1;
        Ok(self.held(result, ty))
    }
}

fn binary(op: BinaryOp, ty: Scalar, left: u128, right: u128) -> Flow<u128> {
    match ty {
        Scalar::Float { bits } => {
            let [left, right] = [left, right].map(|it| Real::new(bits, it));
            Ok(match op {
                BinaryOp::Add => left + right,
                BinaryOp::Sub => left - right,
                BinaryOp::Mul => left * right,
                BinaryOp::Div => left / right,
                _ => return Err(End::Unsupported),
            }
            .bits())
        }
        Scalar::Int { bits, signed } => {
            let (operation, overflow) = integer_operation(op, signed);
            forbid(
                signed && overflow.is_some_and(|it| it.apply(bits, left, right) != 0),
                FaultKind::SignedOverflow,
            )?;
            if matches!(op, BinaryOp::Div | BinaryOp::Rem) {
                forbid(right == 0, FaultKind::DivisionByZero)?;
                forbid(signed && (left, right) == (1 << (bits - 1), mask(bits)), FaultKind::SignedOverflow)?;
            }
            Ok(operation.apply(bits, left, right))
        }
        Scalar::Pointer => Err(End::Unsupported),
    }
}

fn shift(op: ShiftOp, (value, width): (u128, u32), is_signed: bool, amount: u128) -> Flow<u128> {
    forbid(amount >= width.into(), FaultKind::InvalidShift)?;
    forbid(op == ShiftOp::Left && is_signed && value > mask(width) >> 1 >> amount, FaultKind::InvalidShift)?;
    let right = if is_signed { Op::AShr } else { Op::LShr };
    Ok(if op == ShiftOp::Left { Op::Shl } else { right }.apply(width, value, amount))
}

fn compare(op: CompareOp, ty: Scalar, left: u128, right: u128) -> bool {
    let order = match ty {
        Scalar::Float { bits } => Real::new(bits, left).partial_cmp(&Real::new(bits, right)),
        Scalar::Int { bits, signed: true } => Some(to_signed(bits, left).cmp(&to_signed(bits, right))),
        _ => Some(left.cmp(&right)),
    };
    op.holds(order)
}

fn convert(value: u128, from: Scalar, to: Scalar) -> Flow<u128> {
    let extended = |bits, signed| if signed { to_signed(bits, value) as u128 } else { value };
    Ok(match (from, to) {
        (Scalar::Int { bits, signed }, Scalar::Int { bits: to, .. }) => extended(bits, signed) & mask(to),
        (Scalar::Int { bits, signed }, Scalar::Float { bits: to }) => {
            Real::from_integer(to, extended(bits, signed), signed).bits()
        }
        (Scalar::Float { bits }, Scalar::Float { bits: to }) => Real::new(bits, value).resize(to).bits(),
        (Scalar::Float { bits }, Scalar::Int { bits: to, signed }) => {
            let (integer, fits) = Real::new(bits, value).to_integer(to, signed);
            forbid(!fits, FaultKind::SignedOverflow).map(|()| integer & mask(to))?
        }
        _ => return Err(End::Unsupported),
    })
}
