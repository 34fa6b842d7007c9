//! The first state, and what runs before the function under analysis: constructors at start-up, or an earlier call of its own.

use std::rc::Rc;

use pathlens_ir::{BlockId, Function, NodeId, SymbolRef, TypeRef};
use pathlens_solver::Effort;

use super::control::arrive;
use super::frames::{enter, frame};
use super::play;
use crate::machine::{Flow, Machine, Start, is_at_start_up, start};
use crate::state::{Frame, State};
use crate::value::Value;

/// A state at the function's entry, with all seeds.
pub fn first_state<'p>(vm: &mut Machine<'p>, function: &'p Function) -> State<'p> {
    let mut state = State::new(frame(vm, vm.entry, function, None), (0..vm.inputs.seed_count()).collect());
    let arguments = if vm.stage.is_some() { vec![] } else { vm.arguments(&mut state, function, |_| true) };
    for (parameter, value) in function.parameters.iter().zip(arguments) {
        state.frame.registers[parameter.register.index()] = value;
    }
    vm.trails.start_stretch();
    arrive(vm, &mut state, BlockId(0));
    run_preludes_first(vm, &mut state);
    if !state.frame.is_prelude && play::go_on(vm, &mut state, None).is_err() {
        // A scene that does not suit this version is no input.
        (state.unverified, state.seeds) = (Some((vm.terms.constant(1, 0), Effort::Full)), vec![]);
    }
    state
}

fn run_preludes_first<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) {
    if start(vm) == Start::SecondCall {
        let (frame, unit) = (&state.frame, vm.entry.unit);
        let argument =
            |it: &pathlens_ir::Parameter| (frame.registers[it.register.index()], TypeRef { unit, id: it.ty });
        let arguments: Vec<_> = frame.function.parameters.iter().map(argument).collect();
        run_first(vm, state, vm.entry, &arguments);
    }
    if is_at_start_up(vm) && !vm.program.constructors().is_empty() {
        let (reach, is_staged) = (vm.program.closure(vm.entry), vm.stage.is_some());
        for at in
            vm.program.constructors().into_iter().rev().filter(|at| reach[1..].contains(at) || is_staged)
        {
            run_first(vm, state, at, &[]);
        }
    }
}

/// What a constructor does is the state that the function finds, and none of its doing.
pub(super) fn end_prelude<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    prelude: &Frame,
    value: Value,
) -> Flow {
    if vm.stage.is_some() {
        return play::after(vm, state, prelude.symbol, value);
    }
    if prelude.symbol != vm.entry {
        let memory = Rc::new(state.memory.clone());
        let world = state.world_mut();
        if !world.calls.is_empty() {
            world.caveat.get_or_insert_with(|| "a constructor calls the outside".into());
        }
        world.calls.clear();
        world.history.started = Some(memory);
    }
    Ok(())
}

fn run_first<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, at: SymbolRef, arguments: &[(Value, TypeRef)]) {
    if let Some(function) = vm.program.function(at)
        && enter(vm, state, (at, function), NodeId(0), arguments).is_ok()
    {
        (state.frame.is_prelude, state.frame.is_called_back) = (true, true);
    }
}
