//! Files, settings, baselines and scheduling: what the command line and the language server both call.
//! It knows neither a terminal nor the protocol.

mod accepted;
mod analyzed;
mod analyzer;
mod describe;
mod doctor;
mod files;
mod git;
mod init;
mod language;
mod link;
mod merge;
mod progress;
mod project;
mod report;
mod resume;
mod seeds;
mod session;
mod settings;
mod shares;
mod snapshot;
mod solving;
mod stowed;
mod subject;
mod suite;
mod test_at;
mod test_blocks;
mod threads;
mod tree;
mod watcher;

use std::io;
use std::path::{Path, PathBuf};

pub use accepted::accept;
pub use analyzer::Analyzer;
pub use describe::{Branch, BranchWay, Note, TreeNode, Walk};
pub use doctor::{Checkup, Health, doctor};
pub use files::{
    Overlay, SavedText, identity, is_generated, is_same_text, read, read_bytes, replace, source_files,
    spelled_from, test_files, workspace_root,
};
pub use git::{GitError, Head, Revision};
pub use init::init;
pub use language::Language;
pub use merge::merge;
pub use pathlens_ir::{Declaration, DeclarationKind, Span, Survey};
pub use pathlens_search::Metered;
pub use pathlens_store::Place;
pub use pathlens_testgen::{applied, read_ktest};
pub use progress::{Progress, interrupt, is_interrupted};
pub use report::*;
pub use session::{Against, Event, Freshness, Outline, Session};
pub use settings::{
    BaselineChoice, Configuration, Consent, FailOn, Format, Layers, Settings, SolverCommand, Store,
    StoreParser,
};
pub use snapshot::Snapshot;
pub use solving::store_places;
pub use subject::{Subject, WITNESS_ID};
pub use suite::{Scope, Skipped, SuiteRequest, SuiteUpdate, TestChange};
pub use test_at::{ChosenTest, NoTest};
pub use test_blocks::{TestResult, TestRun, run_test_blocks};
pub use tree::{Capture, Past, TreeDiff};
pub use watcher::{Changes, Interest, Watcher};

/// Why there is no report at all. What is wrong within a file is part of its report.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: String },
    #[error("there is no `.c` or `.mini` file in {}", .0.display())]
    NoSources(PathBuf),
    #[error("{} is not a `.mini` file; build C tests with the command in their first comment", .0.display())]
    NoTestBlocks(PathBuf),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{} is neither in the working tree nor in {baseline}", path.display())]
    Nowhere { path: PathBuf, baseline: String },
    #[error("{} is outside the repository at {}", path.display(), root.display())]
    Outside { path: PathBuf, root: PathBuf },
    #[error("cannot watch for changes on disk: {0}")]
    Watch(String),
    #[error("cannot start {jobs} threads (--jobs): {cause}")]
    Threads { jobs: usize, cause: String },
    #[error("--resume needs a local store, which keeps where the last run stopped")]
    NothingToResume,
    #[error("cannot merge the reports: {0}")]
    Merge(String),
    #[error("{0}")]
    Store(String),
    #[error("internal error on {}: {cause}", path.display())]
    Internal { path: PathBuf, cause: String },
}

impl Error {
    fn unwritable(path: &Path, cause: &io::Error) -> Self {
        Self::Unwritable { path: path.to_owned(), cause: cause.to_string() }
    }

    fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.to_string() }
    }
}
