//! Which state runs next, and which are followed at all. A strategy wraps another, overrides what it cares about, and
//! passes on the rest. [`Lanes`] is the innermost.

mod directed;
mod frontier;
mod guided;
mod isolation;
mod lanes;
mod ranges;
mod sparing;
mod stealing;
mod toward;

use pathlens_exec::machine::{Flow, Machine};
use pathlens_exec::value::Bits;
use pathlens_ir::{BlockId, SymbolRef};

pub use self::directed::{Bearing, Direction, Impact, Order};
pub(crate) use self::frontier::{Frontier, Openings};
pub use self::guided::Guide;
pub(crate) use self::isolation::{Crossing, ISOLATED};
pub use self::lanes::Lanes;
pub use self::ranges::Shard;
pub(crate) use self::sparing::Sparing;
pub(crate) use self::stealing::Worker;
pub use self::toward::Toward;
use crate::run::{Going, Leave, Run};
use crate::{Exploration, Request};

pub type Boxed<'p> = Box<dyn Strategy<'p> + 'p>;

/// What becomes of a state that has come to the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Listed,
    /// Another thread or shard lists it.
    Elsewhere,
    /// A path like it is listed.
    Repeat,
    /// There is no room for it.
    Full,
}

/// The strategies that a request asks for.
pub(crate) fn compose<'p>(request: &Request<'p>, crossing: Crossing) -> Boxed<'p> {
    let mut strategy: Boxed =
        Box::new(isolation::Isolation::new(Lanes::toward(request.focus_with(&[])), crossing));
    if let Some(direction) = request.direction {
        strategy = Box::new(directed::Directed::new(strategy, direction));
    }
    if let Some(guide) = request.guide {
        strategy = Box::new(guided::Guided { inner: strategy, guide });
    }
    if let Some(shard) = request.shard {
        strategy = Box::new(ranges::Ranges::new(strategy, shard));
    }
    strategy
}

pub trait Strategy<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)>;

    /// Prepares a state at the function's entry.
    fn start(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) {
        self.inner().into_iter().for_each(|it| it.start(vm, run));
    }

    /// Takes a state that is to wait. One that `is_put_off` has had its turn.
    fn add(&mut self, vm: &mut Machine<'p>, run: Run<'p>, is_put_off: bool) {
        if let Some(inner) = self.inner() {
            inner.add(vm, run, is_put_off);
        }
    }

    fn select(&mut self, vm: &mut Machine<'p>) -> Option<Run<'p>> {
        self.inner()?.select(vm)
    }

    /// Gives up every state that waits.
    fn drain(&mut self) -> Vec<Run<'p>> {
        self.inner().map_or(vec![], |it| it.drain())
    }

    /// Gives up some of the widest states that `may_go`, for another thread.
    fn give_away(&mut self, vm: &mut Machine<'p>, may_go: &dyn Fn(&Machine, &Run) -> bool) -> Vec<Run<'p>> {
        self.inner().map_or(vec![], |it| it.give_away(vm, may_go))
    }

    /// The queue at the heart of it.
    fn lanes(&mut self) -> &mut Lanes<'p> {
        self.inner().expect("the innermost strategy is the queue").lanes()
    }

    /// Whether a state at a branch may make this decision. A side that it may not take costs no query.
    fn allows(&mut self, vm: &Machine<'p>, run: &Run<'p>, decision: u32) -> bool {
        self.inner().is_none_or(|it| it.allows(vm, run, decision))
    }

    /// Whether the other sides of a branch on this value are worth a query before their turn.
    fn is_curious(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, value: Bits) -> bool {
        self.inner().is_none_or(|it| it.is_curious(vm, run, value))
    }

    /// Whether they are worth one even though only seeds are followed.
    fn insists(&mut self, run: &Run<'p>) -> bool {
        self.inner().is_some_and(|it| it.insists(run))
    }

    /// Whether the second side of a branch goes before the first, which is the state's own and the one that `holds`.
    fn yields(&mut self, run: &Run<'p>, targets: [BlockId; 2], holds: bool) -> bool {
        self.inner().is_some_and(|it| it.yields(run, targets, holds))
    }

    /// A state has made a decision.
    fn decide(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, decision: u32) -> Going {
        self.inner().map_or(Ok(()), |it| it.decide(vm, run, decision))
    }

    /// A state that is known to be possible is about to take the side that it has decided on.
    fn take_side(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, decision: u32) -> Going {
        self.inner().map_or(Ok(()), |it| it.take_side(vm, run, decision))
    }

    /// A state stands at the start of a block.
    fn arrive(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) -> Going {
        self.inner().map_or(Ok(()), |it| it.arrive(vm, run))
    }

    /// Whether a call to a function with a body goes into it.
    fn follows(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, callee: SymbolRef) -> Flow<bool> {
        self.inner().map_or(Ok(true), |it| it.follows(vm, run, callee))
    }

    /// A state has stopped running.
    fn leave(&mut self, vm: &mut Machine<'p>, run: &Run<'p>, why: &Leave) {
        self.inner().into_iter().for_each(|it| it.leave(vm, run, why));
    }

    /// `limit` is the number of paths that there is room for, and `is_new` says that this one is not among them yet.
    fn list(&mut self, run: &Run<'p>, is_new: bool, limit: usize) -> Listing {
        self.inner().map_or(Listing::Listed, |it| it.list(run, is_new, limit))
    }

    /// The search would like to go back to the entry. False if it must end instead.
    fn restart(&mut self, vm: &mut Machine<'p>) -> bool {
        self.inner().is_none_or(|it| it.restart(vm))
    }

    /// Adds what only it knows to the result.
    fn conclude(&mut self, found: &mut Exploration) {
        self.inner().into_iter().for_each(|it| it.conclude(found));
    }
}
