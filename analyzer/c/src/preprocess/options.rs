//! What the build and the user's settings say about compiling a file.

use std::path::PathBuf;

use pathlens_ir::StandIn;

use super::predefined::Standard;
use crate::files::Charset;

/// A file's compiler flags, and what the user's settings say of its macros and functions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-I`
    pub include_dirs: Vec<PathBuf>,
    /// `-iquote`
    pub quote_dirs: Vec<PathBuf>,
    /// `-isystem`
    pub system_dirs: Vec<PathBuf>,
    /// `-idirafter`
    pub after_dirs: Vec<PathBuf>,
    /// `-D` and `-U`, in order.
    pub defines: Vec<Define>,
    /// `-include`
    pub forced_includes: Vec<PathBuf>,
    /// Set for a file that is compiled only as a part of another.
    pub includer: Option<Includer>,
    /// What follows `-std=`, such as `c99` or `gnu17`.
    pub standard: Option<String>,
    /// What the `-f` flags make of the language.
    pub dialect: Dialect,
    /// Macros that mean `assert` of their first argument, however they are defined.
    pub assertions: Vec<String>,
    /// Functions that do what one of the library's does, whatever their bodies.
    pub stand_ins: Vec<(String, StandIn)>,
    /// The functions that never return.
    pub noreturn: Vec<String>,
    /// Those whose calls are outside calls, though they have a body.
    pub stubs: Vec<String>,
    /// Those whose calls are left out.
    pub ignored_calls: Vec<String>,
}

/// How a build's C departs from the standard's. The default is not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dialect {
    /// `-fwrapv`
    pub wraps: bool,
    /// `-fno-strict-aliasing`
    pub aliases_freely: bool,
    /// `-fpack-struct`
    pub packs_records: bool,
    /// `-fpack-struct=N`
    pub pack: Option<u64>,
    /// `-funsigned-bitfields`
    pub has_unsigned_fields: bool,
    /// `-fms-extensions`: a member with a type and no name is an anonymous one.
    pub has_ms_extensions: bool,
    /// `-fsingle-precision-constant`
    pub has_single_constants: bool,
    /// `-trigraphs`
    pub has_trigraphs: bool,
    /// `-finput-charset`, unless it is UTF-8.
    pub input_charset: Option<Charset>,
    /// `-fexec-charset`, unless it is UTF-8.
    pub exec_charset: Option<Charset>,
}

/// The source of a unity build. The whole of it is read, with the file's text where it is included.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Includer {
    /// What the compiler is given.
    pub source: PathBuf,
    /// The included file, with no link in its path. The text at hand may be that of a copy.
    pub part: PathBuf,
}

/// A macro set or removed on the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Define {
    /// `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
    Set(String),
    /// `NAME`
    Unset(String),
}

impl Options {
    pub(super) fn standard(&self) -> Option<Standard> {
        self.standard.as_deref().and_then(Standard::parse)
    }

    pub(super) fn has_trigraphs(&self) -> bool {
        self.dialect.has_trigraphs || self.standard().is_some_and(Standard::has_trigraphs)
    }
}
