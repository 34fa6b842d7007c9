//! An incremental SAT solver. Each term is turned into gates once, and a query only assumes literals,
//! so paths can come in any order.

mod gates;
mod words;

use batsat::{Lit, SolverInterface, lbool};
use rustc_hash::FxHashMap;

use super::{Layer, Query};
use crate::{Answer, Term};
use gates::Circuit;
pub(crate) use words::Gates;

/// A query with more gates is left to Z3, which rewrites whole words first.
const MAX_GATES: u32 = 120_000;

/// Every answer assigns every gate, so the circuit starts over once this many are of no use to a query.
const MAX_IDLE_GATES: u32 = 3_000;

/// A conflict costs about as much as the circuit is large, so the budget is this over the number of gates.
const CONFLICT_WORK: u32 = 10_000_000;
const MAX_CONFLICTS: u32 = 4_000;

#[derive(Default)]
pub(super) struct Sat {
    /// Made on first use.
    blasted: Option<Blasted>,
}

#[derive(Default)]
struct Blasted {
    circuit: Circuit,
    /// The bits of each term, lowest first, and how many gates they took.
    words: FxHashMap<Term, (Vec<Lit>, u32)>,
}

impl Layer for Sat {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let mut blasted = self.blasted.take().filter(|blasted| blasted.is_lean(query)).unwrap_or_default();
        let answer = blasted.blast(query).map_or(Answer::Unknown, |()| blasted.solve(query));
        if !matches!(answer, Answer::Unknown) {
            self.blasted = Some(blasted);
        }
        answer
    }
}

impl Blasted {
    fn is_lean(&self, query: &Query) -> bool {
        let used: u32 = query.dag().steps.iter().filter_map(|step| Some(self.words.get(&step.term)?.1)).sum();
        self.circuit.size() - used <= MAX_IDLE_GATES + 2 * used
    }

    fn blast(&mut self, query: &Query) -> Option<()> {
        for step in &query.dag().steps {
            if self.words.contains_key(&step.term) {
                continue;
            }
            let before = self.circuit.size();
            if before > MAX_GATES || (before > MAX_IDLE_GATES && query.stop.is_due()) {
                return None;
            }
            let operands: Vec<&[Lit]> = step.node.operands().map(|t| &self.words[&t].0[..]).collect();
            let mut word = self.circuit.word(step.node, step.bits as usize, &operands);
            let domain = query.terms.domain(step.term);
            for (i, bit) in
                word.iter_mut().enumerate().filter(|(i, _)| (domain.zeros | domain.ones) >> i & 1 == 1)
            {
                *bit = self.circuit.constant(domain.ones >> i & 1 == 1);
            }
            self.words.insert(step.term, (word, self.circuit.size() - before));
        }
        Some(())
    }

    fn solve(&mut self, query: &mut Query) -> Answer {
        let assumed: Vec<Lit> = query.conjuncts().iter().map(|t| self.words[t].0[0]).collect();
        let conflicts = (CONFLICT_WORK / self.circuit.size()).min(MAX_CONFLICTS);
        let outcome = self.circuit.solve(&assumed, conflicts, query.stop);
        let solver = self.circuit.solver();
        if outcome == lbool::TRUE {
            let value = |word: &[Lit]| {
                word.iter()
                    .rev()
                    .fold(0, |value, &bit| value << 1 | u128::from(solver.value_lit(bit) == lbool::TRUE))
            };
            query.verify(
                query.variables().map(|(_, var)| (var, value(&self.words[&query.terms.term_of(var)].0))),
            )
        } else if outcome == lbool::FALSE {
            let is_blamed = |lit: Lit| solver.unsat_core().iter().any(|blamed| blamed.var() == lit.var());
            let blamed = query.conjuncts().iter().zip(assumed).filter(|&(_, lit)| is_blamed(lit));
            query.core = Some(blamed.map(|(&t, _)| t).collect());
            Answer::Unsat
        } else {
            Answer::Unknown
        }
    }
}
