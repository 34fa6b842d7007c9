//! The toolchain for what a build says of its machine.

use std::path::PathBuf;
use std::sync::Arc;

use pathlens_ir::Target;

use super::{Toolchain, built_in, cache_dir};

/// How a build departs from the host's `cc`. The default is not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Platform {
    /// One of [`Target::PRESETS`].
    pub target: Option<&'static str>,
    /// `-fsigned-char` or `-funsigned-char`
    pub char_is_signed: Option<bool>,
    /// `-fshort-enums` or `-fno-short-enums`
    pub has_short_enums: Option<bool>,
    /// The folder that holds the C library's `include` or `usr/include`.
    pub sysroot: Option<PathBuf>,
    /// It is run, so it must never come from a workspace's files.
    pub compiler: Option<PathBuf>,
}

impl Platform {
    /// `None` if its compiler does not answer.
    pub fn toolchain(&self) -> Option<Arc<Toolchain>> {
        let host = Toolchain::host();
        let foreign = self.target.filter(|name| *name != host.target.name).and_then(Target::preset);
        let base = match (&self.compiler, foreign) {
            _ if *self == Self::default() => return Some(host),
            (Some(compiler), _) => Toolchain::of_compiler(compiler, cache_dir().as_deref())?,
            (None, Some(target)) => Toolchain::built_in(target),
            (None, None) => host.clone(),
        };
        let mut own = Toolchain::clone(&base);
        own.target.is_host = own.target.name == host.target.name;
        own.target.has_short_enums = self.has_short_enums.unwrap_or(own.target.has_short_enums);
        if let Some(is_signed) = self.char_is_signed {
            own.target.char_is_signed = is_signed;
            own.predefined +=
                if is_signed { "\n#undef __CHAR_UNSIGNED__\n" } else { "\n#define __CHAR_UNSIGNED__ 1\n" };
        }
        if let Some(root) = &self.sysroot {
            let folders = ["usr/include", "include"].map(|folder| root.join(folder));
            own.include_dirs = folders.into_iter().chain([built_in::FOLDER.into()]).collect();
        }
        Some(own.into())
    }
}
