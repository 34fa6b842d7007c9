//! How far a command has got, and stopping it early.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pathlens_report::FileReport;
use pathlens_search::Stop;

/// Where the work on one file stands.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    /// As the report names it.
    pub file: &'a Path,
    /// The functions that have finished.
    pub done: usize,
    /// The functions to do.
    pub total: usize,
    /// With the functions that have finished, up to the first that has not. Their order is the same in every run.
    pub so_far: Option<&'a FileReport>,
}

/// A file's place in a run.
#[derive(Clone, Default)]
pub(crate) struct Turn {
    pub own: usize,
    /// That of the first file which has not been handed over.
    pub current: Arc<AtomicUsize>,
}

impl Turn {
    pub(crate) fn has_come(&self) -> bool {
        self.own == self.current.load(Ordering::SeqCst)
    }
}

/// Ends this process's checks, comparisons and updates of tests. Each gives what it has so far.
pub fn interrupt() {
    Stop::interruption().store(true, Ordering::Relaxed);
}

/// Whether [`interrupt`] has been called.
pub fn is_interrupted() -> bool {
    Stop::interruption().load(Ordering::Relaxed)
}
