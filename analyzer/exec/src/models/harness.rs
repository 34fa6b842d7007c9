//! What harnesses for KLEE and for SV-COMP call. `__VERIFIER_nondet_int` and its kin need no model:
//! they are calls to the outside like any other.

use pathlens_flow::Certainty;
use pathlens_ir::{CompareOp, SIZE_NOTE, Type};
use pathlens_solver::BinaryOp;

use super::scan::known_text;
use super::{Reply, Site, argument, argument_type, int, returns, size_argument};
use crate::faults::Check;
use crate::inputs::{LONGEST_BUFFER, Provenance};
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::memory::outside::answers::{input_cell, next_answer};
use crate::state::{Extent, State};
use crate::value::{Bits, Calculator, Value};
use crate::{FaultKind, Label, Root};

const CAVEAT: &str = "the inputs come from a harness";

pub(super) fn model_harness<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    match site.name {
        "klee_assume" | "__VERIFIER_assume" | "__builtin_assume" => {
            let holds = is_true(vm, state, site)?;
            vm.assumptions.insert(format!("`{}` holds", vm.quote(state.frame.spot())));
            vm.assume(state, holds)?;
        }
        "klee_assert" | "__VERIFIER_assert" => {
            let holds = is_true(vm, state, site)?;
            vm.require(state, Check::new(FaultKind::AssertionFailure, holds, Detail::None))?;
        }
        "klee_abort" | "klee_report_error" | "__VERIFIER_error" | "reach_error" | "__assert_fail" => {
            return Err(vm.fail(state, FaultKind::AssertionFailure, Detail::None));
        }
        SIZE_NOTE => give_size(vm, state, site)?,
        "klee_silent_exit" => return Err(Halt::Impossible),
        "klee_make_symbolic" => make_symbolic(vm, state, site)?,
        "klee_int" | "klee_range" => return symbolic_int(vm, state, site),
        _ => return Ok(Reply::Pass),
    }
    if !site.name.starts_with("__builtin_") {
        state.note_caveat(CAVEAT);
    }
    Ok(Reply::Nothing)
}

fn is_true<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Bits> {
    vm.compare_values(state, CompareOp::Ne, argument_type(vm, site, 0), site.value(0)?, Value::ZERO)
}

fn input_name<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, address: Value) -> Flow<Label> {
    let name = if address == Value::ZERO { None } else { known_text(vm, state, address)? };
    let name = String::from_utf8_lossy(name.as_deref().unwrap_or(b"unnamed")).into_owned();
    Ok(next_answer(state, &Label::outside(&name)))
}

fn make_symbolic<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    let size = size_argument(vm, state, site, 1)?;
    let size = vm.settle(state, size)? as u64;
    let (object, start) = vm.locate(state, site.value(0)?, size, Intent::Write)?;
    let held = state.memory.get(object).and_then(|block| block.element);
    let whole = held.filter(|ty| start == 0 && vm.program.types(*ty).size(ty.id) == Some(size));
    let pointer = site.arguments[0].1;
    let ty = whole
        .unwrap_or_else(|| pointer.with(vm.program.types(pointer).pointee(pointer.id).unwrap_or(pointer.id)));
    let types = vm.program.types(ty);
    let is_bytes =
        matches!(types.bare(ty.id), Type::Array { element, .. } if types.size(*element) == Some(1));
    let name = input_name(vm, state, site.value(2).unwrap_or(Value::ZERO))?;
    let provenance = if is_bytes { Provenance::Byte } else { Provenance::Plain };
    let source = vm.variable_object(&name, Root::Environment, ty, provenance);
    vm.put(state, object, input_cell(source, start, start + size as i64));
    state.note_caveat(CAVEAT);
    Ok(())
}

fn symbolic_int<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let (int, is_range) = (int(vm), site.name == "klee_range");
    let name = input_name(vm, state, site.value(if is_range { 2 } else { 0 })?)?;
    let ty = returns(vm, site);
    let source = vm.variable_object(&name, Root::Environment, ty, Provenance::Plain);
    let value = vm.take_input(state, source, ty);
    if let (Value::Bits(value), true) = (value, is_range) {
        let (low, high) = (argument(vm, state, site, 0, int)?, argument(vm, state, site, 1, int)?);
        let is_inside = vm.is_within(int, value, low, (CompareOp::Lt, high));
        vm.assume(state, is_inside)?;
    }
    state.note_caveat(CAVEAT);
    Ok(Reply::Value(value))
}

/// What a scene has made has its size already.
fn give_size<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    let (count, stride) = (size_argument(vm, state, site, 1)?, size_argument(vm, state, site, 2)?);
    let is_possible = vm.terms.on_offsets(BinaryOp::ULt, count, Bits::Known(LONGEST_BUFFER));
    vm.assume(state, is_possible)?;
    let Value::Pointer(pointer) = site.value(0)? else { return Ok(()) };
    let extent =
        Extent::Counted { total: vm.terms.on_offsets(BinaryOp::Mul, count, stride), or_terminated: false };
    if vm.stage.is_none() && vm.inputs.pointee(pointer.object).is_some() {
        vm.shared_mut(pointer.object).into_iter().for_each(|it| {
            (it.extent, it.certainty, it.length_name) = (extent, Certainty::Stated, None);
            (it.is_single, it.has_noted_size) = (false, true);
        });
        state.memory.get_mut(pointer.object).into_iter().for_each(|it| it.extent = extent);
    }
    Ok(())
}
