//! The names in each file, kept in the local store by folder, so that a later run reads only the files that have changed.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_solver::{Shelf, Store};
use rustc_hash::FxHashSet;

use super::names::Names;
use crate::file_cache::FileCache;
use crate::files::is_source;
use crate::snapshot::Snapshot;
use crate::stores::key_for_this_build;

#[derive(Default)]
pub(super) struct Catalog {
    files: FileCache<Names>,
    store: Option<Arc<dyn Store>>,
    /// The folders that the store has been asked for.
    recalled: Mutex<FxHashSet<OsString>>,
}

impl Catalog {
    pub(super) fn kept_in(store: Option<Arc<dyn Store>>) -> Self {
        Self { store, ..Self::default() }
    }

    /// `None` if the file cannot be read.
    pub(super) fn get(&self, path: &Path, snapshot: &Snapshot) -> Option<Arc<Names>> {
        path.parent().and_then(|folder| self.recall(folder));
        let scan = |text: &str| {
            tracing::debug!("indexing {}", path.display());
            Names::scan(text, !is_source(path))
        };
        self.files.get(path, snapshot, scan).ok()
    }

    pub(super) fn keep(&self) {
        let Some(store) = &self.store else { return };
        for (folder, files) in self.files.take_news() {
            if let Some((key, bytes)) = key(&folder).zip(postcard::to_allocvec(&files).ok()) {
                store.put(Shelf::Local, key, bytes);
            }
        }
    }

    fn recall(&self, folder: &Path) -> Option<()> {
        let (store, mut recalled) = (self.store.as_ref()?, self.recalled.lock());
        if recalled.contains(folder.as_os_str()) {
            return None;
        }
        recalled.insert(folder.into());
        self.files.adopt(postcard::from_bytes(&store.get(Shelf::Local, key(folder)?)?).ok()?);
        Some(())
    }
}

fn key(folder: &Path) -> Option<u128> {
    key_for_this_build(("names", folder))
}
