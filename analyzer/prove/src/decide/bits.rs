//! Decides a goal on the bits of its numbers. What is read from memory or returned by a call may be anything.

use std::sync::Arc;

use pathlens_ir::{BinaryOp, ShiftOp};
use pathlens_search::Stop;
use pathlens_solver::{
    Answer, BinaryOp as Gate, Cache, Constraints, Counter, Effort, Model, Share, Solver, Term as Word, Terms,
};
use rustc_hash::FxHashMap;

use crate::logic::{ANY, Atom, Logic, Node, Op, Range, Term, Truth, Width};

/// What one way of deciding one goal may cost.
const MOST_WORK: u64 = 2_500_000;

pub(super) struct Bits {
    terms: Terms,
    solver: Solver,
    counter: Counter,
    words: FxHashMap<(Term, u32), Word>,
    truths: FxHashMap<Truth, Word>,
}

impl Bits {
    pub(super) fn new(stop: &Stop, cache: &Arc<Cache>) -> Self {
        let (mut solver, mut counter) = (Solver::new(cache.clone()), Counter::new(cache.clone()));
        solver.set_stop(stop.deadline, stop.canceled.clone());
        counter.set_stop(stop.deadline, stop.canceled.clone());
        let (terms, words, truths) = Default::default();
        Self { terms, solver, counter, words, truths }
    }

    /// A search finds most cases that break it. Diagrams settle counts of bits, on which a SAT solver is lost.
    pub(super) fn prove(&mut self, logic: &mut Logic, facts: &[Truth], goal: Truth, limit: u64) -> bool {
        let before = self.work();
        let (broken, mut all, mut constraints) =
            (logic.not(goal), self.terms.truth(true), Constraints::default());
        for truth in facts.iter().chain([&broken]) {
            let word = self.truth(logic, *truth);
            all = self.terms.and(all, word);
            constraints.push(&mut self.terms, word);
        }
        let left = |bits: &Self| limit.saturating_sub(logic.work + bits.work() - before).min(MOST_WORK);
        let (none, model) = (Constraints::default(), Model::default());
        self.solver.allow(left(self) / 10);
        let mut answer = self.solver.check_with(Effort::Quick, &mut self.terms, &none, all, &model);
        if matches!(answer, Answer::Unknown) {
            self.counter.allow(left(self));
            let share = self.counter.share(&self.terms, &constraints, &model);
            self.solver.allow(left(self));
            answer = match share {
                _ if share == Share::NONE => Answer::Unsat,
                _ if share.is_exact() => Answer::Unknown,
                _ => self.solver.check(&mut self.terms, &none, all, &model),
            };
        }
        logic.work += self.work() - before;
        matches!(answer, Answer::Unsat)
    }

    fn work(&self) -> u64 {
        self.solver.work() + self.counter.work() + 10 * self.terms.len() as u64
    }

    fn truth(&mut self, logic: &mut Logic, truth: Truth) -> Word {
        let Some((atom, then, otherwise)) = logic.split(truth) else {
            return self.terms.truth(truth == Truth::TRUE);
        };
        if let Some(known) = self.truths.get(&truth) {
            return *known;
        }
        let test = match (atom, holding(logic.range(atom.term()))) {
            (_, None) => self.free(&format!("{atom:?}"), 1, false),
            (Atom::IsZero(term), Some(width)) => self.is_zero(logic, term, width.bits),
            (Atom::IsNegative(term), Some(Width { bits, .. })) => {
                let word = self.word(logic, term, bits);
                self.terms.extract(word, bits - 1, 1)
            }
        };
        let [then, otherwise] = [then, otherwise].map(|it| self.truth(logic, it));
        let made = self.terms.ite(test, then, otherwise);
        self.truths.insert(truth, made);
        made
    }

    /// Two sides are compared, which is easier than their difference.
    fn is_zero(&mut self, logic: &mut Logic, term: Term, bits: u32) -> Word {
        let ((parts, constant), (low, high)) = (logic.as_sum(term), logic.range(term));
        let bits = bits.min(low.unsigned_abs().max(high.unsigned_abs()).max(1).ilog2() + 1);
        let (left, right): (Vec<_>, Vec<_>) = parts.into_iter().partition(|(_, factor)| *factor > 0);
        let right: Vec<_> = right.into_iter().map(|(it, factor)| (it, -factor)).collect();
        let (left, right) = (self.sum(logic, &left, 0, bits), self.sum(logic, &right, -constant, bits));
        self.terms.eq(left, right)
    }

    /// The low bits of a number.
    fn word(&mut self, logic: &mut Logic, term: Term, bits: u32) -> Word {
        if let Some(known) = self.words.get(&(term, bits)) {
            return *known;
        }
        let own = holding(logic.range(term));
        let made = match (logic.node(term).clone(), own) {
            (_, Some(own)) if own.bits < bits => {
                let word = self.word(logic, term, own.bits);
                self.terms.resize(word, bits, own.signed)
            }
            (Node::Sum(parts, constant), _) => self.sum(logic, &parts, constant, bits),
            (Node::Product(factors), _) => {
                let one = self.terms.constant(bits, 1);
                self.fold(logic, Gate::Mul, one, &factors)
            }
            (Node::Wrap(_, inner), _) => self.word(logic, inner, bits),
            (Node::Choice(cases), _) => {
                let last = self.word(logic, cases[cases.len() - 1].1, bits);
                self.choice(logic, &cases[..cases.len() - 1], last)
            }
            (node, _) => {
                let Width { bits: size, signed } = own.unwrap_or(Width { bits: 128, signed: true });
                let known = self.operation(logic, term, &node, bits);
                let word = known.unwrap_or_else(|| self.free(&format!("{term:?}"), size, signed));
                self.terms.resize(word, bits, signed)
            }
        };
        self.words.insert((term, bits), made);
        made
    }

    /// At least `bits` of it, if it is known how to work it out.
    fn operation(&mut self, logic: &mut Logic, term: Term, node: &Node, bits: u32) -> Option<Word> {
        match *node {
            Node::Floor(inner, divisor) if divisor.count_ones() == 1 => {
                let shift = Some(divisor.trailing_zeros()).filter(|it| it + bits <= 128)?;
                let size = holding(logic.range(inner)).map_or(0, |it| it.bits).max(shift + bits);
                let word = self.word(logic, inner, size);
                Some(self.terms.extract(word, shift, bits))
            }
            Node::Floor(inner, divisor) => {
                let below = logic.range(inner).0.min(0).div_euclid(divisor);
                let raised = logic.plus(inner, below.checked_mul(-divisor)?);
                let size = holding((0, logic.range(raised).1.max(divisor)))?.bits.max(bits);
                let (word, divisor) =
                    (self.word(logic, raised, size), self.terms.constant(size, divisor as u128));
                let (quotient, below) =
                    (self.terms.binary(Gate::UDiv, word, divisor), self.terms.constant(size, below as u128));
                Some(self.terms.binary(Gate::Add, quotient, below))
            }
            Node::Apply(Op::Bits(op, width), ref operands, _) => {
                let gate = match (op, width.signed) {
                    (BinaryOp::And, _) => Gate::And,
                    (BinaryOp::Or, _) => Gate::Or,
                    (BinaryOp::Xor, _) => Gate::Xor,
                    (BinaryOp::Div, signed) => [Gate::UDiv, Gate::SDiv][usize::from(signed)],
                    (_, signed) => [Gate::URem, Gate::SRem][usize::from(signed)],
                };
                let first = self.word(logic, operands[0], width.bits);
                Some(self.fold(logic, gate, first, &operands[1..]))
            }
            Node::Apply(Op::Shift(op, width), ref operands, _) => {
                let gate = if op == ShiftOp::Left {
                    Gate::Shl
                } else {
                    [Gate::LShr, Gate::AShr][usize::from(width.signed)]
                };
                let value = self.word(logic, operands[0], width.bits);
                Some(self.fold(logic, gate, value, &operands[1..]))
            }
            Node::Apply(Op::Table(home, cell), ref operands, _) => {
                let entries = logic.entries(home, operands[0], cell)?;
                let cases: Vec<_> =
                    entries.into_iter().map(|(at, value)| (logic.equal(operands[0], at), value)).collect();
                let other = self.free(&format!("{term:?}"), holding(logic.range(term))?.bits, false);
                Some(self.choice(logic, &cases, other))
            }
            _ => None,
        }
    }

    fn sum(&mut self, logic: &mut Logic, parts: &[(Term, i128)], constant: i128, bits: u32) -> Word {
        parts.iter().fold(self.terms.constant(bits, constant as u128), |sum, (part, factor)| {
            let (word, times) =
                (self.word(logic, *part, bits), self.terms.constant(bits, factor.unsigned_abs()));
            let multiple = self.terms.binary(Gate::Mul, word, times);
            self.terms.binary(if *factor < 0 { Gate::Sub } else { Gate::Add }, sum, multiple)
        })
    }

    fn fold(&mut self, logic: &mut Logic, gate: Gate, first: Word, rest: &[Term]) -> Word {
        rest.iter().fold(first, |all, it| {
            let word = self.word(logic, *it, self.terms.bits(first));
            self.terms.binary(gate, all, word)
        })
    }

    fn choice(&mut self, logic: &mut Logic, cases: &[(Truth, Term)], last: Word) -> Word {
        cases.iter().fold(last, |otherwise, (when, value)| {
            let (test, value) = (self.truth(logic, *when), self.word(logic, *value, self.terms.bits(last)));
            self.terms.ite(test, value, otherwise)
        })
    }

    fn free(&mut self, name: &str, bits: u32, signed: bool) -> Word {
        let variable = self.terms.variable(name, bits, signed, 0);
        self.terms.term_of(variable)
    }
}

/// The narrowest width that holds a range.
fn holding((low, high): Range) -> Option<Width> {
    let bits = 128 - (!low.min(-1) | high.max(0)).leading_zeros() + u32::from(low < 0);
    ((low, high) != ANY).then_some(Width { bits: bits.max(1), signed: low < 0 })
}
