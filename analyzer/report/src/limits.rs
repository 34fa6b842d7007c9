//! How far the work on one function may go.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use pathlens_search::{Allowance, Budget, Stop};

/// How many times its effort a search may take again, to get back to where an earlier one stopped.
const MOST_REPLAYED: f64 = 4.0;

/// What a function is explored within, and what its report names where that cut it short.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// On its paths, loops and inputs.
    pub budget: Budget,
    /// On its work, which is counted.
    pub effort: f64,
    /// On the clock. It is a backstop, far above what the effort needs.
    pub seconds: f64,
}

impl Limits {
    /// When work on a function that starts now must end.
    pub fn stop(&self, canceled: &Arc<AtomicBool>) -> Stop {
        let limit = Duration::try_from_secs_f64(self.seconds).ok();
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        Stop { work: Allowance::of(self.effort), deadline, canceled: canceled.clone() }
    }

    /// For a further step: this share of the effort, whatever has been spent, and what is left of the time.
    pub fn again(&self, share: f64, stop: &Stop) -> Stop {
        Stop { work: Allowance::of(self.effort * share), ..stop.clone() }
    }

    /// With a whole budget beyond what `known` paths take.
    pub fn beyond(&self, known: usize) -> Self {
        let paths = self.budget.max_paths;
        let growth = 1.0 + (known as f64 / paths as f64).min(MOST_REPLAYED);
        let budget = Budget { max_paths: paths.saturating_add(known), ..self.budget.clone() };
        Self { budget, effort: self.effort * growth, seconds: self.seconds * growth }
    }
}
