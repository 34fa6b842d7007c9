//! Bit-vector terms, and the layers that decide whether they can hold.

/// Answers that outlive one exploration.
#[derive(Default)]
pub struct Cache;
