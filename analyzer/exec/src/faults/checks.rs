//! What the code's own conditions say of a value that faults.

use pathlens_ir::Scalar;
use pathlens_solver::{BinaryOp, Node, Term};

use super::Range;
use crate::machine::Machine;
use crate::state::State;
use crate::tree::trail::Event;
use crate::value::{Bits, Calculator};

/// Where a loop has counted up to a value for so long, its end is no check of that value.
const MANY_ROUNDS: usize = 24;

/// The sides on which a path's conditions bound a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub below: bool,
    above: bool,
}

/// The faulting inputs that slip past a check of the value itself.
pub(super) fn past_check(vm: &mut Machine, state: &State, range: Range) -> Bits {
    let Bounds { below, mut above } = bounds_on(vm, state, range.value);
    if let Some(whole) = range.value.term().and_then(|it| dividend(vm, it)) {
        above |= bounds_by(vm, state, whole, |other| vm.terms.as_constant(other).is_some()).above;
    }
    // Checking only the upper end of a signed parameter is the commonest slip of all.
    outside_on(vm, range, Bounds { below: below || above, above })
}

/// The same for state, which is compared for many reasons. Only a check that misses by one is one of this range.
pub(super) fn just_past_check(vm: &mut Machine, state: &State, range: Range) -> Bits {
    let (Bits::Term(value), Bits::Known(limit)) = (range.value, range.limit) else { return Bits::FALSE };
    let (bounds, step) = (bounds_on(vm, state, range.value), i128::from(range.step));
    let (low, high) = state.constraints.signed_range(&vm.terms, value);
    let above = bounds.above && low < high && (0..i128::from(limit) + step).contains(&high);
    outside_on(vm, range, Bounds { below: bounds.below && low >= -step && high > 0, above })
}

/// `i <= n` for a known `i` bounds the length, and not the index.
pub(super) fn past_checked_length(vm: &Machine, state: &State, range: Range) -> Bits {
    if bounds_on(vm, state, range.limit).below { range.too_high } else { Bits::FALSE }
}

fn outside_on(vm: &mut Machine, range: Range, bounds: Bounds) -> Bits {
    let side = |is_checked, outside| if is_checked { outside } else { Bits::FALSE };
    vm.terms.either(side(bounds.above, range.too_high), side(bounds.below, range.too_low))
}

pub(super) fn is_checked_up_to_zero(vm: &Machine, state: &State, divisor: Term) -> bool {
    let bounds = bounds_on(vm, state, Bits::Term(divisor));
    let (low, high) = state.constraints.signed_range(&vm.terms, divisor);
    (bounds.below && low == 0 && high > 0) || (bounds.above && high == 0 && low < 0)
}

/// The overflowing inputs in which each variable lies on a side that the code has bounded by a constant.
pub(super) fn within_checks(vm: &mut Machine, state: &State, trigger: Bits) -> Option<Bits> {
    let mut within = trigger;
    for var in vm.terms.variables(trigger.term()?).to_vec() {
        let (term, ty) = (vm.terms.term_of(var), vm.inputs.variable(var).ty);
        let Scalar::Int { bits, signed } = ty else { return None };
        let bounds = bounds_by(vm, state, term, |other| vm.terms.as_constant(other).is_some());
        let is_negative = match signed {
            true => vm.terms.apply(BinaryOp::SLt, bits, Bits::Term(term), Bits::Known(0)),
            false => Bits::FALSE,
        };
        let is_checked = match (bounds.below, bounds.above) {
            (true, true) => Bits::TRUE,
            (true, false) => is_negative,
            (false, true) => vm.terms.negate(is_negative),
            (false, false) => return None,
        };
        within = vm.terms.both(within, is_checked);
    }
    Some(within)
}

pub(super) fn bounds_on(vm: &Machine, state: &State, value: Bits) -> Bounds {
    value.term().map_or(Bounds::default(), |value| bounds_by(vm, state, value, |_| true))
}

fn bounds_by(vm: &Machine, state: &State, value: Term, is_bound: impl Fn(Term) -> bool) -> Bounds {
    let value = core(vm, value);
    // The upper bound last come across, and how many lower ones lead up to it.
    let (mut bounds, mut rounds) = (Bounds::default(), None);
    let is_check = |rounds: Option<usize>| rounds.is_some_and(|it| it < MANY_ROUNDS);
    for event in vm.trails.events(state.trail) {
        let (condition, holds) = match event {
            Event::Condition(condition) => (condition, true),
            Event::Implied(condition, holds) => (condition, holds),
            _ => continue,
        };
        let (comparison, holds) = match vm.terms.node(condition) {
            Node::Not(comparison) => (comparison, !holds),
            _ => (condition, holds),
        };
        if let Node::Binary(BinaryOp::ULt | BinaryOp::ULe | BinaryOp::SLt | BinaryOp::SLe, left, right) =
            vm.terms.node(comparison)
        {
            let (lesser, greater) = if holds { (left, right) } else { (right, left) };
            if core(vm, lesser) == value && is_bound(greater) {
                bounds.above |= is_check(rounds.replace(0));
            }
            if core(vm, greater) == value && is_bound(lesser) {
                (bounds.below, rounds) = (true, rounds.map(|it| it + 1));
            }
        }
    }
    Bounds { above: bounds.above || is_check(rounds), ..bounds }
}

/// The `i` of `i / 64` or `i >> 6`.
fn dividend(vm: &Machine, term: Term) -> Option<Term> {
    match vm.terms.node(core(vm, term)) {
        Node::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr | BinaryOp::AShr, whole, by) => {
            vm.terms.as_constant(by).map(|_| whole)
        }
        Node::Extract { of, .. } => Some(of),
        _ => None,
    }
}

/// A value with its conversions, and the constants added to it or multiplied in, taken off.
fn core(vm: &Machine, mut term: Term) -> Term {
    loop {
        let is_constant = |term| vm.terms.as_constant(term).is_some();
        term = match vm.terms.node(term) {
            Node::ZeroExtend(inner)
            | Node::SignExtend(inner)
            | Node::Extract { of: inner, low: 0 }
            | Node::Ite(_, inner, _) => inner,
            Node::Concat { high, low } if is_constant(low) => high,
            Node::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl, inner, right)
                if is_constant(right) =>
            {
                inner
            }
            Node::Binary(BinaryOp::Add | BinaryOp::Mul, left, inner) if is_constant(left) => inner,
            _ => return term,
        };
    }
}
