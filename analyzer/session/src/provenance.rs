//! What a function's report was made from, for the requests that go on from it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use pathlens_ir::on_large_stack;
use pathlens_project::{Linked, accept_all};
use pathlens_report::{FileReport, FunctionReport, Limits, Subject, Walk, describe};
use pathlens_search::{replay, trace};

use crate::Error;

pub(crate) struct Provenance {
    pub(crate) linked: Arc<Linked>,
    /// Those that it was explored within, which may go beyond the file's.
    pub(crate) limits: Limits,
    /// The report with its shares, once they have been asked for. Those who ask meanwhile wait for the same count.
    pub(crate) counted: Mutex<Option<Arc<FunctionReport>>>,
}

impl Provenance {
    /// Adds what follows from the way that the file is built, and from its comments.
    pub(crate) fn finish(mut report: FunctionReport, linked: &Arc<Linked>, limits: Limits) -> FunctionReport {
        let function = report.analyzed.as_ref().and_then(|_| linked.program.find(&report.name));
        let flags = Vec::from_iter(linked.flags_not_followed(function.as_slice()));
        describe::finish(&mut report, &linked.program, linked.settings.range(), &flags);
        linked.accepted.apply(&mut report, &linked.program);
        Self::attach(report, linked, limits)
    }

    pub(crate) fn attach(report: FunctionReport, linked: &Arc<Linked>, limits: Limits) -> FunctionReport {
        let own = Self { linked: linked.clone(), limits, counted: Mutex::default() };
        FunctionReport { provenance: Some(Arc::new(own)), ..report }
    }

    pub(crate) fn of(report: &FunctionReport) -> Option<&Self> {
        report.provenance.as_ref()?.downcast_ref()
    }
}

/// Runs the input of a path, a fault or the witness again, to show it in the code.
pub fn walk(report: &FunctionReport, subject: Subject, canceled: &Arc<AtomicBool>) -> Walk {
    let run = || {
        let (version, seed) = (report.analyzed.as_ref()?, &report.seed(subject)?);
        let stop = &Provenance::of(report)?.limits.stop(canceled);
        let trace = trace(&version.program, version.function, seed, stop);
        let has_ended = trace.as_ref().is_some_and(|trace| trace.has_ended);
        let path = has_ended.then(|| replay(&version.program, version.function, seed, stop)).flatten();
        report.walk(subject, trace, path.as_ref().map(|path| &path.tests[0]))
    };
    on_large_stack(run).ok().flatten().unwrap_or_default()
}

/// Adds the warnings and errors in these reports to their projects' lists, and gives each list with its length.
pub fn accept(reports: &[FileReport]) -> Result<Vec<(PathBuf, usize)>, Error> {
    let functions = reports.iter().flat_map(|file| &file.functions).filter_map(|function| {
        let linked = &Provenance::of(function)?.linked;
        Some((&**function, &*linked.accepted, &*linked.program))
    });
    Ok(accept_all(&Vec::from_iter(functions))?)
}
