//! The ways to answer a query, from the cheapest to the most general.

mod afresh;
mod bisect;
mod cores;
mod enumerate;
mod intervals;
mod linear;
mod program;
mod query;
mod recall;
mod repair;
mod sat;
mod slice;
mod value_sets;
mod verdict;
mod z3;

use std::sync::Arc;

pub use self::z3::{Consequences, Formula, IntegerSolver, z3_version};
pub use program::SolverProgram;
pub(crate) use query::Query;
pub(crate) use sat::Gates;
pub(crate) use slice::Groups;

use crate::{Answer, Cache, Effort};

/// A layer of the solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerKind {
    /// Evaluates the goal under the model that came with it.
    Model,
    /// Drops the constraints that share no variable with the goal, even through others.
    Slice,
    /// Keeps the exact set of values that each condition on one byte allows.
    ValueSets,
    /// Changes a few values of the given model, so that the goal holds.
    Repair,
    /// Propagates ranges and known bits.
    Intervals,
    /// Solves orders, equalities and sums that are known not to wrap.
    Linear,
    /// Recalls the answer to a query of the same structure.
    Cache,
    /// Recalls sets of conditions that cannot hold together.
    Cores,
    /// Repairs the model at length, with random choices.
    Search,
    /// Tries every value, when there are few.
    Enumerate,
    /// Splits ranges in two, and propagates each half.
    Bisect,
    /// Looks in the [`crate::Store`], if there is one.
    Store,
    /// Asks a SAT solver.
    Sat,
    /// Asks Z3, or the [`SolverProgram`] that stands in for it.
    Z3,
}

impl LayerKind {
    /// Every layer, in the order in which they are asked.
    pub const ALL: [Self; 14] = [
        Self::Model,
        Self::Slice,
        Self::ValueSets,
        Self::Repair,
        Self::Intervals,
        Self::Linear,
        Self::Cache,
        Self::Cores,
        Self::Search,
        Self::Enumerate,
        Self::Bisect,
        Self::Store,
        Self::Sat,
        Self::Z3,
    ];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Slice => "slice",
            Self::ValueSets => "value-sets",
            Self::Repair => "repair",
            Self::Intervals => "intervals",
            Self::Linear => "linear",
            Self::Cache => "cache",
            Self::Cores => "cores",
            Self::Search => "search",
            Self::Enumerate => "enumerate",
            Self::Bisect => "bisect",
            Self::Store => "store",
            Self::Sat => "sat",
            Self::Z3 => "smt",
        }
    }

    /// The least effort at which this layer is asked.
    pub(crate) fn effort(self) -> Effort {
        match self {
            Self::Store | Self::Sat | Self::Z3 => Effort::Full,
            Self::Search | Self::Enumerate | Self::Bisect => Effort::Quick,
            _ => Effort::Glance,
        }
    }

    /// Whether both see only the canonical form, and share one entry of the cache.
    fn goes_with(self, other: Self) -> bool {
        [[Self::Enumerate, Self::Bisect], [Self::Sat, Self::Z3]]
            .iter()
            .any(|it| it.contains(&self) && it.contains(&other))
    }

    /// Whether reaching this layer counts as a solver call.
    pub fn is_solver(self) -> bool {
        matches!(self, Self::Sat | Self::Z3)
    }
}

pub(crate) trait Layer {
    /// `Unknown` passes the query on, with whatever this layer changed in it.
    fn decide(&mut self, query: &mut Query) -> Answer;

    /// Hears what a later layer answered to the query just passed on. That is never `Unknown`.
    fn learn(&mut self, _query: &Query, _answer: &Answer) {}
}

/// Layers that go together stand where the first of them does, and look in the cache and the store themselves.
pub(crate) fn create(kinds: &[LayerKind], cache: &Arc<Cache>) -> Vec<(LayerKind, Box<dyn Layer>)> {
    let create = |(place, &kind): (usize, &LayerKind)| {
        let layer: Box<dyn Layer> = match kind {
            LayerKind::Model => Box::new(GivenModel),
            LayerKind::Slice => Box::new(slice::Slice::default()),
            LayerKind::ValueSets => Box::new(value_sets::ValueSets::default()),
            LayerKind::Repair => Box::new(repair::Repair::Brief),
            LayerKind::Intervals => Box::new(intervals::Intervals),
            LayerKind::Linear => Box::new(linear::Linear),
            LayerKind::Cache => Box::new(recall::Recall { own: Default::default(), shared: cache.clone() }),
            LayerKind::Cores => Box::new(cores::Cores::default()),
            LayerKind::Search => Box::new(repair::Repair::Thorough),
            LayerKind::Store => return None,
            _ if kinds[..place].iter().any(|earlier| earlier.goes_with(kind)) => return None,
            _ => Box::new(afresh::Afresh::new(kind, kinds, cache)),
        };
        Some((kind, layer))
    };
    kinds.iter().enumerate().filter_map(create).collect()
}

struct GivenModel;

impl Layer for GivenModel {
    fn decide(&mut self, query: &mut Query) -> Answer {
        query.meter.charge_tenths(query.terms.tree_size(query.goal).min(200) as usize, 6);
        match query.terms.as_constant(query.goal) {
            Some(0) => Answer::Unsat,
            _ if query.terms.eval(query.goal, query.model) == 1 => Answer::Sat(query.model.clone()),
            _ => Answer::Unknown,
        }
    }
}
