//! What all files and saves share: the settings, compiled files, the threads and the solver's memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pathlens_solver::Cache;
use pathlens_store::Stores;

use crate::git::Revisions;
use crate::link::{Build, Caches, Linked};
use crate::session::add_unused;
use crate::stowed::Stowage;
use crate::threads::{Pool, on_large_stack};
use crate::{
    BaselineReport, Error, FileReport, Progress, Revision, Session, Settings, Snapshot, read, solving,
};

/// Cheap to clone.
#[derive(Clone)]
pub struct Analyzer(Arc<Shared>, Given);

/// The settings of the command line or the editor. Each file's `pathlens.toml` fills in the rest.
type Given = Arc<Settings>;

struct Shared {
    caches: Caches,
    revisions: Revisions,
    pool: Pool,
    stowage: Stowage,
    cache: Arc<Cache>,
    stores: Arc<Stores>,
    observer: OnceLock<Observer>,
}

type Observer = Box<dyn Fn(Progress) + Send + Sync>;

impl Analyzer {
    /// `run` is `given` over the workspace's settings. `warn` hears when a store or a solver program fails.
    pub fn new(
        given: Settings,
        run: &Settings,
        warn: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let pool = Pool::new(run.jobs)?;
        let (cache, stores) = solving::set_up(&given, run, Arc::new(warn))?;
        if run.resume && cache.setup().store.is_none() {
            return Err(Error::NothingToResume);
        }
        Ok(Self(
            Arc::new(Shared {
                caches: Caches::default(),
                revisions: Revisions::default(),
                pool,
                stowage: Stowage::default(),
                cache: cache.into(),
                stores,
                observer: OnceLock::new(),
            }),
            given.into(),
        ))
    }

    /// Has `observer` hear of each file that starts and each function that finishes. Only the first call counts.
    pub fn observe(&self, observer: impl Fn(Progress) + Send + Sync + 'static) {
        self.0.observer.get_or_init(|| Box::new(observer));
    }

    pub(crate) fn tell_progress(&self, file: &Path, done: usize, total: usize) {
        self.0.observer.get().inspect(|observer| observer(Progress { file, done, total }));
    }

    /// One with other settings for its files, which shares the threads, the solver and all that is remembered.
    pub fn with_settings(&self, given: Settings) -> Self {
        Self(self.0.clone(), given.into())
    }

    /// One for each configuration that a file or a folder is to be analyzed in, with that one's name.
    pub fn configured(&self, path: &Path, snapshot: &Snapshot) -> Vec<(Option<String>, Self)> {
        let settings = self.1.for_path(path, snapshot);
        if self.1.configuration.is_some() || settings.configurations.is_empty() {
            return vec![(None, self.clone())];
        }
        let names = settings.configurations.into_iter().map(|it| Some(it.name));
        names
            .map(|name| {
                (name.clone(), self.with_settings(Settings { configuration: name, ..(*self.1).clone() }))
            })
            .collect()
    }

    /// The sources that a path stands for: itself, or those in a folder that no setting excludes.
    pub fn sources(&self, path: &Path, snapshot: &Snapshot) -> Result<Vec<PathBuf>, Error> {
        let mut files = crate::source_files(path)?;
        files.retain(|file| file == path || !self.excludes(file, snapshot));
        Ok(files)
    }

    pub(crate) fn excludes(&self, file: &Path, snapshot: &Snapshot) -> bool {
        self.1.for_file(file, snapshot).0.excludes(file)
    }

    /// Waits until the stores have all that was found so far. Dropping the last clone does the same.
    pub fn flush(&self) {
        self.0.stores.flush();
    }

    /// Follows one file from save to save.
    pub fn session(&self, path: &Path) -> Session {
        Session::new(self.clone(), path)
    }

    /// The paths and faults of a file on disk.
    pub fn check(&self, path: &Path, snapshot: &Snapshot) -> Result<FileReport, Error> {
        Ok(self.session(path).check(self.link(path, read(path)?, snapshot)?))
    }

    /// Compares two files on disk. Functions that the change cannot reach are left out, unless they are named.
    pub fn diff(&self, old: &Path, new: &Path, snapshot: &Snapshot) -> Result<FileReport, Error> {
        let versions = [(old, read(old)?), (new, read(new)?)];
        let [before, after] = internal(new, || {
            let build = Build::new(new, Some(old), &self.1, snapshot, &self.0.caches);
            versions.map(|(path, text)| Arc::new(build.link(path, text)))
        })?;
        let baseline = Some(BaselineReport::Copy { path: old.display().to_string() });
        let (mut report, edits) = self.session(new).diff(before, after);
        let again = |analyzer: &Self| analyzer.diff(old, new, snapshot).ok();
        add_unused(
            &mut report,
            edits.unused.into_iter().filter(|edit| edit.is_part_of_the_file),
            self,
            again,
        );
        Ok(FileReport { baseline, ..report })
    }

    /// One that analyzes only these functions.
    pub(crate) fn for_functions(&self, functions: Vec<String>) -> Self {
        self.with_settings(Settings { functions, ..(*self.1).clone() })
    }

    /// A commit of the repository that holds a file or a folder.
    pub fn revision(&self, place: &Path, name: &str) -> Result<Arc<Revision>, Error> {
        self.revision_from(Path::new("."), place, name)
    }

    /// `standpoint` is the user's folder, which decides whose commit it is for a place in a submodule.
    pub(crate) fn revision_from(
        &self,
        standpoint: &Path,
        place: &Path,
        name: &str,
    ) -> Result<Arc<Revision>, Error> {
        Ok(self.0.revisions.get(place, standpoint, name)?)
    }

    /// Links an older version with the flags of its time, for the functions that are asked of the newer.
    pub(crate) fn link_older(
        &self,
        path: &Path,
        text: Arc<str>,
        then: &Snapshot,
        newer: &Linked,
    ) -> Result<Arc<Linked>, Error> {
        internal(path, || {
            let build = Build::new(path, None, &self.1, then, &self.0.caches);
            build.with_scope_of(&newer.settings).link(path, text).into()
        })
    }

    /// Runs a search that compiles files.
    pub(crate) fn look_through<R: Send>(
        &self,
        search: impl FnOnce(&Settings, &Caches) -> R + Send,
    ) -> Result<R, Error> {
        internal(Path::new("."), || search(&self.1, &self.0.caches))
    }

    pub(crate) fn link(
        &self,
        path: &Path,
        text: Arc<str>,
        snapshot: &Snapshot,
    ) -> Result<Arc<Linked>, Error> {
        internal(path, || Build::new(path, None, &self.1, snapshot, &self.0.caches).link(path, text).into())
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn stowage(&self) -> &Stowage {
        &self.0.stowage
    }

    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.0.cache
    }
}

fn internal<R: Send>(path: &Path, work: impl FnOnce() -> R + Send) -> Result<R, Error> {
    on_large_stack(work).map_err(|cause| Error::Internal { path: path.to_owned(), cause })
}
