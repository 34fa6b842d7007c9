//! `stdio.h`. Input is symbolic, within what each function can return.

use pathlens_ir::{CallResult, CompareOp, Scalar};
use pathlens_solver::BinaryOp;

use super::outside::Writes;
use super::tokens::POINTER;
use super::{BYTE, Reply, SIZE, Site};
use crate::inputs::{Label, Provenance};
use crate::machine::{Flow, Machine};
use crate::memory::Intent;
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, Pointer, Value, mask};

impl<'p> Machine<'p> {
    pub(super) fn model_stdio(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        match site.name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_") {
            "sprintf" | "vsprintf" | "asprintf" | "vasprintf" => self.print_to_buffer(state, site, None),
            "snprintf" | "vsnprintf" => {
                let size = self.size_argument(state, site, 1)?;
                self.print_to_buffer(state, site, Some(size))
            }
            "printf" | "fprintf" | "dprintf" | "puts" | "fputs" | "putchar" | "putc" | "fputc" => {
                self.print(state, site)
            }
            "fwrite" | "write" | "send" if site.arguments.len() >= 3 => self.write_out(state, site),
            "fflush" => self.answer_within(state, site, Writes::Nothing, -1, Bits::Known(0)),
            "perror" | "vprintf" | "vfprintf" => self.outside(state, site, Writes::Nothing).map(Reply::Value),
            "getchar" | "getc" | "fgetc" | "getc_unlocked" | "getchar_unlocked" => {
                self.answer_within(state, site, Writes::Nothing, -1, Bits::Known(255))
            }
            "rand" | "random" => {
                self.answer_within(state, site, Writes::Nothing, 0, Bits::Known(i32::MAX as u64))
            }
            "sscanf" => match self.scan_string(state, site)? {
                Reply::Pass => {
                    self.mark_inexact(state, site);
                    self.scan_stream(state, site, 2)
                }
                reply => Ok(reply),
            },
            "scanf" => self.scan_stream(state, site, 1),
            "fscanf" => self.scan_stream(state, site, 2),
            "strerror" => {
                let message = self.outside(state, site, Writes::Nothing)?;
                if let Value::Pointer(message) = message {
                    let is_null = self.is_null(state, message.object);
                    let is_set = self.terms.negate(is_null);
                    self.assume(state, is_set)?;
                }
                Ok(Reply::Value(message))
            }
            "fread" => {
                let (size, count) =
                    (self.size_argument(state, site, 1)?, self.size_argument(state, site, 2)?);
                let bytes = self.terms.on_offsets(BinaryOp::Mul, size, count);
                let writes = self.buffer_for_input(state, site, 0, bytes)?;
                self.answer_within(state, site, writes, 0, count)
            }
            "read" | "recv"
                if site.arguments.len() >= 3 && self.argument_type(site, 1) == Scalar::Pointer =>
            {
                let bytes = self.size_argument(state, site, 2)?;
                let writes = self.buffer_for_input(state, site, 1, bytes)?;
                self.answer_within(state, site, writes, -1, bytes)
            }
            "fgets" => self.read_line(state, site),
            _ => Ok(Reply::Pass),
        }
    }

    fn scan_stream(&mut self, state: &mut State<'p>, site: &Site, first: usize) -> Flow<Reply> {
        self.check_targets(state, site, first)?;
        let conversions = site.arguments.len().saturating_sub(first);
        self.answer_within(state, site, Writes::Anything, -1, Bits::Known(conversions as u64))
    }

    fn print_to_buffer(&mut self, state: &mut State<'p>, site: &Site, size: Option<Bits>) -> Flow<Reply> {
        let (to, format) = (site.value(0)?, 1 + usize::from(size.is_some()));
        let allocates = site.name.ends_with("asprintf");
        let room = self.room_for_text(state, to).filter(|_| !allocates);
        let Some(text) = self.formatted(state, site, format, room)? else {
            return self.print_unknown(state, site, size.filter(|_| !allocates));
        };
        let length = Bits::Known(text.len() as u64);
        if !allocates {
            return self.write_truncated(state, to, text, size).map(|()| Reply::Number(length, SIZE));
        }
        self.locate(state, to, self.size_of(POINTER.ty), Intent::Write)?;
        let object = self.allocate(state, site.name, Bits::Known(text.len() as u64 + 1))?;
        for (index, byte) in (0..).zip(text.into_iter().chain([Bits::Known(0)])) {
            self.write(state, object, index, BYTE, byte.into());
        }
        self.store(state, to, Pointer::to(object).into(), POINTER)?;
        let fails = self.is_null(state, object);
        Ok(Reply::Number(self.terms.choose(fails, OFFSET_BITS, Bits::offset(-1), length), SIZE))
    }

    /// Stands in for a format that has no model: the text is an input, terminated within its buffer.
    fn print_unknown(&mut self, state: &mut State<'p>, site: &Site, size: Option<Bits>) -> Flow<Reply> {
        self.mark_inexact(state, site);
        let (to, longest) = (site.value(0)?, Bits::Known(i32::MAX as u64));
        if site.name.ends_with("asprintf") {
            return self.answer_within(state, site, Writes::Anything, -1, longest);
        }
        if self.is_none_of(state, size) {
            return self.answer_within(state, site, Writes::Nothing, 0, longest);
        }
        let (object, start) = self.locate(state, to, 1, Intent::Write)?;
        let stated = if let Some(Bits::Known(size)) = size { i64::try_from(size).ok() } else { None };
        let room = stated.into_iter().chain(self.room_for_text(state, to)).min().unwrap_or(1);
        let length = (room - 1).clamp(0, self.budget.input_size.into());
        let reply =
            self.answer_within(state, site, Writes::Only { argument: 0, size: length as u64 }, 0, longest)?;
        self.write(state, object, start + length, BYTE, Value::ZERO);
        Ok(reply)
    }

    /// Notes that the answers of a call are inputs, though its arguments decide them.
    fn mark_inexact(&mut self, state: &mut State<'p>, site: &Site) {
        let name = site.name.trim_start_matches("__isoc99_");
        self.record_cut(state, crate::CutReason::Sampled(name.into()));
        state.world_mut().caveat.get_or_insert_with(|| format!("the format of `{name}` has no model").into());
    }

    /// Checks a buffer that input is read into.
    fn buffer_for_input(
        &mut self,
        state: &mut State<'p>,
        site: &Site,
        argument: usize,
        size: Bits,
    ) -> Flow<Writes> {
        if self.is_none_of(state, Some(size)) {
            return Ok(Writes::Nothing);
        }
        let size = self.clamp_size(state, size);
        self.reach(state, site.value(argument)?, size, Intent::Write)?;
        let size = self.settle_size(state, size, &[])?;
        Ok(Writes::Only { argument, size })
    }

    /// A call to the outside whose result lies between two numbers.
    pub(super) fn answer_within(
        &mut self,
        state: &mut State<'p>,
        site: &Site,
        writes: Writes,
        low: i64,
        high: Bits,
    ) -> Flow<Reply> {
        let result = self.outside(state, site, writes)?;
        let returns = self.returns(site);
        if let (Value::Bits(answer), Some(ty @ Scalar::Int { bits, .. })) =
            (result, self.program.types(returns).scalar(returns.id))
        {
            let low = self.terms.number(bits, if ty.is_signed() { low as u128 } else { 0 });
            let largest = Bits::Known((mask(bits) >> u32::from(ty.is_signed())) as u64);
            let fits = self.terms.on_offsets(BinaryOp::ULe, high, largest);
            let high = self.terms.choose(fits, OFFSET_BITS, high, largest);
            let high = self.terms.cast(high, OFFSET_BITS, bits, false);
            let (is_above, is_below) =
                (self.compare(CompareOp::Ge, ty, answer, low), self.compare(CompareOp::Le, ty, answer, high));
            let is_inside = self.terms.both(is_above, is_below);
            self.assume(state, is_inside)?;
        }
        Ok(Reply::Value(result))
    }

    /// The result is the buffer or null, and a line is cut to the input size.
    fn read_line(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let (buffer, size) = (site.value(0)?, self.size_argument(state, site, 1)?);
        let Writes::Only { size, .. } = self.buffer_for_input(state, site, 0, size)? else {
            return Ok(Reply::Value(Value::ZERO));
        };
        let (object, start) = self.locate(state, buffer, size, Intent::Write)?;
        let label = self
            .peek_answer(state, &Label { name: "fgets()".into(), ..Label::outside("fgets") })
            .then(crate::Route::IsNull, " == NULL");
        let is_at_end = self.plain_variable(&label, 1, false, Provenance::Shape);
        let is_at_end = site.call.result != CallResult::Ignored && self.decide(state, is_at_end);
        let length = (size - 1).min(self.budget.input_size.into());
        let call = pathlens_ir::Call { result: CallResult::Ignored, ..site.call.clone() };
        self.outside(
            state,
            &Site { call: &call, ..*site },
            if is_at_end { Writes::Nothing } else { Writes::Only { argument: 0, size: length } },
        )?;
        state.world_mut().caveat.get_or_insert_with(|| "it reads a line from a stream".into());
        if is_at_end {
            return Ok(Reply::Value(Value::ZERO));
        }
        if length < size - 1 {
            self.record_cut(state, crate::CutReason::InputSize);
        }
        self.write(state, object, start + length as i64, BYTE, Value::ZERO);
        Ok(Reply::Value(buffer))
    }
}
