//! When to stop. Work is counted and not timed, so that a result is the same on any machine.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use crate::CutReason;

/// The units in an effort of 1. One is about a tenth of a microsecond.
const UNITS_PER_EFFORT: f64 = 2e7;
/// The effort that a replay has even if a search has used it all.
const GRACE: f64 = 0.1;

/// Bounds on what is explored of one function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Budget {
    /// Paths to list. The limits on steps and memory grow with it.
    pub max_paths: usize,
    /// Iterations and recursions that an input decides, each time a loop is entered.
    pub loop_bound: u32,
    /// Elements in a buffer or a string.
    pub input_size: u32,
    /// Those two bind the symbolic search alone, and no replay. These bind the concrete search, if there is to be one.
    pub concrete: Option<Bounds>,
    /// Whether states are also built by calls to the program's own functions.
    pub builds_states: bool,
}

/// As in a [`Budget`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub loop_bound: u32,
    pub input_size: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self { max_paths: 512, loop_bound: 32, input_size: 16, concrete: None, builds_states: false }
    }
}

/// Some work. Its clones and its shares all draw on one counter.
#[derive(Clone, Debug)]
pub struct Allowance {
    spent: Arc<AtomicU64>,
    end: u64,
}

/// When to stop, whatever the bounds have left.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    /// By default it has no end.
    pub work: Allowance,
    /// A backstop. A result that it cuts does not repeat.
    pub deadline: Option<Instant>,
    /// Another thread sets it once the result is no longer wanted.
    pub canceled: Arc<AtomicBool>,
}

impl Default for Allowance {
    fn default() -> Self {
        Self::of(f64::INFINITY)
    }
}

impl Allowance {
    /// An effort of 1 is about two seconds.
    pub fn of(effort: f64) -> Self {
        Self { spent: Arc::default(), end: (effort * UNITS_PER_EFFORT) as u64 }
    }

    /// The effort that has gone into it and its shares.
    pub fn spent(&self) -> f64 {
        self.spent.load(Relaxed) as f64 / UNITS_PER_EFFORT
    }

    /// In units.
    pub fn left(&self) -> u64 {
        self.end.saturating_sub(self.spent.load(Relaxed))
    }

    /// Counts work, which may go past the end.
    pub fn spend(&self, units: u64) {
        self.spent.fetch_add(units, Relaxed);
    }

    /// The same counter, with this many units from now on.
    pub fn with_left(&self, units: u64) -> Self {
        Self { spent: self.spent.clone(), end: self.spent.load(Relaxed).saturating_add(units) }
    }
}

impl Stop {
    /// The flag for Ctrl-C. Unlike any other, it cancels a search whose findings are still wanted.
    pub fn interruption() -> &'static Arc<AtomicBool> {
        static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
        &FLAG
    }

    /// Whether nobody will read the findings.
    pub fn is_abandoned(&self) -> bool {
        self.canceled.load(Relaxed) && !Arc::ptr_eq(&self.canceled, Self::interruption())
    }

    /// Why work must end now, if it must.
    pub fn reason(&self) -> Option<CutReason> {
        if self.canceled.load(Relaxed) {
            Some(CutReason::Canceled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Some(CutReason::Timeout)
        } else {
            (self.work.left() == 0).then_some(CutReason::Effort)
        }
    }

    /// The same, but after this share of the work that is left.
    pub fn after_share(&self, share: f64) -> Self {
        self.with_left((self.work.left() as f64 * share) as u64)
    }

    /// The same, but with this many units left.
    pub fn with_left(&self, units: u64) -> Self {
        Self { work: self.work.with_left(units), ..self.clone() }
    }

    /// The same, but with enough work left for a replay.
    pub fn with_grace(&self) -> Self {
        self.with_at_least(Allowance::of(GRACE).left())
    }

    /// The same, but with at least this many units left.
    pub fn with_at_least(&self, units: u64) -> Self {
        self.with_left(self.work.left().max(units))
    }
}
