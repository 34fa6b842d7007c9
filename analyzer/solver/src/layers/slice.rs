//! Keeps the constraints that can bear on the goal.

use super::{Layer, Query};
use crate::{Answer, Term, Terms, Var};

#[derive(Default)]
pub(super) struct Slice {
    groups: Groups,
}

/// Variables, grouped by the conjuncts that link them.
#[derive(Default)]
pub(crate) struct Groups {
    parents: Vec<usize>,
}

impl Layer for Slice {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let terms = query.terms;
        query.meter.charge(2 + (7 * query.conjuncts().len() + terms.variable_count() / 4) as u64 / 10);
        self.groups.link(terms, query.conjuncts().iter().copied());
        let wanted = self.groups.of_term(terms, query.goal);
        query.retain(|t| self.groups.of_term(terms, t) == wanted);
        Answer::Unknown
    }
}

impl Groups {
    /// Starts over with these conjuncts.
    pub(crate) fn link(&mut self, terms: &Terms, conjuncts: impl Iterator<Item = Term>) {
        self.parents.clear();
        self.parents.extend(0..terms.variable_count());
        for pair in conjuncts.flat_map(|t| terms.variables(t).windows(2)) {
            let (a, b) = (self.of(pair[0]), self.of(pair[1]));
            self.parents[a.max(b)] = a.min(b);
        }
    }

    /// The index of the first variable in the group of `var`.
    pub(crate) fn of(&mut self, var: Var) -> usize {
        let mut at = var.index();
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    fn of_term(&mut self, terms: &Terms, t: Term) -> Option<usize> {
        terms.variables(t).first().map(|&var| self.of(var))
    }
}
