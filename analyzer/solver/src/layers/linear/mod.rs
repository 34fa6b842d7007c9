//! Orders, equalities and sums, solved as arithmetic on unbounded integers.
//!
//! Whatever is not linear, or might wrap, stands as an unknown of its own. That only adds solutions:
//! "none" is then certain, and a solution counts once it is verified.

mod system;
mod translate;

use super::{Layer, Query, intervals};
use crate::{Answer, Node};
use system::Outcome;
use translate::Translator;

pub(super) struct Linear;

impl Layer for Linear {
    fn decide(&mut self, query: &mut Query) -> Answer {
        if !intervals::narrow(query) {
            return Answer::Unsat;
        }
        let problem = Translator::translate(query);
        match problem.system.solve(&problem.choices, &problem.hints) {
            Outcome::Impossible => Answer::Unsat,
            Outcome::GaveUp => Answer::Unknown,
            Outcome::Solved(values) => {
                let variable = |place: Option<usize>| match query.dag().steps[place?].node {
                    Node::Variable(var) => Some(var),
                    _ => None,
                };
                let pairs = problem.steps.iter().zip(values);
                query.verify(pairs.filter_map(|(&place, value)| Some((variable(place)?, value as u128))))
            }
        }
    }
}
