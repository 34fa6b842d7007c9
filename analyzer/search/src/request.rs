//! What to explore, and how far.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use pathlens_ir::{Name, NodeId, Program, SymbolRef};

use crate::{Decision, Direction, Input, Relations, Route, Seed, Shard};

const LARGEST_REPLAY: u32 = 1 << 12;
const GRACE: Duration = Duration::from_millis(200);

/// Limits on the work for one function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Budget {
    /// Paths to list. The limits on steps and memory grow with it.
    pub max_paths: usize,
    /// Iterations and recursions that an input decides, each time a loop is entered.
    pub loop_bound: u32,
    /// Elements in a buffer or a string.
    pub input_size: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self { max_paths: 512, loop_bound: 32, input_size: 16 }
    }
}

impl Budget {
    /// For running seeds that were found under some budget, and must not be cut by a smaller one. Models of the
    /// library read all that the input size allows, which is slow, so the second is for those that the first cuts.
    pub fn for_replay(seeds: &[Seed]) -> [Self; 2] {
        let index = |input: &Input| match *input.route() {
            Route::Index(_, index) => u32::try_from(index).ok(),
            Route::Bits(_, first, _) => u32::try_from(first / 8).ok(),
            _ => None,
        };
        let spelled = |name: &str| name.strip_suffix(']')?.rsplit_once('[')?.1.parse().ok();
        let values = seeds.iter().flat_map(|seed| &seed.0);
        let largest =
            values.filter_map(|it| it.input.as_ref().map_or_else(|| spelled(&it.name), index)).max();
        let sizes = [largest.unwrap_or(0).clamp(Self::default().input_size, LARGEST_REPLAY), LARGEST_REPLAY];
        sizes.map(|input_size| Self {
            max_paths: seeds.len().max(Self::default().max_paths),
            loop_bound: u32::MAX,
            input_size,
        })
    }
}

/// When to stop, whatever the budget has left.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    /// `None` for no limit on time.
    pub deadline: Option<Instant>,
    /// Another thread sets it once the result is no longer wanted.
    pub canceled: Arc<AtomicBool>,
}

impl Stop {
    /// The flag for Ctrl-C. Unlike any other, it cancels a search whose findings are still wanted.
    pub fn interruption() -> &'static Arc<AtomicBool> {
        static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
        &FLAG
    }

    /// Whether nobody will read the findings.
    pub fn is_abandoned(&self) -> bool {
        self.canceled.load(Ordering::Relaxed) && !Arc::ptr_eq(&self.canceled, Self::interruption())
    }

    /// The same, but after this share of the time that is left.
    pub fn after_share(&self, share: f64) -> Self {
        let now = Instant::now();
        let deadline = self.deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(share));
        Self { deadline, ..self.clone() }
    }

    /// The same, but with time for a replay even if a search has used it all.
    pub fn with_grace(&self) -> Self {
        let soonest = Instant::now() + GRACE;
        Self { deadline: self.deadline.map(|deadline| deadline.max(soonest)), ..self.clone() }
    }
}

/// One function to explore, and how.
#[derive(Clone)]
pub struct Request<'a> {
    /// The version that holds it.
    pub program: &'a Program,
    /// Where every path starts.
    pub function: SymbolRef,
    /// The limits on work.
    pub budget: Budget,
    /// The limit on time.
    pub stop: Stop,
    /// Inputs to try first. A side of a branch that holds one is possible, with no solver.
    pub seeds: &'a [Seed],
    /// Relations between pointer inputs to allow from the start, such as those another version found.
    pub relations: Relations,
    /// Nodes, by their function's key, to spend the budget on first.
    pub focus: &'a [(Name, NodeId)],
    /// Keeps to the paths that it allows.
    pub guide: Option<&'a dyn Guide>,
    /// Keeps to one path for each sequence of the nodes that an edit affects.
    pub direction: Option<Direction<'a>>,
    /// Keeps to one shard's ranges of paths.
    pub shard: Option<Shard<'a>>,
}

impl<'a> Request<'a> {
    /// A request to explore from scratch, within the default budget.
    pub fn new(program: &'a Program, function: SymbolRef) -> Self {
        Self {
            program,
            function,
            budget: Budget::default(),
            stop: Stop::default(),
            seeds: &[],
            relations: Relations::default(),
            focus: &[],
            guide: None,
            direction: None,
            shard: None,
        }
    }
}

/// Confines an exploration to chosen paths. A position sums up the decisions so far, and starts at 0.
pub trait Guide {
    /// The position after a decision, or `None` if no wanted path goes that way.
    fn step(&self, position: u64, decision: &Decision) -> Option<u64>;
}
