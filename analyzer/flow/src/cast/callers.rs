//! The functions through which users of the code get to one that they do not call.

use pathlens_ir::{Program, Scalar, SymbolRef, Type, TypeId, Types};

use super::{Cast, Role, Sort, is_entry_point, role};
use crate::calls::users;

/// How many are looked at, from the nearest.
const MOST_CANDIDATES: usize = 48;

/// The properties that lead to a function, and entry points if it is none that users can call. The likeliest to get there come first.
pub fn public_callers(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    let is_inner = !is_front(program, function);
    let suits = |at: &SymbolRef| {
        program.function(*at).is_some_and(|it| it.is_property) || (is_inner && is_front(program, *at))
    };
    let mut all = Vec::from_iter(users(program, &[function]).into_iter().filter(suits).take(MOST_CANDIDATES));
    all.sort_by_cached_key(|at| reads_a_file(program, *at));
    all
}

/// The sorts of a function's parameters that lead to structs with pointers in them, which only a constructor can set up.
pub fn wanted_states(program: &Program, function: SymbolRef) -> Vec<Sort> {
    let (types, parameters) =
        (&program.unit(function).types, program.function(function).map_or(&[][..], |it| &it.parameters));
    let is_state = |at: &usize| types.pointee(parameters[*at].ty).is_some_and(|it| has_pointers(types, it));
    let sorts =
        (0..parameters.len()).filter(is_state).filter_map(|at| Sort::of_parameter(program, function, at));
    sorts.filter(|sort| !role(program, function, sort).is_some_and(Role::constructs)).collect()
}

/// Whether users can call it with numbers, bytes, and what the constructors in their headers give.
fn is_front(program: &Program, at: SymbolRef) -> bool {
    let built = || Cast::of(program, at).and_then(|it| it.sort);
    is_entry_point(program, at) && wanted_states(program, at).iter().all(|it| built().as_ref() == Some(it))
}

/// A struct whose members are hidden may have some.
fn has_pointers(types: &Types, ty: TypeId) -> bool {
    let holds_one = |ty: TypeId| match types.bare(ty) {
        Type::Array { element, .. } => types.scalar(*element) == Some(Scalar::Pointer),
        _ => types.scalar(ty) == Some(Scalar::Pointer) || has_pointers(types, ty),
    };
    types.record(ty).is_some_and(|it| it.layout.is_none() || it.fields.iter().any(|it| holds_one(it.ty)))
}

/// A search changes bytes in memory far better than the answers of outside calls.
fn reads_a_file(program: &Program, function: SymbolRef) -> bool {
    let mut reach = Cast::called_by_name(program, function).into_iter();
    reach.any(|at| matches!(&*program.symbol(at).name, "fopen" | "open" | "fdopen"))
}
