//! One step of a function with no harness: values, memory, inputs, faults and the library's models. A step returns an
//! event, and leaves the states that it has forked off to its caller. It knows the IR and the solver, but no source
//! language, no driver, and nothing of which state runs next or why.
//!
//! The names at the root are what a run finds. The modules are for drivers.
#![expect(missing_docs, reason = "what only drivers use is commented where its name is not enough")]

pub mod calls;
mod characters;
pub mod code;
pub mod concrete;
mod decision;
pub mod describe;
mod evidence;
pub mod faults;
mod findings;
pub mod hazard;
mod input;
pub mod inputs;
mod kinds;
pub mod machine;
pub mod memory;
pub mod models;
mod price;
mod quote;
pub mod run;
pub mod scene;
mod seed;
mod spelling;
mod staging;
pub mod state;
pub mod step;
mod stop;
pub mod symbolic;
mod test;
pub mod tree;
pub mod value;

pub use self::decision::*;
pub use self::evidence::Severity;
pub use self::findings::*;
pub use self::input::*;
pub use self::inputs::{Placed, layout_key, placed_members, record_label};
pub use self::kinds::FaultKind;
pub use self::quote::quoted;
pub use self::seed::*;
pub use self::spelling::normal_spelling;
pub use self::staging::Script;
pub use self::staging::cue::Declared;
pub use self::stop::{Allowance, Bounds, Budget, Stop};
pub use self::test::*;
pub use self::tree::condition::{Condition, Wording};
pub use self::tree::course::Course;
pub use self::tree::expression::{comparison, negated};
