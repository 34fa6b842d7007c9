//! Drops a state once it has not met the focus, and no longer can.

use pathlens_exec::machine::Machine;

use super::{Boxed, Strategy};
use crate::run::{Going, Leave, Run};

pub struct Toward<'p> {
    pub inner: Boxed<'p>,
}

impl<'p> Strategy<'p> for Toward<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn arrive(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) -> Going {
        self.inner.arrive(vm, run)?;
        let focus = &self.inner.lanes().focus;
        let is_on_its_way =
            || run.state.frame.stack().any(|frame| focus.distance(frame, frame.block).is_some());
        if run.notes.has_passed_focus || is_on_its_way() { Ok(()) } else { Err(Leave::Unwanted) }
    }
}
