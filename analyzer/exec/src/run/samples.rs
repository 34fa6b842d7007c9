//! Following a few values of an input, for an operation that no term can stand for.

use pathlens_ir::Real;
use pathlens_solver::{BinaryOp, Node, Term};

use crate::CutReason;
use crate::machine::{Flow, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator};

const REALS: [f64; 6] = [1.0, 0.5, -1.0, 0.0, 10.0, 1000.0];

/// A [`sample`] of a float. Those in `more` are tried after the usual ones.
pub(crate) fn sample_real<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    what: &str,
    (value, width): (Bits, u32),
    more: &[Real],
) -> Flow<Real> {
    if let Some(bits) = value.constant(&vm.terms) {
        return Ok(Real::new(width, bits));
    }
    let reals = REALS.iter().map(|real| Real::from_f64(width, *real)).chain(more.iter().copied());
    let samples: Vec<_> = reals.map(|real| vm.real(real)).collect();
    Ok(Real::new(width, sample(vm, state, what, value, width, &samples)?))
}

/// Gives a value one of a few samples, or else the one that it has in hand, and cuts all others.
pub(crate) fn sample<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    what: &str,
    value: Bits,
    width: u32,
    samples: &[Bits],
) -> Flow<u128> {
    // Solving a computation for a sample costs more than the variety is worth.
    let is_plain = matches!(value, Bits::Term(term) if is_conversion_of_input(vm, term));
    for sample in samples.iter().filter(|_| is_plain) {
        let is_sample = vm.terms.apply(BinaryOp::Eq, width, value, *sample);
        if vm.decide(state, is_sample) {
            break;
        }
    }
    let open = vm.simplify(state, value).term().filter(|term| vm.terms.as_constant(*term).is_none());
    let Some(term) = open else { return Ok(value.eval(&vm.terms, vm.witness(state))) };
    vm.record_cut(state, CutReason::Sampled(what.into()));
    for var in vm.terms.variables(term).to_vec() {
        let (term, example) = (vm.terms.term_of(var), vm.witness(state).get(&vm.terms, var));
        let is_example = vm.terms.equals(vm.terms.bits(term), Bits::Term(term), example);
        vm.assume(state, is_example)?;
    }
    Ok(vm.terms.eval(term, vm.witness(state)))
}

fn is_conversion_of_input(vm: &Machine, term: Term) -> bool {
    match vm.terms.node(term) {
        Node::FloatConvert(_, inner) | Node::SignExtend(inner) | Node::ZeroExtend(inner) => {
            is_conversion_of_input(vm, inner)
        }
        // A negation.
        Node::Binary(BinaryOp::Xor, inner, sign) => {
            vm.terms.as_constant(sign) == Some(1 << (vm.terms.bits(term) - 1))
                && matches!(vm.terms.node(inner), Node::Variable(_))
        }
        node => matches!(node, Node::Variable(_)),
    }
}
