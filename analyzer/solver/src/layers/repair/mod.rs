//! Local search. A move takes a false conjunct and inverts it, one operator at a time, down to a variable.

mod invert;
mod invert_float;

use super::{Layer, Query};
use crate::domain::Domain;
use crate::term::Step;
use crate::{Answer, Node, Terms, mask};

const BRIEF_MOVES: usize = 3;
const THOROUGH_MOVES: usize = 300;

/// How many steps a thorough search may evaluate.
const THOROUGH_WORK: usize = 30_000;

/// What would follow is Z3's theory of floating point, which is slow enough to be worth a longer search.
const FLOAT_EFFORT: usize = 20;

/// After this many moves, the search starts again from the given model.
const MOVES_PER_START: usize = 40;

pub(super) enum Repair {
    Brief,
    Thorough,
}

impl Layer for Repair {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let dag = query.dag();
        let moves = match self {
            Self::Brief => BRIEF_MOVES,
            Self::Thorough => {
                let effort = if query.has_floats() { FLOAT_EFFORT } else { 1 };
                (THOROUGH_WORK / dag.steps.len()).clamp(BRIEF_MOVES, THOROUGH_MOVES) * effort
            }
        };
        let move_cost = 4 + dag.steps.len() as u64 / 10;
        if query.is_refuted {
            query.meter.charge(move_cost * (moves as u64 + 1));
            return Answer::Unknown;
        }
        let start = query.values(query.model);
        let mut search = Search {
            query,
            terms: query.terms,
            steps: &dag.steps,
            values: start.clone(),
            seed: 1,
            is_bold: false,
        };
        for count in 0..=moves {
            query.meter.charge(move_cost);
            let failing = dag.roots.iter().filter(|&&root| search.values[root] == 0).count();
            if failing == 0 {
                return query.verify(query.variables().map(|(place, var)| (var, search.values[place])));
            }
            if count == moves || (count % MOVES_PER_START == MOVES_PER_START - 1 && query.meter.stop.is_due())
            {
                break;
            }
            search.is_bold = count >= BRIEF_MOVES;
            let chosen = search.below(failing as u128) as usize;
            if count % MOVES_PER_START == MOVES_PER_START - 1 {
                search.values.clone_from(&start);
            } else if let Some(&root) = dag.roots.iter().filter(|&&root| search.values[root] == 0).nth(chosen)
            {
                search.make_move(root);
            }
        }
        Answer::Unknown
    }
}

struct Search<'a> {
    query: &'a Query<'a>,
    terms: &'a Terms,
    steps: &'a [Step],
    values: Vec<u128>,
    /// Every query starts from the same one, so results repeat.
    seed: u64,
    /// Whether to choose at random, where at first the nearest value is taken.
    is_bold: bool,
}

impl Search<'_> {
    fn make_move(&mut self, root: usize) {
        let (mut place, mut target) = (root, 1);
        while !matches!(self.steps[place].node, Node::Variable(_)) {
            let Some(next) = self.descend(place, target) else { return };
            (place, target) = next;
        }
        self.values[place] = target;
        for later in place + 1..self.steps.len() {
            if self.steps[later].operands().next().is_some() {
                self.values[later] = self.steps[later].apply(self.terms, &self.values);
            }
        }
    }

    /// An operand, and a new value for it that gives the step the value `target`, or at least may help.
    fn descend(&mut self, place: usize, target: u128) -> Option<(usize, u128)> {
        let step = self.steps[place];
        let (arity, mut fallback) = (step.operands().count(), None);
        let first = self.below(arity.max(1) as u128) as usize;
        for i in (first..arity).chain(0..first) {
            let operand = step.operand(i);
            let domain = self.domain(operand);
            if domain.as_constant() == Some(self.values[operand]) {
                continue;
            }
            let inverse = self.invert(&step, i, target).map(|value| value & mask(domain.bits));
            match inverse.filter(|&value| value != self.values[operand]) {
                Some(value) if domain.contains(value) => return Some((operand, value)),
                _ if fallback.is_none() || self.below(2) == 0 => fallback = Some(operand),
                _ => {}
            }
        }
        let operand = fallback?;
        let is_float = match step.node {
            Node::FloatConvert(how, _) => how.reads_float(),
            node => matches!(node, Node::Float(..)),
        };
        Some((
            operand,
            if is_float { self.any_float(self.steps[operand].bits) } else { self.any_value(operand) },
        ))
    }

    fn domain(&self, place: usize) -> Domain {
        let recorded = || self.query.constraints.recorded(self.terms, self.steps[place].term);
        *self.query.domains.get(place).unwrap_or_else(recorded)
    }

    /// A value that the step's domain is likely to allow: small, near the present one, or at an end.
    fn any_value(&mut self, place: usize) -> u128 {
        let domain = self.domain(place);
        let ((least, most), distance) = (domain.signed, self.distance(domain.bits));
        let base = match self.below(6) {
            0 => least,
            1 => most,
            2 | 3 => 0,
            _ => crate::to_signed(domain.bits, self.values[place]),
        }
        .clamp(least, most);
        let (up, down) = (most.abs_diff(base), base.abs_diff(least));
        let value = if down == 0 || (up > 0 && self.below(3) > 0) {
            (base as u128).wrapping_add(distance.min(up))
        } else {
            (base as u128).wrapping_sub(distance.min(down))
        };
        (value | domain.ones) & !domain.zeros & mask(domain.bits)
    }

    /// A random number of at most `bits` bits, more often small than large.
    fn distance(&mut self, bits: u32) -> u128 {
        let most = if self.below(2) == 0 { bits.min(4) } else { bits };
        let size = self.below(u128::from(most) + 1) as u32;
        (self.below(1 << 64) << 64 | self.below(1 << 64)) & mask(size)
    }

    /// A random number under `limit`, by SplitMix64.
    fn below(&mut self, limit: u128) -> u128 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.seed ^ (self.seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (u128::from(mixed ^ (mixed >> 31)) * limit) >> 64
    }
}
