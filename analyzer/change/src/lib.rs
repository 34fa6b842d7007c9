//! Matches two versions of a program, and says what became of each path. It knows the IR and its
//! syntax trees, but no source language, no files, no solver's insides, and nothing of how a verdict is reached.

mod align;
mod analysis;
mod cause;
mod classify;
mod comparison;
mod edit;
mod faults;
mod function;
mod hindsight;
mod ids;
mod impact;
mod matches;
mod members;
mod moves;
mod outcome;
mod pairing;
mod partings;
mod program;
mod projection;
mod relayout;
mod renames;
mod symbols;
mod tree;
mod trim;
mod untouched;
mod uses;

pub use analysis::{Analysis, Means, Version, analyze, analyze_baseline, analyze_isolated, analyze_states};
pub use cause::Explainer;
pub use comparison::{Change, Comparison, Location, LostPath, OldTest, PathChange};
pub use edit::Edit;
pub use function::{FunctionMatch, Mark, Side, is_code, is_touched};
pub use hindsight::Hindsight;
pub use impact::EditImpact;
pub use outcome::{Look, Rulings, look};
pub use partings::{changed_symbols, has_other_constructors, partings, without_positions};
pub use program::ProgramMatch;
pub use relayout::{OneLayout, Widened};
pub use renames::Renames;
