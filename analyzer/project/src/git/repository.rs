//! One repository, or one submodule: its commits, and its blobs as they would be checked out.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::GitError;
use super::blobs::Blobs;
use super::checkout::{Conversion, large_object};
use super::command::{output, path};
use crate::files::{identity, read_bytes};
use crate::memo::Memo;

pub(super) struct Repository {
    pub(super) root: PathBuf,
    conversions: FxHashMap<PathBuf, Conversion>,
    common_folder: OnceLock<Option<PathBuf>>,
    blobs: Mutex<Option<Blobs>>,
    contents: Memo<String, Result<Arc<[u8]>, String>>,
}

/// A file of a commit, as the compiler would have seen it.
pub(super) struct CheckedOut {
    pub(super) bytes: Arc<[u8]>,
    /// Why that cannot be known. The bytes are then the working file's.
    pub(super) doubt: Option<String>,
}

impl Repository {
    pub(super) fn new(root: PathBuf, conversions: FxHashMap<PathBuf, Conversion>) -> Self {
        let (common_folder, blobs, contents) = Default::default();
        Self { root, conversions, common_folder, blobs, contents }
    }

    pub(super) fn converts(&self, file: &Path) -> bool {
        self.conversions.contains_key(file)
    }

    pub(super) fn check_out(&self, file: &Path, id: &str) -> io::Result<CheckedOut> {
        let (blob, known) = (self.blob(id)?, |bytes| Ok(CheckedOut { bytes, doubt: None }));
        let Some(conversion) = self.conversions.get(file) else { return known(blob) };
        let working: Arc<[u8]> = read_bytes(file).unwrap_or_default().into();
        let staged = conversion.staged.as_ref();
        if working == blob
            || staged.is_some_and(|it| it.id == id && file.metadata().is_ok_and(|now| it.is_fresh(&now)))
        {
            return known(working);
        }
        let unknown = |doubt| Ok(CheckedOut { bytes: working.clone(), doubt: Some(doubt) });
        if let Some(object) = large_object(&blob) {
            let stored = self.common_folder().and_then(|folder| read_bytes(&folder.join(object)).ok());
            return stored
                .map_or_else(|| unknown("Git LFS has not fetched it".into()), |it| known(it.into()));
        }
        let Some(converted) = conversion.apply(&blob, &working) else {
            let label = conversion.encoding.as_deref().unwrap_or_default();
            return unknown(format!("pathlens cannot write it in the encoding `{label}`"));
        };
        // The size that git noted shows whether the filter does more than expand keywords.
        let is_explained = || {
            let text = staged.and_then(|it| conversion.apply(&self.blob(&it.id).ok()?, &working));
            staged.zip(text).is_none_or(|(staged, text)| staged.may_have_been(&text))
        };
        match &conversion.filter {
            Some(filter) if !working.is_empty() && *converted != *working && !is_explained() => {
                unknown(format!("it passes through the filter `{filter}`, which pathlens does not run"))
            }
            _ => known(converted.into()),
        }
    }

    pub(super) fn blob(&self, id: &str) -> io::Result<Arc<[u8]>> {
        let read = || -> io::Result<_> {
            let mut slot = self.blobs.lock();
            let mut blobs = slot.take().map_or_else(|| Blobs::start(&self.root), Ok)?;
            let contents = blobs.read(id)?;
            *slot = Some(blobs);
            Ok(contents.into())
        };
        let contents = self.contents.get(id.to_owned(), || read().map_err(|cause| cause.to_string()));
        contents.map_err(io::Error::other)
    }

    fn common_folder(&self) -> Option<&PathBuf> {
        let ask = || output(&self.root, &["rev-parse", "--git-common-dir"]).ok();
        self.common_folder.get_or_init(|| Some(self.root.join(path(ask()?.trim_ascii_end())))).as_ref()
    }
}

/// The top of the working tree that holds a file or a folder.
pub(super) fn root_of(place: &Path) -> Result<PathBuf, GitError> {
    let place = identity(place);
    let folder = place.ancestors().find(|folder| folder.is_dir()).unwrap_or(&place);
    let root = output(folder, &["rev-parse", "--show-toplevel"])?;
    Ok(identity(&path(root.strip_suffix(b"\n").unwrap_or(&root))))
}

pub(super) fn commit(root: &Path, name: &str) -> Result<String, GitError> {
    let resolve = |name: &str| {
        let id = output(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", name]).ok()?;
        let id = id.trim_ascii();
        id.iter().all(u8::is_ascii_hexdigit).then(|| String::from_utf8_lossy(id).into_owned())
    };
    // In `:/fix`, a suffix would be part of the text to search for.
    let id = if name.starts_with(':') { resolve(name) } else { Some(name.to_owned()) };
    id.and_then(|id| resolve(&format!("{id}^{{commit}}"))).ok_or_else(|| {
        let answer = output(root, &["rev-parse", "--is-shallow-repository"]);
        let is_shallow = answer.is_ok_and(|answer| answer.starts_with(b"true"));
        let advice = if is_shallow { " (it is a shallow clone: fetch more of its history)" } else { "" };
        GitError::UnknownRevision { name: name.to_owned(), root: root.to_owned(), advice }
    })
}
