//! The `str` functions of `string.h`.

use pathlens_ir::Access;
use pathlens_solver::BinaryOp;

use super::scan::Text;
use super::{BYTE, Reply, SIZE, Site};
use crate::CutReason;
use crate::machine::{Flow, Halt, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, Pointer, Value};

/// How two runs of bytes are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Bytes,
    Text,
    TextInAnyCase,
}

impl<'p> Machine<'p> {
    pub(super) fn model_strings(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let limit_at = match site.name {
            "strnlen" | "strndup" => Some(1),
            "strncmp" | "strncasecmp" | "strncpy" | "strncat" => Some(2),
            _ => None,
        };
        let limit = limit_at.map(|index| self.size_argument(state, site, index)).transpose()?;
        if site.name == "strlen" {
            self.try_long_lengths(state, site.value(0)?, None)?;
        }
        match site.name {
            "strlen" | "strnlen" => Ok(Reply::Number(self.text(state, site.value(0)?, limit)?.length, SIZE)),
            "strcmp" | "strncmp" | "strcoll" => self.compare_bytes(state, site, limit, Comparison::Text),
            "strcasecmp" | "strncasecmp" => self.compare_bytes(state, site, limit, Comparison::TextInAnyCase),
            "strcpy" | "stpcpy" | "strcat" | "strncat" => self.copy_string(state, site, limit),
            "strncpy" => self.copy_padded(state, site),
            "strdup" | "strndup" => {
                let mut bytes = self.settled_text(state, site.value(0)?, limit)?;
                bytes.push(Bits::Known(0));
                let object = self.allocate(state, site.name, Bits::Known(bytes.len() as u64))?;
                for (index, byte) in bytes.into_iter().enumerate() {
                    self.write(state, object, index as i64, BYTE, byte.into());
                }
                Ok(Reply::Value(Pointer::to(object).into()))
            }
            "strlcpy" | "strlcat" => self.copy_truncated(state, site),
            "wcslen" => self.wide_length(state, site),
            "strchr" | "strrchr" | "strchrnul" | "index" | "rindex" => self.find_character(state, site),
            "strspn" | "strcspn" | "strpbrk" => {
                let (span, stop) =
                    self.span_of(state, site.value(0)?, site.value(1)?, site.name == "strspn")?;
                if site.name != "strpbrk" {
                    return Ok(Reply::Number(span, SIZE));
                }
                let is_found = self.terms.is_nonzero(8, stop);
                self.pointer_if(state, is_found, site.value(0)?, span)
            }
            "strstr" | "strcasestr" => self.find_string(state, site),
            "strtok" | "strtok_r" => self.next_token(state, site),
            "strsep" => self.next_field(state, site),
            _ => Ok(Reply::Pass),
        }
    }

    /// The difference of the first bytes that differ, as glibc gives it.
    pub(super) fn compare_bytes(
        &mut self,
        state: &mut State<'p>,
        site: &Site,
        limit: Option<Bits>,
        how: Comparison,
    ) -> Flow<Reply> {
        let int = self.int();
        if self.is_none_of(state, limit) {
            return Ok(Reply::Number(Bits::Known(0), int));
        }
        let is_text = how != Comparison::Bytes;
        let mut cursors =
            [self.cursor(state, site.value(0)?, is_text)?, self.cursor(state, site.value(1)?, is_text)?];
        // A constant on one side, or a constant count, bounds the scan better than the budget does.
        let allowance = match limit {
            Some(Bits::Known(count @ ..=1024)) if !is_text => count as i64,
            _ => cursors[0].allowance.max(cursors[1].allowance),
        };
        cursors.iter_mut().for_each(|cursor| cursor.allowance = allowance);
        let (width, mut is_reached, mut steps) = (self.width(int), Bits::TRUE, vec![]);
        for index in 0.. {
            let is_wanted = self.is_below(index, limit);
            is_reached = self.terms.both(is_reached, is_wanted);
            let Some(mut left) = self.scan_byte(state, cursors[0], index, is_reached)? else { break };
            let Some(mut right) = self.scan_byte(state, cursors[1], index, is_reached)? else { break };
            if how == Comparison::TextInAnyCase {
                (left, right) = (self.change_case(8, left, false), self.change_case(8, right, false));
            }
            let mut goes_on = self.terms.apply(BinaryOp::Eq, 8, left, right);
            if is_text {
                let is_more =
                    self.terms.is_nonzero(8, if matches!(left, Bits::Known(_)) { left } else { right });
                goes_on = self.terms.both(goes_on, is_more);
            }
            is_reached = self.terms.both(is_reached, goes_on);
            let (left, right) =
                (self.terms.cast(left, 8, width, false), self.terms.cast(right, 8, width, false));
            steps.push((is_wanted, goes_on, self.terms.apply(BinaryOp::Sub, width, left, right)));
        }
        let result =
            steps.into_iter().rev().fold(Bits::Known(0), |later, (is_wanted, goes_on, difference)| {
                let result = self.terms.choose(goes_on, width, later, difference);
                self.terms.choose(is_wanted, width, result, Bits::Known(0))
            });
        let other = self.terms.apply(BinaryOp::Add, width, result, result);
        Ok(Reply::Number(self.open_result(state, site, result, other)?, int))
    }

    fn copy_string(&mut self, state: &mut State<'p>, site: &Site, limit: Option<Bits>) -> Flow<Reply> {
        let mut to = site.value(0)?;
        let room = self.room_for_text(state, to);
        self.try_long_lengths(state, site.value(1)?, room)?;
        if site.name.ends_with("cat") {
            let length = self.text(state, to, None)?.length;
            to = self.offset(state, to, (length, SIZE), 1)?;
        }
        let Text { mut bytes, length } = self.text(state, site.value(1)?, limit)?;
        // Checking before the fork on the length finds an overflow whichever length comes first.
        let size = self.terms.on_offsets(BinaryOp::Add, length, Bits::Known(1));
        self.reach_text(state, to, size)?;
        bytes.truncate(self.settle(state, length)? as usize);
        bytes.push(Bits::Known(0));
        let size = Bits::Known(bytes.len() as u64);
        let read =
            Bits::Known(bytes.len() as u64 - u64::from(limit == Some(Bits::Known(bytes.len() as u64 - 1))));
        if read != Bits::Known(0) {
            self.forbid_overlap(state, (to, size), (site.value(1)?, read))?;
        }
        self.write_text(state, to, &bytes)?;
        let end = Bits::Known(if site.name == "stpcpy" { bytes.len() as u64 - 1 } else { 0 });
        self.offset(state, site.value(0)?, (end, SIZE), 1).map(Reply::Value)
    }

    fn copy_padded(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let (to, count) = (site.value(0)?, self.size_argument(state, site, 2)?);
        let count = self.settle_size(state, count, &[(to, crate::memory::Intent::Write)])?;
        if count > 0 {
            self.reach_text(state, to, Bits::Known(count))?;
            let Text { bytes, length } = self.text(state, site.value(1)?, Some(Bits::Known(count)))?;
            let read = self.terms.on_offsets(BinaryOp::Add, length, Bits::Known(1));
            let is_whole = self.terms.on_offsets(BinaryOp::ULt, length, Bits::Known(count));
            let read = self.terms.choose(is_whole, OFFSET_BITS, read, length);
            self.forbid_overlap(state, (to, Bits::Known(count)), (site.value(1)?, read))?;
            let copied = (0..).zip(bytes).map(|(index, byte)| {
                let is_text = self.is_below(index, Some(length));
                self.terms.choose(is_text, 8, byte, Bits::Known(0))
            });
            let copied: Vec<_> = copied.collect();
            self.locate(state, to, count, crate::memory::Intent::Write)?;
            self.fill_bytes(state, to, Bits::Known(0), count)?;
            self.write_bytes(state, to, &copied)?;
        }
        Ok(Reply::Value(to))
    }

    /// `strlcpy` and `strlcat`, which give the length that they tried to make.
    fn copy_truncated(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let size = self.size_argument(state, site, 2)?;
        let kept = match site.name {
            "strlcat" => self.settled_text(state, site.value(0)?, Some(size))?.len() as i64,
            _ => 0,
        };
        let room = self.room_for_text(state, site.value(0)?);
        self.try_long_lengths(state, site.value(1)?, room)?;
        let bytes = self.settled_text(state, site.value(1)?, None)?;
        let length = Bits::offset(kept + bytes.len() as i64);
        let has_room = self.is_below(kept, Some(size));
        if self.decide(state, has_room) {
            let to = self.offset(state, site.value(0)?, (Bits::offset(kept), SIZE), 1)?;
            let left = self.terms.on_offsets(BinaryOp::Sub, size, Bits::offset(kept));
            self.write_truncated(state, to, bytes, Some(left))?;
        }
        Ok(Reply::Number(length, SIZE))
    }

    /// Writes as much of a text as leaves room for its terminator in `size` bytes.
    pub(super) fn write_truncated(
        &mut self,
        state: &mut State<'p>,
        to: Value,
        mut text: Vec<Bits>,
        size: Option<Bits>,
    ) -> Flow {
        if self.is_none_of(state, size) {
            return Ok(());
        }
        let fits = self.is_below(text.len() as i64, size);
        if let (false, Some(size)) = (self.decide(state, fits), size) {
            text.truncate(self.settle(state, size)? as usize - 1);
        }
        text.push(Bits::Known(0));
        self.write_text(state, to, &text)
    }

    pub(super) fn write_text(&mut self, state: &mut State<'p>, to: Value, bytes: &[Bits]) -> Flow {
        self.reach_text(state, to, Bits::Known(bytes.len() as u64))?;
        self.write_bytes(state, to, bytes)
    }

    fn wide_length(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let (text, pointer) = (site.value(0)?, site.arguments[0].1);
        let types = self.program.types(pointer);
        let Some(ty) = types.pointee(pointer.id).and_then(|id| types.scalar(id)) else {
            return Ok(Reply::Pass);
        };
        let (mut length, mut decided) = (0, 0);
        while decided <= self.budget.input_size {
            let at = self.offset(state, text, (Bits::Known(length), SIZE), self.size_of(ty) as i64)?;
            let character = self.load(state, at, Access { ty, bits: None, volatile: false })?;
            let character = self.as_bits(state, character).ok_or(Halt::Gone)?;
            let is_end = self.terms.equals(self.width(ty), character, 0);
            if self.decide(state, is_end) {
                return Ok(Reply::Number(Bits::Known(length), SIZE));
            }
            length += 1;
            decided += u32::from(is_end != Bits::FALSE);
        }
        Err(Halt::Cut(CutReason::InputSize))
    }

    fn find_character(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let wanted = self.argument(state, site, 1, BYTE)?;
        let is_last = site.name.starts_with("strr") || site.name == "rindex";
        let cursor = self.cursor(state, site.value(0)?, true)?;
        let text = self.scan(state, cursor, None, |machine, byte| {
            let is_wanted =
                if is_last { Bits::FALSE } else { machine.terms.apply(BinaryOp::Eq, 8, byte, wanted) };
            let is_end = machine.terms.equals(8, byte, 0);
            machine.terms.either(is_wanted, is_end)
        })?;
        let (mut is_found, mut position) = (Bits::Known((site.name == "strchrnul").into()), text.length);
        for (index, byte) in (0..).zip(&text.bytes) {
            let is_read = self.terms.on_offsets(BinaryOp::ULe, Bits::Known(index), text.length);
            let is_wanted = self.terms.apply(BinaryOp::Eq, 8, *byte, wanted);
            let is_here = self.terms.both(is_read, is_wanted);
            is_found = self.terms.either(is_found, is_here);
            if is_last {
                position = self.terms.choose(is_here, OFFSET_BITS, Bits::Known(index), position);
            }
        }
        self.pointer_if(state, is_found, site.value(0)?, position)
    }

    /// How many bytes of a string are in a set, or are not; and the byte after those.
    pub(super) fn span_of(
        &mut self,
        state: &mut State<'p>,
        text: Value,
        set: Value,
        inside: bool,
    ) -> Flow<(Bits, Bits)> {
        let set = self.text(state, set, None)?;
        let cursor = self.cursor(state, text, true)?;
        let span = self.scan(state, cursor, None, |machine, byte| {
            let is_member = (0..).zip(&set.bytes).fold(Bits::FALSE, |any, (index, member)| {
                let (is_in_set, is_equal) = (
                    machine.is_below(index, Some(set.length)),
                    machine.terms.apply(BinaryOp::Eq, 8, byte, *member),
                );
                let is_this = machine.terms.both(is_in_set, is_equal);
                machine.terms.either(any, is_this)
            });
            let stops = if inside { machine.terms.negate(is_member) } else { is_member };
            let is_end = machine.terms.equals(8, byte, 0);
            machine.terms.either(stops, is_end)
        })?;
        Ok((span.length, self.byte_at_stop(&span)))
    }

    /// The byte that a scan stopped at.
    fn byte_at_stop(&mut self, text: &Text) -> Bits {
        (0..).zip(&text.bytes).fold(Bits::Known(0), |other, (index, byte)| {
            let is_here = self.terms.equals(OFFSET_BITS, text.length, index);
            self.terms.choose(is_here, 8, *byte, other)
        })
    }

    fn find_string(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let needle = self.settled_text(state, site.value(1)?, None)?;
        let haystack = self.text(state, site.value(0)?, None)?;
        let (mut is_found, mut position) = (Bits::Known(needle.is_empty().into()), Bits::Known(0));
        for (index, window) in
            haystack.bytes.windows(needle.len().max(1)).enumerate().rev().filter(|_| !needle.is_empty())
        {
            let mut is_here = self.is_below(index as i64, Some(haystack.length));
            for (byte, wanted) in window.iter().zip(&needle) {
                let [byte, wanted] = [*byte, *wanted]
                    .map(|byte| if site.name == "strstr" { byte } else { self.change_case(8, byte, false) });
                let is_equal = self.terms.apply(BinaryOp::Eq, 8, byte, wanted);
                is_here = self.terms.both(is_here, is_equal);
            }
            is_found = self.terms.either(is_found, is_here);
            position = self.terms.choose(is_here, OFFSET_BITS, Bits::Known(index as u64), position);
        }
        self.pointer_if(state, is_found, site.value(0)?, position)
    }
}
