//! Sets of conditions that cannot hold together. Sibling paths run into the same ones again and again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Layer, Query};
use crate::{Answer, Term};

/// How many cores are kept for one goal.
const MAX_CORES: usize = 64;

#[derive(Default)]
pub(super) struct Cores {
    by_goal: FxHashMap<Term, Vec<Vec<Term>>>,
}

impl Layer for Cores {
    fn decide(&mut self, query: &mut Query) -> Answer {
        query.meter.charge(2);
        let Some(cores) = self.by_goal.get(&query.goal) else { return Answer::Unknown };
        query.meter.charge_tenths(query.conjuncts().len() + cores.len(), 3);
        let present: FxHashSet<_> = query.conjuncts().iter().collect();
        query.core = cores.iter().find(|core| core.iter().all(|t| present.contains(t))).cloned();
        if query.core.is_some() { Answer::Unsat } else { Answer::Unknown }
    }

    fn learn(&mut self, query: &Query, answer: &Answer) {
        if let Answer::Unsat = answer {
            let cores = self.by_goal.entry(query.goal).or_default();
            cores.truncate(MAX_CORES - 1);
            cores.insert(0, query.core.as_deref().unwrap_or(query.conjuncts()).to_vec());
        }
    }
}
