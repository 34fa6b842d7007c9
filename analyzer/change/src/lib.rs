//! Matches two versions of a function and classifies their paths.
