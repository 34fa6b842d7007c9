//! Where an `#include` may lead, under each source's own flags.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::names::{Include, IncludeKind};
use crate::build::Flags;
use crate::files::identity;

/// Folders and searches go by number, since each header is looked at once for each search that finds it.
#[derive(Default)]
pub(super) struct Searches {
    folders: Vec<Folder>,
    /// By each of its spellings.
    folder_numbers: FxHashMap<PathBuf, usize>,
    searches: Vec<Search>,
    search_numbers: FxHashMap<Search, usize>,
}

struct Folder {
    path: PathBuf,
    probed: FxHashMap<String, Option<usize>>,
}

/// The folders that some sources' flags list.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Search {
    quoted: Vec<usize>,
    /// Each with whether a header in it ends the search.
    listed: Vec<(usize, bool)>,
}

impl Searches {
    pub(super) fn folder(&mut self, path: &Path) -> usize {
        if let Some(known) = self.folder_numbers.get(path) {
            return *known;
        }
        let number = *self.folder_numbers.entry(identity(path)).or_insert_with_key(|path| {
            self.folders.push(Folder { path: path.clone(), probed: FxHashMap::default() });
            self.folders.len() - 1
        });
        self.folder_numbers.insert(path.to_owned(), number);
        number
    }

    /// `root` is that of the workspace.
    pub(super) fn search(&mut self, flags: &Flags, root: &Path) -> usize {
        let options = &flags.options;
        let [quoted, listed, system, after] =
            [&options.quote_dirs, &options.include_dirs, &options.system_dirs, &options.after_dirs]
                .map(|paths| Vec::from_iter(paths.iter().map(|path| self.folder(path))));
        // `-I` does not move a system folder forward, and any outside the workspace may be one.
        let is_own =
            |it| !system.contains(&it) && !after.contains(&it) && self.folders[it].path.starts_with(root);
        let search = Search { quoted, listed: listed.into_iter().map(|it| (it, is_own(it))).collect() };
        *self.search_numbers.entry(search).or_insert_with_key(|search| {
            self.searches.push(search.clone());
            self.searches.len() - 1
        })
    }

    /// What `probe` gives for each place that a directive in the folder `own` may mean. It is asked once for each.
    pub(super) fn find(
        &mut self,
        include: &Include,
        (own, search): (usize, usize),
        mut probe: impl FnMut(&Path) -> Option<usize>,
    ) -> Vec<usize> {
        let Search { quoted, listed } = &self.searches[search];
        let near = [&own].into_iter().chain(quoted).map(|it| (*it, true));
        // A test or a header that has no flags of its own may be given a near folder, so those come last.
        let [first, last] =
            [false, true].map(|it| near.clone().filter(move |_| include.is_in_angle_brackets == it));
        let mut found = vec![];
        for (folder, is_final) in first.chain(listed.iter().copied()).chain(last) {
            let Folder { path, probed } = &mut self.folders[folder];
            let place = probed.get(&include.name).copied().unwrap_or_else(|| {
                *probed.entry(include.name.clone()).or_insert(probe(&path.join(&include.name)))
            });
            found.extend(place);
            // Where `#include_next` starts depends on how its file was found, so every match counts.
            if place.is_some() && is_final && include.kind == IncludeKind::Plain {
                break;
            }
        }
        found
    }
}
