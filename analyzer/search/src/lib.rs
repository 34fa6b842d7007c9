//! Drives the execution of one function: which state runs next, for how long, and what is made of its end. Drivers
//! list paths, count inputs, sharpen tests or trace one input; strategies compose under any of them.
//! It knows no source language, nothing of what an instruction does, and nothing of what an edit changed.
//!
//! The names at the root are for those who ask for a search. The modules are for drivers in other crates.

#![expect(missing_docs, reason = "what only drivers use is commented where its name is not enough")]

mod confirm;
mod crew;
mod deep;
pub mod driver;
mod examples;
mod exploration;
mod explorer;
mod fallback;
pub mod focus;
pub mod fuzz;
mod parallel;
mod real;
mod relatives;
mod request;
mod reuse;
pub mod run;
mod scenes;
pub mod share;
mod sharpen;
mod slips;
pub mod strategy;
mod trace;

use std::sync::Arc;

pub use pathlens_exec::concrete::{Remains, Shown};
use pathlens_exec::machine::Forking;
pub use pathlens_exec::scene::{self, Scene};
pub use pathlens_exec::tree::once::sharing;
pub use pathlens_exec::{
    Allowance, Aside, Binding, Bounds, Budget, Claim, Condition, Context, Course, Cut, CutReason, Datum,
    Decision, Declared, Fault, FaultKind, Given, Input, InputOrigin, Known, Member, Naming, ON_ALIGNMENT,
    Object, ObjectKind, Outcome, OutsideCall, Path, Place, Placed, Relations, Root, Route, Script, Seed,
    Severity, Stats, Step, Stop, Test, VolatileWrite, Way, Wording, comparison, layout_key, negated,
    normal_spelling, placed_members, quoted, record_label,
};
use pathlens_ir::{Program, SymbolRef};
use pathlens_solver::Cache;

pub use self::confirm::Confirmer;
pub use self::examples::{Examples, TestRun};
pub use self::exploration::{Branches, Exploration, Part, all_sides};
pub use self::real::covers;
pub use self::relatives::lenders;
pub use self::request::Request;
pub use self::reuse::{Extent, Reuse};
pub use self::scenes::{
    Built, Critic, Leads, MOST_AIMED_STEPS, Rehearsal, Steadiness, builders, built_inputs, can_be_invented,
    can_be_staged, flatten, has_a_blank, invent_lengths, performed, restage, seek_scene,
};
pub use self::share::path_shares;
pub use self::sharpen::{Sharpened, sharpen};
pub use self::slips::{Catch, Trial, catches};
use self::strategy::Crossing;
pub use self::strategy::{Bearing, Direction, Guide, Impact, Order, Shard};
pub use self::trace::{Trace, TracedStep, VALUES_KEPT, trace};

/// Finds the paths and faults of a function. One with no body has none.
pub fn explore(request: &Request, cache: &Arc<Cache>) -> Exploration {
    if request.guide.is_some() {
        return run(request, cache, Forking::Eager, Crossing::AsSeeded);
    }
    scenes::with_scenes(request, cache, |request| explore_invented(request, cache)).graded(request)
}

fn explore_invented(request: &Request, cache: &Arc<Cache>) -> Exploration {
    let units = request.stop.work.left();
    // A property answers for every file that it calls.
    let is_property = request.program.function(request.function).is_some_and(|it| it.is_property);
    let found = deep::explore_deeply(request, cache);
    if is_property || (!found.is_lost_in_other_files(request) && !found.is_held_up_in_other_files(request)) {
        return confirm::confirmed(request, found);
    }
    let isolated = explore_isolated(&request.for_isolation(units, found.paths.len()), cache);
    confirm::confirmed(request, found).with_isolated(isolated)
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
    replay_all(&Request { seeds, stop: stop.clone(), ..Request::new(program, function) }).paths.pop()
}

fn run(request: &Request, cache: &Arc<Cache>, forking: Forking, crossing: Crossing) -> Exploration {
    scenes::apart(request, cache, |own| match own.seeds {
        [] if forking == Forking::Never && !request.seeds.is_empty() => Exploration::default(),
        _ => explorer::list_paths(
            own.machine(cache, forking),
            strategy::compose(own, crossing),
            own.shard.is_none(),
            None,
        ),
    })
}
