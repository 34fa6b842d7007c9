//! How large a test has to make each object that a pointer leads to.

use pathlens_ir::TypeRef;

use super::draft::Draft;
use crate::inputs::has_open_end;
use crate::machine::Machine;
use crate::state::{Cell, Extent, LARGEST_OBJECT};
use crate::value::{Bits, ObjectId, Value};
use crate::{Object, ObjectKind};

/// A buffer is given its whole length up to this many bytes, and past that only what the path touches.
pub(super) const LARGEST_BUFFER: i64 = 1 << 16;

/// An object that is large enough for all that the path does with it.
pub(super) fn object(vm: &Machine, draft: &Draft, (id, low, high): (ObjectId, i64, i64)) -> Option<Object> {
    let (shared, block) = (vm.inputs.object(id), draft.state.memory.get(id));
    let name = shared.map(|shared| &shared.name).or(draft.effects.allocations.get(&id))?.clone();
    let element = shared.map(|shared| shared.element).or(block.and_then(|block| block.element))?;
    let types = vm.program.types(element);
    let stride = types.size(element.id).unwrap_or(1).max(1) as i64;
    let spanned = draft.state.memory.spanned.contains(&id).then_some(Extent::Unknown);
    let extent = block.map(|block| block.extent).or(spanned).or(shared.map(|shared| shared.extent))?;

    let cells = || block.into_iter().flat_map(|block| block.written.all().iter().chain(block.initial.all()));
    let start = cells().map(|cell| cell.start).fold(low, i64::min).max(-(LARGEST_BUFFER << 8));
    let touched = cells().map(needed_end).chain(block.map(|block| block.furthest)).max().unwrap_or(0);
    let viewed = draft.state.memory.views.iter().filter(|(viewed, ..)| *viewed == id);
    let align = |ty: TypeRef| vm.program.types(ty).layout(ty.id).map_or(1, |it| it.align);
    let is_cast = viewed.clone().any(|(.., ty)| align(*ty) > align(element));
    let viewed =
        viewed.filter_map(|(_, offset, ty)| Some(offset + vm.program.types(*ty).size(ty.id)? as i64)).max();
    let needed = touched.max(high.min(LARGEST_BUFFER << 8));
    let length = |total: Bits| (total.eval(&vm.terms, draft.model) as i64).max(0);
    let (kind, end) = match extent {
        // A union can make data of what its first member takes for a function.
        _ if vm.is_callback(id) && needed == 0 && viewed.is_none() => (ObjectKind::Callback, stride),
        Extent::Sized(total) => (ObjectKind::Allocated, length(total)),
        Extent::Counted { total, or_terminated: false } => match length(total) {
            length @ ..=LARGEST_BUFFER => (ObjectKind::Buffer, length),
            length => (ObjectKind::Buffer, needed.max(stride).min(length)),
        },
        Extent::Counted { total, .. } => {
            (ObjectKind::Buffer, string_end(vm, draft, id).max(length(total).min(LARGEST_BUFFER)))
        }
        Extent::Terminated => (ObjectKind::String, string_end(vm, draft, id)),
        Extent::Unknown => (ObjectKind::Plain, needed.max(stride).max(viewed.unwrap_or(0))),
    };
    let first = start.div_euclid(stride);
    let (count, extra_bytes) = match has_open_end(types, element.id) {
        true => (1 - first, (end - stride).max(0)),
        false => ((end - 1).div_euclid(stride) + 1 - first, 0),
    };
    let is_freed = block.is_some_and(|block| draft.holds(vm, block.freed) && !draft.holds(vm, block.null));
    let (count, extra_bytes) = (count as u64, extra_bytes as u64);
    Some(Object {
        name,
        kind,
        element,
        first,
        count,
        extra_bytes,
        is_freed,
        is_cast,
        way: draft.effects.ways.get(&id).cloned(),
    })
}

/// The bytes that a string needs: through its terminator, or through the last that is written.
fn string_end(vm: &Machine, draft: &Draft, id: ObjectId) -> i64 {
    let Some(block) = draft.state.memory.get(id) else { return 1 };
    let byte = |at| match block.initial.exact(at, 1) {
        Some(Value::Bits(bits)) => bits.eval(&vm.terms, draft.model),
        _ => 0,
    };
    let terminated = (0..).find(|at| byte(*at) == 0).unwrap_or(0) + 1;
    terminated.max(block.written.all().last().map_or(0, needed_end))
}

/// What an outside call may write has no end, and asks for no more room than is read of it.
fn needed_end(cell: &Cell) -> i64 {
    if cell.end >= LARGEST_OBJECT as i64 { 1 } else { cell.end }
}
