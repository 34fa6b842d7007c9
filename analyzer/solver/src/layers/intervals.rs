//! Narrows the domain of every term in a query, from the conjuncts down and from the variables up.

use super::{Layer, Query};
use crate::Answer;
use crate::domain::Domain;
use crate::term::Dag;
use crate::work::Meter;

/// A cycle such as `a < b && b < a` gains only one value a round, so the rounds are few.
const MAX_ROUNDS: u32 = 4;

pub(super) struct Intervals;

impl Layer for Intervals {
    fn decide(&mut self, query: &mut Query) -> Answer {
        if narrow(query) { Answer::Unknown } else { Answer::Unsat }
    }
}

/// Fills in the query's domains if they are missing. False if one of them is empty.
pub(super) fn narrow(query: &mut Query) -> bool {
    if query.domains.is_empty() {
        let recorded =
            query.dag().steps.iter().map(|step| *query.constraints.recorded(query.terms, step.term));
        query.domains = propagate(query, recorded.collect()).unwrap_or_default();
    }
    !query.domains.is_empty()
}

/// Narrows a domain for each step, given that the roots hold. `None` if they cannot.
pub(super) fn propagate(query: &Query, domains: Vec<Domain>) -> Option<Vec<Domain>> {
    let (dag, meter) = (query.dag(), query.meter);
    meter.charge_tenths(domains.len(), 3);
    let mut state = State { changed: vec![1; domains.len()], domains, round: 1, meter };
    for &root in &dag.roots {
        state.domains[root] = state.domains[root].meet(&Domain::constant(1, 1))?;
    }
    while state.round <= MAX_ROUNDS && state.changed.contains(&state.round) {
        state.sweep_down(dag)?;
        state.round += 1;
        state.sweep_up(dag)?;
    }
    Some(state.domains)
}

struct State<'a> {
    meter: &'a Meter,
    domains: Vec<Domain>,
    /// The round in which each domain last changed.
    changed: Vec<u32>,
    round: u32,
}

impl State<'_> {
    fn sweep_down(&mut self, dag: &Dag) -> Option<()> {
        for (place, step) in dag.steps.iter().enumerate().rev() {
            if step.operands().chain([place]).all(|i| self.changed[i] < self.round) {
                continue;
            }
            let operands = [0, 1, 2].map(|i| self.domains[step.operand(i)]);
            for (i, operand) in step.operands().enumerate() {
                let narrowed = self.domains[place].narrow_operand(step.node, i, &operands)?;
                self.restrict(operand, &narrowed, self.round + 1)?;
            }
        }
        Some(())
    }

    fn sweep_up(&mut self, dag: &Dag) -> Option<()> {
        for (place, step) in dag.steps.iter().enumerate() {
            if step.operands().any(|i| self.round == 2 || self.changed[i] >= self.round) {
                let derived = Domain::of_node(step.node, step.bits, |i| self.domains.get(step.operand(i)));
                self.restrict(place, &derived, self.round)?;
            }
        }
        Some(())
    }

    fn restrict(&mut self, place: usize, to: &Domain, round: u32) -> Option<()> {
        self.meter.charge(1);
        let met = self.domains[place].meet(to)?;
        if met != self.domains[place] {
            (self.domains[place], self.changed[place]) = (met, round);
        }
        Some(())
    }
}
