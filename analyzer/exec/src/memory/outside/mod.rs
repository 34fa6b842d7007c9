//! What calls to the outside, and writes through other pointers, may have done to memory.

pub mod answers;
pub mod guesses;
pub mod overlap;
pub mod visit;
