//! `malloc` and `free`. An allocation may fail only where the code tests for that: one that is used
//! untested is taken to have succeeded.

use pathlens_solver::BinaryOp;

use super::errno::{INVALID_ARGUMENT, NO_MEMORY};
use super::tokens::POINTER;
use super::{Reply, SIZE, Site};
use crate::faults::{Check, Detail};
use crate::inputs::{Label, Provenance};
use crate::machine::{Flow, Machine};
use crate::memory::{Block, Cell, Content, Extent, Intent, LARGEST_OBJECT, Storage, is_within_reach};
use crate::state::{Allocation, State};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{FaultKind, Input, Route};

impl<'p> Machine<'p> {
    pub(super) fn model_allocation(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let object = match site.name {
            "malloc" | "aligned_alloc" | "memalign" => {
                let size = self.size_argument(state, site, usize::from(site.name != "malloc"))?;
                self.allocate(state, site.name, size)?
            }
            "calloc" => {
                let size = self.product(state, site, 0)?;
                let object = self.allocate(state, site.name, size)?;
                let end = if let Bits::Known(size) = size { size } else { LARGEST_OBJECT };
                self.put(
                    state,
                    object,
                    Cell {
                        start: 0,
                        end: end.min(LARGEST_OBJECT) as i64,
                        content: Content::Fill(Bits::Known(0)),
                    },
                );
                object
            }
            "realloc" | "reallocarray" => {
                let size = if site.name == "realloc" {
                    self.size_argument(state, site, 1)?
                } else {
                    self.product(state, site, 1)?
                };
                return self.reallocate(state, site.value(0)?, size);
            }
            "posix_memalign" => {
                let (to, size) = (site.value(0)?, self.size_argument(state, site, 2)?);
                let alignment = self.size_argument(state, site, 1)?;
                let below = self.terms.on_offsets(BinaryOp::Sub, alignment, Bits::Known(1));
                let shared = self.terms.on_offsets(BinaryOp::And, alignment, below);
                let is_power = self.terms.equals(OFFSET_BITS, shared, 0);
                let is_enough =
                    self.terms.on_offsets(BinaryOp::ULe, Bits::Known(self.size_of(POINTER.ty)), alignment);
                let is_valid = self.terms.both(is_power, is_enough);
                if !self.decide(state, is_valid) {
                    return Ok(Reply::Number(Bits::Known(INVALID_ARGUMENT), SIZE));
                }
                self.locate(state, to, self.size_of(POINTER.ty), Intent::Write)?;
                let object = self.allocate(state, site.name, size)?;
                self.store(state, to, Pointer::to(object).into(), POINTER)?;
                let fails = self.is_null(state, object);
                return Ok(Reply::Number(
                    self.terms.choose(fails, OFFSET_BITS, Bits::Known(NO_MEMORY), Bits::Known(0)),
                    SIZE,
                ));
            }
            "free" => {
                if let Some(object) = self.freeable(state, site.value(0)?)? {
                    self.mark_freed(state, object, Bits::TRUE);
                }
                return Ok(Reply::Nothing);
            }
            "alloca" | "__builtin_alloca" => {
                let size = self.size_argument(state, site, 0)?;
                return self.allocate_on_stack(state, size, 1).map(Reply::Value);
            }
            _ => return Ok(Reply::Pass),
        };
        Ok(Reply::Value(Pointer::to(object).into()))
    }

    pub(super) fn allocate(&mut self, state: &mut State<'p>, function: &str, size: Bits) -> Flow<ObjectId> {
        let name = self.next_answer(state, &Label::outside(&format!("{function}()"))).name;
        // By number, so that the same ones fail in every version, whichever functions make them.
        let input =
            Route::Answer(Input::outside("an allocation"), state.world.allocations.len() as u32 + 1).into();
        let label = Label { input, name: format!("{name} == NULL") };
        let mut fails = self.plain_variable(&label, 1, false, Provenance::Allocation);
        let fits = self.terms.on_offsets(BinaryOp::ULt, size, Bits::Known(LARGEST_OBJECT));
        if self.twin.is_some() {
            // The other version may ask for a size that does fit.
            let is_too_large = self.terms.negate(fits);
            let is_too_large = self.simplify(state, is_too_large);
            fails = self.terms.either(fails, is_too_large);
        } else {
            let is_possible = self.terms.either(fails, fits);
            self.assume(state, is_possible)?;
        }
        let block = Block::new(None, Storage::Heap(state.frame.spot()), Extent::Sized(size), None);
        let object = state.memory.make(Block { null: fails, ..block });
        state.frame.allocations.push(object);
        state.world_mut().allocations.push(Allocation { name: name.into(), fails, size });
        self.set_errno_if(state, fails, NO_MEMORY);
        Ok(object)
    }

    /// The product of two arguments, or a size too large for any object.
    fn product(&mut self, state: &mut State<'p>, site: &Site, first: usize) -> Flow<Bits> {
        let (count, size) =
            (self.size_argument(state, site, first)?, self.size_argument(state, site, first + 1)?);
        let limit = |factor| {
            if let Bits::Known(factor) = factor { Some(LARGEST_OBJECT / u64::max(factor, 1)) } else { None }
        };
        let (count_limit, size_limit) = match (limit(size), limit(count)) {
            (Some(limit), _) => (limit, u64::MAX),
            (None, Some(limit)) => (u64::MAX, limit),
            (None, None) => (u32::MAX.into(), u32::MAX.into()),
        };
        let count_fits = self.terms.on_offsets(BinaryOp::ULe, count, Bits::Known(count_limit));
        let size_fits = self.terms.on_offsets(BinaryOp::ULe, size, Bits::Known(size_limit));
        let fits = self.terms.both(count_fits, size_fits);
        let fits = self.simplify(state, fits);
        let product = self.terms.on_offsets(BinaryOp::Mul, count, size);
        Ok(self.terms.choose(fits, OFFSET_BITS, product, Bits::Known(LARGEST_OBJECT)))
    }

    fn reallocate(&mut self, state: &mut State<'p>, old: Value, size: Bits) -> Flow<Reply> {
        let old = self.freeable(state, old)?;
        let is_empty = self.terms.equals(OFFSET_BITS, size, 0);
        let is_empty = self.simplify(state, is_empty);
        if let (Some(old), Bits::TRUE) = (old, is_empty) {
            self.mark_freed(state, old, Bits::TRUE);
            return Ok(Reply::Value(Value::ZERO));
        }
        let new = self.allocate(state, "realloc", size)?;
        if let Some(old) = old {
            let element = self.block_mut(state, old).and_then(|block| block.element);
            let kept = match state.memory.get(old).map(|block| block.extent) {
                Some(Extent::Sized(Bits::Known(size))) => size,
                _ => LARGEST_OBJECT,
            };
            let kept = if let Bits::Known(size) = size { size.min(kept) } else { kept };
            self.transfer(state, (old, 0), (new, 0), kept);
            let Some(block) = state.memory.get_mut(new) else { return Ok(Reply::Nothing) };
            block.element = element.filter(|ty| self.program.types(*ty).size(ty.id).is_some());
            // For a size of 0, glibc frees the block and returns null.
            let (fails, is_any) = (block.null, self.terms.negate(is_empty));
            let is_possible = self.terms.either(fails, is_any);
            self.assume(state, is_possible)?;
            let succeeds = self.terms.negate(fails);
            let is_freed = self.terms.either(succeeds, is_empty);
            self.mark_freed(state, old, is_freed);
        }
        Ok(Reply::Value(Pointer::to(new).into()))
    }

    /// The object that a pointer may free; `None` for null.
    fn freeable(&mut self, state: &mut State<'p>, address: Value) -> Flow<Option<ObjectId>> {
        let pointer = match self.resolve(state, address) {
            Value::ZERO => return Ok(None),
            Value::Pointer(pointer) => pointer,
            _ => return Err(self.fail(state, FaultKind::InvalidFree, Detail::None)),
        };
        if self.is_null(state, pointer.object) == Bits::TRUE {
            return Ok(None);
        }
        let is_input = self.inputs.pointee(pointer.object).is_some();
        let block = state.memory.get(pointer.object);
        if !is_input && !block.is_some_and(|block| matches!(block.storage, Storage::Heap(_))) {
            // An input that was found equal to a global is the caller's mistake, if it is one.
            let is_own = address == pointer.into();
            return Err(self.fail(
                state,
                FaultKind::InvalidFree,
                if is_own { Detail::Own(None) } else { Detail::None },
            ));
        }
        if self.is_freed(state, pointer.object)? {
            return Err(self.fail(state, FaultKind::DoubleFree, Detail::Freed(pointer.object)));
        }
        // An input may itself point into the middle of its block, as past a header.
        let (start, detail) =
            if is_input { (BinaryOp::SLe, Detail::None) } else { (BinaryOp::Eq, Detail::Own(None)) };
        let is_start = self.terms.on_offsets(start, pointer.offset, Bits::Known(0));
        self.require(state, Check::new(FaultKind::InvalidFree, is_start, detail))?;
        if let (true, Bits::Known(offset @ 1..)) = (is_input, pointer.offset)
            && is_within_reach(offset as i64)
        {
            // A test's block has to start there.
            self.read(state, pointer.object, offset as i64, super::BYTE);
        }
        Ok(Some(pointer.object))
    }

    fn mark_freed(&mut self, state: &mut State<'p>, object: ObjectId, freed: Bits) {
        if let Some(block) = self.block_mut(state, object) {
            block.freed = freed;
            self.note_free(state, object);
        }
    }

    /// Whether an object has been freed. A `realloc` that the path has not tested is taken to have succeeded.
    pub(crate) fn is_freed(&mut self, state: &mut State<'p>, object: ObjectId) -> Flow<bool> {
        let freed = state.memory.get(object).map_or(Bits::FALSE, |block| block.freed);
        match self.simplify(state, freed) {
            Bits::FALSE => Ok(false),
            freed @ Bits::Term(_) if !self.awaits_test(freed) => {
                let is_kept = self.terms.negate(freed);
                if !self.is_possible(state, is_kept) {
                    return Ok(true);
                }
                self.assumptions.insert("a block is not used again after a `realloc` to 0 bytes".into());
                self.assume(state, is_kept).map(|()| false)
            }
            freed => self.assume(state, freed).map(|()| true),
        }
    }

    /// Whether a simplified condition rests on an allocation that the path has not tested.
    pub(super) fn awaits_test(&self, condition: Bits) -> bool {
        let Bits::Term(term) = condition else { return false };
        self.terms.variables(term).iter().any(|var| self.inputs.provenance(*var) == Provenance::Allocation)
    }
}
