//! The ways to answer a query, from the cheapest to the most general.

mod cache;
mod key;
mod query;
mod slice;
mod z3;

use std::sync::Arc;

pub use cache::Cache;
pub(crate) use query::{Query, Stop};
pub(crate) use slice::Groups;

use crate::Answer;

/// A layer of the solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerKind {
    /// Evaluates the goal under the model that came with it.
    Model,
    /// Drops the constraints that share no variable with the goal, even through others.
    Slice,
    /// Recalls the answer to a query of the same structure.
    Cache,
    /// Asks Z3.
    Z3,
}

impl LayerKind {
    /// Every layer, in the order in which they are asked.
    pub const ALL: [Self; 4] = [Self::Model, Self::Slice, Self::Cache, Self::Z3];

    /// Whether reaching this layer counts as a solver call.
    pub fn is_solver(self) -> bool {
        matches!(self, Self::Z3)
    }
}

pub(crate) trait Layer {
    /// `Unknown` passes the query on, with whatever this layer changed in it.
    fn decide(&mut self, query: &mut Query) -> Answer;

    /// Hears what a later layer answered to the query just passed on. That is never `Unknown`.
    fn learn(&mut self, _query: &Query, _answer: &Answer) {}
}

pub(crate) fn create(kind: LayerKind, cache: &Arc<Cache>) -> Box<dyn Layer> {
    match kind {
        LayerKind::Model => Box::new(GivenModel),
        LayerKind::Slice => Box::new(slice::Slice::default()),
        LayerKind::Cache => Box::new(cache::Lookup::new(cache.clone())),
        LayerKind::Z3 => Box::new(z3::Z3::default()),
    }
}

struct GivenModel;

impl Layer for GivenModel {
    fn decide(&mut self, query: &mut Query) -> Answer {
        match query.terms.as_constant(query.goal) {
            Some(0) => Answer::Unsat,
            _ if query.terms.eval(query.goal, query.model) == 1 => Answer::Sat(query.model.clone()),
            _ => Answer::Unknown,
        }
    }
}
