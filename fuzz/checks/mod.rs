//! What must hold for any input, and the inputs to start from. It knows nothing of what makes the inputs: libFuzzer
//! in `targets/`, or a seeded generator in `seeded.rs`.

pub mod c;
pub mod engine;
mod files;
pub mod index;
pub mod ktest;
pub mod mini;
pub mod preprocessor;
pub mod results;
pub mod revision;
mod subject;
pub mod suite;
mod units;
mod words;

pub use files::write_if_asked;
pub use units::check_unit;
pub use words::rearrange;
