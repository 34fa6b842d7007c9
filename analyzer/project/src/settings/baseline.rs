//! The choice of a baseline.

use std::str::FromStr;

/// What a server compares each save with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum BaselineChoice {
    /// The save before.
    #[default]
    Previous,
    /// The save at which a file first meets this number.
    Pinned(u64),
    /// A revision, by name.
    Git(String),
}

impl FromStr for BaselineChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "" | "git:" => return Err("expected `previous`, `pinned` or a git revision".into()),
            "previous" => Self::Previous,
            "pinned" | "pin" => Self::Pinned(0),
            "git" => Self::Git("HEAD".into()),
            revision => Self::Git(revision.strip_prefix("git:").unwrap_or(revision).into()),
        })
    }
}
