//! The files of one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::GitError;
use super::blobs::Blobs;
use super::command::{output, path, records};
use crate::files::{Decoded, identity, is_source};
use crate::snapshot::{Memo, locked};

const LONGEST_CHAIN_OF_LINKS: usize = 8;

/// Its paths are all identities.
pub struct Revision {
    pub(crate) root: PathBuf,
    /// As the user gave it.
    pub(crate) name: String,
    pub(crate) commit: String,
    entries: BTreeMap<PathBuf, Entry>,
    /// What the index has now.
    tracked: FxHashSet<PathBuf>,
    /// Files that a sparse checkout leaves out, which are not thereby deleted.
    sparse: FxHashSet<PathBuf>,
    /// Ignored files and folders, and other repositories within this one.
    foreign: FxHashSet<PathBuf>,
    blobs: Mutex<Option<Blobs>>,
    texts: Memo<String, Result<Decoded, String>>,
}

struct Entry {
    id: String,
    is_link: bool,
}

/// The revision that was read last in each repository.
#[derive(Default)]
pub(crate) struct Revisions(Mutex<FxHashMap<PathBuf, Arc<Revision>>>);

impl Revisions {
    /// What `name` means now, in the repository that holds a file or a folder.
    pub(crate) fn get(&self, place: &Path, name: &str) -> Result<Arc<Revision>, GitError> {
        let place = identity(place);
        let folder = place.ancestors().find(|folder| folder.is_dir()).unwrap_or(&place);
        let root = output(folder, &["rev-parse", "--show-toplevel"])?;
        let root = identity(&path(root.strip_suffix(b"\n").unwrap_or(&root)));
        let commit = commit(&root, name)?;
        let mut known = locked(&self.0);
        if let Some(known) = known.get(&root).filter(|known| known.commit == commit && known.name == name) {
            return Ok(known.clone());
        }
        let revision = Arc::new(Revision::list(root.clone(), name, commit)?);
        known.insert(root, revision.clone());
        Ok(revision)
    }
}

impl Revision {
    /// `None` for what git does not keep, such as a generated header, and so is taken from the disk.
    /// A source that is merely untracked is new.
    pub(crate) fn has(&self, file: &Path) -> Option<bool> {
        if self.entries.contains_key(file) {
            return Some(true);
        }
        let is_new = self.tracked.contains(file) || (is_source(file) && self.is_kept(file));
        is_new.then_some(false)
    }

    pub(crate) fn read(&self, file: &Path) -> io::Result<Decoded> {
        let mut file = file.to_owned();
        for _ in 0..LONGEST_CHAIN_OF_LINKS {
            let entry = self.entries.get(&file).ok_or(io::ErrorKind::NotFound)?;
            let blob = self.texts.get(entry.id.clone(), || self.blob(&entry.id)).map_err(io::Error::other)?;
            if !entry.is_link {
                return Ok(blob);
            }
            file = identity(&file.with_file_name(&*blob.text));
        }
        Err(io::Error::other("it is a loop of links"))
    }

    pub(crate) fn sources_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let under = self.entries.range(folder.to_owned()..).take_while(move |it| it.0.starts_with(folder));
        let files = under.filter(|(_, entry)| !entry.is_link).map(|(file, _)| file);
        files.filter(|file| is_source(file) && (!self.sparse.contains(*file) || file.exists()))
    }

    /// The working tree's sources, tracked or not, less the ignored ones.
    pub(crate) fn present_sources(&self) -> Result<BTreeSet<PathBuf>, GitError> {
        let listing = output(&self.root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        let files = records(&listing).map(|file| self.root.join(path(file)));
        let files = files.chain(self.sources_under(&self.root).cloned());
        Ok(files.filter(|file| is_source(file) && file.is_file() && !file.is_symlink()).collect())
    }

    fn is_kept(&self, file: &Path) -> bool {
        file.starts_with(&self.root) && !file.ancestors().any(|above| self.foreign.contains(above))
    }

    fn list(root: PathBuf, name: &str, commit: String) -> Result<Self, GitError> {
        let (mut entries, mut foreign) = (BTreeMap::new(), FxHashSet::default());
        for record in records(&output(&root, &["ls-tree", "-r", "-z", "--full-tree", &commit])?) {
            let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
            let (fields, file) =
                (String::from_utf8_lossy(&record[..tab]), root.join(path(&record[tab + 1..])));
            match fields.split(' ').collect::<Vec<_>>()[..] {
                [mode, "blob", id] => {
                    entries.insert(file, Entry { id: id.to_owned(), is_link: mode == "120000" });
                }
                _ => drop(foreign.insert(file)),
            }
        }
        let ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        foreign.extend(records(&output(&root, &ignored)?).map(|file| root.join(path(file))));
        let (mut tracked, mut sparse) = (FxHashSet::default(), FxHashSet::default());
        for record in records(&output(&root, &["ls-files", "-z", "-t", "--cached"])?) {
            let [tag, b' ', file @ ..] = record else { continue };
            sparse.extend((*tag == b'S').then(|| root.join(path(file))));
            tracked.insert(root.join(path(file)));
        }
        let (name, blobs, texts) = (name.to_owned(), Mutex::default(), Memo::default());
        Ok(Self { root, name, commit, entries, tracked, sparse, foreign, blobs, texts })
    }

    fn blob(&self, id: &str) -> Result<Decoded, String> {
        let mut slot = locked(&self.blobs);
        let read = slot.take().map_or_else(|| Blobs::start(&self.root), Ok).and_then(|mut blobs| {
            let contents = blobs.read(id)?;
            *slot = Some(blobs);
            Ok(Decoded::of(&contents))
        });
        read.map_err(|cause| format!("in `{}`, {cause}", self.name))
    }
}

fn commit(root: &Path, name: &str) -> Result<String, GitError> {
    let resolve = |name: &str| {
        let id = output(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", name]).ok()?;
        String::from_utf8(id.trim_ascii().to_vec())
            .ok()
            .filter(|id| id.bytes().all(|it| it.is_ascii_hexdigit()))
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
