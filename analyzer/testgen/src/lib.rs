//! Tests as source text.
