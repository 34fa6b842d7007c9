//! What all files and saves share: the settings, compiled files, the threads and the solver's memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_ir::on_large_stack;
use pathlens_project::{
    Build, Caches, Checkup, Linked, Revision, Revisions, Settings, Snapshot, checkups, store_places,
};
use pathlens_prove::Proofs;
use pathlens_report::Stowage;
use pathlens_search::Seed;
use pathlens_solver::{Cache, Setup, SolverProgram};
use pathlens_store::{Stores, Warn};

use crate::Error;
use crate::background::Background;
use crate::examples::{self, KnownExamples};
use crate::progress::{Progress, Turn};
use crate::saves::Saves;
use crate::threads::Pool;

/// Cheap to clone.
#[derive(Clone)]
pub struct Analyzer(Arc<Shared>, Given, Turn);

/// The settings of the command line or the editor. Each file's `pathlens.toml` fills in the rest.
type Given = Arc<Settings>;

const NICENESS_IN_A_SERVER: i32 = 5;

struct Shared {
    caches: Caches,
    revisions: Revisions,
    pool: Pool,
    background: Background,
    stowage: Stowage,
    cache: Arc<Cache>,
    proofs: Proofs,
    examples: KnownExamples,
    stores: Arc<Stores>,
    saves: Saves,
    observers: Mutex<Vec<Observer>>,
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
        let (cache, stores) = set_up(&given, run, Arc::new(warn))?;
        if run.resume && cache.setup().store.is_none() {
            return Err(Error::NothingToResume);
        }
        let (revisions, background, stowage, saves, observers) = Default::default();
        let shared = Shared {
            caches: Caches::kept_in(cache.setup().store.clone()),
            background,
            revisions,
            pool,
            stowage,
            cache: cache.into(),
            proofs: Proofs::default(),
            examples: KnownExamples::default(),
            stores,
            saves,
            observers,
        };
        Ok(Self(shared.into(), given.into(), Turn::default()))
    }

    /// For a server, where a long search must not hold up a first verdict, its delivery, or the editor.
    pub fn giving_way(self) -> Self {
        self.0.pool.give_way(NICENESS_IN_A_SERVER);
        self
    }

    /// Has `observer` hear of each file that starts and each function that finishes.
    pub fn observe(&self, observer: impl Fn(Progress) + Send + Sync + 'static) {
        self.0.observers.lock().push(Box::new(observer));
    }

    pub(crate) fn tell_progress(&self, progress: Progress) {
        self.0.observers.lock().iter().filter(|_| self.2.has_come()).for_each(|observer| observer(progress));
    }

    pub(crate) fn with_turn(&self, turn: Turn) -> Self {
        Self(self.0.clone(), self.1.clone(), turn)
    }

    pub(crate) fn saves(&self) -> &Saves {
        &self.0.saves
    }

    /// One with other settings for its files, which shares the threads, the solver and all that is remembered.
    pub fn with_settings(&self, given: Settings) -> Self {
        Self(self.0.clone(), given.into(), self.2.clone())
    }

    /// One for each configuration that a file or a folder is to be analyzed in, with that one's name.
    pub fn configured(&self, path: &Path, snapshot: &Snapshot) -> Vec<(Option<String>, Self)> {
        let settings = self.1.for_path(path, snapshot);
        if self.1.configuration.is_some() || settings.configurations.is_empty() {
            return vec![(None, self.clone())];
        }
        let analyzer = |configuration| self.with_settings(Settings { configuration, ..(*self.1).clone() });
        let names = settings.configurations.into_iter().map(|it| Some(it.name));
        names.map(|name| (name.clone(), analyzer(name))).collect()
    }

    /// The sources that a path stands for: itself, or those in a folder that no setting excludes.
    pub fn sources(&self, path: &Path, snapshot: &Snapshot) -> Result<Vec<PathBuf>, Error> {
        Ok(self.1.sources(path, snapshot)?)
    }

    pub(crate) fn excludes(&self, file: &Path, snapshot: &Snapshot) -> bool {
        self.1.excludes(file, snapshot)
    }

    /// Waits until the stores have all that was found so far. Dropping the last clone does the same.
    pub fn flush(&self) {
        self.0.stores.flush();
    }

    /// One that analyzes only these functions.
    pub(crate) fn for_functions(&self, functions: Vec<String>) -> Self {
        self.with_settings(Settings { functions, shards_functions: false, ..(*self.1).clone() })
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
        Ok(self.0.revisions.get(place, standpoint, name).map_err(pathlens_project::Error::Git)?)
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

    /// Runs work that compiles files, for the one at `path`.
    pub(crate) fn look_through<R: Send>(
        &self,
        path: &Path,
        search: impl FnOnce(&Settings, &Caches) -> R + Send,
    ) -> Result<R, Error> {
        internal(path, || search(&self.1, &self.0.caches))
    }

    pub(crate) fn link(&self, path: &Path, text: Arc<str>, now: &Snapshot) -> Result<Arc<Linked>, Error> {
        internal(path, || Build::new(path, None, &self.1, now, &self.0.caches).link(path, text).into())
    }

    /// For a file that is open in an editor.
    pub(crate) fn link_open(
        &self,
        path: &Path,
        text: Arc<str>,
        now: &Snapshot,
    ) -> Result<Arc<Linked>, Error> {
        internal(path, || {
            Build::new(path, None, &self.1, now, &self.0.caches).in_an_editor().link(path, text).into()
        })
    }

    /// What tests and examples pass to a function. They are run first if they have not been.
    pub(crate) fn examples(&self, linked: &Linked, key: &str) -> Vec<Seed> {
        if linked.tests.is_empty() && linked.all_samples().next().is_none() {
            return vec![];
        }
        let slot = self.0.examples.slot(linked);
        let examples = slot.get_or_init(|| examples::collect(linked, &self.1, &self.0.caches).0);
        examples.0.get(key).cloned().unwrap_or_default()
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn background(&self) -> &Pool {
        self.0.background.pool(self.pool()).unwrap_or(self.pool())
    }

    pub(crate) fn stowage(&self) -> &Stowage {
        &self.0.stowage
    }

    pub(crate) fn proofs(&self) -> &Proofs {
        &self.0.proofs
    }

    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.0.cache
    }
}

/// Runs work on a large stack. A panic is an error on the file at `path`.
pub(crate) fn internal<R: Send>(path: &Path, work: impl FnOnce() -> R + Send) -> Result<R, Error> {
    on_large_stack(work).map_err(|cause| Error::Internal { path: path.to_owned(), cause })
}

/// Looks over what a file or a folder would be analyzed with.
pub fn doctor(place: &Path, given: &Settings) -> Result<Vec<Checkup>, Error> {
    let mut all = internal(place, || checkups(place, given))??;
    all.extend(internal(place, || examples::checkup(place, given))?);
    Ok(all)
}

fn set_up(given: &Settings, run: &Settings, warn: Warn) -> Result<(Cache, Arc<Stores>), Error> {
    let places = store_places(given, run)?;
    let stores = Arc::new(Stores::new(&places, &warn));
    let program = given.solver.as_ref().map(|command| {
        Arc::new(SolverProgram::new(&command.program, &command.arguments, move |text| warn(text)))
    });
    let setup = Setup {
        layers: run.layers.clone().map_or(Setup::default().layers, |layers| layers.0),
        store: (!places.is_empty()).then(|| stores.clone() as _),
        program,
    };
    Ok((Cache::new(setup), stores))
}
