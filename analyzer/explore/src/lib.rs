//! Symbolic execution of one function, with no harness: memory, inputs, seeds and budgets. It knows
//! the IR and the solver, but no source language, and nothing of what an edit changed.

mod findings;
mod request;
mod test;

pub use findings::*;
pub use request::*;
pub use test::*;
