//! The compiler flags that bear on preprocessing.

use std::path::PathBuf;

use pathlens_ir::StandIn;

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
    /// What the `-f` flags make of the language.
    pub dialect: Dialect,
    /// Macros that mean `assert` of their first argument, however they are defined.
    pub assertions: Vec<String>,
    /// Functions that do what one of the library's does, whatever their bodies.
    pub stand_ins: Vec<(String, StandIn)>,
}

/// How a build's C departs from the standard's. The default is not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dialect {
    /// `-fwrapv`
    pub wraps: bool,
    /// `-fno-strict-aliasing`
    pub aliases_freely: bool,
}

/// A macro set or removed on the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Define {
    /// `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
    Set(String),
    /// `NAME`
    Unset(String),
}
