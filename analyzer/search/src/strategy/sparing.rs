//! Sets a state aside once it has not run an edit, and no longer can.

use std::cell::RefCell;

use pathlens_exec::machine::Machine;
use rustc_hash::FxHashSet;

use super::{Boxed, Strategy};
use crate::focus::Focus;
use crate::run::{Going, Leave, Run};

pub(crate) struct Sparing<'p> {
    pub inner: Boxed<'p>,
    pub edit: &'p Focus<'p>,
    /// The hashes of those states' decisions.
    pub spared: &'p RefCell<FxHashSet<u64>>,
}

#[derive(Clone, Copy, Default)]
struct HasRunTheEdit(bool);

impl<'p> Strategy<'p> for Sparing<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn arrive(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) -> Going {
        self.inner.arrive(vm, run)?;
        let frame = &run.state.frame;
        if run.notes.get::<HasRunTheEdit>().0 {
            return Ok(());
        }
        if self.edit.holds(frame) {
            run.notes.set(HasRunTheEdit(true));
        } else if frame.stack().all(|frame| self.edit.distance(frame, frame.block).is_none()) {
            self.spared.borrow_mut().insert(run.state.path_hash);
            return Err(Leave::Unwanted);
        }
        Ok(())
    }
}
