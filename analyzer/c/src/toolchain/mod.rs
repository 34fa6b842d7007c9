//! What a compiler brings: a target, predefined macros and standard headers.

mod built_in;
mod host;
mod platform;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use host::cache_dir;
use pathlens_ir::Target;
pub use platform::Platform;

use crate::files::{Disk, Files, find_program};

/// A target, with the macros and headers that go with it.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The sizes and signs of its types.
    pub target: Target,
    /// The folders of system headers. The last stands for the built-in ones, and is on no disk.
    pub include_dirs: Vec<PathBuf>,
    /// `#define` lines.
    pub predefined: String,
}

impl Toolchain {
    /// That of the system's `cc`, or the built-in one if there is none that answers.
    ///
    /// The compiler is asked at most once in a process, and its answer is kept in the user's cache directory.
    pub fn host() -> Arc<Self> {
        static HOST: OnceLock<Arc<Toolchain>> = OnceLock::new();
        let find = || Self::of_compiler(&find_program("cc")?, host::cache_dir().as_deref());
        HOST.get_or_init(|| find().unwrap_or_else(|| Self::built_in(host::own_target()))).clone()
    }

    /// That of a compiler that takes GCC's flags, if it answers. The answer is kept in `cache_dir`.
    ///
    /// This runs the compiler, so its path must never come from a workspace's files.
    pub fn of_compiler(compiler: &Path, cache_dir: Option<&Path>) -> Option<Arc<Self>> {
        host::describe(compiler, cache_dir).map(Arc::new)
    }

    /// One that needs no compiler, and has small standard headers of its own.
    pub fn built_in(target: Target) -> Arc<Self> {
        let predefined = built_in::predefined(&target);
        Arc::new(Self { target, include_dirs: vec![built_in::FOLDER.into()], predefined })
    }

    pub(crate) fn read_header(&self, path: &Path) -> io::Result<Arc<str>> {
        match path.strip_prefix(built_in::FOLDER) {
            Ok(name) => built_in::header(name).map(Arc::from).ok_or(io::ErrorKind::NotFound.into()),
            Err(_) => Disk.read(path),
        }
    }
}

/// The built-in folder is on no disk, so `..` leads nowhere from it, and not to the current folder.
pub(crate) fn leaves_built_in(folder: &Path, header: &Path) -> bool {
    folder.starts_with(built_in::FOLDER) && !header.starts_with(built_in::FOLDER)
}
