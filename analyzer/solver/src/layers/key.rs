//! A query's structure, free of term numbers and variable names.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::Query;
use crate::term::Step;
use crate::{Node, Var};

/// Queries with one hash are the same, once their variables are paired in order.
#[derive(Default)]
pub(super) struct Key {
    pub(super) hash: u128,
    pub(super) variables: Vec<Var>,
}

impl Key {
    /// Writes out the DAG from the goal backward, numbering each term when it is first met.
    pub(super) fn of(query: &Query) -> Self {
        let (dag, shapes) = (query.dag(), shapes(query));
        let mut numbers = vec![u32::MAX; dag.steps.len()];
        let (mut count, mut variables) = (0, Vec::new());
        let mut text = Vec::with_capacity(16 * dag.steps.len());
        let mut pending = dag.roots.clone();
        while let Some(place) = pending.pop() {
            text.extend(numbers[place].to_le_bytes());
            if numbers[place] != u32::MAX {
                continue;
            }
            numbers[place] = count;
            count += 1;
            let step = &dag.steps[place];
            write_label(step, &mut text);
            if let Node::Variable(var) = step.node {
                variables.push(var);
            }
            let first = pending.len();
            pending.extend(step.operands());
            if is_commutative(step) {
                pending[first..].sort_by_key(|&operand| (numbers[operand], shapes[operand]));
            }
        }
        Self { hash: xxh3_128(&text), variables }
    }
}

/// A hash of each step that orders commutative operands. It tells variables apart by their uses.
fn shapes(query: &Query) -> Vec<u64> {
    let dag = query.dag();
    let mix = |a: u64, b: u64| (a.rotate_left(23) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let position = |step: &Step, i: usize| if is_commutative(step) { 0 } else { i as u64 + 1 };
    let (mut shapes, mut label) = (Vec::<u64>::with_capacity(dag.steps.len()), Vec::new());
    for step in &dag.steps {
        label.clear();
        write_label(step, &mut label);
        let operands =
            step.operands().enumerate().map(|(i, operand)| mix(shapes[operand], position(step, i)));
        shapes.push(operands.fold(xxh3_64(&label), u64::wrapping_add));
    }
    for (order, &root) in dag.roots.iter().enumerate() {
        shapes[root] = mix(shapes[root], order as u64);
    }
    for (place, step) in dag.steps.iter().enumerate().rev() {
        for (i, operand) in step.operands().enumerate() {
            shapes[operand] = shapes[operand].wrapping_add(mix(shapes[place], position(step, i)));
        }
    }
    shapes
}

fn is_commutative(step: &Step) -> bool {
    matches!(step.node, Node::Binary(op, ..) if op.is_commutative())
}

fn write_label(step: &Step, text: &mut Vec<u8>) {
    let (kind, detail) = match step.node {
        Node::Constant(_) => (0, 0),
        Node::Variable(_) => (1, 0),
        Node::Not(_) => (2, 0),
        Node::Binary(op, ..) => (3, op as u8),
        Node::ZeroExtend(_) => (4, 0),
        Node::SignExtend(_) => (5, 0),
        Node::Extract { low, .. } => (6, low as u8),
        Node::Concat { .. } => (7, 0),
        Node::Ite(..) => (8, 0),
        Node::Float(op, ..) => (9, op as u8),
        Node::FloatConvert(how, _) => (10, how as u8),
    };
    text.extend([kind, detail, step.bits as u8]);
    if let Node::Constant(value) = step.node {
        text.extend(&value.to_le_bytes()[..step.bits.div_ceil(8) as usize]);
    }
}
