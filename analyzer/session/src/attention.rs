//! The functions that someone is waiting for, which a run takes out of turn.

use std::sync::{Arc, Mutex};

use pathlens_project::locked;

/// Clones share one list.
#[derive(Clone, Default)]
pub struct Attention(Arc<Mutex<Vec<String>>>);

impl Attention {
    /// Has the run under way start on this function now, unless it has already.
    pub fn want(&self, function: &str) {
        let mut wanted = locked(&self.0);
        wanted.retain(|name| name != function);
        wanted.push(function.to_owned());
    }

    /// The one that was asked for last.
    pub(crate) fn take(&self) -> Option<String> {
        locked(&self.0).pop()
    }
}
