//! Model counting: the share of all values of the variables for which some conditions hold.
//!
//! The conditions are sliced into independent groups, whose shares multiply. A group is counted by trying
//! every value or with a decision diagram, and is sampled if neither fits its budget of work.

mod diagram;
mod group;
mod sample;
mod series;
mod share;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use rustc_hash::FxHashMap;

use self::group::Group;
use self::series::Series;
pub use self::share::Share;
use crate::cache::{Slot, Source};
use crate::key::Form;
use crate::layers::Groups;
use crate::work::{Meter, Stop};
use crate::{Cache, Constraints, Model, Shelf, Term, Terms, Var};

/// Evaluations of a step that cost less than a diagram does.
const FEW_EVALUATIONS: u64 = 1 << 15;
/// After this much work, the diagrams that were kept for later groups are dropped.
const KEEP_FOR: u64 = 7_000_000;

/// Counts solutions. It belongs to one [`Terms`] and one thread.
pub struct Counter {
    cache: Arc<Cache>,
    stop: Stop,
    known: FxHashMap<Vec<Term>, Share>,
    /// What it has paid for already.
    by_key: FxHashMap<u128, Share>,
    series: FxHashMap<Vec<Var>, Series>,
    /// The work that had been done when they were last dropped.
    dropped_at: u64,
    counted: u64,
    work: u64,
    allowed: u64,
}

impl Counter {
    /// A counter that shares its counts through `cache`.
    pub fn new(cache: Arc<Cache>) -> Self {
        let (stop, known, by_key, series, dropped_at, counted, work) = Default::default();
        Self { cache, stop, known, by_key, series, dropped_at, counted, work, allowed: u64::MAX }
    }

    /// What its counts have cost so far, as in [`crate::Solver::work`].
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The most that each further [`Self::share`] may cost. A group that needs more gets only a lower bound.
    pub fn allow(&mut self, units: u64) {
        self.allowed = units;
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
        let meter = Meter::new(self.allowed, &self.stop);
        let share = groups.into_values().fold(Share::ALL, |product, conjuncts| {
            if product == Share::NONE {
                product
            } else {
                product * self.of_group(terms, &conjuncts, example, &meter)
            }
        });
        self.work += meter.spent();
        share
    }

    fn of_group(&mut self, terms: &Terms, conjuncts: &[Term], example: &Model, meter: &Meter) -> Share {
        let group = Group::new(terms, conjuncts, meter);
        let share = self.known.get(conjuncts).copied().or_else(|| self.recall_or_count(&group));
        if let Some(share) = share.filter(|_| !meter.is_disturbed.get()) {
            self.known.insert(conjuncts.to_vec(), share);
        }
        let share = share.unwrap_or(Share::NONE.at_least_if(true));
        let is_unseen = share.fraction == 0.0 && !share.is_exact();
        if is_unseen && conjuncts.iter().all(|&holds| terms.eval(holds, example) == 1) {
            Share { is_estimate: true, ..Share::positive(group.share_of_one()) }.at_least_if(true)
        } else {
            share
        }
    }

    /// `None` if that takes more work than is allowed.
    fn recall_or_count(&mut self, group: &Group) -> Option<Share> {
        // So few values are tried sooner than a store answers.
        if let Some(share) = group.enumerate(FEW_EVALUATIONS) {
            return Some(share);
        }
        group.meter.charge_tenths(group.steps(), 100);
        let form = Form::of(group.terms, &group.dag);
        let key = form.key.hash;
        if let Some(&share) = self.by_key.get(&key) {
            return Some(share);
        }
        if self.work - self.dropped_at > KEEP_FOR {
            (self.series, self.dropped_at) = (FxHashMap::default(), self.work);
        }
        let series = self.series.entry(group.variables.iter().map(|it| it.var).collect()).or_default();
        let method = &series.add(group).to_string();
        let slot =
            Slot { cache: &self.cache, shelf: Shelf::Counts, key, method, in_memory: true, in_store: true };
        let (share, source) =
            slot.recall_or(group.meter, Share::from_bytes, |meter| series.count(group, meter).to_bytes());
        if share.is_none() || group.meter.is_disturbed.get() {
            *series = Series::default();
        }
        self.counted += u64::from(source == Source::Work);
        self.by_key.extend(share.filter(|_| !group.meter.is_disturbed.get()).map(|share| (key, share)));
        share
    }
}
