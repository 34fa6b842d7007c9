//! What all files and saves share: the settings, the front end, the threads and the solver's memory.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use pathlens_c::{Define, Disk, Files, Frontend, Options, Toolchain};
use pathlens_explore::Stop;
use pathlens_ir::Program;
use pathlens_solver::Cache;

use crate::threads::{Pool, on_large_stack};
use crate::{Error, FileReport, Session, Settings};

/// Cheap to clone.
#[derive(Clone)]
pub struct Analyzer(Arc<Shared>);

struct Shared {
    settings: Settings,
    /// Made when first needed, since it asks the system's compiler.
    frontend: OnceLock<Frontend>,
    pool: Pool,
    cache: Arc<Cache>,
}

impl Analyzer {
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let pool = Pool::new(settings.jobs)?;
        Ok(Self(Arc::new(Shared { settings, frontend: OnceLock::new(), pool, cache: Arc::default() })))
    }

    /// Follows one file from save to save.
    pub fn session(&self, path: &Path) -> Session {
        Session::new(self.clone(), path)
    }

    /// The paths and faults of a file on disk.
    pub fn check(&self, path: &Path) -> Result<FileReport, Error> {
        Ok(self.session(path).check(self.load(path)?))
    }

    /// Compares two files on disk. Functions that the change cannot reach are left out, unless they are named.
    pub fn diff(&self, old: &Path, new: &Path) -> Result<FileReport, Error> {
        Ok(self.session(new).diff(self.load(old)?, self.load(new)?))
    }

    pub(crate) fn compile(
        &self,
        path: &Path,
        text: Arc<str>,
        files: &dyn Files,
    ) -> Result<Arc<Program>, Error> {
        let settings = self.settings();
        let options = Options {
            include_dirs: settings.include_dirs.clone(),
            defines: settings.defines.iter().cloned().map(Define::Set).collect(),
            ..Options::default()
        };
        let compile = || {
            let frontend = self.0.frontend.get_or_init(|| Frontend::new(Toolchain::host()));
            let unit = frontend.compile_with(path, text, &options, files, &settings.functions);
            Arc::new(Program::link(Arc::new(unit), []))
        };
        on_large_stack(compile).map_err(|cause| Error::Internal { path: path.to_owned(), cause })
    }

    /// When work on one function that starts now must end, if it may take this share of the timeout.
    pub(crate) fn stop(&self, share: f64, canceled: &Arc<AtomicBool>) -> Stop {
        let limit = std::time::Duration::try_from_secs_f64(self.settings().timeout * share).ok();
        Stop {
            deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
            canceled: canceled.clone(),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.0.cache
    }

    fn load(&self, path: &Path) -> Result<Arc<Program>, Error> {
        self.compile(path, crate::read(path)?, &Disk)
    }
}
