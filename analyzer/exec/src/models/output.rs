//! Output. It is a call to the outside, which may fail. A comparison also keeps what is sent, whichever function sends it.

use std::rc::Rc;

use pathlens_ir::{Call, CallResult};
use pathlens_solver::BinaryOp;

use super::format::{Piece, can_render, directives, format_pieces, render};
use super::memory::clamp_size;
use super::outside::{Writes, outside};
use super::scan::{is_none_of, text};
use super::stdio::answer_within;
use super::{Reply, SIZE, Site, argument_type, int, size_argument};
use crate::inputs::Provenance;
use crate::machine::{Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::memory::bytes::is_char_array;
use crate::memory::outside::answers::peek_answer;
use crate::state::{Cell, Content, Directive, Field, Printed, Run, State, Stream};
use crate::value::{BYTE, Bits, Calculator, ObjectId, Pointer, Value};
use crate::{CutReason, Label};

/// `fwrite` of more bytes than this is compared as any other call is.
const LONGEST_WRITE: u64 = 4096;

pub(super) fn print<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let plain = |conversion| Piece::Directive(Directive { conversion, ..Directive::default() });
    let (pieces, stream) = match site.name {
        "printf" => (format_pieces(vm, state, site, 0)?, None),
        "fprintf" | "dprintf" => (format_pieces(vm, state, site, 1)?, Some(0)),
        "puts" => (Some(vec![plain(b's'), Piece::Byte(b'\n')]), None),
        "fputs" => (Some(vec![plain(b's')]), Some(1)),
        name => (Some(vec![plain(b'c')]), (name != "putchar").then_some(1)),
    };
    for directive in directives(pieces.as_deref().unwrap_or_default()) {
        // A comparison sees only the address of such a string.
        if vm.scrutiny.is_some()
            && matches!((directive.conversion, &directive.size[..]), (b's', [b'l']) | (b'S', _))
        {
            vm.record_cut(state, CutReason::Unsupported("printing a wide string".into()));
        }
        let limit = directive.precision.map(|limit| Bits::Known(limit as u64));
        match directive.conversion {
            b's' => check_printed(vm, state, site.value(directive.argument)?, limit)?,
            b'n' => return Err(Halt::unsupported("the `%n` conversion")),
            _ => {}
        }
    }
    let compared = pieces.as_ref().filter(|it| vm.scrutiny.is_some() && takes_arguments_in_order(it));
    let runs = compared.map(|it| runs(vm, state, site, it)).transpose()?;
    let is_counted = site.name.ends_with("printf") && site.call.result != CallResult::Ignored;
    let reply = match pieces.filter(|pieces| is_counted && can_render(pieces)) {
        Some(pieces) => print_counted(vm, state, site, &pieces)?,
        None => {
            let most = if site.name.contains("putc") { u8::MAX.into() } else { i32::MAX as u64 };
            answer_within(vm, state, site, Writes::Nothing, -1, Bits::Known(most))?
        }
    };
    let fails = match reply {
        Reply::Value(Value::Bits(result)) => Some(vm.terms.equals(vm.width(int(vm)), result, u128::MAX)),
        Reply::Number(..) => Some(Bits::FALSE),
        _ => None,
    };
    note_printed(state, runs.map(|runs| Printed { stream: stream_at(vm, site, stream), runs, fails }));
    Ok(reply)
}

pub(super) fn write_out<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let count = size_argument(vm, state, site, 2)?;
    let (data, size, least) = match site.name {
        "fwrite" => {
            let size = size_argument(vm, state, site, 1)?;
            (site.value(0)?, vm.terms.on_offsets(BinaryOp::Mul, size, count), 0)
        }
        _ => (site.value(1)?, count, -1),
    };
    let is_own =
        matches!(vm.resolve(state, data), Value::Pointer(at) if vm.inputs.pointee(at.object).is_none());
    if is_own && !is_none_of(vm, state, Some(size)) {
        let size = clamp_size(vm, state, size);
        vm.reach(state, data, size, Intent::Read)?;
    }
    let is_plain =
        vm.scrutiny.is_some() && is_own && site.name == "fwrite" && site.call.result == CallResult::Ignored;
    let runs = match (vm.resolve(state, data), size) {
        (Value::Pointer(Pointer { object, offset: Bits::Known(start) }), Bits::Known(size))
            if is_plain && size <= LONGEST_WRITE && holds_bytes(vm, state, object) =>
        {
            let byte = |at| match vm.read(state, object, at as i64, BYTE) {
                Value::Bits(it) => Some(Run::Byte(it)),
                _ => None,
            };
            (start..start + size).map(byte).collect()
        }
        _ => None,
    };
    let reply = answer_within(vm, state, site, Writes::Nothing, least, count)?;
    note_printed(state, runs.map(|runs| Printed { stream: stream_at(vm, site, Some(3)), runs, fails: None }));
    Ok(reply)
}

/// The text of a field that is no string, for one value.
pub fn render_field<'p>(
    vm: &mut Machine<'p>,
    state: &State<'p>,
    field: &Field,
    value: Bits,
) -> Option<Vec<u8>> {
    let pieces = [Piece::Directive(field.directive.clone())];
    let site = Site {
        name: "printf",
        call: &field.call,
        signature: field.ty,
        declaration: None,
        pointer: None,
        arguments: &[(value.into(), field.ty)],
        never_returns: false,
    };
    let text = can_render(&pieces).then(|| render(vm, &mut state.clone(), &site, &pieces).ok())??;
    text.into_iter().map(|byte| if let Bits::Known(byte) = byte { Some(byte as u8) } else { None }).collect()
}

/// False for `%2$d`, and for any other directive that may take more or fewer arguments than it seems to.
pub(super) fn takes_arguments_in_order(pieces: &[Piece]) -> bool {
    directives(pieces).all(|it| it.is_float() || b"diuxXocsCSpaAm".contains(&it.conversion))
}

/// The result is the length of the text, unless the call fails.
fn print_counted<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    pieces: &[Piece],
) -> Flow<Reply> {
    let count = state.world.calls.iter().filter(|call| call.callee.ends_with("printf")).count() as u32;
    let name = format!("{} < 0", peek_answer(state, &site.label()).name);
    let label = Label { name, ..Label::outside("a failure to print").answer(count + 1) };
    let fails = vm.plain_variable(&label, 1, false, Provenance::Shape);
    if vm.decide(state, fails) {
        let result = outside(vm, state, site, Writes::Nothing)?;
        let result = vm.as_bits(state, result).ok_or(Halt::Impossible)?;
        let is_failure = vm.terms.equals(vm.width(int(vm)), result, u128::MAX);
        insist(vm, state, is_failure, result);
        return Ok(Reply::Value(vm.terms.number(vm.width(int(vm)), u128::MAX).into()));
    }
    let length = render(vm, state, site, pieces)?.len();
    let call = Call { result: CallResult::Ignored, ..site.call.clone() };
    outside(vm, state, &Site { call: &call, ..*site }, Writes::Nothing)?;
    Ok(Reply::Number(Bits::Known(length as u64), SIZE))
}

/// Makes a fresh answer -1, in every input in hand.
fn insist(vm: &mut Machine, state: &mut State, is_failure: Bits, answer: Bits) {
    let (Bits::Term(holds), Bits::Term(answer)) = (is_failure, answer) else { return };
    for var in vm.terms.variables(answer).to_vec() {
        state.model.set(var, u128::MAX);
        state.seeds.iter().for_each(|seed| vm.inputs.seed_model_mut(*seed).set(var, u128::MAX));
    }
    state.constraints.push(&mut vm.terms, holds);
}

/// Checks a string that is printed. An input is terminated by assumption, and needs no scan.
fn check_printed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, text: Value, limit: Option<Bits>) -> Flow {
    if limit == Some(Bits::Known(0)) {
        return Ok(());
    }
    let Pointer { object, offset } = vm.live_object(state, text)?;
    let is_own = |cell: &Cell| !matches!(cell.content, Content::Initial { .. });
    let is_made_here = matches!((object, offset), (ObjectId::Made(_), Bits::Known(_)))
        && state.memory.get(object).is_some_and(|block| block.written.all().iter().all(is_own));
    if is_made_here { self::text(vm, state, text, limit).map(drop) } else { Ok(()) }
}

fn holds_bytes(vm: &Machine, state: &State, object: ObjectId) -> bool {
    let element = state.memory.get(object).and_then(|block| block.element);
    element.is_none_or(|ty| is_char_array(vm, ty) || vm.program.types(ty).size(ty.id) == Some(1))
}

fn runs<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, pieces: &[Piece]) -> Flow<Vec<Run>> {
    let mut runs = vec![];
    for piece in pieces {
        let directive = match piece {
            Piece::Byte(byte) => {
                runs.push(Run::Byte(Bits::Known((*byte).into())));
                continue;
            }
            Piece::Directive(directive) => directive,
        };
        // `%m` has no argument.
        let argument = site.arguments.get(directive.argument).filter(|_| directive.conversion != b'm');
        let (value, ty) = argument.copied().unwrap_or((Value::ZERO, site.signature));
        let conversion = if directive.conversion == b'i' { b'd' } else { directive.conversion };
        let is_long = b"duxXo".contains(&conversion) && !matches!(directive.size[..], [] | [b'h', ..]);
        let size = if is_long { vec![b'l'] } else { directive.size.clone() };
        let directive = Directive { conversion, size, argument: 0, ..directive.clone() };
        let is_byte = conversion == b'c' && directive.width == 0 && directive.size.is_empty();
        let field = Field { directive, call: site.call.clone(), value, ty };
        let known = match value {
            _ if field.is_text() => constant_text(vm, state, value, field.limit()).map(|it| field.padded(it)),
            Value::Bits(bits) => match vm.simplify(state, bits) {
                Bits::Term(_) if is_byte => {
                    let width = vm.width(vm.program.types(ty).scalar(ty.id).unwrap_or(BYTE));
                    runs.push(Run::Byte(vm.terms.cast(bits, width, 8, false)));
                    continue;
                }
                bits => bits.constant(&vm.terms).and_then(|_| render_field(vm, state, &field, bits)),
            },
            _ => None,
        };
        match known {
            Some(text) => runs.extend(text.into_iter().map(|byte| Run::Byte(Bits::Known(byte.into())))),
            None => runs.push(Run::Field(field.into())),
        }
    }
    Ok(runs)
}

/// A string that no input decides. It reads none to find that out.
pub(crate) fn constant_text<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    text: Value,
    limit: Option<usize>,
) -> Option<Vec<u8>> {
    let Value::Pointer(Pointer { object, offset }) = vm.resolve(state, text) else { return None };
    let Bits::Known(start) = vm.simplify(state, offset) else { return None };
    let mut bytes = vec![];
    for at in (start as i64..).take(limit.unwrap_or(usize::MAX)) {
        let cell = vm.snapshot(state, object, at, 1)[0];
        let is_input = matches!(cell.content, Content::Initial { object, .. } if vm.inputs.is_input(object));
        if is_input || bytes.len() > 1 << 16 {
            return None;
        }
        match vm.assemble(state, &[cell], BYTE) {
            Value::ZERO => break,
            Value::Bits(Bits::Known(byte)) => bytes.push(byte as u8),
            _ => return None,
        }
    }
    Some(bytes)
}

/// The stream at an argument, or else `stdout`.
fn stream_at(vm: &Machine, site: &Site, position: Option<usize>) -> Stream {
    match position.and_then(|at| Some((site.arguments.get(at)?.0, argument_type(vm, site, at)))) {
        None => Stream::Standard("stdout".into()),
        Some((Value::Pointer(to), _)) if vm.is_standard_stream(to.object) => {
            Stream::Standard(vm.inputs.object(to.object).map(|it| it.name.clone()).unwrap_or_default())
        }
        Some((value, ty)) => Stream::Other(value, ty),
    }
}

/// Adds what the call that has just been made sends.
fn note_printed(state: &mut State, printed: Option<Printed>) {
    if printed.is_some()
        && let Some(call) = state.world_mut().calls.last_mut()
        && let Some(visit) = &mut Rc::make_mut(call).visit
    {
        visit.printed = printed;
    }
}
