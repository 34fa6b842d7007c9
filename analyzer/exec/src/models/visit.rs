//! What an outside call is shown and handed.

use std::collections::BTreeSet;

use pathlens_flow::{
    Effects, Reach, Span, Touch, Use, has_memory_streams, is_library_function, remaps, written_globals,
};
use pathlens_ir::{Purity, Scalar, TypeRef};

use super::Site;
use super::behind::look_behind;
use super::errno::errno_cell;
use super::format::{directives, parse_format};
use super::output::{constant_text, takes_arguments_in_order};
use super::outside::{bytes_in, is_opaque, span_at};
use crate::machine::{Machine, minds_hazards};
use crate::memory::outside::answers::{
    changed_object, forget_contents, made_behind, mark_escaped, most_bytes,
};
use crate::memory::outside::visit::{element_of, sight};
use crate::state::{Behind, Cell, Content, Directive, Escape, State, Visit, Window};
use crate::value::{Bits, ObjectId, Pointer, Value};
use crate::{CutReason, Label, Route};

/// The globals that a function writes are unknown once the outside has been given it. A comparison has its own way.
pub(crate) fn let_call_back<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, call: &Label) {
    let function = |(value, _): &(Value, TypeRef)| {
        let Value::Pointer(to) = value else { return None };
        vm.inputs.function(to.object)
    };
    let given: Vec<_> = site.arguments.iter().filter_map(function).collect();
    if given.is_empty() || vm.scrutiny.is_some() || site.name.contains("atexit") {
        return;
    }
    let written: BTreeSet<_> = given.into_iter().flat_map(|at| written_globals(vm.program, at)).collect();
    for data in written {
        let object = vm.symbol_object(data);
        let Some(own) = vm.inputs.object(object) else { continue };
        let input = Route::Changed(own.input.clone(), vec![call.input.clone()]).into();
        let label = Label { input, name: format!("{}.{}", call.name, own.name) };
        if vm.live_object(state, Pointer::to(object).into()).is_ok() {
            forget_contents(vm, state, object, &label);
            state.note_caveat("a callback may change a global");
        }
    }
}

/// Notes the locals and allocations that a call's arguments lead to, and gives those that it may fill.
pub(crate) fn hand_out<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    call: &Label,
    effects: &Effects,
) -> Vec<ObjectId> {
    let (effects, mut filled) = (with_addresses(vm, state, site, effects.clone()), vec![]);
    for (position, ((value, _), used)) in site.arguments.iter().zip(&effects.arguments).enumerate() {
        let reached = if used.span == Span::Whole { made_behind(vm, state, vec![*value]) } else { vec![] };
        for (number, object) in (0..).zip(reached) {
            let is_own = matches!(value, Value::Pointer(to) if to.object == object);
            let is_writable =
                used.writes || (!is_own && (used.behind.writes || effects.reach >= Reach::Escaped));
            filled.extend((is_writable && (!is_own || used.keeps)).then_some(object));
            if used.keeps || is_writable {
                let input =
                    Route::Answer(call.input.then(|call| Route::Argument(call, position)), number).into();
                mark_escaped(vm, state, object, Escape { input, is_writable }, used.keeps);
            }
        }
    }
    filled
}

/// Only a comparison looks behind an address that is passed as an integer.
fn with_addresses<'p>(vm: &mut Machine<'p>, state: &State<'p>, site: &Site, effects: Effects) -> Effects {
    effects.with_addresses(|at| {
        vm.scrutiny.is_some() && matches!(vm.resolve(state, site.arguments[at].0), Value::Pointer(_))
    })
}

/// What was unset in an object that a call could write is now whatever that left there.
pub(crate) fn let_fill<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId, call: &Label) {
    let Some(block) = state.memory.get(object) else { return };
    let mut gaps = block.written.cover(0, most_bytes(block) as i64, |_| Content::Unset);
    gaps.retain(|cell| matches!(cell.content, Content::Unset));
    if gaps.is_empty() {
        return;
    }
    let by = vec![call.input.clone()];
    let Some(source) = changed_object(vm, Some(block), object, by, &call.name, vec![]) else { return };
    for gap in gaps {
        let content = Content::Initial { object: source, offset: gap.start };
        vm.put(state, object, Cell { content, ..gap });
    }
}

/// `None` without scrutiny.
pub(crate) fn visit<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    call: &Label,
    effects: Effects,
) -> Option<Visit> {
    vm.scrutiny.as_ref()?;
    let mut effects = with_addresses(vm, state, site, effects);
    show_formatted(vm, state, site, &mut effects);
    let mut behind = look_behind(vm, state, site, call, &effects);
    if minds_hazards(vm) && site.declaration.is_some_and(|at| is_library_function(vm.program, at)) {
        look_aside(vm, state, site, call, &mut behind);
    }
    if minds_hazards(vm) && (effects.reach >= Reach::Escaped || behind.elsewhere != Touch::NONE) {
        note_stored_addresses(vm, state, call);
    }
    let mut windows = vec![];
    for (position, ((value, ty), used)) in site.arguments.iter().zip(effects.arguments).enumerate() {
        let pointer = if let Value::Pointer(to) = vm.resolve(state, *value) { Some(to) } else { None };
        let (types, whole) =
            (vm.program.types(*ty), pointer.filter(|_| used.span == Span::Whole && !used.keeps));
        let pointee = types.pointee(ty.id);
        // The library keeps to the member that a typed pointer leads to.
        let member = whole.and_then(|to| {
            let Bits::Known(offset) = to.offset else { return None };
            span_at(vm, element_of(vm, &state.memory, to.object), offset as i64, ty.with(pointee?)).1
        });
        // A search takes an input to end with the element that it points to.
        let may_go_on = member.is_none()
            && whole.is_some_and(|to| vm.inputs.pointee(to.object).is_some())
            && pointee.is_some_and(|it| types.size(it) > Some(1));
        let member = member.filter(|_| pointee.is_some_and(|it| types.scalar(it).is_some()));
        let size = bytes_in(vm, state, site, position, used.span).or(member.map(Bits::Known));
        let is_open = used.keeps || may_go_on || matches!(size, Some(Bits::Term(_)));
        windows.push(Window { used, object: pointer.map(|to| to.object), size, is_open });
    }
    let (errno, sight) = (errno_cell(vm, state), sight(vm, state));
    let Effects { reach, purity, .. } = effects;
    Some(Visit { call: call.clone(), reach, purity, windows, behind, sight, errno, printed: None })
}

/// Adds what the library may change with no pointer to write through: a mapping, or the memory under a stream.
fn look_aside<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    call: &Label,
    behind: &mut Behind,
) {
    if remaps(site.name)
        && let Some((value, _)) = site.arguments.first()
        && let Value::Pointer(to) = vm.resolve(state, *value)
    {
        if let ObjectId::Made(_) = to.object {
            let input = call.input.then(|call| Route::Argument(call, 0));
            mark_escaped(vm, state, to.object, Escape { input, is_writable: true }, false);
        }
        behind.objects.push((to.object, Touch::ALL));
    }
    let is_own_stream = |(value, ty): &(Value, TypeRef)| {
        let types = vm.program.types(*ty);
        types.pointee(ty.id).is_some_and(|to| is_opaque(types, to))
            && !matches!(value, Value::Pointer(to) if vm.is_standard_stream(to.object))
    };
    if site.arguments.iter().any(is_own_stream) && has_memory_streams(vm.program) {
        behind.elsewhere = Touch::ALL;
    }
}

/// By its type, a pointer after a format is only an address unless it leads to bytes. But `%s` and `%ls` read
/// behind any pointer, and a format that inputs decide may have those.
fn show_formatted<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, effects: &mut Effects) {
    let signature = vm.program.types(site.signature).signature(site.signature.id);
    let Some(first) = signature.filter(|it| it.variadic).map(|it| it.parameters.len()) else { return };
    let pointee = |at: usize| {
        let (_, ty) = site.arguments[at];
        let types = vm.program.types(ty);
        types.pointee(ty.id).filter(|to| !is_opaque(types, *to)).map(|to| (at, types, to))
    };
    let is_unseen =
        |at: &usize| effects.arguments[*at].span == Span::Nothing && !effects.arguments[*at].keeps;
    let unseen: Vec<_> = (first..site.arguments.len()).filter(is_unseen).filter_map(pointee).collect();
    if unseen.is_empty() || effects.purity == Purity::Const {
        return;
    }
    let declared = site.declaration.and_then(|at| vm.program.symbol(at).attributes.format.as_ref());
    let format = site.arguments.get(declared.map_or(first.wrapping_sub(1), |format| format.text));
    let pieces = format
        .and_then(|(format, _)| constant_text(vm, state, *format, None))
        .and_then(|format| parse_format(format, first, |_| Ok(0)).ok())
        .filter(|pieces| takes_arguments_in_order(pieces));
    for (at, types, pointee) in unseen {
        let is_text = |it: &Directive| it.argument == at && b"sS".contains(&it.conversion);
        if pieces.as_ref().is_none_or(|pieces| directives(pieces).any(is_text)) {
            effects.arguments[at] = Use { span: Span::Whole, reads: true, ..effects.arguments[at] };
        }
        let is_count = matches!(types.scalar(pointee), Some(Scalar::Int { .. }));
        if pieces.is_none() && is_count && !types.qualifiers(pointee).constant {
            vm.record_cut(state, CutReason::Unsupported("a format that may have a `%n` conversion".into()));
        }
    }
}

/// Locals and allocations whose addresses lie in memory that the outside can read have escaped too.
fn note_stored_addresses<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, call: &Label) {
    let mut holders = state.memory.ids();
    holders.retain(|id| matches!(id, ObjectId::Shared(_)) || state.world.history.kept.contains(id));
    holders.sort_by_key(|id| vm.inputs.object(*id).map(|shared| shared.input.clone()));
    let cells = holders.iter().filter_map(|id| state.memory.get(*id)).flat_map(|block| block.written.all());
    let values: Vec<_> = cells.filter_map(|cell| cell.whole()).collect();
    let mut found = made_behind(vm, state, values);
    found.retain(|object| !state.world.history.kept.contains(object));
    for (number, object) in (0..).zip(found) {
        let input = Route::Answer(call.input.clone(), number).into();
        mark_escaped(vm, state, object, Escape { input, is_writable: true }, true);
    }
}
