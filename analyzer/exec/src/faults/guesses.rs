//! What a search made up in order to go on. No alarm may rest on it.

use std::collections::BTreeSet;

use pathlens_flow::Certainty;
use pathlens_ir::{Instruction, Scalar, Type};
use pathlens_solver::{Answer, BinaryOp, Model, Var, mask};

use super::Check;
use super::checks::bounds_on;
use super::sources::has_branched_on;
use crate::evidence::{Ground, Guess, Guesses};
use crate::inputs::{Kind, LONGEST_BUFFER, Provenance, Shared};
use crate::machine::{Detail, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator, ObjectId, Pointer};
use crate::{Root, Route};

/// An enum with more constants is taken to hold any value between its least and its greatest.
const MOST_CONSTANTS: usize = 64;

pub(super) fn guesses_about_memory(vm: &Machine, state: &State, detail: &Detail) -> Guesses {
    match detail {
        Detail::Outside { at, total, .. } => {
            Guesses::default().with(Guess::Length, is_length_guessed(vm, state, *at, *total))
        }
        Detail::PastTerminator(at) => {
            Guesses::default().with(Guess::Length, may_be_no_string(vm, state, *at))
        }
        Detail::Freed(object) => Guesses::default().with(Guess::Overlap, may_be_unlinked(vm, state, *object)),
        _ => Guesses::default(),
    }
}

/// Whether the fault is in a model of the library.
pub(super) fn is_in_a_call(State { frame, .. }: &State) -> bool {
    let running = frame.function.blocks[frame.block.index()].instructions.get(frame.index);
    matches!(running, Some((Instruction::Call(_), _)))
}

/// Code that takes fixed places of a parameter, and has looked at none of its bytes, may be given a few with no terminator.
fn may_be_no_string(vm: &Machine, state: &State, at: Pointer) -> bool {
    let Some(string) = vm.inputs.pointee(at.object).filter(|it| it.provenance == Provenance::Byte) else {
        return false;
    };
    let is_own = |var| matches!(vm.inputs.identity(var).route(), Route::Bits(of, ..) if *of == string.input);
    matches!(at.offset, Bits::Known(_)) && !is_in_a_call(state) && !has_branched_on(vm, state, is_own)
}

/// For a parameter's length that is a guess.
pub(crate) fn settling_note(vm: &Machine, state: &State, detail: &Detail) -> Option<String> {
    let &Detail::Outside { at, total, .. } = detail else { return None };
    let shared = vm.inputs.pointee(at.object).filter(|_| is_length_guessed(vm, state, at, total))?;
    vm.inputs.parameters.contains(&shared.parent?).then_some(())?;
    Some(format!("size {} = {}", shared.name, shared.length_name.as_ref()?))
}

fn is_length_guessed(vm: &Machine, state: &State, at: Pointer, total: Bits) -> bool {
    let Some(shared) = vm.inputs.pointee(at.object).filter(|shared| shared.length_name.is_some()) else {
        return false;
    };
    match (shared.certainty, total) {
        (Certainty::Stated | Certainty::Indexed, _) => false,
        (Certainty::HandedOn, _) => state.frame.caller.is_none(),
        (Certainty::Named, Bits::Term(length)) => {
            // `c[n]` shows that `n` is the last index as well as it shows a slip.
            let counts = vm.terms.variables(length);
            let is_index = matches!(at.offset, Bits::Term(offset)
                if vm.terms.variables(offset).iter().all(|var| counts.contains(var)));
            is_index || !bounds_on(vm, state, total).below
        }
        _ => true,
    }
}

/// Whether a write through another input may have replaced the pointer that leads to an object.
fn may_be_unlinked(vm: &Machine, state: &State, object: ObjectId) -> bool {
    let holder = vm.inputs.object(object).and_then(|shared| shared.parent);
    let Some(own) = holder.and_then(|holder| vm.inputs.object(holder)) else { return false };
    let may_overlap = |&Shared { element, .. }: &Shared| {
        vm.program.types(element).scalar(element.id) == Some(Scalar::Pointer)
            || vm.layouts.key(element) == vm.layouts.key(own.element)
    };
    let is_written = |other: ObjectId| state.memory.get(other).is_some_and(|it| !it.written.all().is_empty());
    !matches!(own.kind, Kind::Variable(Root::Parameter(_)))
        && state.memory.ids().into_iter().any(|other| {
            Some(other) != holder && is_written(other) && vm.inputs.pointee(other).is_some_and(may_overlap)
        })
}

/// An input that meets a trigger and that a caller could give, with the condition for such inputs.
/// `sizes` are the variables that have to be the size of some object.
pub(super) fn find_real<'p>(
    vm: &mut Machine<'p>,
    state: &State<'p>,
    trigger: Bits,
    sizes: &[Var],
) -> Option<(Bits, Model)> {
    let terms = state.constraints.iter().chain(trigger.term());
    let variables: BTreeSet<Var> = terms.flat_map(|term| vm.terms.variables(term)).copied().collect();
    let trigger = variables.into_iter().fold(trigger, |all, var| {
        let is_real = is_real(vm, var, sizes.contains(&var));
        vm.terms.both(all, is_real)
    });
    if let Answer::Sat(model) = vm.find(state, trigger) { Some((trigger, model)) } else { None }
}

/// A negative length is no buffer's, and counts only as the faulting value, which a check has let through.
pub(super) fn sizes_in(vm: &Machine, check: &Check, ground: Option<Ground>) -> Vec<Var> {
    let variables = |bits: Bits| bits.variables(&vm.terms);
    let checked =
        check.range.filter(|_| ground != Some(Ground::Bytes)).map_or(&[][..], |it| variables(it.value));
    let mut sizes: Vec<_> =
        vm.scalar_parameters(Provenance::Length).filter(|it| !checked.contains(it)).collect();
    sizes.retain(|_| matches!(ground, Some(Ground::Bytes | Ground::LooseCheck)));
    if let Detail::Outside { size, total: Bits::Term(total), .. } = check.detail {
        let is_given = |var: &&Var| {
            vm.inputs.provenance(**var) == Provenance::Plain && !vm.inputs.variable(**var).ty.is_signed()
        };
        sizes.extend(
            variables(size).iter().filter(is_given).filter(|it| vm.terms.variables(total).contains(it)),
        );
    }
    sizes
}

/// That a buffer is no longer than a search can follow, or that an enum holds one of its constants.
fn is_real(vm: &mut Machine, var: Var, is_size: bool) -> Bits {
    let (variable, value) = (vm.inputs.variable(var), Bits::Term(vm.terms.term_of(var)));
    let Scalar::Int { bits, signed } = variable.ty else { return Bits::TRUE };
    if is_size || variable.provenance == Provenance::Length {
        let most = mask(bits - u32::from(signed)).min((LONGEST_BUFFER - 1).into()) as u64;
        let order = if signed && !is_size { BinaryOp::SLe } else { BinaryOp::ULe };
        return vm.terms.apply(order, bits, value, Bits::Known(most));
    }
    let Some((types, id)) = variable.declared.map(|ty| (vm.program.types(ty), ty.id)) else {
        return Bits::TRUE;
    };
    let Type::Enum(id) = types.bare(id) else { return Bits::TRUE };
    let constants = &types.enums[id.index()].constants;
    if constants.is_empty() || variable.provenance == Provenance::Received {
        return Bits::TRUE;
    }
    if constants.len() > MOST_CONSTANTS {
        let numbers = || constants.iter().map(|(_, number)| *number);
        let [low, high] = [numbers().min(), numbers().max()].map(|end| end.unwrap_or(0));
        let [low, span] = [low, high - low].map(|number| vm.terms.number(bits, number as u128));
        let above = vm.terms.apply(BinaryOp::Sub, bits, value, low);
        return vm.terms.apply(BinaryOp::ULe, bits, above, span);
    }
    constants.iter().fold(Bits::FALSE, |any, (_, number)| {
        let number = vm.terms.number(bits, *number as u128);
        let is_equal = vm.terms.apply(BinaryOp::Eq, bits, value, number);
        vm.terms.either(any, is_equal)
    })
}

/// Drops the guessed lengths that inputs overran. False if there were none.
pub fn drop_overrun_lengths(vm: &mut Machine) -> bool {
    let findings = vm.faults.records.values().filter_map(|record| record.best.as_ref());
    let overrun = findings.filter_map(|finding| match finding.detail {
        Detail::Outside { at, total, .. } if is_length_guessed(vm, &finding.state, at, total) => {
            let parent = vm.inputs.pointee(at.object)?.parent;
            vm.inputs.parameters.iter().position(|it| Some(*it) == parent)
        }
        _ => None,
    });
    let overrun: Vec<_> = overrun.filter(|at| !vm.inputs.allowed.has_no_length.contains(at)).collect();
    vm.inputs.allowed.has_no_length.extend(&overrun);
    vm.inputs.found.has_no_length.extend(&overrun);
    !overrun.is_empty()
}
