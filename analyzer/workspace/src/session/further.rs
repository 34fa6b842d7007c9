//! Goes on with a function that a budget cut short. Its tests mark the ranges that are done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use pathlens_change::{Means, analyze};
use pathlens_search::{CutReason, Seed};
use rustc_hash::FxHashMap;

use super::Session;
use crate::analyzed::Analyzed;
use crate::threads::on_large_stack;
use crate::{Change, FunctionReport, PathMarks, Settings, describe};

impl Settings {
    /// With a whole budget of paths and time beyond what `known` paths take.
    pub(crate) fn beyond(&self, known: usize) -> Self {
        let paths = self.budget().max_paths;
        let replay = self.seconds() * (known as f64 / paths as f64).min(MOST_REPLAY_TIMEOUTS);
        Self {
            max_paths: Some(paths.saturating_add(known)),
            timeout: Some(self.seconds() + replay),
            ..self.clone()
        }
    }
}

const MOST_REPLAY_TIMEOUTS: f64 = 4.0;

impl Session {
    /// The report with more paths, which becomes the function's baseline. Bounds that cut it are doubled.
    pub fn explore_further(
        &mut self,
        report: &FunctionReport,
        canceled: &Arc<AtomicBool>,
    ) -> Option<FunctionReport> {
        let (known, linked) = report.analyzed.as_ref().zip(report.linked.as_ref())?;
        let (samples, known, start) = (known.findings.samples, known.open(), Instant::now());
        let earlier = report.settings.as_ref().unwrap_or(&linked.settings).budget();
        let grown = |bound: u32, reason| {
            let is_cut = known.exploration().cuts.iter().any(|cut| cut.reason == reason);
            Some(if is_cut { bound.saturating_mul(2).max(1) } else { bound })
        };
        let settings = Settings {
            loop_bound: grown(earlier.loop_bound, CutReason::LoopBound),
            input_size: grown(earlier.input_size, CutReason::InputSize),
            ..linked.settings.beyond(report.paths.len())
        };
        let seeds: Vec<Seed> =
            known.exploration().paths.iter().map(|path| path.tests[0].seed.clone()).collect();
        let (budget, stop) = (settings.budget(), settings.stop(1.0, canceled));
        let explore = || {
            let mut analysis =
                analyze(known.version(), &seeds, Means::new(&budget, &stop, self.analyzer.cache()));
            analysis.inherit_ids(&known.findings.analysis);
            Analyzed::new(&known.program, known.function, analysis)
        };
        let found = on_large_stack(explore).ok().filter(|_| !canceled.load(Ordering::Relaxed))?;
        let (whole, found) =
            (found.findings.clone(), self.analyzer.stowage().stow(found, start.elapsed(), samples));
        self.baselines.extend(&found);

        let mut further = describe::alone(&found, &settings);
        let olds: FxHashMap<_, _> = known.findings.analysis.ids.iter().zip(report.paths.marks()).collect();
        let unseen = report.behavior().map(|it| if it.is_untouched { Change::Kept } else { Change::Unknown });
        for (marks, id) in further.paths.marks.iter_mut().zip(&whole.analysis.ids) {
            *marks = olds
                .get(id)
                .map_or(PathMarks { change: unseen, ..PathMarks::default() }, |old| (*old).clone());
        }
        further.faults.retain(|new| report.faults.iter().all(|old| old.key() != new.key()));
        further.faults.splice(0..0, report.faults.iter().cloned());
        let further = FunctionReport {
            comparison: report.comparison.clone(),
            settings: Some(settings.into()),
            ..further
        };
        Some(describe::in_project(further, linked))
    }
}
