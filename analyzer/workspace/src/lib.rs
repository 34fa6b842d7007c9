//! Files, settings, baselines and scheduling: what the command line and the language server both call.
//! It knows neither a terminal nor the protocol.

mod analyzed;
mod analyzer;
mod describe;
mod files;
mod link;
mod project;
mod report;
mod session;
mod settings;
mod snapshot;
mod test_at;
mod threads;

use std::io;
use std::path::{Path, PathBuf};

pub use analyzer::Analyzer;
pub use files::{Overlay, SavedText, read, source_files, test_files, workspace_root};
pub use report::*;
pub use session::{Event, Outline, Session};
pub use settings::{Format, Settings, Store};
pub use snapshot::Snapshot;
pub use test_at::{ChosenTest, NoTest};

/// Why there is no report at all. What is wrong within a file is part of its report.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("there is no `.c` file in {}", .0.display())]
    NoSources(PathBuf),
    #[error("cannot start {jobs} threads (--jobs): {cause}")]
    Threads { jobs: usize, cause: String },
    #[error("internal error on {}: {cause}", path.display())]
    Internal { path: PathBuf, cause: String },
}

impl Error {
    fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.to_string() }
    }
}
