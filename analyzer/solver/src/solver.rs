//! Asks each layer in turn whether a goal can hold.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use crate::layers::{self, Layer, Query, Stop};
use crate::{Cache, Constraints, LayerKind, Model, Term, Terms};

/// Whether a goal can hold.
#[derive(Clone, Debug)]
pub enum Answer {
    /// It holds under this model.
    Sat(Model),
    /// It is proved impossible.
    Unsat,
    /// A budget ran out, or the search was stopped.
    Unknown,
}

/// How hard to try before answering `Unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Only the layers whose cost is about that of reading the query.
    Glance,
    /// Every layer that is no SAT or SMT solver.
    Quick,
    /// Every layer.
    Full,
}

/// What a solver has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SolverStats {
    /// Calls of [`Solver::check`].
    pub queries: u64,
    /// Queries that the [`Cache`] or its store answered.
    pub cache_hits: u64,
    /// Queries that reached a SAT or SMT solver.
    pub solver_calls: u64,
    /// Queries that nothing answered.
    pub unknown: u64,
    /// Queries that each layer answered, in the order of [`LayerKind::ALL`].
    pub hits: [u64; LayerKind::ALL.len()],
}

/// A chain of layers. It belongs to one [`Terms`] and one thread.
pub struct Solver {
    layers: Vec<(LayerKind, Box<dyn Layer>)>,
    stop: Stop,
    stats: SolverStats,
}

impl Solver {
    /// A solver with the layers that the cache was set up for.
    pub fn new(cache: Arc<Cache>) -> Self {
        Self::with_layers(cache.clone(), &cache.setup().layers)
    }

    /// A solver that asks only these layers, in this order.
    pub fn with_layers(cache: Arc<Cache>, kinds: &[LayerKind]) -> Self {
        let layers = kinds.iter().map(|&kind| (kind, layers::create(kind, &cache))).collect();
        Self { layers, stop: Stop::default(), stats: SolverStats::default() }
    }

    /// Past the deadline, or once canceled, a query that needs a search is `Unknown`.
    pub fn set_stop(&mut self, deadline: Option<Instant>, canceled: Arc<AtomicBool>) {
        self.stop = Stop { deadline, canceled };
    }

    /// Can `goal` hold with `constraints`, which `model` must satisfy?
    ///
    /// A `Sat` model satisfies both, and keeps the values of `model` that do not bear on the goal.
    pub fn check(
        &mut self,
        terms: &mut Terms,
        constraints: &Constraints,
        goal: Term,
        model: &Model,
    ) -> Answer {
        self.check_with(Effort::Full, terms, constraints, goal, model)
    }

    /// As [`Self::check`], for a caller with other things to do than wait for a hard query.
    pub fn check_with(
        &mut self,
        effort: Effort,
        terms: &mut Terms,
        constraints: &Constraints,
        goal: Term,
        model: &Model,
    ) -> Answer {
        debug_assert_eq!(terms.bits(goal), 1);
        self.stats.queries += 1;
        let mut query = Query::new(terms, constraints, goal, model, &self.stop);
        let mut reached_solver = false;
        for place in 0..self.layers.len() {
            let (kind, layer) = &mut self.layers[place];
            if kind.effort() > effort {
                continue;
            }
            if kind.is_solver() && !reached_solver {
                if self.stop.is_due() {
                    break;
                }
                reached_solver = true;
                self.stats.solver_calls += 1;
            }
            let answer = layer.decide(&mut query);
            if !matches!(answer, Answer::Unknown) {
                self.stats.hits[*kind as usize] += 1;
                self.stats.cache_hits += u64::from(matches!(kind, LayerKind::Cache | LayerKind::Store));
                // A core is a solver's work too, and another run may meet the queries in another order.
                let is_from_core = *kind == LayerKind::Cores;
                for (at, (kind, layer)) in self.layers.iter_mut().enumerate() {
                    if at < place || (is_from_core && *kind == LayerKind::Store) {
                        layer.learn(&query, &answer);
                    }
                }
                return answer;
            }
        }
        self.stats.unknown += 1;
        Answer::Unknown
    }

    /// The counts so far.
    pub fn stats(&self) -> SolverStats {
        self.stats
    }
}

impl SolverStats {
    /// Each layer, with the number of queries that it answered.
    pub fn hits_by_layer(&self) -> impl Iterator<Item = (LayerKind, u64)> + use<> {
        LayerKind::ALL.into_iter().zip(self.hits)
    }
}
