//! A function that gets stuck in its callees in other files is explored again without them.
//!
//! That a path leaves those callees out is one of its inputs, so its seed replays the same way.

use pathlens_ir::SymbolRef;

use crate::inputs::{Label, Provenance};
use crate::machine::{Flow, Machine};
use crate::queue::Turn;
use crate::report::sort_paths;
use crate::state::State;
use crate::value::Bits;
use crate::{Budget, Cut, CutReason, Exploration, Request, Severity};

pub(crate) const VARIABLE: &str = "#isolated";

/// What becomes of the calls that leave the function's file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Crossing {
    /// They are always followed, as a verdict on behavior needs.
    #[default]
    Followed,
    /// They are followed, unless a seed says otherwise.
    AsSeeded,
    /// So too, but the first of them sets half of the time aside until there is a path.
    Tentative,
    /// This much has been set aside.
    OnTrial(u64),
    /// They are calls to the outside.
    Isolated,
}

impl<'p> Machine<'p> {
    /// Whether a call to a function with a body is taken as one to the outside.
    pub(crate) fn leaves_out(&mut self, state: &mut State<'p>, callee: SymbolRef) -> Flow<bool> {
        if callee.unit == self.entry.unit || self.crossing == Crossing::Followed {
            return Ok(false);
        }
        if state.world.is_isolated {
            return Ok(true);
        }
        if self.crossing == Crossing::Tentative {
            self.start_trial();
        }
        let is_isolated = self.plain_variable(&Label::outside(VARIABLE), 1, false, Provenance::Shape);
        if self.crossing == Crossing::Isolated {
            self.assume(state, is_isolated)?;
        } else if !self.has_input_for(state, is_isolated) || !self.takes_isolation(state, is_isolated) {
            return Ok(false);
        }
        self.record_cut(state, CutReason::OtherFiles);
        self.assumptions.insert("calls into other files return anything, as calls to the outside do".into());
        state.world_mut().is_isolated = true;
        Ok(true)
    }

    /// Gives back the time that was set aside.
    pub(crate) fn note_path_found(&mut self) {
        if let Crossing::OnTrial(units) = self.crossing {
            self.stop.work = self.stop.work.with_left(self.stop.work.left() + units);
        }
        if matches!(self.crossing, Crossing::Tentative | Crossing::OnTrial(_)) {
            self.crossing = Crossing::AsSeeded;
        }
    }

    /// A search that starts over may not find its paths again. `first` is the crossing that it began with.
    pub(crate) fn note_paths_dropped(&mut self, first: Crossing) {
        if (first, self.crossing) == (Crossing::Tentative, Crossing::AsSeeded) {
            self.crossing = first;
            if self.terms.find_variable(VARIABLE, 1).is_some() {
                self.start_trial();
            }
        }
    }

    fn start_trial(&mut self) {
        let half = self.stop.work.left() / 2;
        self.crossing = Crossing::OnTrial(half);
        self.stop.work = self.stop.work.with_left(half);
    }

    fn has_input_for(&self, state: &State<'p>, condition: Bits) -> bool {
        let seeds = state.seeds.iter().map(|seed| self.inputs.seed_model(*seed));
        seeds.chain([self.witness(state)]).any(|model| condition.eval(&self.terms, model) != 0)
    }

    /// The other way is tried too, since an edit may have opened it.
    fn takes_isolation(&mut self, state: &mut State<'p>, is_isolated: Bits) -> bool {
        let fork = self.fork(state, is_isolated, false);
        if let Some(other) = fork.other {
            self.enqueue(other, Turn::Variant);
        }
        fork.holds
    }
}

impl Request<'_> {
    /// The request for the second exploration. It has a quarter of the time even if the first was slow to stop.
    pub(crate) fn for_isolation(&self, units: u64, paths_found: usize) -> Self {
        let stop = self.stop.with_at_least(units / 4);
        let budget = Budget { max_paths: self.budget.max_paths - paths_found, ..self.budget.clone() };
        Self { seeds: &[], budget, stop, ..self.clone() }
    }

    fn is_past_call_to_other_file(&self, cut: &Cut) -> bool {
        let is_foreign = |key: &str| self.program.find(key).is_some_and(|at| at.unit != self.function.unit);
        std::iter::successors(Some(&*cut.place.context), |it| Some(&*it.caller.as_ref()?.0))
            .any(|it| is_foreign(&it.function))
    }
}

impl Exploration {
    /// Whether it has no path, and stopped short somewhere past a call into another file.
    pub(crate) fn is_lost_in_other_files(&self, request: &Request) -> bool {
        let is_lost = |cut: &Cut| cut.reason == CutReason::Effort || request.is_past_call_to_other_file(cut);
        self.is_pathless_across_files && !self.is_canceled() && self.cuts.iter().any(is_lost)
    }

    /// Whether other files used up its budget with most of its own sides unreached, as when its only paths are a
    /// callee's errors. Only a first search counts: a later one has these paths as seeds, and the clock must add none.
    pub(crate) fn is_held_up_in_other_files(&self, request: &Request) -> bool {
        let is_spent = |cut: &Cut| {
            matches!(cut.reason, CutReason::Effort | CutReason::Steps | CutReason::Memory)
                && request.is_past_call_to_other_file(cut)
        };
        let is_first = request.seeds.is_empty() && request.direction.is_none() && request.shard.is_none();
        is_first
            && (1..request.budget.max_paths).contains(&self.paths.len())
            && 2 * self.branches.reached.len() < self.branches.all.len()
            && !self.is_canceled()
            && self.cuts.iter().any(is_spent)
    }

    fn is_canceled(&self) -> bool {
        self.cuts.iter().any(|cut| cut.reason == CutReason::Canceled)
    }

    /// Adds what an isolated exploration of the same function found.
    pub(crate) fn with_isolated(mut self, isolated: Self) -> Self {
        if !self.paths.is_empty() && isolated.branches.reached.is_subset(&self.branches.reached) {
            self.stats += isolated.stats;
            return self;
        }
        // With no path, the first exploration's assumptions bear only on its faults.
        if self.paths.is_empty() && self.faults.iter().all(|fault| fault.severity == Severity::Hint) {
            self.assumptions.clear();
        }
        self.extend(isolated);
        // The sort is stable, so of two paths that decide alike, the one through the real callees stays.
        sort_paths(&mut self.paths);
        self.paths.dedup_by(|later, kept| later.decisions == kept.decisions);
        Self { is_pathless_across_files: false, ..self }
    }
}
