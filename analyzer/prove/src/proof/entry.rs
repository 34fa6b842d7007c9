//! The states in which two versions start: with the same arguments, memory and world.

use pathlens_ir::{Scalar, SymbolRef, Type};

use super::Adaptation;
use super::signature::Argument;
use crate::body::{Body, Holder, Local};
use crate::logic::{ANY, Home, HomeId, Kind, Logic, Sort, Term, Truth};
use crate::run::State;

pub(super) fn states(
    logic: &mut Logic,
    bodies: &[Body; 2],
    functions: [SymbolRef; 2],
    adaptation: Option<&Adaptation>,
) -> [State; 2] {
    let (zero, one, unset) = (logic.number(0), logic.number(1), logic.unset());
    [0, 1].map(|side| {
        let body = &bodies[side];
        let mut values = vec![zero; body.variable_count()];
        values[2 * body.code.registers.len()..].fill(unset);
        values[body.memory()] = logic.named("memory", Sort::Memory, &[], ANY);
        values[body.world()] = logic.named("world", Sort::World, &[], ANY);
        for (position, holder) in body.parameters.iter().enumerate() {
            let value = match adaptation.map_or(Argument::Old(position), |it| it.arguments[side][position]) {
                Argument::Old(position) => parameter(logic, &bodies[0], functions[0], position, "old"),
                Argument::Natural(position) => {
                    let any = parameter(logic, &bodies[0], functions[0], position, "old");
                    logic.named("natural", Sort::Number, &[any], (0, logic.range(any).1))
                }
                Argument::Any => parameter(logic, body, functions[side], position, "new"),
                Argument::Constant(value) => logic.number(value),
            };
            match *holder {
                Holder::Register(register) => {
                    (values[register.index()], values[body.is_set(register)]) = (value, one)
                }
                Holder::Record(slot) if !body.locals[slot.index()].escapes => {
                    values[body.local(slot)] = value
                }
                // Its bytes lie in memory, which is unknown anyway.
                Holder::Record(_) => {}
            }
        }
        State { guard: Truth::TRUE, values }
    })
}

/// Where a local lies is anybody's choice, so any of one size may share an address with one of the other version.
pub(super) fn local_homes(logic: &mut Logic, bodies: &[Body; 2]) -> [Vec<Option<HomeId>>; 2] {
    let escaped = |side: usize| bodies[side].locals.iter().enumerate().filter(|(_, it)| it.escapes);
    let position = |side: usize, slot: usize| {
        bodies[side].parameters.iter().position(|it| matches!(it, Holder::Record(own) if own.index() == slot))
    };
    let mut partners = vec![None; bodies[1].locals.len()];
    for by_name in [true, false] {
        for (new, local) in escaped(1) {
            let fits = |(old, it): &(usize, &Local)| {
                it.size == local.size
                    && (!by_name || it.name == local.name)
                    && !partners.contains(&Some(*old))
                    && position(0, *old) == position(1, new)
            };
            partners[new] = partners[new].or_else(|| escaped(0).find(fits).map(|(old, _)| old));
        }
    }
    [0, 1].map(|side| {
        let mut homes = vec![None; bodies[side].locals.len()];
        for (slot, local) in escaped(side) {
            let slots = if side == 0 {
                [Some(slot), partners.iter().position(|it| *it == Some(slot))]
            } else {
                [partners[slot], Some(slot)]
            };
            let is_always_there = [0, 1]
                .into_iter()
                .all(|side| slots[side].is_none_or(|it| !bodies[side].locals[it].ever_ends));
            let (kind, element) = (
                Kind::Local { size: local.size, is_always_there },
                slots[0].map(|it| bodies[0].locals[it].ty),
            );
            let key = format!("local {slots:?} {} {is_always_there} {element:?}", local.size);
            homes[slot] = Some(logic.homes.intern(
                &key,
                Home { kind, name: local.name.clone().unwrap_or_else(|| "a temporary".into()), element },
            ));
        }
        homes
    })
}

fn parameter(logic: &mut Logic, body: &Body, function: SymbolRef, position: usize, version: &str) -> Term {
    let (key, ty) = (format!("{version} parameter {position}"), body.program.type_of(function));
    let (types, Some(declared)) =
        (body.program.types(ty), body.program.function(function).map(|it| &it.parameters[position]))
    else {
        return logic.named(&key, Sort::Opaque, &[], ANY);
    };
    match types.scalar(declared.ty) {
        Some(Scalar::Pointer) => {
            let element = types.pointee(declared.ty).filter(|_| version == "old").map(|it| ty.with(it));
            let kind = Kind::Parameter { is_restricted: declared.is_restricted && version == "old" };
            let home = logic.homes.intern(&key, Home { kind, name: declared.name.clone(), element });
            logic.address_of(home)
        }
        Some(_) if *types.bare(declared.ty) == Type::Bool => logic.named(&key, Sort::Number, &[], (0, 1)),
        Some(scalar) => logic.named(&key, Sort::Number, &[], logic.values_of(scalar)),
        None => logic.named(&key, Sort::Memory, &[], ANY),
    }
}
