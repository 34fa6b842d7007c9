//! What an edit did to a function's paths and faults.

use pathlens_ir::{Name, NodeId, Program, Span, SymbolRef};
use pathlens_search::Test;
use serde::{Deserialize, Serialize};

use crate::Analysis;

/// One function against its baseline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    /// One for each path of the new version, in order.
    pub paths: Vec<PathChange>,
    /// Old paths that are proved impossible, or whose code is gone.
    pub removed: Vec<LostPath>,
    /// Old paths that the budget left neither found nor ruled out.
    pub unresolved: Vec<LostPath>,
    /// For each fault of the new version, in order: whether the edit brought it.
    pub is_fault_new: Vec<bool>,
    /// The old version's faults that the edit removed, each by its place among them and where it was.
    pub fixed: Vec<(usize, Location)>,
}

/// What the edit did to one path of the new version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathChange {
    /// How it stands against the baseline.
    pub change: Change,
    /// Whether it runs any of the edit. A path that does not is sure to do what it did.
    pub is_affected: bool,
    /// An invalid path's old test, in the old version's names and types. A kept path still has its own.
    pub before: Option<OldTest>,
    /// What the old test now does, for the first few that follow another path.
    pub strayed: Option<Box<Test>>,
    /// The node that best explains the change. A kept path has none.
    pub cause: Option<Location>,
}

/// A test of the old version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum OldTest {
    /// That of the baseline's path with this index.
    Listed(usize),
    /// One for a path that the baseline missed.
    Found(Box<Test>),
}

impl OldTest {
    /// `baseline` is the one that was compared with.
    pub fn resolve<'a>(&'a self, baseline: &'a Analysis) -> &'a Test {
        match self {
            Self::Listed(index) => &baseline.exploration.paths[*index].tests[0],
            Self::Found(test) => test,
        }
    }
}

/// How a path stands against the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    /// Its old test still follows it, with the same outcome.
    Kept,
    /// Its old test goes another way, or gives another outcome.
    Invalid,
    /// The old version has no such path.
    New,
    /// The budget ran out before one of the others was shown.
    Unknown,
}

impl Change {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Invalid => "invalid",
            Self::New => "new",
            Self::Unknown => "unknown",
        }
    }
}

/// An old path with no counterpart in the new version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LostPath {
    /// Its place among the old version's paths.
    pub index: usize,
    /// The id that it had there.
    pub id: String,
    /// The node of the new version that best explains it, or the nearest that survives.
    pub cause: Location,
}

/// A node of the new version, in the function under analysis or in one that it calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The function's key.
    pub function: Name,
    /// The node, within that function.
    pub node: NodeId,
}

impl Location {
    /// The function, which tells the unit, and the node's span there. For a whole function, that of its name.
    pub fn resolve(&self, program: &Program) -> Option<(SymbolRef, Span)> {
        let at = program.find(&self.function)?;
        let source = &program.function(at)?.source;
        let span =
            if self.node.0 == 0 { source.name_span } else { source.nodes.get(self.node.index())?.span };
        Some((at, span))
    }
}
