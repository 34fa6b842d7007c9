//! Memory as objects of bytes. A state holds only the objects that its path has touched, and a fork
//! shares them until one side writes.

use std::rc::Rc;

use pathlens_ir::{Name, SymbolRef, TypeRef};
use pathlens_solver::Var;
use rustc_hash::FxHashMap;

use super::Cells;
use crate::Input;
use crate::tree::trail::Spot;
use crate::value::{Bits, ObjectId, Pointer};

/// In bytes. An allocation of this size or more fails.
pub const LARGEST_OBJECT: u64 = 1 << 47;

/// Whether any object could have a byte at this offset. A pointer may be moved further, but leads nowhere then.
pub(crate) fn is_within_reach(offset: i64) -> bool {
    offset.unsigned_abs() <= LARGEST_OBJECT
}

#[derive(Clone, Default)]
pub struct Memory {
    blocks: FxHashMap<ObjectId, Rc<Block>>,
    made: u32,
    /// The bytes that its state has made since the last fork, or copied in order to write to them.
    pub copied: usize,
    /// Pointer inputs that turned out to point into another object.
    pub aliases: Vec<(ObjectId, Pointer)>,
    /// Those of them that a seed has pointed to a constant.
    pub tables: Vec<(ObjectId, SymbolRef)>,
    /// Pointers that were found to differ, which no later alias may undo.
    pub distinct: Vec<(Pointer, Pointer)>,
    /// Pointer inputs that turned out to be an address such as `MAP_FAILED`.
    pub sentinels: Vec<(ObjectId, Bits)>,
    /// Those that were found not to be one, which no later alias may undo.
    pub ruled_out: Vec<(ObjectId, u64)>,
    /// Inputs that another pointer may point into, so that their own extent says nothing.
    pub spanned: Vec<ObjectId>,
    /// Inputs that the library has returned a pointer into. A test of that for null is no test of the input.
    pub searched: Vec<ObjectId>,
    /// Other types that the code has cast inputs to, at these offsets.
    pub views: Vec<(ObjectId, i64, TypeRef)>,
    pub casts: Vec<Cast>,
}

/// An integer input that the code has cast to a pointer.
#[derive(Clone, Copy)]
pub struct Cast {
    pub var: Var,
    pub pointee: TypeRef,
    /// What it leads to, once the path has followed it.
    pub object: Option<ObjectId>,
}

/// One object, as one path sees it.
#[derive(Clone)]
pub struct Block {
    pub name: Option<Name>,
    pub storage: Storage,
    pub extent: Extent,
    /// For an allocation that asked for one.
    pub alignment: Option<Bits>,
    /// What it holds, if that is known.
    pub element: Option<TypeRef>,
    pub written: Cells,
    /// The inputs that this path has found in it.
    pub initial: Cells,
    /// How far into an input the accesses have gone. A copy may take bytes that nothing then reads.
    pub furthest: i64,
    /// How many bytes at the start of a string are known not to end it.
    pub nonzero: i64,
    /// Whether a string has been indexed by its own length, and so is taken to start at its pointer.
    pub is_measured: bool,
    /// How many accesses at known offsets have each ruled out some of its sizes.
    pub stretches: u32,
    /// Whether the pointer that it came by is null. False once the path has used it.
    pub null: Bits,
    /// A term only after a `realloc` that may have failed.
    pub freed: Bits,
    /// Whether a call was free to leave it in a struct or a global that is an input.
    pub was_in_state: bool,
    /// For a local or an allocation: how the outside came to know of it.
    pub escape: Option<Escape>,
    /// From the lowest to past the highest byte that may have been accessed. Kept only under scrutiny.
    pub touched: (i64, i64),
}

#[derive(Clone)]
pub struct Escape {
    /// Stands for the object in every version that hands it on alike.
    pub input: Input,
    pub is_writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Shared,
    Stack,
    /// With the call that allocated it.
    Heap(Spot),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// In bytes.
    Sized(Bits),
    /// An input that a length goes with, here in bytes. A string may go on past it, if `or_terminated`.
    Counted {
        total: Bits,
        or_terminated: bool,
    },
    Terminated,
    /// The caller's business: no access is a fault.
    Unknown,
}

impl Block {
    pub fn new(name: Option<Name>, storage: Storage, extent: Extent, element: Option<TypeRef>) -> Self {
        Self {
            name,
            storage,
            extent,
            alignment: None,
            element,
            written: Cells::default(),
            initial: Cells::default(),
            furthest: 0,
            nonzero: 0,
            is_measured: false,
            stretches: 0,
            null: Bits::FALSE,
            freed: Bits::FALSE,
            was_in_state: false,
            escape: None,
            touched: (0, 0),
        }
    }
}

impl Memory {
    pub fn make(&mut self, block: Block) -> ObjectId {
        self.made += 1;
        let id = ObjectId::Made(self.made);
        self.insert(id, block);
        id
    }

    pub fn insert(&mut self, id: ObjectId, block: Block) {
        self.copied += size_of::<Block>();
        self.blocks.insert(id, Rc::new(block));
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.copied = self.copied.saturating_sub(size_of::<Block>());
        self.blocks.remove(&id);
    }

    /// `None` for a shared object that is untouched, or a local whose scope has ended.
    pub fn get(&self, id: ObjectId) -> Option<&Block> {
        self.blocks.get(&id).map(Rc::as_ref)
    }

    pub(crate) fn get_mut(&mut self, id: ObjectId) -> Option<&mut Block> {
        let block = self.blocks.get_mut(&id)?;
        if Rc::strong_count(block) > 1 {
            self.copied +=
                size_of::<Block>() + size_of_val(block.written.all()) + size_of_val(block.initial.all());
        }
        Some(Rc::make_mut(block))
    }

    /// False if anything may have been written, made or freed between the two.
    pub(crate) fn holds_the_same(&self, other: &Self) -> bool {
        let is_same = |(id, own): (&ObjectId, &Rc<Block>)| {
            other.get(*id).is_some_and(|it| it.written.all() == own.written.all() && it.freed == own.freed)
        };
        self.len() == other.len() && self.blocks.iter().all(is_same)
    }

    pub(crate) fn len(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn inputs_read(&self) -> usize {
        self.blocks.values().map(|block| block.initial.all().len()).sum()
    }

    /// In a fixed order.
    pub fn ids(&self) -> Vec<ObjectId> {
        let mut ids: Vec<_> = self.blocks.keys().copied().collect();
        ids.sort_unstable();
        ids
    }
}
