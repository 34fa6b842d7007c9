//! Files, settings, baselines and scheduling.
