//! The C front end: source to IR, with a side table of positions. It knows nothing of paths or solvers.

pub mod calls;
mod check;
pub mod files;
mod fold;
mod frontend;
pub mod limits;
pub mod literal;
mod lower;
mod notes;
pub mod preprocess;
mod problem;
mod shift;
mod syntax;
pub mod token;
pub mod toolchain;
mod typed;

pub use files::{Charset, Disk, Files, decode};
pub use frontend::{Draft, Frontend, compile_text};
pub use preprocess::{Define, Dialect, Includer, Options, Preprocessor};
pub use toolchain::{Family, Platform, System, Toolchain, cache_dir};
