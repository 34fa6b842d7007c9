//! The ways to name one file.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use super::normalized;

/// A file's path from a folder that holds it, or from one nearby. Both are identities.
pub fn spelled_from(folder: &Path, file: &Path) -> PathBuf {
    let shared = shared_depth(folder, file);
    if shared <= 1 && !file.starts_with(folder) {
        return file.to_owned();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(file.components().skip(shared)).collect()
}

/// The same for all the ways to name a file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let path = normalized(&std::path::absolute(path).unwrap_or(path.to_owned()));
        // A file that is not there may still be in a folder that a link leads to.
        let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
        path.ancestors().skip(1).find_map(real).unwrap_or_else(|| path.clone())
    })
}

/// How many leading components two paths have in common.
pub(crate) fn shared_depth(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

/// As it is written in a file that a team shares, whatever their systems.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
