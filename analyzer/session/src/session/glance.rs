//! A first verdict on an edit whose whole comparison would keep the user waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use pathlens_change::{Means, analyze_baseline};
use pathlens_prove::{Verdict, glance};
use pathlens_report::{Findings, FunctionReport, Stowed};
use pathlens_search::{Allowance, Budget, Stop};

use super::baselines::Task;
use super::compared::Compared;
use super::run::Runner;
use super::version::Baseline;

/// An edit gets a glance first if the whole comparison is likely to end later than this after the save.
const QUICK: Duration = Duration::from_millis(15);
/// The same for a function whose paths are all listed. A glance repeats much of that comparison, so it has to save more.
const QUICK_IF_COMPLETE: Duration = Duration::from_millis(150);
/// About how many explorations' time a comparison takes.
const COMPARISON_COST: u32 = 3;
/// For a baseline that has not been explored yet, and then for the versions side by side.
const GLANCE_EFFORTS: [f64; 2] = [0.004, 0.03];
/// The whole comparison waits for a glance, so not even a hard query may hold that up for longer.
const GLANCE_SECONDS: f64 = 0.5;
const GLANCE_PATHS: usize = 24;
/// Most proofs need far less, and one shows at once that all is well.
const GLANCE_PROOF_EFFORT: f64 = 0.25;

impl Runner<'_> {
    /// Whether a task is a comparison that is likely to keep the user waiting, who has already `spent` some time.
    pub(super) fn is_slow(&self, task: &Task, spent: Duration) -> bool {
        let Task::Changed { old, new } = task else { return false };
        let is_quick = old.findings.as_ref().is_some_and(|it| {
            spent + it.effort * COMPARISON_COST < if it.is_complete { QUICK_IF_COMPLETE } else { QUICK }
        });
        // However few its paths, a real state for a witness may take long to find.
        let types = &new.program.unit(new.function).types;
        let mut parameters = new.version().body().into_iter().flat_map(|it| &it.parameters);
        let takes_a_state =
            parameters.any(|it| types.pointee(it.ty).is_some_and(|to| types.record(to).is_some()));
        (!is_quick || takes_a_state) && self.comparisons.get(old, new).is_none()
    }

    /// What a short search tells of an edit, if that is a verdict. With it comes what it unpacked, which is slow to free.
    pub(super) fn glance(&self, task: &Task) -> Option<(FunctionReport, Arc<Findings>)> {
        let Task::Changed { old, new } = task else { return None };
        let ((samples, mut limits), programs) = (self.linked.samples(new.name()), self.matched(old));
        limits.budget.max_paths = limits.budget.max_paths.min(GLANCE_PATHS);
        limits.seconds = limits.seconds.min(GLANCE_SECONDS);
        let whole = limits.stop(self.canceled);
        let stops = GLANCE_EFFORTS
            .map(|effort| Stop { work: Allowance::of(effort.min(limits.effort)), ..whole.clone() });
        let means = |stop| Means { samples, ..Means::new(&limits.budget, stop, self.analyzer.cache()) };
        // Only a complete function's glance goes on to look at what its tests did.
        let open = |it: Stowed| if it.findings.is_complete { it.open() } else { it.seeded() };
        let known = old.findings.clone().map(|it| open(old.with(it)).findings).unwrap_or_else(|| {
            let budget = &Budget { concrete: None, builds_states: false, ..limits.budget.clone() };
            let analysis = analyze_baseline(
                old.version(),
                new.version(),
                programs,
                Means { budget, ..means(&stops[0]) },
            );
            Findings::wordless(analysis).into()
        });
        let prover = (self.analyzer.proofs(), Allowance::of(GLANCE_PROOF_EFFORT.min(limits.effort)).left());
        let verdict =
            glance(old.version(), &known.analysis, new.version(), programs, means(&stops[1]), prover)?;
        Some((self.first_word(old, new, verdict)?, known))
    }

    /// A report with nothing but a verdict, unless the save has been canceled.
    pub(super) fn first_word(
        &self,
        old: &Baseline,
        new: &Baseline,
        verdict: Verdict,
    ) -> Option<FunctionReport> {
        self.lessons.note_glance(old, new, &verdict);
        let [before, after] = [old, new].map(|it| Stowed::pathless(&it.program, it.function));
        let compared =
            Compared { old: before, new: after, comparison: Default::default(), verdict, timed_out: false };
        (!self.canceled.load(Ordering::Relaxed))
            .then(|| self.finish(new.doubt.as_ref(), self.describe(old, new, &compared)))
    }
}
