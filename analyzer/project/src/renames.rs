//! Which new source is a vanished one under another name. Git knows only for those that are staged.

use std::path::PathBuf;

use pathlens_c::Files;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::snapshot::Snapshot;

/// The share of their lines that two versions of one file have in common, at least.
const LEAST_LIKENESS: f64 = 0.5;

/// For each added file that was renamed, the path that it had.
pub fn renames(
    gone: &[PathBuf],
    added: &[PathBuf],
    then: &Snapshot,
    now: &Snapshot,
) -> FxHashMap<PathBuf, PathBuf> {
    let olds: Vec<_> = gone.iter().filter(|_| !added.is_empty()).map(|it| (it, lines(it, then))).collect();
    let mut pairs = vec![];
    for new in added.iter().filter(|_| !gone.is_empty()) {
        let new_lines = lines(new, now);
        for (old, old_lines) in &olds {
            let shared = old_lines.intersection(&new_lines).count();
            let likeness = 2.0 * shared as f64 / (old_lines.len() + new_lines.len()).max(1) as f64;
            let is_namesake = old.file_name() == new.file_name();
            if likeness >= LEAST_LIKENESS || (is_namesake && shared > 0) {
                pairs.push((likeness + f64::from(is_namesake), new, *old));
            }
        }
    }
    pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut taken, mut renames) = (FxHashSet::default(), FxHashMap::default());
    for (_, new, old) in pairs {
        if !renames.contains_key(new) && taken.insert(old) {
            renames.insert(new.clone(), old.clone());
        }
    }
    renames
}

/// Those that hold more than punctuation.
fn lines(file: &std::path::Path, snapshot: &Snapshot) -> FxHashSet<u64> {
    let text = snapshot.read(file).unwrap_or_default();
    let lines = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    lines.map(|line| xxh3_64(line.as_bytes())).collect()
}
