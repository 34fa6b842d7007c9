//! Work stealing. A thread that runs dry asks the others, and one of them hands over its widest ranges.
//!
//! Whoever takes a range explores all of it, but for the narrower ranges that it hands on in turn. States that
//! differ in no decision can make two threads find one path; their results are joined.

use rustc_hash::FxHashSet;

use crate::Relations;
use crate::crew::{Loot, Member};
use crate::machine::Machine;
use crate::queue::Turn;
use crate::state::State;
use crate::trail::{Event, mix};

/// Other threads are called once this many states wait. By then most relations between pointers have shown.
const WORTH_SHARING: usize = 32;
/// Each range costs its new owner a run from the entry, so only so many go at a time.
const MOST_STOLEN: usize = 32;

/// Calls the other threads, and tells them how pointer inputs may relate.
pub(crate) type Recruit<'a> = &'a dyn Fn(&Relations);

/// One thread's part in the exploration.
pub(crate) struct Worker<'p> {
    pub member: Member<'p>,
    /// Set while it is still alone.
    recruit: Option<Recruit<'p>>,
    /// What it took last.
    loot: Loot,
    /// The ranges that it has handed on.
    given: FxHashSet<u64>,
}

impl<'p> Worker<'p> {
    pub(crate) fn first(member: Member<'p>, recruit: Recruit<'p>) -> Self {
        Self { member, recruit: Some(recruit), loot: Loot::default(), given: FxHashSet::default() }
    }

    pub(crate) fn thief(member: Member<'p>, loot: Loot) -> Self {
        Self { member, recruit: None, loot, given: FxHashSet::default() }
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.recruit.is_some()
    }

    /// Whether a search that has to start over may keep going. Other threads would not know what it has learned.
    pub(crate) fn may_restart(&self) -> bool {
        self.member.crew.forget_paths();
        if !self.is_alone() {
            self.member.crew.give_up();
        }
        self.is_alone()
    }

    /// Makes a state at the function's entry head for the stolen ranges, if there are any.
    pub(crate) fn send_off(&self, state: &mut State) {
        if !self.loot.starts.is_empty() {
            (state.is_in_transit, state.seeds) = (true, self.loot.seeds.clone());
        }
    }

    /// Whether a state that has just made a decision is still this thread's.
    pub(crate) fn keeps(&self, state: &mut State) -> bool {
        if !state.is_in_transit {
            return !state.seeds.is_empty() || !self.given.contains(&state.path_hash);
        }
        state.is_in_transit = !self.loot.starts.contains(&state.path_hash);
        !state.is_in_transit || self.loot.ways.contains(&state.path_hash)
    }
}

impl<'p> Machine<'p> {
    /// Gives work to a thread that has none, or takes some if this one has none.
    pub(crate) fn share_work(&mut self) {
        let Some(mut worker) = self.worker.take() else { return };
        let crew = worker.member.crew;
        if self.queue.waiting_sides() >= WORTH_SHARING
            && let Some(recruit) = worker.recruit.take()
        {
            recruit(&self.inputs.allowed);
        }
        if crew.has_given_up() {
            self.queue.drain();
        } else if self.queue.is_empty() {
            if let Some((function, loot)) = self.program.function(self.entry).zip(worker.member.steal()) {
                // Part of a range that it gave away may be among these, and nobody else would explore it.
                worker.given.clear();
                worker.loot = loot;
                let mut state = self.first_state(function);
                worker.send_off(&mut state);
                self.enqueue(state, Turn::Variant);
            }
        } else if crew.is_wanting() {
            crew.offer(|| self.give_away(&mut worker));
        }
        self.worker = Some(worker);
    }

    fn give_away(&mut self, worker: &mut Worker) -> Option<Loot> {
        self.open_all_ranges();
        let (trails, ranges) = (&self.trails, &self.ranges);
        let starts_a_range = |state: &State| {
            matches!(trails.events(state.trail).next(), Some(Event::Decision(_)))
                && !state.is_in_transit
                && !worker.loot.starts.contains(&state.path_hash)
                && ranges.as_ref().is_none_or(|ranges| !ranges.is_in_trunk(state.prefix))
        };
        let mut loot = Loot::default();
        for state in self.queue.take_half_of_the_widest(2 * MOST_STOLEN, starts_a_range) {
            let mut hash = 0;
            for decision in self.trails.decisions(state.trail) {
                hash = mix(hash, decision.hash);
                loot.ways.insert(hash);
            }
            loot.starts.insert(hash);
            loot.seeds.extend(state.seeds);
        }
        worker.given.extend(&loot.starts);
        (!loot.starts.is_empty()).then_some(loot)
    }
}
