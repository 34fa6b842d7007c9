//! The preprocessor, against `cc -E` wherever that has an answer.

mod errors;
mod files;
mod headers;
mod language;
mod literals;
mod prelude;
mod spans;
mod support;
mod toolchain;
