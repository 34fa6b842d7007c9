//! The states that wait, and whose turn it is. When the budget covers every path the order changes
//! nothing. When it does not, seeds go first, then the way to the focus and code that has not run, and
//! then each side of each branch in turn, so that no loop takes the whole budget.

use std::collections::VecDeque;

use pathlens_ir::BlockId;
use pathlens_solver::Effort;
use rustc_hash::FxHashMap;

use crate::directed::Director;
use crate::isolation::Crossing;
use crate::machine::Machine;
use crate::state::State;

/// Thinning out leaves a state in at least half this many lanes.
const MANY_LANES: usize = 64;

/// Why a state waits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Turn {
    /// It is about to take this side of a branch.
    Side(BlockId),
    /// It differs from a state that has run in no decision yet, or has itself run for long.
    Variant,
    /// It holds a question about a fault that had no quick answer.
    Doubt,
}

#[derive(Default)]
pub(crate) struct Queue<'p> {
    seeded: Vec<State<'p>>,
    lanes: Vec<Lane<'p>>,
    lane_ids: FxHashMap<LaneKey, usize>,
    /// The lanes that hold a state.
    open: Vec<usize>,
    sides: usize,
    /// The lanes that were added to, in order, while a first path through other files is sought.
    recent: Vec<usize>,
    backtracks: bool,
    /// How many doubts have ever been queued.
    pub doubts: usize,
    /// Whether a lane's newest state always goes first, so as to get far into loops.
    pub goes_deep: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LaneKey {
    code: usize,
    from: BlockId,
    turn: Turn,
    /// The entry function's block, which tells apart the calls that lead here.
    entry_block: BlockId,
    has_passed_focus: bool,
    /// Whether it takes a solver to learn if the state is possible.
    is_hard: bool,
}

struct Lane<'p> {
    key: LaneKey,
    states: VecDeque<State<'p>>,
    turns: u64,
    focus_distance: Option<u32>,
    /// How many calls deep in other files its first state was.
    foreign_depth: u64,
}

impl<'p> Queue<'p> {
    /// How many states wait at a side of a branch.
    pub(crate) fn waiting_sides(&self) -> usize {
        self.sides + self.seeded.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.seeded.is_empty() && self.open.is_empty()
    }

    /// Takes every other one of the `count` states that have forked least, and so have most paths ahead.
    pub(crate) fn take_half_of_the_widest(
        &mut self,
        count: usize,
        may_go: impl Fn(&State) -> bool,
    ) -> Vec<State<'p>> {
        // Old states come first in a lane, and are the wide ones.
        let seeded = self.seeded.iter().take(count).enumerate().map(|(at, state)| (state, None, at));
        let others = self.open.iter().flat_map(|lane| {
            self.lanes[*lane]
                .states
                .iter()
                .take(count)
                .enumerate()
                .map(|(at, state)| (state, Some(*lane), at))
        });
        let mut widest: Vec<_> = seeded.chain(others).filter(|(state, ..)| may_go(state)).collect();
        widest.sort_by_key(|(state, ..)| state.forks);
        let mut places: Vec<_> =
            widest.iter().take(count).skip(1).step_by(2).map(|(_, lane, at)| (*lane, *at)).collect();
        places.sort_unstable();
        let mut taken = vec![];
        for (lane, at) in places.into_iter().rev() {
            match lane.map(|lane| &mut self.lanes[lane]) {
                Some(lane) => {
                    self.sides -= usize::from(matches!(lane.key.turn, Turn::Side(_)));
                    taken.extend(lane.states.remove(at));
                }
                None => taken.push(self.seeded.remove(at)),
            }
        }
        self.open.retain(|lane| !self.lanes[*lane].states.is_empty());
        taken
    }

    /// Takes the middle half of each long lane. Turns go to a lane's ends, so these would have waited longest.
    /// If none is long but there are many, as after a long row of `if`s, it empties every other one.
    pub(crate) fn thin_out(&mut self) -> Vec<State<'p>> {
        let mut taken = vec![];
        for lane in self.lanes.iter_mut().filter(|lane| lane.states.len() > 2) {
            let (count, before) = (lane.states.len(), taken.len());
            taken.extend(lane.states.drain(count.div_ceil(4)..count - count.div_ceil(4)));
            lane.states.shrink_to_fit();
            self.sides -= if matches!(lane.key.turn, Turn::Side(_)) { taken.len() - before } else { 0 };
        }
        if taken.is_empty() && self.open.len() > MANY_LANES {
            for at in self.open.iter().step_by(2) {
                let lane = &mut self.lanes[*at];
                self.sides -= if matches!(lane.key.turn, Turn::Side(_)) { lane.states.len() } else { 0 };
                taken.extend(std::mem::take(&mut lane.states));
            }
            self.open.retain(|lane| !self.lanes[*lane].states.is_empty());
        }
        taken
    }

    pub(crate) fn drain(&mut self) -> Vec<State<'p>> {
        let Self { seeded, lanes, goes_deep, .. } = std::mem::take(self);
        self.goes_deep = goes_deep;
        seeded.into_iter().chain(lanes.into_iter().flat_map(|lane| lane.states)).collect()
    }
}

impl<'p> Machine<'p> {
    pub(crate) fn enqueue(&mut self, state: State<'p>, turn: Turn) {
        let Some(state) = self.direct(state, turn) else { return };
        if !state.seeds.is_empty() {
            return self.queue.seeded.push(state);
        }
        self.postpone(state, turn);
    }

    /// Queues a state with no regard for its seeds.
    pub(crate) fn postpone(&mut self, state: State<'p>, turn: Turn) {
        let frame = &state.frame;
        let entry_block = frame.stack().last().map_or(frame.block, |entry| entry.block);
        let key = LaneKey {
            code: frame.code,
            from: frame.block,
            turn,
            entry_block,
            has_passed_focus: state.has_passed_focus,
            is_hard: matches!(state.unverified, Some((_, Effort::Full))),
        };
        let queue = &mut self.queue;
        let lane = *queue.lane_ids.entry(key).or_insert_with(|| {
            let next = if let Turn::Side(target) = turn { target } else { frame.block };
            let own = self.codes[frame.code].blocks[next.index()].focus_distance;
            let callers = frame
                .stack()
                .skip(1)
                .filter_map(|caller| self.codes[caller.code].blocks[caller.block.index()].focus_distance);
            let focus_distance = own.or_else(|| callers.min().map(|distance| distance + 8));
            let foreign_depth = frame.stack().filter(|frame| frame.unit != self.entry.unit).count() as u64;
            queue.lanes.push(Lane { key, states: VecDeque::new(), turns: 0, focus_distance, foreign_depth });
            queue.lanes.len() - 1
        });
        if queue.lanes[lane].states.is_empty() {
            queue.open.push(lane);
        }
        queue.sides += usize::from(matches!(turn, Turn::Side(_)));
        if matches!(self.crossing, Crossing::OnTrial(_)) && matches!(turn, Turn::Side(_)) && !key.is_hard {
            queue.recent.push(lane);
        }
        queue.doubts += usize::from(turn == Turn::Doubt);
        queue.lanes[lane].states.push_back(state);
    }

    pub(crate) fn dequeue(&mut self) -> Option<State<'p>> {
        if self.ranges.is_some() {
            self.open_range(self.queue.is_empty());
        }
        if self.worker.is_some() {
            self.share_work();
        }
        if let Some(state) =
            self.director.as_mut().and_then(Director::next).or_else(|| self.queue.seeded.pop())
        {
            return Some(state);
        }
        if self.queue.open.is_empty() {
            return self.director.as_mut()?.revive();
        }
        if let Some(state) = self.backtrack() {
            return Some(state);
        }
        let position =
            (0..self.queue.open.len()).min_by_key(|at| self.cost(&self.queue.lanes[self.queue.open[*at]]))?;
        let queue = &mut self.queue;
        let lane = &mut queue.lanes[queue.open[position]];
        lane.turns += 1;
        // Mostly the oldest, whose paths are short; sometimes the newest, which has got furthest.
        let state = if queue.goes_deep || lane.turns.is_multiple_of(3) {
            lane.states.pop_back()
        } else {
            lane.states.pop_front()
        };
        queue.sides -= usize::from(matches!(lane.key.turn, Turn::Side(_)));
        if lane.states.is_empty() {
            queue.open.swap_remove(position);
        }
        state
    }

    /// Until a path is found, every other turn goes to the latest fork, which is nearest to the end of one.
    fn backtrack(&mut self) -> Option<State<'p>> {
        let queue = &mut self.queue;
        queue.backtracks = !queue.backtracks && matches!(self.crossing, Crossing::OnTrial(_));
        while queue.backtracks {
            let lane = queue.recent.pop()?;
            if let Some(state) = queue.lanes[lane].states.pop_back() {
                queue.sides -= 1;
                queue.open.retain(|open| !queue.lanes[*open].states.is_empty());
                return Some(state);
            }
        }
        None
    }

    /// The lane that costs least goes next. Each turn raises its cost, so none starves.
    fn cost(&self, lane: &Lane<'p>) -> u64 {
        let LaneKey { code, turn, has_passed_focus, is_hard, .. } = lane.key;
        let is_entry = self.codes[code].symbol == self.entry;
        let novelty = match turn {
            Turn::Side(target) if !self.codes[code].blocks[target.index()].has_run => 1,
            Turn::Side(_) => 16,
            Turn::Variant => 48,
            Turn::Doubt => 1024,
        };
        let focus = match lane.focus_distance {
            _ if has_passed_focus => 4,
            Some(distance) => 1 + u64::from(distance.min(12)) / 2,
            None => 16,
        };
        let depth = if lane.focus_distance.is_some() { 1 } else { 1 + lane.foreign_depth.pow(2) };
        (lane.turns + 1)
            * depth
            * if is_hard { 64 } else { 1 }
            * novelty
            * focus
            * if is_entry { 1 } else { 4 }
    }
}
