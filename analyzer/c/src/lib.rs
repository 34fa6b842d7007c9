//! The C front end: source to IR, with a side table of positions. It knows nothing of paths or solvers.

pub mod files;
mod frontend;
pub mod literal;
pub mod preprocess;
pub mod token;
pub mod toolchain;

pub use files::{Disk, Files, decode};
pub use frontend::{Frontend, compile_text};
pub use preprocess::{Define, Options, Preprocessor};
pub use toolchain::Toolchain;
