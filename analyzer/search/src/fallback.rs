//! A function that gets stuck in its callees in other files is explored again without them.

use crate::exploration::sort_paths;
use crate::{Budget, Cut, CutReason, Exploration, Request, Severity};

impl Request<'_> {
    /// The request for the second exploration. It has a quarter of the work even if the first was slow to stop.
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
    /// callee's errors. Only a first search counts: a later one has these paths as seeds.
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
        let stubbed = isolated.branches.reached.difference(&self.branches.reached).count();
        self.extend(isolated);
        self.assumptions.extend((stubbed > 0).then(|| {
            let sides = if stubbed == 1 { "side needs" } else { "sides need" };
            format!("calls into other files can give the answers that {stubbed} {sides}")
        }));
        // The sort is stable, so of two paths that decide alike, the one through the real callees stays.
        sort_paths(&mut self.paths);
        self.paths.dedup_by(|later, kept| later.course.hash() == kept.course.hash());
        Self { is_pathless_across_files: false, ..self }
    }
}
