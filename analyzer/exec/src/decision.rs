//! The way that a path takes at a branch site, and where that site is.

use std::sync::Arc;

use pathlens_ir::{Name, NodeId, Origin};
use serde::{Deserialize, Serialize};

/// The way taken at one branch site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// The function that holds the site, and the calls that lead to it.
    #[serde(with = "crate::tree::once")]
    pub context: Arc<Context>,
    /// The condition, or the call through a pointer.
    pub site: NodeId,
    /// Where it went from there.
    pub way: Way,
    /// A hash of the above. It is the same in every run.
    pub hash: u64,
}

/// A function, and the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    /// Its key.
    #[serde(with = "crate::tree::once::handle")]
    pub function: Name,
    /// The calling context and its call; `None` for the function under analysis.
    #[serde(with = "crate::tree::once::caller")]
    pub caller: Option<(Arc<Context>, NodeId)>,
    /// A hash of the above. It is the same in every run.
    pub hash: u64,
}

/// Ordered as paths are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Way {
    /// A condition held.
    True,
    /// A condition did not hold.
    False,
    /// The labels that a `switch` went to.
    Case(NodeId),
    /// A `switch` with no `default` matched nothing.
    NoCase,
    /// The function that a pointer led to.
    Callee(Name),
}

/// An instruction, and the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The function that holds it, and those calls.
    #[serde(with = "crate::tree::once")]
    pub context: Arc<Context>,
    /// The instruction, within that function.
    pub origin: Origin,
}
