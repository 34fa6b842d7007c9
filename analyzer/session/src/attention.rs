//! What the user is waiting for or looking at, which a run takes out of turn.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

const PLACES_KEPT: usize = 4;

/// Clones share all of it.
#[derive(Clone, Default)]
pub struct Attention {
    wanted: Arc<Mutex<Vec<String>>>,
    /// Bytes of the file, the latest first.
    places: Arc<Mutex<Vec<Range<usize>>>>,
    waiting: Arc<Mutex<Arc<()>>>,
}

/// While one is held, no function is left to the background.
pub struct Waiting(#[expect(dead_code, reason = "it is only counted")] Arc<()>);

impl Attention {
    /// Has the run under way start on this function now, unless it has already.
    pub fn want(&self, function: &str) {
        let mut wanted = self.wanted.lock();
        wanted.retain(|name| name != function);
        wanted.push(function.to_owned());
    }

    /// The functions in these bytes are on the screen, or are being edited.
    pub fn look_at(&self, bytes: Range<usize>) {
        let mut places = self.places.lock();
        places.retain(|known| *known != bytes);
        places.insert(0, bytes);
        places.truncate(PLACES_KEPT);
    }

    /// For a request that needs every function.
    pub fn wait_for_all(&self) -> Waiting {
        Waiting(self.waiting.lock().clone())
    }

    /// The one that was asked for last.
    pub(crate) fn take(&self) -> Option<String> {
        self.wanted.lock().pop()
    }

    pub(crate) fn places(&self) -> Vec<Range<usize>> {
        self.places.lock().clone()
    }

    pub(crate) fn waits_for_all(&self) -> bool {
        Arc::strong_count(&self.waiting.lock()) > 1
    }
}
