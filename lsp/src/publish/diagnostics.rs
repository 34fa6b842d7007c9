//! Diagnostics: problems in the text, faults and changed paths, placed in the text as it is now.

use std::sync::Arc;

use pathlens_report::{
    BEHAVIOR_CHANGED, Cause, FaultReport, FixedFault, FunctionReport, IMPOSSIBLE_BRANCH, Location, Problem,
    Severity, Step, Witness, count, distinct_faults,
};
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{
    self as lsp, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Position,
    PublishDiagnosticsParams, Range, Url,
};

use crate::document::{Document, Stamped};
use crate::state::Server;
use crate::text::Stamp;

/// How many decisions are listed from each end of a long path.
const DECISIONS_AT_EACH_END: usize = 10;
const CALLERS_NAMED: usize = 3;

pub(crate) fn publish(server: &Server, document: &mut Document) {
    document.published = collect(server, document);
    send(server, document);
}

pub(crate) fn publish_if_changed(server: &Server, document: &mut Document) {
    let diagnostics = collect(server, document);
    if diagnostics != document.published {
        document.published = diagnostics;
        send(server, document);
    }
}

fn send(server: &Server, document: &Document) {
    let params = PublishDiagnosticsParams::new(
        document.uri.clone(),
        document.published.clone(),
        server.setup().abilities.reads_diagnostic_versions.then_some(document.version),
    );
    server.output.notify::<PublishDiagnostics>(params);
}

fn collect(server: &Server, document: &Document) -> Vec<Diagnostic> {
    let typed = document.survey.iter().flat_map(|survey| &survey.problems).filter(|problem| problem.is_error);
    let mut all = Vec::from_iter(typed.map(|problem| {
        let (range, message) = (document.surveyed_range(problem.span), problem.message.clone());
        Diagnostic {
            data: Some(message.clone().into()),
            ..diagnostic(range, "syntax-error", DiagnosticSeverity::ERROR, message, vec![])
        }
    }));
    if let Some(outline) = &document.outline {
        let placer = Placer { document, stamp: outline.stamp };
        let (errors, warnings) = (&outline.value.errors, &outline.value.warnings);
        // No other server would tell of a file that cannot be read, or of a mistake in the settings.
        let is_in_code = |at: &Location| at.file.path.extension().is_none_or(|ending| ending != "toml");
        let is_shown = |it: &&Problem| {
            (server.setup().shows_syntax_errors && document.survey.is_none())
                || !it.location.as_ref().is_some_and(is_in_code)
        };
        all.extend(
            errors
                .iter()
                .filter(is_shown)
                .filter_map(|it| placer.problem(it, "syntax-error", DiagnosticSeverity::ERROR)),
        );
        all.extend(
            warnings
                .iter()
                .filter_map(|it| placer.problem(it, "source-warning", DiagnosticSeverity::WARNING)),
        );
    }
    let results = || document.functions.values().chain(&document.run.glance);
    let functions: Vec<_> = results().map(|result| &*result.value).collect();
    let (mut changes, mut differences) = (vec![], vec![]);
    for (result, faults) in results().zip(distinct_faults(&functions)) {
        let placer = Placer { document, stamp: result.stamp };
        let configuration = result.value.name.find(' ').map_or("", |end| &result.value.name[end..]);
        let named =
            |fault: Diagnostic| Diagnostic { message: fault.message.clone() + configuration, ..fault };
        all.extend(faults.into_iter().filter_map(|fault| placer.fault(fault)).map(named));
        let function = &*result.value;
        let is_glanced = |glance: &Stamped<Arc<FunctionReport>>| glance.value.name == function.name;
        // What an earlier save changed in it is no longer news.
        if result.generation != document.run.generation
            && document.run.glance.as_ref().is_some_and(is_glanced)
        {
            continue;
        }
        all.extend(function.impossible.iter().filter_map(|side| placer.impossible(side, function)));
        all.extend(function.fixed().iter().filter_map(|fault| placer.fixed(fault)));
        differences
            .extend(function.witness().and_then(|it| Some((placer.witness(it)?, function, it.is_in_callee))));
        changes.extend(
            function.causes().iter().filter_map(|cause| Some((placer.cause(cause)?, function, cause))),
        );
    }
    all.extend(merge_callers(changes));
    all.extend(merge_differences(differences));
    all.sort_by_key(|diagnostic| (diagnostic.range.start, diagnostic.range.end, diagnostic.severity));
    // While a run is under way, its results and those of the last one may tell of the same fault.
    all.dedup_by(|one, other| one.range == other.range && one.code == other.code && one.data == other.data);
    let reads_related_places = server.setup().abilities.reads_related_places;
    for diagnostic in &mut all {
        diagnostic.data = None;
        diagnostic.related_information.take_if(|_| !reads_related_places);
    }
    all
}

/// An edit that changes the paths of a function and of its callers is one cause.
fn merge_callers(mut changes: Vec<(Diagnostic, &FunctionReport, &Cause)>) -> Vec<Diagnostic> {
    let key = |(diagnostic, _, cause): &(Diagnostic, _, &Cause)| (diagnostic.range.start, cause.change);
    changes.sort_by_key(|change| (key(change), change.2.is_in_callee));
    let merge = |group: &[(Diagnostic, &FunctionReport, &Cause)]| {
        let mut diagnostic = group[0].0.clone();
        let mut others: Vec<_> = (group[1..].iter().take(CALLERS_NAMED))
            .map(|(_, function, cause)| format!("{} of {}", count(cause.paths.len(), "path"), function.name))
            .collect();
        if group.len() - 1 > CALLERS_NAMED {
            others.push(format!("paths of {}", count(group.len() - 1 - CALLERS_NAMED, "more function")));
        }
        if !others.is_empty() {
            diagnostic.message += &format!(" (also {})", others.join(", "));
        }
        diagnostic
    };
    changes.chunk_by(|one, next| key(one) == key(next)).map(merge).collect()
}

/// So is one that changes the behavior of each.
fn merge_differences(mut all: Vec<(Diagnostic, &FunctionReport, bool)>) -> Vec<Diagnostic> {
    all.sort_by_key(|(diagnostic, _, is_in_callee)| (diagnostic.range.start, *is_in_callee));
    let merge = |group: &[(Diagnostic, &FunctionReport, bool)]| {
        let mut diagnostic = group[0].0.clone();
        let mut names: Vec<_> =
            group[1..].iter().take(CALLERS_NAMED).map(|(_, it, _)| it.name.clone()).collect();
        names.extend(group.len().checked_sub(CALLERS_NAMED + 2).map(|more| count(more + 1, "more function")));
        if !names.is_empty() {
            diagnostic.message += &format!(" (also changes {})", names.join(", "));
        }
        diagnostic
    };
    all.chunk_by(|one, next| one.0.range.start == next.0.range.start).map(merge).collect()
}

/// Makes the diagnostics for one result. One whose text has since been deleted is dropped.
struct Placer<'a> {
    document: &'a Document,
    stamp: Stamp,
}

impl Placer<'_> {
    fn problem(&self, problem: &Problem, code: &str, severity: DiagnosticSeverity) -> Option<Diagnostic> {
        let (range, message, related) = match &problem.location {
            None => (Range::default(), problem.message.clone(), None),
            Some(location) => (
                self.range(location)?,
                located(&problem.message, location),
                self.related(location, &problem.message).filter(|_| !location.is_in_main_file),
            ),
        };
        // Two problems may share a place, unlike two faults of a kind.
        let data = Some(message.clone().into());
        Some(Diagnostic { data, ..diagnostic(range, code, severity, message, related.into_iter().collect()) })
    }

    fn fault(&self, fault: &FaultReport) -> Option<Diagnostic> {
        let severity = match fault.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        };
        let location = &fault.site.location;
        let mut related = self.decisions(&fault.decisions);
        related.extend(self.related(location, &fault.message).filter(|_| !location.is_in_main_file));
        let message = located(&fault.story(), location);
        Some(diagnostic(self.range(&fault.site.anchor)?, fault.kind.name(), severity, message, related))
    }

    fn impossible(&self, side: &Step, function: &FunctionReport) -> Option<Diagnostic> {
        let message = format!("{}{}", side.text, function.proviso());
        let (range, data) = (self.document.range(self.stamp, &side.location)?, Some(message.clone().into()));
        Some(Diagnostic {
            data,
            ..diagnostic(range, IMPOSSIBLE_BRANCH, DiagnosticSeverity::HINT, message, vec![])
        })
    }

    fn witness(&self, witness: &Witness) -> Option<Diagnostic> {
        let (range, message) =
            (self.range(&witness.site.anchor)?, located(&witness.story, &witness.site.location));
        Some(diagnostic(
            range,
            BEHAVIOR_CHANGED,
            DiagnosticSeverity::INFORMATION,
            message,
            self.decisions(&witness.decisions),
        ))
    }

    fn fixed(&self, fault: &FixedFault) -> Option<Diagnostic> {
        let (range, message) =
            (self.range(&fault.site.anchor)?, located(&fault.story(), &fault.site.location));
        Some(diagnostic(range, "fault-fixed", DiagnosticSeverity::HINT, message, vec![]))
    }

    fn cause(&self, cause: &Cause) -> Option<Diagnostic> {
        let example = if cause.paths.len() > 1 { ", such as" } else { ":" };
        let message =
            located(&format!("{}{example} {}", cause.title(), cause.paths[0].story), &cause.site.location);
        let code = format!("{}-path", cause.change.name());
        let related = self.decisions(&cause.decisions);
        Some(diagnostic(
            self.range(&cause.site.anchor)?,
            &code,
            DiagnosticSeverity::INFORMATION,
            message,
            related,
        ))
    }

    fn decisions(&self, steps: &[Step]) -> Vec<DiagnosticRelatedInformation> {
        let related = |step: &Step| self.related(&step.location, &step.text);
        if steps.len() <= 2 * DECISIONS_AT_EACH_END + 1 {
            return steps.iter().filter_map(related).collect();
        }
        let (first, rest) = steps.split_at(DECISIONS_AT_EACH_END);
        let (skipped, last) = rest.split_at(rest.len() - DECISIONS_AT_EACH_END);
        let gap = self.related(
            &skipped[0].location,
            &format!("… {}", count(skipped.iter().map(|it| it.decisions).sum(), "more decision")),
        );
        first.iter().filter_map(related).chain(gap).chain(last.iter().filter_map(related)).collect()
    }

    fn related(&self, location: &Location, message: &str) -> Option<DiagnosticRelatedInformation> {
        let location = if location.is_in_main_file {
            lsp::Location::new(self.document.uri.clone(), self.document.range(self.stamp, location)?)
        } else {
            let units = |text: &str| text.encode_utf16().count() as u32;
            let start = Position::new(location.line() - 1, units(location.text_before()));
            let end = Position::new(start.line, start.character + units(location.first_line()));
            let uri = Url::from_file_path(std::path::absolute(&location.file.path).ok()?).ok()?;
            lsp::Location::new(uri, Range::new(start, end))
        };
        Some(DiagnosticRelatedInformation { location, message: message.to_owned() })
    }

    /// A place in a header is shown on the `#include` that names it, or else on the first one.
    fn range(&self, location: &Location) -> Option<Range> {
        if location.is_in_main_file {
            return self.document.range(self.stamp, location);
        }
        let name = location.file.path.file_name().unwrap_or_default().to_string_lossy();
        let text = self.document.text.contents();
        let includes: Vec<_> = (text.split_inclusive(['\n', '\r']))
            .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line.trim_end())))
            .filter(|(_, line)| line.trim_start().starts_with('#') && line.contains("include"))
            .collect();
        let chosen = includes.iter().find(|(_, line)| line.contains(&*name)).or(includes.first());
        Some(
            chosen.map_or(Range::default(), |(start, line)| {
                self.document.text.range(*start..start + line.len())
            }),
        )
    }
}

/// Says where the place is, if that is not where the message is shown.
fn located(message: &str, location: &Location) -> String {
    if location.is_in_main_file {
        message.to_owned()
    } else {
        format!("{message} (at {})", location.describe())
    }
}

fn diagnostic(
    range: Range,
    code: &str,
    severity: DiagnosticSeverity,
    message: String,
    related: Vec<DiagnosticRelatedInformation>,
) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(severity),
        code: Some(NumberOrString::String(code.to_owned())),
        source: Some("pathlens".to_owned()),
        message,
        related_information: (!related.is_empty()).then_some(related),
        ..Default::default()
    }
}
