//! The code actions, and those among them that write a test: for the code under the cursor, and for a change of behavior.

use std::sync::Arc;

use pathlens_report::{BEHAVIOR_CHANGED, FunctionReport};
use tower_lsp::jsonrpc::{ErrorCode, Result};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionDisabled, CodeActionKind, CodeActionParams, CodeActionResponse, Command,
    NumberOrString, Position, TextDocumentIdentifier, TextDocumentPositionParams, Url,
};

use super::{TEST_ACTION, commands, notes, suites, test_edit};
use crate::document::{CancelOnDrop, Document};
use crate::error::error;
use crate::state::Server;
use crate::wording::with_settings;

const TITLE: &str = "Generate test here";

/// What the cursor is on.
enum Target {
    NoFunction,
    UnsavedLine,
    /// A function, and a byte of the text that it was analyzed in.
    Code(Arc<FunctionReport>, usize),
}

pub(crate) async fn answer(server: &Arc<Server>, params: CodeActionParams) -> Result<CodeActionResponse> {
    let is_wanted = |own: &CodeActionKind| {
        let covers = |kind: &CodeActionKind| {
            kind.as_str().is_empty()
                || format!("{}.", own.as_str()).starts_with(&format!("{}.", kind.as_str()))
        };
        params.context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    };
    let (uri, mut actions) = (&params.text_document.uri, vec![]);
    if is_wanted(&CodeActionKind::QUICKFIX) {
        actions.extend(witness_tests(server, &params).await?);
        actions.extend(notes::quick_fixes(server.state().document(uri)?, &params));
    }
    if is_wanted(&TEST_ACTION) {
        actions.extend(test_here(server, uri.clone(), params.range.start).await?);
        let name = |document: &Document| {
            Some(
                document
                    .function_at(params.range.start)?
                    .and_then(|(name, saved)| saved.map(|_| name.to_owned())),
            )
        };
        let function = server.wait_for(uri, name).await?;
        actions.extend(
            suites::offered(server, uri, function.as_deref())
                .into_iter()
                .filter(|_| server.setup().abilities.applies_edits),
        );
    }
    let abilities = server.setup().abilities;
    let offer = |action: CodeAction| match action {
        _ if abilities.reads_actions => Some(action.into()),
        CodeAction { edit: None, command, title, .. } => Some(Command { title, ..command? }.into()),
        CodeAction { edit: Some(edit), title, .. } => {
            abilities.applies_edits.then(|| commands::apply_edit(title, &edit).into())
        }
    };
    Ok(actions.into_iter().filter_map(offer).collect())
}

/// A quick fix for each change of behavior that is shown on these lines.
async fn witness_tests(server: &Arc<Server>, params: &CodeActionParams) -> Result<Vec<CodeAction>> {
    let (uri, lines) = (&params.text_document.uri, params.range.start.line..=params.range.end.line);
    let shown_here = |document: &Document| {
        target(document, params.range.start)?;
        let results = document.functions.values().filter_map(|result| {
            let witness = result.value.witness().filter(|witness| witness.has_path())?;
            let range = document
                .range(result.stamp, &witness.site.anchor)
                .filter(|it| lines.contains(&it.start.line))?;
            Some((witness.is_in_callee, range, result.value.clone()))
        });
        Some(results.min_by_key(|(is_in_callee, ..)| *is_in_callee))
    };
    let action = server.wait_for(uri, shown_here).await?.and_then(|(_, range, function)| {
        let test = server.setup().analyzer.witness_test(&function).ok()?;
        let (file, edit) = test_edit::add(server, uri, &test).ok()?;
        let code = Some(NumberOrString::String(BEHAVIOR_CHANGED.into()));
        let fixed = params
            .context
            .diagnostics
            .iter()
            .filter(|it| it.code == code && it.range.start.line == range.start.line);
        Some(CodeAction {
            title: format!("Write a test for the new behavior of `{}`", function.name),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(fixed.cloned().collect()),
            command: Some(commands::show_test(&file, &edit)),
            edit: Some(edit),
            ..Default::default()
        })
    });
    Ok(action.into_iter().collect())
}

async fn test_here(server: &Arc<Server>, uri: Url, position: Position) -> Result<Option<CodeAction>> {
    let abilities = &server.setup().abilities;
    let action = CodeAction { title: TITLE.to_owned(), kind: Some(TEST_ACTION), ..Default::default() };
    let action = match server.wait_for(&uri, |document| target(document, position)).await? {
        Target::NoFunction => return Ok(None),
        Target::Code(..) if abilities.resolves_edits => {
            let place = TextDocumentPositionParams::new(TextDocumentIdentifier::new(uri), position);
            CodeAction { data: serde_json::to_value(place).ok(), ..action }
        }
        target => match with_edit(server, &uri, target, action.clone()).await {
            Ok(action) => action,
            Err(reason) if abilities.shows_disabled_actions => {
                CodeAction { disabled: Some(CodeActionDisabled { reason }), ..action }
            }
            Err(reason) => {
                let title = format!("No test here: {reason}");
                CodeAction { command: Some(commands::explain(&title)), title, ..action }
            }
        },
    };
    Ok(Some(action))
}

pub(crate) async fn resolve(server: &Arc<Server>, action: CodeAction) -> Result<CodeAction> {
    let Some(data) = action.data.clone() else { return Ok(action) };
    let place: TextDocumentPositionParams = serde_json::from_value(data)
        .map_err(|cause| error(ErrorCode::InvalidParams, format!("bad `data` in the action: {cause}")))?;
    let uri = &place.text_document.uri;
    let target = server.wait_for(uri, |document| target(document, place.position)).await?;
    // VS Code hides an error here, so the reason is the action's command.
    let resolved = with_edit(server, uri, target, action.clone()).await;
    Ok(resolved.unwrap_or_else(|reason| CodeAction {
        command: Some(commands::explain(&format!("No test here: {reason}"))),
        ..action
    }))
}

/// `None` until the latest run has got to the function under the cursor.
fn target(document: &Document, position: Position) -> Option<Target> {
    Some(match document.function_at(position)? {
        None => Target::NoFunction,
        Some((_, None)) => Target::UnsavedLine,
        Some((name, Some(offset))) => {
            document.awaited(name)?.map_or(Target::NoFunction, |it| Target::Code(it.value.clone(), offset))
        }
    })
}

/// The action with its edit, or why there is no test.
async fn with_edit(
    server: &Arc<Server>,
    uri: &Url,
    target: Target,
    action: CodeAction,
) -> std::result::Result<CodeAction, String> {
    let (function, offset) = match target {
        Target::NoFunction => return Err("the cursor is in no function".to_owned()),
        Target::UnsavedLine => return Err("this line is not saved yet".to_owned()),
        Target::Code(function, offset) => (function, offset),
    };
    // The client cancels a request by having it dropped, which ends the search too.
    let search = CancelOnDrop::default();
    let (analyzer, canceled) = (server.setup().analyzer.clone(), search.0.clone());
    let found = tokio::task::spawn_blocking(move || analyzer.test_at(&function, offset, &canceled)).await;
    let test =
        found.map_err(|cause| cause.to_string())?.map_err(|reason| with_settings(&reason.to_string()))?;
    let (file, edit) = test_edit::add(server, uri, &test)?;
    Ok(CodeAction { command: Some(commands::show_test(&file, &edit)), edit: Some(edit), ..action })
}
