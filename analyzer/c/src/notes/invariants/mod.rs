//! `// pathlens: invariant`. Each becomes a function of its own, which the others call on their inputs and as they return.

mod definitions;
mod guards;

pub(crate) use self::definitions::definitions;
pub(crate) use self::guards::enforce;

/// How the name of such a function begins, until it is compiled.
const PREFIX: &str = "__pathlens_invariant_";
