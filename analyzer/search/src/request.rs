//! What to explore, and how far.

use pathlens_ir::{Name, NodeId, Program, SymbolRef};

use crate::{Decision, Direction, Input, Relations, Route, Seed, Shard, Stop};

const LARGEST_REPLAY: u32 = 1 << 12;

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

/// One function to explore, and how.
#[derive(Clone)]
pub struct Request<'a> {
    /// The version that holds it.
    pub program: &'a Program,
    /// Where every path starts.
    pub function: SymbolRef,
    /// The limits on work.
    pub budget: Budget,
    /// The limit on work.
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
