//! How far a command has got, and stopping it early.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

/// Where the work on one file stands.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    /// As the report names it.
    pub file: &'a Path,
    /// The functions that have finished.
    pub done: usize,
    /// The functions to do.
    pub total: usize,
}

/// Ends this process's checks, comparisons and updates of tests. Each gives what it has so far.
pub fn interrupt() {
    interruption().store(true, Ordering::Relaxed);
}

/// Whether [`interrupt`] has been called.
pub fn is_interrupted() -> bool {
    interruption().load(Ordering::Relaxed)
}

/// What cancels the work that no save started.
pub(crate) fn interruption() -> &'static Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
    &FLAG
}
