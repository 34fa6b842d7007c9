//! Normal forms of sums and comparisons.
//!
//! Sums and equalities are rearranged freely, since that holds modulo the width. An order becomes
//! `a*x + b*y + k <= 0` over the integers, and there a sum is taken apart only if it cannot wrap.

use rustc_hash::FxHashMap;

use crate::BinaryOp::{self, *};
use crate::domain::Domain;
use crate::term::{Dag, Step, to_integer};
use crate::{Node, Terms, Var, mask, to_signed};

/// A longer sum is not merged into the sums that use it, which keeps the work linear.
const MAX_ADDENDS: usize = 16;

/// How many terms of one order are taken apart.
const MAX_EXPANSIONS: u32 = 32;

/// Each distinct part once, operands first.
pub(super) struct Graph {
    pub(super) parts: Vec<Part>,
    pub(super) part_of_step: Vec<usize>,
    /// A step with the operator of each part that is not rewritten.
    pub(super) operators: FxHashMap<usize, Node>,
    /// The conjunction.
    pub(super) top: usize,
    interned: FxHashMap<Part, usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub(super) kind: Kind,
    /// The operator, or the lowest bit that is extracted.
    pub(super) detail: u8,
    pub(super) bits: u32,
    pub(super) constant: u128,
    pub(super) variable: Option<Var>,
    /// Each with its role: its position, or its factor. Those of one role can be swapped.
    pub(super) operands: Vec<(u128, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Variable,
    /// Multiples of the operands plus the constant, modulo the width.
    Sum,
    /// Multiples of integers plus the constant come to at most 0.
    AtMostZero,
    /// The operand as an integer; signed if the detail is 1.
    Integer,
    All,
    Not,
    Binary,
    ZeroExtend,
    SignExtend,
    Extract,
    Concat,
    Ite,
    Float,
    FloatConvert,
}

/// Factors with their parts, plus a constant. The arithmetic wraps at 128 bits.
#[derive(Clone, Default)]
struct Sum {
    addends: Vec<(u128, usize)>,
    constant: u128,
}

impl Graph {
    pub(super) fn of(terms: &Terms, dag: &Dag) -> Self {
        let size = dag.steps.len();
        let mut graph = Self {
            parts: Vec::with_capacity(2 * size),
            part_of_step: Vec::with_capacity(size),
            operators: FxHashMap::default(),
            top: 0,
            interned: FxHashMap::with_capacity_and_hasher(2 * size, Default::default()),
        };
        for step in &dag.steps {
            let part = graph.normalize(terms, dag, step);
            graph.part_of_step.push(part);
        }
        let mut conjuncts: Vec<_> = dag.roots.iter().map(|&root| (0, graph.part_of_step[root])).collect();
        conjuncts.sort_unstable();
        conjuncts.dedup();
        graph.top = graph.intern(Part::new(Kind::All, 0, 1, conjuncts));
        graph
    }

    fn normalize(&mut self, terms: &Terms, dag: &Dag, step: &Step) -> usize {
        let (kind, detail) = match step.node {
            Node::Constant(constant) => return self.total(step.bits, Sum { addends: vec![], constant }),
            Node::Variable(var) => {
                return self
                    .intern(Part { variable: Some(var), ..Part::new(Kind::Variable, 0, step.bits, vec![]) });
            }
            Node::Not(_) => (Kind::Not, 0),
            Node::Binary(op, ..) => (Kind::Binary, op as u8),
            Node::ZeroExtend(_) => (Kind::ZeroExtend, 0),
            Node::SignExtend(_) => (Kind::SignExtend, 0),
            Node::Extract { low, .. } => (Kind::Extract, low as u8),
            Node::Concat { .. } => (Kind::Concat, 0),
            Node::Ite(..) => (Kind::Ite, 0),
            Node::Float(op, ..) => (Kind::Float, op as u8),
            Node::FloatConvert(how, _) => (Kind::FloatConvert, how as u8),
        };
        let rewritten = match step.node {
            Node::Binary(Eq, a, _) => Some(self.equality(step, terms.bits(a))),
            Node::Binary(ULt | SLt, ..) => self.order(terms, dag, step, true),
            Node::Not(_) => self.order(terms, dag, &dag.steps[step.operand(0)], false),
            _ => linear_operands(terms, step).map(|operands| {
                let sum = self.combine(operands);
                self.total(step.bits, sum)
            }),
        };
        rewritten.unwrap_or_else(|| {
            let is_commutative = matches!(step.node, Node::Binary(op, ..) if op.is_commutative());
            let role = |position: usize| if is_commutative { 0 } else { position as u128 };
            let operands = step.operands().enumerate().map(|(i, at)| (role(i), self.part_of_step[at]));
            let place = self.intern(Part::new(kind, detail, step.bits, operands.collect()));
            self.operators.insert(place, step.node);
            place
        })
    }

    /// Moves each addend to the side on which it is positive.
    fn equality(&mut self, step: &Step, bits: u32) -> usize {
        let difference = self.combine(vec![(1, step.operand(0)), (-1, step.operand(1))]);
        let sides = [1, u128::MAX].map(|sign| {
            let share = |factor: u128| {
                let is_here = (to_signed(bits, factor) < 0) == (sign != 1);
                if is_here { factor.wrapping_mul(sign) } else { 0 }
            };
            let addends = difference.addends.iter().map(|&(factor, part)| (share(factor), part)).collect();
            (0, self.total(bits, Sum { addends, constant: share(difference.constant) }))
        });
        self.intern(Part::new(Kind::Binary, Eq as u8, 1, sides.into()))
    }

    /// `a < b` as `a - b + 1 <= 0`, or its negation as `b - a <= 0`. `None` if the step is no such order.
    fn order(&mut self, terms: &Terms, dag: &Dag, step: &Step, holds: bool) -> Option<usize> {
        let Node::Binary(op @ (ULt | SLt), a, _) = step.node else { return None };
        if terms.bits(a) > 64 {
            return None;
        }
        let (sign, mut constant): (i128, i128) = if holds { (1, 1) } else { (-1, 0) };
        let mut pending = vec![(sign, step.operand(0), op == SLt), (-sign, step.operand(1), op == SLt)];
        let (mut sum, mut expansions) = (Sum::default(), 0);
        while let Some((factor, place, signed)) = pending.pop() {
            let step = &dag.steps[place];
            expansions += 1;
            // With factors of 32 bits and values of 64, nothing here comes near the end of `i128`.
            let exact = exact_operands(terms, step, signed).filter(|operands| {
                expansions <= MAX_EXPANSIONS && operands.iter().all(|it| (it.0 * factor).abs() < 1 << 32)
            });
            match (step.node, exact) {
                (Node::Constant(k), _) => {
                    constant += factor * to_integer(step.bits, k, signed);
                }
                (Node::ZeroExtend(_), _) => pending.push((factor, step.operand(0), false)),
                (Node::SignExtend(_), _) if signed => pending.push((factor, step.operand(0), true)),
                (_, Some(operands)) => {
                    pending.extend(operands.iter().map(|&(k, at)| (k * factor, at, signed)))
                }
                _ => {
                    let signed = signed && !terms.domain(step.term).is_nonnegative();
                    let integer =
                        Part::new(Kind::Integer, signed.into(), 0, vec![(0, self.part_of_step[place])]);
                    sum.add(factor as u128, self.intern(integer));
                }
            }
        }
        sum.addends.retain(|addend| addend.0 != 0);
        let divisor = sum.addends.iter().fold(0, |all, it| gcd(all, (it.0 as i128).abs())).max(1);
        sum.addends.iter_mut().for_each(|it| it.0 = (it.0 as i128 / divisor) as u128);
        let constant = -(-constant).div_euclid(divisor) as u128;
        Some(self.intern(Part { constant, ..Part::new(Kind::AtMostZero, 0, 1, sum.addends) }))
    }

    /// The flat sum of multiples of these steps.
    fn combine(&self, operands: Vec<(i128, usize)>) -> Sum {
        let mut sum = Sum::default();
        for (factor, step) in operands {
            let (factor, place) = (factor as u128, self.part_of_step[step]);
            let part = &self.parts[place];
            if part.kind == Kind::Sum && part.operands.len() <= MAX_ADDENDS {
                part.operands.iter().for_each(|&(k, addend)| sum.add(k.wrapping_mul(factor), addend));
                sum.constant = sum.constant.wrapping_add(part.constant.wrapping_mul(factor));
            } else {
                sum.add(factor, place);
            }
        }
        sum
    }

    fn total(&mut self, bits: u32, Sum { mut addends, constant }: Sum) -> usize {
        addends.iter_mut().for_each(|addend| addend.0 &= mask(bits));
        addends.retain(|addend| addend.0 != 0);
        match (&addends[..], constant & mask(bits)) {
            (&[(1, only)], 0) => only,
            (_, constant) => self.intern(Part { constant, ..Part::new(Kind::Sum, 0, bits, addends) }),
        }
    }

    fn intern(&mut self, mut part: Part) -> usize {
        part.operands.sort_unstable();
        *self.interned.entry(part).or_insert_with_key(|part| {
            self.parts.push(part.clone());
            self.parts.len() - 1
        })
    }
}

impl Part {
    fn new(kind: Kind, detail: u8, bits: u32, operands: Vec<(u128, usize)>) -> Self {
        Self { kind, detail, bits, constant: 0, variable: None, operands }
    }

    /// All but which variable it is, and which its operands are.
    pub(super) fn write_label(&self, text: &mut Vec<u8>) {
        text.extend([self.kind as u8, self.detail, self.bits as u8]);
        text.extend((self.operands.len() as u32).to_le_bytes());
        text.extend(self.constant.to_le_bytes());
    }
}

impl Sum {
    fn add(&mut self, factor: u128, part: usize) {
        match self.addends.iter_mut().find(|addend| addend.1 == part) {
            Some(addend) => addend.0 = addend.0.wrapping_add(factor),
            None => self.addends.push((factor, part)),
        }
    }
}

/// The factors and steps of a step that is a sum of multiples, modulo its width.
fn linear_operands(terms: &Terms, step: &Step) -> Option<Vec<(i128, usize)>> {
    match step.node {
        Node::Binary(Add, ..) => Some(vec![(1, step.operand(0)), (1, step.operand(1))]),
        Node::Binary(Sub, ..) => Some(vec![(1, step.operand(0)), (-1, step.operand(1))]),
        _ => terms.as_multiple(step.term).map(|(_, k)| vec![(to_signed(step.bits, k), step.operand(0))]),
    }
}

/// The same, if that also holds over the integers.
fn exact_operands(terms: &Terms, step: &Step, signed: bool) -> Option<Vec<(i128, usize)>> {
    let is_exact = |op: BinaryOp, a, b: &Domain| Domain::never_wraps(op, terms.domain(a), b, signed);
    let is_exact = match step.node {
        Node::Binary(op @ (Add | Sub), a, b) => is_exact(op, a, terms.domain(b)),
        _ => terms.as_multiple(step.term).is_some_and(|(x, k)| {
            (signed || to_signed(step.bits, k) > 0) && is_exact(Mul, x, &Domain::constant(step.bits, k))
        }),
    };
    linear_operands(terms, step).filter(|_| is_exact)
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
