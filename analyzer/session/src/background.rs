//! Work that nobody waits for. It has few threads, of low priority, and starts only while nothing else runs.

use std::sync::OnceLock;
use std::thread;

use crate::threads::Pool;

/// Of so many cores, it may keep one busy.
const CORES_PER_THREAD: usize = 4;
const NICENESS: i32 = 10;

/// Its threads start when they are first needed.
#[derive(Default)]
pub(crate) struct Background(OnceLock<Option<Pool>>);

impl Background {
    /// `None` if the system gives no further thread.
    pub(crate) fn pool(&self, foreground: &Pool) -> Option<&Pool> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = (cores / CORES_PER_THREAD).clamp(1, foreground.threads());
        self.0
            .get_or_init(|| Pool::named(Some(threads), "background").ok().inspect(|it| it.give_way(NICENESS)))
            .as_ref()
    }
}
