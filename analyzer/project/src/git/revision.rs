//! The files of one commit, with those of its submodules.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::GitError;
use super::checkout::conversions;
use super::command::{output, path, records};
use super::repository::{Repository, commit, root_of};
use crate::files::{Decoded, identity, is_analyzed, is_source, read_bytes};

const LONGEST_CHAIN_OF_LINKS: usize = 8;

/// Its paths are all identities.
#[derive(Default)]
pub struct Revision {
    pub(crate) root: PathBuf,
    /// As the user gave it.
    pub(crate) name: String,
    /// Its full hash.
    pub commit: String,
    /// Links that lead elsewhere now, and submodules that have left a commit which cannot be read, each with the reason.
    pub(crate) gaps: Vec<(PathBuf, String)>,
    /// The outermost comes first.
    repositories: Vec<Repository>,
    entries: BTreeMap<PathBuf, Entry>,
    /// What the indexes have now.
    tracked: FxHashSet<PathBuf>,
    /// Files that a sparse checkout leaves out, which are not thereby deleted.
    sparse: FxHashSet<PathBuf>,
    /// Ignored files and folders, and submodules that are not checked out.
    foreign: FxHashSet<PathBuf>,
}

struct Entry {
    repository: usize,
    id: String,
    is_link: bool,
}

/// The revision that was read last in each repository.
#[derive(Default)]
pub struct Revisions(Mutex<FxHashMap<PathBuf, Arc<Revision>>>);

impl Revisions {
    /// What `name` means now, in the repository that holds a file or a folder. For a place in a submodule, that is the
    /// repository where the user stands, if it knows the name.
    pub fn get(&self, place: &Path, standpoint: &Path, name: &str) -> Result<Arc<Revision>, GitError> {
        let root = root_of(place)?;
        let is_nested = root.ancestors().skip(1).any(|folder| folder.join(".git").exists());
        let outer = (is_nested && !identity(standpoint).starts_with(&root)).then(|| root_of(standpoint));
        let outer = outer.and_then(|outer| self.at(outer.ok().filter(|it| root.starts_with(it))?, name).ok());
        let outer = outer.filter(|outer| outer.repositories.iter().any(|it| it.root == root));
        outer.map_or_else(|| self.at(root, name), Ok)
    }

    fn at(&self, root: PathBuf, name: &str) -> Result<Arc<Revision>, GitError> {
        let commit = commit(&root, name)?;
        let mut known = self.0.lock();
        if let Some(known) = known.get(&root).filter(|known| known.commit == commit && known.name == name) {
            return Ok(known.clone());
        }
        let mut revision =
            Revision { root: root.clone(), name: name.to_owned(), commit, ..Revision::default() };
        revision.list(&root, &revision.commit.clone())?;
        Ok(known.entry(root).insert_entry(revision.into()).get().clone())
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
        let (mut file, failed) =
            (file.to_owned(), |cause| io::Error::other(format!("in `{}`, {cause}", self.name)));
        for _ in 0..LONGEST_CHAIN_OF_LINKS {
            let entry = self.entries.get(&file).ok_or(io::ErrorKind::NotFound)?;
            let repository = &self.repositories[entry.repository];
            if !entry.is_link {
                return Ok(Decoded::of(&repository.check_out(&file, &entry.id).map_err(failed)?.bytes));
            }
            file = identity(&file.with_file_name(path(&repository.blob(&entry.id).map_err(failed)?)));
        }
        Err(io::Error::other("it is a loop of links"))
    }

    pub(crate) fn blob(&self, file: &Path) -> Option<String> {
        let entry = self.entries.get(file)?;
        (!entry.is_link && !self.repositories[entry.repository].converts(file)).then(|| entry.id.clone())
    }

    /// Why what [`Self::read`] gives may not be what the file was.
    pub(crate) fn doubt(&self, file: &Path) -> Option<String> {
        if let Some((_, reason)) = self.gaps.iter().find(|(folder, _)| file.starts_with(folder)) {
            return Some(reason.clone());
        }
        let entry = self.entries.get(file)?;
        let repository = Some(&self.repositories[entry.repository]).filter(|it| it.converts(file))?;
        repository.check_out(file, &entry.id).ok()?.doubt
    }

    pub(crate) fn files_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let under = self.entries.range(folder.to_owned()..).take_while(move |it| it.0.starts_with(folder));
        let files = under.filter(|(_, entry)| !entry.is_link).map(|(file, _)| file);
        files.filter(|file| !self.sparse.contains(*file) || file.exists())
    }

    /// The working tree's sources, tracked or not, less the ignored ones.
    pub(crate) fn present_sources(&self) -> Result<BTreeSet<PathBuf>, GitError> {
        let mut files: BTreeSet<_> = self.files_under(&self.root).cloned().collect();
        for Repository { root, .. } in &self.repositories {
            let listing = output(root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
            files.extend(records(&listing).map(|file| root.join(path(file))));
        }
        files.retain(|file| is_source(file) && file.is_file() && !file.is_symlink());
        Ok(files)
    }

    fn is_kept(&self, file: &Path) -> bool {
        file.starts_with(&self.root) && !file.ancestors().any(|above| self.foreign.contains(above))
    }

    fn list(&mut self, root: &Path, commit: &str) -> Result<(), GitError> {
        let (tree, repository) =
            (output(root, &["ls-tree", "-r", "-z", "--full-tree", commit])?, self.repositories.len());
        let (mut files, mut links, mut submodules) = (vec![], vec![], vec![]);
        for record in records(&tree) {
            let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
            let (fields, file) = (String::from_utf8_lossy(&record[..tab]), &record[tab + 1..]);
            match fields.split(' ').collect::<Vec<_>>()[..] {
                [mode, "blob", id] => {
                    let entry = Entry { repository, id: id.to_owned(), is_link: mode == "120000" };
                    self.entries.insert(root.join(path(file)), entry);
                    files.push(file);
                    links.extend((mode == "120000").then(|| root.join(path(file))));
                }
                [_, _, id] => submodules.push((path(file), id.to_owned())),
                _ => {}
            }
        }
        self.repositories.push(Repository::new(root.to_owned(), conversions(root, files.into_iter())?));
        links.into_iter().for_each(|link| self.look_at_link(link));
        let ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        self.foreign.extend(records(&output(root, &ignored)?).map(|file| root.join(path(file))));
        for record in records(&output(root, &["ls-files", "-z", "-t", "--cached"])?) {
            let [tag, b' ', file @ ..] = record else { continue };
            self.sparse.extend((*tag == b'S').then(|| root.join(path(file))));
            self.tracked.insert(root.join(path(file)));
        }
        submodules.into_iter().try_for_each(|(folder, id)| self.list_submodule(root, &folder, &id))
    }

    fn look_at_link(&mut self, link: PathBuf) {
        let Some(entry) = self.entries.get_mut(&link) else { return };
        let Ok(target) = self.repositories[entry.repository].blob(&entry.id) else { return };
        match link.read_link() {
            Ok(now) if now != path(&target) && (is_analyzed(&link) || link.is_dir()) => {
                self.gaps.push((link, "it is a link, and now leads elsewhere".into()));
            }
            Ok(_) => {}
            // With `core.symlinks` off, a link is checked out as a file that holds its target.
            Err(_) => entry.is_link = !read_bytes(&link).is_ok_and(|bytes| *bytes == *target),
        }
    }

    fn list_submodule(&mut self, parent: &Path, folder: &Path, id: &str) -> Result<(), GitError> {
        let root = parent.join(folder);
        if !root.join(".git").exists() || root_of(&root).ok().as_ref() != Some(&root) {
            let staged =
                output(parent, &["rev-parse", "--verify", "--quiet", &format!(":0:{}", folder.display())]);
            if staged.is_ok_and(|staged| staged.trim_ascii() != id.as_bytes()) {
                self.gaps.push((root.clone(), "its submodule has moved, and is not checked out".into()));
            }
            self.foreign.insert(root);
            return Ok(());
        }
        if commit(&root, id).is_ok() {
            return self.list(&root, id);
        }
        let reason = format!("its submodule lacks the commit {id:.7}, and pathlens fetches nothing");
        self.gaps.push((root.clone(), reason));
        // Its present commit at least tells which files and names it has.
        commit(&root, "HEAD").map_or(Ok(()), |present| self.list(&root, &present))
    }
}
