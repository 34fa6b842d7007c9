//! The `str` functions of `string.h`.

use pathlens_solver::BinaryOp;

use super::allocation::allocate;
use super::ctype::change_case;
use super::destination::{reach_text, room_for_text};
use super::long_strings::try_long_lengths;
use super::memory::{forbid_overlap, settle_size};
use super::open_results::open_result;
use super::scan::{Text, cursor, is_below, is_none_of, scan, scan_byte, settled_text, text, write_bytes};
use super::tokens::{next_field, next_token};
use super::{Reply, SIZE, Site, argument, int, pointer_if, size_argument};
use crate::CutReason;
use crate::machine::{Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::state::State;
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value, plain_access};

/// How two runs of bytes are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Bytes,
    Text,
    TextInAnyCase,
}

pub(super) fn model_strings<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let limit = match site.name {
        "strnlen" | "strndup" => Some(size_argument(vm, state, site, 1)?),
        "strncmp" | "strncasecmp" | "strncpy" | "strncat" => Some(size_argument(vm, state, site, 2)?),
        _ => None,
    };
    if site.name == "strlen" {
        try_long_lengths(vm, state, site.value(0)?, None)?;
    }
    match site.name {
        "strlen" | "strnlen" => Ok(Reply::Number(text(vm, state, site.value(0)?, limit)?.length, SIZE)),
        "strcmp" | "strncmp" | "strcoll" => compare_bytes(vm, state, site, limit, Comparison::Text),
        "strcasecmp" | "strncasecmp" => compare_bytes(vm, state, site, limit, Comparison::TextInAnyCase),
        "strcpy" | "stpcpy" | "strcat" | "strncat" => copy_string(vm, state, site, limit),
        "strncpy" => copy_padded(vm, state, site),
        "strdup" | "strndup" => {
            let bytes = settled_text(vm, state, site.value(0)?, limit)?;
            Ok(Reply::Value(Pointer::to(duplicate(vm, state, site.name, bytes)?).into()))
        }
        "strlcpy" | "strlcat" => copy_truncated(vm, state, site),
        "wcslen" => wide_length(vm, state, site),
        "strchr" | "strrchr" | "strchrnul" | "index" | "rindex" => find_character(vm, state, site),
        "strspn" | "strcspn" | "strpbrk" => {
            let (span, stop) = span_of(vm, state, site.value(0)?, site.value(1)?, site.name == "strspn")?;
            if site.name != "strpbrk" {
                return Ok(Reply::Number(span, SIZE));
            }
            let is_found = vm.terms.is_nonzero(8, stop);
            pointer_if(vm, state, is_found, site.value(0)?, span)
        }
        "strstr" | "strcasestr" => find_string(vm, state, site),
        "strtok" | "strtok_r" => next_token(vm, state, site),
        "strsep" => next_field(vm, state, site),
        _ => Ok(Reply::Pass),
    }
}

/// A new block that holds a text and its terminator.
pub(super) fn duplicate<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    function: &str,
    text: Vec<Bits>,
) -> Flow<ObjectId> {
    let object = allocate(vm, state, function, Bits::Known(text.len() as u64 + 1))?;
    for (index, byte) in (0..).zip(text.into_iter().chain([Bits::Known(0)])) {
        vm.write(state, object, index, BYTE, byte.into());
    }
    Ok(object)
}

/// The difference of the first bytes that differ, as glibc gives it.
pub(super) fn compare_bytes<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    limit: Option<Bits>,
    how: Comparison,
) -> Flow<Reply> {
    let int = int(vm);
    if is_none_of(vm, state, limit) {
        return Ok(Reply::Number(Bits::Known(0), int));
    }
    let is_text = how != Comparison::Bytes;
    let mut cursors =
        [cursor(vm, state, site.value(0)?, is_text)?, cursor(vm, state, site.value(1)?, is_text)?];
    // A constant on one side, or a constant count, bounds the scan better than the budget does.
    let allowance = match limit {
        Some(Bits::Known(count @ ..=1024)) if !is_text => count as i64,
        _ => cursors[0].allowance.max(cursors[1].allowance),
    };
    cursors.iter_mut().for_each(|cursor| cursor.allowance = allowance);
    let (width, mut is_reached, mut steps) = (vm.width(int), Bits::TRUE, vec![]);
    for index in 0.. {
        let is_wanted = is_below(vm, index, limit);
        is_reached = vm.terms.both(is_reached, is_wanted);
        is_reached = cursors[0].followed(vm, state, index, is_reached);
        let Some(mut left) = scan_byte(vm, state, cursors[0], index, is_reached)? else { break };
        let Some(mut right) = scan_byte(vm, state, cursors[1], index, is_reached)? else { break };
        if how == Comparison::TextInAnyCase {
            (left, right) = (change_case(vm, 8, left, false), change_case(vm, 8, right, false));
        }
        let mut goes_on = vm.terms.apply(BinaryOp::Eq, 8, left, right);
        if is_text {
            let is_more = vm.terms.is_nonzero(8, if matches!(left, Bits::Known(_)) { left } else { right });
            goes_on = vm.terms.both(goes_on, is_more);
        }
        let [is_wanted, goes_on] = [is_wanted, goes_on].map(|it| cursors[0].followed(vm, state, index, it));
        is_reached = vm.terms.both(is_reached, goes_on);
        let (left, right) = (vm.terms.cast(left, 8, width, false), vm.terms.cast(right, 8, width, false));
        steps.push((is_wanted, goes_on, vm.terms.apply(BinaryOp::Sub, width, left, right)));
    }
    let result = steps.into_iter().rev().fold(Bits::Known(0), |later, (is_wanted, goes_on, difference)| {
        let result = vm.terms.choose(goes_on, width, later, difference);
        vm.terms.choose(is_wanted, width, result, Bits::Known(0))
    });
    let other = vm.terms.apply(BinaryOp::Add, width, result, result);
    Ok(Reply::Number(open_result(vm, state, site.call.result, result, other)?, int))
}

fn copy_string<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    limit: Option<Bits>,
) -> Flow<Reply> {
    let mut to = site.value(0)?;
    let room = room_for_text(vm, state, to);
    try_long_lengths(vm, state, site.value(1)?, room)?;
    if site.name.ends_with("cat") {
        let length = text(vm, state, to, None)?.length;
        to = vm.offset(state, to, (length, SIZE), 1)?;
    }
    let Text { mut bytes, length } = text(vm, state, site.value(1)?, limit)?;
    // Checking before the fork on the length finds an overflow whichever length comes first.
    let size = vm.terms.on_offsets(BinaryOp::Add, length, Bits::Known(1));
    reach_text(vm, state, to, size)?;
    bytes.truncate(vm.settle(state, length)? as usize);
    bytes.push(Bits::Known(0));
    let size = bytes.len() as u64;
    let read = size - u64::from(limit == Some(Bits::Known(size - 1)));
    if read != 0 {
        forbid_overlap(vm, state, (to, Bits::Known(size)), (site.value(1)?, Bits::Known(read)))?;
    }
    write_text(vm, state, to, &bytes)?;
    let end = Bits::Known(if site.name == "stpcpy" { size - 1 } else { 0 });
    vm.offset(state, site.value(0)?, (end, SIZE), 1).map(Reply::Value)
}

fn copy_padded<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let (to, count) = (site.value(0)?, size_argument(vm, state, site, 2)?);
    let count = settle_size(vm, state, count, &[(to, Intent::Write)])?;
    if count > 0 {
        reach_text(vm, state, to, Bits::Known(count))?;
        let Text { bytes, length } = text(vm, state, site.value(1)?, Some(Bits::Known(count)))?;
        let read = vm.terms.on_offsets(BinaryOp::Add, length, Bits::Known(1));
        let is_whole = vm.terms.on_offsets(BinaryOp::ULt, length, Bits::Known(count));
        let read = vm.terms.choose(is_whole, OFFSET_BITS, read, length);
        forbid_overlap(vm, state, (to, Bits::Known(count)), (site.value(1)?, read))?;
        let copied = (0..).zip(bytes).map(|(index, byte)| {
            let is_text = is_below(vm, index, Some(length));
            vm.terms.choose(is_text, 8, byte, Bits::Known(0))
        });
        let copied: Vec<_> = copied.collect();
        vm.locate(state, to, count, Intent::Write)?;
        vm.fill_bytes(state, to, Bits::Known(0), count)?;
        write_bytes(vm, state, to, &copied)?;
    }
    Ok(Reply::Value(to))
}

/// `strlcpy` and `strlcat`, which give the length that they tried to make.
fn copy_truncated<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let size = size_argument(vm, state, site, 2)?;
    let kept = match site.name {
        "strlcat" => settled_text(vm, state, site.value(0)?, Some(size))?.len() as i64,
        _ => 0,
    };
    let room = room_for_text(vm, state, site.value(0)?);
    try_long_lengths(vm, state, site.value(1)?, room)?;
    let bytes = settled_text(vm, state, site.value(1)?, None)?;
    let length = Bits::offset(kept + bytes.len() as i64);
    let has_room = is_below(vm, kept, Some(size));
    if vm.decide(state, has_room) {
        let to = vm.offset(state, site.value(0)?, (Bits::offset(kept), SIZE), 1)?;
        let left = vm.terms.on_offsets(BinaryOp::Sub, size, Bits::offset(kept));
        write_truncated(vm, state, to, bytes, Some(left))?;
    }
    Ok(Reply::Number(length, SIZE))
}

/// Writes as much of a text as leaves room for its terminator in `size` bytes.
pub(super) fn write_truncated<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    to: Value,
    mut text: Vec<Bits>,
    size: Option<Bits>,
) -> Flow {
    if is_none_of(vm, state, size) {
        return Ok(());
    }
    let fits = is_below(vm, text.len() as i64, size);
    if let (false, Some(size)) = (vm.decide(state, fits), size) {
        text.truncate(vm.settle(state, size)? as usize - 1);
    }
    text.push(Bits::Known(0));
    write_text(vm, state, to, &text)
}

pub(super) fn write_text<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value, bytes: &[Bits]) -> Flow {
    reach_text(vm, state, to, Bits::Known(bytes.len() as u64))?;
    write_bytes(vm, state, to, bytes)
}

fn wide_length<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let (text, pointer) = (site.value(0)?, site.arguments[0].1);
    let types = vm.program.types(pointer);
    let Some(ty) = types.pointee(pointer.id).and_then(|id| types.scalar(id)) else { return Ok(Reply::Pass) };
    let (mut length, mut decided) = (0, 0);
    while decided <= vm.budget.input_size || vm.is_replay() {
        let at = vm.offset(state, text, (Bits::Known(length), SIZE), vm.size_of(ty) as i64)?;
        let character = vm.load(state, at, plain_access(ty))?;
        let character = vm.as_bits(state, character).ok_or(Halt::Impossible)?;
        let is_end = vm.terms.equals(vm.width(ty), character, 0);
        if vm.decide(state, is_end) {
            return Ok(Reply::Number(Bits::Known(length), SIZE));
        }
        length += 1;
        decided += u32::from(is_end != Bits::FALSE);
    }
    Err(Halt::Cut(CutReason::InputSize))
}

fn find_character<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let wanted = argument(vm, state, site, 1, BYTE)?;
    let is_last = site.name.starts_with("strr") || site.name == "rindex";
    let cursor = cursor(vm, state, site.value(0)?, true)?;
    let text = scan(vm, state, cursor, None, |vm, byte| {
        let is_wanted = if is_last { Bits::FALSE } else { vm.terms.apply(BinaryOp::Eq, 8, byte, wanted) };
        let is_end = vm.terms.equals(8, byte, 0);
        vm.terms.either(is_wanted, is_end)
    })?;
    let (mut is_found, mut position) = (Bits::Known((site.name == "strchrnul").into()), text.length);
    for (index, byte) in (0..).zip(&text.bytes) {
        let is_read = vm.terms.on_offsets(BinaryOp::ULe, Bits::Known(index), text.length);
        let is_wanted = vm.terms.apply(BinaryOp::Eq, 8, *byte, wanted);
        let is_here = vm.terms.both(is_read, is_wanted);
        is_found = vm.terms.either(is_found, is_here);
        if is_last {
            position = vm.terms.choose(is_here, OFFSET_BITS, Bits::Known(index), position);
        }
    }
    pointer_if(vm, state, is_found, site.value(0)?, position)
}

/// How many bytes of a string are in a set, or are not; and the byte after those.
pub(super) fn span_of<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    text: Value,
    set: Value,
    inside: bool,
) -> Flow<(Bits, Bits)> {
    let set = self::text(vm, state, set, None)?;
    let cursor = cursor(vm, state, text, true)?;
    let span = scan(vm, state, cursor, None, |vm, byte| {
        let is_member = (0..).zip(&set.bytes).fold(Bits::FALSE, |any, (index, member)| {
            let (is_in_set, is_equal) =
                (is_below(vm, index, Some(set.length)), vm.terms.apply(BinaryOp::Eq, 8, byte, *member));
            let is_this = vm.terms.both(is_in_set, is_equal);
            vm.terms.either(any, is_this)
        });
        let stops = if inside { vm.terms.negate(is_member) } else { is_member };
        let is_end = vm.terms.equals(8, byte, 0);
        vm.terms.either(stops, is_end)
    })?;
    let stop = (0..).zip(&span.bytes).fold(Bits::Known(0), |other, (index, byte)| {
        let is_here = vm.terms.equals(OFFSET_BITS, span.length, index);
        vm.terms.choose(is_here, 8, *byte, other)
    });
    Ok((span.length, stop))
}

fn find_string<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let needle = settled_text(vm, state, site.value(1)?, None)?;
    let haystack = text(vm, state, site.value(0)?, None)?;
    let (mut is_found, mut position) = (Bits::Known(needle.is_empty().into()), Bits::Known(0));
    let windows = haystack.bytes.windows(needle.len().max(1));
    for (index, window) in windows.enumerate().rev().filter(|_| !needle.is_empty()) {
        let mut is_here = is_below(vm, index as i64, Some(haystack.length));
        for (byte, wanted) in window.iter().zip(&needle) {
            let [byte, wanted] = [*byte, *wanted]
                .map(|byte| if site.name == "strstr" { byte } else { change_case(vm, 8, byte, false) });
            let is_equal = vm.terms.apply(BinaryOp::Eq, 8, byte, wanted);
            is_here = vm.terms.both(is_here, is_equal);
        }
        is_found = vm.terms.either(is_found, is_here);
        position = vm.terms.choose(is_here, OFFSET_BITS, Bits::Known(index as u64), position);
    }
    pointer_if(vm, state, is_found, site.value(0)?, position)
}
