//! What memory holds: loads and stores with their checks, inputs that come into being when they are read, and what
//! the outside may have changed.

pub(crate) mod access;
pub(crate) mod address;
mod bounds;
pub mod bytes;
pub mod inputs;
pub mod outside;
mod volatile;
