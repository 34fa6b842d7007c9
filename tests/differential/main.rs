//! Holds the real binary's reports against known counts, real code, and what `cc` makes of the same source.

mod builds;
mod cases;
mod csmith;
mod engines;
mod jsmn;
mod known;
mod language;
mod library;
mod long_double;
mod random;
mod survey;
mod targets;
mod worlds;

use pathlens_support as support;
