//! Conditions that are linked by their variables, ready to be evaluated many times.

use super::Share;
use crate::term::Dag;
use crate::work::Meter;
use crate::{Node, Term, Terms, Var, mask};

pub(super) struct Group<'a> {
    pub(super) terms: &'a Terms,
    pub(super) conjuncts: &'a [Term],
    /// In order of creation.
    pub(super) variables: Vec<Variable>,
    pub(super) dag: Dag,
    pub(super) meter: &'a Meter,
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub(super) var: Var,
    pub(super) bits: u32,
    step: usize,
}

impl<'a> Group<'a> {
    pub(super) fn new(terms: &'a Terms, conjuncts: &'a [Term], meter: &'a Meter) -> Self {
        let dag = Dag::new(terms, conjuncts);
        meter.charge_tenths(dag.steps.len(), 10);
        let mut variables: Vec<_> = (dag.steps.iter().enumerate())
            .filter_map(|(step, it)| match it.node {
                Node::Variable(var) => Some(Variable { var, bits: it.bits, step }),
                _ => None,
            })
            .collect();
        variables.sort_by_key(|variable| variable.var);
        Self { terms, conjuncts, variables, dag, meter }
    }

    pub(super) fn bits(&self) -> u32 {
        self.variables.iter().map(|variable| variable.bits).sum()
    }

    pub(super) fn steps(&self) -> usize {
        self.dag.steps.len()
    }

    /// The share of a single solution.
    pub(super) fn share_of_one(&self) -> f64 {
        (-f64::from(self.bits())).exp2()
    }

    /// Tests a value for each variable.
    pub(super) fn tester(&self) -> impl FnMut(&[u128]) -> bool {
        let mut values = vec![0; self.steps()];
        move |input| {
            self.variables.iter().zip(input).for_each(|(variable, value)| values[variable.step] = *value);
            let mut done = 0;
            let holds = self.dag.roots.iter().all(|&root| {
                for place in done..=root {
                    let step = &self.dag.steps[place];
                    if !matches!(step.node, Node::Variable(_)) {
                        values[place] = step.apply(self.terms, &values);
                    }
                }
                done = done.max(root + 1);
                values[root] == 1
            });
            self.meter.charge(1 + done as u64 / 8);
            holds
        }
    }

    /// Tries every value, unless that would evaluate more steps than `budget`.
    pub(super) fn enumerate(&self, budget: u64) -> Option<Share> {
        let total = 1u64.checked_shl(self.bits()).filter(|total| *total <= budget / self.steps() as u64)?;
        let (mut holds, mut input) = (self.tester(), vec![0; self.variables.len()]);
        let solutions = (0..u128::from(total)).filter(|&(mut number)| {
            for (value, variable) in input.iter_mut().zip(&self.variables) {
                (*value, number) = (number & mask(variable.bits), number >> variable.bits);
            }
            holds(&input)
        });
        Some(Share::exact(solutions.count() as f64 / total as f64))
    }
}
