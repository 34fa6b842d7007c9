//! Puts questions to the solver of whole numbers, with the lemmas of all that they mention.

use std::collections::BTreeSet;

use pathlens_search::Stop;
use pathlens_solver::{Formula, IntegerSolver};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::logic::{ANY, Atom, Logic, Met, Node, Op, Range, Term, Truth, Width};

/// Past this many terms in a question, the rest go without their lemmas.
const MOST_TERMS: usize = 2_500;
/// How many pairs of calls have their memories compared, and how many bytes are held against a string's length.
const MOST_PAIRS: usize = 24;

pub(super) struct Integers {
    solver: IntegerSolver,
    numbers: FxHashMap<Term, usize>,
    truths: FxHashMap<Truth, usize>,
    functions: FxHashMap<(Option<Op>, usize, Range), usize>,
    lemmas: FxHashMap<Term, Vec<Truth>>,
    extensions: FxHashMap<[Term; 2], Truth>,
    /// For each unknown, that it lies in its range.
    bounds: FxHashMap<Term, Vec<usize>>,
}

/// The terms and the facts of one question.
#[derive(Default)]
struct Closure {
    met: Met,
    terms: BTreeSet<Term>,
    facts: Vec<Truth>,
    pairs: FxHashSet<[Term; 2]>,
}

impl Integers {
    pub(super) fn new(stop: &Stop) -> Self {
        let (numbers, truths, functions, lemmas, extensions, bounds) = Default::default();
        Self {
            solver: IntegerSolver::new(stop.deadline, stop.canceled.clone()),
            numbers,
            truths,
            functions,
            lemmas,
            extensions,
            bounds,
        }
    }

    /// Whether each goal holds, and the values of `shown` in a case where one does not.
    pub(super) fn prove(
        &mut self,
        logic: &mut Logic,
        facts: &[Truth],
        goals: &[Truth],
        shown: &[Term],
        limit: u64,
    ) -> (Vec<bool>, Vec<i128>) {
        let mut closure = Closure { facts: facts.to_vec(), ..Closure::default() };
        self.close(logic, &mut closure, [facts, goals].concat());
        let across = self.across(logic, &mut closure);
        closure.facts.extend(&across);
        self.close(logic, &mut closure, across);
        if logic.is_overwhelmed() {
            return (vec![false; goals.len()], vec![]);
        }
        // Parts are older than what they make up, so this needs no recursion.
        closure.terms.iter().for_each(|it| self.translate(logic, *it));
        let mut facts: Vec<_> = closure.facts.iter().map(|it| self.truth(logic, *it)).collect();
        facts.extend(closure.terms.iter().filter_map(|it| self.bounds.get(it)).flatten());
        let goals: Vec<_> = goals.iter().map(|it| self.truth(logic, *it)).collect();
        let shown: Vec<_> = shown.iter().map(|it| self.numbers[it]).collect();
        let found = self.solver.ask(&facts, &goals, &shown, limit.saturating_sub(logic.work));
        logic.work += found.work + 10 * closure.terms.len() as u64;
        (found.holds, found.values)
    }

    fn close(&mut self, logic: &mut Logic, closure: &mut Closure, mut truths: Vec<Truth>) {
        while !truths.is_empty() {
            let (terms, atoms) = logic.meet(&mut closure.met, vec![], std::mem::take(&mut truths));
            for atom in atoms {
                if let Some(pair) = logic.compared_memories(atom).filter(|it| closure.pairs.insert(*it)) {
                    truths.push(*self.extensions.entry(pair).or_insert_with(|| logic.extensionality(pair)));
                }
            }
            for term in terms {
                closure.terms.insert(term);
                if closure.terms.len() < MOST_TERMS {
                    truths.extend(&*self.lemmas.entry(term).or_insert_with(|| logic.lemmas(term)));
                }
            }
            closure.facts.extend(truths.iter().filter(|it| **it != Truth::TRUE));
        }
    }

    /// The lemmas that join two terms: calls that may see equal memories, and bytes that may lie in a measured string.
    fn across(&mut self, logic: &mut Logic, closure: &mut Closure) -> Vec<Truth> {
        let (mut seen, mut lengths, mut bytes) = (vec![], vec![], BTreeSet::new());
        for term in &closure.terms {
            let Some((op, operands)) = logic.application(*term) else { continue };
            match op {
                Op::Scan(name, _) if &**name == "strlen" => lengths.push((*term, operands[1])),
                Op::Load(cell) if cell.size == 1 => drop(bytes.insert(operands[1])),
                Op::Readable(1) => drop(bytes.insert(operands[1])),
                _ => {}
            }
            if matches!(op, Op::Event(_) | Op::Scan(..) | Op::Named(..)) {
                seen.extend(operands.iter().filter(|it| logic.is_memory(**it)).map(|it| (op.clone(), *it)));
            }
        }
        let alike = |at: usize| {
            seen[..at].iter().filter(|it| it.0 == seen[at].0).map(|it| [it.1, seen[at].1]).collect::<Vec<_>>()
        };
        let pairs: BTreeSet<_> = (0..seen.len())
            .flat_map(alike)
            .filter(|it| it[0] != it[1])
            .map(|[one, other]| [one.min(other), one.max(other)])
            .collect();
        let mut lemmas = vec![];
        for pair in pairs.into_iter().take(MOST_PAIRS).filter(|it| closure.pairs.insert(*it)) {
            lemmas.push(*self.extensions.entry(pair).or_insert_with(|| logic.extensionality(pair)));
        }
        for (length, start) in lengths {
            let home = logic.home(start);
            let near: Vec<_> =
                bytes.iter().copied().filter(|it| logic.home(*it) == home).take(MOST_PAIRS).collect();
            lemmas
                .extend(near.into_iter().flat_map(|it| logic.string_lemmas(length, it)).collect::<Vec<_>>());
        }
        lemmas
    }

    fn translate(&mut self, logic: &Logic, term: Term) {
        if self.numbers.contains_key(&term) {
            return;
        }
        let all = |terms: &[Term]| terms.iter().map(|it| self.numbers[it]).collect();
        let made = match logic.node(term) {
            Node::Sum(parts, constant) => self.solver.add(Formula::Sum(
                parts.iter().map(|(it, factor)| (self.numbers[it], *factor)).collect(),
                *constant,
            )),
            Node::Floor(inner, divisor) => self.solver.add(Formula::Floor(self.numbers[inner], *divisor)),
            Node::Wrap(width, inner) => self.wrap(*width, self.numbers[inner], logic.range(*inner)),
            Node::Choice(cases) => {
                let (last, others) = (self.numbers[&cases[cases.len() - 1].1], &cases[..cases.len() - 1]);
                others.iter().fold(last, |otherwise, (when, value)| {
                    let test = self.truth(logic, *when);
                    self.solver.add(Formula::Choice(test, self.numbers[value], otherwise))
                })
            }
            Node::Product(factors) => self.unknown(term, None, all(factors), logic.range(term)),
            Node::Apply(op, operands, range) => self.unknown(term, Some(op.clone()), all(operands), *range),
        };
        self.numbers.insert(term, made);
    }

    /// With no `op`, a product.
    fn unknown(&mut self, term: Term, op: Option<Op>, operands: Vec<usize>, range: Range) -> usize {
        // The range of these follows from their operands, and does not make them other functions.
        let kind = if matches!(op, None | Some(Op::Bits(..))) { ANY } else { range };
        let count = self.functions.len();
        let function = *self.functions.entry((op, operands.len(), kind)).or_insert(count);
        let made = self.solver.add(Formula::Apply(function, operands));
        let (low, high) = (range.0.checked_sub(1), range.1.checked_add(1).map(|it| -it));
        let gaps = [low.map(|it| (-1, it)), high.map(|it| (1, it))].into_iter().flatten();
        let bounds = gaps.map(|(sign, constant)| self.is_negative(made, sign, constant)).collect();
        self.bounds.insert(term, bounds);
        made
    }

    fn wrap(&mut self, width: Width, inner: usize, (low, high): Range) -> usize {
        let ((least, most), period) = (width.range(), width.period());
        let mut moved = |by| self.solver.add(Formula::Sum(vec![(inner, 1)], by));
        let (up, down, from_least) = (moved(period), moved(-period), moved(-least));
        let (under, over) = if low >= least - period && high <= most + period {
            (up, down)
        } else {
            let turns = self.solver.add(Formula::Floor(from_least, period));
            let rest = self.solver.add(Formula::Sum(vec![(inner, 1), (turns, -period)], 0));
            (rest, rest)
        };
        let mut value = inner;
        for (applies, sign, constant, wrapped) in
            [(low < least, 1, -least, under), (high > most, -1, most, over)]
        {
            if applies {
                let is_outside = self.is_negative(inner, sign, constant);
                value = self.solver.add(Formula::Choice(is_outside, wrapped, value));
            }
        }
        value
    }

    fn is_negative(&mut self, number: usize, factor: i128, constant: i128) -> usize {
        let sum = self.solver.add(Formula::Sum(vec![(number, factor)], constant));
        self.solver.add(Formula::IsNegative(sum))
    }

    fn truth(&mut self, logic: &Logic, truth: Truth) -> usize {
        if let Some(known) = self.truths.get(&truth) {
            return *known;
        }
        let formula = match logic.split(truth) {
            None => Formula::Truth(truth == Truth::TRUE),
            Some((atom, then, otherwise)) => {
                let number = self.numbers[&atom.term()];
                let test = self.solver.add(if let Atom::IsZero(_) = atom {
                    Formula::IsZero(number)
                } else {
                    Formula::IsNegative(number)
                });
                Formula::Choice(test, self.truth(logic, then), self.truth(logic, otherwise))
            }
        };
        let made = self.solver.add(formula);
        self.truths.insert(truth, made);
        made
    }
}
