//! Choosing the front end. No other part of this crate knows which language a file is in.

use std::path::Path;
use std::sync::Arc;

use pathlens_ir::{Survey, Unit};

/// A source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// With the GNU extensions.
    C,
    /// The small language for sketching an algorithm.
    Mini,
}

impl Language {
    /// Whatever is not Mini is C, since that is included from files of any name.
    pub fn of(path: &Path) -> Self {
        if has_extension(path, "mini") { Self::Mini } else { Self::C }
    }

    /// What an editor shows of a text as it is typed. For C, other servers do that.
    pub fn survey(self, text: &str) -> Option<Survey> {
        (self == Self::Mini).then(|| pathlens_mini::survey(text))
    }

    /// Whether a file is a whole program, which uses no other file and holds its own tests.
    pub fn is_self_contained(self) -> bool {
        self == Self::Mini
    }

    pub(crate) fn compile(self, path: &Path, text: Arc<str>, as_c: impl FnOnce(Arc<str>) -> Unit) -> Unit {
        match self {
            Self::C => as_c(text),
            Self::Mini => pathlens_mini::compile(path, text),
        }
    }
}

/// In either case, as file systems and editors that ignore it take it.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}
