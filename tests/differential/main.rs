//! Holds the real binary's reports against known counts, real code, and what `cc` makes of the same source.

mod builds;
mod cases;
mod csmith;
mod jsmn;
mod known;
#[path = "../language/mod.rs"]
mod language;
#[path = "../../survey/libraries.rs"]
mod libraries;
mod library;
mod random;
#[path = "../../bench/subject.rs"]
mod subject;
#[path = "../front/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the other test binary")]
mod support;
mod survey;
mod targets;
mod worlds;
