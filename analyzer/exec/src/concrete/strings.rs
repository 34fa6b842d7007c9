//! The commonest functions on strings, which are too slow through their models.

use pathlens_ir::Scalar;

use super::inputs::object_of;
use super::memory::split;
use super::{End, Engine, Flow};
use crate::FaultKind;
use crate::memory::access::Intent;
use crate::models::destination::room_in;
use crate::value::{BYTE, plain_access};

/// How much of the texts that are compared a search is told.
const LONGEST_OPERAND: u64 = 32;

impl Engine<'_> {
    #[inline]
    pub(super) fn byte(&mut self, address: u64) -> Flow<u8> {
        self.coverage.steps += 1;
        self.memory
            .read::<1>(address)
            .map_or_else(|| self.load(address, plain_access(BYTE)), Ok)
            .map(|it| it as u8)
    }

    /// How many bytes come before the first that is wanted, or else `most`.
    pub(super) fn find(&mut self, start: u64, most: u64, is_wanted: impl Fn(u8) -> bool) -> Flow<u64> {
        let mut count = 0;
        while count < most && !is_wanted(self.byte(start.wrapping_add(count))?) {
            count += 1;
        }
        Ok(count)
    }

    pub(super) fn find_character(&mut self, text: u64, wanted: u8) -> Flow<u64> {
        let at = text + self.find(text, u64::MAX, |byte| byte == 0 || byte == wanted)?;
        if self.byte(at)? == wanted {
            return Ok(at);
        }
        if self.coverage.is_tracing {
            let (first, is_input) = (self.byte(text)?, self.memory.is_sequence(text));
            self.coverage.last_read = if is_input { text } else { self.coverage.last_read };
            self.coverage.note_texts(self.stack.at, [vec![first], vec![wanted]]);
        }
        Ok(0)
    }

    pub(super) fn copy_text(&mut self, to: u64, from: u64) -> Flow {
        let size = self.find(from, u64::MAX, |byte| byte == 0)? + 1;
        self.reach(to, size, Intent::Write)?;
        let (number, offset) = split(to);
        let is_whole = self.inputs.vm.inputs.pointee(object_of(number)).is_some();
        let room = |ty| room_in(self.program.types(ty), ty.id, offset.into(), is_whole);
        match self.memory.objects[number].element.and_then(room) {
            Some(room) if size > room as u64 => Err(End::Fault(FaultKind::OutOfBounds)),
            _ if to.abs_diff(from) < size => Err(End::Fault(FaultKind::OverlappingCopy)),
            _ => self.copy(to, from, size),
        }
    }

    pub(super) fn wide_length(&mut self, start: u64) -> Flow<u64> {
        let size = self.program.target().wchar_size;
        let (access, mut count) = (plain_access(Scalar::Int { bits: size as u32 * 8, signed: false }), 0);
        while self.load(start.wrapping_add(count * size), access)? != 0 {
            count += 1;
        }
        self.coverage.steps += count;
        Ok(count)
    }

    pub(super) fn compare(&mut self, sides: [u64; 2], most: u64, is_text: bool) -> Flow<u64> {
        for side in sides.into_iter().filter(|_| !is_text && most > 0) {
            self.reach(side, most, Intent::Read)?;
        }
        let mut difference = 0;
        for at in 0..most {
            let (left, right) =
                (self.byte(sides[0].wrapping_add(at))?, self.byte(sides[1].wrapping_add(at))?);
            difference = i64::from(left) - i64::from(right);
            if difference != 0 || (is_text && left == 0) {
                break;
            }
        }
        if self.coverage.is_tracing && difference != 0 {
            let bytes = |side: u64| {
                (0..most.min(LONGEST_OPERAND))
                    .map_while(|at| self.memory.read::<1>(side + at).filter(|it| !is_text || *it != 0))
                    .map(|it| it as u8)
                    .collect()
            };
            let texts = sides.map(bytes);
            self.coverage.last_read =
                sides.into_iter().find(|it| self.memory.is_sequence(*it)).unwrap_or(self.coverage.last_read);
            self.coverage.note_texts(self.stack.at, texts);
        }
        Ok(self.as_int(difference))
    }
}
