//! The real binary on source files that are odd, huge or hostile.

mod encodings;
mod limits;

use pathlens_support as support;
