//! What runs before the function under analysis: constructors at start-up, or an earlier call of its own.

use std::rc::Rc;

use pathlens_ir::{NodeId, SymbolRef, TypeRef};

use crate::Start;
use crate::machine::Machine;
use crate::state::{Frame, State};
use crate::value::Value;

impl<'p> Machine<'p> {
    pub(crate) fn run_preludes_first(&mut self, state: &mut State<'p>) {
        if self.start() == Start::SecondCall {
            let (frame, unit) = (&state.frame, self.entry.unit);
            let argument = |it: &pathlens_ir::Parameter| {
                (frame.registers[it.register.index()], TypeRef { unit, id: it.ty })
            };
            let arguments: Vec<_> = frame.function.parameters.iter().map(argument).collect();
            self.run_first(state, self.entry, &arguments);
        }
        if self.is_at_start_up() && !self.program.constructors().is_empty() {
            let reach = self.program.closure(self.entry);
            for at in self.program.constructors().into_iter().rev().filter(|at| reach[1..].contains(at)) {
                self.run_first(state, at, &[]);
            }
        }
    }

    /// What a constructor does is the state that the function finds, and none of its doing.
    pub(super) fn end_prelude(&mut self, state: &mut State<'p>, prelude: &Frame<'p>) {
        if self.codes[prelude.code].symbol != self.entry {
            let memory = Rc::new(state.memory.clone());
            let world = state.world_mut();
            world.caveat = world
                .caveat
                .take()
                .or((!world.calls.is_empty()).then(|| "a constructor calls the outside".into()));
            world.calls.clear();
            world.history.started = Some(memory);
        }
    }

    fn run_first(&mut self, state: &mut State<'p>, at: SymbolRef, arguments: &[(Value, TypeRef)]) {
        if let Some(function) = self.program.function(at)
            && self.enter(state, (at, function), NodeId(0), arguments).is_ok()
        {
            (state.frame.is_prelude, state.frame.is_called_back) = (true, true);
        }
    }
}
