//! Tries every assignment, when the variables have few values left.

use super::{Query, intervals};
use crate::BinaryOp::{SDiv, SRem, UDiv, URem};
use crate::domain::Domain;
use crate::{Answer, Node, mask};

/// How many steps may be evaluated, which takes a few milliseconds.
const MAX_WORK: u128 = 600_000;
/// The circuit of a division is so large that no later layer is likely to do better.
const MAX_WORK_WITH_DIVISION: u128 = 6_000_000;

pub(super) fn decide(query: &mut Query) -> Answer {
    if !intervals::narrow(query) {
        return Answer::Unsat;
    }
    let dag = query.dag();
    let mut wheels: Vec<Wheel> =
        query.variables().map(|(place, _)| Wheel::new(place, query.domains[place])).collect();
    let is_computed = |&place: &usize| dag.steps[place].operands().next().is_some();
    let computed: Vec<usize> = (0..dag.steps.len()).filter(is_computed).collect();
    let count =
        wheels.iter().fold(1, |count: u128, wheel| count.saturating_mul(wheel.last.saturating_add(1)));
    // Most assignments fail early, so a search is worth starting even if it might not finish.
    if count > MAX_WORK / 4 {
        return Answer::Unknown;
    }
    let mut is_root = vec![false; dag.steps.len()];
    dag.roots.iter().for_each(|&root| is_root[root] = true);
    let mut values = query.values(query.model);
    let divides =
        dag.steps.iter().any(|step| matches!(step.node, Node::Binary(UDiv | SDiv | URem | SRem, ..)));
    let (mut work, most) = (0, if divides { MAX_WORK_WITH_DIVISION } else { MAX_WORK });
    while work < most && !query.meter.is_overdrawn() {
        let before = work;
        wheels.iter().for_each(|wheel| values[wheel.place] = wheel.value());
        let holds = computed.iter().all(|&place| {
            work += 1;
            values[place] = dag.steps[place].apply(query.terms, &values);
            !is_root[place] || values[place] == 1
        });
        query.meter.charge(1 + (work - before) as u64 / 8);
        if holds {
            return query.verify(query.variables().map(|(place, var)| (var, values[place])));
        }
        if !wheels.iter_mut().any(Wheel::advance) {
            return Answer::Unsat;
        }
    }
    Answer::Unknown
}

/// Counts through a range, or through the bits that are not known, whichever is shorter.
struct Wheel {
    place: usize,
    domain: Domain,
    /// The first value, if it counts through a range.
    start: Option<u128>,
    position: u128,
    last: u128,
}

impl Wheel {
    fn new(place: usize, domain: Domain) -> Self {
        let (unsigned, signed) = (domain.unsigned, domain.signed);
        let ways = [
            (unsigned.1 - unsigned.0, Some(unsigned.0)),
            (signed.1.abs_diff(signed.0), Some(signed.0 as u128)),
            (mask(domain.bits - (domain.zeros | domain.ones).count_ones()), None),
        ];
        let (last, start) = ways[0].min(ways[1]).min(ways[2]);
        Self { place, domain, start, position: 0, last }
    }

    fn value(&self) -> u128 {
        if let Some(start) = self.start {
            return start.wrapping_add(self.position) & mask(self.domain.bits);
        }
        let mut free = mask(self.domain.bits) & !(self.domain.zeros | self.domain.ones);
        let (mut value, mut digits) = (self.domain.ones, self.position);
        while digits != 0 {
            value |= (digits & 1) << free.trailing_zeros();
            (digits, free) = (digits >> 1, free & (free - 1));
        }
        value
    }

    /// False when it comes round to the start.
    fn advance(&mut self) -> bool {
        self.position = if self.position == self.last { 0 } else { self.position + 1 };
        self.position != 0
    }
}
