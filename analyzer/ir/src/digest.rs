//! Hashes of 128 bits.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_128;

/// A hash that is the same in every run, and too long to collide.
pub fn digest_of(value: impl Hash) -> u128 {
    let mut digest = Digest::default();
    digest.add(value);
    digest.value()
}

/// Gathers bytes and hashes them once, which is faster than many small updates.
#[derive(Default)]
pub(crate) struct Digest(Vec<u8>);

impl Digest {
    pub(crate) fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }

    pub(crate) fn value(&self) -> u128 {
        xxh3_128(&self.0)
    }
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.value() as u64
    }
}
