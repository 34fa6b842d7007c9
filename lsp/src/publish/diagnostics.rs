//! Diagnostics: problems in the text, faults and changed paths, placed in the text as it is now.

use pathlens_report::{Location, Problem, distinct_faults};
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams};

use super::edits::Findings;
use super::placer::{Placer, diagnostic};
use crate::document::Document;
use crate::state::Server;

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
    let results = || document.functions.values().chain(document.run.glances.values());
    let functions: Vec<_> = results().map(|result| &*result.value).collect();
    let mut findings = Findings::default();
    for (result, faults) in results().zip(distinct_faults(&functions)) {
        let is_glanced = document.run.glances.contains_key(&result.value.name);
        let is_news = result.generation == document.run.generation || !is_glanced;
        findings.add(&Placer { document, stamp: result.stamp }, &result.value, &faults, is_news);
    }
    let reads_related_places = server.setup().abilities.reads_related_places;
    all.extend(findings.joined(&document.uri, reads_related_places));
    all.sort_by_key(|diagnostic| (diagnostic.range.start, diagnostic.range.end, diagnostic.severity));
    // While a run is under way, its results and those of the last one may tell of the same fault.
    all.dedup_by(|one, other| one.range == other.range && one.code == other.code && one.data == other.data);
    for diagnostic in &mut all {
        diagnostic.data = None;
        diagnostic.related_information.take_if(|_| !reads_related_places);
    }
    all
}
