//! Orders, equalities and sums, solved as arithmetic on unbounded integers.
//!
//! Whatever is not linear, or might wrap, stands as an unknown of its own. That only adds solutions:
//! "none" is then certain, and a solution counts once it is verified.

mod beyond;
mod system;
mod translate;

use super::{Layer, Query, intervals};
use crate::{Answer, Node};
use system::Outcome;
use translate::{Meaning, Translator};

/// How many inequalities one query may derive or copy.
const MAX_WORK: i64 = 3_000;

pub(super) struct Linear;

impl Layer for Linear {
    fn decide(&mut self, query: &mut Query) -> Answer {
        if !intervals::narrow(query) {
            return Answer::Unsat;
        }
        let problem = Translator::translate(query);
        let mut work = MAX_WORK;
        let outcome = problem.system.solve(&problem.choices, &problem.hints, &mut work);
        query.meter.charge_tenths(query.dag().steps.len(), 15);
        query.meter.charge_tenths((MAX_WORK - work) as usize, 10);
        match outcome {
            Outcome::Impossible => Answer::Unsat,
            Outcome::GaveUp => Answer::Unknown,
            Outcome::Solved(values) => {
                let change = |(&meaning, value): (&Meaning, i128)| {
                    let (place, value) = match meaning {
                        Meaning::Quotient { place, divisor: 1, .. } => (place, value as u128),
                        Meaning::Rank(place) => {
                            (place, beyond::from_rank(query.dag().steps[place].bits, value))
                        }
                        _ => return None,
                    };
                    if let Node::Variable(var) = query.dag().steps[place].node {
                        Some((var, value))
                    } else {
                        None
                    }
                };
                query.verify(problem.meanings.iter().zip(values).filter_map(change))
            }
        }
    }
}
