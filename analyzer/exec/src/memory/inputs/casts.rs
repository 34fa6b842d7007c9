//! An integer input that the code casts to a pointer, and follows, holds the address of an object of its own.

use pathlens_ir::TypeRef;
use pathlens_solver::{BinaryOp, Node, Term, Var};

use crate::inputs::Shared;
use crate::machine::{Flow, Halt, Machine};
use crate::memory::access::NULL_PAGE;
use crate::state::{Cast, State};
use crate::value::{Bits, Calculator, ObjectId};
use crate::{Label, Route};

/// Where a compiled test's objects may lie. Between them, they have each bit set and clear.
const USUAL_ADDRESSES: [u64; 2] = [0x7ffc_aaaa_aaaa, 0x5555_5555_5555];

/// Notes the first type that an input is cast to point to. A comparison knows of no such objects.
pub(super) fn note_cast(vm: &Machine, state: &mut State, number: Term, pointee: TypeRef) {
    if let (Node::Variable(var), None) = (vm.terms.node(number), &vm.scrutiny)
        && state.memory.casts.iter().all(|cast| cast.var != var)
    {
        state.memory.casts.push(Cast { var, pointee, object: None });
    }
}

/// Gives an object to the input that an address was made from. False if there is none, or the path allows it none.
pub(crate) fn follow_cast<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, address: Term) -> Flow<bool> {
    let is_used = |cast: &Cast| cast.object.is_none() && vm.terms.variables(address).contains(&cast.var);
    let Some(at) = state.memory.casts.iter().position(is_used) else { return Ok(false) };
    let Cast { var, pointee, .. } = state.memory.casts[at];
    let Some(holder) = vm.inputs.scalars.iter().find(|it| it.variable == Some(var)).cloned() else {
        return Ok(false);
    };
    let (width, number) = (vm.pointer_width, Bits::Term(vm.terms.term_of(var)));
    let low_bits = vm.terms.apply(BinaryOp::And, width, number, Bits::Known(alignment(vm, pointee) - 1));
    let is_aligned = vm.terms.equals(width, low_bits, 0);
    let is_past_null = vm.terms.apply(BinaryOp::ULe, width, Bits::Known(NULL_PAGE), number);
    let mut is_address = vm.terms.both(is_aligned, is_past_null);
    for other in state.memory.casts.iter().filter(|cast| cast.object.is_some()) {
        let other = Bits::Term(vm.terms.term_of(other.var));
        let is_same = vm.terms.apply(BinaryOp::Eq, width, number, other);
        let is_apart = vm.terms.negate(is_same);
        is_address = vm.terms.both(is_address, is_apart);
    }
    match vm.assume(state, is_address) {
        Err(Halt::Impossible) => return Ok(false),
        other => other?,
    }
    let ty = vm.program.types(pointee).declare(pointee.id, "*").unwrap_or_else(|| "void *".into());
    let label = Label { input: holder.input.then(Route::Target), name: format!("(({ty}){})", holder.name) };
    let shared = Shared { null: Bits::FALSE, ..vm.pointee_object(&label, holder.object, pointee, false) };
    state.memory.casts[at].object = Some(vm.known_or_new(shared));
    vm.assumptions.insert(format!("`{}` holds the address of an object", holder.name));
    Ok(true)
}

/// The object that an input holds the address of, on this path.
pub(crate) fn object_at(state: &State, var: Var) -> Option<ObjectId> {
    state.memory.casts.iter().find(|cast| cast.var == var)?.object
}

/// Whether the path asks more of such an input than any object's address gives.
pub(crate) fn needs_an_address(vm: &Machine, state: &State, model: &pathlens_solver::Model) -> bool {
    let mut casts = state.memory.casts.iter().filter(|cast| cast.object.is_some());
    casts.any(|cast| {
        USUAL_ADDRESSES.iter().any(|address| {
            let (mut model, address) = (model.clone(), address & !(alignment(vm, cast.pointee) - 1));
            model.set(cast.var, u128::from(address) & pathlens_solver::mask(vm.pointer_width));
            state.constraints.iter().any(|term| vm.terms.eval(term, &model) == 0)
        })
    })
}

fn alignment(vm: &Machine, ty: TypeRef) -> u64 {
    vm.program.types(ty).layout(ty.id).map_or(1, |layout| layout.align)
}
