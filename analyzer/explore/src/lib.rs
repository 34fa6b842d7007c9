//! Symbolic execution of one function, with no harness: memory, inputs, seeds and budgets. It knows
//! the IR and the solver, but no source language, and nothing of what an edit changed.

mod findings;
mod request;
mod test;

pub use findings::*;
pub use request::*;
pub use test::*;

use std::sync::Arc;

use pathlens_ir::{Program, SymbolRef};
use pathlens_solver::Cache;

/// Finds the paths and faults of a function.
pub fn explore(_request: &Request, _cache: &Arc<Cache>) -> Exploration {
    unimplemented!()
}

/// Runs one seed, with no solver. `None` if it faults or is cut.
pub fn replay(_program: &Program, _function: SymbolRef, _seed: &Seed) -> Option<Path> {
    unimplemented!()
}
