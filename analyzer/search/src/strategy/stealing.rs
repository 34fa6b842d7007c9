//! Work stealing. A thread that runs dry asks the others, and one of them hands over its widest ranges.
//!
//! Whoever takes a range explores all of it, but for the narrower ranges that it hands on in turn. States that
//! differ in no decision can make two threads find one path; their results are joined.

use pathlens_exec::machine::Machine;
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::tree::trail::{Event, mix};
use rustc_hash::FxHashSet;

use super::{Boxed, Listing, Strategy};
use crate::crew::{Loot, Member};
use crate::run::{Going, Leave, Notes, Run};
use crate::{Exploration, Relations};

/// Other threads are called once this many states wait. By then most relations between pointers have shown.
const WORTH_SHARING: usize = 32;

/// Calls the other threads, and tells them how pointer inputs may relate.
type Recruit<'a> = &'a dyn Fn(&Relations);

/// One thread's part in the exploration.
pub(crate) struct Worker<'p> {
    inner: Boxed<'p>,
    member: Member<'p>,
    /// Set while it is still alone.
    recruit: Option<Recruit<'p>>,
    /// What it took last.
    loot: Loot,
    /// The ranges that it has handed on.
    given: FxHashSet<u64>,
}

/// Whether a state is on its way to a range that its thread took from another.
#[derive(Clone, Copy, Default)]
struct InTransit(bool);

impl<'p> Worker<'p> {
    /// The first thread has no loot, and the others recruit nobody.
    pub(crate) fn new(
        inner: Boxed<'p>,
        member: Member<'p>,
        recruit: Option<Recruit<'p>>,
        loot: Loot,
    ) -> Self {
        Self { inner, member, recruit, loot, given: FxHashSet::default() }
    }

    fn hand_over(&mut self, vm: &mut Machine<'p>) -> Option<Loot> {
        let starts_a_range = |vm: &Machine, run: &Run| {
            matches!(vm.trails.events(run.state.trail).next(), Some(Event::Decision(_)))
                && !run.notes.get::<InTransit>().0
                && !self.loot.starts.contains(&run.state.path_hash)
        };
        let mut loot = Loot::default();
        for Run { state, .. } in self.inner.give_away(vm, &starts_a_range) {
            let mut hash = 0;
            for decision in vm.trails.decisions(state.trail) {
                hash = mix(hash, decision.hash);
                loot.ways.insert(hash);
            }
            loot.starts.insert(hash);
            loot.seeds.extend(state.seeds);
        }
        self.given.extend(&loot.starts);
        (!loot.starts.is_empty()).then_some(loot)
    }
}

impl<'p> Strategy<'p> for Worker<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn start(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) {
        if !self.loot.starts.is_empty() {
            run.notes.set(InTransit(true));
            run.state.seeds = self.loot.seeds.clone();
        }
        self.inner.start(vm, run);
    }

    /// Gives work to a thread that has none, or takes some if this one has none.
    fn select(&mut self, vm: &mut Machine<'p>) -> Option<Run<'p>> {
        let crew = self.member.crew;
        if self.inner.lanes().sides >= WORTH_SHARING
            && let Some(recruit) = self.recruit.take()
        {
            recruit(&vm.inputs.allowed);
        }
        if crew.has_given_up() {
            self.inner.drain();
        } else if crew.is_wanting() && !self.inner.lanes().is_empty() {
            crew.offer(|| self.hand_over(vm));
        }
        self.inner.select(vm).or_else(|| {
            self.loot = self.member.steal()?;
            // Part of a range that it gave away may be among these, and nobody else would explore it.
            self.given.clear();
            let mut run = Notes::default().on(first_state(vm, vm.program.function(vm.entry)?));
            self.start(vm, &mut run);
            self.arrive(vm, &mut run).ok().map(|()| run)
        })
    }

    fn decide(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, decision: u32) -> Going {
        let hash = run.state.path_hash;
        let is_own = if run.notes.get::<InTransit>().0 {
            run.notes.set(InTransit(!self.loot.starts.contains(&hash)));
            self.loot.ways.contains(&hash)
        } else {
            !run.state.seeds.is_empty() || !self.given.contains(&hash)
        };
        if is_own { self.inner.decide(vm, run, decision) } else { Err(Leave::Unwanted) }
    }

    fn list(&mut self, run: &Run<'p>, is_new: bool, limit: usize) -> Listing {
        if run.notes.get::<InTransit>().0 {
            return Listing::Elsewhere;
        }
        match self.inner.list(run, is_new, limit) {
            Listing::Listed if !self.member.crew.add_path(run.state.path_hash, limit) => Listing::Full,
            listing => listing,
        }
    }

    /// Other threads would not know what it has learned.
    fn restart(&mut self, vm: &mut Machine<'p>) -> bool {
        self.member.crew.forget_paths();
        if self.recruit.is_none() {
            self.member.crew.give_up();
        }
        self.recruit.is_some() && self.inner.restart(vm)
    }

    fn conclude(&mut self, found: &mut Exploration) {
        if self.recruit.is_none() {
            found.part.get_or_insert_default();
        }
        self.inner.conclude(found);
    }
}
