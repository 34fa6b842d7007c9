//! Short names for paths.

use pathlens_explore::Path;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MIN_DIGITS: usize = 4;

/// Hands out ids that no other path of the function has.
pub(crate) struct Ids(FxHashSet<String>);

impl Ids {
    pub(crate) fn avoiding(taken: &[String]) -> Self {
        Self(taken.iter().cloned().collect())
    }

    /// The shortest start of the hash of its decisions that is still free.
    pub(crate) fn fresh(&mut self, path: &Path) -> String {
        let mut hash = decisions_hash(path);
        loop {
            let digits = format!("{hash:016x}");
            if let Some(id) =
                (MIN_DIGITS..=digits.len()).map(|length| &digits[..length]).find(|id| !self.0.contains(*id))
            {
                self.0.insert(id.to_owned());
                return id.to_owned();
            }
            hash = chain(hash, 0);
        }
    }
}

/// Tells apart the paths of one version. It is the same in every run.
pub(crate) fn decisions_hash(path: &Path) -> u64 {
    path.decisions.iter().fold(chain(0, 0), |hash, decision| chain(hash, decision.hash))
}

fn chain(hash: u64, next: u64) -> u64 {
    xxh3_64_with_seed(&next.to_le_bytes(), hash)
}
