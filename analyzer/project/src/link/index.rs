//! Which of a set of sources are worth compiling in search of a name.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::names::{Include, IncludeKind, Names, Word};
use super::search::Searches;
use crate::build::Project;
use crate::files::{identity, normalized};
use crate::snapshot::{Snapshot, Stamp};

/// Some sources and the user's headers that they may include. Each is known by its identity.
pub(crate) struct Index {
    graph: Arc<Graph>,
    /// One for each file.
    names: Vec<Arc<Names>>,
}

/// What stays as it is while only bodies are edited.
struct Graph {
    files: Vec<File>,
    by_path: FxHashMap<PathBuf, usize>,
    definers: FxHashMap<Word, Vec<usize>>,
    project: Project,
    sources: Vec<PathBuf>,
    /// The sources that are generated suites, or cannot be read.
    left_out: Vec<PathBuf>,
    /// By folder, with its stamp: where a header was looked for in vain.
    absent: FxHashMap<PathBuf, (Option<Stamp>, Vec<PathBuf>)>,
}

struct File {
    path: PathBuf,
    /// Whether it is one of the sources, as opposed to only being included.
    is_listed: bool,
    /// The files that include it, each with the place of the directive among its own.
    includers: Vec<(usize, usize)>,
    /// The searches by which it is read. That of a source's own flags is first.
    searches: Vec<usize>,
}

/// The `#include` directives that lead from a source to a header, in order, each with its file.
pub(super) type Chain<'a> = Vec<(&'a Path, &'a Include)>;

impl Graph {
    fn add(&mut self, path: PathBuf, names: &Names, is_listed: bool) -> usize {
        let file = self.files.len();
        names.defined.iter().for_each(|word| self.definers.entry(*word).or_default().push(file));
        self.by_path.insert(path.clone(), file);
        self.files.push(File { path, is_listed, includers: vec![], searches: vec![] });
        file
    }

    fn probe(&mut self, path: &Path, snapshot: &Snapshot) -> Option<PathBuf> {
        let place = normalized(path);
        if snapshot.has(&place) {
            return Some(identity(path));
        }
        let folder = self.absent.entry(place.parent()?.to_owned());
        folder.or_insert_with_key(|folder| (folder_stamp(folder, snapshot), vec![])).1.push(place);
        None
    }

    fn has_no_new_header(&self, snapshot: &Snapshot) -> bool {
        let is_quiet = |folder: &Path, stamp: &Option<Stamp>| {
            stamp.is_some() && folder_stamp(folder, snapshot) == *stamp
        };
        let was_absent = |file: &PathBuf| {
            file.parent().and_then(|it| self.absent.get(it)).is_some_and(|it| it.1.contains(file))
        };
        !snapshot.open_files().any(was_absent)
            && self.absent.iter().all(|(folder, (stamp, files))| {
                is_quiet(folder, stamp) || !files.iter().any(|it| snapshot.has(it))
            })
    }
}

/// One that is not there has that of the nearest above it.
fn folder_stamp(folder: &Path, snapshot: &Snapshot) -> Option<Stamp> {
    folder.ancestors().filter(|_| snapshot.past.is_none()).find_map(|it| snapshot.stamp(it).ok())?
}

impl Index {
    pub(super) fn new(
        sources: Vec<PathBuf>,
        project: &Project,
        snapshot: &Snapshot,
        catalog: &Catalog,
    ) -> Self {
        let (files, by_path, definers, left_out, absent) = Default::default();
        let mut graph = Graph {
            files,
            by_path,
            definers,
            project: project.clone(),
            sources: sources.clone(),
            left_out,
            absent,
        };
        let (mut all, mut searches, mut pending) = (vec![], Searches::default(), VecDeque::new());
        for spelled in sources {
            let path = if spelled.is_symlink() { identity(&spelled) } else { spelled.clone() };
            let Some(names) = catalog.get(&path, snapshot).filter(|names| !names.is_generated) else {
                graph.left_out.push(path);
                continue;
            };
            let search = searches.search(&project.flags(&path), &project.root);
            let file = graph.by_path.get(&path).copied().unwrap_or_else(|| {
                all.push(names.clone());
                graph.add(path.clone(), &names, true)
            });
            let folders = [&path, &spelled].into_iter().filter_map(|it| it.parent());
            pending.extend(folders.map(|folder| (file, searches.folder(folder), search)));
        }
        // Each header, with the folder that it was found in: for a link, that is not the one that holds it.
        let mut places: Vec<(usize, PathBuf)> = vec![];
        let (mut seen, mut edges) = (FxHashSet::default(), FxHashSet::default());
        while let Some(next @ (includer, folder, search)) = pending.pop_front() {
            if !seen.insert(next) {
                continue;
            }
            graph.files[includer].searches.push(search);
            let names = all[includer].clone();
            for (position, include) in names.includes.iter().enumerate() {
                let probe = |place: &Path| {
                    let (path, folder) = (graph.probe(place, snapshot)?, place.parent()?.to_owned());
                    let file = graph.by_path.get(&path).copied().or_else(|| {
                        let names = catalog.get(&path, snapshot)?;
                        all.push(names.clone());
                        Some(graph.add(path, &names, false))
                    })?;
                    places.push((file, folder));
                    Some(places.len() - 1)
                };
                for place in searches.find(include, (folder, search), probe) {
                    let (included, folder) = &places[place];
                    if edges.insert((*included, includer, position)) {
                        graph.files[*included].includers.push((includer, position));
                    }
                    pending.push_back((*included, searches.folder(folder), search));
                }
            }
        }
        catalog.keep();
        Self { graph: graph.into(), names: all }
    }

    /// The index for a later moment, unless some file now defines or includes something else.
    pub(super) fn refreshed(
        &self,
        sources: &[PathBuf],
        project: &Project,
        snapshot: &Snapshot,
        catalog: &Catalog,
    ) -> Option<Self> {
        let graph = &self.graph;
        let is_left_out = |path: &PathBuf| catalog.get(path, snapshot).is_none_or(|it| it.is_generated);
        let is_alike = graph.sources == sources
            && graph.project.builds_like(project)
            && graph.left_out.iter().all(is_left_out)
            && graph.has_no_new_header(snapshot);
        let current = |(file, old): (&File, &Arc<Names>)| {
            catalog.get(&file.path, snapshot).filter(|now| Arc::ptr_eq(now, old) || now.has_same_links(old))
        };
        let names = is_alike.then(|| self.files().map(current).collect::<Option<_>>())??;
        Some(Self { graph: graph.clone(), names })
    }

    pub(super) fn may_define(&self, spellings: &[Word]) -> Vec<&Path> {
        self.sources_with(
            spellings.iter().filter_map(|word| self.graph.definers.get(word)).flatten().copied(),
        )
    }

    pub(super) fn may_use(&self, spellings: &[Word]) -> Vec<&Path> {
        self.sources_where(|_, names| names.uses_any(spellings))
    }

    /// Those that may have one of these in their own text, which a header that they include does not count for.
    pub(super) fn may_name(&self, spellings: &[Word]) -> Vec<&Path> {
        let has_one = |(file, names): &(&File, &Arc<Names>)| file.is_listed && names.uses_any(spellings);
        self.files().filter(has_one).map(|(file, _)| &*file.path).collect()
    }

    /// Each file, with whether it is one of the sources.
    pub(super) fn all(&self) -> impl Iterator<Item = (&Path, &Names, bool)> {
        self.files().map(|(file, names)| (&*file.path, &**names, file.is_listed))
    }

    pub(super) fn names_of(&self, path: &Path) -> Option<&Names> {
        Some(&self.names[*self.graph.by_path.get(path)?])
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Path> {
        self.graph.files.iter().filter(|file| file.is_listed).map(|file| &*file.path)
    }

    /// The sources that are, or include, a file that fits.
    pub(super) fn sources_where(&self, fits: impl Fn(&Path, &Names) -> bool) -> Vec<&Path> {
        let fitting = self.files().enumerate().filter(|(_, (file, names))| fits(&file.path, names));
        self.sources_with(fitting.map(|(at, _)| at))
    }

    /// The sources that are a file, or include it.
    pub(super) fn holding(&self, path: &Path) -> Vec<&Path> {
        self.sources_with(self.graph.by_path.get(path).copied())
    }

    /// A shortest chain from each source that includes the header.
    pub(super) fn chains_to(&self, header: &Path) -> Vec<Chain<'_>> {
        let Some(&header) = self.graph.by_path.get(header) else { return vec![] };
        let (mut pending, mut seen) = (VecDeque::from([(header, vec![])]), FxHashSet::from_iter([header]));
        let (mut chains, searches) = (vec![], &self.graph.files[header].searches);
        let reads = |(file, position): &&(usize, usize)| {
            self.names[*file].includes[*position].kind != IncludeKind::Probe
        };
        while let Some((file, rest)) = pending.pop_front() {
            for &(includer, position) in
                self.graph.files[file].includers.iter().filter(reads).filter(|(it, _)| seen.insert(*it))
            {
                let File { path, is_listed, searches: own, .. } = &self.graph.files[includer];
                let chain: Chain =
                    [&[(&**path, &self.names[includer].includes[position])], &rest[..]].concat();
                if !*is_listed {
                    pending.push_back((includer, chain));
                } else if own.first().is_some_and(|search| searches.contains(search)) {
                    // With other flags, the same directives lead to another header.
                    chains.push(chain);
                }
            }
        }
        chains
    }

    fn files(&self) -> impl Iterator<Item = (&File, &Arc<Names>)> {
        self.graph.files.iter().zip(&self.names)
    }

    /// The sources that are, or include, one of these files. The nearest come first.
    fn sources_with(&self, files: impl IntoIterator<Item = usize>) -> Vec<&Path> {
        let mut pending: VecDeque<usize> = files.into_iter().collect();
        let (mut seen, mut sources) = (FxHashSet::default(), vec![]);
        while let Some(next) = pending.pop_front() {
            if seen.insert(next) {
                let file = &self.graph.files[next];
                sources.extend(file.is_listed.then_some(&*file.path));
                pending.extend(file.includers.iter().map(|(includer, _)| *includer));
            }
        }
        sources
    }
}
