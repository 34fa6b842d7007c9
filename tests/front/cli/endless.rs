//! Programs that would never end, or never fit.
