//! An input as bytes, which is quick to change and to run.

use std::rc::Rc;

use pathlens_ir::Scalar;

use crate::Input;
use crate::value::ObjectId;

/// One part of the samples of one engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub(super) u32);

/// Sorted. A part that is missing is its gene's `initial`, and the bytes past a part's end are zero.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sample(pub Vec<(Key, Rc<Vec<u8>>)>);

/// What one part stands for.
#[derive(Clone)]
pub struct Gene {
    pub input: Input,
    pub(super) source: Source,
    /// The size of an element, if it is a sequence of numbers, and otherwise 0.
    pub stride: usize,
    /// Whether a zero ends it.
    pub is_text: bool,
    /// The number that says how many elements it has.
    pub length: Option<Read>,
    pub initial: Rc<Vec<u8>>,
    /// Equal in two versions that lay it out alike. `None` until a run has used it.
    pub layout: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Object(ObjectId),
    /// One of an open scene.
    Argument,
    /// What one function returns, call after call.
    Answers(Scalar),
    /// The same for one that returns bytes, and then the end of the file.
    Stream,
    /// Whether a pointer is null.
    Null,
    /// Which of the constants that suit this object it is. Past the last, it is invented.
    Table(ObjectId),
    /// How far into an object a second pointer leads.
    Distance,
    /// The number of the allocation that fails, from 1.
    Failure,
    /// How many links of lists and trees are not null, where no other part says.
    Links,
}

/// Some bytes of a sample that a run has used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    pub key: Key,
    pub offset: u32,
    pub size: u8,
    pub reading: Reading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Integer,
    Float,
    /// A `long double` of this width.
    WideFloat(u8),
    Truth,
    /// With what it was.
    Null(bool),
    /// With how many allocations there were.
    Failure(u16),
    Links,
    /// With how many there are, and whether it was one.
    Table(u8, bool),
    /// The whole part.
    Sequence,
}

impl Clone for Sample {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }
}

impl Sample {
    pub fn get(&self, key: Key) -> Option<&Rc<Vec<u8>>> {
        self.position(key).ok().map(|at| &self.0[at].1)
    }

    pub fn edit(&mut self, key: Key, initial: &Rc<Vec<u8>>) -> &mut Vec<u8> {
        let at = self.position(key).unwrap_or_else(|at| {
            self.0.insert(at, (key, initial.clone()));
            at
        });
        Rc::make_mut(&mut self.0[at].1)
    }

    pub fn number(&self, read: Read, initial: &[u8]) -> u64 {
        number_in(self.get(read.key).map_or(initial, |it| it), read.offset as usize, read.size.into())
    }

    pub fn set_number(&mut self, read: Read, initial: &Rc<Vec<u8>>, value: u64) {
        let (bytes, start, size) =
            (self.edit(read.key, initial), read.offset as usize, usize::from(read.size));
        bytes.resize(bytes.len().max(start + size), 0);
        bytes[start..start + size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    fn position(&self, key: Key) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |(own, _)| *own)
    }
}

/// With the least significant byte first.
pub(super) fn number_in(bytes: &[u8], start: usize, size: usize) -> u64 {
    bytes.iter().skip(start).take(size).rev().fold(0, |high, byte| high << 8 | u64::from(*byte))
}
