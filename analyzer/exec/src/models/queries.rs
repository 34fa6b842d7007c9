//! Calls that only read. Under scrutiny, the same question gets the same answer, whichever run asks and how often.

use pathlens_flow::{Effects, Reach};
use pathlens_ir::{Purity, Scalar};
use pathlens_solver::BinaryOp;

use super::Site;
use super::output::constant_text;
use crate::Label;
use crate::hazard::Harm;
use crate::machine::{Machine, hazard};
use crate::memory::outside::answers::next_answer;
use crate::memory::outside::visit::callee_name;
use crate::run::frames::passed_as;
use crate::state::{Contact, Key, Query, State};
use crate::value::{Bits, Calculator, OFFSET_BITS, Value};

/// The call that a query repeats, or else a new one. It forks on whether the arguments are the same.
pub(crate) fn same_query<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    callee: &Label,
    effects: &Effects,
) -> Option<Label> {
    vm.scrutiny.as_ref().filter(|_| effects.purity != Purity::Impure)?;
    let arguments: Vec<_> =
        site.arguments.iter().map(|it| key(vm, state, it.0, passed_as(vm, it.1))).collect();
    let (mut calls, mut hazards) = (0, vec![]);
    let is_pure = effects.purity == Purity::Pure;
    for call in state.world.calls.iter().filter(|it| it.kind == Contact::Call && is_pure) {
        let reach = call.visit.as_ref().map_or(Reach::Arguments, |visit| visit.reach);
        let harm =
            Harm::Changes { callee: call.subject.clone(), object: callee.input.clone(), is_near: false };
        let clause = || format!("{} changes what `{}` returns", callee_name(call), callee.name);
        let hazard = hazard(vm, harm, clause).filter(|_| reach > Reach::Library);
        calls += usize::from(hazard.is_some() || (reach == Reach::Library && call.callee.ends_with("env")));
        hazards.extend(hazard);
    }
    let has_local = arguments.iter().any(|key| matches!(key, Key::Local));
    let reads_memory =
        effects.reach > Reach::Library || arguments.iter().any(|key| matches!(key, Key::Place(..)));
    let stores = match (has_local, reads_memory && is_pure) {
        (true, _) => state.world.history.stores[0],
        (false, true) => state.world.history.stores[1],
        (false, false) => 0,
    };
    let history = &state.world.history;
    let is_unclaimed = |it: &&Query| history.queries.iter().all(|own| own.call.input != it.call.input);
    let candidates: Vec<_> = (history.queries.iter().filter(|it| it.stores == stores))
        .chain(history.earlier_queries.iter().filter(is_unclaimed))
        .filter(|it| (&it.callee, it.calls, it.arguments.len()) == (&callee.input, calls, arguments.len()))
        .cloned()
        .collect();
    let repeated = candidates.into_iter().find(|candidate| {
        let pairs = candidate.arguments.iter().zip(&arguments);
        let is_same = pairs.fold(Bits::TRUE, |all, (one, other)| {
            let is_same = are_same_key(vm, one, other);
            vm.terms.both(all, is_same)
        });
        vm.decide(state, is_same)
    });
    let call = repeated.map_or_else(|| next_answer(state, callee), |query| query.call);
    let history = &mut state.world_mut().history;
    history.hazards.append(&mut hazards);
    let callee = callee.input.clone();
    history.queries.push(Query { callee, call: call.clone(), arguments, calls, stores });
    Some(call)
}

fn key<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value, ty: Scalar) -> Key {
    match vm.resolve(state, value) {
        Value::Bits(bits) => Key::Number(bits, vm.width(ty)),
        Value::Pointer(to) => match vm.inputs.object(to.object) {
            Some(shared) if shared.name.starts_with('.') => {
                constant_text(vm, state, value, None).map_or(Key::Local, Key::Text)
            }
            Some(shared) => Key::Place(shared.input.clone(), to.offset),
            None => Key::Local,
        },
        Value::Unset => Key::Local,
    }
}

fn are_same_key(vm: &mut Machine, one: &Key, other: &Key) -> Bits {
    match (one, other) {
        (Key::Number(one, width), Key::Number(other, same)) if width == same => {
            vm.terms.apply(BinaryOp::Eq, *width, *one, *other)
        }
        (Key::Place(object, one), Key::Place(same, other)) if object == same => {
            vm.terms.apply(BinaryOp::Eq, OFFSET_BITS, *one, *other)
        }
        (Key::Text(one), Key::Text(other)) => Bits::Known((one == other).into()),
        (Key::Local, Key::Local | Key::Text(_)) | (Key::Text(_), Key::Local) => Bits::TRUE,
        _ => Bits::FALSE,
    }
}
