//! What an edit did, as one diagnostic for each of its lines.

use pathlens_report::{FaultReport, FunctionReport, Verdict, Witness, listed, shorten};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Range, Url,
};

use super::placer::{LINE, Placer};

const CALLERS_NAMED: usize = 3;
const MOST_RELATED: usize = 5;

/// The findings of a document's functions, before those that share a line are joined.
#[derive(Default)]
pub(super) struct Findings<'a> {
    /// Each is true if the edit brought it, and so changed the behavior.
    alarms: Vec<(Diagnostic, bool, &'a FaultReport)>,
    differences: Vec<(Diagnostic, &'a FunctionReport, &'a Witness)>,
    changes: Vec<ChangedPaths<'a>>,
    hints: Vec<Diagnostic>,
}

struct ChangedPaths<'a> {
    diagnostic: Diagnostic,
    function: &'a FunctionReport,
    is_in_callee: bool,
    /// That of the function's name.
    name: Range,
}

impl<'a> Findings<'a> {
    /// `faults` are those that no other function tells of. What an earlier save changed is not `news`.
    pub(super) fn add(
        &mut self,
        placer: &Placer,
        function: &'a FunctionReport,
        faults: &[&'a FaultReport],
        is_news: bool,
    ) {
        let configuration = function.name.find(' ').map_or("", |end| &function.name[end..]);
        let mut hints =
            Vec::from_iter(function.fixed().iter().filter(|_| is_news).filter_map(|it| placer.fixed(it)));
        for (mut diagnostic, fault) in faults.iter().filter_map(|it| Some((placer.fault(it)?, *it))) {
            diagnostic.message += configuration;
            if fault.is_serious() {
                self.alarms.push((diagnostic, is_news && fault.is_new == Some(true), fault));
            } else {
                hints.push(diagnostic);
            }
        }
        if is_news {
            hints.extend(function.impossible.iter().filter_map(|side| placer.impossible(side, function)));
            self.differences
                .extend(function.witnesses().filter_map(|it| Some((placer.witness(it)?, function, it))));
            self.changes.extend(function.causes().iter().filter_map(|cause| {
                let diagnostic = placer.cause(cause)?;
                let name =
                    placer.document.range(placer.stamp, &function.location).unwrap_or(diagnostic.range);
                Some(ChangedPaths { diagnostic, function, is_in_callee: cause.is_in_callee, name })
            }));
        }
        if function.is_proved() && hints.len() > 1 {
            let rest = hints.split_off(1);
            hints[0].related_information =
                Some(rest.into_iter().map(|it| row(&placer.document.uri, it.range, it.message)).collect());
        }
        self.hints.extend(hints);
    }

    /// A message is cut to a line only if the client `reads_related` rows, which then have all of it.
    pub(super) fn joined(mut self, uri: &Url, reads_related: bool) -> Vec<Diagnostic> {
        let mut verdicts = self.verdicts(uri, reads_related);
        self.changes.sort_by_key(|it| (line(&it.diagnostic), it.is_in_callee));
        let (mut all, mut told) = (Vec::from_iter(self.alarms.into_iter().map(|(it, ..)| it)), vec![]);
        for ChangedPaths { mut diagnostic, function, name, .. } in self.changes {
            let key = (line(&diagnostic), diagnostic.code.clone());
            if told.contains(&key) {
                continue;
            }
            if verdicts.iter().any(|it| line(it) == key.0) {
                all.push(Diagnostic {
                    range: name,
                    severity: Some(DiagnosticSeverity::HINT),
                    data: Some(key.0.into()),
                    ..diagnostic
                });
            } else {
                let label = function
                    .behavior()
                    .filter(|it| it.witness.is_none() && function.verdict().is_some())
                    .and_then(|it| it.label());
                diagnostic.message.insert_str(0, &label.map(|it| format!("{it}: ")).unwrap_or_default());
                verdicts.push(diagnostic);
            }
            told.push(key);
        }
        for hint in self.hints {
            match verdicts.iter_mut().find(|it| line(it) == line(&hint)) {
                Some(verdict) => verdict.related_information.get_or_insert_default().push(row(
                    uri,
                    hint.range,
                    hint.message,
                )),
                None => all.push(hint),
            }
        }
        all.extend(verdicts);
        all.iter_mut()
            .flat_map(|it| &mut it.related_information)
            .for_each(|rows| rows.truncate(MOST_RELATED));
        all
    }

    /// One for each line with a difference: its new fault, or else the witness of the function that holds it.
    fn verdicts(&mut self, uri: &Url, reads_related: bool) -> Vec<Diagnostic> {
        self.differences.sort_by_key(|(it, _, witness)| (line(it), witness.is_in_callee));
        let mut verdicts = vec![];
        for group in self.differences.chunk_by(|one, next| line(&one.0) == line(&next.0)) {
            let (mut verdict, owner, mut call) = (group[0].0.clone(), group[0].1, &group[0].2.call);
            let mut own = Vec::from_iter(group.iter().filter(|(_, it, _)| it.name == owner.name));
            if let Some(at) =
                self.alarms.iter().position(|(it, is_new, _)| *is_new && line(it) == line(&verdict))
            {
                let (alarm, _, fault) = self.alarms.remove(at);
                verdict = Diagnostic {
                    message: format!("{}: {}", Verdict::Differs.words(), alarm.message),
                    ..alarm
                };
                call = &fault.example.call;
                own.retain(|(.., witness)| !witness.runs_into(fault));
            } else {
                own.remove(0);
            }
            let mut rows = Vec::from_iter(
                own.into_iter().map(|(it, _, witness)| row(uri, it.range, witness.story.clone())),
            );
            let mut callers =
                Vec::from_iter(group.iter().map(|(_, it, _)| &*it.name).filter(|name| *name != owner.name));
            callers.dedup();
            if !callers.is_empty() {
                let also = format!("also changes {}", listed(&callers, CALLERS_NAMED));
                match format!("{} ({also})", verdict.message) {
                    whole if whole.chars().count() <= LINE => verdict.message = whole,
                    _ => rows.push(row(uri, verdict.range, also)),
                }
            }
            if reads_related && verdict.message.chars().count() > LINE {
                let whole = verdict.message.split_once(": ").map_or("", |(_, story)| story);
                rows.insert(0, row(uri, verdict.range, whole.to_owned()));
                let name =
                    call.rsplit("; ").next().and_then(|last| last.split('(').next()).unwrap_or_default();
                verdict.message = shorten(&verdict.message.replacen(call, &format!("{name}(…)"), 1), LINE);
            }
            put_first(&mut verdict, rows);
            verdicts.push(verdict);
        }
        verdicts
    }
}

fn line(diagnostic: &Diagnostic) -> u32 {
    diagnostic.range.start.line
}

fn row(uri: &Url, range: Range, message: String) -> DiagnosticRelatedInformation {
    DiagnosticRelatedInformation { location: Location::new(uri.clone(), range), message }
}

/// The earliest decisions make room.
fn put_first(diagnostic: &mut Diagnostic, rows: impl IntoIterator<Item = DiagnosticRelatedInformation>) {
    let (mut all, known) = (Vec::from_iter(rows), diagnostic.related_information.take().unwrap_or_default());
    let dropped = (all.len() + known.len()).saturating_sub(MOST_RELATED);
    all.extend(known.into_iter().skip(dropped));
    diagnostic.related_information = (!all.is_empty()).then_some(all);
}
