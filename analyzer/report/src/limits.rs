//! How far the work on one function may go.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use pathlens_search::{Allowance, Budget, Stop};

const MOST_REPLAY_TIMEOUTS: f64 = 4.0;

/// What a function is explored within, and what its report names where that cut it short.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// On its paths, loops and inputs.
    pub budget: Budget,
    /// On the clock.
    pub seconds: f64,
}

impl Limits {
    /// When work that starts now must end, if it may take this share of the timeout.
    pub fn stop(&self, share: f64, canceled: &Arc<AtomicBool>) -> Stop {
        let limit = Duration::try_from_secs_f64(self.seconds * share).ok();
        Stop {
            work: Allowance::of(self.seconds * share / 2.0),
            deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
            canceled: canceled.clone(),
        }
    }

    /// With a whole budget beyond what `known` paths take.
    pub fn beyond(&self, known: usize) -> Self {
        let paths = self.budget.max_paths;
        let growth = 1.0 + (known as f64 / paths as f64).min(MOST_REPLAY_TIMEOUTS);
        let budget = Budget { max_paths: paths.saturating_add(known), ..self.budget.clone() };
        Self { budget, seconds: self.seconds * growth }
    }
}
