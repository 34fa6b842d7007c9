//! Bounds that keep any input from exhausting the stack, the memory or the user's patience.

/// How many tokens and comments a file may have.
pub(crate) const TOKENS: usize = 1_500_000;

/// How many bytes a name may have.
pub(crate) const NAME_LENGTH: usize = 1024;

/// How many problems are listed. A file with more syntax errors is not analyzed.
pub(crate) const PROBLEMS: usize = 10_000;

/// How deep blocks and expressions may nest. A chain of `else if` or `+` nests too.
pub(crate) const DEPTH: usize = 200;

/// How deep arrays and records may hold one another.
pub(crate) const TYPE_DEPTH: usize = 32;

/// How many bytes a value may have. Values are copied and compared part by part.
pub(crate) const VALUE_SIZE: u64 = 1 << 15;

/// How many bytes a file's globals and constants may have in all.
pub(crate) const DATA: usize = 128 << 20;

/// How many instructions the functions of a file may be lowered to.
pub(crate) const INSTRUCTIONS: usize = 1_500_000;
