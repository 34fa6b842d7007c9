//! Symbolic execution of one function, with no harness: memory, inputs, seeds and budgets. It knows
//! the IR and the solver, but no source language, and nothing of what an edit changed.

mod code;
mod contrast;
mod crew;
mod directed;
mod evidence;
mod faults;
mod findings;
mod fork;
mod input;
mod inputs;
mod isolation;
mod machine;
mod memory;
mod meter;
mod models;
mod parallel;
mod queue;
mod ranges;
mod report;
mod request;
mod run;
mod search;
mod share;
mod sharpen;
mod state;
mod stealing;
mod stop;
mod test;
mod trace;
mod trail;
mod value;

use std::sync::Arc;

use pathlens_ir::{Program, SymbolRef};
use pathlens_solver::Cache;

pub use self::contrast::{
    Agreement, Contrast, Coverage, Hazard, Hazards, Merge, Pair, Premises, Start, Version, Witness, contrast,
    differing_share, replay_both, rule_on,
};
pub use self::directed::{Bearing, Direction, Impact, Order};
pub use self::evidence::Severity;
pub use self::findings::*;
pub use self::input::*;
pub use self::inputs::{Placed, layout_key, placed_members, record_label};
use self::isolation::Crossing;
use self::machine::{Forking, Machine};
pub use self::meter::Metered;
pub use self::ranges::Shard;
pub use self::request::*;
pub use self::share::path_shares;
pub use self::sharpen::{Sharpened, sharpen};
pub use self::stop::{Allowance, Stop};
pub use self::test::*;
pub use self::trace::{Reading, Trace, TracedStep, VALUES_KEPT, trace};

/// Finds the paths and faults of a function. One with no body has none.
pub fn explore(request: &Request, cache: &Arc<Cache>) -> Exploration {
    if request.guide.is_some() {
        return run(request, cache, Forking::Eager, Crossing::AsSeeded);
    }
    let units = request.stop.work.left();
    let function = request.program.function(request.function);
    let found = function.and_then(|function| parallel::explore_in_parallel(request, function, cache));
    let found = found.unwrap_or_else(|| run(request, cache, Forking::Eager, Crossing::Tentative));
    if !found.is_lost_in_other_files(request) && !found.is_held_up_in_other_files(request) {
        return found;
    }
    let isolated = explore_isolated(&request.for_isolation(units, found.paths.len()), cache);
    found.with_isolated(isolated)
}

/// Finds the paths of a function whose calls into other files are taken as calls to the outside.
pub fn explore_isolated(request: &Request, cache: &Arc<Cache>) -> Exploration {
    run(request, cache, Forking::Eager, Crossing::Isolated)
}

/// Runs the request's seeds and nothing else, with no solver. The result says nothing of other paths.
pub fn replay_all(request: &Request) -> Exploration {
    run(request, &Arc::default(), Forking::Never, Crossing::AsSeeded)
}

/// Runs one seed, with no solver. `None` if it faults or is cut.
pub fn replay(program: &Program, function: SymbolRef, seed: &Seed, stop: &Stop) -> Option<Path> {
    let seeds = std::slice::from_ref(seed);
    for budget in Budget::for_replay(seeds) {
        let mut run =
            replay_all(&Request { seeds, budget, stop: stop.clone(), ..Request::new(program, function) });
        if !run.paths.is_empty() || run.cuts.iter().all(|cut| cut.reason != CutReason::InputSize) {
            return run.paths.pop();
        }
    }
    None
}

fn run(request: &Request, cache: &Arc<Cache>, forking: Forking, crossing: Crossing) -> Exploration {
    let function = request.program.function(request.function);
    function
        .map(|function| Machine { crossing, ..Machine::new(request, cache, forking) }.explore(function))
        .unwrap_or_default()
}
