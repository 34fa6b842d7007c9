//! What a solver asks of a place where results last.

/// The version of keys and values. A store keeps those of different versions apart.
pub const STORE_FORMAT: u32 = 1;

/// Bytes by key. A store may forget anything, but gives back only what it was given.
pub trait Store: Send + Sync {
    /// `None` if the value is missing, or cannot be had.
    fn get(&self, shelf: Shelf, key: u128) -> Option<Vec<u8>>;

    /// Must not wait for a disk or a network.
    fn put(&self, shelf: Shelf, key: u128, value: Vec<u8>);
}

/// What a value is. Each shelf has keys of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shelf {
    /// Whether a conjunction can hold.
    Answers,
    /// How many solutions a conjunction has.
    Counts,
    /// Whatever a tool keeps for itself. It stays on this machine.
    Local,
}

impl Shelf {
    /// Every shelf.
    pub const ALL: [Self; 3] = [Self::Answers, Self::Counts, Self::Local];
}
