//! The compiler flags that bear on preprocessing.

use std::path::PathBuf;

/// The compiler flags that bear on preprocessing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-I`
    pub include_dirs: Vec<PathBuf>,
    /// `-iquote`
    pub quote_dirs: Vec<PathBuf>,
    /// `-isystem`
    pub system_dirs: Vec<PathBuf>,
    /// `-D` and `-U`, in order.
    pub defines: Vec<Define>,
    /// `-include`
    pub forced_includes: Vec<PathBuf>,
    /// What follows `-std=`, such as `c99` or `gnu17`.
    pub standard: Option<String>,
}

/// A macro set or removed on the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Define {
    /// `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
    Set(String),
    /// `NAME`
    Unset(String),
}
