//! The `mem` functions of `string.h`.

use pathlens_ir::TypeRef;
use pathlens_solver::BinaryOp;

use super::scan::{cursor, is_none_of, scan};
use super::sizes::check_room;
use super::strings::{Comparison, compare_bytes};
use super::{Reply, SIZE, Site, argument, pointer_if, size_argument};
use crate::FaultKind;
use crate::machine::{Detail, Flow, Machine};
use crate::memory::access::Intent;
use crate::memory::outside::overlap::note_disjoint;
use crate::state::{Cell, Content, Extent, LARGEST_OBJECT, State};
use crate::value::{BYTE, Bits, Calculator, Pointer, Value};

/// A size that an input decides takes each value up to this many times the input size.
const SIZES_PER_ELEMENT: u64 = 4;

pub(super) fn model_memory<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let mut is_null = |(value, ty): &(Value, TypeRef)| {
        vm.program.types(*ty).pointee(ty.id).is_some()
            && match vm.resolve(state, *value) {
                Value::Pointer(to) => vm.is_plainly_null(state, to.object),
                other => other == Value::ZERO,
            }
    };
    // With a size of 0 that does no harm, but a sanitizer stops it.
    if site.name.starts_with("mem") && site.arguments.iter().any(&mut is_null) {
        state.note_caveat(format!("it passes null to `{}`", site.name));
    }
    match site.name {
        "memcpy" | "memmove" | "mempcpy" => {
            let (to, from, size) = (site.value(0)?, site.value(1)?, size_argument(vm, state, site, 2)?);
            let size = settle_size(vm, state, size, &[(from, Intent::Read), (to, Intent::Write)])?;
            if size > 0 {
                // Compilers themselves call `memcpy` to assign a struct to itself.
                if site.name != "memmove" && vm.resolve(state, to) != vm.resolve(state, from) {
                    forbid_overlap(vm, state, (to, Bits::Known(size)), (from, Bits::Known(size)))?;
                }
                vm.copy_bytes(state, to, from, size)?;
            }
            let end = Bits::Known(if site.name == "mempcpy" { size } else { 0 });
            vm.offset(state, to, (end, SIZE), 1).map(Reply::Value)
        }
        "memset" => {
            let (byte, size) = (argument(vm, state, site, 1, BYTE)?, size_argument(vm, state, site, 2)?);
            fill(vm, state, site.value(0)?, byte, size)
        }
        "bzero" | "explicit_bzero" => {
            let size = size_argument(vm, state, site, 1)?;
            fill(vm, state, site.value(0)?, Bits::Known(0), size)
        }
        "memcmp" | "bcmp" => {
            let size = size_argument(vm, state, site, 2)?;
            // It may read them all, wherever the first difference lies.
            check_room(vm, state, site.value(0)?, size, Intent::Read)?;
            check_room(vm, state, site.value(1)?, size, Intent::Read)?;
            compare_bytes(vm, state, site, Some(size), Comparison::Bytes)
        }
        "memchr" => {
            let (wanted, size) = (argument(vm, state, site, 1, BYTE)?, size_argument(vm, state, site, 2)?);
            if is_none_of(vm, state, Some(size)) {
                return Ok(Reply::Value(Value::ZERO));
            }
            let cursor = cursor(vm, state, site.value(0)?, false)?;
            let run = scan(vm, state, cursor, Some(size), |vm, byte| {
                vm.terms.apply(BinaryOp::Eq, 8, byte, wanted)
            })?;
            let is_found = vm.terms.on_offsets(BinaryOp::ULt, run.length, size);
            pointer_if(vm, state, is_found, site.value(0)?, run.length)
        }
        _ => Ok(Reply::Pass),
    }
}

/// Checks that what is written, and what is read to make it, share no byte. Each comes with its size.
pub(super) fn forbid_overlap<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    to: (Value, Bits),
    from: (Value, Bits),
) -> Flow {
    let places = (vm.resolve(state, to.0), vm.resolve(state, from.0));
    let (Value::Pointer(target), Value::Pointer(source)) = places else { return Ok(()) };
    if target.object != source.object {
        note_disjoint(vm, state, target.object, source.object);
        return Ok(());
    }
    let mut starts_in = |one: Pointer, other: Pointer, size: Bits| {
        let gap = vm.terms.on_offsets(BinaryOp::Sub, one.offset, other.offset);
        vm.terms.on_offsets(BinaryOp::ULt, gap, size)
    };
    let (is_after, is_before) = (starts_in(target, source, from.1), starts_in(source, target, to.1));
    let overlaps = vm.terms.either(is_after, is_before);
    let is_own = vm.inputs.pointee(target.object).is_none() && matches!(overlaps, Bits::Known(_));
    let detail = if is_own { Detail::Own(None) } else { Detail::None };
    vm.forbid(state, overlaps, FaultKind::OverlappingCopy, detail)
}

/// Checks accesses of one size for every value that it may have, and then forks until it has one.
pub(super) fn settle_size<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    size: Bits,
    accesses: &[(Value, Intent)],
) -> Flow<u64> {
    if is_none_of(vm, state, Some(size)) {
        return Ok(0);
    }
    let size = clamp_size(vm, state, size);
    // An access to an input cuts the sizes past the budget, which are the ones that overrun a buffer.
    let mut accesses = accesses.to_vec();
    accesses.sort_by_cached_key(|(address, _)| {
        matches!(vm.resolve(state, *address), Value::Pointer(to) if vm.inputs.pointee(to.object).is_some())
    });
    for (address, intent) in accesses {
        vm.reach(state, address, size, intent)?;
    }
    let most = Bits::Known(u64::from(vm.budget.input_size) * SIZES_PER_ELEMENT);
    let is_small = vm.terms.on_offsets(BinaryOp::ULe, size, most);
    if !vm.is_possible(state, is_small) {
        return Ok(vm.pin(state, size)? as u64);
    }
    vm.bound(state, is_small)?;
    Ok(vm.settle(state, size)? as u64)
}

/// A size that no sum with an offset can wrap. What is cut off is too large for any object anyway.
pub(super) fn clamp_size<'p>(vm: &mut Machine<'p>, state: &State<'p>, size: Bits) -> Bits {
    let size = vm.simplify(state, size);
    let fits = vm.terms.on_offsets(BinaryOp::ULt, size, Bits::Known(LARGEST_OBJECT));
    let fits = vm.simplify(state, fits);
    vm.terms.choose(fits, crate::value::OFFSET_BITS, size, Bits::Known(LARGEST_OBJECT))
}

fn fill<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value, byte: Bits, size: Bits) -> Flow<Reply> {
    // Filling the whole of an allocation needs no value for its size.
    if let Value::Pointer(Pointer { object, offset: Bits::Known(0) }) = vm.resolve(state, to)
        && matches!(size, Bits::Term(_))
        && state.memory.get(object).is_some_and(|block| block.extent == Extent::Sized(size))
    {
        vm.live_object(state, to)?;
        vm.put(state, object, Cell { start: 0, end: LARGEST_OBJECT as i64, content: Content::Fill(byte) });
        return Ok(Reply::Value(to));
    }
    let size = settle_size(vm, state, size, &[(to, Intent::Write)])?;
    if size > 0 {
        vm.fill_bytes(state, to, byte, size)?;
    }
    Ok(Reply::Value(to))
}
