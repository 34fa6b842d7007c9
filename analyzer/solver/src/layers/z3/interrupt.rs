//! Stops a Z3 whose answer nobody waits for, which would otherwise keep its memory while the next run takes more.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use z3::Context;

#[derive(Clone, Default)]
pub(super) struct Interrupter(Arc<Mutex<Target>>);

#[derive(Default)]
struct Target {
    context: Option<z3_sys::Z3_context>,
    is_interrupted: bool,
}

// SAFETY: the context is only handed to `Z3_interrupt`, which is meant for other threads.
unsafe impl Send for Target {}

/// While it lives, its thread's context can be interrupted.
pub(super) struct Listening<'a>(&'a Interrupter);

impl Interrupter {
    pub(super) fn listen(&self) -> Listening<'_> {
        let context = Context::thread_local().get_z3_context();
        self.target().context = Some(context);
        Listening(self)
    }

    pub(super) fn interrupt(&self) {
        let mut target = self.target();
        target.is_interrupted = true;
        if let Some(context) = target.context {
            // SAFETY: the context lives as long as its thread, which must take this lock to end.
            unsafe { z3_sys::Z3_interrupt(context) }
        }
    }

    /// Z3 itself forgets an interrupt that comes between two checks.
    pub(super) fn is_interrupted(&self) -> bool {
        self.target().is_interrupted
    }

    fn target(&self) -> MutexGuard<'_, Target> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        self.0.target().context = None;
    }
}
