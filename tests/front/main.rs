//! The real binary, as its users meet it: on the command line and over the protocol.

mod cli;
#[allow(dead_code)]
#[path = "../../survey/libraries.rs"]
mod libraries;
mod protocol;
mod support;
