//! The whole run, in one line.

use std::collections::HashSet;

use pathlens_report::{
    FileReport, FunctionReport, NEW_FUNCTION, Report, Severity, Status, Verdict, count, severity_name,
};
use pathlens_session::is_interrupted;

use super::Mode;

/// `faults` are the severities of those that the run answers for.
pub(super) fn summary(report: &Report, mode: Mode, faults: &[Severity], unreached_files: usize) -> String {
    let functions = Vec::from_iter(report.files.iter().flat_map(|file| &file.functions).map(|it| &**it));
    let number =
        |is_counted: &dyn Fn(&FunctionReport) -> bool| functions.iter().filter(|it| is_counted(it)).count();
    let unjudged =
        HashSet::<_>::from_iter(report.files.iter().flat_map(FileReport::unjudged_edits).map(|it| it.key()))
            .len();
    let (head, counts) = match mode {
        Mode::Diff if functions.is_empty() && unjudged == 0 && !is_interrupted() => {
            return "The change reaches no function.".to_owned();
        }
        Mode::Diff => {
            let differing = number(&|it| it.verdict() == Some(Verdict::Differs));
            let (proved, judged) = (number(&FunctionReport::is_proved), number(&|it| it.verdict().is_some()));
            let conditions = match number(&|it| it.verdict() == Some(Verdict::SameUnless)) {
                0 => String::new(),
                some => format!(" ({some} with conditions)"),
            };
            let verb = if differing == 1 { "differs" } else { "differ" };
            let head = format!(
                ": {differing} {verb} · {proved} proved the same{conditions} · {} unproved",
                judged - differing - proved
            );
            let new =
                number(&|it| it.behavior().is_some_and(|it| it.reason.as_deref() == Some(NEW_FUNCTION)));
            let deleted = number(&FunctionReport::is_deleted);
            (
                head,
                vec![
                    (new, "new"),
                    (deleted, "deleted"),
                    (functions.len() - judged - new - deleted, "unchanged"),
                ],
            )
        }
        Mode::Check => {
            let statuses = [Status::Bounded, Status::Unsupported]
                .map(|status| (number(&|it| it.status == status), status.name()));
            (
                format!(" · {}", count(functions.iter().map(|it| it.paths.len()).sum(), "path")),
                statuses.into(),
            )
        }
    };
    let mut parts = vec![count(functions.len(), "function") + &head];
    let counts = counts.into_iter().chain([(number(&|it| it.timed_out), "timed out")]);
    parts.extend(counts.filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")));
    parts.extend((unjudged > 0).then(|| format!("{} unproved", count(unjudged, "other edit"))));
    for severity in [Severity::Error, Severity::Warning, Severity::Hint] {
        let sides = functions
            .iter()
            .filter(|_| (mode, severity) == (Mode::Check, Severity::Hint))
            .map(|it| it.impossible.len());
        let number = sides.sum::<usize>() + faults.iter().filter(|it| **it == severity).count();
        parts.extend((number > 0).then(|| count(number, severity_name(severity))));
    }
    let unparsed: usize = report.files.iter().map(|file| file.errors.len()).sum();
    parts.extend((unparsed > 0).then(|| count(unparsed, "input error")));
    parts.extend(
        (unreached_files > 0 && !is_interrupted())
            .then(|| format!("{} not reached", count(unreached_files, "file"))),
    );
    parts.join(" · ")
}
