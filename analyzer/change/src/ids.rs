//! Short names for paths.

use pathlens_search::Path;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// So many that an id need not depend on the function's other paths, which a shard does not see.
const DIGITS: usize = 12;

/// Hands out ids that no other path of the function has.
pub(crate) struct Ids(FxHashSet<String>);

impl Ids {
    pub(crate) fn avoiding(taken: &[String]) -> Self {
        Self(taken.iter().cloned().collect())
    }

    /// The start of the hash of its decisions, with zeros after it until it is free.
    pub(crate) fn fresh(&mut self, path: &Path) -> String {
        let mut id = format!("{:016x}", decisions_hash(path))[..DIGITS].to_owned();
        while !self.0.insert(id.clone()) {
            id.push('0');
        }
        id
    }
}

/// Ids are kept in reports and suites, so this must not follow the hash of a course.
fn decisions_hash(path: &Path) -> u64 {
    path.course.decisions().iter().fold(chain(0, 0), |hash, decision| chain(hash, decision.hash))
}

fn chain(hash: u64, next: u64) -> u64 {
    xxh3_64_with_seed(&next.to_le_bytes(), hash)
}
