//! The C front end: source to IR, with a side table of positions. It knows nothing of paths or solvers.

pub mod token;
