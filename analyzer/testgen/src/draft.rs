//! A test before it has a name and a place, and how it is to be written.

use crate::outside::Section;
use crate::{Destination, Framework};

/// What the source's own `main` is called in a test file.
pub(crate) const SOURCE_MAIN: &str = "pl_source_main";

/// How a test is to be written.
#[derive(Clone, Copy)]
pub(crate) struct Style<'a> {
    pub(crate) framework: Framework,
    pub(crate) destination: Destination<'a>,
    /// Whether it sets and checks every scalar, as opposed to what a person would. That is only to compare a test with.
    pub(crate) is_exhaustive: bool,
}

/// A test with no name and no layout.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    /// A statement each.
    pub(crate) lines: Vec<String>,
    /// Whether it needs static variables as they are at start-up.
    pub(crate) is_fresh: bool,
    pub(crate) needs: Needs,
}

/// What a test needs of its file, beyond what the source needs to link.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// The variables through which it steers stubs.
    pub(crate) hooks: Vec<String>,
    pub(crate) sections: Vec<Section>,
    /// The allocators that it makes fail, each with whether other files' calls count too.
    pub(crate) failing: Vec<(String, bool)>,
    /// The units whose functions it calls.
    pub(crate) units: Vec<u32>,
}
