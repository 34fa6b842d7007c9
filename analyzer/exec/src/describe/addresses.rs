//! Whether a path needs its objects at certain addresses, or only aligned, as code does that goes a word at a time.

use pathlens_solver::{BinaryOp, Node, Term, Var};
use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::effects::Effect;
use super::inputs::PathInputs;
use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::memory::address::known_zeros;
use crate::test::{ALIGNMENT, ON_ADDRESSES, ON_ALIGNMENT};
use crate::value::{Bits, Value};

/// Whether an address decides where in its object a pointer leads, as where it is hashed or rounded up.
pub(super) fn is_picked(vm: &Machine, effect: &Effect) -> bool {
    matches!(effect.value, Value::Pointer(to) if vm.depends_on_an_address(to.offset))
}

/// `None` if neither the path nor its result has an address in it.
pub(super) fn caveat(vm: &Machine, draft: &Draft, inputs: &PathInputs) -> Option<&'static str> {
    let is_address = |var: &Var| matches!(vm.inputs.provenance(*var), Provenance::Address(_));
    let addresses = Vec::from_iter(inputs.variables.iter().copied().filter(is_address));
    if draft.effects.returned.iter().any(|effect| is_picked(vm, effect)) {
        return Some(ON_ADDRESSES);
    }
    addresses.first()?;
    let is_aligned = addresses.iter().all(|var| draft.model.get(&vm.terms, *var) == 0)
        && asks_only_for_alignment(vm, draft.state.constraints.iter());
    Some(if is_aligned { ON_ALIGNMENT } else { ON_ADDRESSES })
}

/// Follows, from each condition down, how many of a term's lowest bits matter to it.
fn asks_only_for_alignment(vm: &Machine, conditions: impl Iterator<Item = Term>) -> bool {
    let terms = &vm.terms;
    let (mut pending, mut seen) = (Vec::from_iter(conditions.map(|it| (it, 1))), FxHashSet::default());
    while let Some((term, count)) = pending.pop() {
        let count = terms.bits(term).min(count);
        if count == 0 || !seen.insert((term, count)) || !vm.depends_on_an_address(Bits::Term(term)) {
            continue;
        }
        let length = |mask: u128| u128::BITS - mask.leading_zeros();
        match terms.node(term) {
            Node::Variable(_) if count + known_zeros(vm, terms.bits(term)) > ALIGNMENT.ilog2() => {
                return false;
            }
            Node::Binary(BinaryOp::And, left, right) => {
                let masks = [left, right].into_iter().filter_map(|it| terms.as_constant(it));
                let count = masks.map(length).fold(count, u32::min);
                pending.extend([(left, count), (right, count)]);
            }
            Node::Binary(BinaryOp::URem, left, right)
                if terms.as_constant(right).is_some_and(u128::is_power_of_two) =>
            {
                pending.extend(terms.as_constant(right).map(|it| (left, count.min(it.ilog2()))));
            }
            Node::Extract { of, low } => pending.push((of, low + count)),
            Node::Concat { high, low } => {
                pending.extend([(low, count), (high, count.saturating_sub(terms.bits(low)))])
            }
            Node::Ite(condition, then, otherwise) => {
                pending.extend([(condition, 1), (then, count), (otherwise, count)])
            }
            node @ (Node::Not(_)
            | Node::ZeroExtend(_)
            | Node::SignExtend(_)
            | Node::Binary(
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Or | BinaryOp::Xor,
                ..,
            )) => pending.extend(node.operands().map(|it| (it, count))),
            node => pending.extend(node.operands().map(|it| (it, u32::MAX))),
        }
    }
    true
}
