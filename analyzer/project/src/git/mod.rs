//! Reading a repository, through the user's `git`. Nothing here writes to it, or runs a program that it names.

mod blobs;
mod checkout;
mod command;
mod head;
mod repository;
mod revision;

use std::path::PathBuf;

pub use head::Head;
pub use revision::{Revision, Revisions};

/// Why a revision cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum GitError {
    #[error("cannot run `git`, which reading a revision needs: {0}")]
    NoGit(String),
    #[error("{} is not in a git repository", .0.display())]
    NoRepository(PathBuf),
    #[error("unknown revision `{name}`: the repository at {} has no such commit{advice}", root.display())]
    UnknownRevision { name: String, root: PathBuf, advice: &'static str },
    #[error("`git {command}` failed: {cause}")]
    Failed { command: String, cause: String },
}
