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
/// For the copy of memory that a comparison keeps at an outside call.
pub(crate) const OBJECTS_PER_UNIT: usize = 2;

/// Asking whether one write may have hit some bytes of another object.
pub(crate) const OVERLAP: usize = 2;

/// For the concrete engine: making one, a run, a model's call, and a new input, operation or value of a seed.
pub(crate) const ENGINE: u64 = 3000;
pub(crate) const CONCRETE_RUN: u64 = 6;
pub(crate) const MODEL: u64 = 20;
pub(crate) const CONCRETE_INPUT: u64 = 60;
pub(crate) const CONCRETE_OP: u64 = 1;
pub(crate) const CONCRETE_VALUE: u64 = 4;
pub(crate) const CONCRETE_STEPS_PER_UNIT: u64 = 36;
/// A detour from the inner loop, an edge, an object or a read of an input.
pub(crate) const CONCRETE_EVENTS_PER_UNIT: u64 = 4;
pub(crate) const HASHED_BYTES_PER_UNIT: u64 = 48;
pub(crate) const CONCRETE_BYTES_PER_UNIT: u64 = 1024;
