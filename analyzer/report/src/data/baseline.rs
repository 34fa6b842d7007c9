//! What a file was compared against.

use std::fmt::{self, Display};

use serde::Serialize;

const SHORT_COMMIT: usize = 7;

/// The version that a report compares with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum BaselineReport {
    /// The save before.
    Previous,
    /// A save that the user chose.
    Pinned,
    /// A commit.
    Git {
        /// As the user named it.
        revision: String,
        /// Its full hash.
        commit: String,
    },
    /// Another file or folder.
    Copy {
        /// As the user named it.
        path: String,
    },
}

/// What became of a file as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "lowercase")]
pub enum FileChange {
    /// The baseline lacks it.
    Added,
    /// Only the baseline has it.
    Deleted,
    /// The baseline has it under another name.
    Renamed {
        /// That name.
        from: String,
    },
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
