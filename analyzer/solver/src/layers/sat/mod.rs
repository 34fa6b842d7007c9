//! A SAT solver, on a circuit of the query.

mod gates;
mod words;

use batsat::{Lit, SolverInterface, lbool};

use super::Query;
use crate::Answer;
use gates::Circuit;
pub(crate) use words::Gates;

/// A query with more gates is left to Z3, which rewrites whole words first.
const MAX_GATES: u32 = 120_000;
const GATE_COST: u64 = 10;

/// A conflict costs about as much as the circuit is large, so the budget is this over the number of gates.
const CONFLICT_WORK: u32 = 10_000_000;
const MAX_CONFLICTS: u32 = 4_000;

pub(super) fn decide(query: &mut Query) -> Answer {
    let (mut circuit, meter) = (Circuit::default(), query.meter);
    let Some(words) = blast(&mut circuit, query) else { return Answer::Unknown };
    let assumed: Vec<Lit> = query.dag().roots.iter().map(|&root| words[root][0]).collect();
    let conflict_cost = 40 + u64::from(circuit.size()) / 16;
    let conflicts = u64::from((CONFLICT_WORK / circuit.size()).min(MAX_CONFLICTS));
    let (outcome, met) =
        circuit.solve(&assumed, conflicts.min(meter.left() / conflict_cost + 1), &meter.stop);
    meter.charge(met * conflict_cost);
    let solver = circuit.solver();
    if outcome == lbool::TRUE {
        let is_set = |bit: Lit| u128::from(solver.value_lit(bit) == lbool::TRUE);
        let value = |place: usize| words[place].iter().rfold(0, |value, &bit| value << 1 | is_set(bit));
        query.verify(query.variables().map(|(place, var)| (var, value(place))))
    } else if outcome == lbool::FALSE {
        let is_blamed = |lit: Lit| solver.unsat_core().iter().any(|blamed| blamed.var() == lit.var());
        let blamed = query.conjuncts().iter().zip(assumed).filter(|&(_, lit)| is_blamed(lit));
        query.core = Some(blamed.map(|(&t, _)| t).collect());
        Answer::Unsat
    } else {
        Answer::Unknown
    }
}

/// The bits of each step, lowest first.
fn blast(circuit: &mut Circuit, query: &Query) -> Option<Vec<Vec<Lit>>> {
    let mut words: Vec<Vec<Lit>> = Vec::new();
    for step in &query.dag().steps {
        let before = circuit.size();
        if before > MAX_GATES || query.meter.is_overdrawn() || query.meter.stop.is_due() {
            return None;
        }
        let operands: Vec<&[Lit]> = step.operands().map(|place| &words[place][..]).collect();
        let mut word = circuit.word(step.node, step.bits as usize, &operands);
        let domain = query.terms.domain(step.term);
        for (i, bit) in
            word.iter_mut().enumerate().filter(|(i, _)| (domain.zeros | domain.ones) >> i & 1 == 1)
        {
            *bit = circuit.constant(domain.ones >> i & 1 == 1);
        }
        query.meter.charge(GATE_COST * u64::from(circuit.size() - before) + u64::from(step.bits) / 4);
        words.push(word);
    }
    Some(words)
}
