//! Adds the shares of inputs to a finished report, on request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pathlens_change::Means;
use pathlens_prove::changed_share;
use pathlens_report::{FileReport, FunctionReport, Limits, Problem, Share, Verdict};
use pathlens_search::{CutReason, Request, Stop, path_shares};

use crate::Error;
use crate::analyzer::{Analyzer, internal};
use crate::provenance::Provenance;

/// The effort for a hover.
const WHILE_WAITING: f64 = 0.5;

impl Analyzer {
    /// The report with its shares, counted for a person who waits, on a thread that no analysis waits for.
    /// `None` if that was canceled.
    pub fn shares(
        &self,
        function: &FunctionReport,
        canceled: &Arc<AtomicBool>,
    ) -> Result<Option<Arc<FunctionReport>>, Error> {
        let Some(Provenance { counted, .. }) = Provenance::of(function) else {
            return Ok(Some(function.clone().into()));
        };
        let mut counted = counted.lock();
        if counted.is_none() && !canceled.load(Ordering::Relaxed) {
            let report =
                internal(&function.location.file.path, || self.count(function, WHILE_WAITING, canceled))?;
            *counted = (!canceled.load(Ordering::Relaxed)).then(|| report.into());
        }
        Ok(counted.clone())
    }

    /// Gives each function its shares, if its settings ask for them.
    pub(crate) fn with_shares(&self, mut file: FileReport) -> FileReport {
        let functions: Vec<_> = file.functions.iter().cloned().enumerate().collect();
        let wanted =
            functions.iter().filter(|(_, it)| Provenance::of(it).is_some_and(|it| it.linked.settings.share));
        let count = |(_, function): &(usize, Arc<FunctionReport>)| {
            self.count(function, f64::MAX, Stop::interruption())
        };
        let wanted = wanted.take_while(|_| !crate::progress::is_interrupted());
        self.pool().run(usize::MAX, wanted, count, |(index, function), result| match result {
            Ok(report) => file.functions[*index] = report.into(),
            Err(cause) => {
                let message = format!("no shares for `{}`, after an internal error: {cause}", function.name);
                file.warnings.push(Problem::at(function.location.clone(), message));
            }
        });
        file
    }

    /// Takes at most this effort, or the function's own if that is less.
    fn count(&self, function: &FunctionReport, effort: f64, canceled: &Arc<AtomicBool>) -> FunctionReport {
        let (Some(new), Some(Provenance { linked, limits, .. })) =
            (&function.analyzed, Provenance::of(function))
        else {
            return function.clone();
        };
        let (new, mut report) = (&new.open(), Provenance::attach(function.clone(), linked, limits.clone()));
        let old = function.baseline.as_ref().filter(|_| function.witness().is_some()).map(|it| it.summary());
        let limits = Limits { effort: limits.effort.min(effort), ..limits.clone() };
        let whole = limits.stop(canceled);
        let stop = || limits.again(if old.is_some() { 0.5 } else { 1.0 }, &whole);

        let budget = limits.budget.clone();
        let request = Request { budget, stop: stop(), ..Request::new(&new.program, new.function) };
        let shares = path_shares(&request, new.exploration(), self.cache());
        report.paths.marks.iter_mut().zip(shares).for_each(|(path, share)| path.share = Some(Share(share)));

        let changed = if let Some(old) = &old {
            let stop = stop();
            let means = Means::new(&request.budget, &stop, self.cache());
            let relations = [old, new].map(|version| &version.exploration().relations);
            let share = changed_share([old.version(), new.version()], relations, means);
            // The witness may need parameters that are one object, which are not among the inputs counted.
            Some(Share(share.at_least_if(share.fraction == 0.0)))
        } else {
            let is_same = function.behavior().is_some_and(|it| it.verdict == Verdict::Same);
            is_same.then_some(Share(pathlens_solver::Share::NONE))
        };
        report.comparison.iter_mut().for_each(|it| it.behavior.share = changed);
        let mut shares = report.paths.marks.iter().filter_map(|path| path.share).chain(changed);
        report.timed_out |= whole.reason() == Some(CutReason::Timeout) && shares.any(|it| !it.0.is_exact());
        report
    }
}

#[cfg(test)]
mod tests {
    use pathlens_project::{Settings, Snapshot, Store};

    use super::*;

    #[test]
    fn a_count_that_the_clock_cuts_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.c");
        std::fs::write(&file, "int f(int x, int y) { return x < y ? 1 : 2; }").unwrap();
        let settings = Settings { stores: vec![Store::None], ..Settings::default() };
        let analyzer = Analyzer::new(settings.clone(), &settings, |_| {}).unwrap();
        let function = analyzer.check(&file, &Snapshot::default()).unwrap().functions.remove(0);
        let Provenance { linked, limits, .. } = Provenance::of(&function).unwrap();
        let timed_out = [0.0, f64::INFINITY].map(|seconds| {
            let hurried =
                Provenance::attach((*function).clone(), linked, Limits { seconds, ..limits.clone() });
            analyzer.count(&hurried, f64::MAX, &Arc::default()).timed_out
        });
        assert_eq!(timed_out, [true, false]);
    }
}
