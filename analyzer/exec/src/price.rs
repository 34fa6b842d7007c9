//! What work costs, in units of about a tenth of a microsecond. The prices are fitted, by least squares, to the time
//! that searches take in stb_image, Lua, zlib and bzip2. The solver has its own.

pub(crate) const STEP: u64 = 2;
pub(crate) const TERM: u64 = 24;
/// An entry of a trail.
pub(crate) const EVENT: u64 = 3;
/// Apart from what the solver does.
pub(crate) const QUERY: u64 = 32;
/// A new state, apart from its size.
pub(crate) const FORK: usize = 128;
/// An input, a write or a call in a test.
pub(crate) const VALUE: usize = 32;
/// Copying so many bytes of a state is one unit, and so is simplifying so many nodes of a term.
pub(crate) const BYTES_PER_UNIT: usize = 384;
pub(crate) const NODES_PER_UNIT: usize = 4;
