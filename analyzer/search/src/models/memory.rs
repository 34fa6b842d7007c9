//! The `mem` functions of `string.h`.

use pathlens_solver::BinaryOp;

use super::strings::Comparison;
use super::{BYTE, Reply, SIZE, Site};
use crate::faults::Detail;
use crate::machine::{Flow, Machine};
use crate::memory::{Cell, Content, Extent, Intent, LARGEST_OBJECT};
use crate::state::State;
use crate::value::{Bits, Calculator, Pointer, Value};
use crate::{CutReason, FaultKind};

/// A size that an input decides takes each value up to this many times the input size.
const SIZES_PER_ELEMENT: u64 = 4;

impl<'p> Machine<'p> {
    pub(super) fn model_memory(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        match site.name {
            "memcpy" | "memmove" | "mempcpy" => {
                let (to, from, size) = (site.value(0)?, site.value(1)?, self.size_argument(state, site, 2)?);
                let size = self.settle_size(state, size, &[(from, Intent::Read), (to, Intent::Write)])?;
                if size > 0 {
                    // Compilers themselves call `memcpy` to assign a struct to itself.
                    if site.name != "memmove" && self.resolve(state, to) != self.resolve(state, from) {
                        self.forbid_overlap(state, (to, Bits::Known(size)), (from, Bits::Known(size)))?;
                    }
                    self.copy_bytes(state, to, from, size)?;
                }
                let end = Bits::Known(if site.name == "mempcpy" { size } else { 0 });
                self.offset(state, to, (end, SIZE), 1).map(Reply::Value)
            }
            "memset" => {
                let (byte, size) =
                    (self.argument(state, site, 1, BYTE)?, self.size_argument(state, site, 2)?);
                self.fill(state, site.value(0)?, byte, size)
            }
            "bzero" | "explicit_bzero" => {
                let size = self.size_argument(state, site, 1)?;
                self.fill(state, site.value(0)?, Bits::Known(0), size)
            }
            "memcmp" | "bcmp" => {
                let size = self.size_argument(state, site, 2)?;
                // It may read them all, wherever the first difference lies.
                self.check_room(state, site.value(0)?, size, Intent::Read)?;
                self.check_room(state, site.value(1)?, size, Intent::Read)?;
                self.compare_bytes(state, site, Some(size), Comparison::Bytes)
            }
            "memchr" => {
                let (wanted, size) =
                    (self.argument(state, site, 1, BYTE)?, self.size_argument(state, site, 2)?);
                if self.is_none_of(state, Some(size)) {
                    return Ok(Reply::Value(Value::ZERO));
                }
                let cursor = self.cursor(state, site.value(0)?, false)?;
                let run = self.scan(state, cursor, Some(size), |machine, byte| {
                    machine.terms.apply(BinaryOp::Eq, 8, byte, wanted)
                })?;
                let is_found = self.terms.on_offsets(BinaryOp::ULt, run.length, size);
                self.pointer_if(state, is_found, site.value(0)?, run.length)
            }
            _ => Ok(Reply::Pass),
        }
    }

    /// Checks that what is written, and what is read to make it, share no byte. Each comes with its size.
    pub(super) fn forbid_overlap(
        &mut self,
        state: &mut State<'p>,
        to: (Value, Bits),
        from: (Value, Bits),
    ) -> Flow {
        let (Value::Pointer(target), Value::Pointer(source)) =
            (self.resolve(state, to.0), self.resolve(state, from.0))
        else {
            return Ok(());
        };
        if target.object != source.object {
            self.note_disjoint(state, target.object, source.object);
            return Ok(());
        }
        let mut starts_in = |one: Pointer, other: Pointer, size: Bits| {
            let gap = self.terms.on_offsets(BinaryOp::Sub, one.offset, other.offset);
            self.terms.on_offsets(BinaryOp::ULt, gap, size)
        };
        let (is_after, is_before) = (starts_in(target, source, from.1), starts_in(source, target, to.1));
        let overlaps = self.terms.either(is_after, is_before);
        let is_own = self.inputs.pointee(target.object).is_none() && matches!(overlaps, Bits::Known(_));
        self.forbid(
            state,
            overlaps,
            FaultKind::OverlappingCopy,
            if is_own { Detail::Own(None) } else { Detail::None },
        )
    }

    /// Checks accesses of one size for every value that it may have, and then forks until it has one.
    pub(super) fn settle_size(
        &mut self,
        state: &mut State<'p>,
        size: Bits,
        accesses: &[(Value, Intent)],
    ) -> Flow<u64> {
        if self.is_none_of(state, Some(size)) {
            return Ok(0);
        }
        let size = self.clamp_size(state, size);
        // An access to an input cuts the sizes past the budget, which are the ones that overrun a buffer.
        let mut accesses = accesses.to_vec();
        accesses.sort_by_cached_key(|(address, _)| {
            matches!(self.resolve(state, *address), Value::Pointer(to) if self.inputs.pointee(to.object).is_some())
        });
        for (address, intent) in accesses {
            self.reach(state, address, size, intent)?;
        }
        let most = Bits::Known(u64::from(self.budget.input_size) * SIZES_PER_ELEMENT);
        let is_small = self.terms.on_offsets(BinaryOp::ULe, size, most);
        let size = if self.is_possible(state, is_small) {
            self.confine(state, is_small, CutReason::InputSize)?;
            self.settle(state, size)?
        } else {
            self.pin(state, size)?
        };
        Ok(size as u64)
    }

    /// A size that no sum with an offset can wrap. What is cut off is too large for any object anyway.
    pub(super) fn clamp_size(&mut self, state: &State<'p>, size: Bits) -> Bits {
        let size = self.simplify(state, size);
        let fits = self.terms.on_offsets(BinaryOp::ULt, size, Bits::Known(LARGEST_OBJECT));
        let fits = self.simplify(state, fits);
        self.terms.choose(fits, crate::value::OFFSET_BITS, size, Bits::Known(LARGEST_OBJECT))
    }

    fn fill(&mut self, state: &mut State<'p>, to: Value, byte: Bits, size: Bits) -> Flow<Reply> {
        // Filling the whole of an allocation needs no value for its size.
        if let Value::Pointer(Pointer { object, offset: Bits::Known(0) }) = self.resolve(state, to)
            && matches!(size, Bits::Term(_))
            && state.memory.get(object).is_some_and(|block| block.extent == Extent::Sized(size))
        {
            self.live_object(state, to)?;
            self.put(
                state,
                object,
                Cell { start: 0, end: LARGEST_OBJECT as i64, content: Content::Fill(byte) },
            );
            return Ok(Reply::Value(to));
        }
        let size = self.settle_size(state, size, &[(to, Intent::Write)])?;
        if size > 0 {
            self.fill_bytes(state, to, byte, size)?;
        }
        Ok(Reply::Value(to))
    }
}
