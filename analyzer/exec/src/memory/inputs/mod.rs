//! Inputs with no harness. Each comes into being when first used.

pub(crate) mod casts;
mod hidden;
pub mod initial;
mod objects;
mod parameters;
mod relate;
pub(crate) mod sentinels;
pub(crate) mod tables;
