//! Keeps to the paths that a guide allows.

use pathlens_exec::machine::Machine;

use super::{Boxed, Strategy};
use crate::Decision;
use crate::run::{Going, Leave, Run};

/// Confines an exploration to chosen paths. A position sums up the decisions so far, and starts at 0.
pub trait Guide {
    /// The position after a decision, or `None` if no wanted path goes that way.
    fn step(&self, position: u64, decision: &Decision) -> Option<u64>;
}

pub(super) struct Guided<'p> {
    pub inner: Boxed<'p>,
    pub guide: &'p dyn Guide,
}

#[derive(Clone, Copy, Default)]
struct Position(u64);

impl Guided<'_> {
    fn next(&self, vm: &Machine, run: &Run, decision: u32) -> Option<Position> {
        self.guide.step(run.notes.get::<Position>().0, vm.trails.decision(decision)).map(Position)
    }
}

impl<'p> Strategy<'p> for Guided<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn allows(&mut self, vm: &Machine<'p>, run: &Run<'p>, decision: u32) -> bool {
        self.next(vm, run, decision).is_some() && self.inner.allows(vm, run, decision)
    }

    fn decide(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, decision: u32) -> Going {
        run.notes.set(self.next(vm, run, decision).ok_or(Leave::Unwanted)?);
        self.inner.decide(vm, run, decision)
    }
}
