//! What the report on an edit is made from.

use std::sync::Arc;

use pathlens_change::{Location, Renames, Side};
use pathlens_search::Test;

use crate::analyzed::Analyzed;
use crate::data::FaultReport;
use crate::example::{Cues, Example, Tested};
use crate::stowed::Stowed;

/// Two versions of a function, and how they compare.
pub struct Edit<'a> {
    /// The baseline.
    pub old: &'a Analyzed,
    /// The present version.
    pub new: &'a Analyzed,
    /// The versions that were compared, whose types the witnesses have. They may be earlier than those above.
    pub compared: [&'a Stowed; 2],
    /// What became of each path.
    pub comparison: &'a pathlens_change::Comparison,
    /// What became of its outcomes.
    pub verdict: &'a pathlens_prove::Verdict,
    /// From the old version's inputs to the new one's.
    pub renames: &'a Renames,
}

impl Edit<'_> {
    pub(super) fn tested<'t>(&'t self, side: Side, test: &'t Test) -> Tested<'t> {
        let Stowed { program, function, .. } = self.compared[side as usize];
        Tested { program, function: *function, test }
    }

    pub(super) fn old_example(&self, test: &Test) -> Arc<Example> {
        Example::new(self.tested(Side::Old, test), Cues::default())
    }

    pub(super) fn new_example(&self, test: &Test) -> Arc<Example> {
        Example::new(self.tested(Side::New, test), Cues::default())
    }

    /// Whether a new fault is an alarm. One that only an invented state shows is so only if the edit has loosened a check.
    pub(super) fn answers_for(&self, fault: &FaultReport) -> bool {
        !fault.has_invented_state || !self.verdict.spares_invented_states
    }

    pub(super) fn is_in_callee(&self, cause: &Location) -> bool {
        cause.function != *self.new.program.key(self.new.function)
    }
}
