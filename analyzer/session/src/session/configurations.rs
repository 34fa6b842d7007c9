//! A save in each of a project's configurations, as one report.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_project::Snapshot;
use pathlens_report::{FileReport, FunctionReport, Problem};

use super::{Against, Event, Session};

impl Session {
    /// Analyzes the next version against the baselines, which it then replaces. `None` if it was canceled;
    /// a function that had not finished by then keeps its baseline.
    ///
    /// The report is the first configuration's. Where another has other code for a function, that is added as
    /// `function [configuration]`.
    pub fn analyze(
        &mut self,
        text: &Arc<str>,
        snapshot: &Snapshot,
        against: &Against,
        canceled: &Arc<AtomicBool>,
        on_event: &mut dyn FnMut(Event),
    ) -> Option<FileReport> {
        let text = if self.analyzer.excludes(&self.path, snapshot) { &Arc::default() } else { text };
        let mut report = self.analyze_alone(text, snapshot, against, canceled, on_event);
        let mut known = std::mem::take(&mut self.others);
        for (name, analyzer) in self.analyzer.configured(&self.path, snapshot).into_iter().skip(1) {
            let name = name.unwrap_or_default();
            let mut session = known.remove(&name).unwrap_or_else(|| analyzer.session(&self.path));
            session.use_analyzer(analyzer);
            let own = session.analyze_alone(text, snapshot, against, canceled, &mut |_| {});
            match (&mut report, own) {
                (Some(report), Some(own)) => join(report, own, &name, on_event),
                _ => report = None,
            }
            self.others.insert(name, session);
        }
        report
    }
}

fn join(report: &mut FileReport, other: FileReport, name: &str, on_event: &mut dyn FnMut(Event)) {
    let code = |function: &FunctionReport| {
        let versions = [&function.baseline, &function.analyzed];
        versions.map(|version| version.as_ref().map(|it| it.program.fingerprint(it.function)))
    };
    for function in &other.functions {
        let is_alike = |known: &Arc<FunctionReport>| {
            known.location.bytes == function.location.bytes && code(known) == code(function)
        };
        if !report.functions.iter().any(is_alike) {
            let name = format!("{} [{name}]", function.name);
            let named = Arc::new(FunctionReport { name, ..(**function).clone() });
            on_event(Event::Finished(named.clone()));
            report.functions.push(named);
        }
    }
    let known: Vec<_> = report.errors.iter().map(Problem::key).collect();
    report.errors.extend(other.errors.into_iter().filter(|error| !known.contains(&error.key())));
}
