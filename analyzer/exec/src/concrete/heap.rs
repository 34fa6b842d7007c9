//! `malloc` and its kin. The sample says which allocation fails.

use pathlens_ir::Scalar;

use super::memory::{Life, Mark, Object, split};
use super::sample::{Source, number_in};
use super::{End, Engine, Flow, Read, Reading};
use crate::memory::access::Intent;
use crate::models::errno::{INVALID_ARGUMENT, NO_MEMORY};
use crate::value::POINTER;
use crate::{FaultKind, Input, Route};

/// A larger block makes a test that few machines can run.
const LARGEST_BLOCK: u64 = 1 << 28;

impl Engine<'_> {
    /// `rest` is the mark of its bytes.
    pub(super) fn allocate(&mut self, size: u64, rest: u8) -> Flow<u64> {
        let (library, inputs) = (&mut self.library, &mut self.inputs);
        let (key, mut read) = library.failure.unwrap_or_else(|| {
            (inputs.define(&Route::Answer(Input::allocator(), 0).into(), Source::Failure, 0), 0)
        });
        if library.allocations == 0 {
            read = inputs.reads.len();
            inputs.reads.push(Read { key, offset: 0, size: 2, reading: Reading::Truth });
        }
        (library.failure, library.allocations) = (Some((key, read)), library.allocations.saturating_add(1));
        inputs.reads[read].reading = Reading::Failure(library.allocations);
        if number_in(inputs.part(key), 0, 2) == u64::from(library.allocations) {
            library.has_failed = true;
            return self.set_errno(NO_MEMORY).map(|()| 0);
        }
        library.live_blocks += 1;
        // A test goes on past a harmless read of unset bytes, as it would natively.
        let rest = if self.files.is_some() { Mark::SET } else { rest };
        let size = if size <= LARGEST_BLOCK { size as u32 } else { return Err(End::Invalid) };
        self.memory.add(Object { size, life: Life::Heap(self.stack.at), rest, ..Object::default() })
    }

    /// Gives the code of the error.
    pub(super) fn allocate_aligned(&mut self, to: u64, alignment: u64, size: u64) -> Flow<u64> {
        if !alignment.is_power_of_two() || alignment < self.inputs.vm.size_of(Scalar::Pointer) {
            return Ok(INVALID_ARGUMENT);
        }
        let block = self.allocate(size, Mark::UNSET)?;
        self.store(to, block, POINTER).map(|()| if block == 0 { NO_MEMORY } else { 0 })
    }

    pub(super) fn reallocate(&mut self, old: u64, size: u64) -> Flow<u64> {
        if old != 0 && size == 0 {
            return self.free(old).map(|()| 0);
        }
        let new = self.allocate(size, Mark::UNSET)?;
        if old != 0 && new != 0 {
            self.reach(old, 0, Intent::Read)?;
            let Object { life, rest, room, size: whole, element, .. } = self.memory.objects[split(old).0];
            let kept = if life == Life::Shared {
                whole.min(1 << 12)
            } else if rest == Mark::UNSET {
                room
            } else {
                whole
            };
            self.memory.objects[split(new).0].element = element;
            self.copy(new, old, size.min(kept.into()))?;
            self.free(old)?;
        }
        Ok(new)
    }

    pub(super) fn free(&mut self, block: u64) -> Flow {
        let (number, offset) = split(block);
        let is_input = self.is_invented(number);
        match self.memory.objects.get(number).map(|it| it.life) {
            _ if block == 0 => return Ok(()),
            Some(Life::Ended) => return Err(End::Fault(FaultKind::DoubleFree)),
            Some(Life::Heap(_)) if offset == 0 => self.library.live_blocks -= 1,
            Some(Life::Untouched) if is_input => self.touch(number)?,
            Some(Life::Shared) if is_input => {}
            Some(Life::Staged) => return Err(End::Invalid),
            _ => return Err(End::Fault(FaultKind::InvalidFree)),
        }
        self.memory.end(number);
        Ok(())
    }
}
