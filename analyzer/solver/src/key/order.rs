//! An order for conjuncts and addends that depends only on their structure.
//!
//! Variables are colored by how they are used, round after round. When that tells no more of them apart, the
//! rest are taken to be interchangeable and one is singled out. A wrong guess costs reuse, never an answer.

use xxhash_rust::xxh3::xxh3_64;

use super::normal::Graph;

/// How many parts all rounds together may visit.
const MAX_VISITS: usize = 40_000;

/// A hash of each part, with its variables told apart.
pub(super) fn shapes(graph: &Graph) -> Vec<u64> {
    let mut text = Vec::new();
    let mut labels: Vec<u64> = (graph.parts.iter())
        .map(|part| {
            text.clear();
            part.write_label(&mut text);
            xxh3_64(&text)
        })
        .collect();
    let mut variables: Vec<usize> =
        (0..labels.len()).filter(|&at| graph.parts[at].variable.is_some()).collect();
    let (mut shapes, mut colors) = (from_below(graph, &labels), 0);
    if variables.len() < 2 {
        return shapes;
    }
    for round in 0..(MAX_VISITS / labels.len()).max(2) {
        let uses = from_above(graph, &shapes);
        variables.retain(|&at| uses[at] != 0);
        variables.iter().for_each(|&at| labels[at] = mix(labels[at], uses[at]));
        variables.sort_by_key(|&at| labels[at]);
        let classes = || variables.chunk_by(|&a, &b| labels[a] == labels[b]);
        let (count, tied) =
            (classes().count(), classes().find(|class| class.len() > 1).map(|class| class[0]));
        if let Some(first) = tied.filter(|_| count == colors) {
            labels[first] = mix(labels[first], round as u64);
        }
        (shapes, colors) = (from_below(graph, &labels), count);
        if tied.is_none() {
            break;
        }
    }
    shapes
}

fn from_below(graph: &Graph, labels: &[u64]) -> Vec<u64> {
    let mut shapes = Vec::with_capacity(labels.len());
    for (part, &label) in graph.parts.iter().zip(labels) {
        let operands = part.operands.iter().map(|&(role, operand)| in_role(shapes[operand], role));
        shapes.push(mix(label, operands.fold(0, u64::wrapping_add)));
    }
    shapes
}

/// A hash of all the ways in which each part is used, or 0 if it is not.
fn from_above(graph: &Graph, shapes: &[u64]) -> Vec<u64> {
    let mut uses = vec![0u64; shapes.len()];
    uses[graph.top] = 1;
    for (place, part) in graph.parts.iter().enumerate().rev() {
        if uses[place] != 0 {
            let context = mix(uses[place], shapes[place]);
            part.operands
                .iter()
                .for_each(|&(role, at)| uses[at] = uses[at].wrapping_add(in_role(context, role)));
        }
    }
    uses
}

fn in_role(hash: u64, role: u128) -> u64 {
    mix(hash, role as u64 ^ ((role >> 64) as u64).rotate_left(17))
}

fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a.rotate_left(23) ^ b ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
