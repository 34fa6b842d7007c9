//! What has been made of files, for as long as each stays as it was.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::snapshot::{Snapshot, Stamp};

/// A file and its baseline are asked for in turn.
const VERSIONS_KEPT: usize = 2;

pub(crate) struct FileCache<T>(Mutex<Tables<T>>);

struct Tables<T> {
    /// By the bytes of the path, which hash faster. The latest version comes first.
    files: FxHashMap<std::ffi::OsString, Vec<Version<T>>>,
    /// The folders with news.
    changed: FxHashSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Version<T> {
    stamps: Vec<Stamp>,
    digest: u128,
    made: Arc<T>,
}

/// What is known of the files in one folder.
pub(crate) type Folder<T> = Vec<(PathBuf, Vec<Version<T>>)>;

impl<T> FileCache<T> {
    pub(crate) fn get(
        &self,
        path: &Path,
        snapshot: &Snapshot,
        make: impl FnOnce(&str) -> T,
    ) -> io::Result<Arc<T>> {
        let stamp = snapshot.stamp(path)?;
        if let Some(made) = stamp.as_ref().and_then(|stamp| self.find(path, |it| it.stamps.contains(stamp))) {
            return Ok(made);
        }
        // Most such files are never compiled, so the snapshot does not keep their text.
        let text = snapshot.read_afresh(path)?;
        let digest = xxh3_128(text.as_bytes());
        let known = self.find(path, |it| it.digest == digest);
        let made = known.clone().unwrap_or_else(|| Arc::new(make(&text)));

        let Tables { files, changed } = &mut *self.0.lock();
        changed.extend(path.parent().filter(|_| stamp.is_some() || known.is_none()).map(Path::to_owned));
        let versions = files.entry(path.into()).or_default();
        let earlier = versions.extract_if(.., |it| it.digest == digest).flat_map(|it| it.stamps);
        let mut stamps = Vec::from_iter(stamp.into_iter().chain(earlier));
        stamps.truncate(VERSIONS_KEPT);
        versions.insert(0, Version { stamps, digest, made: made.clone() });
        versions.truncate(VERSIONS_KEPT);
        Ok(made)
    }

    /// Takes what an earlier run has left.
    pub(crate) fn adopt(&self, folder: Folder<T>) {
        self.0.lock().files.extend(folder.into_iter().map(|(path, versions)| (path.into(), versions)));
    }

    /// The folders in which something has been learned since the last call.
    pub(crate) fn take_news(&self) -> FxHashMap<PathBuf, Folder<T>> {
        let Tables { files, changed } = &mut *self.0.lock();
        let mut news = FxHashMap::from_iter(changed.drain().map(|folder| (folder, vec![])));
        for (path, versions) in files.iter().map(|(path, versions)| (Path::new(path), versions)) {
            let copy = |it: &Version<T>| Version {
                stamps: it.stamps.clone(),
                digest: it.digest,
                made: it.made.clone(),
            };
            if let Some(folder) = path.parent().and_then(|folder| news.get_mut(folder)) {
                folder.push((path.to_owned(), versions.iter().map(copy).collect()));
            }
        }
        news
    }

    fn find(&self, path: &Path, fits: impl Fn(&Version<T>) -> bool) -> Option<Arc<T>> {
        Some(self.0.lock().files.get(path.as_os_str())?.iter().find(|it| fits(it))?.made.clone())
    }
}

impl<T> Default for FileCache<T> {
    fn default() -> Self {
        Self(Mutex::new(Tables { files: FxHashMap::default(), changed: FxHashSet::default() }))
    }
}
