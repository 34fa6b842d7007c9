//! What the layers pass along.

use std::cell::OnceCell;

use crate::domain::Domain;
use crate::key::Form;
use crate::term::Dag;
use crate::work::Meter;
use crate::{Answer, Constraints, Key, LayerKind, Model, Node, Term, Terms, Var};

pub(crate) struct Query<'a> {
    pub(crate) terms: &'a Terms,
    pub(crate) constraints: &'a Constraints,
    pub(crate) goal: Term,
    /// Satisfies every conjunct but the goal.
    pub(crate) model: &'a Model,
    pub(crate) meter: &'a Meter,
    /// For each step of the DAG, what it must be in any solution, once a layer has found that.
    pub(crate) domains: Vec<Domain>,
    /// Conjuncts that cannot hold together, if the layer that said `Unsat` knows which.
    pub(crate) core: Option<Vec<Term>>,
    /// Whether some solver has found it impossible. That may save time, but must change no answer and no charge.
    pub(crate) is_refuted: bool,
    /// The layer that did the work of the one just asked, if that is another.
    pub(crate) answered_by: Option<LayerKind>,
    conjuncts: Vec<Term>,
    dag: OnceCell<Dag>,
    form: OnceCell<Form>,
}

impl<'a> Query<'a> {
    /// The goal is the last of the `conjuncts`.
    pub(crate) fn new(
        terms: &'a Terms,
        constraints: &'a Constraints,
        conjuncts: Vec<Term>,
        model: &'a Model,
        meter: &'a Meter,
    ) -> Self {
        let goal = conjuncts[conjuncts.len() - 1];
        Self {
            terms,
            constraints,
            goal,
            model,
            meter,
            is_refuted: false,
            answered_by: None,
            domains: Vec::new(),
            core: None,
            conjuncts,
            dag: OnceCell::new(),
            form: OnceCell::new(),
        }
    }

    /// All that must hold, in the order of the path. The goal is last.
    pub(crate) fn conjuncts(&self) -> &[Term] {
        &self.conjuncts
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Term) -> bool) {
        self.conjuncts.retain(|&t| t == self.goal || keep(t));
        self.dag.take();
        self.form.take();
        self.domains.clear();
    }

    /// The conjuncts, flattened. Its roots are in their order.
    pub(crate) fn dag(&self) -> &Dag {
        self.dag.get_or_init(|| {
            let dag = Dag::new(self.terms, &self.conjuncts);
            self.meter.charge_tenths(dag.steps.len(), 5);
            dag
        })
    }

    pub(crate) fn key(&self) -> &Key {
        &self.form().key
    }

    pub(crate) fn form(&self) -> &Form {
        self.form.get_or_init(|| {
            self.meter.charge_tenths(self.dag().steps.len(), 100);
            Form::of(self.terms, self.dag())
        })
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
        self.meter.charge_tenths(self.dag().steps.len(), 2);
        if self.holds(&model) { Answer::Sat(model) } else { Answer::Unknown }
    }

    /// Whether `model` satisfies every conjunct.
    pub(crate) fn holds(&self, model: &Model) -> bool {
        let values = self.values(model);
        self.dag().roots.iter().all(|&root| values[root] == 1)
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
