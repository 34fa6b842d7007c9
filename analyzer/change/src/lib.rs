//! Matches two versions of a program, and says what became of each path. It knows the IR and its
//! syntax trees, but no source language, no files and no solver's insides.

mod align;
mod analysis;
mod behavior;
mod cause;
mod classify;
mod comparison;
mod conditions;
mod faults;
mod function;
mod ids;
mod impact;
mod matches;
mod members;
mod outcome;
mod pairing;
mod partings;
mod program;
mod projection;
mod reach;
mod renames;
mod share;
mod signature;
mod suspects;
mod symbols;
mod tree;
mod trial;
mod trim;
mod unfollowed;
mod uses;

pub use analysis::{Analysis, Means, Version, analyze, analyze_baseline, analyze_isolated, reanalyze};
pub use behavior::{Behavior, Evidence};
pub use comparison::{Change, Comparison, Location, LostPath, OldTest, PathChange};
pub use function::{FunctionMatch, Mark, Side};
pub use impact::EditImpact;
pub use program::ProgramMatch;
pub use renames::Renames;
pub use share::changed_share;
