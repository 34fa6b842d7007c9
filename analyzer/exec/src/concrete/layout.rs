//! The numbers that the code sees for pointers, in memory too. Other layouts tell whether a scene depends on those.

use super::Engine;
use super::memory::{Life, MOST_OBJECTS, SHARED, split};
use crate::test::ALIGNMENT;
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

    /// The number for a pointer.
    pub(super) fn exposed(&mut self, pointer: u64) -> u64 {
        let (number, width) = (pointer >> 32, self.inputs.vm.pointer_width);
        let Some(layout) = self.code.layout.filter(|_| width == 64 && (1..TAG).contains(&number)) else {
            return self.memory.narrowed(pointer, width);
        };
        let skew = mix(layout, number) & SKEW & !(self.alignment(number) - 1);
        // An object keeps the place that it is first seen at.
        let skew = *self.progress.skews.entry(number).or_insert(skew);
        (((number ^ (mix(layout, 0) % TAG)) + TAG) << 32) + u64::from(pointer as u32) + skew
    }

    /// The same for memory. A constant lasts for all runs, and so must the pointers in it.
    pub(super) fn stored(&mut self, pointer: u64) -> u64 {
        let width = self.inputs.vm.pointer_width;
        if split(pointer).0 < SHARED { self.memory.narrowed(pointer, width) } else { self.exposed(pointer) }
    }

    /// The pointer that such a number stands for.
    pub(super) fn recovered(&self, address: u64) -> u64 {
        let (high, width) = ((address >> 32).wrapping_sub(TAG), self.inputs.vm.pointer_width);
        let Some(layout) = self.code.layout.filter(|_| width == 64 && high < TAG) else {
            return self.memory.widened(address, width);
        };
        let number = high ^ (mix(layout, 0) % TAG);
        let skew = self.progress.skews.get(&number).copied().unwrap_or(0);
        number << 32 | u64::from((address as u32).wrapping_sub(skew as u32))
    }

    /// Two pointers as numbers to compare or subtract. That says nothing of the layout if they lie in one object.
    pub(super) fn side_by_side(&mut self, pointers: [u64; 2]) -> [u64; 2] {
        let are_apart = split(pointers[0]).0 != split(pointers[1]).0;
        self.progress.has_seen_an_address |= are_apart;
        if are_apart { pointers.map(|it| self.exposed(it)) } else { pointers }
    }

    fn alignment(&self, number: u64) -> u64 {
        match self.memory.objects.get(number as usize).map(|it| (it.life, it.element)) {
            Some((Life::Heap(_), _)) => BLOCK_ALIGNMENT,
            _ if self.is_invented(number as usize) && !self.inputs.vm.is_at_start_up => ALIGNMENT,
            Some((_, Some(ty))) => self.program.types(ty).layout(ty.id).map_or(1, |it| it.align.max(1)),
            _ => 1,
        }
    }
}
