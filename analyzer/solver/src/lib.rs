//! Bit-vector terms, and the layers that decide whether they can hold.
//!
//! This crate knows nothing of the IR, of memory or of source positions. Of C it knows only how to
//! print a term.
//!
//! Build conditions in a [`Terms`], gather those of a path in [`Constraints`], and ask a [`Solver`] whether
//! a goal can hold too. Solvers share a [`Cache`], whose [`Setup`] chooses their layers, a [`Store`] in which
//! answers last, and a [`SolverProgram`] to ask in place of Z3. Answers are filed by [`Key`].
//!
//! What a solver answers, and the [work](Solver::work) that it counts, depend only on what it was asked. A cache
//! or a store saves time, and changes neither.
//!
//! This is `cargo run -p pathlens-solver --example reuse`:
//!
//! ```no_run
#![doc = include_str!("../examples/reuse.rs")]
//! ```

mod cache;
mod constraints;
mod count;
mod domain;
mod key;
mod layers;
mod model;
mod print;
mod simplify;
mod solver;
mod store;
mod term;
mod tidy;
mod work;

pub use cache::{Cache, Setup};
pub use constraints::Constraints;
pub use count::{Counter, Share};
pub use key::Key;
pub use layers::{Consequences, Formula, IntegerSolver, LayerKind, SolverProgram, z3_version};
pub use model::Model;
pub use print::{Excerpt, Notation, Printer, Reading};
pub use solver::{Answer, Effort, Solver, SolverStats};
pub use store::{STORE_FORMAT, Shelf, Store};
pub use term::{BinaryOp, FloatConversion, FloatOp, Node, Term, Terms, Var, mask, to_signed};
pub use tidy::tidy;
