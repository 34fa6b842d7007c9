//! Matches two versions of a program, and says what became of each path. It knows the IR and its
//! syntax trees, but no source language, no files and no solver's insides.

mod align;
mod analysis;
mod cause;
mod classify;
mod comparison;
mod faults;
mod function;
mod ids;
mod matches;
mod outcome;
mod pairing;
mod program;
mod projection;
mod renames;
mod symbols;
mod tree;
mod trim;

pub use analysis::{Analysis, Version, analyze, reanalyze};
pub use comparison::{Change, Comparison, Location, LostPath, PathChange};
pub use function::{FunctionMatch, Mark, Side};
pub use program::ProgramMatch;
pub use renames::Renames;
