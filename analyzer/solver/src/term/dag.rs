//! Walks over terms, none of which recurses deeply: evaluation, and flattening for everything else.

use super::{Node, Term, Terms, mask, to_signed};
use crate::Model;

/// Up to this tree size, plain recursion beats keeping track of what was visited.
const SMALL_TREE: u32 = 32;

/// Some terms and all that they are made of, each once, operands first.
#[derive(Default)]
pub(crate) struct Dag {
    pub(crate) steps: Vec<Step>,
    /// The step of each term that was asked for.
    pub(crate) roots: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) term: Term,
    pub(crate) node: Node,
    pub(crate) bits: u32,
    operands: [u32; 3],
    arity: u8,
}

/// Storage that walks reuse.
#[derive(Default)]
pub(super) struct Scratch {
    walk: u64,
    /// For each term, the walk that last reached it, and what that walk computed.
    visits: Vec<(u64, u128)>,
    stack: Vec<Term>,
}

impl Terms {
    /// The value of `t` under `model`.
    pub fn eval(&self, t: Term, model: &Model) -> u128 {
        if self.tree_size(t) <= SMALL_TREE {
            return self.eval_small(t, model);
        }
        let mut scratch = self.scratch.borrow_mut();
        scratch.start(self);
        scratch.fold(self, t, |_| false, |t, operands| self.eval_node(t, model, operands))
    }

    #[inline]
    fn eval_small(&self, t: Term, model: &Model) -> u128 {
        match self.node(t) {
            Node::Constant(value) => value,
            Node::Variable(var) => model.get(self, var),
            _ => self.eval_operation(t, model),
        }
    }

    fn eval_operation(&self, t: Term, model: &Model) -> u128 {
        match self.node(t) {
            Node::Binary(op, a, b) => {
                op.apply(self.bits(a), self.eval_small(a, model), self.eval_small(b, model))
            }
            Node::Not(a) => !self.eval_small(a, model) & mask(self.bits(t)),
            node => {
                let mut values = [0; 3];
                values
                    .iter_mut()
                    .zip(node.operands())
                    .for_each(|(value, it)| *value = self.eval_small(it, model));
                self.apply(node, self.bits(t), |i| values[i])
            }
        }
    }

    #[inline]
    fn eval_node(&self, t: Term, model: &Model, operands: &[u128]) -> u128 {
        match self.node(t) {
            Node::Variable(var) => model.get(self, var),
            node => self.apply(node, self.bits(t), |i| operands[i]),
        }
    }

    /// The value of a node other than a variable, given those of its operands.
    #[inline]
    pub(crate) fn apply(&self, node: Node, bits: u32, operand: impl Fn(usize) -> u128) -> u128 {
        match node {
            Node::Constant(value) => value,
            Node::Variable(_) => unreachable!("a variable's value comes from a model"),
            Node::Not(_) => !operand(0) & mask(bits),
            Node::Binary(op, a, _) => op.apply(self.bits(a), operand(0), operand(1)),
            Node::ZeroExtend(_) => operand(0),
            Node::SignExtend(a) => to_signed(self.bits(a), operand(0)) as u128 & mask(bits),
            Node::Extract { low, .. } => (operand(0) >> low) & mask(bits),
            Node::Concat { low, .. } => operand(0) << self.bits(low) | operand(1),
            Node::Ite(..) => operand(if operand(0) == 1 { 1 } else { 2 }),
            Node::Float(op, a, _) => op.apply(self.bits(a), operand(0), operand(1)),
            Node::FloatConvert(how, a) => how.apply(self.bits(a), bits, operand(0)),
        }
    }
}

impl Dag {
    pub(crate) fn new(terms: &Terms, roots: &[Term]) -> Self {
        Self::pruned(terms, roots, |_| false)
    }

    /// Leaves out the operands of each term that `is_leaf` accepts.
    pub(crate) fn pruned(terms: &Terms, roots: &[Term], is_leaf: impl Fn(Term) -> bool) -> Self {
        let mut scratch = terms.scratch.borrow_mut();
        scratch.start(terms);
        let mut steps = Vec::with_capacity(8 + 3 * roots.len());
        let mut append = |term, places: &[u128]| {
            let operands = [0, 1, 2].map(|i| places.get(i).map_or(0, |&place| place as u32));
            let arity = places.len() as u8;
            steps.push(Step { term, node: terms.node(term), bits: terms.bits(term), operands, arity });
            steps.len() as u128 - 1
        };
        let roots = roots.iter().map(|&t| scratch.fold(terms, t, &is_leaf, &mut append) as usize).collect();
        Self { steps, roots }
    }
}

impl Step {
    /// The value of a step other than a variable, given those of the steps before it.
    #[inline]
    pub(crate) fn apply(&self, terms: &Terms, values: &[u128]) -> u128 {
        terms.apply(self.node, self.bits, |i| values[self.operand(i)])
    }

    /// The step of operand `i`.
    #[inline]
    pub(crate) fn operand(&self, i: usize) -> usize {
        self.operands[i] as usize
    }

    /// The steps of the operands, which a pruned step lacks.
    pub(crate) fn operands(&self) -> impl Iterator<Item = usize> + use<> {
        self.operands.into_iter().take(self.arity.into()).map(|place| place as usize)
    }
}

impl Scratch {
    fn start(&mut self, terms: &Terms) {
        self.walk += 1;
        self.visits.resize(terms.len(), (0, 0));
    }

    /// Computes a number for each term under `root` that this walk has not reached, from its operands'.
    fn fold(
        &mut self,
        terms: &Terms,
        root: Term,
        is_leaf: impl Fn(Term) -> bool,
        mut compute: impl FnMut(Term, &[u128]) -> u128,
    ) -> u128 {
        self.stack.push(root);
        while let Some(&t) = self.stack.last() {
            if self.visits[t.index()].0 == self.walk {
                self.stack.pop();
                continue;
            }
            let operands = terms.node(t).operands();
            let arity = if is_leaf(t) { 0 } else { operands.len() };
            let (mut values, height) = ([0; 3], self.stack.len());
            for (i, operand) in operands.take(arity).enumerate().rev() {
                match self.visits[operand.index()] {
                    (walk, value) if walk == self.walk => values[i] = value,
                    _ => self.stack.push(operand),
                }
            }
            if self.stack.len() == height {
                self.visits[t.index()] = (self.walk, compute(t, &values[..arity]));
                self.stack.pop();
            }
        }
        self.visits[root.index()].1
    }
}
