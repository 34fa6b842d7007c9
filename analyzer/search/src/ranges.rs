//! Ranges of paths, for shards. A range is all the paths that share their first decisions, and so
//! lies between two tests in path order.
//!
//! The search goes level by level until enough ranges are open. Which those are depends on the code alone,
//! so every shard finds the same ones.

use std::collections::BTreeMap;

use pathlens_ir::BlockId;

use crate::Guide;
use crate::machine::Machine;
use crate::queue::Turn;
use crate::state::State;
use crate::trail::mix;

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
pub(crate) struct Prefix {
    length: u32,
    key: u64,
}

pub(crate) struct Ranges<'p> {
    shard: Shard<'p>,
    pub depth: u32,
    is_settled: bool,
    wanted: usize,
    open: BTreeMap<u64, Vec<State<'p>>>,
    /// States run since a range was last opened.
    turn: usize,
    /// Whether the state that ran last now waits at the start of a range.
    pub has_parked: bool,
}

impl<'p> Ranges<'p> {
    pub(crate) fn new(shard: Shard<'p>) -> Self {
        Self {
            shard,
            depth: shard.depth.unwrap_or(1),
            is_settled: shard.depth.is_some(),
            wanted: (shard.count as usize).saturating_mul(RANGES_EACH),
            open: BTreeMap::new(),
            turn: 0,
            has_parked: false,
        }
    }

    /// Whether a path or a range is this shard's.
    pub(crate) fn owns(&self, prefix: Prefix) -> bool {
        mix(prefix.key, 0) % u64::from(self.shard.count) == u64::from(self.shard.index)
    }

    /// Whether every shard gets this far.
    pub(crate) fn is_in_trunk(&self, prefix: Prefix) -> bool {
        prefix.length < self.depth
    }

    /// Gives up the ranges that nobody has begun.
    pub(crate) fn drain(&mut self) -> Vec<State<'p>> {
        std::iter::from_fn(|| self.claim()).flatten().collect()
    }

    fn claim(&mut self) -> Option<Vec<State<'p>>> {
        loop {
            let (_, states) = self.open.pop_first()?;
            if !self.is_settled || self.owns(states[0].prefix) {
                return Some(states);
            }
        }
    }
}

impl<'p> Machine<'p> {
    /// Counts a decision toward the state's range. True if that completes it, so that the state has to wait.
    pub(crate) fn parks(&mut self, state: &mut State<'p>, target: BlockId, decision: u32) -> bool {
        let Some(ranges) =
            self.ranges.as_mut().filter(|it| it.is_in_trunk(state.prefix) && !state.frame.is_called_back)
        else {
            return false;
        };
        let (decision, Prefix { length, key }) = (self.trails.decision(decision), state.prefix);
        let next =
            ranges.shard.key.and_then(|guide| guide.step(key, decision)).unwrap_or(mix(key, decision.hash));
        state.prefix = Prefix { length: length + u32::from(next != key), key: next };
        ranges.has_parked = !ranges.is_in_trunk(state.prefix);
        if ranges.has_parked {
            ranges.open.entry(next).or_default().push(State { side: Some((target, None)), ..state.clone() });
        }
        ranges.has_parked
    }

    /// Lets the next level or the next range go on, if it is time.
    pub(crate) fn open_range(&mut self, is_idle: bool) {
        let Some(ranges) = self.ranges.as_mut().filter(|ranges| !ranges.open.is_empty()) else { return };
        ranges.turn += 1;
        let is_due =
            ranges.is_settled && ranges.turn > LONGEST_TURN.min(self.budget.max_paths / ranges.wanted);
        if !is_idle && !is_due {
            return;
        }
        ranges.turn = 0;
        let states = if !ranges.is_settled && ranges.open.len() < ranges.wanted && ranges.depth < DEEPEST {
            ranges.depth += 1;
            ranges.drain()
        } else {
            ranges.is_settled = true;
            ranges.claim().unwrap_or_default()
        };
        self.enqueue_parked(states);
    }

    /// Lets all of this shard's ranges go on, so that other threads can take them.
    pub(crate) fn open_all_ranges(&mut self) {
        let states =
            self.ranges.iter_mut().filter(|ranges| ranges.is_settled).flat_map(Ranges::drain).collect();
        self.enqueue_parked(states);
    }

    fn enqueue_parked(&mut self, states: Vec<State<'p>>) {
        for state in states {
            let turn = state.side.map_or(Turn::Variant, |(target, _)| Turn::Side(target));
            self.enqueue(state, turn);
        }
    }
}
