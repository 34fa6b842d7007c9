//! Asks each layer in turn whether a goal can hold.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use crate::layers::{self, Layer, Query};
use crate::work::{Meter, Stop};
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

/// What a solver has done so far. Unlike its answers and its work, this depends on what the cache held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SolverStats {
    /// Calls of [`Solver::check`].
    pub queries: u64,
    /// Queries that the [`Cache`] or its store answered.
    pub cache_hits: u64,
    /// Queries that reached a SAT or SMT solver.
    pub solver_calls: u64,
    /// Queries that each layer answered, in the order of [`LayerKind::ALL`].
    pub hits: [u64; LayerKind::ALL.len()],
}

/// A chain of layers. It belongs to one [`Terms`] and one thread.
pub struct Solver {
    layers: Vec<(LayerKind, Box<dyn Layer>)>,
    stop: Stop,
    stats: SolverStats,
    work: u64,
    allowed: u64,
}

impl Solver {
    /// A solver with the layers that the cache was set up for.
    pub fn new(cache: Arc<Cache>) -> Self {
        Self::with_layers(cache.clone(), &cache.setup().layers)
    }

    /// A solver that asks only these layers, in this order.
    pub fn with_layers(cache: Arc<Cache>, kinds: &[LayerKind]) -> Self {
        let layers = layers::create(kinds, &cache);
        Self { layers, stop: Stop::default(), stats: SolverStats::default(), work: 0, allowed: u64::MAX }
    }

    /// What its queries have cost so far, in units of about 0.1 microsecond.
    ///
    /// An answer that another solver left in the cache or the store costs what it cost that one.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The most that each further query may cost. One that needs more is `Unknown`, unless a glance answers it.
    ///
    /// With no limit, each layer still has a budget of its own.
    pub fn allow(&mut self, units: u64) {
        self.allowed = units;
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
        let meter = Meter::new(self.allowed, &self.stop);
        meter.charge(2 + constraints.len() as u64 / 50);
        let conjuncts = constraints.iter().chain([goal]).collect();
        let answer = self.ask_layers(effort, &mut Query::new(terms, constraints, conjuncts, model, &meter));
        self.work += meter.spent();
        answer
    }

    fn ask_layers(&mut self, effort: Effort, query: &mut Query) -> Answer {
        for place in 0..self.layers.len() {
            let (kind, layer) = &mut self.layers[place];
            let is_too_dear = kind.effort() > Effort::Glance && query.meter.left() == 0;
            if kind.effort() > effort || is_too_dear || (kind.is_solver() && self.stop.is_due()) {
                continue;
            }
            let answer = layer.decide(query);
            let kind = query.answered_by.take().unwrap_or(*kind);
            self.stats.solver_calls += u64::from(kind.is_solver());
            if !matches!(answer, Answer::Unknown) {
                self.stats.hits[kind as usize] += 1;
                self.stats.cache_hits += u64::from(matches!(kind, LayerKind::Cache | LayerKind::Store));
                self.layers[..place].iter_mut().for_each(|(_, layer)| layer.learn(query, &answer));
                return answer;
            }
        }
        Answer::Unknown
    }

    /// The counts so far.
    pub fn stats(&self) -> SolverStats {
        self.stats
    }
}
