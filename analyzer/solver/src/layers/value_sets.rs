//! Conditions on a single byte, as sets. Parsers ask little else.

use rustc_hash::FxHashMap;

use super::{Layer, Query};
use crate::term::Dag;
use crate::{Answer, Node, Term, Var, mask};

/// A larger condition is not worth 256 evaluations.
const MAX_STEPS: usize = 2_000;

/// How many values are tried against conditions that involve other variables too.
const MAX_TRIES: usize = 4;

#[derive(Default)]
pub(super) struct ValueSets {
    /// The values for which each condition holds, one bit each.
    sets: FxHashMap<Term, Option<[u128; 2]>>,
}

impl Layer for ValueSets {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let terms = query.terms;
        let &[var] = terms.variables(query.goal) else { return Answer::Unknown };
        if terms.info(var).bits > 8 {
            return Answer::Unknown;
        }
        query.meter.charge(2 + query.conjuncts().len() as u64 / 4);
        let (mut allowed, mut is_exact) = ([u128::MAX; 2], true);
        for &conjunct in query.conjuncts() {
            match self.set(query, conjunct, var) {
                Some(set) => allowed = [allowed[0] & set[0], allowed[1] & set[1]],
                None => is_exact = false,
            }
        }
        let mut values = (0..=mask(terms.info(var).bits))
            .filter(|value| allowed[(value / 128) as usize] >> (value % 128) & 1 == 1);
        match values.next() {
            None => Answer::Unsat,
            Some(value) if is_exact => {
                let mut model = query.model.clone();
                model.set(var, value);
                Answer::Sat(model)
            }
            Some(value) => [value]
                .into_iter()
                .chain(values.rev())
                .take(MAX_TRIES)
                .map(|value| query.verify([(var, value)]))
                .find(|answer| matches!(answer, Answer::Sat(_)))
                .unwrap_or(Answer::Unknown),
        }
    }
}

impl ValueSets {
    fn set(&mut self, query: &Query, conjunct: Term, var: Var) -> Option<[u128; 2]> {
        let terms = query.terms;
        if terms.variables(conjunct) != [var] {
            return None;
        }
        let (atom, holds) = terms.literal(conjunct);
        let set = (*self.sets.entry(atom).or_insert_with(|| tabulate(query, atom, terms.info(var).bits)))?;
        Some(if holds { set } else { set.map(|half| !half) })
    }
}

fn tabulate(query: &Query, atom: Term, bits: u32) -> Option<[u128; 2]> {
    let terms = query.terms;
    let dag = Some(Dag::new(terms, &[atom])).filter(|dag| dag.steps.len() <= MAX_STEPS)?;
    query.meter.charge_tenths(dag.steps.len() << bits, 1);
    let (mut set, mut values) = ([0; 2], vec![0; dag.steps.len()]);
    for value in 0..=mask(bits) {
        for (place, step) in dag.steps.iter().enumerate() {
            values[place] =
                if let Node::Variable(_) = step.node { value } else { step.apply(terms, &values) };
        }
        set[(value / 128) as usize] |= values[dag.roots[0]] << (value % 128);
    }
    Some(set)
}
