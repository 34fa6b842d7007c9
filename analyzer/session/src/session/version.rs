//! One version of one function, and the doubt that may lie on comparing it.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_change::Version;
use pathlens_ir::{Definition, Name, Program, SymbolRef};
use pathlens_project::Unseen;
use pathlens_report::{Behavior, FunctionReport, NOT_JUDGED, Stowed, StowedFindings, Verdict};

#[derive(Clone)]
pub(super) struct Baseline {
    pub(super) program: Arc<Program>,
    pub(super) function: SymbolRef,
    /// `None` until a run has finished with it. It is then explored when a comparison needs it.
    pub(super) findings: Option<Arc<StowedFindings>>,
    pub(super) fingerprint: u128,
    /// The definitions in its reach that have errors.
    pub(super) broken: BTreeSet<Name>,
    pub(super) unseen: Arc<Unseen>,
    /// Why comparing it with its baseline, if there is one, tells less than it seems to.
    pub(super) doubt: Option<Doubt>,
}

#[derive(Clone)]
pub(super) struct Doubt {
    pub(super) reason: String,
}

impl Baseline {
    pub(super) fn own_fingerprint(&self) -> u128 {
        self.program.own_fingerprint(self.function)
    }

    pub(super) fn name(&self) -> &Name {
        self.program.key(self.function)
    }

    pub(super) fn version(&self) -> Version<'_> {
        Version { program: &self.program, function: self.function }
    }

    pub(super) fn with(&self, findings: Arc<StowedFindings>) -> Stowed {
        Stowed { program: self.program.clone(), function: self.function, findings }
    }

    pub(super) fn new(
        program: &Arc<Program>,
        function: SymbolRef,
        unseen: &Arc<Unseen>,
        old: Option<&Self>,
    ) -> Self {
        // A body that was there and now is not, in a file with errors, was swallowed by one of them.
        let is_swallowed = |at: SymbolRef| {
            let had_definition = |old: &Self| {
                let before = old.program.find(program.key(at));
                before.is_some_and(|before| !is_missing(&old.program, before))
            };
            is_missing(program, at) && old.is_some_and(had_definition)
        };
        let has_errors =
            program.units().iter().flat_map(|unit| &unit.problems).any(|problem| problem.is_error);
        let reach = if has_errors { program.closure(function) } else { vec![] };
        let broken = reach.into_iter().filter(|at| is_broken(program, *at) || is_swallowed(*at));
        Self {
            program: program.clone(),
            function,
            findings: None,
            unseen: unseen.clone(),
            doubt: None,
            fingerprint: program.fingerprint(function),
            broken: broken.map(|at| program.key(at).clone()).collect(),
        }
    }
}

impl Doubt {
    pub(super) fn new(cause: &str) -> Self {
        Self::worded(format!("{NOT_JUDGED}: {cause}"))
    }

    pub(super) fn cast_on(&self, report: &mut FunctionReport) {
        let behavior = &mut report.comparison.get_or_insert_default().behavior;
        if behavior.verdict != Verdict::Differs {
            *behavior = Behavior::unknown(self.reason.clone());
        }
    }

    pub(super) fn worded(reason: String) -> Self {
        Self { reason }
    }
}

pub(super) fn is_broken(program: &Program, at: SymbolRef) -> bool {
    matches!(program.symbol(at).definition, Definition::Broken { .. })
}

pub(super) fn is_missing(program: &Program, at: SymbolRef) -> bool {
    matches!(program.symbol(at).definition, Definition::Missing)
}
