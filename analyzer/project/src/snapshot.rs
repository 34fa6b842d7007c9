//! The workspace's files at one moment.

use std::any::Any;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use pathlens_c::Files;
use serde::{Deserialize, Serialize};

use crate::files::{Decoded, Overlay, identity};
use crate::memo::Memo;
use crate::past::Past;

/// A file that is younger than this could be written again with no change in its time stamp.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Lasts for one command or one save, so that all its steps see the same files and look at each once.
#[derive(Default)]
pub struct Snapshot {
    overlay: Overlay,
    /// What stands in for the disk.
    pub(crate) past: Option<Past>,
    /// The workspace roots, if an editor gave any.
    pub editor_folders: Vec<PathBuf>,
    texts: Memo<PathBuf, Result<Arc<str>, (io::ErrorKind, String)>>,
    made: Memo<PathBuf, Arc<OnceLock<Arc<dyn Any + Send + Sync>>>>,
}

/// Tells a file's contents without reading them.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Stamp {
    Settled {
        modified: SystemTime,
        size: u64,
    },
    /// By git's name for it.
    Blob(String),
}

impl Snapshot {
    /// The disk under an editor's saved documents. Its folders are the workspace roots.
    pub fn new(overlay: Overlay, editor_folders: Vec<PathBuf>) -> Self {
        Self { overlay, editor_folders, ..Self::default() }
    }

    /// The same workspace at another time.
    pub fn in_the(&self, past: Past) -> Self {
        Self { past: Some(past), editor_folders: self.editor_folders.clone(), ..Self::default() }
    }

    /// What is made of the files at a place, once for this moment. All that is made is of one type.
    pub(crate) fn made<T: Any + Send + Sync>(&self, place: PathBuf, make: impl FnOnce() -> Arc<T>) -> Arc<T> {
        let slot = self.made.get(place, Arc::default);
        slot.get_or_init(|| make()).clone().downcast().expect("all that is made is of one type")
    }

    /// Whether there is such a file.
    pub fn has(&self, path: &Path) -> bool {
        self.past_has(path).unwrap_or_else(|| self.overlay.get(path).is_some() || path.is_file())
    }

    /// The `.c` files directly in a folder, in order.
    pub(crate) fn sources_in(&self, folder: &Path) -> Vec<PathBuf> {
        let on_disk = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let open =
            self.open_files().cloned().chain(self.past.iter().flat_map(|past| past.sources_under(folder)));
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        let mut sources: Vec<_> = (on_disk.chain(open.filter(|path| path.parent() == Some(folder))))
            .filter(|path| crate::files::is_linked(path) && !is_hidden(path))
            .collect();
        sources.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        sources.dedup();
        sources
    }

    fn past_has(&self, path: &Path) -> Option<bool> {
        self.past.as_ref()?.has(&identity(path))
    }

    /// For a text that is not worth keeping.
    pub fn read_afresh(&self, path: &Path) -> io::Result<Arc<str>> {
        self.read_past(path).map_or_else(|| self.overlay.read(path), |past| Ok(past?.text))
    }

    fn read_past(&self, path: &Path) -> Option<io::Result<Decoded>> {
        self.past.as_ref()?.read(&identity(path))
    }

    /// `None` where only the contents tell.
    pub(crate) fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        if let Some(past) = self.past.as_ref().filter(|_| self.past_has(path).is_some()) {
            return Ok(past.blob(path).map(Stamp::Blob));
        }
        if self.overlay.get(path).is_some() {
            return Ok(None);
        }
        let metadata = path.metadata()?;
        let is_settled = |at: &SystemTime| at.elapsed().is_ok_and(|age| age > SETTLING_TIME);
        Ok(metadata
            .modified()
            .ok()
            .filter(is_settled)
            .map(|modified| Stamp::Settled { modified, size: metadata.len() }))
    }

    /// The documents that an editor has open.
    pub(crate) fn open_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.overlay.0.iter().map(|(path, _)| path)
    }
}

impl Files for Snapshot {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let read = || self.read_afresh(path).map_err(|cause| (cause.kind(), cause.to_string()));
        self.texts.get(path.to_owned(), read).map_err(|(kind, cause)| io::Error::new(kind, cause))
    }

    fn is_latin1(&self, path: &Path) -> bool {
        self.read_past(path).unwrap_or_else(|| Decoded::read(path)).is_ok_and(|file| file.is_latin1)
    }
}
