//! A project as it lies on disk or in git: its files, settings and flags, and the program that each source links to. It runs
//! no search, and knows nothing of baselines, threads, a terminal or the protocol.

mod accepted;
mod build;
mod doctor;
mod file_cache;
mod files;
mod git;
mod init;
mod language;
mod link;
mod memo;
mod past;
mod renames;
mod settings;
mod snapshot;
mod stores;
mod watcher;

use std::io;
use std::path::{Path, PathBuf};

pub use pathlens_ir::{Declaration, DeclarationKind, Span, Survey};
pub use pathlens_store::Place;

pub use accepted::{Accepted, accept_all};
pub use doctor::{Checkup, Health, checkups};
pub use files::{
    Overlay, SavedText, TEST_FOLDERS, identity, is_ceedling_project, is_generated, is_ignored_under,
    is_same_text, normalized, read, read_bytes, replace, source_files, spelled_from, test_files,
    tested_source, workspace_root,
};
pub use git::{GitError, Head, Revision, Revisions};
pub use init::init;
pub use language::{Language, has_extension};
pub use link::{
    Build, Caches, Changed, Linked, TestProgram, Unseen, changed_in_tree, chosen_functions,
    edited_definitions, extent, unreached,
};
pub use past::{Capture, Past, is_visible};
pub use renames::renames;
pub use settings::{
    BaselineChoice, Configuration, Consent, FailOn, Format, HOST, Layers, Settings, SolverCommand, Store,
    StoreParser,
};
pub use snapshot::Snapshot;
pub use stores::{key_for_this_build, store_places};
pub use watcher::{Interest, Watcher};

/// Why a project cannot be read or written. What is wrong within a file is part of its report.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: String },
    #[error("there is no `.c` or `.mini` file in {}, apart from any that are hidden or that git ignores", .0.display())]
    NoSources(PathBuf),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("cannot watch for changes on disk: {0}")]
    Watch(String),
    #[error("{0}")]
    Store(String),
}

impl Error {
    /// For a file or a folder.
    pub fn unwritable(path: &Path, cause: &io::Error) -> Self {
        Self::Unwritable { path: path.to_owned(), cause: cause.to_string() }
    }

    /// For a file or a folder.
    pub fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.to_string() }
    }
}
