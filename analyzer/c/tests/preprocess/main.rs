//! The preprocessor, against `cc -E` wherever that has an answer.

mod headers;
mod language;
mod support;
