//! A path condition, and the bounds that follow from it at a glance.

use std::sync::Arc;

use crate::domain::Domain;
use crate::term::{Dag, DomainId};
use crate::{BinaryOp, Node, Term, Terms, Var};

/// How many terms one conjunct may put bounds on.
const MAX_NARROWINGS: u32 = 24;

/// Truth values that all hold. Clones share their storage until one is written.
#[derive(Clone, Debug, Default)]
pub struct Constraints(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    conjuncts: Vec<Term>,
    /// Sorted by term. An asserted or refuted condition is here too, bounded to one value.
    bounds: Vec<(Term, DomainId)>,
    /// One bit for each variable that occurs.
    mentioned: Vec<u64>,
    variable_filter: u64,
}

impl Constraints {
    /// Adds the truth value `holds`. A conjunction is taken apart, and a repeat is dropped.
    pub fn push(&mut self, terms: &mut Terms, holds: Term) {
        debug_assert_eq!(terms.bits(holds), 1);
        let (mut next, mut pending) = (Some(holds), Vec::new());
        let mut taken_apart = rustc_hash::FxHashSet::default();
        while let Some(t) = next {
            match split_conjunction(terms, t) {
                Some((a, b)) if taken_apart.insert(t) => pending.extend([b, a]),
                None if terms.as_constant(t) != Some(1) && !self.0.conjuncts.contains(&t) => {
                    Arc::make_mut(&mut self.0).add(terms, t);
                }
                _ => {}
            }
            next = pending.pop();
        }
    }

    /// The conjuncts, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = Term> {
        self.0.conjuncts.iter().copied()
    }

    /// How many conjuncts there are.
    pub fn len(&self) -> usize {
        self.0.conjuncts.len()
    }

    /// Whether nothing is constrained.
    pub fn is_empty(&self) -> bool {
        self.0.conjuncts.is_empty()
    }

    /// Whether `var` occurs in a conjunct.
    pub fn mentions(&self, var: Var) -> bool {
        self.0.mentioned.get(var.index() / 64).is_some_and(|word| word >> (var.index() % 64) & 1 == 1)
    }

    /// `t`, with a constant in place of each part that the constraints are seen to fix.
    pub fn simplify(&self, terms: &mut Terms, t: Term) -> Term {
        if !self.may_affect(terms, t) {
            return t;
        }
        if let Some(value) = self.0.bound(terms, t).and_then(Domain::as_constant) {
            return terms.constant(terms.bits(t), value);
        }
        let (dag, domains) = self.bound_parts(terms, t);
        if let Some(value) = domains[dag.roots[0]].as_constant() {
            return terms.constant(terms.bits(t), value);
        }
        let is_fixed =
            |i: usize| domains[i].as_constant().is_some() && terms.as_constant(dag.steps[i].term).is_none();
        if !(0..domains.len()).any(is_fixed) {
            return t;
        }
        let mut rebuilt: Vec<Term> = Vec::with_capacity(domains.len());
        for (step, domain) in dag.steps.iter().zip(&domains) {
            rebuilt.push(match domain.as_constant() {
                Some(value) => terms.constant(step.bits, value),
                None if step.operands().all(|i| rebuilt[i] == dag.steps[i].term) => step.term,
                None => terms.rebuild(step.term, |i| rebuilt[step.operand(i)]),
            });
        }
        rebuilt[dag.roots[0]]
    }

    /// Inclusive bounds on `t` as a signed number, wherever the constraints hold.
    pub fn signed_range(&self, terms: &Terms, t: Term) -> (i128, i128) {
        self.domain(terms, t).signed
    }

    /// Inclusive bounds on `t` as an unsigned number, wherever the constraints hold.
    pub fn unsigned_range(&self, terms: &Terms, t: Term) -> (u128, u128) {
        self.domain(terms, t).unsigned
    }

    /// What was recorded for `t` itself, without a look at its parts.
    pub(crate) fn recorded<'a>(&self, terms: &'a Terms, t: Term) -> &'a Domain {
        self.0.bound(terms, t).unwrap_or_else(|| terms.domain(t))
    }

    fn domain(&self, terms: &Terms, t: Term) -> Domain {
        if !self.may_affect(terms, t) {
            return *terms.domain(t);
        }
        let (dag, domains) = self.bound_parts(terms, t);
        domains[dag.roots[0]]
    }

    fn may_affect(&self, terms: &Terms, t: Term) -> bool {
        terms.variable_filter(t) & self.0.variable_filter != 0
    }

    fn bound_parts(&self, terms: &Terms, t: Term) -> (Dag, Vec<Domain>) {
        let dag = Dag::pruned(terms, &[t], |t| !self.may_affect(terms, t));
        let mut domains: Vec<Domain> = Vec::with_capacity(dag.steps.len());
        for step in &dag.steps {
            let mut domain = *self.recorded(terms, step.term);
            if step.operands().any(|i| domains[i] != *terms.domain(dag.steps[i].term)) {
                let derived = Domain::of_node(step.node, step.bits, |i| domains.get(step.operand(i)));
                domain = domain.meet(&derived).unwrap_or(domain);
            }
            domains.push(domain);
        }
        (dag, domains)
    }
}

/// The two halves of `a && b` or of `!(a || b)`.
fn split_conjunction(terms: &mut Terms, t: Term) -> Option<(Term, Term)> {
    let (atom, holds) = terms.literal(t);
    match terms.node(atom) {
        Node::Binary(BinaryOp::And, a, b) if holds => Some((a, b)),
        Node::Binary(BinaryOp::Or, a, b) if !holds => Some((terms.not(a), terms.not(b))),
        _ => None,
    }
}

/// A copy is made only to be added to, so it gets a little room. Growing would double it.
impl Clone for Shared {
    fn clone(&self) -> Self {
        fn with_room<T: Copy>(items: &[T], room: usize) -> Vec<T> {
            let mut copy = Vec::with_capacity(items.len() + room);
            copy.extend_from_slice(items);
            copy
        }
        Self {
            conjuncts: with_room(&self.conjuncts, 2),
            bounds: with_room(&self.bounds, 8),
            mentioned: self.mentioned.clone(),
            variable_filter: self.variable_filter,
        }
    }
}

impl Shared {
    fn add(&mut self, terms: &mut Terms, conjunct: Term) {
        self.conjuncts.push(conjunct);
        self.variable_filter |= terms.variable_filter(conjunct);
        for var in terms.variables(conjunct) {
            let word = var.index() / 64;
            self.mentioned.resize(self.mentioned.len().max(word + 1), 0);
            self.mentioned[word] |= 1 << (var.index() % 64);
        }
        let (atom, holds) = terms.literal(conjunct);
        self.narrow(terms, atom, Domain::constant(1, holds.into()), &mut { MAX_NARROWINGS });
    }

    fn bound<'a>(&self, terms: &'a Terms, t: Term) -> Option<&'a Domain> {
        let place = self.bounds.binary_search_by_key(&t, |bound| bound.0).ok()?;
        Some(terms.stored_domain(self.bounds[place].1))
    }

    /// Records that `t` lies in `domain`, and what follows for its operands.
    fn narrow(&mut self, terms: &mut Terms, t: Term, domain: Domain, fuel: &mut u32) {
        let id = terms.store_domain(domain);
        match self.bounds.binary_search_by_key(&t, |bound| bound.0) {
            Ok(place) => self.bounds[place].1 = id,
            Err(place) => self.bounds.insert(place, (t, id)),
        }
        let node = terms.node(t);
        let mut operands = [domain; 3];
        for (slot, operand) in operands.iter_mut().zip(node.operands()) {
            *slot = *self.bound(terms, operand).unwrap_or_else(|| terms.domain(operand));
        }
        for (i, operand) in node.operands().enumerate() {
            if let Some(narrowed) = domain.narrow_operand(node, i, &operands)
                && narrowed != operands[i]
                && *fuel > 0
            {
                *fuel -= 1;
                self.narrow(terms, operand, narrowed, fuel);
            }
        }
    }
}
