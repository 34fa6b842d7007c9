//! What the system's headers, which the index leaves out, take from a project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::{Files, Platform};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::names::{Include, Names};
use super::{Build, Index};
use crate::files::{identity, normalized};

/// The system's headers that some sources may read.
pub(super) struct SystemHeaders {
    /// Each with its place.
    pub(super) all: Vec<(PathBuf, Arc<Names>)>,
    /// The sources' `-I` and `-iquote` folders.
    own_folders: BTreeSet<PathBuf>,
}

impl SystemHeaders {
    /// `None` if a compiler does not say where they are.
    pub(super) fn of(sources: &[&Path], build: &Build, index: &Index) -> Option<Self> {
        let (mut folders, mut own_folders) = (BTreeSet::<PathBuf>::new(), BTreeSet::new());
        let mut platforms = Vec::<Platform>::new();
        for flags in sources.iter().map(|source| build.project.flags(source)) {
            folders.extend(flags.options.system_dirs.into_iter().chain(flags.options.after_dirs));
            own_folders.extend(flags.options.include_dirs.into_iter().chain(flags.options.quote_dirs));
            platforms.extend((!platforms.contains(&flags.platform)).then_some(flags.platform));
        }
        let included =
            BTreeSet::from_iter(index.all().flat_map(|(_, own, _)| &own.includes).map(|it| &it.name));
        let mut all = vec![];
        for platform in &platforms {
            let frontend = build.caches.units.frontend(platform)?;
            let toolchain = frontend.toolchain();
            let places = |name: &String| {
                Vec::from_iter(folders.iter().chain(&toolchain.include_dirs).map(|it| it.join(name)))
            };
            let (mut pending, mut seen) =
                (Vec::from_iter(included.iter().copied().flat_map(places)), FxHashSet::default());
            while let Some(path) = pending.pop() {
                let text = seen.insert(normalized(&path)).then(|| toolchain.read_header(&path).ok());
                let Some(own) = text.flatten().map(|text| scanned(&text, build)) else { continue };
                let nested =
                    |it: &Include| places(&it.name).into_iter().chain([path.with_file_name(&it.name)]);
                pending.extend(own.includes.iter().flat_map(nested));
                all.push((path, own));
            }
        }
        Some(Self { all, own_folders })
    }

    /// The project's files that they may include, as glibc's do a `features.h` in an `-I` folder.
    pub(super) fn own_headers(&self, build: &Build) -> FxHashSet<PathBuf> {
        let is_beside =
            |path: &Path, it: &Include| !it.is_in_angle_brackets && path.with_file_name(&it.name).is_file();
        let names =
            self.all.iter().flat_map(|(path, own)| own.includes.iter().filter(|it| !is_beside(path, it)));
        let places = |name: &String| Vec::from_iter(self.own_folders.iter().map(|it| it.join(name)));
        let mut pending =
            Vec::from_iter(BTreeSet::from_iter(names.map(|it| &it.name)).into_iter().flat_map(places));
        let (mut seen, mut found) = (FxHashSet::default(), FxHashSet::default());
        while let Some(path) = pending.pop() {
            let Ok(text) = build.snapshot.read(&path) else { continue };
            if seen.insert((identity(&path), path.parent().map(identity))) {
                found.insert(identity(&path));
                for Include { name, .. } in &scanned(&text, build).includes {
                    pending.extend(places(name).into_iter().chain([path.with_file_name(name)]));
                }
            }
        }
        found
    }
}

fn scanned(text: &str, build: &Build) -> Arc<Names> {
    build.caches.system_names.get(xxh3_64(text.as_bytes()), || Names::scan(text, true).into())
}
