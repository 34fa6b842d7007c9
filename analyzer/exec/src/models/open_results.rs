//! Results of which C fixes only a part: the sign of `strcmp`'s, and whether `isdigit`'s is zero.
//!
//! Paths follow glibc. So that a test asserts no more than C does, a result that is put to other use than a comparison
//! with zero is a choice between glibc's value and another. Every path takes the first, and a test looks at both.

use pathlens_ir::{BinaryOp, CallResult, Function, Instruction, Operand, Register, Terminator};
use pathlens_solver::{Model, Node};

use super::{Site, int};
use crate::inputs::Provenance;
use crate::machine::{Flow, Machine, ResultUse};
use crate::state::State;
use crate::value::{Bits, Calculator, Value};
use crate::{Binding, Datum, Known, Label, Test};

/// Finds the `&` that ends the macro of `ctype.h` which starts with this call.
pub(super) fn note_class_macro(vm: &mut Machine, state: &State, site: &Site) {
    let CallResult::Register(table) = site.call.result else { return };
    let (frame, open) = (&state.frame, &mut vm.open_results);
    open.macros.entry((frame.code, table)).or_insert_with(|| {
        let mut last = table;
        for instruction in frame.function.instructions() {
            match instruction.result().filter(|_| instruction.operands().contains(&Operand::Register(last))) {
                Some(to) if matches!(instruction, Instruction::Binary { op: BinaryOp::And, .. }) => {
                    return Some(to);
                }
                Some(to) => last = to,
                None => {}
            }
        }
        None
    });
}

/// The result of an `&`, which may be that of such a macro.
pub(crate) fn masked<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Register, own: Bits) -> Flow<Bits> {
    let mut macros = vm.open_results.macros.iter();
    if !macros.any(|((code, _), result)| (*code, *result) == (state.frame.code, Some(to))) {
        return Ok(own);
    }
    let other = other_truth(vm, own);
    open_result(vm, state, CallResult::Register(to), own, other)
}

pub(super) fn other_truth(vm: &mut Machine, truth: Bits) -> Bits {
    vm.terms.apply(pathlens_solver::BinaryOp::Sub, vm.width(int(vm)), Bits::Known(0), truth)
}

/// Notes that a value is about to decide something that a test would assert whole, such as a text.
pub(super) fn forbid_open(vm: &mut Machine, state: &mut State, value: Value) {
    if let (Value::Bits(Bits::Term(term)), Some(switch)) = (value, vm.open_results.switch)
        && vm.terms.variables(term).contains(&switch)
    {
        decline(state);
    }
}

/// Marks the parts of a test's outcome that are otherwise in `other`, the same test under another library.
pub(crate) fn mark_open(test: &mut Test, other: &Test) {
    let others = || other.outcome.returned.iter().chain(&other.outcome.writes);
    let open = |(own, other): (&Binding, &Binding)| {
        let known = match (sign(&own.value), sign(&other.value)) {
            _ if own.value == other.value => return None,
            (Some(-1), Some(-1)) => Known::Negative,
            (Some(1), Some(1)) => Known::Positive,
            (Some(-1 | 1), Some(-1 | 1)) => Known::Nonzero,
            _ => Known::Nothing,
        };
        Some((own.name.clone(), known))
    };
    test.open =
        test.outcome.returned.iter().chain(&test.outcome.writes).zip(others()).filter_map(open).collect();
    let calls = test.outcome.calls.iter_mut().zip(&other.outcome.calls);
    let arguments = calls.flat_map(|(own, other)| own.arguments.iter_mut().zip(&other.arguments));
    let status = test.outcome.exit.iter_mut().zip(&other.outcome.exit);
    for (own, _) in arguments.chain(status).filter(|(own, other)| *own != *other) {
        *own = Datum::Indeterminate;
    }
}

/// The same input under another library, if the path has a result that may differ there.
pub(crate) fn under_another_library(vm: &Machine, state: &State, model: &Model) -> Option<Model> {
    let switch = vm.open_results.switch.filter(|it| state.constraints.mentions(*it))?;
    let mut model = model.clone();
    model.set(switch, 1);
    Some(model)
}

/// The result for a register, for which another library may give `other`.
pub(super) fn open_result<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    to: CallResult,
    own: Bits,
    other: Bits,
) -> Flow<Bits> {
    let CallResult::Register(to) = to else { return Ok(own) };
    let frame = &state.frame;
    if vm.scrutiny.is_some() || frame.is_called_back || own == other {
        return Ok(own);
    }
    match *vm.open_results.uses.entry((frame.code, to)).or_insert_with(|| use_of(frame.function, to)) {
        ResultUse::ComparedWithZero => return Ok(own),
        ResultUse::ComparedWithMore => decline(state),
        ResultUse::PassedOn => {}
    }
    let is_other = vm.plain_variable(&Label::outside("another C library"), 1, false, Provenance::Shape);
    if let Bits::Term(term) = is_other
        && let Node::Variable(switch) = vm.terms.node(term)
    {
        vm.open_results.switch = Some(switch);
    }
    let is_glibc = vm.terms.negate(is_other);
    vm.assume(state, is_glibc)?;
    Ok(vm.terms.choose(is_other, vm.width(int(vm)), other, own))
}

fn decline(state: &mut State) {
    let reason = "it depends on the size of a library function's result, which C leaves open";
    state.note_caveat(reason);
}

fn sign(value: &Datum) -> Option<i128> {
    match value {
        Datum::Signed(value) => Some(value.signum()),
        Datum::Unsigned(value) => Some((*value != 0).into()),
        _ => None,
    }
}

/// The most that a function does with a register and its copies. A variable that also holds other values may be
/// compared for their sake, so only a comparison of the result itself counts as one with more than zero.
fn use_of(function: &Function, result: Register) -> ResultUse {
    let is_only_result =
        |register| function.instructions().filter(|it| it.result() == Some(register)).count() == 1;
    let (mut copies, mut next, mut most) =
        (vec![(result, is_only_result(result))], 0, ResultUse::ComparedWithZero);
    while let Some((register, is_sure)) = copies.get(next).copied() {
        next += 1;
        let (copy, compared) = (
            Operand::Register(register),
            if is_sure { ResultUse::ComparedWithMore } else { ResultUse::PassedOn },
        );
        for instruction in function.instructions().filter(|it| it.operands().contains(&copy)) {
            match *instruction {
                Instruction::Copy { to, .. } | Instruction::Convert { to, .. } => {
                    if copies.iter().all(|(known, _)| *known != to) {
                        copies.push((to, is_sure && is_only_result(to)));
                    }
                }
                Instruction::Compare { left, right, .. } if [left, right].contains(&Operand::Constant(0)) => {
                }
                Instruction::Compare { .. } => most = most.max(compared),
                _ => most = most.max(ResultUse::PassedOn),
            }
        }
        for block in &function.blocks {
            match block.terminator.0 {
                Terminator::Return(Some(value)) if value == copy => most = most.max(ResultUse::PassedOn),
                Terminator::Switch { value, .. } if value == copy => most = most.max(compared),
                _ => {}
            }
        }
    }
    most
}
