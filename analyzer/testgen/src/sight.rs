//! What a function's callers can see, and what may change with no harm to them.

use pathlens_flow::brings;
use pathlens_ir::{Program, SymbolRef, TypeRef};
use pathlens_search::scene::{Act, Deed, Inner, Link, Variable};
use pathlens_search::{Binding, Object, ObjectKind, Root, Scene, Step, Test};

const CAPACITY_WORDS: [&str; 6] = ["cap", "capacity", "alloc", "alloced", "allocated", "reserved"];
const MESSAGE_WORDS: [&str; 5] = ["msg", "message", "errmsg", "problem", "reason"];

/// Whether a test gives a value to a member that its function's header does not show.
pub(crate) fn sets_hidden_state(program: &Program, function: SymbolRef, test: &Test) -> bool {
    let Some(scene) = test.seed.scene() else {
        let is_made_up = |it: &&Object| it.kind != ObjectKind::Allocated;
        return test.objects.iter().filter(is_made_up).any(|it| !is_shown(program, function, it.element));
    };
    let sets_one = |it: &Act| matches!(&it.deed, Deed::Set(own, links) if is_hidden(program, function, scene, (*own, links)));
    scene.0.iter().any(sets_one)
}

/// Whether the way from a scene's handle to a member leads through a type that the function's header does not show.
pub(crate) fn is_hidden(
    program: &Program,
    function: SymbolRef,
    scene: &Scene,
    (variable, links): (Variable, &[Link]),
) -> bool {
    let variables = scene.variables(program).unwrap_or_default();
    let Some(handle) = variables.iter().find(|it| it.variable == variable).map(|it| it.ty) else {
        return true;
    };
    links.iter().enumerate().any(|(at, link)| {
        let pointer = Link::follow(program, handle, &links[..at]).map_or(handle, |it| it.ty);
        let holder = program.types(pointer).pointee(pointer.id).map_or(pointer, |it| pointer.with(it));
        link.cast.is_some() || !is_shown(program, function, holder)
    })
}

/// Whether a test is likely to have a name for one of its writes.
pub(crate) fn can_check(program: &Program, function: SymbolRef, test: &Test, write: &Binding) -> bool {
    let (Some(_), Root::Object(index)) = (test.seed.scene(), &write.root) else { return true };
    let object = &test.objects[*index];
    let holders = object.way.iter().flat_map(|it| &it.holders);
    holders.chain([&object.element]).all(|it| is_shown(program, function, *it))
}

/// A capacity may change freely.
pub(crate) fn may_look_at(inner: &Inner) -> bool {
    let last = inner.links.last().and_then(|it| it.member.rsplit(['.', '_']).next());
    last.is_some_and(|it| !CAPACITY_WORDS.contains(&it))
}

pub(crate) fn is_capacity(binding: &Binding) -> bool {
    ends_in(binding, &CAPACITY_WORDS)
}

pub(crate) fn is_message(binding: &Binding) -> bool {
    ends_in(binding, &MESSAGE_WORDS)
}

/// Whether the last member on the way to a scalar, or else its global, is named with one of these words last.
fn ends_in(binding: &Binding, words: &[&str]) -> bool {
    let last =
        binding.steps.iter().rev().find_map(|it| if let Step::Field(name) = it { Some(name) } else { None });
    let global = if let Root::Global(key) = &binding.root { Some(key) } else { None };
    last.or(global).is_some_and(|name| name.rsplit('_').next().is_some_and(|it| words.contains(&it)))
}

/// Whether those who call a function can see into a type: it is no record, or the function's header gives its members.
pub(crate) fn is_shown(program: &Program, function: SymbolRef, ty: TypeRef) -> bool {
    let Some(record) = program.types(ty).record(ty.id) else { return true };
    let (symbol, unit) = (program.symbol(function), program.unit(function));
    let home = record.file.map(|file| program.units()[ty.unit as usize].file(file));
    let is_inside = symbol.declared_in.index() == 0 && ty.unit == function.unit;
    home.is_some_and(|home| is_inside || home.is_system || brings(unit.file(symbol.declared_in), home))
}
