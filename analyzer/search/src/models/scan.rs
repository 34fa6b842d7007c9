//! Reading bytes one after another with no fork, when inputs decide how far.

use pathlens_solver::BinaryOp;

use super::BYTE;
use crate::faults::{Check, Detail};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Extent, Intent};
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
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

impl<'p> Machine<'p> {
    pub(super) fn cursor(&mut self, state: &mut State<'p>, address: Value, is_text: bool) -> Flow<Cursor> {
        let (object, start) = self.locate(state, address, is_text.into(), Intent::Read)?;
        let allowance =
            if self.inputs.is_input(object) { i64::from(self.budget.input_size) + 1 } else { LONGEST_SCAN };
        Ok(Cursor { object, start, is_text, allowance })
    }

    /// The byte at `index`, which the scan reads if `is_reached`. `None` once no input that is left gets there.
    pub(super) fn scan_byte(
        &mut self,
        state: &mut State<'p>,
        cursor: Cursor,
        index: i64,
        is_reached: Bits,
    ) -> Flow<Option<Bits>> {
        let is_reached = self.simplify(state, is_reached);
        let is_over = self.terms.negate(is_reached);
        if is_reached == Bits::FALSE {
            return Ok(None);
        }
        self.steps += 1;
        if index > LONGEST_SCAN
            && let Some(reason) = self.interruption()
        {
            return Err(Halt::Cut(reason));
        }
        let at = Pointer { object: cursor.object, offset: Bits::offset(cursor.start + index) };
        let total = match state.memory.get(cursor.object).map(|block| block.extent) {
            Some(Extent::Sized(total)) => Some(total),
            Some(Extent::Counted { total, or_terminated }) if !(or_terminated && cursor.is_text) => {
                Some(total)
            }
            _ => None,
        };
        if let Some(total) = total {
            let is_inside = self.terms.on_offsets(BinaryOp::SLt, at.offset, total);
            let holds = self.terms.either(is_over, is_inside);
            let detail = Detail::Outside { at, size: Bits::Known(1), total };
            self.require(state, Check::new(FaultKind::OutOfBounds, holds, detail))?;
            if is_inside == Bits::FALSE {
                return Ok(None);
            }
        }
        let limit = if is_reached == Bits::TRUE { LONGEST_KNOWN_SCAN } else { cursor.allowance };
        if index >= limit && !self.is_known_to_go_on(state, cursor, index) {
            if is_reached == Bits::TRUE {
                return Err(Halt::unsupported("a library function that reads more than 1 MB"));
            }
            return self.confine(state, is_over, CutReason::InputSize).map(|()| None);
        }
        let is_string =
            state.memory.get(cursor.object).is_some_and(|block| block.extent == Extent::Terminated);
        if is_string && !cursor.is_text {
            let is_inside = self.is_inside_string(state, at, Bits::Known(1))?;
            let holds = self.terms.either(is_over, is_inside);
            self.require(state, Check::new(FaultKind::OutOfBounds, holds, Detail::PastTerminator(at)))?;
        }
        let byte = self.read(state, cursor.object, cursor.start + index, BYTE);
        match self.as_bits(state, byte) {
            Some(byte) => Ok(Some(self.simplify(state, byte))),
            None => self
                .require(state, Check::new(FaultKind::UninitializedRead, is_over, Detail::Own(None)))
                .map(|()| None),
        }
    }

    /// Whether the path has already shown an input string to be this long.
    fn is_known_to_go_on(&mut self, state: &State<'p>, cursor: Cursor, index: i64) -> bool {
        let block = state.memory.get(cursor.object).filter(|block| block.extent == Extent::Terminated);
        let last = block.and_then(|block| block.initial.exact(cursor.start + index - 1, 1));
        let Some(Value::Bits(last)) = last else { return false };
        let goes_on = self.terms.is_nonzero(8, last);
        self.simplify(state, goes_on) == Bits::TRUE
    }

    /// Reads until `stops` holds of a byte, or for `limit` bytes. Gives the bytes, and how many came before the stop.
    pub(super) fn scan(
        &mut self,
        state: &mut State<'p>,
        cursor: Cursor,
        limit: Option<Bits>,
        mut stops: impl FnMut(&mut Self, Bits) -> Bits,
    ) -> Flow<Text> {
        let (mut bytes, mut ends, mut is_reached) = (vec![], vec![], Bits::TRUE);
        loop {
            let index = bytes.len() as i64;
            let is_wanted = self.is_below(index, limit);
            is_reached = self.terms.both(is_reached, is_wanted);
            let Some(byte) = self.scan_byte(state, cursor, index, is_reached)? else { break };
            let stops_here = stops(self, byte);
            let stops_here = self.simplify(state, stops_here);
            let goes_on = self.terms.negate(stops_here);
            is_reached = self.terms.both(is_reached, goes_on);
            bytes.push(byte);
            ends.push(self.terms.both(goes_on, is_wanted));
        }
        let mut length = Bits::Known(bytes.len() as u64);
        for (index, goes_on) in ends.into_iter().enumerate().rev() {
            length = self.terms.choose(goes_on, OFFSET_BITS, length, Bits::Known(index as u64));
        }
        Ok(Text { bytes, length })
    }

    /// The string at an address, or its first `limit` bytes.
    pub(super) fn text(&mut self, state: &mut State<'p>, address: Value, limit: Option<Bits>) -> Flow<Text> {
        if self.is_none_of(state, limit) {
            return Ok(Text { bytes: vec![], length: Bits::Known(0) });
        }
        let cursor = self.cursor(state, address, true)?;
        self.scan(state, cursor, limit, |machine, byte| machine.terms.equals(8, byte, 0))
    }

    /// A string's bytes, forking until their number is known.
    pub(super) fn settled_text(
        &mut self,
        state: &mut State<'p>,
        address: Value,
        limit: Option<Bits>,
    ) -> Flow<Vec<Bits>> {
        let Text { mut bytes, length } = self.text(state, address, limit)?;
        bytes.truncate(self.settle(state, length)? as usize);
        Ok(bytes)
    }

    /// A string that no input decides, such as a format.
    pub(super) fn known_text(&mut self, state: &mut State<'p>, address: Value) -> Flow<Option<Vec<u8>>> {
        let cursor = self.cursor(state, address, true)?;
        let mut text = vec![];
        loop {
            match self.scan_byte(state, cursor, text.len() as i64, Bits::TRUE)?.ok_or(Halt::Gone)? {
                Bits::Known(0) => return Ok(Some(text)),
                Bits::Known(byte) => text.push(byte as u8),
                Bits::Term(_) => return Ok(None),
            }
        }
    }

    /// Forks on whether a byte is one of some characters.
    pub(super) fn byte_is(
        &mut self,
        state: &mut State<'p>,
        cursor: Cursor,
        index: i64,
        ranges: &[(u8, u8)],
    ) -> Flow<bool> {
        let byte = self.scan_byte(state, cursor, index, Bits::TRUE)?.ok_or(Halt::Gone)?;
        let is_member = self.is_in(8, byte, ranges);
        Ok(self.decide(state, is_member))
    }

    pub(super) fn is_below(&mut self, index: i64, limit: Option<Bits>) -> Bits {
        limit.map_or(Bits::TRUE, |limit| self.terms.on_offsets(BinaryOp::ULt, Bits::offset(index), limit))
    }

    /// Forks on whether a count is zero, in which case no pointer that goes with it is looked at.
    pub(super) fn is_none_of(&mut self, state: &mut State<'p>, count: Option<Bits>) -> bool {
        let is_any = self.is_below(0, count);
        !self.decide(state, is_any)
    }

    pub(super) fn write_bytes(&mut self, state: &mut State<'p>, address: Value, bytes: &[Bits]) -> Flow {
        let (object, start) = self.locate(state, address, bytes.len() as u64, Intent::Write)?;
        for (index, byte) in bytes.iter().enumerate() {
            self.write(state, object, start + index as i64, BYTE, (*byte).into());
        }
        Ok(())
    }
}
