//! The real binary on source files that are odd, huge or hostile.

mod encodings;
mod limits;
#[path = "../front/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the other test binaries")]
mod support;
