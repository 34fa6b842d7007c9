//! Globals that are read by code which no call was given: handlers, destructors and the library itself.

use pathlens_exec::hazard::Harm;
use pathlens_exec::machine::hazard;
use pathlens_exec::memory::outside::visit::{callee_name, global_of};
use pathlens_exec::state::CallRecord;
use pathlens_flow::{Occasion, Reach, uses_variable};
use pathlens_ir::SymbolRef;
use pathlens_search::{Input, Route};

use super::comparer::{Comparer, Holder, NEW};
use super::events::Group;

impl Comparer<'_, '_> {
    /// Whether either version has written anything that [`Self::onlookers`] would compare.
    pub(super) fn has_onlookers(&self) -> bool {
        let is_seen = |it| self.is_read_at(Occasion::Signal, it) || self.is_used_by("", it).is_some();
        self.written_objects().into_iter().any(is_seen)
    }

    /// Compares what a signal handler or the library may read during some calls.
    pub(super) fn onlookers(&mut self, groups: [&Group; 2]) {
        for at in 0..groups[0].len().max(groups[1].len()) {
            let calls = groups.map(|group| &*group[at.min(group.len() - 1)]);
            let (Some(old), Some(new)) = (&calls[0].visit, &calls[1].visit) else { continue };
            self.look_at([old.sight.clone(), new.sight.clone()]);
            self.handlers(Occasion::Signal);
            let is_in_step = groups[0].len() == groups[1].len();
            self.library_variables(calls, is_in_step, new.reach >= Reach::Escaped);
        }
    }

    pub(super) fn exit_handlers(&mut self) {
        let world = &self.ends[NEW].state.world;
        let callee = world.calls.last().map(|call| &*call.callee);
        if !world.is_cut_short && !matches!(callee, Some("abort" | "__builtin_trap")) {
            self.handlers(Occasion::Exit);
        }
    }

    /// Whether a handler has been installed by then is not known.
    fn handlers(&mut self, occasion: Occasion) {
        if !self.written_objects().into_iter().any(|it| self.is_read_at(occasion, it)) {
            return;
        }
        let reader = if occasion == Occasion::Exit { "an exit handler" } else { "a signal handler" };
        for holders in self.written_inputs() {
            if let Some(holder) = holders.into_iter().rfind(|it| self.is_read_at(occasion, *it)) {
                self.if_read_by(reader, holder, holders);
            }
        }
    }

    fn library_variables(&mut self, calls: [&CallRecord; 2], is_in_step: bool, may_use_any: bool) {
        for holders in self.written_inputs() {
            let uses = calls.map(|call| self.is_used_by(&call.callee, holders[1]));
            let (callee, count) = (callee_name(calls[1]), self.differences.len());
            if is_in_step && uses == [Some(true); 2] {
                self.whole_input(holders);
            } else if uses.iter().flatten().any(|is_used| *is_used || may_use_any) {
                self.if_read_by(&callee, holders[1], holders);
            }
            self.differences[count..].iter_mut().for_each(|it| it.subject += &format!(" at {callee}"));
        }
    }

    fn if_read_by(&mut self, reader: &str, holder: Holder, holders: [Holder; 2]) {
        let hazard = self.shared(holder).and_then(|shared| {
            let harm = Harm::Uses(Input::outside(reader), shared.input.clone());
            hazard(self.machine(holder.side), harm, || format!("{reader} reads `{}`", shared.whole_name()))
        });
        self.under(hazard, |this| this.whole_input(holders));
    }

    fn is_read_at(&self, occasion: Occasion, holder: Holder) -> bool {
        self.root(holder).is_some_and(|at| self.twins.twin(holder.side).own().flow.is_read_at(occasion, at))
    }

    /// `None` unless it is a variable that the library uses unasked.
    fn is_used_by(&self, callee: &str, holder: Holder) -> Option<bool> {
        let machine = self.machine(holder.side);
        let symbol = machine.program.symbol(global_of(machine, holder.object)?);
        uses_variable(callee, &symbol.name).filter(|_| symbol.is_public)
    }

    /// The global that an object is, or is reached through.
    fn root(&self, holder: Holder) -> Option<SymbolRef> {
        let machine = self.machine(holder.side);
        global_of(machine, holder.object).or_else(|| {
            let Route::Global(key) = self.shared(holder)?.input.ancestry().last()?.route() else {
                return None;
            };
            machine.program.find(key)
        })
    }
}
