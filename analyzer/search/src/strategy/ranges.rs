//! Ranges of paths, for shards. A range is all the paths that share their first decisions, and so
//! lies between two tests in path order.
//!
//! The search goes level by level until enough ranges are open. Which those are depends on the code alone,
//! so every shard finds the same ones.

use std::collections::BTreeMap;

use pathlens_exec::machine::Machine;
use pathlens_exec::tree::trail::mix;

use super::{Boxed, Guide, Listing, Strategy};
use crate::run::{Going, Leave, Run};
use crate::{Course, Decision, Exploration, Way};

/// Enough for each to get about the same work, though ranges differ in size.
const RANGES_EACH: usize = 64;
const DEEPEST: u32 = 2000;
/// After this many states, another range is opened beside those under way, so that none takes the whole budget.
const LONGEST_TURN: usize = 256;

/// One of several runs that share out the paths, without hearing of each other.
#[derive(Clone, Copy)]
pub struct Shard<'a> {
    /// From 0.
    pub index: u32,
    /// How many shards there are; at least 1.
    pub count: u32,
    /// How many decisions make a range, if that is settled.
    pub depth: Option<u32>,
    /// Sums up the decisions that count, if not all do. It leaves the position alone at the others.
    pub key: Option<&'a dyn Guide>,
}

/// Where a state stands among the ranges.
#[derive(Clone, Copy, Default)]
struct Prefix {
    length: u32,
    key: u64,
}

impl Shard<'_> {
    /// Whether a path is this shard's, where so many decisions make a range.
    pub(crate) fn lists(&self, course: &Course, depth: u32) -> bool {
        let sides = course.decisions().into_iter().filter(|it| !matches!(it.way, Way::Callee(_)));
        self.owns(
            sides.fold(
                Prefix::default(),
                |at, side| if at.length < depth { self.after(at, side) } else { at },
            ),
        )
    }

    fn owns(&self, prefix: Prefix) -> bool {
        mix(prefix.key, 0) % u64::from(self.count) == u64::from(self.index)
    }

    fn after(&self, Prefix { length, key }: Prefix, decision: &Decision) -> Prefix {
        let next = self.key.and_then(|it| it.step(key, decision)).unwrap_or(mix(key, decision.hash));
        Prefix { length: length + u32::from(next != key), key: next }
    }
}

pub(super) struct Ranges<'p> {
    inner: Boxed<'p>,
    shard: Shard<'p>,
    depth: u32,
    is_settled: bool,
    wanted: usize,
    open: BTreeMap<u64, Vec<Run<'p>>>,
    /// States run since a range was last opened.
    turn: usize,
}

impl<'p> Ranges<'p> {
    pub(super) fn new(inner: Boxed<'p>, shard: Shard<'p>) -> Self {
        let (depth, is_settled) = (shard.depth.unwrap_or(1), shard.depth.is_some());
        let wanted = (shard.count as usize).saturating_mul(RANGES_EACH);
        Self { inner, shard, depth, is_settled, wanted, open: BTreeMap::new(), turn: 0 }
    }

    /// Whether a path or a range is this shard's.
    fn owns(&self, run: &Run) -> bool {
        self.shard.owns(run.notes.get())
    }

    fn claim(&mut self) -> Option<Vec<Run<'p>>> {
        loop {
            let (_, runs) = self.open.pop_first()?;
            if !self.is_settled || self.owns(&runs[0]) {
                return Some(runs);
            }
        }
    }

    fn claim_all(&mut self) -> Vec<Run<'p>> {
        std::iter::from_fn(|| self.claim()).flatten().collect()
    }

    /// Lets the next level or the next range go on.
    fn open_next(&mut self, vm: &mut Machine<'p>) {
        self.turn = 0;
        self.is_settled |= self.open.len() >= self.wanted || self.depth >= DEEPEST;
        self.depth += u32::from(!self.is_settled);
        let runs = if self.is_settled { self.claim().unwrap_or_default() } else { self.claim_all() };
        runs.into_iter().for_each(|run| self.inner.add(vm, run, false));
    }
}

impl<'p> Strategy<'p> for Ranges<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn select(&mut self, vm: &mut Machine<'p>) -> Option<Run<'p>> {
        self.turn += 1;
        if self.is_settled && self.turn > LONGEST_TURN.min(vm.budget.max_paths / self.wanted) {
            self.open_next(vm);
        }
        loop {
            match self.inner.select(vm) {
                None if !self.open.is_empty() => self.open_next(vm),
                run => return run,
            }
        }
    }

    fn drain(&mut self) -> Vec<Run<'p>> {
        self.inner.drain().into_iter().chain(self.claim_all()).collect()
    }

    /// Every shard runs the trunk, so only what lies past it can go.
    fn give_away(&mut self, vm: &mut Machine<'p>, may_go: &dyn Fn(&Machine, &Run) -> bool) -> Vec<Run<'p>> {
        if self.is_settled {
            self.claim_all().into_iter().for_each(|run| self.inner.add(vm, run, false));
        }
        let depth = self.depth;
        self.inner.give_away(vm, &|vm, run| may_go(vm, run) && run.notes.get::<Prefix>().length >= depth)
    }

    /// A decision that completes a state's range makes it wait.
    fn take_side(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, id: u32) -> Going {
        let prefix: Prefix = run.notes.get();
        if prefix.length < self.depth && !run.state.frame.is_called_back {
            let next = self.shard.after(prefix, vm.trails.decision(id));
            run.notes.set(next);
            if next.length >= self.depth {
                self.open.entry(next.key).or_default().push(run.clone());
                return Err(Leave::Waiting);
            }
        }
        self.inner.take_side(vm, run, id)
    }

    fn list(&mut self, run: &Run<'p>, is_new: bool, limit: usize) -> Listing {
        if self.owns(run) { self.inner.list(run, is_new, limit) } else { Listing::Elsewhere }
    }

    fn conclude(&mut self, found: &mut Exploration) {
        found.part.get_or_insert_default().depth = self.depth;
        self.inner.conclude(found);
    }
}
