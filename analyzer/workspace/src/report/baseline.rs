//! What a file was compared against.

use std::fmt::{self, Display};

use serde::Serialize;

const SHORT_COMMIT: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum BaselineReport {
    Previous,
    Pinned,
    Git {
        revision: String,
        commit: String,
    },
    /// Another file or folder.
    Copy {
        path: String,
    },
}

/// What became of a file as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "lowercase")]
pub enum FileChange {
    Added,
    Deleted,
    Renamed { from: String },
}

impl Display for BaselineReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Previous => write!(out, "the previous save"),
            Self::Pinned => write!(out, "the pinned save"),
            Self::Git { revision, commit } if commit.starts_with(revision) => write!(out, "{revision}"),
            Self::Git { revision, commit } => write!(out, "{revision} ({commit:.SHORT_COMMIT$})"),
            Self::Copy { path } => write!(out, "{path}"),
        }
    }
}
