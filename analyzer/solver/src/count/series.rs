//! The groups over one list of variables. Paths share most conditions, so each group uses the diagrams of those before.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::diagram::{Diagrams, Layout, Solutions};
use super::{Group, Share, sample};
use crate::work::Meter;
use crate::{Node, Term};

/// The most evaluations of a step that are spent on a group.
const MOST_EVALUATIONS: u64 = 1 << 23;

#[derive(Default)]
pub(super) struct Series {
    hash: u128,
    /// The groups that the diagrams have not seen, since their counts were recalled, and then the latest.
    unseen: Vec<Vec<Term>>,
    diagrams: FxHashMap<Layout, Option<Diagrams>>,
}

impl Series {
    /// Gives a hash of all that its count and the cost depend on: it and the groups before it, but for their names.
    pub(super) fn add(&mut self, group: &Group) -> u128 {
        let mut hasher = Xxh3Default::new();
        (self.hash, &group.dag.roots).hash(&mut hasher);
        for step in &group.dag.steps {
            (std::mem::discriminant(&step.node), step.bits, [0, 1, 2].map(|i| step.operand(i)))
                .hash(&mut hasher);
            let detail = match step.node {
                Node::Constant(value) => value,
                Node::Variable(var) => group.variables.partition_point(|it| it.var < var) as u128,
                Node::Binary(op, ..) => op as u128,
                Node::Extract { low, .. } => low.into(),
                Node::Float(op, ..) => op as u128,
                Node::FloatConvert(how, _) => how as u128,
                _ => 0,
            };
            detail.hash(&mut hasher);
        }
        self.unseen.push(group.conjuncts.to_vec());
        self.hash = hasher.digest128();
        self.hash
    }

    /// Counts the group that was added last.
    pub(super) fn count(&mut self, group: &Group, meter: &Meter) -> Share {
        self.unseen.pop();
        for conjuncts in std::mem::take(&mut self.unseen) {
            self.solve(&Group::new(group.terms, &conjuncts, &Meter::new(u64::MAX, &meter.stop)));
        }
        let group = &Group::new(group.terms, group.conjuncts, meter);
        match self.solve(group) {
            Some(solutions) if solutions.is_whole => solutions.share(),
            _ if meter.is_overdrawn() || meter.stop.is_due() => Share::NONE.at_least_if(true),
            near => {
                group.enumerate(MOST_EVALUATIONS).unwrap_or_else(|| sample::estimate(group, near.as_ref()))
            }
        }
    }

    /// The tightest that any layout gives.
    fn solve(&mut self, group: &Group) -> Option<Solutions> {
        let mut tightest: Option<Solutions> = None;
        for layout in Layout::worth_trying(group) {
            let diagrams = self.diagrams.entry(layout).or_insert_with(|| Diagrams::new(group, layout));
            let solutions = diagrams.as_mut()?.solve(group);
            if solutions.is_whole {
                return Some(solutions);
            }
            tightest =
                tightest.filter(|it| it.share().fraction <= solutions.share().fraction).or(Some(solutions));
        }
        tightest
    }
}
