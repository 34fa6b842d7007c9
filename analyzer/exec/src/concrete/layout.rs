//! Other addresses for the same objects, to tell whether what a scene shows depends on where they lie.

use std::ops::Range;

use super::memory::{Life, MOST_OBJECTS, Mark, split};
use super::{End, Engine, Flow};
use crate::tree::trail::mix;

/// The bits of an address's lower half that differ between layouts.
const SKEW: u64 = 0x0fff_ffff;
/// What `malloc` gives.
const BLOCK_ALIGNMENT: u64 = 16;
/// Tells a number that is an address from one that only looks like it.
const TAG: u64 = MOST_OBJECTS as u64;

impl Engine<'_> {
    /// Has later runs see the addresses of this layout. The first call has to come before any run.
    pub fn lay_out(&mut self, layout: u64) {
        self.code.layout = Some(layout);
    }

    /// The number that the code gets for a pointer.
    pub(super) fn scattered(&mut self, pointer: u64) -> u64 {
        let number = pointer >> 32;
        let Some(layout) = self.code.layout.filter(|_| (1..TAG).contains(&number)) else { return pointer };
        self.progress.has_seen_an_address = true;
        (((number ^ (mix(layout, 1) % TAG)) + TAG) << 32)
            + (pointer as u32 as u64)
            + self.skew(layout, number)
    }

    /// The pointer that such a number stands for.
    pub(super) fn gathered(&self, address: u64) -> u64 {
        let high = (address >> 32).wrapping_sub(TAG);
        let Some(layout) = self.code.layout.filter(|_| high < TAG) else { return address };
        let number = high ^ (mix(layout, 1) % TAG);
        number << 32 | u64::from((address as u32).wrapping_sub(self.skew(layout, number) as u32))
    }

    /// Two pointers as numbers, whose order says nothing of the layout if they lie in one object.
    pub(super) fn ordered(&mut self, pointers: [u64; 2]) -> [u64; 2] {
        if split(pointers[0]).0 == split(pointers[1]).0 {
            pointers
        } else {
            pointers.map(|it| self.scattered(it))
        }
    }

    /// What is left of a pointer that was partly overwritten leads elsewhere in each layout.
    pub(super) fn require_whole_pointer(&mut self, bytes: Range<usize>) -> Flow {
        let marks = &self.memory.marks[bytes];
        let is_torn = marks.contains(&Mark::POINTER) && marks.contains(&Mark::SET);
        self.progress.has_seen_an_address |= is_torn;
        if is_torn { Err(End::Unsupported) } else { Ok(()) }
    }

    fn skew(&self, layout: u64, number: u64) -> u64 {
        let object = self.memory.objects.get(number as usize);
        let alignment = match object.map(|it| (it.life, it.element)) {
            Some((Life::Heap(_) | Life::Ended, _)) => BLOCK_ALIGNMENT,
            Some((_, Some(ty))) => self.program.types(ty).layout(ty.id).map_or(1, |it| it.align),
            _ => 1,
        };
        (mix(mix(layout, number), 1) >> 32 & SKEW) / alignment * alignment
    }
}
