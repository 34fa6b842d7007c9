//! The real binary, as its users meet it: on the command line and over the protocol.

mod cli;
mod protocol;

use pathlens_support as support;
