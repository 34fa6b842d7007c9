//! `stdio.h`. Output is a call to the outside that writes nothing back. Input is symbolic, within what
//! each function can return.

use pathlens_ir::{CallResult, CompareOp, Scalar};
use pathlens_solver::BinaryOp;

use super::format::Piece;
use super::outside::Writes;
use super::{BYTE, Reply, SIZE, Site};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::Intent;
use crate::state::State;
use crate::value::{Bits, Calculator, Value};

impl<'p> Machine<'p> {
    pub(super) fn model_stdio(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        match site.name.trim_start_matches("__isoc99_") {
            "sprintf" => self.print_to_buffer(state, site, None),
            "snprintf" => {
                let size = self.size_argument(state, site, 1)?;
                self.print_to_buffer(state, site, Some(size))
            }
            "printf" => self.print(state, site, 0),
            "fprintf" | "dprintf" => self.print(state, site, 1),
            "puts" | "fputs" => {
                self.reach(state, site.value(0)?, Bits::Known(1), Intent::Read)?;
                self.outside(state, site, Writes::Nothing).map(Reply::Value)
            }
            "putchar" | "putc" | "fputc" | "fwrite" | "write" | "fflush" | "perror" | "vprintf"
            | "vfprintf" => self.outside(state, site, Writes::Nothing).map(Reply::Value),
            "getchar" | "getc" | "fgetc" | "getc_unlocked" | "getchar_unlocked" => {
                self.answer_within(state, site, Writes::Nothing, -1, Bits::Known(255))
            }
            "rand" | "random" => {
                self.answer_within(state, site, Writes::Nothing, 0, Bits::Known(i32::MAX as u64))
            }
            "scanf" | "fscanf" | "sscanf" => {
                let conversions = site.arguments.len().saturating_sub(
                    if site.name.ends_with("_scanf") || site.name == "scanf" { 1 } else { 2 },
                );
                self.answer_within(state, site, Writes::Anything, -1, Bits::Known(conversions as u64))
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

    fn print(&mut self, state: &mut State<'p>, site: &Site, format: usize) -> Flow<Reply> {
        let pieces = self.format_pieces(state, site, format)?;
        for piece in pieces.iter().flatten() {
            match piece {
                Piece::Directive(directive) if directive.conversion == b's' => {
                    self.live_object(state, site.value(directive.argument)?)?;
                }
                Piece::Directive(directive) if directive.conversion == b'n' => {
                    return Err(Halt::unsupported("the `%n` conversion"));
                }
                _ => {}
            }
        }
        let Some(pieces) = pieces.filter(|_| site.call.result != CallResult::Ignored) else {
            return self.outside(state, site, Writes::Nothing).map(Reply::Value);
        };
        let length = self.render(state, site, &pieces)?.len();
        let call = pathlens_ir::Call { result: CallResult::Ignored, ..site.call.clone() };
        self.outside(state, &Site { call: &call, ..*site }, Writes::Nothing)?;
        Ok(Reply::Number(Bits::Known(length as u64), SIZE))
    }

    fn print_to_buffer(&mut self, state: &mut State<'p>, site: &Site, size: Option<Bits>) -> Flow<Reply> {
        let Some(pieces) = self.format_pieces(state, site, 1 + usize::from(size.is_some()))? else {
            return Err(Halt::unsupported(&format!("`{}` with a format that an input decides", site.name)));
        };
        let mut text = self.render(state, site, &pieces)?;
        let length = text.len();
        if !self.is_none_of(state, size) {
            let fits = self.is_below(length as i64, size);
            if let (false, Some(size)) = (self.decide(state, fits), size) {
                text.truncate(self.settle(state, size)? as usize - 1);
            }
            text.push(Bits::Known(0));
            self.write_bytes(state, site.value(0)?, &text)?;
        }
        Ok(Reply::Number(Bits::Known(length as u64), SIZE))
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
    fn answer_within(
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
            let high = self.terms.cast(high, self.width(SIZE), bits, false);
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
        let count = state.world.calls.iter().filter(|call| &*call.callee == site.name).count();
        let name =
            if count == 0 { "fgets() == NULL".into() } else { format!("fgets()#{} == NULL", count + 1) };
        let is_at_end = self.plain_variable(&name, 1, false, crate::inputs::Provenance::Shape);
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
