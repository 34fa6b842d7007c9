//! Whether calls into other files are followed. That a path leaves them out is one of its inputs, so its seed
//! replays the same way.

use pathlens_exec::Label;
use pathlens_exec::inputs::Provenance;
use pathlens_exec::machine::{Flow, Halt, Machine};
use pathlens_ir::SymbolRef;

use super::{Lanes, Strategy};
use crate::run::{Leave, Run};
use crate::{CutReason, Exploration};

pub(crate) const ISOLATED: &str = "#isolated";

/// What becomes of the calls that leave the function's file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Crossing {
    /// They are followed, unless a seed says otherwise.
    AsSeeded,
    /// So too, but the first of them sets half of the work aside until there is a path.
    Tentative,
    /// This much has been set aside.
    OnTrial(u64),
    /// They are calls to the outside.
    Isolated,
}

pub(super) struct Isolation<'p> {
    lanes: Lanes<'p>,
    crossing: Crossing,
    backtracks: bool,
}

impl<'p> Isolation<'p> {
    pub(super) fn new(lanes: Lanes<'p>, crossing: Crossing) -> Self {
        Self { lanes, crossing, backtracks: false }
    }
}

impl<'p> Strategy<'p> for Isolation<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut self.lanes)
    }

    /// Until a path is found, every other turn goes to the latest fork, which is nearest to the end of one.
    fn select(&mut self, vm: &mut Machine<'p>) -> Option<Run<'p>> {
        self.backtracks = !self.backtracks && matches!(self.crossing, Crossing::OnTrial(_));
        self.backtracks.then(|| self.lanes.latest()).flatten().or_else(|| self.lanes.select(vm))
    }

    fn follows(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, callee: SymbolRef) -> Flow<bool> {
        let state = &mut run.state;
        if callee.unit == vm.entry.unit || state.world.has_skipped_a_body {
            return Ok(callee.unit == vm.entry.unit);
        }
        if self.crossing == Crossing::Tentative {
            let half = vm.stop.work.left() / 2;
            (self.crossing, vm.stop.work) = (Crossing::OnTrial(half), vm.stop.work.with_left(half));
        }
        let is_isolated = vm.plain_variable(&Label::outside(ISOLATED), 1, false, Provenance::Shape);
        let seeds = state.seeds.iter().map(|seed| vm.inputs.seed_model(*seed));
        if self.crossing == Crossing::Isolated {
            vm.assume(state, is_isolated)?;
        } else if seeds.chain([vm.witness(state)]).any(|model| is_isolated.eval(&vm.terms, model) != 0) {
            // The other way is tried too, since an edit may have opened it.
            let fork = vm.fork(state, is_isolated, false);
            vm.offshoots.extend(fork.other);
            if !fork.holds {
                return Ok(true);
            }
        } else {
            return Ok(true);
        }
        vm.record_cut(state, CutReason::OtherFiles);
        vm.assumptions.insert("calls into other files return anything, as calls to the outside do".into());
        Ok(false)
    }

    fn leave(&mut self, vm: &mut Machine<'p>, _: &Run<'p>, why: &Leave) {
        let has_ended = matches!(why, Leave::Halted(Halt::Returned(_) | Halt::Exited(_)));
        if has_ended
            && self.crossing != Crossing::Isolated
            && let Crossing::OnTrial(units) = std::mem::replace(&mut self.crossing, Crossing::AsSeeded)
        {
            vm.stop.work = vm.stop.work.with_left(vm.stop.work.left() + units);
        }
    }

    fn conclude(&mut self, found: &mut Exploration) {
        found.is_pathless_across_files = matches!(self.crossing, Crossing::OnTrial(_));
    }
}
