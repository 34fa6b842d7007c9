//! Whether an access stays inside its object, and inside the budget for an input's size.

use pathlens_ir::TypeRef;
use pathlens_solver::BinaryOp::{Add, SLe, SLt, Sub};

use super::access::Intent;
use crate::faults::ends::check_end;
use crate::faults::{Check, Range};
use crate::machine::{Detail, Flow, Halt, Machine, is_input_driven};
use crate::state::{Extent, LARGEST_OBJECT, State};
use crate::value::{BYTE, Bits, Calculator, ObjectId, Pointer};
use crate::{CutReason, FaultKind, Route};

/// No input is made larger than this many bytes, even for a constant index.
const LARGEST_INPUT: i64 = 1 << 24;
/// A table behind a pointer may be indexed by any byte.
const SMALL_TABLE: i128 = 256;
/// How far into a string a constant index may look.
const LONGEST_STRING: i64 = 4096;
/// Past this length it is worth remembering how far a string is known to go on.
const LONG_STRING: i64 = 32;
const MOST_STRETCHES: u32 = 256;

impl<'p> Machine<'p> {
    pub(crate) fn check_bounds(
        &mut self,
        state: &mut State<'p>,
        at: Pointer,
        size: Bits,
        intent: Intent,
    ) -> Flow {
        let Some(extent) = state.memory.get(at.object).map(|block| block.extent) else { return Ok(()) };
        if let (Extent::Sized(Bits::Known(total)), Bits::Known(offset), Bits::Known(size)) =
            (extent, at.offset, size)
            && offset <= total
            && size <= total - offset
        {
            return Ok(());
        }
        let stride = self.stride_of(state, at.object);
        if stride > LARGEST_OBJECT {
            return Err(Halt::unsupported("an object of more than 128 TB"));
        }
        match extent {
            Extent::Sized(total) => self.check_within(state, at, size, total, Bits::FALSE),
            Extent::Counted { total, or_terminated } => {
                self.cut_endless(state, at, total)?;
                let mut excuse = Bits::FALSE;
                if or_terminated && intent == Intent::Read {
                    self.limit_input(state, at, size, stride)?;
                    excuse = self.is_inside_string(state, at, size)?;
                }
                self.check_within(state, at, size, total, excuse)?;
                self.limit_input(state, at, size, stride)
            }
            Extent::Terminated => {
                self.check_not_before(state, at)?;
                self.limit_input(state, at, size, stride)?;
                if intent == Intent::Write {
                    return Ok(());
                }
                let inside = self.is_inside_string(state, at, size)?;
                self.require(state, Check::new(FaultKind::OutOfBounds, inside, Detail::PastTerminator(at)))
            }
            Extent::Unknown => {
                self.limit_input(state, at, size, stride)?;
                check_end(self, state, at, size);
                Ok(())
            }
        }
    }

    /// The size of an object's elements; 1 if it has none.
    pub fn stride_of(&self, state: &State<'p>, object: ObjectId) -> u64 {
        let element = match state.memory.get(object) {
            Some(block) => block.element,
            None => self.inputs.object(object).map(|shared| shared.element),
        };
        let size = |ty: TypeRef| self.program.types(ty).size(ty.id);
        let views = state.memory.views.iter().filter(|(viewed, ..)| *viewed == object);
        element.and_then(size).or_else(|| views.filter_map(|(.., ty)| size(*ty)).max()).unwrap_or(1).max(1)
    }

    /// The longest buffer stands for all longer ones, so an access far from its start is no fault.
    fn cut_endless(&mut self, state: &mut State<'p>, at: Pointer, total: Bits) -> Flow {
        const FAR: i64 = 1 << 39;
        let Bits::Term(offset) = at.offset else { return Ok(()) };
        let (low, high) = state.constraints.signed_range(&self.terms, offset);
        if low >= -i128::from(FAR) && high <= i128::from(FAR) {
            return Ok(());
        }
        let is_finite = self.terms.on_offsets(SLt, total, Bits::offset(FAR));
        let is_near = self.is_between(at.offset, at.offset, 0, FAR);
        let is_judged = self.terms.either(is_finite, is_near);
        self.confine(state, is_judged, CutReason::InputSize)
    }

    fn check_within(
        &mut self,
        state: &mut State<'p>,
        at: Pointer,
        size: Bits,
        total: Bits,
        excuse: Bits,
    ) -> Flow {
        let too_low = self.terms.on_offsets(SLt, at.offset, Bits::Known(0));
        // Sizes are far below 2^63, so this cannot wrap, as the sum of the offset and the size could.
        let last_start = self.terms.on_offsets(Sub, total, size);
        let past_end = self.terms.on_offsets(SLt, last_start, at.offset);
        let unexcused = self.terms.negate(excuse);
        let too_high = self.terms.both(past_end, unexcused);
        let step = if let Bits::Known(size) = size { size } else { 1 };
        let range = Range { value: at.offset, limit: total, step, too_low, too_high };
        // Where only the size varies, it is the value that the code may have checked.
        let range = match (at.offset, size, total) {
            (Bits::Known(start), Bits::Term(_), Bits::Known(total)) => {
                Range { value: size, limit: Bits::Known(total.wrapping_sub(start).wrapping_add(1)), ..range }
            }
            _ => range,
        };
        let detail = Detail::Outside { at, size, total };
        let check = Check::of_range(&mut self.terms, FaultKind::OutOfBounds, range, detail);
        let before = state.constraints.len();
        self.require(state, check)?;
        // In `i <= n`, the inputs that have not faulted yet always go on, so no branch bounds the loop.
        if matches!((at.offset, total), (Bits::Known(_), Bits::Term(_)))
            && !self.is_replay()
            && state.constraints.len() > before
            && let Some(block) = state.memory.get_mut(at.object)
        {
            block.stretches += 1;
            if block.stretches > MOST_STRETCHES {
                return Err(Halt::Cut(CutReason::InputSize));
            }
        }
        Ok(())
    }

    /// An offset that comes from a string's own bytes, as `strlen(s) - strlen(t)` does, must not lie before it.
    /// A loop that counts down from there soon knows the length, and so has a constant.
    fn check_not_before(&mut self, state: &mut State<'p>, at: Pointer) -> Flow {
        let is_from_length = match (at.offset, self.inputs.pointee(at.object)) {
            (Bits::Term(offset), Some(string)) => {
                let is_own = |var: &_| matches!(self.inputs.identity(*var).route(), Route::Bits(of, ..) if *of == string.input);
                let is_string = |it: &ObjectId| {
                    self.inputs.pointee(*it).is_some_and(|it| it.extent == Extent::Terminated)
                };
                let is_text = |var: &_| matches!(self.inputs.identity(*var).route(), Route::Bits(of, 0.., 8) if self.inputs.objects_of(of).iter().any(is_string));
                let variables = self.terms.variables(offset);
                variables.iter().any(is_own) && variables.iter().all(|it| is_own(it) || is_text(it))
            }
            (Bits::Known(offset), _) => {
                (offset as i64) < 0
                    && state.memory.get(at.object).is_some_and(|block| block.is_measured)
                    && self.codes[state.frame.code].loops.iter().any(|it| it.contains(state.frame.block))
            }
            _ => false,
        };
        if !is_from_length {
            return Ok(());
        }
        state.memory.get_mut(at.object).into_iter().for_each(|block| block.is_measured = true);
        let is_inside = self.terms.on_offsets(SLe, Bits::Known(0), at.offset);
        self.require(state, Check::new(FaultKind::OutOfBounds, is_inside, Detail::PastTerminator(at)))
    }

    /// Cuts the inputs for which an access goes past the elements that the budget allows.
    fn limit_input(&mut self, state: &mut State<'p>, at: Pointer, size: Bits, stride: u64) -> Flow {
        let extent = state.memory.get(at.object).map(|block| block.extent);
        let terminator = i64::from(extent == Some(Extent::Terminated));
        let window = (i64::from(self.budget.input_size.max(1)) + terminator).saturating_mul(stride as i64);
        let end = self.terms.on_offsets(Add, at.offset, size);
        let start = match (at.offset, end) {
            (Bits::Known(start), Bits::Known(end)) => {
                let (start, end) = (start as i64, end as i64);
                let largest = LARGEST_INPUT.max(stride as i64);
                if end.saturating_sub(start) > largest && state.forks == 0 {
                    return Err(Halt::unsupported("an access to more than 16 MB of an input"));
                }
                // Fixed offsets are the code's own demand on its caller, and cost no paths.
                let is_far = start.unsigned_abs().max(end.unsigned_abs()) > largest as u64;
                let is_over = (start < -window || end > window) && is_input_driven(self, state);
                return if is_far || is_over { Err(Halt::Cut(CutReason::InputSize)) } else { Ok(()) };
            }
            (Bits::Known(start), _) => (start as i64).min(0),
            (Bits::Term(offset), _) => {
                let (low, high) = state.constraints.signed_range(&self.terms, offset);
                let is_small =
                    low >= 0 && high < SMALL_TABLE * i128::from(stride) && matches!(size, Bits::Known(_));
                let is_table =
                    matches!(extent, Some(Extent::Unknown | Extent::Counted { total: Bits::Known(_), .. }));
                if is_small && is_table {
                    return Ok(());
                }
                if state.memory.spanned.contains(&at.object) { -window } else { 0 }
            }
        };
        if self.is_replay() {
            let inside = self.is_between(at.offset, end, -LARGEST_INPUT, LARGEST_INPUT);
            return self.confine(state, inside, CutReason::InputSize);
        }
        let mut inside = self.is_between(at.offset, end, start, window);
        if !self.is_possible(state, inside) {
            // Only a larger input gets here. One such is better than none.
            self.record_cut(state, CutReason::InputSize);
            let reach = if terminator == 1 { LONGEST_STRING } else { LARGEST_INPUT >> 8 };
            inside = self.is_between(at.offset, end, -reach, reach);
            self.confine(state, inside, CutReason::InputSize)?;
            return self.pin(state, end).and_then(|_| self.pin(state, at.offset)).map(drop);
        }
        self.confine(state, inside, CutReason::InputSize)
    }

    fn is_between(&mut self, start: Bits, end: Bits, low: i64, high: i64) -> Bits {
        let above = self.terms.on_offsets(SLe, Bits::offset(low), start);
        let starts_below = self.terms.on_offsets(SLe, start, Bits::offset(high));
        let ends_below = self.terms.on_offsets(SLe, end, Bits::offset(high));
        let below = self.terms.both(starts_below, ends_below);
        self.terms.both(above, below)
    }

    /// Whether a read ends at the string's first terminator or before, or in what the function wrote past it.
    pub(crate) fn is_inside_string(&mut self, state: &mut State<'p>, at: Pointer, size: Bits) -> Flow<Bits> {
        let start = self.settle(state, at.offset)?;
        let size = self.simplify(state, size);
        let end = self.terms.on_offsets(Add, Bits::offset(start), size);
        let furthest = match end {
            Bits::Known(end) => end as i64,
            Bits::Term(_) if self.is_replay() => self.settle(state, end)?,
            Bits::Term(_) => start.max(0) + i64::from(self.budget.input_size) + 1,
        };
        if furthest > if self.is_replay() { 2 * LONGEST_STRING } else { LONGEST_STRING } {
            return Err(Halt::Cut(CutReason::InputSize));
        }
        let Some(block) = state.memory.get(at.object) else { return Ok(Bits::TRUE) };
        let last_written = block.written.all().last().map_or(0, |cell| cell.end);
        if furthest <= last_written || self.inputs.pointee(at.object).is_none() {
            return Ok(Bits::TRUE);
        }
        let (mut inside, mut nonzero) = (Bits::TRUE, block.nonzero);
        for index in last_written.max(nonzero)..furthest - 1 {
            let byte = self.read_initial(state, at.object, index, BYTE);
            let byte = self.as_bits(state, byte).unwrap_or(Bits::Known(0));
            let goes_on = self.terms.is_nonzero(8, byte);
            let goes_on = self.simplify(state, goes_on);
            nonzero += i64::from(index == nonzero && goes_on == Bits::TRUE);
            let is_last = self.terms.on_offsets(SLe, end, Bits::offset(index + 1));
            let allowed = self.terms.either(goes_on, is_last);
            inside = self.terms.both(inside, allowed);
        }
        if nonzero > LONG_STRING
            && let Some(block) = state.memory.get_mut(at.object)
        {
            block.nonzero = nonzero;
        }
        Ok(inside)
    }
}
