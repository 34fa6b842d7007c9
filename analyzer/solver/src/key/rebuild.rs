//! A normal form as terms again, so that what is worked out from them depends on the key alone.

use super::Form;
use super::normal::{Kind, Part};
use crate::domain::limits;
use crate::{BinaryOp, Term, Terms, to_signed};

/// The same for all conjunctions with one key.
pub(crate) struct Canonical {
    /// Its variables are those of the key, in order.
    pub(crate) terms: Terms,
    /// Each with its number in the key.
    pub(crate) conjuncts: Vec<(u32, Term)>,
}

/// A multiple of a term, which is read as a signed or an unsigned integer.
#[derive(Clone, Copy)]
struct Addend {
    factor: i128,
    term: Term,
    signed: bool,
}

impl Form {
    /// `source` holds the terms that this is the form of.
    pub(crate) fn rebuild(&self, source: &Terms) -> Canonical {
        let (parts, mut terms) = (&self.graph.parts, Terms::default());
        let variables: rustc_hash::FxHashMap<_, _> = (self.key.variables.iter().enumerate())
            .map(|(number, &var)| (var, terms.variable(&number.to_string(), source.info(var).bits, true, 0)))
            .collect();
        let mut made: Vec<Option<Term>> = vec![None; parts.len()];
        let roots = || parts[self.graph.top].operands.iter().map(|&(_, place)| place);
        let mut pending: Vec<usize> = roots().collect();
        while let Some(&place) = pending.last() {
            let (part, height) = (&parts[place], pending.len());
            pending.extend(part.operands.iter().map(|it| it.1).filter(|&at| made[at].is_none()));
            if pending.len() > height {
                continue;
            }
            pending.pop();
            let operand = |i: usize| made[part.operands[i].1].expect("operands come first");
            let addends = (0..).zip(&part.operands).map(|(i, &(factor, at))| Addend {
                factor: if part.kind == Kind::Sum { to_signed(part.bits, factor) } else { factor as i128 },
                term: operand(i),
                signed: parts[at].kind == Kind::Integer && parts[at].detail == 1,
            });
            made[place] = made[place].or_else(|| {
                Some(match (part.kind, part.variable, self.graph.operators.get(&place)) {
                    (_, Some(var), _) => terms.term_of(variables[&var]),
                    (_, _, Some(&node)) => terms.build_like(node, part.bits, operand),
                    (Kind::Sum, ..) => sum(&mut terms, part.bits, addends.collect(), part.constant),
                    (Kind::AtMostZero, ..) => at_most_zero(&mut terms, part, addends),
                    (Kind::Integer, ..) => operand(0),
                    _ => terms.eq(operand(0), operand(1)),
                })
            });
        }
        let conjuncts = roots().filter_map(|place| Some((self.numbers[place], made[place]?))).collect();
        Canonical { terms, conjuncts }
    }
}

fn sum(terms: &mut Terms, bits: u32, mut addends: Vec<Addend>, constant: u128) -> Term {
    addends.sort_by_key(|addend| addend.factor < 0);
    let mut total = terms.constant(bits, 0);
    for Addend { factor, term, signed } in addends {
        let (term, size) = (terms.resize(term, bits, signed), terms.constant(bits, factor.unsigned_abs()));
        let multiple = terms.binary(BinaryOp::Mul, term, size);
        total = terms.binary(if factor < 0 { BinaryOp::Sub } else { BinaryOp::Add }, total, multiple);
    }
    let constant = terms.constant(bits, constant);
    terms.binary(BinaryOp::Add, total, constant)
}

/// Compares the positive addends with the negative ones, in the least width at which neither side wraps.
fn at_most_zero(terms: &mut Terms, part: &Part, addends: impl Iterator<Item = Addend>) -> Term {
    let (left, mut right): (Vec<_>, Vec<_>) = addends.partition(|addend| addend.factor > 0);
    right.iter_mut().for_each(|addend| addend.factor = -addend.factor);
    let (op, sides) = match part.constant as i128 {
        0 => (BinaryOp::ULe, [(left, 0), (right, 0)]),
        k if k < 0 && !right.is_empty() && !left.is_empty() => (BinaryOp::ULe, [(left, 0), (right, -k)]),
        k if right.is_empty() => (BinaryOp::ULt, [(left, 0), (right, 1 - k)]),
        k => (BinaryOp::ULt, [(left, k - 1), (right, 0)]),
    };
    let (mut least, mut most, mut bits) = (0, 0, 1);
    for (addends, constant) in &sides {
        let (mut low, mut high) = (*constant, *constant);
        for Addend { factor, term, signed } in addends {
            let range = terms.domain(*term).range(*signed).expect("an order has at most 64 bits");
            (low, high, bits) =
                (low + factor * range.0, high + factor * range.1, bits.max(terms.bits(*term)));
        }
        (least, most) = (least.min(low), most.max(high));
    }
    let signed = least < 0;
    while least < limits(bits, signed).0 || most > limits(bits, signed).1 {
        bits += 1;
    }
    let [a, b] = sides.map(|(addends, constant)| sum(terms, bits, addends, constant as u128));
    match op {
        BinaryOp::ULe if signed => terms.binary(BinaryOp::SLe, a, b),
        BinaryOp::ULt if signed => terms.binary(BinaryOp::SLt, a, b),
        _ => terms.binary(op, a, b),
    }
}
