//! What an analysis tells its user: the data, its severities and its wording. It is handed findings, and never executes
//! anything: no search, replay or solver. It knows nothing of projects, settings or saves.

mod analyzed;
mod data;
pub mod describe;
mod example;
mod limits;
mod location;
pub mod markdown;
mod merge;
mod stowed;
mod text;

pub use analyzed::{Analyzed, Findings};
pub use data::*;
pub use describe::{Branch, BranchWay, Note, Walk};
pub use example::Example;
pub use limits::Limits;
pub use location::{Location, Problem};
pub use merge::{MergeError, items, merge, parse_report};
pub use stowed::{Premises, Stowage, Stowed, StowedFindings, decode, encode};
pub use text::{count, listed, on_one_line, shorten};
