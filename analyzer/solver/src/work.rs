//! What things cost, in units of about 0.1 microsecond. Work is counted and never timed, so that results repeat.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// The work of one query or one count.
pub(crate) struct Meter {
    spent: Cell<u64>,
    allowed: u64,
    /// Whether the clock or an accident had a part in the result, which then must not be remembered.
    pub(crate) is_disturbed: Cell<bool>,
    pub(crate) stop: Stop,
}

/// The backstop: when to give up, whatever work is left.
#[derive(Clone, Default)]
pub(crate) struct Stop {
    pub(crate) deadline: Option<Instant>,
    pub(crate) canceled: Arc<AtomicBool>,
}

impl Meter {
    pub(crate) fn new(allowed: u64, stop: &Stop) -> Self {
        Self { spent: Cell::new(0), allowed, is_disturbed: Cell::new(false), stop: stop.clone() }
    }

    /// A meter for what this one has left.
    pub(crate) fn rest(&self) -> Self {
        Self::new(self.left(), &self.stop)
    }

    pub(crate) fn absorb(&self, part: &Self) {
        self.charge(part.spent.get());
    }

    pub(crate) fn charge(&self, units: u64) {
        self.spent.set(self.spent.get().saturating_add(units));
    }

    /// Charges for `count` things, of which ten cost `units`.
    pub(crate) fn charge_tenths(&self, count: usize, units: u64) {
        self.charge(count as u64 * units / 10);
    }

    /// What was charged, up to what is allowed.
    pub(crate) fn spent(&self) -> u64 {
        self.spent.get().min(self.allowed)
    }

    pub(crate) fn left(&self) -> u64 {
        self.allowed - self.spent()
    }

    pub(crate) fn is_overdrawn(&self) -> bool {
        self.spent.get() > self.allowed
    }
}

impl Stop {
    pub(crate) fn is_canceled(&self) -> bool {
        self.canceled.load(Ordering::Relaxed)
    }

    pub(crate) fn is_due(&self) -> bool {
        self.is_canceled() || self.deadline.is_some_and(|at| Instant::now() >= at)
    }
}
