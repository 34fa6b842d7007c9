//! What a call leads to: a body, a model of the library, or the outside.

use pathlens_ir::{Call, Definition, Operand, StandIn, SymbolRef, TypeRef};

use crate::Way;
use crate::inputs::{Kind, Shared};
use crate::machine::{Flow, Halt, Machine};
use crate::models::{Site, call_library, call_outside};
use crate::run::frames::{enter, passed_as};
use crate::state::State;
use crate::value::ObjectId;

#[derive(Clone, Copy)]
pub enum Callee {
    Function(SymbolRef),
    /// What a pointer input leads to.
    Input(ObjectId),
}

/// What a call leads to, and for one through a pointer the decision that this is.
pub fn callee<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, call: &Call) -> Flow<(Callee, Option<u32>)> {
    if let Operand::Symbol(id) = call.callee {
        return Ok((Callee::Function(vm.program.resolve(state.frame.symbol.unit, id)), None));
    }
    let target = vm.pointer(state, call.callee)?;
    let object = vm.live_object(state, target)?.object;
    let (callee, name) = match vm.inputs.object(object) {
        Some(Shared { kind: Kind::Function(at), .. }) => (Callee::Function(*at), vm.program.key(*at)),
        Some(Shared { kind: Kind::Pointee, name, .. }) => (Callee::Input(object), name),
        _ => return Err(Halt::unsupported("a call through a pointer to data")),
    };
    // A model that forks runs the call again, and the decision must not count twice.
    let frame = &mut state.frame;
    let is_new = !frame.is_in_requirement() && !std::mem::replace(&mut frame.has_chosen_callee, true);
    Ok((callee, is_new.then(|| vm.trails.decision_id(frame.context, call.site, Way::Callee(name.clone())))))
}

/// Makes the call that a state stands at. One that is not followed is a call to the outside, even if it has a body.
pub fn call<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    call: &'p Call,
    callee: Callee,
    is_followed: bool,
) -> Flow {
    let unit = state.frame.symbol.unit;
    let mut arguments = Vec::with_capacity(call.arguments.len());
    for (operand, id) in &call.arguments {
        let ty = TypeRef { unit, id: *id };
        arguments.push((vm.operand(state, *operand, passed_as(vm, ty))?, ty));
    }
    let signature = TypeRef { unit, id: call.signature };
    let declaration = if let Operand::Symbol(id) = call.callee { Some(SymbolRef { unit, id }) } else { None };
    let (name, pointer, never_returns) = ("", None, false);
    let mut site = Site { name, call, signature, declaration, pointer, arguments: &arguments, never_returns };
    let callee = match callee {
        Callee::Function(at) => at,
        Callee::Input(object) => {
            let name = vm.inputs.object(object).map(|it| it.name.clone()).unwrap_or_default();
            return call_outside(vm, state, &Site { name: &name, pointer: Some(object), ..site });
        }
    };
    let (symbol, declared) = (vm.program.symbol(callee), *site.declaration.get_or_insert(callee));
    if let Some(StandIn { function, arguments: positions }) = &symbol.stands_for {
        let taken: Vec<_> = positions.iter().filter_map(|at| arguments.get(*at).copied()).collect();
        if symbol.function().is_some() && (callee.unit == 0 || unit != 0) {
            let caveat = format!("a test cannot replace the body of `{}`", symbol.name);
            state.note_caveat(caveat);
        }
        if *function == symbol.name {
            vm.assumptions.insert(format!("`{function}` is an outside call"));
            return call_outside(
                vm,
                state,
                &Site { name: function, never_returns: symbol.never_returns, ..site },
            );
        }
        vm.assumptions.insert(format!("`{}` does what `{function}` does", symbol.name));

        let site = Site { name: function, declaration: None, arguments: &taken, ..site };
        return call_library(vm, state, &site);
    }
    (site.name, site.never_returns) = (&symbol.name, symbol.never_returns);
    match &symbol.definition {
        Definition::Missing => call_library(vm, state, &site),
        _ if !is_followed => {
            site.never_returns |= vm.program.symbol(declared).never_returns;
            state.world_mut().has_skipped_a_body = true;
            call_outside(vm, state, &site)
        }
        Definition::Function(function) => enter(vm, state, (callee, function), call.site, &arguments),
        Definition::Broken { reason, .. } => Err(Halt::unsupported(&format!(
            "a call to `{}`, which cannot be analyzed: {reason}",
            symbol.name
        ))),
        Definition::Data(_) => call_library(vm, state, &site),
    }
}
