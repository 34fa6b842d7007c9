//! Objects as stretches of one array of bytes, with a mark for each byte. An address is an object's number and an offset,
//! so it stays good when it goes through an integer.

use pathlens_ir::{Access, Scalar, TypeRef};
use rustc_hash::FxHashMap;

use super::spare::Spare;
use super::{End, Engine, Flow};
use crate::FaultKind;
use crate::memory::access::{Intent, NULL_PAGE};
use crate::value::ObjectId;

/// The numbers below this are those of functions, globals and inputs, which are the same in every run.
pub(super) const SHARED: usize = 1 << 12;
/// The last of those are for the library's tables.
pub(super) const TABLES: usize = 16;
/// Offset 0 lies in the middle of an object's addresses.
const MIDDLE: u32 = 1 << 31;
/// Constants come first in the array, then the stack, then all else. Pages that are not used cost nothing.
const STACK: u32 = 2 << 20;
const HEAP: u32 = STACK + (1 << 20);
const TOP: u32 = HEAP + (6 << 20);
pub(super) const NO_LIMIT: u32 = MIDDLE - 1;
/// An object gets more room than this only as it is used.
const FIRST_ROOM: u32 = 1 << 11;
pub(super) const LARGEST_INPUT: u32 = 1 << 17;
pub(super) const MOST_OBJECTS: usize = 1 << 17;
/// The arrays of one that has used more are not kept.
const MOST_KEPT_BYTES: usize = 1 << 18;

thread_local! {
    /// Bytes and marks, all zero, and room for the objects.
    static SPARE: Spare<([Vec<u8>; 2], Vec<Object>)> = const { Spare::new() };
}

pub(super) struct Mark;

impl Mark {
    pub(super) const UNSET: u8 = 0;
    pub(super) const SET: u8 = 1;
    /// A byte of an input that may be part of a pointer, or a copy of one, which nothing has looked at yet.
    pub(super) const UNREAD: u8 = 2;
    pub(super) const POINTER: u8 = 4 | Self::SET;
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Life {
    /// It is shared, and this run has not used it.
    #[default]
    Untouched,
    Constant,
    Shared,
    Stack,
    /// A variable or a buffer of a scene.
    Staged,
    /// With the call that allocated it.
    Heap(u32),
    Ended,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Object {
    pub start: u32,
    /// How many of its bytes need no detour to be read, and to be written.
    pub readable: u32,
    pub writable: u32,
    /// How many it has room for so far, and how many it has.
    pub room: u32,
    pub size: u32,
    pub life: Life,
    /// The mark of bytes that it has no room for yet.
    pub rest: u8,
    pub is_sequence: bool,
    pub has_unread: bool,
    /// Whether the outside may have kept it.
    pub has_escaped: bool,
    pub element: Option<TypeRef>,
}

/// Bytes that were copied before anything had looked at them.
struct Copied {
    to: u64,
    from: u64,
    size: u64,
}

pub(super) struct Memory {
    pub bytes: Vec<u8>,
    pub marks: Vec<u8>,
    pub objects: Vec<Object>,
    /// The shared objects that this run has used, constants aside.
    pub touched: Vec<usize>,
    constants_end: u32,
    pub stack_end: u32,
    heap_end: u32,
    /// How far the stack and the heap have reached in any run.
    furthest: [u32; 2],
    copies: Vec<Copied>,
    /// Where pointers have fewer than 64 bits, one in memory is an index into these.
    wide: Vec<u64>,
    narrow: FxHashMap<u64, u64>,
    /// Those of more than 64 bits that this run has made.
    pub wide_numbers: Vec<u128>,
    /// How many bytes this run has copied or cleared.
    pub moved: u64,
    /// The address of the latest access that took a closer look.
    pub last_sought: u64,
}

pub(super) fn address(number: usize) -> u64 {
    (number as u64) << 32 | u64::from(MIDDLE)
}

pub(super) fn address_of(object: ObjectId) -> Flow<u64> {
    match object {
        ObjectId::Shared(index) if (index as usize) < SHARED - TABLES => Ok(address(index as usize + 1)),
        _ => Err(End::Unsupported),
    }
}

/// The object's number and the offset. One before the start is larger than any size.
#[inline(always)]
pub(super) fn split(address: u64) -> (usize, u32) {
    ((address >> 32) as usize, address as u32 ^ MIDDLE)
}

/// A pointer that is moved very far stays at the edge of its object's addresses.
#[inline(always)]
pub(super) fn moved(address: u64, by: i64) -> u64 {
    let moved = address.wrapping_add_signed(by);
    if (moved ^ address) >> 32 == 0 {
        moved
    } else {
        address >> 32 << 32 | u64::from(if by < 0 { 0 } else { u32::MAX })
    }
}

impl Default for Memory {
    fn default() -> Self {
        let (touched, copies, wide, narrow) = Default::default();
        let fresh = || ([(); 2].map(|()| vec![0; TOP as usize]), vec![]);
        let ([bytes, marks], mut objects) = Spare::take(&SPARE).unwrap_or_else(fresh);
        objects.resize(SHARED, Object::default());
        Self {
            bytes,
            marks,
            objects,
            touched,
            constants_end: 0,
            stack_end: STACK,
            heap_end: HEAP,
            furthest: [STACK, HEAP],
            copies,
            wide,
            narrow,
            wide_numbers: vec![],
            moved: 0,
            last_sought: 0,
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let used =
            [0..self.constants_end, STACK..self.furthest[0], HEAP..self.furthest[1].max(self.heap_end)];
        if used.iter().map(ExactSizeIterator::len).sum::<usize>() < MOST_KEPT_BYTES {
            let mut arrays = [&mut self.bytes, &mut self.marks].map(std::mem::take);
            for part in used {
                arrays.iter_mut().for_each(|it| it[part.start as usize..part.end as usize].fill(0));
            }
            self.objects.clear();
            Spare::keep(&SPARE, (arrays, std::mem::take(&mut self.objects)));
        }
    }
}

impl Memory {
    pub(super) fn reset(&mut self) {
        self.furthest[1] = self.furthest[1].max(self.heap_end);
        self.objects.truncate(SHARED);
        self.touched.drain(..).for_each(|number| self.objects[number] = Object::default());
        (self.stack_end, self.heap_end, self.moved) = (STACK, HEAP, 0);
        self.copies.clear();
        self.wide_numbers.clear();
    }

    pub(super) fn objects_used(&self) -> usize {
        self.touched.len() + self.objects.len() - SHARED
    }

    #[inline(always)]
    pub(super) fn is_sequence(&self, address: u64) -> bool {
        self.objects.get(split(address).0).is_some_and(|object| object.is_sequence)
    }

    #[inline(always)]
    pub(super) fn read<const SIZE: usize>(&self, address: u64) -> Option<u64> {
        let (number, offset) = split(address);
        let object = self.objects.get(number).filter(|it| offset as usize + SIZE <= it.readable as usize)?;
        let word = |all: &[u8]| {
            let mut word = [0; 8];
            word[..SIZE]
                .copy_from_slice(all.get(object.start as usize + offset as usize..)?.first_chunk::<SIZE>()?);
            Some(u64::from_le_bytes(word))
        };
        let set = u64::from_le_bytes([Mark::SET; 8]) >> (64 - 8 * SIZE);
        if word(&self.marks)? & set == set { word(&self.bytes) } else { None }
    }

    /// The bytes of one depend on where its object lies.
    pub(super) fn holds_a_pointer(&self, address: u64) -> bool {
        let (number, offset) = split(address);
        let object = self.objects.get(number).filter(|it| offset < it.room);
        object.is_some_and(|it| self.marks[(it.start + offset) as usize] == Mark::POINTER)
    }

    #[inline(always)]
    pub(super) fn write<const SIZE: usize>(&mut self, address: u64, value: u64, mark: u8) -> Option<()> {
        let (number, offset) = split(address);
        let object = self.objects.get(number).filter(|it| offset as usize + SIZE <= it.writable as usize)?;
        let at = object.start as usize + offset as usize;
        *self.marks.get_mut(at..)?.first_chunk_mut()? = [mark; SIZE];
        self.bytes.get_mut(at..)?.first_chunk_mut::<SIZE>()?.copy_from_slice(&value.to_le_bytes()[..SIZE]);
        Some(())
    }

    /// Gives where they start.
    pub(super) fn push_stack(&mut self, size: u32) -> Flow<u32> {
        let start = bump(&mut self.stack_end, size, HEAP)?;
        self.furthest[0] = self.furthest[0].max(self.stack_end);
        Ok(start)
    }

    /// An unset object in the room that [`Self::push_stack`] gave.
    pub(super) fn local(&mut self, start: u32, size: u32, element: Option<TypeRef>) -> Flow<u64> {
        self.mark(start as usize, size as usize, Mark::UNSET);
        self.add(Object {
            start,
            readable: size,
            writable: size,
            room: size,
            size,
            life: Life::Stack,
            element,
            ..Object::default()
        })
    }

    /// One that lasts for all runs, with every byte zero.
    pub(super) fn constant(&mut self, number: usize, size: u32) -> Flow<usize> {
        let start = bump(&mut self.constants_end, size, STACK)?;
        self.mark(start as usize, size as usize, Mark::SET);
        self.objects[number] =
            Object { start, readable: size, room: size, size, life: Life::Constant, ..Object::default() };
        Ok(start as usize)
    }

    pub(super) fn add(&mut self, object: Object) -> Flow<u64> {
        self.objects.push(object);
        if self.objects.len() > MOST_OBJECTS {
            Err(End::Unsupported)
        } else {
            Ok(address(self.objects.len() - 1))
        }
    }

    pub(super) fn end(&mut self, number: usize) {
        let object = &mut self.objects[number];
        (object.life, object.readable, object.writable) = (Life::Ended, 0, 0);
    }

    pub(super) fn mark(&mut self, at: usize, size: usize, mark: u8) {
        self.marks[at..at + size].fill(mark);
        self.moved += size as u64;
    }

    /// The input that a byte which nothing has looked at was copied from.
    fn origin(&self, address: u64) -> u64 {
        let back = |address: u64, it: &Copied| {
            if address.wrapping_sub(it.to) < it.size { it.from + (address - it.to) } else { address }
        };
        self.copies.iter().rev().fold(address, back)
    }

    pub(super) fn narrowed(&mut self, pointer: u64, width: u32) -> u64 {
        if width == 64 || pointer >> 32 == 0 {
            return pointer;
        }
        *self.narrow.entry(pointer).or_insert_with(|| {
            self.wide.push(pointer);
            (1 << (width - 2)) + ((self.wide.len() as u64 - 1) << (width / 8))
        })
    }

    pub(super) fn widened(&self, number: u64, width: u32) -> u64 {
        let index = number.checked_sub(1 << (width - 2)).filter(|_| width < 64);
        index.and_then(|it| self.wide.get((it >> (width / 8)) as usize)).copied().unwrap_or(number)
    }
}

fn bump(end: &mut u32, size: u32, limit: u32) -> Flow<u32> {
    let next = end.checked_add(size).filter(|next| *next <= limit).ok_or(End::Unsupported)?;
    Ok(std::mem::replace(end, next))
}

impl Engine<'_> {
    /// Checks an access, and gives its place in the array. That holds until the object is accessed further on.
    #[inline]
    pub(super) fn reach(&mut self, address: u64, size: u64, intent: Intent) -> Flow<usize> {
        let (number, offset) = split(address);
        let end = size.saturating_add(offset.into());
        let is_ready =
            |it: &Object| end <= u64::from(if intent == Intent::Read { it.readable } else { it.writable });
        if size == 0 || !self.memory.objects.get(number).is_some_and(is_ready) {
            self.prepare(address, end, intent)?;
        }
        Ok(self.memory.objects[number].start as usize + offset as usize)
    }

    fn prepare(&mut self, address: u64, end: u64, intent: Intent) -> Flow {
        let (number, offset) = split(address);
        self.memory.last_sought = address;
        match self.memory.objects.get(number).map(|it| it.life) {
            _ if address < NULL_PAGE => return Err(self.null_use()),
            None => return Err(End::Unsupported),
            Some(Life::Untouched) => self.touch(number)?,
            Some(Life::Ended) => return Err(End::Fault(FaultKind::UseAfterFree)),
            Some(_) => {}
        }
        let mut object = self.memory.objects[number];
        let is_shared = object.life == Life::Shared;
        if is_shared && (object.size == NO_LIMIT || (intent == Intent::Write && self.inputs.is_text(number)))
        {
            // The caller has room for it, and may have some before the pointer too.
            if offset >= MIDDLE || end > LARGEST_INPUT.into() {
                return Err(End::Unsupported);
            }
            object.size = object.size.max(end as u32);
        }
        if end > object.size.into() || (intent == Intent::Write && object.life == Life::Constant) {
            return Err(End::Fault(FaultKind::OutOfBounds));
        }
        if end > object.room.into() {
            let first = if is_shared { 256 } else { FIRST_ROOM };
            let (old, room) =
                (object, (end as u32).max(object.room.saturating_mul(4)).max(first).min(object.size));
            (object.start, object.room) = (bump(&mut self.memory.heap_end, room, TOP)?, room);
            let (kept, start) = (old.start as usize..(old.start + old.room) as usize, object.start as usize);
            self.memory.bytes.copy_within(kept.clone(), start);
            self.memory.marks.copy_within(kept.clone(), start);
            self.memory.bytes[start + kept.len()..start + room as usize].fill(0);
            self.memory.mark(start + kept.len(), room as usize - kept.len(), object.rest);
            if is_shared {
                self.fill(number, start, kept.len()..room as usize)?;
            }
        }
        // The first read and the first write of an input are noted.
        if is_shared && intent == Intent::Read && object.readable == 0 {
            self.inputs.note_sequence(number);
        }
        if !is_shared || intent == Intent::Read || object.readable > 0 {
            object.readable = object.room;
        }
        if object.life != Life::Constant && (!is_shared || intent == Intent::Write || object.writable > 0) {
            object.writable = object.room;
        }
        self.memory.objects[number] = object;
        Ok(())
    }

    /// A null input, or an allocation that the code does not test, is not the function's fault.
    pub(super) fn null_use(&self) -> End {
        let own = if self.library.has_failed { End::Invalid } else { End::Fault(FaultKind::NullDereference) };
        self.inputs.last_null.map_or(own, End::Null)
    }

    pub(super) fn load(&mut self, address: u64, access: Access) -> Flow<u64> {
        let (target, width) = (self.program.target(), self.inputs.vm.width(access.ty));
        let size = access.bits.map_or(self.inputs.vm.size_of(access.ty), |field| field.bytes());
        let at = self.reach(address, size, Intent::Read)?;
        let range = at..at + size as usize;
        if self.memory.marks[range.clone()].contains(&Mark::UNSET) {
            return Err(End::Fault(FaultKind::UninitializedRead));
        }
        if self.memory.marks[range.clone()].contains(&Mark::UNREAD) {
            let origin = self.memory.origin(address);
            if access.ty == Scalar::Pointer {
                let pointer = self.pointer_input(origin)?;
                self.put(at, pointer, Scalar::Pointer);
                return Ok(pointer);
            }
            if self.inputs.note_number(origin, size as u8, access)? {
                self.memory.bytes[at] &= 1;
            }
            self.memory.marks[range.clone()].fill(Mark::SET);
        }
        let number = target.number(self.memory.bytes[range].iter().copied());
        Ok(match access.bits {
            None if access.ty == Scalar::Pointer => self.recovered(number as u64),
            None => self.held(number, access.ty),
            Some(field) => {
                let bits = number >> field.shift & pathlens_solver::mask(field.width);
                let bits = if access.ty.is_signed() {
                    pathlens_solver::to_signed(field.width, bits) as u128
                } else {
                    bits
                };
                self.held(bits & pathlens_solver::mask(width), access.ty)
            }
        })
    }

    pub(super) fn store(&mut self, address: u64, value: u64, access: Access) -> Flow {
        let Some(field) = access.bits else {
            let at = self.reach(address, self.inputs.vm.size_of(access.ty), Intent::Write)?;
            let number = if access.ty == Scalar::Pointer { 0 } else { self.number(value, access.ty) as u64 };
            self.coverage.stored = self.coverage.stored.wrapping_add(number);
            self.put(at, value, access.ty);
            return Ok(());
        };
        let (target, size, value) =
            (self.program.target(), field.bytes() as usize, self.number(value, access.ty));
        let at = self.reach(address, field.bytes(), Intent::Write)?;
        let Memory { bytes, marks, .. } = &mut self.memory;
        let old =
            target.number((at..at + size).map(|at| if marks[at] == Mark::UNSET { 0 } else { bytes[at] }));
        let own = pathlens_solver::mask(field.width) << field.shift;
        bytes[at..]
            .iter_mut()
            .zip(target.bytes(old & !own | value << field.shift & own, size))
            .for_each(|(to, byte)| *to = byte);
        self.memory.mark(at, size, Mark::SET);
        Ok(())
    }

    /// Writes to the array, with no check.
    pub(super) fn put(&mut self, at: usize, value: u64, ty: Scalar) {
        let (size, is_pointer) = (self.inputs.vm.size_of(ty) as usize, ty == Scalar::Pointer);
        let value = if is_pointer { self.stored(value) } else { value };
        let bytes = self.program.target().bytes(self.number(value, ty), size);
        self.memory.bytes[at..].iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
        self.memory.mark(at, size, if is_pointer { Mark::POINTER } else { Mark::SET });
    }

    /// Reads the array, with no check.
    pub(super) fn pointer_at(&self, at: usize) -> u64 {
        let width = self.inputs.vm.pointer_width;
        let number =
            self.program.target().number(self.memory.bytes[at..].iter().take(width as usize / 8).copied());
        self.recovered(number as u64)
    }

    pub(super) fn copy(&mut self, to: u64, from: u64, size: u64) -> Flow {
        self.reach(from, size, Intent::Read)?;
        let (target, source) = (self.reach(to, size, Intent::Write)?, self.reach(from, size, Intent::Read)?);
        let (memory, source) = (&mut self.memory, source..source + size as usize);
        if memory.objects[split(from).0].has_unread && memory.marks[source.clone()].contains(&Mark::UNREAD) {
            memory.objects[split(to).0].has_unread = true;
            memory.copies.push(Copied { to, from, size });
            self.coverage.steps += memory.copies.len() as u64;
        }
        memory.bytes.copy_within(source.clone(), target);
        memory.marks.copy_within(source, target);
        memory.moved += size;
        self.coverage.steps += size / 64;
        Ok(())
    }

    pub(super) fn set_bytes(&mut self, to: u64, byte: u8, size: u64) -> Flow {
        let at = self.reach(to, size, Intent::Write)?;
        self.memory.bytes[at..at + size as usize].fill(byte);
        self.coverage.steps += size / 64;
        self.memory.mark(at, size as usize, Mark::SET);
        Ok(())
    }
}
