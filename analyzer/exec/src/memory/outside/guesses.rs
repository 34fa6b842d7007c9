//! What a search guesses of globals and pointers, and a run under scrutiny may have to do without.

use pathlens_flow::Certainty;
use pathlens_ir::{Scalar, SymbolRef};

use crate::hazard::{Harm, Hazard};
use crate::inputs::Shared;
use crate::machine::{Machine, answers_for_all, hazard, is_at_start_up, minds_hazards};
use crate::state::{Extent, State};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};
use crate::{Input, Label, Route};

/// Whether writable data is as it starts, and so is no input. If only a hazard keeps it from that, that is added.
pub(crate) fn has_initial_value(vm: &Machine, at: SymbolRef, label: &Label, added: &mut Vec<Hazard>) -> bool {
    let (is_public, is_written) = (vm.program.symbol(at).is_public, is_written(vm, at));
    // What is not shared cannot be given a value that is sure to be reachable.
    let is_guess =
        if is_written { vm.scrutiny.as_ref().is_some_and(|it| it.is_unshared(at)) } else { is_public };
    if is_at_start_up(vm) || !is_guess {
        return is_at_start_up(vm) || !is_written;
    }
    added.extend(hazard(vm, Harm::Set(label.input.clone()), || match is_written {
        true => format!("`{}` has changed since start-up", label.name),
        false => format!("other code sets `{}`", label.name),
    }));
    added.is_empty()
}

pub fn is_written(vm: &Machine, at: SymbolRef) -> bool {
    vm.program.is_written(at) || vm.scrutiny.as_ref().is_some_and(|it| it.is_written_elsewhere(at))
}

/// Whether a function pointer in a global may have another target than its first.
pub(crate) fn may_be_set(vm: &mut Machine, object: ObjectId, pointer: &Label) -> bool {
    let clause = || format!("`{}` is set to another function", pointer.name);
    let hazard = hazard(vm, Harm::Set(pointer.input.clone()), clause);
    vm.shared_mut(object).zip(hazard).map(|(shared, hazard)| shared.hazards.push(hazard)).is_some()
}

/// Where a pointer input leads, if the premises put its object inside a parameter's.
pub(crate) fn merged_into<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, loose: &Input) -> Option<Pointer> {
    let scrutiny = vm.scrutiny.clone()?;
    let merge = scrutiny.premises().merge.as_ref().filter(|it| it.loose == scrutiny.shared_name(loose))?;
    let parameter = *vm.inputs.parameters.get(merge.anchor)?;
    let Value::Pointer(anchor) = vm.read_initial(state, parameter, 0, Scalar::Pointer) else { return None };
    Some(vm.terms.advance(anchor, Bits::offset(merge.offset)))
}

/// Drops the guess of a pointee's length, where a hazard or a second pointer into it makes that wrong.
pub(crate) fn doubt_extent(vm: &mut Machine, shared: &mut Shared) {
    let Some(scrutiny) = vm.scrutiny.as_ref().filter(|_| shared.extent != Extent::Unknown) else { return };
    let is_anchor = scrutiny.premises().merge.as_ref().is_some_and(|merge| {
        shared.input == Input::from(Route::Parameter(merge.anchor)).then(Route::Target)
            && (merge.offset != 0 || shared.extent != Extent::Terminated)
    });
    let hazard = hazard(vm, Harm::Longer(shared.input.clone()), || match &shared.length_name {
        Some(length) => format!("`{}` has more than `{length}` elements", shared.name),
        None => format!("`{}` goes on past its terminator", shared.name),
    });
    let hazard = hazard.filter(|_| shared.certainty < Certainty::Indexed);
    if is_anchor || hazard.is_some() {
        shared.extent = Extent::Unknown;
    }
    shared.hazards.extend(hazard);
}

/// A pointer input is about to be used, though nothing shows that it is not null.
pub(crate) fn suspect_null<'p>(vm: &mut Machine<'p>, state: &State<'p>, object: ObjectId, null: Bits) {
    let Some(shared) = vm.inputs.pointee(object) else { return };
    let clause = || format!("`{}` is null", shared.name);
    if answers_for_all(vm)
        && null != Bits::FALSE
        && let Some(hazard) = hazard(vm, Harm::Null(shared.input.clone()), clause)
        && !vm.is_ambient(object)
        && vm.is_possible(state, null)
    {
        vm.faults.suspects.push(hazard);
    }
}

/// Notes how far into a pointee an access may go.
pub(crate) fn note_touch(vm: &mut Machine, state: &mut State, at: Pointer, size: Bits) {
    if !minds_hazards(vm) || vm.inputs.pointee(at.object).is_none() {
        return;
    }
    let range = |bits| match bits {
        Bits::Known(value) => (value as i64, value as i64),
        Bits::Term(term) => {
            let (low, high) = state.constraints.signed_range(&vm.terms, term);
            (low as i64, high as i64)
        }
    };
    let ((low, high), (_, size)) = (range(at.offset), range(size));
    if let Some(block) = state.memory.get_mut(at.object) {
        block.touched = (block.touched.0.min(low), block.touched.1.max(high.saturating_add(size)));
    }
}
