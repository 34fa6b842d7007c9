//! Reading bytes one after another with no fork, when inputs decide how far.

use pathlens_solver::BinaryOp;

use super::ctype::is_in;
use crate::faults::Check;
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::state::{Extent, State};
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{CutReason, FaultKind};

/// How many bytes that inputs decide on are read from the function's own objects.
const LONGEST_SCAN: i64 = 256;
const LONGEST_KNOWN_SCAN: i64 = 1 << 20;

/// Where a scan starts.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub object: ObjectId,
    start: i64,
    /// Whether the scan stops at a terminator, and so stays inside a string that is an input.
    is_text: bool,
    /// How many bytes of an input may be read.
    pub allowance: i64,
}

impl Cursor {
    /// A replay reads on past the allowance, as far as its input goes.
    pub(super) fn followed<'p>(
        self,
        vm: &mut Machine<'p>,
        state: &mut State<'p>,
        index: i64,
        truth: Bits,
    ) -> Bits {
        if index >= self.allowance { vm.follow(state, truth) } else { truth }
    }

    pub(super) fn advanced(self, by: i64) -> Self {
        Self { start: self.start + by, allowance: (self.allowance - by).max(1), ..self }
    }
}

/// A string whose length inputs may decide.
pub(super) struct Text {
    /// Those past the length mean nothing.
    pub bytes: Vec<Bits>,
    pub length: Bits,
}

pub(super) fn cursor<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    address: Value,
    is_text: bool,
) -> Flow<Cursor> {
    let (object, start) = vm.locate(state, address, is_text.into(), Intent::Read)?;
    let allowance =
        if vm.inputs.is_input(object) { i64::from(vm.budget.input_size) + 1 } else { LONGEST_SCAN };
    Ok(Cursor { object, start, is_text, allowance })
}

/// The byte at `index`, which the scan reads if `is_reached`. `None` once no input that is left gets there.
pub(super) fn scan_byte<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    cursor: Cursor,
    index: i64,
    is_reached: Bits,
) -> Flow<Option<Bits>> {
    let is_reached = vm.simplify(state, is_reached);
    let is_over = vm.terms.negate(is_reached);
    if is_reached == Bits::FALSE {
        return Ok(None);
    }
    vm.steps += 1;
    if index > LONGEST_SCAN
        && let Some(reason) = vm.interruption()
    {
        return Err(Halt::Cut(reason));
    }
    let at = Pointer { object: cursor.object, offset: Bits::offset(cursor.start + index) };
    let total = match state.memory.get(cursor.object).map(|block| block.extent) {
        Some(Extent::Sized(total)) => Some(total),
        Some(Extent::Counted { total, or_terminated }) if !(or_terminated && cursor.is_text) => Some(total),
        _ => None,
    };
    if let Some(total) = total {
        let is_inside = vm.terms.on_offsets(BinaryOp::SLt, at.offset, total);
        let holds = vm.terms.either(is_over, is_inside);
        let detail = Detail::Outside { at, size: Bits::Known(1), total };
        vm.require(state, Check::new(FaultKind::OutOfBounds, holds, detail))?;
        if is_inside == Bits::FALSE {
            return Ok(None);
        }
    }
    let limit = if is_reached == Bits::TRUE { LONGEST_KNOWN_SCAN } else { cursor.allowance };
    if index >= limit && !is_known_to_go_on(vm, state, cursor, index) {
        if is_reached == Bits::TRUE {
            return Err(Halt::unsupported("a library function that reads more than 1 MB"));
        }
        return vm.confine(state, is_over, CutReason::InputSize).map(|()| None);
    }
    let is_string = state.memory.get(cursor.object).is_some_and(|block| block.extent == Extent::Terminated);
    if is_string && !cursor.is_text {
        let is_inside = vm.is_inside_string(state, at, Bits::Known(1))?;
        let holds = vm.terms.either(is_over, is_inside);
        vm.require(state, Check::new(FaultKind::OutOfBounds, holds, Detail::PastTerminator(at)))?;
    }
    let byte = vm.read(state, cursor.object, cursor.start + index, BYTE);
    if let Some(byte) = vm.as_bits(state, byte) {
        return Ok(Some(vm.simplify(state, byte)));
    }
    vm.require(state, Check::new(FaultKind::UninitializedRead, is_over, Detail::Own(None))).map(|()| None)
}

/// Whether the path has already shown an input string to be this long.
fn is_known_to_go_on<'p>(vm: &mut Machine<'p>, state: &State<'p>, cursor: Cursor, index: i64) -> bool {
    let block = state.memory.get(cursor.object).filter(|block| block.extent == Extent::Terminated);
    let last = block.and_then(|block| block.initial.exact(cursor.start + index - 1, 1));
    let Some(Value::Bits(last)) = last else { return false };
    let goes_on = vm.terms.is_nonzero(8, last);
    vm.simplify(state, goes_on) == Bits::TRUE
}

/// Reads until `stops` holds of a byte, or for `limit` bytes. Gives the bytes, and how many came before the stop.
pub(super) fn scan<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    cursor: Cursor,
    limit: Option<Bits>,
    mut stops: impl FnMut(&mut Machine<'p>, Bits) -> Bits,
) -> Flow<Text> {
    let (mut bytes, mut ends, mut is_reached) = (vec![], vec![], Bits::TRUE);
    loop {
        let index = bytes.len() as i64;
        let is_wanted = is_below(vm, index, limit);
        is_reached = vm.terms.both(is_reached, is_wanted);
        is_reached = cursor.followed(vm, state, index, is_reached);
        let Some(byte) = scan_byte(vm, state, cursor, index, is_reached)? else { break };
        let stops_here = stops(vm, byte);
        let stops_here = vm.simplify(state, stops_here);
        let stops_here = cursor.followed(vm, state, index, stops_here);
        let is_wanted = cursor.followed(vm, state, index, is_wanted);
        let goes_on = vm.terms.negate(stops_here);
        is_reached = vm.terms.both(is_reached, goes_on);
        bytes.push(byte);
        ends.push(vm.terms.both(goes_on, is_wanted));
    }
    let mut length = Bits::Known(bytes.len() as u64);
    for (index, goes_on) in ends.into_iter().enumerate().rev() {
        length = vm.terms.choose(goes_on, OFFSET_BITS, length, Bits::Known(index as u64));
    }
    Ok(Text { bytes, length })
}

/// The string at an address, or its first `limit` bytes.
pub(super) fn text<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    address: Value,
    limit: Option<Bits>,
) -> Flow<Text> {
    if is_none_of(vm, state, limit) {
        return Ok(Text { bytes: vec![], length: Bits::Known(0) });
    }
    let cursor = cursor(vm, state, address, true)?;
    scan(vm, state, cursor, limit, |vm, byte| vm.terms.equals(8, byte, 0))
}

/// A string's bytes, forking until their number is known.
pub(super) fn settled_text<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    address: Value,
    limit: Option<Bits>,
) -> Flow<Vec<Bits>> {
    let Text { mut bytes, length } = text(vm, state, address, limit)?;
    bytes.truncate(vm.settle(state, length)? as usize);
    Ok(bytes)
}

/// A string that no input decides, such as a format.
pub(super) fn known_text<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    address: Value,
) -> Flow<Option<Vec<u8>>> {
    let cursor = cursor(vm, state, address, true)?;
    let mut text = vec![];
    loop {
        match scan_byte(vm, state, cursor, text.len() as i64, Bits::TRUE)?.ok_or(Halt::Impossible)? {
            Bits::Known(0) => return Ok(Some(text)),
            Bits::Known(byte) => text.push(byte as u8),
            Bits::Term(_) => return Ok(None),
        }
    }
}

/// Forks on whether a byte is one of some characters.
pub(super) fn byte_is<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    cursor: Cursor,
    index: i64,
    ranges: &[(u8, u8)],
) -> Flow<bool> {
    let byte = scan_byte(vm, state, cursor, index, Bits::TRUE)?.ok_or(Halt::Impossible)?;
    let is_member = is_in(vm, 8, byte, ranges);
    Ok(vm.decide(state, is_member))
}

pub(super) fn is_below(vm: &mut Machine, index: i64, limit: Option<Bits>) -> Bits {
    limit.map_or(Bits::TRUE, |limit| vm.terms.on_offsets(BinaryOp::ULt, Bits::offset(index), limit))
}

/// Forks on whether a count is zero, in which case no pointer that goes with it is looked at.
pub(super) fn is_none_of<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, count: Option<Bits>) -> bool {
    let is_any = is_below(vm, 0, count);
    !vm.decide(state, is_any)
}

pub(super) fn write_bytes<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, to: Value, text: &[Bits]) -> Flow {
    let (object, start) = vm.locate(state, to, text.len() as u64, Intent::Write)?;
    for (index, byte) in text.iter().enumerate() {
        vm.write(state, object, start + index as i64, BYTE, (*byte).into());
    }
    Ok(())
}
