//! Goes on with a function that a budget cut short. Its tests mark the ranges that are done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use pathlens_change::{Means, analyze};
use pathlens_ir::on_large_stack;
use pathlens_report::{Analyzed, Change, FunctionReport, PathMarks, describe};
use pathlens_search::{CutReason, Seed};
use rustc_hash::FxHashMap;

use super::Session;
use crate::provenance::Provenance;

impl Session {
    /// The report with more paths, which becomes the function's baseline. Bounds that cut it are doubled.
    pub fn explore_further(
        &mut self,
        report: &FunctionReport,
        canceled: &Arc<AtomicBool>,
    ) -> Option<FunctionReport> {
        let (known, Provenance { linked, limits: earlier, .. }) =
            report.analyzed.as_ref().zip(Provenance::of(report))?;
        let (premises, known, start) = (known.findings.premises, known.open(), Instant::now());
        let grown = |bound: u32, reason| {
            let is_cut = known.exploration().cuts.iter().any(|cut| cut.reason == reason);
            if is_cut { bound.saturating_mul(2).max(1) } else { bound }
        };
        let mut limits = linked.settings.limits().beyond(report.paths.len());
        limits.budget.loop_bound = grown(earlier.budget.loop_bound, CutReason::LoopBound);
        limits.budget.input_size = grown(earlier.budget.input_size, CutReason::InputSize);
        let seeds: Vec<Seed> =
            known.exploration().paths.iter().map(|path| path.tests[0].seed.clone()).collect();
        let (budget, stop) = (&limits.budget, limits.stop(canceled));
        let explore = || {
            let mut analysis =
                analyze(known.version(), &seeds, Means::new(budget, &stop, self.analyzer.cache()));
            analysis.inherit_ids(&known.findings.analysis);
            Analyzed::new(&known.program, known.function, analysis)
        };
        let found = on_large_stack(explore).ok().filter(|_| !canceled.load(Ordering::Relaxed))?;
        let (whole, found) =
            (found.findings.clone(), self.analyzer.stowage().stow(found, start.elapsed(), premises));
        self.baselines.extend(&found);

        let mut further = describe::alone(&found, &limits);
        let olds: FxHashMap<_, _> = known.findings.analysis.ids.iter().zip(&report.paths.marks).collect();
        let unseen = report.behavior().map(|it| if it.is_untouched { Change::Kept } else { Change::Unknown });
        for (marks, id) in further.paths.marks.iter_mut().zip(&whole.analysis.ids) {
            let fresh = PathMarks { change: unseen, ..PathMarks::default() };
            *marks = olds.get(id).map_or(fresh, |old| (*old).clone());
        }
        further.faults.retain(|new| report.faults.iter().all(|old| old.key() != new.key()));
        further.faults.splice(0..0, report.faults.iter().cloned());
        further.comparison = report.comparison.clone();
        Some(Provenance::finish(further, linked, limits))
    }
}
