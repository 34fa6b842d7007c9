//! What the layers pass along.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::domain::Domain;
use crate::term::Dag;
use crate::{Answer, Constraints, Key, Model, Node, Term, Terms, Var};

pub(crate) struct Query<'a> {
    pub(crate) terms: &'a Terms,
    pub(crate) constraints: &'a Constraints,
    pub(crate) goal: Term,
    /// Satisfies every conjunct but the goal.
    pub(crate) model: &'a Model,
    pub(crate) stop: &'a Stop,
    /// For each step of the DAG, what it must be in any solution, once a layer has found that.
    pub(crate) domains: Vec<Domain>,
    /// Conjuncts that cannot hold together, if the layer that said `Unsat` knows which.
    pub(crate) core: Option<Vec<Term>>,
    conjuncts: Vec<Term>,
    dag: OnceCell<Dag>,
    key: OnceCell<Key>,
}

/// When to give up.
#[derive(Clone, Default)]
pub(crate) struct Stop {
    pub(crate) deadline: Option<Instant>,
    pub(crate) canceled: Arc<AtomicBool>,
}

impl<'a> Query<'a> {
    pub(crate) fn new(
        terms: &'a Terms,
        constraints: &'a Constraints,
        goal: Term,
        model: &'a Model,
        stop: &'a Stop,
    ) -> Self {
        let conjuncts = constraints.iter().chain([goal]).collect();
        Self {
            terms,
            constraints,
            goal,
            model,
            stop,
            domains: Vec::new(),
            core: None,
            conjuncts,
            dag: OnceCell::new(),
            key: OnceCell::new(),
        }
    }

    /// All that must hold, in the order of the path. The goal is last.
    pub(crate) fn conjuncts(&self) -> &[Term] {
        &self.conjuncts
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Term) -> bool) {
        self.conjuncts.retain(|&t| t == self.goal || keep(t));
        self.dag.take();
        self.key.take();
        self.domains.clear();
    }

    /// The conjuncts, flattened. Its roots are in their order.
    pub(crate) fn dag(&self) -> &Dag {
        self.dag.get_or_init(|| Dag::new(self.terms, &self.conjuncts))
    }

    pub(crate) fn key(&self) -> &Key {
        self.key.get_or_init(|| Key::of_dag(self.terms, self.dag()))
    }

    /// Each variable, with its step.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (usize, Var)> {
        self.dag().steps.iter().enumerate().filter_map(|(place, step)| match step.node {
            Node::Variable(var) => Some((place, var)),
            _ => None,
        })
    }

    pub(crate) fn has_floats(&self) -> bool {
        self.dag().steps.iter().any(|step| matches!(step.node, Node::Float(..) | Node::FloatConvert(..)))
    }

    /// `Sat` if the model with these changes satisfies every conjunct, and otherwise `Unknown`.
    pub(crate) fn verify(&self, changes: impl IntoIterator<Item = (Var, u128)>) -> Answer {
        let mut model = self.model.clone();
        changes.into_iter().for_each(|(var, value)| model.set(var, value));
        let (dag, values) = (self.dag(), self.values(&model));
        if dag.roots.iter().all(|&root| values[root] == 1) { Answer::Sat(model) } else { Answer::Unknown }
    }

    /// The value of each step under `model`.
    pub(crate) fn values(&self, model: &Model) -> Vec<u128> {
        let mut values = Vec::with_capacity(self.dag().steps.len());
        for step in &self.dag().steps {
            values.push(match step.node {
                Node::Variable(var) => model.get(self.terms, var),
                _ => step.apply(self.terms, &values),
            });
        }
        values
    }
}

impl Stop {
    pub(crate) fn is_due(&self) -> bool {
        self.canceled.load(Ordering::Relaxed) || self.deadline.is_some_and(|at| Instant::now() >= at)
    }
}
