//! The workspace's files as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_report::BaselineReport;

use crate::Error;
use crate::files::{DATABASE, Decoded, identity, is_analyzed, is_source, walk};
use crate::git::Revision;

/// Stands in for the files under a folder. It is asked by their identities.
#[derive(Clone)]
pub enum Past {
    /// A commit.
    Revision(Arc<Revision>),
    /// A copy that is kept at `old`.
    Folder {
        /// The copy.
        old: PathBuf,
        /// The folder that it stands for.
        new: PathBuf,
    },
    /// The files as they were at some moment.
    Captured(Arc<Capture>),
}

/// The sources, headers and settings under a folder, at one moment.
pub struct Capture {
    root: PathBuf,
    texts: BTreeMap<PathBuf, Decoded>,
}

impl Past {
    /// `old` stands for `new`.
    pub fn folder(old: &Path, new: &Path) -> Self {
        Self::Folder { old: identity(old), new: identity(new) }
    }

    /// How a report names it.
    pub fn report(&self) -> BaselineReport {
        match self {
            Self::Revision(it) => {
                BaselineReport::Git { revision: it.name.clone(), commit: it.commit.clone() }
            }
            Self::Folder { old, .. } => BaselineReport::Copy { path: old.display().to_string() },
            Self::Captured(_) => BaselineReport::Previous,
        }
    }

    /// The folder that it stands in for.
    pub fn root(&self) -> &Path {
        match self {
            Self::Revision(revision) => &revision.root,
            Self::Folder { new, .. } => new,
            Self::Captured(capture) => &capture.root,
        }
    }

    /// `None` if it has no say, and the disk stands.
    pub fn has(&self, file: &Path) -> Option<bool> {
        match self {
            Self::Revision(revision) => revision.has(file),
            Self::Folder { old, new } => {
                let is_there = counterpart(file, old, new)?.is_file();
                // Usually only one of the two has been built.
                (is_there || !file.ends_with(DATABASE)).then_some(is_there)
            }
            Self::Captured(capture) if capture.texts.contains_key(file) => Some(true),
            Self::Captured(capture) => {
                (is_analyzed(file) && is_visible(file, &capture.root)).then_some(false)
            }
        }
    }

    pub(crate) fn read(&self, file: &Path) -> Option<io::Result<Decoded>> {
        if !self.has(file)? {
            return Some(Err(io::ErrorKind::NotFound.into()));
        }
        Some(match self {
            Self::Revision(revision) => revision.read(file),
            Self::Folder { old, new } => Decoded::read(&counterpart(file, old, new)?),
            Self::Captured(capture) => Ok(capture.texts.get(file)?.clone()),
        })
    }

    /// Git's name for what a file held, if it is read as git has it. `file` is an identity.
    pub(crate) fn blob(&self, file: &Path) -> Option<String> {
        if let Self::Revision(revision) = self { revision.blob(file) } else { None }
    }

    /// Why what is read may not be what the file was.
    pub(crate) fn doubt(&self, file: &Path) -> Option<String> {
        if let Self::Revision(revision) = self { revision.doubt(file) } else { None }
    }

    /// The folders of which it is not known what they held, each with the reason.
    pub fn gaps(&self) -> &[(PathBuf, String)] {
        if let Self::Revision(revision) = self { &revision.gaps } else { &[] }
    }

    /// The sources that were under a folder, at any depth.
    pub fn sources_under(&self, folder: &Path) -> Vec<PathBuf> {
        self.files_under(folder, is_source)
    }

    /// The same for files of any kind.
    pub fn files_under(&self, folder: &Path, is_wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
        match self {
            Self::Revision(revision) => {
                revision.files_under(folder).filter(|it| is_wanted(it)).cloned().collect()
            }
            Self::Folder { old, new } => {
                let files = counterpart(folder, old, new).and_then(|folder| walk(&folder, is_wanted).ok());
                let files = files.into_iter().flat_map(|found| found.files);
                files.filter_map(|file| counterpart(&file, new, old)).collect()
            }
            Self::Captured(capture) => {
                capture.texts.keys().filter(|it| it.starts_with(folder) && is_wanted(it)).cloned().collect()
            }
        }
    }

    /// The sources that are now where it stands in.
    pub fn present_sources(&self) -> Result<BTreeSet<PathBuf>, Error> {
        match self {
            Self::Revision(revision) => Ok(revision.present_sources()?),
            Self::Folder { old, new } => {
                let files = walk(new, is_source)?.files.into_iter();
                Ok(files.filter(|file| counterpart(file, old, new).is_some()).collect())
            }
            Self::Captured(capture) => Ok(walk(&capture.root, is_source)?.files.into_iter().collect()),
        }
    }
}

impl Capture {
    /// Reads the sources, headers and settings under a folder.
    pub fn of(folder: &Path) -> Result<Self, Error> {
        let root = identity(folder);
        let found = walk(&root, is_analyzed)?;
        let texts =
            found.files.iter().filter_map(|file| Some((identity(file), Decoded::read(file).ok()?))).collect();
        Ok(Self { root, texts })
    }

    /// A folder, and all those under it that a capture searches.
    pub fn folders(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        Ok(walk(&identity(folder), |_| false)?.folders)
    }

    /// Whether nothing changed between the two moments.
    pub fn has_same_texts(&self, other: &Self) -> bool {
        self.texts == other.texts
    }

    /// The same, but with some files as they were in an earlier capture.
    pub fn holding_back(&self, files: &[PathBuf], earlier: &Self) -> Self {
        let mut texts = self.texts.clone();
        for file in files.iter().map(|file| identity(file)) {
            texts.extend(earlier.texts.get(&file).map(|text| (file, text.clone())));
        }
        Self { root: self.root.clone(), texts }
    }
}

/// Whether no part of a path below `root` is hidden.
pub fn is_visible(file: &Path, root: &Path) -> bool {
    file.strip_prefix(root).is_ok_and(|rest| !rest.iter().any(|it| it.as_encoded_bytes().starts_with(b".")))
}

/// Where a file under `from` is under `to`. Either folder may lie within the other.
fn counterpart(file: &Path, to: &Path, from: &Path) -> Option<PathBuf> {
    let is_in_inner = to != from && to.starts_with(from) && file.starts_with(to);
    Some(to.join(file.strip_prefix(from).ok().filter(|_| !is_in_inner)?))
}
