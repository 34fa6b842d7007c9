//! How a command ends: its exit status, or why it could not run.

use std::collections::BTreeSet;
use std::io;

use pathlens_report::count;
use pathlens_session::Error;

use crate::{output, text};

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Clean = 0,
    /// A fault, a refused verdict, or whatever else the command looks for.
    Failed = 1,
    CouldNotRun = 2,
    /// What shells give a command that Ctrl-C ended.
    Interrupted = 130,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Analysis(#[from] Error),
    #[error(transparent)]
    Merge(#[from] pathlens_report::MergeError),
    #[error("input or output failed: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    NoTest(#[from] pathlens_session::NoTest),
    #[error(transparent)]
    NotRun(#[from] pathlens_session::NotRun),
    #[error("{0} cannot be registered: {1}")]
    NotRegistered(String, String),
    #[error("{0} is about one file, not a folder")]
    NotForFolders(&'static str),
    #[error("diff takes two files or two folders, OLD and NEW, or else --git REV")]
    NotTwoVersions,
    #[error("--function {name}: no function of that name is defined in {searched}")]
    NoSuchFunction { name: String, searched: String },
}

impl From<pathlens_project::Error> for Failure {
    fn from(error: pathlens_project::Error) -> Self {
        Self::Analysis(error.into())
    }
}

/// The status of a run that found nothing. A gate does not pass if the clock cut some functions short.
pub(crate) fn status_if_clean<'a>(late: impl Iterator<Item = &'a str>, is_gate: bool) -> Status {
    let late = BTreeSet::from_iter(late);
    let Some(first) = late.first() else { return Status::Clean };
    let others = if late.len() > 1 {
        format!(" and {}", count(late.len() - 1, "other function"))
    } else {
        String::new()
    };
    let message = format!(
        "the timeout ran out in `{first}`{others}, so something may have been missed; raise --timeout, or lower --effort"
    );
    output::complain(&if is_gate { text::failure(&message) } else { text::warning(&message) });
    if is_gate { Status::CouldNotRun } else { Status::Clean }
}
