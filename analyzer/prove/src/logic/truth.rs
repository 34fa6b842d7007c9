//! Truth values, as decision diagrams over comparisons. So the way that conditions are nested or negated leaves no trace.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ANY, Logic, Node, Range, Term, is_within};

/// A choice between more values keeps those that are choices whole.
const MOST_CASES: usize = 40;
/// Past this, every operation gives nonsense, and the proof is given up.
const MOST_NODES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Truth(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Atom {
    IsZero(Term),
    IsNegative(Term),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    /// Later atoms come first, so one more condition costs one node.
    level: u32,
    then: Truth,
    otherwise: Truth,
}

#[derive(Default)]
pub(super) struct Diagram {
    /// Each with its filter.
    tests: Vec<(Test, u64)>,
    interned: FxHashMap<Test, Truth>,
    atoms: Vec<Atom>,
    levels: FxHashMap<Atom, u32>,
    chosen: FxHashMap<[Truth; 3], Truth>,
}

impl Truth {
    pub(crate) const FALSE: Self = Self(0);
    pub(crate) const TRUE: Self = Self(1);

    pub(crate) fn of(value: bool) -> Self {
        Self(value.into())
    }
}

impl Atom {
    pub(crate) fn term(self) -> Term {
        let (Self::IsZero(term) | Self::IsNegative(term)) = self;
        term
    }
}

impl Logic<'_> {
    /// Whether a diagram grew too large, so that nothing made since means anything.
    pub(crate) fn is_overwhelmed(&self) -> bool {
        self.truths.chosen.len() > MOST_NODES
    }

    /// Its first atom, and what it is if that holds and if not. `None` for a constant.
    pub(crate) fn split(&self, truth: Truth) -> Option<(Atom, Truth, Truth)> {
        self.test(truth).map(|it| (self.truths.atoms[it.level as usize], it.then, it.otherwise))
    }

    pub(crate) fn atoms(&self, truths: impl IntoIterator<Item = Truth>) -> Vec<Atom> {
        let (mut pending, mut seen, mut atoms) = (Vec::from_iter(truths), FxHashSet::default(), vec![]);
        while let Some(truth) = pending.pop() {
            if let Some((atom, then, otherwise)) = self.split(truth).filter(|_| seen.insert(truth)) {
                atoms.push(atom);
                pending.extend([then, otherwise]);
            }
        }
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }

    pub(crate) fn either_way(&mut self, test: Truth, then: Truth, otherwise: Truth) -> Truth {
        let all = [test, then, otherwise];
        match all {
            [Truth::TRUE, ..] => return then,
            [Truth::FALSE, ..] => return otherwise,
            [_, Truth::TRUE, Truth::FALSE] => return test,
            _ if then == otherwise || self.is_overwhelmed() => return then,
            _ => {}
        }
        if let Some(known) = self.truths.chosen.get(&all) {
            return *known;
        }
        self.work += 2;
        let level = all.iter().filter_map(|it| self.test(*it)).map(|it| it.level).max().unwrap_or(0);
        let [high, low] = [true, false].map(|holds| {
            let [test, then, otherwise] = all.map(|truth| match self.test(truth) {
                Some(it) if it.level == level => [it.otherwise, it.then][usize::from(holds)],
                _ => truth,
            });
            self.either_way(test, then, otherwise)
        });
        let made = self.make(Test { level, then: high, otherwise: low });
        self.truths.chosen.insert(all, made);
        made
    }

    pub(crate) fn not(&mut self, truth: Truth) -> Truth {
        self.either_way(truth, Truth::FALSE, Truth::TRUE)
    }

    pub(crate) fn and(&mut self, one: Truth, other: Truth) -> Truth {
        if one == other { one } else { self.either_way(one.max(other), one.min(other), Truth::FALSE) }
    }

    pub(crate) fn and_not(&mut self, one: Truth, other: Truth) -> Truth {
        self.either_way(other, Truth::FALSE, one)
    }

    pub(crate) fn or(&mut self, one: Truth, other: Truth) -> Truth {
        if one == other { one } else { self.either_way(one.max(other), Truth::TRUE, one.min(other)) }
    }

    pub(crate) fn implies(&mut self, premise: Truth, conclusion: Truth) -> Truth {
        self.either_way(premise, conclusion, Truth::TRUE)
    }

    pub(crate) fn is_zero(&mut self, term: Term) -> Truth {
        let (low, high) = self.range(term);
        if low > 0 || high < 0 || low == high {
            return Truth::of(low == 0 && high == 0);
        }
        if let Some(truth) = self.by_cases(term, Self::is_zero) {
            return truth;
        }
        let (parts, constant, divisor) = self.reduced(term);
        if constant % divisor != 0 {
            return Truth::FALSE;
        }
        let term = self.sum(&parts, constant / divisor);
        self.atom(Atom::IsZero(term))
    }

    pub(crate) fn is_negative(&mut self, term: Term) -> Truth {
        let (low, high) = self.range(term);
        if low >= 0 || high < 0 {
            return Truth::of(high < 0);
        }
        if low == -1 || high == 0 {
            let edge = self.plus(term, i128::from(low == -1));
            let is_at_edge = self.is_zero(edge);
            return if low == -1 { is_at_edge } else { self.not(is_at_edge) };
        }
        if let Some(truth) = self.by_cases(term, Self::is_negative) {
            return truth;
        }
        let (parts, constant, divisor) = self.reduced(term);
        let constant = if divisor > 0 { constant } else { -constant - 1 };
        let term = self.sum(&parts, constant.div_euclid(divisor.abs()));
        let atom = self.atom(Atom::IsNegative(term));
        if divisor > 0 { atom } else { self.not(atom) }
    }

    pub(crate) fn is_set(&mut self, term: Term) -> Truth {
        let is_zero = self.is_zero(term);
        self.not(is_zero)
    }

    pub(crate) fn equal(&mut self, left: Term, right: Term) -> Truth {
        if left == right {
            return Truth::TRUE;
        }
        let difference = self.subtract(left, right);
        self.is_zero(difference)
    }

    /// `left + gap <= right`.
    pub(crate) fn is_below(&mut self, left: Term, gap: i128, right: Term) -> Truth {
        let difference = self.sum(&[(left, 1), (right, -1)], gap - 1);
        self.is_negative(difference)
    }

    pub(crate) fn is_between(&mut self, term: Term, (low, high): Range) -> Truth {
        if is_within(self.range(term), (low, high)) {
            return Truth::TRUE;
        }
        let [low, high] = [low, high].map(|it| self.number(it));
        let (is_above, is_below) = (self.is_below(low, 0, term), self.is_below(term, 0, high));
        self.and(is_above, is_below)
    }

    /// 1 or 0.
    pub(crate) fn count(&mut self, truth: Truth) -> Term {
        let [zero, one] = [0, 1].map(|it| self.number(it));
        self.select(truth, one, zero)
    }

    pub(crate) fn select(&mut self, test: Truth, then: Term, otherwise: Term) -> Term {
        let opposite = self.not(test);
        self.choose(&[(test, then), (opposite, otherwise)])
    }

    /// The conditions exclude one another, and there is at least one. Where none holds, the value is any of them.
    pub(crate) fn choose(&mut self, cases: &[(Truth, Term)]) -> Term {
        let size = |(_, value): &(Truth, Term)| {
            if let Node::Choice(all) = self.node(*value) { all.len() } else { 1 }
        };
        let is_flattened = cases.iter().map(size).sum::<usize>() <= MOST_CASES.max(cases.len());
        let mut by_value = BTreeMap::new();
        for &(when, value) in cases {
            let inner = match self.node(value) {
                Node::Choice(inner) if is_flattened => inner.to_vec(),
                _ => vec![(Truth::TRUE, value)],
            };
            for (also, value) in inner {
                let both = self.and(when, also);
                if both != Truth::FALSE {
                    let known = by_value.entry(value).or_insert(Truth::FALSE);
                    *known = self.or(*known, both);
                }
            }
        }
        let Some((last, _)) = by_value.pop_last() else { return cases[0].1 };
        if by_value.is_empty() {
            return last;
        }
        let others = by_value.values().fold(Truth::FALSE, |any, when| self.or(any, *when));
        by_value.insert(last, self.not(others));
        let ranges = by_value.keys().map(|it| self.range(*it));
        let range = ranges.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1))).unwrap_or(ANY);
        self.intern(Node::Choice(by_value.into_iter().map(|(value, when)| (when, value)).collect()), range)
    }

    /// The same as [`Self::choose`], but values that differ by constants become a sum. Over many rounds, that stays small.
    pub(crate) fn choose_step(&mut self, cases: &[(Truth, Term)]) -> Term {
        let steps: Vec<_> =
            cases.iter().map(|(when, value)| (*when, self.subtract(*value, cases[0].1))).collect();
        if steps.iter().any(|(_, step)| self.constant(*step).is_none()) {
            return self.choose(cases);
        }
        let step = self.choose(&steps);
        self.add(cases[0].1, step)
    }

    /// Those of a choice between constants.
    pub(crate) fn constant_cases(&self, term: Term) -> Option<Vec<(Truth, i128)>> {
        let Node::Choice(cases) = self.node(term) else { return None };
        cases.iter().map(|(when, value)| Some((*when, self.constant(*value)?))).collect()
    }

    /// A term with the same value wherever the guard holds.
    pub(crate) fn restrict(&mut self, term: Term, guard: Truth) -> Term {
        if matches!(self.node(term), Node::Choice(_)) { self.choose(&[(guard, term)]) } else { term }
    }

    /// The same, but a choice that loses no value is left as the term that other code knows.
    pub(crate) fn narrow(&mut self, term: Term, guard: Truth) -> Term {
        let Node::Choice(cases) = self.node(term).clone() else { return term };
        let is_flag = self.constant_cases(term).is_some();
        let loses = is_flag || cases.iter().any(|(when, _)| self.and(*when, guard) == Truth::FALSE);
        if loses { self.restrict(term, guard) } else { term }
    }

    pub(super) fn truth_filter(&self, truth: Truth) -> u64 {
        truth.0.checked_sub(2).map_or(0, |at| self.truths.tests[at as usize].1)
    }

    /// A test of a flag, or of a result that may be a constant, is a test of how it was set.
    fn by_cases(&mut self, term: Term, test: fn(&mut Self, Term) -> Truth) -> Option<Truth> {
        let (parts, constant) = self.as_sum(term);
        let &[(only, factor)] = &parts[..] else { return None };
        let Node::Choice(cases) = self.node(only).clone() else { return None };
        let variable = cases.iter().filter(|(_, value)| self.constant(*value).is_none()).count();
        let is_choice = |it: &(Term, i128)| matches!(self.node(it.0), Node::Choice(_));
        let is_nested = cases.iter().any(|(_, value)| self.as_sum(*value).0.iter().any(is_choice));
        (variable < cases.len() && variable <= 4 && !is_nested).then(|| {
            cases.iter().fold(Truth::FALSE, |any, (when, value)| {
                let value = self.sum(&[(*value, factor)], constant);
                let holds = test(self, value);
                let both = self.and(*when, holds);
                self.or(any, both)
            })
        })
    }

    /// The parts of a sum over their common divisor, which has the first one's sign; its constant; and that divisor.
    fn reduced(&self, term: Term) -> (Vec<(Term, i128)>, i128, i128) {
        let (mut parts, constant) = self.as_sum(term);
        let divisor =
            parts.iter().fold(0, |all, (_, factor)| num_integer::gcd(all, *factor)) * parts[0].1.signum();
        parts.iter_mut().for_each(|(_, factor)| *factor /= divisor);
        (parts, constant, divisor)
    }

    fn test(&self, truth: Truth) -> Option<Test> {
        Some(self.truths.tests[truth.0.checked_sub(2)? as usize].0)
    }

    pub(super) fn atom(&mut self, atom: Atom) -> Truth {
        let Diagram { atoms, levels, .. } = &mut self.truths;
        let level = *levels.entry(atom).or_insert_with(|| {
            atoms.push(atom);
            atoms.len() as u32 - 1
        });
        self.make(Test { level, then: Truth::TRUE, otherwise: Truth::FALSE })
    }

    fn make(&mut self, test: Test) -> Truth {
        if test.then == test.otherwise {
            return test.then;
        }
        let own = self.filter(self.truths.atoms[test.level as usize].term());
        let filter = own | self.truth_filter(test.then) | self.truth_filter(test.otherwise);
        let Diagram { tests, interned, .. } = &mut self.truths;
        *interned.entry(test).or_insert_with(|| {
            tests.push((test, filter));
            Truth(tests.len() as u32 + 1)
        })
    }
}
