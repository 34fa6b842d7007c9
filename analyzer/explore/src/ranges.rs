//! Ranges of paths, for threads and shards. A range is all the paths that share their first decisions, and so
//! lies between two tests in path order.
//!
//! The search goes level by level until enough ranges are open. Which those are depends on the code alone,
//! so every thread and every shard finds the same ones, and no state ever has to be handed over.

use std::collections::BTreeMap;

use pathlens_ir::BlockId;

use crate::machine::Machine;
use crate::parallel::Crew;
use crate::queue::Turn;
use crate::state::State;
use crate::trail::mix;
use crate::{Guide, Relations};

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

/// Is told the depth, once there is work for other threads.
pub(crate) type Recruit<'a> = &'a dyn Fn(u32, &Relations);

pub(crate) struct Ranges<'p> {
    shard: Option<Shard<'p>>,
    pub crew: Option<&'p Crew>,
    pub recruit: Option<Recruit<'p>>,
    /// Whether it joined after another thread had found the paths that end before any range.
    pub is_helper: bool,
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
    pub(crate) fn new(shard: Option<Shard<'p>>, threads: usize, depth: Option<u32>) -> Self {
        // Shards must agree on the depth, whatever threads each has.
        let parts = shard.map_or(threads, |shard| shard.count as usize);
        let is_helper = depth.is_some();
        let depth = depth.or(shard.and_then(|shard| shard.depth));
        Self {
            shard,
            crew: None,
            recruit: None,
            is_helper,
            depth: depth.unwrap_or(1),
            is_settled: depth.is_some(),
            wanted: parts.saturating_mul(RANGES_EACH),
            open: BTreeMap::new(),
            turn: 0,
            has_parked: false,
        }
    }

    /// Whether a path or a range is this shard's.
    pub(crate) fn owns(&self, prefix: Prefix) -> bool {
        self.shard.is_none_or(|shard| mix(prefix.key, 0) % u64::from(shard.count) == u64::from(shard.index))
    }

    /// Whether anyone else explores some of the paths.
    pub(crate) fn is_shared(&self) -> bool {
        self.shard.is_some() || self.recruit.is_none()
    }

    /// Whether every thread finds this path.
    pub(crate) fn is_in_trunk(&self, prefix: Prefix) -> bool {
        prefix.length < self.depth
    }

    /// Gives up the ranges that nobody has begun.
    pub(crate) fn drain(&mut self) -> Vec<State<'p>> {
        std::iter::from_fn(|| self.claim()).flatten().collect()
    }

    /// Whether a search that starts over may keep going. Other threads would not know what it has learned.
    pub(crate) fn may_restart(&self) -> bool {
        self.crew.is_none_or(|crew| crew.start_over(self.recruit.is_some()))
    }

    fn claim(&mut self) -> Option<Vec<State<'p>>> {
        loop {
            let (key, states) = self.open.pop_first()?;
            let crew = self.crew.filter(|_| self.recruit.is_none());
            if !self.is_settled || (self.owns(states[0].prefix) && crew.is_none_or(|crew| crew.claim(key))) {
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
            ranges.shard.and_then(|shard| shard.key?.step(key, decision)).unwrap_or(mix(key, decision.hash));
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
            ranges.recruit.take().into_iter().for_each(|recruit| recruit(ranges.depth, &self.inputs.allowed));
            ranges.claim().unwrap_or_default()
        };
        for state in states {
            let turn = state.side.map_or(Turn::Variant, |(target, _)| Turn::Side(target));
            self.enqueue(state, turn);
        }
    }
}
