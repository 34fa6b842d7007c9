//! A loop with no way out, such as a firmware task's `for (;;)`. A path is one iteration: the first, or a later
//! one in which the numbers that the loop changes are inputs.

use pathlens_ir::{BlockId, Definition, Register, Scalar};

use crate::inputs::Provenance;
use crate::machine::{Flow, Fork, Halt, Machine};
use crate::memory::outside::answers::{environment_input, forget_contents};
use crate::state::{Side, State};
use crate::value::{Value, plain_access};
use crate::{CutReason, Input, Label, Route};

const NEVER_RETURNS: &str = "it runs a loop that never ends";

/// The state is about to jump to the head of such a loop.
pub(super) fn come_to_task<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, head: BlockId) -> Flow {
    let code = &vm.codes[state.frame.code];
    let Some(cycle) = code.blocks[head.index()].heads.map(|index| &code.loops[index]) else { return Ok(()) };
    if cycle.contains(state.frame.block) {
        return Err(go_round(vm, state));
    }
    let function = state.frame.function;
    let instructions = cycle.blocks().flat_map(|at| &function.blocks[at.index()].instructions);
    let mut changed: Vec<_> = instructions.filter_map(|(it, _)| it.result()).collect();
    changed.sort_unstable();
    changed.dedup();
    let named = |at: Register| {
        let info = &function.registers[at.index()];
        let is_carried = info.ty != Scalar::Pointer && state.frame.registers[at.index()] != Value::Unset;
        Some((at, info.name.clone().filter(|_| is_carried)?, info.ty))
    };
    let carried: Vec<_> = changed.into_iter().filter_map(named).collect();

    let is_later = vm.plain_variable(&Label::outside("(a later iteration)"), 1, false, Provenance::State);
    vm.trails.is_in_library = true;
    let Fork { holds, other } = vm.fork(state, is_later, true);
    vm.trails.is_in_library = false;
    vm.offshoots
        .extend(other.map(|other| State { side: Some(Side { target: head, decision: None }), ..other }));
    state.world_mut().caveat = Some(NEVER_RETURNS.into());
    state.world_mut().carried = carried.iter().map(|(at, ..)| *at).collect();
    if !holds {
        return Ok(());
    }
    for (position, (register, name, ty)) in (0..).zip(carried) {
        let label = carried_label(position, &format!("{name}#before"));
        state.frame.registers[register.index()] =
            environment_input(vm, state, &label, ty, Some(NEVER_RETURNS))?;
    }
    forget_written_globals(vm, state);
    Ok(())
}

/// What the next iteration starts from is part of this one's outcome.
fn go_round<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> Halt {
    for (position, register) in (0..).zip(state.world.carried.clone()) {
        let info = &state.frame.function.registers[register.index()];
        let (name, access) = (info.name.clone().unwrap_or_default(), plain_access(info.ty));
        let value = state.frame.registers[register.index()];
        if let Err(halt) = vm.record_write(state, &carried_label(position, &name), value, access) {
            return halt;
        }
    }
    vm.record_cut(state, CutReason::Iteration);
    state.world_mut().has_gone_round = true;
    Halt::Exited(None)
}

fn forget_written_globals<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) {
    for at in vm.program.closure(state.frame.symbol) {
        let (symbol, ty) = (vm.program.symbol(at), vm.program.type_of(at));
        let number = vm.program.types(ty).scalar(ty.id).filter(|ty| *ty != Scalar::Pointer);
        if number.is_some() && matches!(symbol.definition, Definition::Data(_)) && vm.program.is_written(at) {
            let object = vm.symbol_object(at);
            // One that the path has not touched is an input already, except in `main`.
            if state.memory.get(object).is_some() || !vm.inputs.is_input(object) {
                let by = vec![Input::outside("earlier iterations")];
                let input = Route::Changed(Route::Global(vm.program.key(at).clone()).into(), by).into();
                forget_contents(vm, state, object, &Label { input, name: format!("{}#before", symbol.name) });
            }
        }
    }
}

/// By position, since a rename changes no behavior.
fn carried_label(position: u32, name: &str) -> Label {
    Label { input: Route::Answer(Input::outside("a carried variable"), position).into(), name: name.into() }
}
