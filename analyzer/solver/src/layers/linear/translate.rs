//! From comparisons of bit-vectors to rows over integers.

use rustc_hash::FxHashMap;

use super::system::{Form, System};
use crate::BinaryOp::{self, *};
use crate::domain::{is_within, limits};
use crate::layers::Query;
use crate::term::{Step, to_integer};
use crate::{Node, mask, to_signed};

/// Below this depth a term is an unknown, which bounds the stack.
const MAX_DEPTH: u32 = 48;

/// A disjunction is read up to this tree size.
const MAX_DISJUNCTION_SIZE: u32 = 200;

/// Only this many of the latest comparisons are read.
const MAX_COMPARISONS: usize = 400;

#[derive(Default)]
pub(super) struct Problem {
    pub(super) system: System,
    /// Of each list, one row must hold.
    pub(super) choices: Vec<Vec<Form>>,
    /// For each unknown, its value under the given model.
    pub(super) hints: Vec<i128>,
    /// For each unknown, what it stands for.
    pub(super) meanings: Vec<Meaning>,
}

/// What an unknown stands for, in terms of steps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// A step over a constant, which may be 1, rounded down. A negative one means its size, rounding toward zero.
    Quotient {
        place: usize,
        signed: bool,
        divisor: i32,
    },
    Product(usize, usize),
    /// The place of a float in the order of all floats.
    Rank(usize),
}

pub(super) struct Translator<'a> {
    pub(super) query: &'a Query<'a>,
    pub(super) steps: &'a [Step],
    pub(super) values: Vec<u128>,
    pub(super) problem: Problem,
    /// For a step, a form that equals it modulo its width.
    congruent: FxHashMap<usize, Option<Form>>,
    depth: u32,
}

impl<'a> Translator<'a> {
    /// Reads the comparisons in the order of the path, since the earlier ones show that later sums do not wrap.
    pub(super) fn translate(query: &'a Query<'a>) -> Problem {
        let mut this = Self {
            query,
            steps: &query.dag().steps,
            values: query.values(query.model),
            problem: Problem::default(),
            congruent: FxHashMap::default(),

            depth: 0,
        };
        let is_condition =
            |step: &Step| step.bits == 1 && matches!(step.node, Node::Binary(..) | Node::Float(..));
        let conditions: Vec<_> =
            (0..this.steps.len()).filter(|&place| is_condition(&this.steps[place])).collect();
        for &place in &conditions[conditions.len().saturating_sub(MAX_COMPARISONS)..] {
            if let Some(holds) = query.domains[place].as_constant() {
                this.require(place, holds == 1);
            }
        }
        this.problem
    }

    /// Requires that one of the rows holds, or else that none does.
    pub(super) fn require_rows(&mut self, rows: Vec<Form>, one_holds: bool) {
        match rows[..] {
            _ if !one_holds => rows.iter().for_each(|row| self.problem.system.add(row.negated().plus(1))),
            [row] => self.problem.system.add(row),
            _ => self.problem.choices.push(rows),
        }
    }

    pub(super) fn known(&self, meaning: Meaning) -> Option<Form> {
        self.problem.meanings.iter().position(|&known| known == meaning).map(Form::unknown)
    }

    /// Adds an unknown, if there is room.
    pub(super) fn declare(&mut self, meaning: Meaning, range: (i128, i128), hint: i128) -> Option<Form> {
        let form = self.problem.system.unknown(range)?;
        self.problem.meanings.push(meaning);
        self.problem.hints.push(hint);
        Some(form)
    }

    fn require(&mut self, place: usize, holds: bool) -> Option<()> {
        let step = self.steps[place];
        let is_conjunction = match step.node {
            Node::Float(op, ..) => return self.require_float(op, step.operand(0), step.operand(1), holds),
            Node::Binary(Eq, ..) => holds,
            Node::Binary(op, ..) => op.checked().is_some() && !holds,
            _ => return None,
        };
        let rows = self.alternatives(place, holds != is_conjunction)?;
        self.require_rows(rows, !is_conjunction);
        Some(())
    }

    /// Rows of which one holds exactly when the condition at `place` is `holds`.
    fn alternatives(&mut self, place: usize, holds: bool) -> Option<Vec<Form>> {
        let step = self.steps[place];
        let (a, b) = (step.operand(0), step.operand(1));
        let op = match step.node {
            Node::Not(_) => return self.alternatives(a, !holds),
            Node::Binary(op, ..) if self.steps[a].bits <= 64 => op,
            _ => return None,
        };
        match (op, holds) {
            (Or, true) | (And, false) if self.query.terms.tree_size(step.term) <= MAX_DISJUNCTION_SIZE => {
                Some([self.alternatives(a, holds)?, self.alternatives(b, holds)?].concat())
            }
            (ULt | SLt, _) => {
                let difference = self.exact(a, op == SLt)?.combine(1, &self.exact(b, op == SLt)?, -1)?;
                Some(vec![if holds { difference.plus(1) } else { difference.negated() }])
            }
            (Eq, false) => {
                let signed = self.unwrapped(a, true).is_some() && self.unwrapped(b, true).is_some();
                let difference = self.exact(a, signed)?.combine(1, &self.exact(b, signed)?, -1)?;
                Some(outside(difference, (0, 0)))
            }
            (SAddOverflows | SSubOverflows | SMulOverflows, true) => {
                let linear = self.operate(op.checked()?, step, |this, operand| this.exact(operand, true));
                let result = linear.or_else(|| (op == SMulOverflows).then(|| self.product(a, b))?)?;
                Some(outside(result, limits(self.steps[a].bits, true)))
            }
            _ => None,
        }
    }

    /// A form that equals the step, read as signed or as unsigned.
    pub(super) fn exact(&mut self, place: usize, signed: bool) -> Option<Form> {
        self.unwrapped(place, signed).or_else(|| self.unknown(place, signed, 1))
    }

    /// Like `exact`, but only if the step's own structure gives it.
    fn unwrapped(&mut self, place: usize, signed: bool) -> Option<Form> {
        let (form, bits) = (self.modular(place)?, self.steps[place].bits);
        let ((least, most), window) = (self.problem.system.range(&form), limits(bits, signed));
        let shift = (least - window.0) >> bits << bits;
        is_within((least - shift, most - shift), window).then(|| form.plus(-shift))
    }

    /// A form that equals the step modulo its width.
    fn modular(&mut self, place: usize) -> Option<Form> {
        let step = self.steps[place];
        if step.bits > 64 {
            return None;
        }
        match step.node {
            Node::Constant(value) => return Some(Form::constant(to_signed(step.bits, value))),
            Node::Variable(var) => return self.unknown(place, self.query.terms.info(var).signed, 1),
            _ => {}
        }
        if let Some(&known) = self.congruent.get(&place) {
            return known;
        }
        self.depth += 1;
        let form = if self.depth < MAX_DEPTH { self.structure(step) } else { None };
        self.depth -= 1;
        self.congruent.insert(place, form);
        form
    }

    fn structure(&mut self, step: Step) -> Option<Form> {
        let a = step.operand(0);
        let operand = |this: &mut Self, place| this.modular(place).or_else(|| this.opaque(place));
        match step.node {
            Node::Not(_) => Some(operand(self, a)?.negated().plus(-1)),
            Node::ZeroExtend(_) => self.exact(a, false),
            Node::SignExtend(_) => self.exact(a, true),
            Node::Extract { low: 0, .. } => self.modular(a),
            Node::Binary(op @ (Add | Sub | Mul), ..) => self.operate(op, step, operand),
            Node::Binary(op, _, b) => {
                let k = self.query.terms.as_constant(b)?;
                let power = (k < step.bits.into()).then(|| 1 << k);
                match op {
                    Shl => operand(self, a)?.combine(factor(power?)?, &Form::default(), 0),
                    UDiv | SDiv => Some(self.divide(a, op == SDiv, to_signed(step.bits, k), false)?.0),
                    URem | SRem => Some(self.divide(a, op == SRem, to_signed(step.bits, k), false)?.1),
                    LShr | AShr => Some(self.divide(a, op == AShr, power?, true)?.0),
                    And if k == mask(k.count_ones()) => {
                        Some(self.divide(a, self.looks_signed(a), k as i128 + 1, true)?.1)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The sum, difference or product of the operands of `step`, each as `read` gives it.
    fn operate(
        &mut self,
        op: BinaryOp,
        step: Step,
        read: impl Fn(&mut Self, usize) -> Option<Form>,
    ) -> Option<Form> {
        let (a, b) = (step.operand(0), step.operand(1));
        if op != Mul {
            return read(self, a)?.combine(1, &read(self, b)?, if op == Add { 1 } else { -1 });
        }
        let fixed = |place: usize| self.query.domains[place].as_constant();
        let Some((other, k)) = fixed(b).map(|k| (a, k)).or_else(|| Some((b, fixed(a)?))) else {
            return self.known_product(a, b);
        };
        read(self, other)?.combine(factor(to_signed(self.steps[a].bits, k))?, &Form::default(), 0)
    }

    /// The quotient and the remainder, rounding down or toward zero.
    fn divide(
        &mut self,
        place: usize,
        signed: bool,
        divisor: i128,
        rounds_down: bool,
    ) -> Option<(Form, Form)> {
        let k = factor(divisor).filter(|&k| k > 1)?;
        let dividend = self.exact(place, signed)?;
        let is_floor = rounds_down || !signed || self.query.domains[place].is_nonnegative();
        let quotient = self.unknown(place, signed, if is_floor { k } else { -k })?;
        let remainder = dividend.combine(1, &quotient, -k)?;
        self.problem.system.add(remainder.plus(1 - divisor));
        self.problem.system.add(remainder.negated().plus(if is_floor { 0 } else { 1 - divisor }));
        if !is_floor {
            self.problem.choices.push(vec![dividend.plus(1), remainder.negated()]);
            self.problem.choices.push(vec![dividend.negated(), remainder]);
        }
        Some((quotient, remainder))
    }

    fn opaque(&mut self, place: usize) -> Option<Form> {
        self.unknown(place, self.looks_signed(place), 1)
    }

    fn looks_signed(&self, place: usize) -> bool {
        match self.steps[place].node {
            Node::Variable(var) => self.query.terms.info(var).signed,
            _ => true,
        }
    }

    fn unknown(&mut self, place: usize, signed: bool, divisor: i32) -> Option<Form> {
        let (domain, bits) =
            (&self.query.domains[place], Some(self.steps[place].bits).filter(|&bits| bits <= 64)?);
        let signed = signed && !domain.is_nonnegative();
        let meaning = Meaning::Quotient { place, signed, divisor };
        if let Some(known) = self.known(meaning) {
            return Some(known);
        }
        let scaled = |n: i128| match divisor {
            1 => n,
            0.. => n.div_euclid(divisor.into()),
            _ => n / i128::from(-divisor),
        };
        let (least, most) = domain.range(signed)?;
        let value = to_integer(bits, self.values[place], signed);
        self.declare(meaning, (scaled(least), scaled(most)), scaled(value))
    }
}

/// Rows of which one holds when `form` is not in the range.
pub(super) fn outside(form: Form, (least, most): (i128, i128)) -> Vec<Form> {
    vec![form.negated().plus(most + 1), form.plus(1 - least)]
}

fn factor(value: i128) -> Option<i32> {
    value.try_into().ok()
}
