//! Model counting: the share of all values of the variables for which some conditions hold.
//!
//! The conditions are sliced into independent groups, whose shares multiply. A group is counted by trying
//! every value or with a decision diagram, and is sampled if neither fits its budget of work.

mod diagram;
mod group;
mod sample;
mod share;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use rustc_hash::FxHashMap;

use self::diagram::{Diagrams, Layout, Solutions};
use self::group::Group;
pub use self::share::Share;
use crate::layers::{Groups, Stop};
use crate::{Cache, Constraints, Key, Model, Term, Terms, Var};

/// Evaluations of a step that cost less than a diagram does, and the most that are spent on a group.
const FEW_EVALUATIONS: u64 = 1 << 15;
const MOST_EVALUATIONS: u64 = 1 << 23;
/// Past this many nodes in all, the diagrams that were kept for later groups are dropped.
const MOST_KEPT_NODES: usize = 1 << 22;

/// Counts solutions. It belongs to one [`Terms`] and one thread.
pub struct Counter {
    cache: Arc<Cache>,
    stop: Stop,
    known: FxHashMap<Vec<Term>, Share>,
    diagrams: FxHashMap<(Vec<Var>, Layout), Diagrams>,
    counted: u64,
}

impl Counter {
    /// A counter that shares its counts through `cache`.
    pub fn new(cache: Arc<Cache>) -> Self {
        let (stop, known, diagrams, counted) = Default::default();
        Self { cache, stop, known, diagrams, counted }
    }

    /// Past the deadline, or once canceled, a group that takes work gets only a lower bound.
    pub fn set_stop(&mut self, deadline: Option<Instant>, canceled: Arc<AtomicBool>) {
        self.stop = Stop { deadline, canceled };
    }

    /// How many groups took work to count, since the cache had no count of them.
    pub fn groups_counted(&self) -> u64 {
        self.counted
    }

    /// The share of values that satisfy `constraints`. If `example` does, it is never 0.
    pub fn share(&mut self, terms: &Terms, constraints: &Constraints, example: &Model) -> Share {
        let mut links = Groups::default();
        links.link(terms, constraints.iter());
        let mut groups: BTreeMap<_, Vec<Term>> = BTreeMap::new();
        for holds in constraints.iter() {
            groups.entry(terms.variables(holds).first().map(|&var| links.of(var))).or_default().push(holds);
        }
        groups.into_values().fold(Share::ALL, |product, conjuncts| {
            if product == Share::NONE { product } else { product * self.of_group(terms, conjuncts, example) }
        })
    }

    fn of_group(&mut self, terms: &Terms, conjuncts: Vec<Term>, example: &Model) -> Share {
        let group = Group::new(terms, &conjuncts);
        let share = self.known.get(&conjuncts).copied().unwrap_or_else(|| self.recall_or_count(&group));
        let is_unseen = share.fraction == 0.0 && !share.is_exact();
        let share = if is_unseen && conjuncts.iter().all(|&holds| terms.eval(holds, example) == 1) {
            Share { is_estimate: true, ..Share::positive(group.share_of_one()) }.at_least_if(true)
        } else {
            share
        };
        self.known.insert(conjuncts, share);
        share
    }

    fn recall_or_count(&mut self, group: &Group) -> Share {
        // So few values are tried sooner than a store answers.
        if let Some(share) = group.enumerate(FEW_EVALUATIONS) {
            return share;
        }
        let key = Key::of(group.terms, group.conjuncts).hash;
        if let Some(share) = self.cache.count(key).and_then(|bytes| Share::from_bytes(&bytes)) {
            return share;
        }
        self.counted += 1;
        let share = self.count(group);
        if share.is_exact() || !self.stop.is_due() {
            self.cache.put_count(key, share.to_bytes());
        }
        share
    }

    fn count(&mut self, group: &Group) -> Share {
        if self.diagrams.values().map(Diagrams::size).sum::<usize>() > MOST_KEPT_NODES {
            self.diagrams.clear();
        }
        let mut tightest: Option<Solutions> = None;
        for layout in Layout::worth_trying(group) {
            if self.stop.is_due() {
                break;
            }
            let Some(diagrams) = self.diagrams_for(group, layout) else { break };
            let solutions = diagrams.solve(group);
            if solutions.is_whole || solutions.share() == Share::NONE {
                return solutions.share();
            }
            tightest =
                tightest.filter(|it| it.share().fraction <= solutions.share().fraction).or(Some(solutions));
        }
        if self.stop.is_due() {
            return Share::NONE.at_least_if(true);
        }
        group.enumerate(MOST_EVALUATIONS).unwrap_or_else(|| sample::estimate(group, tightest.as_ref()))
    }

    fn diagrams_for(&mut self, group: &Group, layout: Layout) -> Option<&mut Diagrams> {
        let key = (group.variables.iter().map(|variable| variable.var).collect(), layout);
        if !self.diagrams.contains_key(&key) {
            self.diagrams.insert(key.clone(), Diagrams::new(group, layout, self.stop.clone())?);
        }
        self.diagrams.get_mut(&key)
    }
}
