//! Which of a set of sources are worth compiling in search of a name.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Include, Names, Word};
use crate::build::{Flags, Project};
use crate::files::{identity, is_source, normalized};
use crate::snapshot::{FileCache, Snapshot};

/// Some sources and the user's headers that they may include. Each is known by its identity.
#[derive(Default)]
pub(crate) struct Index {
    files: Vec<File>,
    by_path: FxHashMap<PathBuf, usize>,
    definers: FxHashMap<Word, Vec<usize>>,
}

struct File {
    path: PathBuf,
    names: Arc<Names>,
    /// Whether it is one of the sources, as opposed to only being included.
    is_listed: bool,
    /// The files that include it, each with the place of the directive among its own.
    includers: Vec<(usize, usize)>,
}

/// The `#include` directives that lead from a source to a header, in order, each with its file.
pub(super) type Chain<'a> = Vec<(&'a Path, &'a Include)>;

impl Index {
    pub(super) fn new(
        sources: impl IntoIterator<Item = PathBuf>,
        project: &Project,
        snapshot: &Snapshot,
        cache: &FileCache<Names>,
    ) -> Self {
        let scan = |path: &Path| cache.get(path, snapshot, |text| Names::scan(text, !is_source(path))).ok();
        let mut index = Self::default();
        let mut pending: VecDeque<(usize, Arc<Flags>)> = VecDeque::new();
        for path in sources {
            let names = scan(&path).filter(|names| !names.is_generated && !index.by_path.contains_key(&path));
            if let Some(names) = names {
                let flags = Arc::new(project.flags(&path));
                pending.push_back((index.add(path, names, true), flags));
            }
        }
        let mut probed: FxHashMap<PathBuf, Option<PathBuf>> = FxHashMap::default();
        while let Some((includer, flags)) = pending.pop_front() {
            let File { path, names, .. } = &index.files[includer];
            let (own_folder, names) = (path.parent().unwrap_or(path).to_owned(), names.clone());
            for (position, include) in names.includes.iter().enumerate() {
                let probe = |folder: &PathBuf| {
                    let entry = probed.entry(folder.join(&include.name));
                    entry.or_insert_with_key(|it| snapshot.has(&normalized(it)).then(|| identity(it))).clone()
                };
                let folders = [&own_folder].into_iter().chain(&flags.options.quote_dirs);
                let Some(path) = folders.chain(&flags.options.include_dirs).find_map(probe) else { continue };
                let included = index.by_path.get(&path).copied().or_else(|| {
                    let names = scan(&path)?;
                    let added = index.add(path, names, false);
                    pending.push_back((added, flags.clone()));
                    Some(added)
                });
                if let Some(included) = included {
                    index.files[included].includers.push((includer, position));
                }
            }
        }
        index
    }

    pub(super) fn may_define(&self, spellings: &[Word]) -> Vec<&Path> {
        self.sources_with(spellings.iter().filter_map(|word| self.definers.get(word)).flatten().copied())
    }

    pub(super) fn may_use(&self, spellings: &[Word]) -> Vec<&Path> {
        self.sources_where(|_, names| spellings.iter().any(|word| names.used.binary_search(word).is_ok()))
    }

    /// Those that may have one of these in their own text, which a header that they include does not count for.
    pub(super) fn may_name(&self, spellings: &[Word]) -> Vec<&Path> {
        let has_one = |file: &&File| {
            file.is_listed && spellings.iter().any(|word| file.names.used.binary_search(word).is_ok())
        };
        self.files.iter().filter(has_one).map(|file| &*file.path).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Names> {
        self.files.iter().map(|file| &*file.names)
    }

    pub(super) fn digests(&self) -> impl Iterator<Item = (&Path, u64)> {
        self.files.iter().map(|file| (&*file.path, file.names.digest))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|file| file.is_listed).map(|file| &*file.path)
    }

    /// The sources that are, or include, a file that fits.
    pub(super) fn sources_where(&self, fits: impl Fn(&Path, &Names) -> bool) -> Vec<&Path> {
        let fitting = self.files.iter().enumerate().filter(|(_, file)| fits(&file.path, &file.names));
        self.sources_with(fitting.map(|(at, _)| at))
    }

    /// The sources that are a file, or include it.
    pub(super) fn holding(&self, path: &Path) -> Vec<&Path> {
        self.sources_with(self.by_path.get(path).copied())
    }

    /// A shortest chain from each source that includes the header.
    pub(super) fn chains_to(&self, header: &Path) -> Vec<Chain<'_>> {
        let Some(&header) = self.by_path.get(header) else { return vec![] };
        let (mut pending, mut seen) = (VecDeque::from([(header, vec![])]), FxHashSet::from_iter([header]));
        let mut chains = vec![];
        while let Some((file, rest)) = pending.pop_front() {
            for &(includer, position) in self.files[file].includers.iter().filter(|(it, _)| seen.insert(*it))
            {
                let File { path, names, is_listed, .. } = &self.files[includer];
                let chain: Chain = [&[(&**path, &names.includes[position])], &rest[..]].concat();
                if *is_listed { chains.push(chain) } else { pending.push_back((includer, chain)) }
            }
        }
        chains
    }

    fn add(&mut self, path: PathBuf, names: Arc<Names>, is_listed: bool) -> usize {
        let file = self.files.len();
        names.defined.iter().for_each(|word| self.definers.entry(*word).or_default().push(file));
        self.by_path.insert(path.clone(), file);
        self.files.push(File { path, names, is_listed, includers: vec![] });
        file
    }

    /// The sources that are, or include, one of these files. The nearest come first.
    fn sources_with(&self, files: impl IntoIterator<Item = usize>) -> Vec<&Path> {
        let mut pending: VecDeque<usize> = files.into_iter().collect();
        let (mut seen, mut sources) = (FxHashSet::default(), vec![]);
        while let Some(next) = pending.pop_front() {
            if seen.insert(next) {
                let file = &self.files[next];
                sources.extend(file.is_listed.then_some(&*file.path));
                pending.extend(file.includers.iter().map(|(includer, _)| *includer));
            }
        }
        sources
    }
}
