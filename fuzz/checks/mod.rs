//! What must hold for any input, and the inputs to start from. It knows nothing of what makes the inputs: libFuzzer
//! in `targets/`, or a seeded generator in `seeded.rs`.

pub mod c;
mod files;
pub mod ktest;
pub mod mini;
pub mod preprocessor;
mod subject;
pub mod suite;
mod units;
mod words;

pub use files::write_if_asked;
pub use units::check_unit;
pub use words::rearrange;
