//! Many files against their past: which was which, and which the change can reach.

mod moves;
mod reports;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use pathlens_project::{
    Changed, Past, Snapshot, changed_in_tree, has_extension, identity, is_ignored_under, is_same_text,
    is_visible, renames, spelled_from, unreached,
};

use crate::Error;
use crate::analyzer::Analyzer;

/// Up to this many files, compiling them is cheaper than finding out whether that is needed.
const FEW_FILES: usize = 4;

/// A comparison of the present files with their past.
pub struct TreeDiff<'a> {
    analyzer: &'a Analyzer,
    past: Past,
    then: Snapshot,
    now: &'a Snapshot,
    /// The files that the change may reach, in order.
    files: Vec<File>,
    /// The folders that were asked about.
    folders: Vec<PathBuf>,
    /// The edited headers in those.
    headers: Vec<PathBuf>,
    changed: OnceLock<Changed>,
    /// How many files were asked about.
    pub total: usize,
}

/// One file, by its identity in each version that has it.
struct File {
    old: Option<PathBuf>,
    new: Option<PathBuf>,
    is_named: bool,
}

impl<'a> TreeDiff<'a> {
    /// `paths` are files and folders. With none, all that the past covers is compared.
    pub fn new(
        analyzer: &'a Analyzer,
        past: Past,
        paths: &[PathBuf],
        now: &'a Snapshot,
    ) -> Result<Self, Error> {
        let then = now.in_the(past.clone());
        let (mut old, mut new) =
            (BTreeSet::from_iter(past.sources_under(past.root())), past.present_sources()?);
        let (mut folders, mut named) = (vec![], BTreeSet::new());
        for path in paths {
            let place = identity(path);
            if !place.starts_with(past.root()) {
                return Err(Error::Outside { path: path.clone(), root: past.root().to_owned() });
            }
            let (was_file, is_file) = (past.has(&place) == Some(true), now.has(&place));
            old.extend(was_file.then(|| place.clone()));
            new.extend(is_file.then(|| place.clone()));
            if was_file || is_file {
                named.insert(place);
            } else if place.is_dir() || old.iter().any(|file| file.starts_with(&place)) {
                folders.push(place);
            } else {
                return Err(Error::Nowhere { path: path.clone(), baseline: past.report().to_string() });
            }
        }
        folders.extend(paths.is_empty().then(|| past.root().to_owned()));

        // In a revision, git itself has left out what it ignores.
        let listed = folders.iter().filter(|_| !matches!(past, Past::Revision(_)));
        for mut is_ignored in listed.map(|folder| is_ignored_under(folder)) {
            old.retain(|it| named.contains(it) || !is_ignored(it));
            new.retain(|it| named.contains(it) || !is_ignored(it));
        }

        let gone: Vec<_> = old.difference(&new).cloned().collect();
        let added: Vec<_> = new.difference(&old).cloned().collect();
        let renames = renames(&gone, &added, &then, now);
        let present = new.iter().map(|file| (old.get(file).or(renames.get(file)), Some(file)));
        let deleted = gone.iter().filter(|file| !renames.values().any(|old| old == *file));
        let mut files = vec![];
        for (old, new) in present.chain(deleted.map(|file| (Some(file), None))) {
            let is_named = old.iter().chain(&new).any(|file| named.contains(*file));
            let is_asked = old.iter().chain(&new).any(|file| folders.iter().any(|it| is_visible(file, it)));
            let is_in_a_gap = |file: &PathBuf| past.gaps().iter().any(|(gap, _)| file.starts_with(gap));
            let is_asked = is_asked && !new.or(old).is_some_and(is_in_a_gap);
            let is_asked = is_asked && !new.or(old).is_some_and(|file| analyzer.excludes(file, now));
            if is_named || is_asked {
                files.push(File { old: old.cloned(), new: new.cloned(), is_named });
            }
        }
        files.sort_by(|one, other| one.path().cmp(other.path()));
        let (total, changed) = (files.len(), OnceLock::new());
        let mut tree = Self { analyzer, past, then, now, files, folders, headers: vec![], changed, total };
        let headers = if tree.folders.is_empty() { vec![] } else { tree.edited_headers() };
        if total > FEW_FILES {
            tree.drop_unreached(&headers)?;
        }
        tree.headers = headers.into_iter().filter(|header| tree.is_asked(header)).collect();
        Ok(tree)
    }

    fn drop_unreached(&mut self, edited_headers: &[PathBuf]) -> Result<(), Error> {
        let lasting = self.files.iter().filter(|file| file.old == file.new).map(|file| spelled(file.path()));
        let (lasting, snapshots) = (Vec::from_iter(lasting), [&self.then, self.now]);
        let changed = self.changed(&spelled(self.files[0].path()))?;
        // A header that is found among the system's may be in any source.
        if edited_headers.iter().any(|header| !changed.searched.contains(header)) {
            return Ok(());
        }
        let search = |given: &_, caches: &_| unreached(&lasting, given, snapshots, caches);
        let mut unreached = self.analyzer.look_through(self.past.root(), search)?;
        unreached.retain(|file| !changed.reached.contains(file));
        self.files.retain(|file| file.is_named || !unreached.contains(file.path()));
        Ok(())
    }

    fn edited_headers(&self) -> Vec<PathBuf> {
        let mut headers = self.past.files_under(self.past.root(), |file| has_extension(file, "h"));
        headers.retain(|header| {
            let texts = self.then.read_afresh(header).ok().zip(self.now.read_afresh(header).ok());
            texts.is_some_and(|(old, new)| !is_same_text(&old, &new))
        });
        headers
    }

    /// Whether a file lies in the folders that were asked about.
    fn is_asked(&self, file: &Path) -> bool {
        self.folders.iter().any(|folder| is_visible(file, folder)) && !self.analyzer.excludes(file, self.now)
    }

    /// It is worked out once, in the project of the first file that needs it.
    fn changed(&self, file: &Path) -> Result<&Changed, Error> {
        if let Some(known) = self.changed.get() {
            return Ok(known);
        }
        let search = |given: &_, caches: &_| changed_in_tree(file, given, [&self.then, self.now], caches);
        let changed = self.analyzer.look_through(file, search)?;
        Ok(self.changed.get_or_init(|| changed))
    }
}

impl File {
    fn path(&self) -> &Path {
        self.new.as_ref().or(self.old.as_ref()).expect("a file is in some version")
    }
}

fn spelled(file: &Path) -> PathBuf {
    spelled_from(&identity(Path::new(".")), file)
}
