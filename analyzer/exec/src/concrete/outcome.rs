//! What a run has left behind: enough to tell that two versions may differ, and what it has lost.

use std::hash::BuildHasher;

use pathlens_ir::Scalar;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::inputs::object_of;
use super::memory::{Life, Mark, SHARED, address, split};
use super::{End, Engine};
use crate::FaultKind;
use crate::run::frames::result_type;
use crate::tree::trail::mix;

/// Hashes that do not depend on where objects lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// A number is itself.
    pub result: u64,
    pub calls: u64,
    pub memory: u64,
}

/// The blocks and locals that have been come across, in order.
#[derive(Default)]
struct Walk {
    found: Vec<usize>,
    ranks: FxHashMap<usize, u64>,
}

impl Engine<'_> {
    /// That of the last run, which came to this end.
    pub fn outcome(&mut self, end: End) -> Outcome {
        let mut walk = Walk::default();
        let result = if end == End::Returned { self.result_hash(&mut walk) } else { !self.stack.result };
        let memory = if end == End::Returned {
            self.memory_hash(&mut walk).wrapping_add(self.last_error())
        } else {
            0
        };
        Outcome { result, calls: self.outside.calls, memory }
    }

    /// What a run that has returned lets dangle or leak.
    pub(super) fn lost(&mut self) -> Option<FaultKind> {
        let ty = result_type(&self.inputs.vm, self.entry);
        let is_pointer = self.program.types(ty).scalar(ty.id) == Some(Scalar::Pointer);
        if is_pointer
            && self.memory.objects.get(split(self.stack.result).0).is_some_and(|it| it.life == Life::Stack)
        {
            return Some(FaultKind::DanglingPointer);
        }
        if self.library.live_blocks == 0 {
            return None;
        }
        let mut walk = Walk::default();
        for number in (SHARED..self.memory.objects.len()).filter(|it| self.memory.objects[*it].has_escaped) {
            self.pointer_hash(&mut walk, address(number));
        }
        self.result_hash(&mut walk);
        self.memory_hash(&mut walk);
        let mut blocks = self
            .memory
            .objects
            .iter()
            .enumerate()
            .skip(SHARED)
            .filter(|(number, _)| !walk.ranks.contains_key(number));
        self.stack.at =
            blocks.find_map(|(_, it)| if let Life::Heap(call) = it.life { Some(call) } else { None })?;
        Some(FaultKind::MemoryLeak)
    }

    fn result_hash(&mut self, walk: &mut Walk) -> u64 {
        let (ty, result) = (result_type(&self.inputs.vm, self.entry), self.stack.result);
        match self.program.types(ty).scalar(ty.id) {
            Some(Scalar::Pointer) => self.pointer_hash(walk, result),
            Some(_) => result,
            None if self.memory.objects.get(split(result).0).is_some() => {
                self.contents_hash(walk, split(result).0)
            }
            None => 0,
        }
    }

    fn memory_hash(&mut self, walk: &mut Walk) -> u64 {
        let is_changed = |number: &&usize| {
            self.memory.objects[**number].writable > 0 || self.memory.objects[**number].life == Life::Ended
        };
        let mut changed: Vec<_> =
            self.memory.touched.iter().filter(is_changed).map(|it| (self.identity(*it), *it)).collect();
        changed.sort_unstable();
        let mut hash = 0u64;
        for (identity, number) in changed {
            hash = hash.wrapping_add(self.contents_hash(walk, number).wrapping_mul(identity | 1));
        }
        for next in 0.. {
            let Some(number) = walk.found.get(next).copied() else { break };
            hash = mix(hash, self.contents_hash(walk, number));
        }
        hash
    }

    fn identity(&self, number: usize) -> u64 {
        FxBuildHasher.hash_one(self.inputs.vm.inputs.object(object_of(number)).map(|it| &it.input))
    }

    fn pointer_hash(&self, walk: &mut Walk, pointer: u64) -> u64 {
        let (number, offset) = split(pointer);
        let object = match number {
            _ if number == 0 || number >= self.memory.objects.len() => return pointer,
            ..SHARED => self.identity(number),
            _ => *walk.ranks.entry(number).or_insert_with(|| {
                walk.found.push(number);
                walk.found.len() as u64
            }),
        };
        mix(object, offset.into())
    }

    /// Zero if it holds what it did at the start.
    fn contents_hash(&mut self, walk: &mut Walk, number: usize) -> u64 {
        let (object, size) = (self.memory.objects[number], self.inputs.vm.size_of(Scalar::Pointer) as usize);
        if object.life == Life::Ended {
            return 1;
        }
        let (start, initial, mut hash, mut offset) =
            (object.start as usize, self.inputs.initial(number), 0u64, 0);
        let (bytes, marks) = (
            &self.memory.bytes[start..][..object.room as usize],
            &self.memory.marks[start..][..object.room as usize],
        );
        while let Some(mark) = marks.get(offset) {
            let change = match *mark {
                Mark::POINTER => {
                    let pointer = self.pointer_at(start + offset);
                    let is_kept =
                        self.inputs.initial_pointer(address(number) + offset as u64) == Some(pointer);
                    if is_kept { 0 } else { self.pointer_hash(walk, pointer) }
                }
                Mark::UNSET => 0,
                _ => (bytes[offset] ^ initial.get(offset).copied().unwrap_or(0)).into(),
            };
            hash = hash.wrapping_add(change.wrapping_mul(
                (offset as u64 * 2 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(offset as u32) | 1,
            ));
            offset += if *mark == Mark::POINTER { size } else { 1 };
        }
        self.work += u64::from(object.room) / 48;
        hash
    }
}
