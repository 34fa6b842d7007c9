//! Terms with others in place of some variables, in normal form again.

use pathlens_ir::BinaryOp;
use rustc_hash::FxHashMap;

use super::{Atom, Logic, Node, Op, Range, Term, Truth};

/// All its variables are replaced at once.
#[derive(Default)]
pub(crate) struct Substitution {
    terms: FxHashMap<Term, Term>,
    truths: FxHashMap<Truth, Truth>,
    filter: u64,
}

impl Substitution {
    pub(crate) fn new(logic: &Logic, pairs: impl IntoIterator<Item = (Term, Term)>) -> Self {
        let terms: FxHashMap<_, _> = pairs.into_iter().collect();
        Self { filter: terms.keys().fold(0, |all, it| all | logic.filter(*it)), terms, ..Self::default() }
    }

    pub(crate) fn term(&mut self, logic: &mut Logic, term: Term) -> Term {
        if logic.filter(term) & self.filter == 0 {
            return term;
        }
        if let Some(known) = self.terms.get(&term) {
            return *known;
        }
        let made = match logic.node(term).clone() {
            Node::Sum(parts, constant) => {
                let parts: Vec<_> =
                    parts.iter().map(|(it, factor)| (self.term(logic, *it), *factor)).collect();
                logic.sum(&parts, constant)
            }
            Node::Product(factors) => {
                let factors: Vec<_> = factors.iter().map(|it| self.term(logic, *it)).collect();
                factors.into_iter().reduce(|one, other| logic.multiply(one, other)).unwrap_or(term)
            }
            Node::Wrap(width, inner) => {
                let inner = self.term(logic, inner);
                logic.wrap(width, inner)
            }
            Node::Floor(inner, divisor) => {
                let inner = self.term(logic, inner);
                logic.floor(inner, divisor)
            }
            Node::Choice(cases) => {
                let cases: Vec<_> = cases
                    .iter()
                    .map(|(when, it)| (self.truth(logic, *when), self.term(logic, *it)))
                    .collect();
                logic.choose(&cases)
            }
            Node::Apply(op, operands, range) => {
                let operands: Vec<_> = operands.iter().map(|it| self.term(logic, *it)).collect();
                logic.rebuild(op, &operands, range)
            }
        };
        self.terms.insert(term, made);
        made
    }

    pub(crate) fn truth(&mut self, logic: &mut Logic, truth: Truth) -> Truth {
        let Some((atom, then, otherwise)) =
            logic.split(truth).filter(|_| logic.truth_filter(truth) & self.filter != 0)
        else {
            return truth;
        };
        if let Some(known) = self.truths.get(&truth) {
            return *known;
        }
        let term = self.term(logic, atom.term());
        let test = if let Atom::IsZero(_) = atom { logic.is_zero(term) } else { logic.is_negative(term) };
        let [then, otherwise] = [then, otherwise].map(|it| self.truth(logic, it));
        let made = logic.either_way(test, then, otherwise);
        self.truths.insert(truth, made);
        made
    }
}

impl Logic<'_> {
    /// Whether a term may hold a variable of this node.
    pub(crate) fn may_mention(&self, term: Term, node: u32) -> bool {
        self.filter(term) >> (node % 64) & 1 == 1
    }

    /// An application, with the rewriting that its operands allow.
    pub(super) fn rebuild(&mut self, op: Op, operands: &[Term], range: Range) -> Term {
        match (&op, operands) {
            (&Op::Store(cell), &[memory, address, value]) => self.store(memory, address, value, cell),
            (&Op::Load(cell), &[memory, address]) => self.load(memory, address, cell),
            (&Op::Readable(size), &[memory, address]) => {
                let holds = self.is_readable(memory, address, size, None);
                self.count(holds)
            }
            (&Op::Writable(size), &[memory, address]) => {
                let holds = self.is_writable(memory, address, size);
                self.count(holds)
            }
            (&Op::Whole(size), &[memory, address]) => {
                let holds = self.is_whole(memory, address, size);
                self.count(holds)
            }
            (&Op::Table(home, cell), &[offset]) => self.look_up(home, offset, cell),
            (Op::Stopped, &[world]) => self.stopped(world),
            (Op::Scan(..), [memory, arguments @ ..]) => self.scan(op.clone(), *memory, arguments, range),
            (&Op::Bits(op @ (BinaryOp::Div | BinaryOp::Rem), width), &[left, right]) => {
                self.divide(op, width, left, right)
            }
            (&Op::Bits(op, width), _) => self.bitwise(op, width, operands),
            (&Op::Shift(op, width), &[value, amount]) => self.shift(op, width, value, amount),
            _ => self.apply(op, operands, range),
        }
    }
}
