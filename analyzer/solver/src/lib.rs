//! Bit-vector terms, and the layers that decide whether they can hold.
//!
//! This crate knows nothing of the IR, of memory or of source positions. Of C it knows only how to
//! print a term.

mod constraints;
mod domain;
mod layers;
mod model;
mod print;
mod simplify;
mod solver;
mod term;
mod tidy;

pub use constraints::Constraints;
pub use layers::{Cache, LayerKind};
pub use model::Model;
pub use print::{Notation, Printer};
pub use solver::{Answer, Effort, Solver, SolverStats};
pub use term::{BinaryOp, FloatConversion, FloatOp, Node, Term, Terms, Var, mask, to_signed};
pub use tidy::tidy;
