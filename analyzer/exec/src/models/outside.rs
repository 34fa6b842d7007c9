//! Calls with neither a body nor a model. A call returns an input, may write through the pointers that its
//! declaration and the library's table allow, and is part of the outcome.

use pathlens_flow::{Effects, Span};
use pathlens_ir::{
    ASSEMBLY, CLOBBERS_MEMORY, CallResult, FENCE, Purity, Record, Scalar, Type, TypeId, TypeRef, Types,
};
use pathlens_solver::BinaryOp;

use super::errno::forget_errno;
use super::queries::same_query;
use super::visit::{hand_out, let_call_back, let_fill, visit};
use super::{Site, returns};
use crate::inputs::{Kind, Provenance, Shared};
use crate::machine::{Flow, Halt, Machine, avoids_faults, is_library};
use crate::memory::address::is_nonnull;
use crate::memory::bytes::is_own_write;
use crate::memory::outside::answers::{forget_contents, input_cell, next_answer};
use crate::memory::outside::visit::let_meddle;
use crate::run::leaks::escape;
use crate::state::{
    Argument, Block, CallRecord, Contact, Content, Extent, LARGEST_OBJECT, State, is_barrier, is_within_reach,
};
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{CutReason, Input, Label, Root, Route};

/// The library's functions whose every result is one that the world can bring about.
const RETURN_INPUT: &[&str] = &[
    "read",
    "recv",
    "pread",
    "recvfrom",
    "readlink",
    "readlinkat",
    "fread",
    "getchar",
    "getc",
    "fgetc",
    "getc_unlocked",
    "getchar_unlocked",
    "getenv",
    "secure_getenv",
];
/// The same, for what they write.
const WRITE_INPUT: &[&str] = &["read", "pread", "recv", "fread", "fgets", "scanf", "fscanf"];

/// What a call may write through its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    Nothing,
    Anything,
    /// This many bytes, through this argument.
    Only {
        argument: usize,
        size: u64,
    },
}

/// The bytes that a call may write through one argument.
struct Output {
    object: ObjectId,
    start: i64,
    end: i64,
    element: TypeRef,
}

pub(crate) fn outside<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    writes: Writes,
) -> Flow<Value> {
    let effects = effects_of(vm, site);
    let mut outputs = vec![];
    for (argument, ((value, ty), used)) in site.arguments.iter().zip(&effects.arguments).enumerate() {
        check_not_freed(vm, state, *value)?;
        rule_out_null_base(vm, state, *value, *ty)?;
        let size = match writes {
            Writes::Anything if used.writes => match bytes_in(vm, state, site, argument, used.span) {
                Some(Bits::Known(size)) => Some(size.min(LARGEST_OBJECT)),
                _ => None,
            },
            Writes::Only { argument: only, size } if only == argument => Some(size),
            _ => continue,
        };
        outputs.extend(output(vm, state, *value, *ty, size)?.map(|output| (argument, output)));
    }
    let pointer = site.pointer.and_then(|object| vm.inputs.object(object));
    let callee = pointer.map_or_else(|| site.label(), |it| Label { input: it.input.clone(), ..site.label() });
    let earlier = same_query(vm, state, site, &callee, &effects);
    let call = earlier.unwrap_or_else(|| next_answer(state, &callee));
    // Other libraries than C's are taken to copy the strings that they are given, too.
    let is_copied = |ty: TypeRef| {
        let types = vm.program.types(ty);
        let is_text = |id| types.is_plain_char(id) && types.qualifiers(id).constant;
        types.pointee(ty.id).is_some_and(is_text) && is_library(vm, site.name)
    };
    let uses = site.arguments.iter().zip(&effects.arguments);
    let kept = uses.filter(|((_, ty), used)| used.keeps && !is_copied(*ty));
    escape(vm, state, kept.map(|((value, _), _)| *value).collect());

    let mut record = CallRecord {
        kind: if effects.purity == Purity::Impure { Contact::Call } else { Contact::Query },
        subject: callee.input,
        callee: site.name.into(),
        signature: site.signature,
        arguments: site.arguments.iter().map(|(value, ty)| passed(vm, state, *value, *ty)).collect(),
        answers: vec![],
        visit: None,
    };
    let handed = hand_out(vm, state, site, &call, &effects);
    record.visit = visit(vm, state, site, &call, effects);
    let mut result = Value::Unset;
    let name = site.name.trim_start_matches("__isoc99_");
    let [of_result, of_outputs] = [RETURN_INPUT, WRITE_INPUT].map(|receivers| {
        let is_received = receivers.contains(&name) && is_library(vm, site.name);
        if is_received { Provenance::Received } else { Provenance::Outside }
    });

    if site.call.result != CallResult::Ignored && !site.never_returns {
        let ty = returns(vm, site);
        let source = vm.variable_object(&call, Root::CallResult(0), ty, of_result);
        result = vm.take_input(state, source, ty);
        record.answers.push(source);
    }
    let is_plain = record.kind == Contact::Call && !site.name.starts_with(ASSEMBLY) && site.name != FENCE;
    if is_plain && !state.world.jump_targets.is_empty() && !state.world.has_jumped_out {
        vm.record_cut(state, CutReason::Jump);
    }
    let_meddle(vm, state, &record);
    let mut written = vec![];
    for (argument, Output { object, start, end, element }) in outputs {
        let label = call.then(|call| Route::Argument(call, argument), &format!(".arg{}", argument + 1));
        let source = output_object(vm, &label, (argument, site.arguments[argument].1), element, of_outputs);
        record.answers.push(source);
        written.push((object, input_cell(source, start, end)));
    }

    state.add_call(record);
    for (object, cell) in written {
        keep_extent(vm, state, object);
        vm.put(state, object, cell);
    }
    handed.into_iter().for_each(|object| let_fill(vm, state, object, &call));
    if is_plain {
        let_call_back(vm, state, site, &call);
        forget_errno(vm, state, &call);
    }
    if site.never_returns { Err(Halt::Exited(None)) } else { Ok(result) }
}

/// An input has to have room for what was written to it, even once a call has written over that.
fn keep_extent(vm: &Machine, state: &mut State, object: ObjectId) {
    if let Some(block) = vm.inputs.pointee(object).and_then(|_| state.memory.get_mut(object)) {
        let ends = block.written.all().iter().map(|cell| cell.end).filter(|end| *end < LARGEST_OBJECT as i64);
        block.furthest = ends.fold(block.furthest, i64::max);
    }
}

/// The input that stands for what a call writes through the argument with this position and type.
pub(crate) fn output_object(
    vm: &mut Machine,
    label: &Label,
    (argument, pointer): (usize, TypeRef),
    element: TypeRef,
    provenance: Provenance,
) -> ObjectId {
    let kind = Kind::Variable(Root::CallOutput { call: 0, argument, element });
    let pointee = vm.program.types(pointer).pointee(pointer.id).unwrap_or(pointer.id);
    let is_raw = vm.is_raw(pointer.with(pointee));
    vm.known_or_new(Shared { is_indexed: true, is_raw, ..Shared::new(label, kind, element, provenance) })
}

/// Whether it is a struct that only the callee looks into, so that nothing it writes there is an input.
pub(crate) fn is_opaque(types: &Types, id: TypeId) -> bool {
    types.record(id).is_some_and(|it| it.layout.is_none() || it.tag.as_deref() == Some("_IO_FILE"))
}

fn effects_of(vm: &Machine, site: &Site) -> Effects {
    let (own, other) = (site.effects(vm), vm.scrutiny.as_ref().and_then(|it| it.declaration(site.name)));
    other.into_iter().fold(own, |own, (program, at)| own.narrowed_by(program, at))
}

/// The size of a span behind an argument, if the types or the other arguments give it.
pub(crate) fn bytes_in<'p>(
    vm: &mut Machine<'p>,
    state: &State<'p>,
    site: &Site,
    argument: usize,
    span: Span,
) -> Option<Bits> {
    let (_, pointer) = site.arguments[argument];
    let types = vm.program.types(pointer);
    let stride = types.size(types.pointee(pointer.id)?);
    let factors = match span {
        Span::Element => return stride.map(Bits::Known),
        Span::Counted(count, size) => [Some(count), size],
        _ => return None,
    };
    let mut size = Bits::Known(stride.unwrap_or(1));
    for factor in factors.into_iter().flatten() {
        let (Value::Bits(factor), ty) = *site.arguments.get(factor)? else { return None };
        let factor = vm.terms.cast(factor, vm.width(vm.program.types(ty).scalar(ty.id)?), OFFSET_BITS, false);
        size = vm.terms.on_offsets(BinaryOp::Mul, size, factor);
    }
    Some(vm.simplify(state, size))
}

/// Inline assembly is a call to the outside. The front end names it after its text and its clobbers.
pub(super) fn assembly<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Value> {
    let result = outside(vm, state, site, Writes::Anything)?;
    if !is_barrier(site.name) || !site.arguments.is_empty() {
        state.note_caveat("it runs inline assembly");
    }
    vm.assumptions.insert("inline assembly changes only what it declares".into());
    // A comparison has its own way to let memory change.
    let clobbers = site.name.ends_with(CLOBBERS_MEMORY) && vm.scrutiny.is_none();
    for object in state.memory.ids().into_iter().filter(|_| clobbers) {
        // What the path wrote stays, since it is part of the outcome.
        let cells = state.memory.get(object).map(|block| block.written.all());
        let is_only_read = cells.is_some_and(|it| !it.iter().any(|cell| is_own_write(vm, state, cell)));
        let global =
            vm.inputs.object(object).filter(|shared| matches!(shared.kind, Kind::Variable(Root::Global(_))));
        let holds_number =
            |ty: TypeRef| vm.program.types(ty).scalar(ty.id).is_some_and(|ty| ty != Scalar::Pointer);
        if let Some(global) = global.filter(|it| is_only_read && holds_number(it.element)) {
            let input = Route::Changed(global.input.clone(), vec![Input::outside("a barrier")]).into();
            let label = next_answer(state, &Label { input, name: format!("{}#barrier", global.name) });
            forget_contents(vm, state, object, &label);
            state.note_caveat("a global may change at a barrier");
        }
    }
    Ok(result)
}

/// `&p->member` is undefined for null, so a comparison leaves out the inputs on which the earlier version passes it.
fn rule_out_null_base<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value, ty: TypeRef) -> Flow {
    let types = vm.program.types(ty);
    // The first member has no offset, so only its type shows it.
    let is_number =
        types.pointee(ty.id).is_some_and(|to| types.scalar(to).is_some() && types.size(to) > Some(1));
    let is_record = |object| {
        let element = vm.inputs.pointee(object).map(|shared| shared.element);
        element.is_some_and(|it| vm.program.types(it).record(it.id).is_some())
    };
    let is_first = is_number && matches!(value, Value::Pointer(to) if is_record(to.object));
    match vm.resolve(state, value) {
        Value::Pointer(to) if avoids_faults(vm) && (is_first || to.offset != Bits::Known(0)) => {
            let exists = is_nonnull(vm, state, to.object);
            vm.assume(state, exists)
        }
        _ => Ok(()),
    }
}

fn check_not_freed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) -> Flow {
    if let Value::Pointer(pointer) = vm.resolve(state, value)
        && state.memory.get(pointer.object).is_some_and(|block| block.freed == Bits::TRUE)
        && vm.is_null(state, pointer.object) != Bits::TRUE
    {
        vm.live_object(state, value)?;
    }
    Ok(())
}

fn output<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    value: Value,
    ty: TypeRef,
    size: Option<u64>,
) -> Flow<Option<Output>> {
    let types = vm.program.types(ty);
    let Some(pointee) = types.pointee(ty.id) else { return Ok(None) };
    let Value::Pointer(Pointer { object, offset }) = vm.resolve(state, value) else { return Ok(None) };
    let is_code = matches!(types.bare(pointee), Type::Function(_)) || vm.is_callback(object);
    let kind = vm.inputs.kind(object);
    let is_fixed = matches!(kind, Some(Kind::Function(_) | Kind::Constant { is_writable: false, .. }));
    if is_code || is_fixed || is_opaque(types, pointee) || vm.is_null(state, object) == Bits::TRUE {
        return Ok(None);
    }
    let start = vm.settle(state, offset)?;
    if !is_within_reach(start) {
        return Ok(None);
    }
    let Some(&mut Block { extent, element: held, .. }) = vm.block_mut(state, object) else { return Ok(None) };
    let (element, span) = span_at(vm, held, start, ty.with(pointee));
    let stride = vm.program.types(element).size(element.id);
    let span = match (size.or(span), extent) {
        (Some(span), _) => span,
        (None, Extent::Sized(Bits::Known(total))) => total.saturating_sub(start as u64),
        (None, Extent::Sized(_) | Extent::Counted { .. }) => LARGEST_OBJECT,
        // Behind a bare `void *` there is nothing that the function could read.
        (None, Extent::Unknown | Extent::Terminated) => match stride {
            Some(1) => LARGEST_OBJECT,
            Some(stride) => stride,
            None => vm.stride_of(state, object),
        },
    };
    Ok(Some(Output { object, start, end: start.saturating_add_unsigned(span), element }))
}

/// What a pointer to `pointee` at an offset of an object covers: its elements, and its bytes if it
/// lies in a member. A search takes a callee that is given one member to leave the others alone.
pub fn span_at(
    vm: &Machine,
    held: Option<TypeRef>,
    mut offset: i64,
    pointee: TypeRef,
) -> (TypeRef, Option<u64>) {
    let wanted = vm.program.types(pointee).size(pointee.id);
    let is_record = vm.program.types(pointee).record(pointee.id).is_some();
    if vm.program.types(pointee).record(pointee.id).is_some_and(is_any_address) {
        let room = held.and_then(|ty| room_for_address(vm.program.types(ty), ty.id, offset));
        return (pointee, room);
    }
    let Some(mut ty) = held else { return (pointee, wanted.filter(|_| is_record)) };
    let types = vm.program.types(ty);
    let mut span = None;
    offset = offset.rem_euclid(types.size(ty.id).unwrap_or(1).max(1) as i64);
    let mut is_element = false;
    loop {
        match types.bare(ty.id) {
            Type::Record(_) if is_record && vm.layouts.key(ty) == vm.layouts.key(pointee) => {
                return (pointee, if is_element { span } else { wanted });
            }
            Type::Array { element, .. } => {
                is_element = true;
                offset %= types.size(*element).unwrap_or(1).max(1) as i64;
                ty = ty.with(*element);
            }
            Type::Record(record) if wanted.is_some() || offset > 0 => {
                let mut fields = types.records[record.index()].fields.iter().rev();
                let Some(field) = fields.find(|it| it.offset as i64 <= offset) else {
                    return (pointee, span);
                };
                offset -= field.offset as i64;
                is_element = false;
                span = types.size(field.ty).map(|size| size.saturating_sub(offset as u64));
                ty = ty.with(field.ty);
            }
            _ if is_record => return (pointee, wanted),
            // What starts in the middle of a number is only bytes.
            _ => return (if wanted.is_some() || offset != 0 { pointee } else { ty }, span),
        }
    }
}

/// `struct sockaddr` stands for the address of any family, and most of those are longer.
fn is_any_address(record: &Record) -> bool {
    record.tag.as_deref() == Some("sockaddr")
}

/// The bytes of the innermost struct or the union that starts at an offset, or else the rest of the member there.
/// `None` if nothing but the object's end bounds it.
fn room_for_address(types: &Types, mut id: TypeId, offset: i64) -> Option<u64> {
    let (mut offset, mut room, mut is_member) =
        (offset.rem_euclid(types.size(id)?.max(1) as i64) as u64, None, false);
    loop {
        let rest = types.size(id).map(|size| size.saturating_sub(offset));
        match (types.bare(id), types.record(id)) {
            (_, Some(record)) if record.is_union => return rest,
            (_, Some(record)) if is_any_address(record) => return rest.filter(|_| is_member),
            (_, Some(record)) => {
                let field = record.fields.iter().rfind(|it| it.offset <= offset)?;
                room = rest.filter(|_| offset == 0);
                (id, offset, is_member) = (field.ty, offset - field.offset, true);
            }
            (Type::Array { element, .. }, _) if types.is_aggregate(*element) => {
                (id, offset) = (*element, offset % types.size(*element)?.max(1));
            }
            _ => return room.or(rest.filter(|_| is_member)),
        }
    }
}

/// An argument as the outcome records it. A local is gone by the end of the path, so it is read now.
fn passed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value, ty: TypeRef) -> Argument {
    const MOST_BYTES: u64 = 256;
    let mut contents = vec![];
    if let Value::Pointer(Pointer { object, offset: Bits::Known(start) }) = vm.resolve(state, value)
        && is_within_reach(start as i64)
    {
        let types = vm.program.types(ty);
        let target = types.pointee(ty.id).unwrap_or(ty.id);
        let size = types.size(target).filter(|size| *size > 1).unwrap_or(MOST_BYTES).min(MOST_BYTES);
        for at in (start as i64..).take(size as usize) {
            let cell = state.memory.get(object).and_then(|block| block.written.within(at, at + 1).first());
            let byte = match cell.map(|cell| cell.content) {
                None | Some(Content::Value { value: Value::Pointer(_), .. }) => Value::Unset,
                Some(Content::Initial { object, .. }) if vm.inputs.is_input(object) => Value::Unset,
                Some(_) => vm.read(state, object, at, BYTE),
            };
            contents.push(if let Value::Bits(byte) = byte { Some(byte) } else { None });
            if byte == Value::ZERO && types.is_plain_char(target) {
                break;
            }
        }
        contents.truncate(contents.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        contents.shrink_to_fit();
    }
    Argument { value, ty, contents }
}
