//! Choosing the front end. No other part of the workspace knows which language a file is in.

use std::path::Path;
use std::sync::Arc;

use pathlens_ir::{Program, Survey, Unit};
use pathlens_testgen::{Destination, Framework, Suite};

use crate::identity;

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
        if path.extension().is_some_and(|extension| extension == "mini") { Self::Mini } else { Self::C }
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

/// The tests of a program, in a file whose text is `existing`.
pub(crate) fn open_suite<'a>(
    program: &'a Program,
    destination: Destination<'a>,
    existing: &str,
    framework: Framework,
) -> Result<Suite<'a>, pathlens_testgen::Error> {
    match Language::of(destination.source_file) {
        Language::C => Suite::open(program, destination, existing, framework),
        Language::Mini => Suite::open_blocks(
            program,
            destination,
            existing,
            identity(destination.test_file) == identity(destination.source_file),
        ),
    }
}
