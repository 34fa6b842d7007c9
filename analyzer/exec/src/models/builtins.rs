//! The compiler's built-in functions on integers, and those of the library that are as simple.

use pathlens_ir::{BinaryOp, CompareOp, Scalar};
use pathlens_solver::BinaryOp as Op;

use super::{Reply, Site, argument, argument_type, int, returns};
use crate::FaultKind;
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::state::{Block, Extent, State, Storage};
use crate::value::{Bits, Calculator, Pointer, plain_access};

pub(super) fn model_builtins<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let name = site.name.strip_prefix("__builtin_").unwrap_or(site.name);
    let is_builtin = name.len() < site.name.len();
    let ty = argument_type(vm, site, 0);
    let width = vm.width(ty);
    match name {
        "abs" | "labs" | "llabs" | "imaxabs" => {
            let ty = Scalar::Int { bits: width, signed: true };
            let value = argument(vm, state, site, 0, ty)?;
            let negated = vm.binary(state, BinaryOp::Sub, ty, Bits::Known(0), value)?;
            let is_negative = vm.compare(CompareOp::Lt, ty, value, Bits::Known(0));
            Ok(Reply::Number(vm.terms.choose(is_negative, width, negated, value), ty))
        }
        "htons" | "htonl" | "ntohs" | "ntohl" | "bswap16" | "bswap32" | "bswap64"
            if is_builtin || !name.starts_with('b') =>
        {
            let value = argument(vm, state, site, 0, ty)?;
            if vm.program.target().is_big_endian && !name.starts_with('b') {
                return Ok(Reply::Number(value, ty));
            }
            let swapped = (0..width).step_by(8).fold(Bits::Known(0), |high, low| {
                let byte = vm.terms.slice(value, width, low, 8);
                vm.terms.join(high, low, byte, 8)
            });
            Ok(Reply::Number(swapped, ty))
        }
        "div" | "ldiv" | "lldiv" | "imaxdiv" => {
            let (left, right) = (argument(vm, state, site, 0, ty)?, argument(vm, state, site, 1, ty)?);
            let quotient = vm.binary(state, BinaryOp::Div, ty, left, right)?;
            let remainder = vm.binary(state, BinaryOp::Rem, ty, left, right)?;
            let size = vm.size_of(ty);
            let extent = Extent::Sized(Bits::Known(2 * size));
            let pair = state.memory.make(Block::new(None, Storage::Stack, extent, Some(returns(vm, site))));
            vm.write(state, pair, 0, ty, quotient.into());
            vm.write(state, pair, size as i64, ty, remainder.into());
            Ok(Reply::Value(Pointer::to(pair).into()))
        }
        "ffs" | "ffsl" | "ffsll" => count_bits(vm, state, site, "ffs"),
        _ if !is_builtin => Ok(Reply::Pass),
        "prefetch" => Ok(Reply::Nothing),
        "assume_aligned" => site.value(0).map(Reply::Value),
        "object_size" | "dynamic_object_size" => Ok(Reply::Number(Bits::Known(u64::MAX), super::SIZE)),
        _ if name.ends_with("_overflow") => checked_arithmetic(vm, state, site),
        _ => match name.trim_end_matches('l') {
            count @ ("clz" | "ctz" | "popcount" | "parity") => count_bits(vm, state, site, count),
            _ => Ok(Reply::Pass),
        },
    }
}

fn count_bits<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, count: &str) -> Flow<Reply> {
    let ty = argument_type(vm, site, 0);
    let (width, result_width) = (vm.width(ty), vm.width(int(vm)));
    let value = argument(vm, state, site, 0, ty)?;
    if matches!(count, "clz" | "ctz") {
        let is_zero = vm.terms.equals(width, value, 0);
        vm.forbid(state, is_zero, FaultKind::InvalidShift, Detail::ZeroHasNoBits)?;
    }
    let mut result = Bits::Known(0);
    for step in 0..width {
        let position = if count == "clz" { step } else { width - 1 - step };
        let bit = vm.terms.slice(value, width, position, 1);
        let answer = |number: u32| Bits::Known(number.into());
        result = match count {
            "clz" => vm.terms.choose(bit, result_width, answer(width - 1 - position), result),
            "ctz" => vm.terms.choose(bit, result_width, answer(position), result),
            "ffs" => vm.terms.choose(bit, result_width, answer(position + 1), result),
            _ => {
                let bit = vm.terms.cast(bit, 1, result_width, false);
                vm.terms.apply(if count == "parity" { Op::Xor } else { Op::Add }, result_width, result, bit)
            }
        };
    }
    Ok(Reply::Number(result, int(vm)))
}

/// `__builtin_add_overflow` and its kin: the exact result, stored as far as it fits.
fn checked_arithmetic<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let operations = [("add", Op::Add), ("sub", Op::Sub), ("mul", Op::Mul)];
    let op = operations.into_iter().find(|(word, _)| site.name.contains(word));
    let to = site.value(2)?;
    let pointer = site.arguments[2].1;
    let types = vm.program.types(pointer);
    let result_ty = types.pointee(pointer.id).and_then(|pointee| types.scalar(pointee));
    let operand_types = [argument_type(vm, site, 0), argument_type(vm, site, 1)];
    let [left_width, right_width] = operand_types.map(|ty| vm.width(ty));
    let (Some((_, op)), Some(result_ty), ..=64) = (op, result_ty, left_width.max(right_width)) else {
        return Err(Halt::unsupported(&format!("`{}` on these types", site.name)));
    };
    let needed = if op == Op::Mul { left_width + right_width } else { left_width.max(right_width) + 1 };
    let wide = (needed + 1).max(vm.width(result_ty) + 1).min(128);
    let exact = Scalar::Int { bits: wide, signed: true };
    let (left, right) = (argument(vm, state, site, 0, exact)?, argument(vm, state, site, 1, exact)?);
    let result = vm.terms.apply(op, wide, left, right);
    let stored = vm.terms.cast(result, wide, vm.width(result_ty), false);
    let restored = vm.terms.cast(stored, vm.width(result_ty), wide, result_ty.is_signed());
    let fits = vm.terms.apply(Op::Eq, wide, result, restored);
    vm.store(state, to, stored.into(), plain_access(result_ty))?;
    Ok(Reply::Number(vm.terms.negate(fits), Scalar::TRUTH))
}
