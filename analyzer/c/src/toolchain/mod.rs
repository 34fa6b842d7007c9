//! What a compiler brings: a target, predefined macros and standard headers.

mod built_in;
mod host;
mod platform;
mod switches;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use host::cache_dir;
use pathlens_ir::Target;
pub use platform::{Family, Platform, System};
use rustc_hash::FxHashMap;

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
    /// The build's `-m` flags that the compiler did not take.
    pub refused: Vec<String>,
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
        let toolchain = host::describe(compiler, &[], cache_dir).map(Arc::new);
        if toolchain.is_none() {
            tracing::warn!("`{}` did not list its settings; using built-in headers", compiler.display());
        }
        toolchain
    }

    /// One that needs no compiler, and has small standard headers of its own.
    pub fn built_in(target: Target) -> Arc<Self> {
        Arc::new(built_in::toolchain(target, &Platform::default()))
    }

    /// The macros that it defines otherwise than `other` does, or that only one of them has.
    pub fn macros_unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let (own, others) = (macros(&self.predefined), macros(&other.predefined));
        let names: Vec<_> = own.keys().chain(others.keys()).copied().collect();
        names.into_iter().filter(move |name| own.get(name) != others.get(name))
    }

    /// Replaces a macro, or with `None` removes it.
    fn set(&mut self, name: &str, value: Option<&str>) {
        self.predefined += &format!("\n#undef {name}\n");
        self.predefined.extend(value.map(|value| format!("#define {name} {value}\n")));
    }

    /// Each word is `NAME`, which gets 1, or `NAME=VALUE`, or `!NAME` to remove it.
    fn set_all(&mut self, words: &str) {
        for word in words.split_whitespace() {
            let (name, value) = word.split_once('=').unwrap_or((word, "1"));
            self.set(name.trim_start_matches('!'), Some(value).filter(|_| !name.starts_with('!')));
        }
    }

    fn defines(&self, name: &str) -> bool {
        macros(&self.predefined).contains_key(name)
    }

    /// A system header, which is taken not to change.
    pub fn read_header(&self, path: &Path) -> io::Result<Arc<str>> {
        match path.strip_prefix(built_in::FOLDER) {
            Ok(name) => built_in::header(name).map(Arc::from).ok_or(io::ErrorKind::NotFound.into()),
            Err(_) => Disk.read(path),
        }
    }
}

/// What is left once these `#define` and `#undef` lines have run.
fn macros(lines: &str) -> FxHashMap<&str, &str> {
    let mut macros = FxHashMap::default();
    for line in lines.lines() {
        macros.extend(line.strip_prefix("#define ").and_then(|rest| rest.split_once(' ')));
        if let Some(name) = line.strip_prefix("#undef ") {
            macros.remove(name);
        }
    }
    macros
}

/// The built-in folder is on no disk, so `..` leads nowhere from it, and not to the current folder.
pub(crate) fn leaves_built_in(folder: &Path, header: &Path) -> bool {
    folder.starts_with(built_in::FOLDER) && !header.starts_with(built_in::FOLDER)
}
