//! What a run has left behind: enough to tell that two versions may differ, and what it has lost.

use std::hash::BuildHasher;

use pathlens_ir::Scalar;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::handles::Handle;
use super::inputs::object_of;
use super::memory::{Life, Mark, SHARED, address, moved, split};
use super::{End, Engine};
use crate::run::frames::result_type;
use crate::tree::trail::mix;
use crate::value::{BYTE, plain_access};
use crate::{FaultKind, price};

const LONGEST_TEXT: i64 = 80;
/// So many bytes that add nothing to a hash are passed over at once. Most of a large buffer does.
const STRETCH: usize = 64;
const WORD: usize = 8;

/// Hashes that do not depend on where objects lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// A number is itself, with any upper half of 128 bits folded in by exclusive or.
    pub result: u64,
    pub calls: u64,
    pub memory: u64,
}

/// What the last call of a run gave, and what the run leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remains {
    pub result: u64,
    /// The short string that the result leads to, if it does to one.
    pub text: Option<Vec<u8>>,
    pub live_blocks: usize,
    pub allocations: u16,
    /// A hash of its outside calls.
    pub calls: u64,
}

/// The blocks and locals that have been come across, in order.
#[derive(Default)]
struct Walk {
    found: Vec<usize>,
    ranks: FxHashMap<usize, u64>,
    /// The same for the shared objects.
    shared: Vec<usize>,
    /// If so, no one reads the hashes.
    seeks_pointers: bool,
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

    /// The same for a scene, less the blocks that its variables lead to.
    pub fn outward_outcome(&mut self, end: End) -> Outcome {
        let whole = self.outcome(end);
        let invented = self.memory.touched.iter().copied().filter(|it| self.is_invented(*it));
        let objects = Vec::from_iter(self.progress.objects.iter().map(|it| split(*it).0).chain(invented));
        let contents = objects.into_iter().map(|it| self.contents_hash(&mut Walk::default(), it));
        Outcome { memory: contents.fold(0, mix), ..whole }
    }

    pub fn remains(&mut self) -> Remains {
        let (result, byte) = (self.stack.result, plain_access(BYTE));
        let (live_blocks, allocations) = (self.library.live_blocks, self.library.allocations);
        let bytes = (0..LONGEST_TEXT).map(|at| moved(result, at)).map_while(|at| {
            self.load(at, byte).ok().filter(|_| !self.memory.holds_a_pointer(at)).map(|it| it as u8)
        });
        let mut text = Vec::from_iter(bytes);
        let text = text.iter().position(|it| *it == 0).map(|length| text.drain(..length).collect());
        Remains { result, text, live_blocks, allocations, calls: self.outside.calls }
    }

    /// That of a run which has stopped between two calls.
    pub(super) fn left_behind(&mut self) -> Outcome {
        Outcome { result: 0, calls: self.outside.calls, memory: self.memory_hash(&mut Walk::default()) }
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
        let has_duties = self.outside.handles.iter().any(|it| it.duty.is_some());
        if self.library.live_blocks == 0 && self.stack.locals.is_empty() && !has_duties {
            return None;
        }
        let mut walk = Walk { seeks_pointers: true, ..Walk::default() };
        self.result_hash(&mut walk);
        self.memory_hash(&mut walk);
        if !self.inputs.vm.is_main() {
            self.suspected = self.suspected.or(self.lost_handle(&walk)).or(self.lent_local(&walk));
        }
        if self.library.live_blocks == 0 {
            return None;
        }
        let mut next = walk.found.len();
        for number in (SHARED..self.memory.objects.len()).filter(|it| self.memory.objects[*it].has_escaped) {
            self.pointer_hash(&mut walk, address(number));
        }
        while let Some(number) = walk.found.get(next).copied() {
            self.contents_hash(&mut walk, number);
            next += 1;
        }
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

    /// A local that the result, a global or an input still leads to.
    fn lent_local(&self, walk: &Walk) -> Option<(u32, FaultKind)> {
        let local = walk.found.iter().find(|number| self.stack.locals.contains(number))?;
        Some((self.memory.objects[*local].start, FaultKind::DanglingPointer))
    }

    fn lost_handle(&self, walk: &Walk) -> Option<(u32, FaultKind)> {
        let (target, objects) = (self.program.target(), &self.memory.objects);
        let is_held = |handle: &Handle| {
            let number = split(handle.value).0;
            if !handle.is_descriptor() {
                return walk.shared.contains(&number)
                    || objects.get(number).is_none_or(|it| it.life == Life::Ended);
            }
            let wanted = Vec::from_iter(target.bytes(handle.value.into(), target.int.size as usize));
            let written = self.memory.touched.iter().filter(|it| objects[**it].writable > 0);
            let result = split(self.stack.result).0;
            let mut kept = written.chain(&walk.found).chain([&result]).filter_map(|it| objects.get(*it));
            self.stack.result == handle.value
                || kept.any(|it| {
                    self.memory.bytes[it.start as usize..][..it.room as usize]
                        .chunks(wanted.len())
                        .any(|it| it == wanted)
                })
        };
        self.outside.handles.iter().filter(|it| it.duty.is_some()).find(|it| !is_held(it))?.duty
    }

    fn result_hash(&mut self, walk: &mut Walk) -> u64 {
        let (ty, result) = (result_type(&self.inputs.vm, self.entry), self.stack.result);
        match self.program.types(ty).scalar(ty.id) {
            Some(Scalar::Pointer) => self.pointer_hash(walk, result),
            Some(ty) => {
                let number = self.number(result, ty);
                number as u64 ^ (number >> 64) as u64
            }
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
        self.progress.objects.iter().for_each(|it| _ = self.pointer_hash(walk, *it));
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
            ..SHARED => {
                walk.shared.push(number);
                self.identity(number)
            }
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
        let seeks_pointers = walk.seeks_pointers;
        let (start, initial, mut hash, mut offset) =
            (object.start as usize, self.inputs.initial(number), 0u64, 0);
        let (bytes, marks) = (
            &self.memory.bytes[start..][..object.room as usize],
            &self.memory.marks[start..][..object.room as usize],
        );
        let is_blank = |at: usize| {
            let any = |all: &[u8]| {
                Some(all.get(at..)?.first_chunk::<STRETCH>()?.iter().fold(0, |any, it| any | it))
            };
            let Some(marks) = any(marks).filter(|it| it & Mark::POINTER != Mark::POINTER) else {
                return false;
            };
            marks == Mark::UNSET || seeks_pointers || (at >= initial.len() && any(bytes) == Some(0))
        };
        let is_kept_word = |at: usize| {
            let word = |all: &[u8]| all.get(at..)?.first_chunk::<WORD>().copied();
            let before = if at >= initial.len() { Some([0; WORD]) } else { word(initial) };
            word(marks).is_some_and(|it| !it.contains(&Mark::POINTER)) && word(bytes) == before
        };
        let mut skipped = 0;
        while let Some(mark) = marks.get(offset) {
            if offset % STRETCH == 0 && is_blank(offset) {
                (offset, skipped) = (offset + STRETCH, skipped + STRETCH as u64);
                continue;
            }
            if offset % WORD == 0 && is_kept_word(offset) {
                offset += WORD;
                continue;
            }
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
        self.work += (u64::from(object.room) - skipped) / price::HASHED_BYTES_PER_UNIT
            + skipped / price::CONCRETE_BYTES_PER_UNIT;
        hash
    }
}
