//! The canonical form of a conjunction: free of term numbers, variable names and the order of its parts.
//!
//! Keys outlive the process. A change to what a key or an operator means needs a new [`crate::STORE_FORMAT`].

mod normal;
mod order;
mod rebuild;

use xxhash_rust::xxh3::xxh3_128;

use crate::term::Dag;
use crate::{Node, Term, Terms, Var};
use normal::Graph;
pub(crate) use rebuild::Canonical;

/// Conjunctions with one hash have the same solutions, once their variables are paired in order.
#[derive(Clone, Debug, Default)]
pub struct Key {
    /// The same in every process and on every platform.
    pub hash: u128,
    /// Every variable that occurs, in order of first use in the canonical form.
    pub variables: Vec<Var>,
    /// The number that the canonical form gives to each conjunct.
    pub(crate) conjuncts: Vec<u32>,
}

/// A key, and the normal form that it is the hash of.
pub(crate) struct Form {
    pub(crate) key: Key,
    /// The operands of each part are in canonical order.
    graph: Graph,
    numbers: Vec<u32>,
}

impl Key {
    /// The key of these truth values, all of which must hold.
    pub fn of(terms: &Terms, conjuncts: &[Term]) -> Self {
        Form::of(terms, &Dag::new(terms, conjuncts)).key
    }
}

impl Form {
    /// Writes out the normal form from the top, numbering each part when it is first met.
    pub(crate) fn of(terms: &Terms, dag: &Dag) -> Self {
        let mut graph = Graph::of(terms, dag);
        let shapes = order::shapes(&graph);
        let mut numbers = vec![u32::MAX; graph.parts.len()];
        let (mut count, mut variables) = (0, Vec::new());
        let mut text = Vec::with_capacity(32 * graph.parts.len());
        let mut pending = vec![graph.top];
        while let Some(place) = pending.pop() {
            text.extend(numbers[place].to_le_bytes());
            if numbers[place] != u32::MAX {
                continue;
            }
            numbers[place] = count;
            count += 1;
            let part = &mut graph.parts[place];
            variables.extend(part.variable);
            part.operands.sort_by_key(|&(role, operand)| (role, shapes[operand]));
            part.write_label(&mut text);
            part.operands.iter().for_each(|(role, _)| text.extend(role.to_le_bytes()));
            pending.extend(part.operands.iter().map(|&(_, operand)| operand));
        }
        // A variable that canceled out still multiplies the number of solutions.
        let mut canceled: Vec<_> = (dag.steps.iter().zip(&graph.part_of_step))
            .filter_map(|(step, &part)| match step.node {
                Node::Variable(var) if numbers[part] == u32::MAX => Some((step.bits, var)),
                _ => None,
            })
            .collect();
        canceled.sort_unstable();
        text.extend(canceled.iter().map(|&(bits, _)| bits as u8));
        variables.extend(canceled.iter().map(|&(_, var)| var));
        let conjuncts = dag.roots.iter().map(|&root| numbers[graph.part_of_step[root]]).collect();
        Self { key: Key { hash: xxh3_128(&text), variables, conjuncts }, graph, numbers }
    }
}
