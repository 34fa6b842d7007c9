//! Decides which goals follow from some facts: as whole numbers, and where that fails, bit by bit.

mod bits;
mod integers;

use std::sync::Arc;

use pathlens_search::Stop;
use pathlens_solver::Cache;
use rustc_hash::{FxHashMap, FxHashSet};

use self::bits::Bits;
use self::integers::Integers;
use crate::logic::{Logic, Met, Node, Op, Sort, Term, Truth};

/// With more facts than this, a goal is first tried on those that are nearest to it.
const FEW_FACTS: usize = 60;
/// With this many operations on bits, whole numbers are the wrong way to start.
const MANY_BITS: usize = 8;
/// The lengths that a failed proof may suggest.
const LEADS: std::ops::RangeInclusive<i128> = 17..=70_000;

pub(crate) struct Goal {
    pub(crate) holds: Truth,
    /// Whether the proof is likely to be lost without it, so that it is worth every means.
    pub(crate) is_vital: bool,
}

pub(crate) struct Decider {
    integers: Integers,
    bits: Bits,
    known: FxHashMap<Vec<Truth>, FxHashMap<Truth, bool>>,
    /// What the variables of loops held where a vital goal failed.
    pub(crate) leads: Vec<u64>,
}

impl Decider {
    pub(crate) fn new(stop: &Stop, cache: &Arc<Cache>) -> Self {
        Self {
            integers: Integers::new(stop),
            bits: Bits::new(stop, cache),
            known: FxHashMap::default(),
            leads: vec![],
        }
    }

    /// Which goals are proved before the logic's work reaches `limit`.
    pub(crate) fn prove(
        &mut self,
        logic: &mut Logic,
        facts: &[Truth],
        goals: &[Goal],
        limit: u64,
    ) -> Vec<bool> {
        let mut known = self.known.remove(facts).unwrap_or_default();
        known.extend(facts.iter().chain([&Truth::TRUE]).map(|it| (*it, true)));
        let mut open: Vec<_> = goals.iter().filter(|it| !known.contains_key(&it.holds)).collect();
        let vital: Vec<_> =
            open.iter().filter(|it| it.is_vital).map(|it| (it.holds, bit_count(logic, it.holds))).collect();
        let by_bits = |decider: &mut Self, logic: &mut Logic, known: &mut FxHashMap<_, _>, are_many: bool| {
            for (goal, _) in vital.iter().filter(|(_, count)| *count > 0 && are_many == (*count >= MANY_BITS))
            {
                if known.get(goal) != Some(&true) && logic.work < limit {
                    let near = nearest(logic, facts, &[*goal]);
                    known.insert(*goal, decider.bits.prove(logic, &near, *goal, limit));
                }
            }
        };
        by_bits(self, logic, &mut known, true);
        for is_whole in [false, true].into_iter().filter(|is_whole| *is_whole || facts.len() > FEW_FACTS) {
            open.retain(|it| known.get(&it.holds) != Some(&true));
            if open.is_empty() || logic.work >= limit {
                break;
            }
            let asked: Vec<_> = open.iter().map(|it| it.holds).collect();
            let given = if is_whole { facts.to_vec() } else { nearest(logic, facts, &asked) };
            let shown = if open.iter().all(|it| it.is_vital) { counters(logic, &asked) } else { vec![] };
            let (holds, values) = self.integers.prove(logic, &given, &asked, &shown, limit);
            known.extend(asked.into_iter().zip(holds));
            self.leads.extend(values.into_iter().filter(|it| LEADS.contains(it)).map(|it| it as u64));
        }
        by_bits(self, logic, &mut known, false);
        let holds = goals.iter().map(|it| known.get(&it.holds) == Some(&true)).collect();
        self.known.insert(facts.to_vec(), known);
        holds
    }
}

fn cone(logic: &mut Logic, truths: &[Truth]) -> Vec<Term> {
    let (terms, atoms) = logic.meet(&mut Met::default(), vec![], truths.to_vec());
    logic.work += (terms.len() + atoms.len()) as u64;
    terms
}

/// How many operations a goal has that whole numbers know little of.
fn bit_count(logic: &mut Logic, goal: Truth) -> usize {
    cone(logic, &[goal])
        .into_iter()
        .filter(|it| {
            matches!(logic.node(*it), Node::Apply(Op::Bits(..) | Op::Shift(..), ..) | Node::Floor(..))
        })
        .count()
}

fn counters(logic: &mut Logic, goals: &[Truth]) -> Vec<Term> {
    let mut all = cone(logic, goals);
    all.retain(|it| matches!(logic.application(*it), Some((Op::Variable { sort: Sort::Number, .. }, _))));
    all
}

/// The facts that speak of nothing but what the goals do.
fn nearest(logic: &mut Logic, facts: &[Truth], goals: &[Truth]) -> Vec<Truth> {
    let wanted = FxHashSet::from_iter(cone(logic, goals));
    let is_near = |fact: &Truth| {
        let is_foreign = |logic: &Logic, term: Term| {
            !wanted.contains(&term)
                && logic.application(term).is_some_and(|(op, _)| !matches!(op, Op::Bits(..) | Op::Shift(..)))
        };
        // Most facts show that they are far at their top.
        let top = logic.split(*fact).map(|(atom, ..)| logic.as_sum(atom.term()).0).unwrap_or_default();
        !top.iter().any(|(it, _)| is_foreign(logic, *it))
            && !cone(logic, &[*fact]).into_iter().any(|it| is_foreign(logic, it))
    };
    facts.iter().copied().filter(is_near).collect()
}
