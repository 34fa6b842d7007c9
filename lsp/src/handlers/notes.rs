//! The quick fixes that answer a fault with a comment: `ignore`, or the note that settles a guess.

use pathlens_project::Language;
use pathlens_report::{FaultReport, FunctionReport, Location};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, NumberOrString, Position, Range, TextEdit, WorkspaceEdit,
};

use crate::document::Document;
use crate::text::Stamp;

pub(super) fn quick_fixes(document: &Document, params: &CodeActionParams) -> Vec<CodeAction> {
    if Language::of(&document.path).is_self_contained() {
        return vec![];
    }
    let lines = params.range.start.line..=params.range.end.line;
    let mut actions: Vec<CodeAction> = vec![];
    for result in document.functions.values() {
        for fault in &result.value.faults {
            let shown =
                document.range(result.stamp, &fault.site.anchor).filter(|it| lines.contains(&it.start.line));
            let Some(range) = shown else { continue };
            let code = Some(NumberOrString::String(fault.kind.name().into()));
            let fixed = Vec::from_iter(
                params.context.diagnostics.iter().filter(|it| it.code == code && it.range == range).cloned(),
            );
            for (title, above, note) in notes(document, &result.value, fault) {
                let edit = comment(document, result.stamp, above, &note)
                    .filter(|_| actions.iter().all(|it| it.title != title));
                actions.extend(edit.map(|edit| CodeAction {
                    title,
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(fixed.clone()),
                    edit: Some(WorkspaceEdit::new([(document.uri.clone(), vec![edit])].into())),
                    ..CodeAction::default()
                }));
            }
        }
    }
    actions
}

/// Each with its title, and the place that it goes above.
fn notes<'a>(
    document: &'a Document,
    function: &FunctionReport,
    fault: &'a FaultReport,
) -> impl Iterator<Item = (String, &'a Location, String)> {
    let kind = fault.kind.name();
    let ignore = (format!("Ignore `{kind}` on this line"), &fault.site.anchor, format!("ignore {kind}"));
    let extent = document.extent(&function.name);
    let requires = fault.guard.as_ref().zip(extent).map(|(guard, extent)| {
        (
            format!("Require `{guard}` of the inputs of `{}`", function.name),
            extent,
            format!("requires {guard}"),
        )
    });
    let size = fault.note.as_ref().zip(extent).map(|(note, extent)| {
        (
            format!("Say that `{}` is the length", note.rsplit(' ').next().unwrap_or_default()),
            extent,
            note.clone(),
        )
    });
    fault.is_serious().then_some(ignore).into_iter().chain(size).chain(requires)
}

/// A line of its own, indented and ended like the one below it.
fn comment(document: &Document, stamp: Stamp, above: &Location, note: &str) -> Option<TextEdit> {
    let start = Position::new(document.range(stamp, above)?.start.line, 0);
    let line = above.file.line_text(above.line());
    let indent = &line[..line.len() - line.trim_start().len()];
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|it| above.file.text.contains(it)).unwrap_or("\n");
    Some(TextEdit::new(Range::new(start, start), format!("{indent}// pathlens: {note}{ending}")))
}
