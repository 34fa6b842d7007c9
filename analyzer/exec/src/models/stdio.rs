//! `stdio.h`. Input is symbolic, within what each function can return.

use pathlens_ir::{CallResult, CompareOp, Scalar};
use pathlens_solver::{BinaryOp, mask};

use super::destination::room_for_text;
use super::format::formatted;
use super::memory::{clamp_size, settle_size};
use super::output::{print, write_out};
use super::outside::{Writes, outside};
use super::scan::is_none_of;
use super::sizes::check_sizes;
use super::sscanf::{check_targets, first_target, scan_string};
use super::strings::{duplicate, write_truncated};
use super::{Reply, SIZE, Site, argument_type, notify, returns, size_argument};
use crate::inputs::Provenance;
use crate::machine::{Flow, Machine};
use crate::memory::access::Intent;
use crate::memory::address::is_nonnull;
use crate::memory::outside::answers::peek_answer;
use crate::state::{State, is_within_reach};
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, POINTER, Pointer, Value};

pub(super) fn model_stdio<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    match site.name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_") {
        "sprintf" | "vsprintf" | "asprintf" | "vasprintf" | "snprintf" | "vsnprintf" => {
            print_to_buffer(vm, state, site)
        }
        "printf" | "fprintf" | "dprintf" | "puts" | "fputs" | "putchar" | "putc" | "fputc" => {
            print(vm, state, site)
        }
        "fwrite" | "write" | "send" if site.arguments.len() >= 3 => write_out(vm, state, site),
        "fflush" => answer_within(vm, state, site, Writes::Nothing, -1, Bits::Known(0)),
        "perror" | "vprintf" | "vfprintf" => notify(vm, state, site),
        "getchar" | "getc" | "fgetc" | "getc_unlocked" | "getchar_unlocked" => {
            answer_within(vm, state, site, Writes::Nothing, -1, Bits::Known(255))
        }
        "rand" | "random" => answer_within(vm, state, site, Writes::Nothing, 0, Bits::Known(i32::MAX as u64)),
        "sscanf" => match scan_string(vm, state, site)? {
            Reply::Pass => {
                mark_inexact(vm, state, site);
                scan_stream(vm, state, site)
            }
            reply => Ok(reply),
        },
        "scanf" | "fscanf" => scan_stream(vm, state, site),
        "strerror" => {
            let message = outside(vm, state, site, Writes::Nothing)?;
            if let Value::Pointer(message) = message {
                let is_set = is_nonnull(vm, state, message.object);
                vm.assume(state, is_set)?;
            }
            Ok(Reply::Value(message))
        }
        "fread" => {
            let (size, count) = (size_argument(vm, state, site, 1)?, size_argument(vm, state, site, 2)?);
            let bytes = vm.terms.on_offsets(BinaryOp::Mul, size, count);
            let writes = buffer_for_input(vm, state, site, 0, bytes)?;
            answer_within(vm, state, site, writes, 0, count)
        }
        "read" | "recv" if site.arguments.len() >= 3 && argument_type(vm, site, 1) == Scalar::Pointer => {
            let bytes = size_argument(vm, state, site, 2)?;
            let writes = buffer_for_input(vm, state, site, 1, bytes)?;
            answer_within(vm, state, site, writes, -1, bytes)
        }
        "readlink" | "pread" | "pread64" | "recvfrom" | "epoll_wait" | "epoll_pwait" => {
            fill_up_to(vm, state, site, 2)
        }
        "readlinkat" => fill_up_to(vm, state, site, 3),
        "readv" => match room_in_vectors(vm, state, site) {
            Some(room) => answer_within(vm, state, site, Writes::Anything, -1, room),
            None => Ok(Reply::Pass),
        },
        "fgets" => read_line(vm, state, site),
        _ => Ok(Reply::Pass),
    }
}

/// A call that fails, or returns at most the count that this argument gives.
fn fill_up_to<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, count: usize) -> Flow<Reply> {
    if argument_type(vm, site, count) == Scalar::Pointer {
        return Ok(Reply::Pass);
    }
    let most = size_argument(vm, state, site, count)?;
    check_sizes(vm, state, site)?;
    answer_within(vm, state, site, Writes::Anything, -1, most)
}

/// The sum of the lengths in an array of `struct iovec` that the path has filled.
fn room_in_vectors<'p>(vm: &mut Machine<'p>, state: &State<'p>, site: &Site) -> Option<Bits> {
    let (
        Ok(Value::Pointer(Pointer { object, offset: Bits::Known(start) })),
        Ok(Value::Bits(Bits::Known(count))),
    ) = (site.value(1), site.value(2))
    else {
        return None;
    };
    let (cells, word) = (&state.memory.get(object)?.written, vm.size_of(Scalar::Pointer));
    is_within_reach(start as i64).then_some(())?;
    (0..count).try_fold(Bits::Known(0), |sum, index| {
        let Value::Bits(length) = cells.exact(start as i64 + ((2 * index + 1) * word) as i64, word)? else {
            return None;
        };
        let length = vm.terms.cast(length, vm.pointer_width, OFFSET_BITS, false);
        Some(vm.terms.on_offsets(BinaryOp::Add, sum, length))
    })
}

fn scan_stream<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    check_targets(vm, state, site)?;
    let conversions = site.arguments.len().saturating_sub(first_target(site));
    answer_within(vm, state, site, Writes::Anything, -1, Bits::Known(conversions as u64))
}

fn print_to_buffer<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let size = site.name.ends_with("snprintf").then(|| size_argument(vm, state, site, 1)).transpose()?;
    let (to, format) = (site.value(0)?, 1 + usize::from(size.is_some()));
    let allocates = site.name.ends_with("asprintf");
    let room = room_for_text(vm, state, to).filter(|_| !allocates);
    let Some(text) = formatted(vm, state, site, format, room)? else {
        return print_unknown(vm, state, site, size);
    };
    let length = Bits::Known(text.len() as u64);
    if !allocates {
        return write_truncated(vm, state, to, text, size).map(|()| Reply::Number(length, SIZE));
    }
    vm.locate(state, to, vm.size_of(POINTER.ty), Intent::Write)?;
    let object = duplicate(vm, state, site.name, text)?;
    vm.store(state, to, Pointer::to(object).into(), POINTER)?;
    let fails = vm.is_null(state, object);
    Ok(Reply::Number(vm.terms.choose(fails, OFFSET_BITS, Bits::offset(-1), length), SIZE))
}

/// Stands in for a format that has no model: the text is an input, terminated within its buffer.
fn print_unknown<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    size: Option<Bits>,
) -> Flow<Reply> {
    mark_inexact(vm, state, site);
    let (to, longest) = (site.value(0)?, Bits::Known(i32::MAX as u64));
    if site.name.ends_with("asprintf") {
        return answer_within(vm, state, site, Writes::Anything, -1, longest);
    }
    if is_none_of(vm, state, size) {
        return answer_within(vm, state, site, Writes::Nothing, 0, longest);
    }
    let (object, start) = vm.locate(state, to, 1, Intent::Write)?;
    let stated = if let Some(Bits::Known(size)) = size { i64::try_from(size).ok() } else { None };
    let room = stated.into_iter().chain(room_for_text(vm, state, to)).min().unwrap_or(1);
    let length = (room - 1).clamp(0, vm.budget.input_size.into());
    let reply =
        answer_within(vm, state, site, Writes::Only { argument: 0, size: length as u64 }, 0, longest)?;
    vm.write(state, object, start + length, BYTE, Value::ZERO);
    Ok(reply)
}

/// Notes that the answers of a call are inputs, though its arguments decide them.
fn mark_inexact<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) {
    let name = site.name.trim_start_matches("__isoc99_");
    vm.record_cut(state, crate::CutReason::Sampled(name.into()));
    state.note_caveat(format!("the format of `{name}` has no model"));
}

/// Checks a buffer that input is read into.
fn buffer_for_input<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    argument: usize,
    size: Bits,
) -> Flow<Writes> {
    if is_none_of(vm, state, Some(size)) {
        return Ok(Writes::Nothing);
    }
    let size = clamp_size(vm, state, size);
    vm.reach(state, site.value(argument)?, size, Intent::Write)?;
    let size = settle_size(vm, state, size, &[])?;
    Ok(Writes::Only { argument, size })
}

/// A call to the outside whose result lies between two numbers.
pub(super) fn answer_within<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    writes: Writes,
    low: i64,
    high: Bits,
) -> Flow<Reply> {
    let result = outside(vm, state, site, writes)?;
    let returns = returns(vm, site);
    if let (Value::Bits(answer), Some(ty @ Scalar::Int { bits, .. })) =
        (result, vm.program.types(returns).scalar(returns.id))
    {
        let low = vm.terms.number(bits, if ty.is_signed() { low as u128 } else { 0 });
        let largest = Bits::Known((mask(bits) >> u32::from(ty.is_signed())) as u64);
        let fits = vm.terms.on_offsets(BinaryOp::ULe, high, largest);
        let high = vm.terms.choose(fits, OFFSET_BITS, high, largest);
        let high = vm.terms.cast(high, OFFSET_BITS, bits, false);
        let is_inside = vm.is_within(ty, answer, low, (CompareOp::Le, high));
        vm.assume(state, is_inside)?;
    }
    Ok(Reply::Value(result))
}

/// The result is the buffer or null, and a line is cut to the input size.
fn read_line<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let (buffer, size) = (site.value(0)?, size_argument(vm, state, site, 1)?);
    let Writes::Only { size, .. } = buffer_for_input(vm, state, site, 0, size)? else {
        return Ok(Reply::Value(Value::ZERO));
    };
    let (object, start) = vm.locate(state, buffer, size, Intent::Write)?;
    let label = peek_answer(state, &site.label()).then(crate::Route::IsNull, " == NULL");
    let is_at_end = vm.plain_variable(&label, 1, false, Provenance::Shape);
    let is_at_end = site.call.result != CallResult::Ignored && vm.decide(state, is_at_end);
    let length = if vm.is_replay() { size - 1 } else { (size - 1).min(vm.budget.input_size.into()) };
    let call = pathlens_ir::Call { result: CallResult::Ignored, ..site.call.clone() };
    let writes = if is_at_end { Writes::Nothing } else { Writes::Only { argument: 0, size: length } };
    outside(vm, state, &Site { call: &call, ..*site }, writes)?;
    if is_at_end {
        return Ok(Reply::Value(Value::ZERO));
    }
    if length < size - 1 {
        vm.record_cut(state, crate::CutReason::InputSize);
    }
    vm.write(state, object, start + length as i64, BYTE, Value::ZERO);
    Ok(Reply::Value(buffer))
}
