//! Chooses a function's tests, writes them as C or Mini, and edits a file of such tests without touching what a person
//! wrote. It reads and writes no files, and knows nothing of projects, threads or how the source was edited.

mod allot;
mod body;
mod built;
mod check;
mod clashes;
mod constants;
mod device;
mod draft;
mod environment;
mod fakes;
mod file;
mod framework;
mod goal;
mod hidden;
mod inputs;
mod interpose;
mod ktest;
mod layout;
mod literal;
mod local_tables;
mod marks;
mod mini;
mod naming;
mod nans;
mod order;
mod outcome;
mod outside;
mod places;
mod polish;
mod reading;
mod runs;
mod scan;
mod script;
mod sight;
mod storage;
mod suite;
mod support;
mod tokens;
mod told;
mod unnamed;
mod upkeep;
mod values;
mod variadic;
mod wrap;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use file::relative;
pub use framework::Framework;
pub use goal::{Goal, Unreached};
pub use ktest::{read_ktest, write_ktest};
use pathlens_ir::{Program, SymbolRef};
pub use suite::{
    Finish, Stored, Suite, Written, applied, flag_and_path, is_suite, joined_flags, lists_members,
    moved_suite, serves, stated_arguments,
};
pub use support::{SUPPORT_FILE, support_update};
pub use upkeep::{
    Plan, Scope, Skipped, SuiteRequest, SuiteUpdate, TestChange, carry_out, carry_over_renames, doubt,
};

/// A path to write a test for.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// The program whose first unit is the source to test.
    pub program: &'a Program,
    /// The function to call.
    pub function: SymbolRef,
    /// Found in this very program, or fresh from `replay`, since its test names types by id.
    pub path: &'a pathlens_search::Path,
}

/// Where a test goes, and how it is built. Paths are absolute, or all relative to one folder.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// It need not exist yet.
    pub test_file: &'a Path,
    /// The file to include: that of the program's first unit.
    pub source_file: &'a Path,
    /// What `cc` needs for the source, such as `-I/usr/include/foo` and `-DDEBUG`.
    pub flags: &'a [String],
}

/// What adds a test to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Addition {
    /// The name of the test's function.
    pub name: String,
    /// What to replace in the file as it was, in order. Empty if the test is already there.
    pub edits: Vec<(Range<usize>, String)>,
}

/// Adds a test for a path to a test file that includes its source. `existing` is the file's text: empty if there is none yet.
pub fn add_test(case: &Case, destination: &Destination, existing: &str) -> Result<Addition> {
    let mut suite = Suite::open(case.program, *destination, existing, Framework::Plain)?;
    let (name, is_new) = suite.add_once(case)?;
    Ok(Addition { name, edits: if is_new { suite.edits(Finish::default())? } else { vec![] } })
}

impl Suite<'_> {
    /// Adds one test, unless the file has it. Gives its name, and whether it is new.
    pub fn add_once(&mut self, case: &Case) -> Result<(String, bool)> {
        let (test, function) = (self.write(case)?, &case.program.symbol(case.function).name);
        let mut own = self.tests().iter().filter(|it| it.function == **function && !it.is_edited);
        Ok(match own.find(|it| self.holds(it, case, &test)) {
            Some(stored) => (stored.name.clone(), false),
            None => (self.add_alone(test), true),
        })
    }
}

impl Addition {
    /// The file with the test in it.
    pub fn apply(&self, existing: &str) -> String {
        applied(existing, &self.edits)
    }
}

/// Why no test was added.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No test of this path would be sure to pass.
    #[error("cannot write a test for this path: {0}")]
    Unwritable(String),
    /// Another file could take the test.
    #[error("cannot add a test to {}: {reason}", file.display())]
    Refused {
        /// The test file.
        file: PathBuf,
        /// What is wrong with it, as a clause.
        reason: String,
    },
    /// The file is this source's suite, and has to be mended first.
    #[error("{}:{line}: {reason}", file.display())]
    Damaged {
        /// The test file.
        file: PathBuf,
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
}

type Result<T> = std::result::Result<T, Error>;

/// `what` tells why a test cannot give it its value.
fn depends_on(name: &str, what: &str) -> Error {
    unwritable(format!("it depends on `{name}`, {what}"))
}

fn unwritable(reason: impl Into<String>) -> Error {
    Error::Unwritable(reason.into())
}
