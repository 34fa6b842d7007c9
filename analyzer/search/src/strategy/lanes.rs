//! The states that wait, and whose turn it is. When the budget covers every path the order changes
//! nothing. When it does not, seeds go first, then the way to the focus and code that has not run, and
//! then each side of each branch in turn, so that no loop takes the whole budget.

use std::collections::VecDeque;
use std::rc::Rc;

use pathlens_exec::machine::Machine;
use pathlens_exec::state::Frame;
use pathlens_ir::BlockId;
use pathlens_solver::Effort;
use rustc_hash::FxHashMap;

use super::Strategy;
use crate::focus::Focus;
use crate::run::{Going, Run};

/// Thinning out leaves a state in at least half this many lanes.
const MANY_LANES: usize = 64;
/// Each state that is given away costs its new owner a run from the entry, so only half this many go at a time.
const MOST_OFFERED: usize = 64;
/// The lane of the states that have a seed.
const SEEDED: usize = 0;

/// Why a state waits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Turn {
    /// It is about to take this side of a branch.
    Side(BlockId),
    /// It differs from a state that has run in no decision yet, or has itself run for long.
    #[default]
    Variant,
    /// It holds a question about a fault that had no quick answer.
    Doubt,
}

pub struct Lanes<'p> {
    pub focus: Rc<Focus<'p>>,
    /// Whether a lane's newest state always goes first, so as to get far into loops.
    pub goes_deep: bool,
    /// By function and block.
    has_run: Vec<Vec<bool>>,
    lanes: Vec<Lane<'p>>,
    lane_ids: FxHashMap<LaneKey, usize>,
    /// The other lanes that hold a state.
    open: Vec<usize>,
    /// The lanes that easy sides were added to, in order.
    recent: Vec<usize>,
    /// How many states have a seed or wait at a side of a branch.
    pub sides: usize,
    /// Roughly what the states take.
    pub bytes: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct LaneKey {
    code: usize,
    from: usize,
    turn: Turn,
    /// The entry function's block, which tells apart the calls that lead here.
    entry_block: usize,
    has_passed_focus: bool,
    /// Whether it takes a solver to learn if the state is possible.
    is_hard: bool,
}

#[derive(Default)]
struct Lane<'p> {
    key: LaneKey,
    runs: VecDeque<Run<'p>>,
    turns: u64,
    /// The part of its cost that follows from where it lies.
    weight: u64,
}

impl<'p> Lanes<'p> {
    pub fn toward(focus: Rc<Focus<'p>>) -> Self {
        let (goes_deep, has_run, lane_ids, open, recent, sides, bytes) = Default::default();
        Self { focus, goes_deep, has_run, lanes: vec![Lane::default()], lane_ids, open, recent, sides, bytes }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lanes[SEEDED].runs.is_empty() && self.open.is_empty()
    }

    pub(crate) fn holds_seeds(&self) -> bool {
        !self.lanes[SEEDED].runs.is_empty()
    }

    pub(crate) fn has_run(&self, code: usize, block: BlockId) -> bool {
        self.has_run.get(code).and_then(|blocks| blocks.get(block.index())) == Some(&true)
    }

    /// The state of the latest fork, unless one with a seed waits.
    pub(super) fn latest(&mut self) -> Option<Run<'p>> {
        while self.lanes[SEEDED].runs.is_empty() {
            let lane = self.recent.pop()?;
            if let Some(last) = self.lanes[lane].runs.len().checked_sub(1) {
                return self.take(lane, last);
            }
        }
        None
    }

    /// Takes the middle half of each long lane. Turns go to a lane's ends, so these would have waited longest.
    /// If none is long but there are many, as after a long row of `if`s, it empties every other one.
    pub(crate) fn thin_out(&mut self) -> Vec<Run<'p>> {
        let count = |lane: &usize| (*lane, self.lanes[*lane].runs.len());
        let long = self.open.iter().map(count).filter(|(_, count)| *count > 2);
        let mut parts: Vec<_> =
            long.map(|(lane, count)| (lane, count.div_ceil(4)..count - count.div_ceil(4))).collect();
        if parts.is_empty() && self.open.len() > MANY_LANES {
            parts = self.open.iter().step_by(2).map(count).map(|(lane, count)| (lane, 0..count)).collect();
        }
        let mut taken = vec![];
        for (lane, part) in parts {
            let runs: Vec<_> = self.lanes[lane].runs.drain(part).collect();
            self.lanes[lane].runs.shrink_to_fit();
            taken.extend(runs.into_iter().map(|run| self.forget(lane, run)));
        }
        taken
    }

    fn take(&mut self, lane: usize, at: usize) -> Option<Run<'p>> {
        self.lanes[lane].runs.remove(at).map(|run| self.forget(lane, run))
    }

    fn forget(&mut self, lane: usize, run: Run<'p>) -> Run<'p> {
        self.sides -= usize::from(lane == SEEDED || matches!(self.lanes[lane].key.turn, Turn::Side(_)));
        self.bytes -= run.state.bytes();
        if self.lanes[lane].runs.is_empty()
            && let Some(at) = self.open.iter().position(|it| *it == lane)
        {
            self.open.swap_remove(at);
        }
        run
    }

    fn lane_for(&mut self, vm: &Machine, run: &Run<'p>) -> usize {
        let (state, frame) = (&run.state, &run.state.frame);
        let turn = state.side.map_or(Turn::Variant, |it| Turn::Side(it.target));
        let key = LaneKey {
            code: frame.code,
            from: frame.block.index(),
            turn: if state.is_doubt { Turn::Doubt } else { turn },
            entry_block: frame.stack().last().unwrap_or(frame).block.index(),
            has_passed_focus: run.notes.has_passed_focus,
            is_hard: matches!(state.unverified, Some((_, Effort::Full))),
        };
        *self.lane_ids.entry(key).or_insert_with(|| {
            self.lanes.push(Lane { key, weight: weight(&self.focus, vm, key, frame), ..Lane::default() });
            self.lanes.len() - 1
        })
    }

    /// The lane that costs least goes next. Each turn raises its cost, so none starves.
    fn cost(&self, lane: &Lane<'p>) -> u64 {
        let novelty = match lane.key.turn {
            Turn::Side(target) if !self.has_run(lane.key.code, target) => 1,
            Turn::Side(_) => 16,
            Turn::Variant => 48,
            Turn::Doubt => 1024,
        };
        (lane.turns + 1) * novelty * lane.weight
    }
}

fn weight(focus: &Focus, vm: &Machine, key: LaneKey, frame: &Frame) -> u64 {
    let own = focus.distance(frame, if let Turn::Side(target) = key.turn { target } else { frame.block });
    let callers = frame.stack().skip(1).filter_map(|caller| focus.distance(caller, caller.block));
    let distance = own.or_else(|| callers.min().map(|distance| distance + 8));
    let nearness = match distance {
        _ if key.has_passed_focus => 4,
        Some(distance) => 1 + u64::from(distance.min(12)) / 2,
        None => 16,
    };
    let foreign_calls =
        frame.stack().filter(|it| distance.is_none() && it.symbol.unit != vm.entry.unit).count() as u64;
    nearness
        * (1 + foreign_calls.pow(2))
        * if key.is_hard { 64 } else { 1 }
        * if frame.symbol == vm.entry { 1 } else { 4 }
}

impl<'p> Strategy<'p> for Lanes<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        None
    }

    fn lanes(&mut self) -> &mut Self {
        self
    }

    fn add(&mut self, vm: &mut Machine<'p>, run: Run<'p>, is_put_off: bool) {
        let lane = if is_put_off || run.state.seeds.is_empty() { self.lane_for(vm, &run) } else { SEEDED };
        let Lane { key, runs, .. } = &mut self.lanes[lane];
        let is_side = matches!(key.turn, Turn::Side(_));
        self.open.extend((lane != SEEDED && runs.is_empty()).then_some(lane));
        self.recent.extend((is_side && !key.is_hard).then_some(lane));
        self.sides += usize::from(lane == SEEDED || is_side);
        self.bytes += run.state.bytes();
        runs.push_back(run);
    }

    fn select(&mut self, vm: &mut Machine<'p>) -> Option<Run<'p>> {
        if let Some(last) = self.lanes[SEEDED].runs.len().checked_sub(1) {
            return self.take(SEEDED, last);
        }
        vm.charge(self.open.len() / 8);
        let id = *self.open.iter().min_by_key(|lane| self.cost(&self.lanes[**lane]))?;
        let lane = &mut self.lanes[id];
        lane.turns += 1;
        // Mostly the oldest, whose paths are short; sometimes the newest, which has got furthest.
        let at = if self.goes_deep || lane.turns.is_multiple_of(3) { lane.runs.len() - 1 } else { 0 };
        self.take(id, at)
    }

    fn drain(&mut self) -> Vec<Run<'p>> {
        let (goes_deep, has_run) = (self.goes_deep, std::mem::take(&mut self.has_run));
        let empty = Self { goes_deep, has_run, ..Self::toward(self.focus.clone()) };
        std::mem::replace(self, empty).lanes.into_iter().flat_map(|lane| lane.runs).collect()
    }

    /// Every other one of those that have forked least, and so have most paths ahead. They come first in their lanes.
    fn give_away(&mut self, vm: &mut Machine<'p>, may_go: &dyn Fn(&Machine, &Run) -> bool) -> Vec<Run<'p>> {
        let oldest = |lane: &usize| {
            self.lanes[*lane].runs.iter().take(MOST_OFFERED).zip(0..).zip(std::iter::repeat(*lane))
        };
        let offered = [SEEDED].iter().chain(&self.open).flat_map(oldest);
        let mut widest: Vec<_> = offered.filter(|((run, _), _)| may_go(vm, run)).collect();
        widest.sort_by_key(|((run, _), _)| run.state.forks);
        let mut places: Vec<_> =
            widest.iter().take(MOST_OFFERED).skip(1).step_by(2).map(|((_, at), lane)| (*lane, *at)).collect();
        places.sort_unstable();
        places.into_iter().rev().filter_map(|(lane, at)| self.take(lane, at)).collect()
    }

    fn arrive(&mut self, _: &mut Machine<'p>, run: &mut Run<'p>) -> Going {
        let frame = &run.state.frame;
        self.has_run.resize(self.has_run.len().max(frame.code + 1), vec![]);
        self.has_run[frame.code].resize(frame.function.blocks.len(), false);
        self.has_run[frame.code][frame.block.index()] = true;
        run.notes.has_passed_focus = run.notes.has_passed_focus || self.focus.holds(frame);
        Ok(())
    }

    fn restart(&mut self, _: &mut Machine<'p>) -> bool {
        self.has_run.clear();
        true
    }
}
