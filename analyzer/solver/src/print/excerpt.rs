//! A few terms, kept for printing after their arena is gone.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Notation, Printer};
use crate::term::Dag;
use crate::{Node, Term, Terms, Var};

/// Some terms of an arena, in a tenth of the room. They keep the numbers that they had there.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    nodes: Vec<(Term, Node, u32)>,
    /// In their order, which decides the side of a comparison that each is shown on.
    variables: Vec<(Term, Arc<str>, u32, Notation)>,
}

/// The terms of one [`Excerpt`] that have been asked for so far.
pub struct Reading {
    /// They have other numbers here.
    pub terms: Terms,
    /// It knows how their variables are shown.
    pub printer: Printer,
    known: FxHashMap<Term, Term>,
}

impl Excerpt {
    /// The `roots`, and all their operands.
    pub fn of(terms: &Terms, roots: &[Term], notation: impl Fn(Var) -> Notation) -> Self {
        let steps = Dag::new(terms, roots).steps;
        let mut nodes: Vec<_> = steps.iter().map(|step| (step.term, step.node, step.bits)).collect();
        nodes.sort_unstable_by_key(|(term, ..)| *term);
        let variables = nodes.iter().filter_map(|&(term, node, bits)| match node {
            Node::Variable(var) => Some((term, terms.name(var).clone(), bits, notation(var))),
            _ => None,
        });
        Self { variables: variables.collect(), nodes }
    }
}

impl Reading {
    /// It starts with the variables.
    pub fn of(excerpt: &Excerpt) -> Self {
        let (mut terms, mut printer, mut known) = <(Terms, Printer, FxHashMap<_, _>)>::default();
        for (term, name, bits, notation) in &excerpt.variables {
            let var = terms.variable(name, *bits, notation.is_signed(), 0);
            printer.declare(var, name, notation.clone());
            known.insert(*term, terms.term_of(var));
        }
        Self { terms, printer, known }
    }

    /// One of the excerpt's terms, just as it stood.
    pub fn read(&mut self, excerpt: &Excerpt, root: Term) -> Term {
        let mut pending = vec![root];
        while let Some(term) = pending.pop().filter(|_| !self.known.contains_key(&root)) {
            let (_, node, bits) = excerpt.nodes[excerpt.nodes.partition_point(|(other, ..)| *other < term)];
            if let Some(operand) = node.operands().find(|operand| !self.known.contains_key(operand)) {
                pending.extend([term, operand]);
                continue;
            }
            let copy = self.terms.intern(node.with_operands(|operand| self.known[&operand]), bits);
            self.known.insert(term, copy);
        }
        self.known[&root]
    }

    /// Whether a variable is of a signed type.
    pub fn is_signed(&self, var: Var) -> bool {
        self.terms.info(var).signed
    }
}

impl Notation {
    fn is_signed(&self) -> bool {
        matches!(self, Self::Signed | Self::Char { signed: true } | Self::Enum { signed: true, .. })
    }
}
