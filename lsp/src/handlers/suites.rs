//! "Generate tests for this function" and "Update tests". They take a while, so they are commands.

use std::path::PathBuf;
use std::sync::Arc;

use pathlens_project::{is_generated, read, test_files, tested_source};
use pathlens_report::count;
use pathlens_testgen::{Scope, SuiteRequest, SuiteUpdate};
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{CodeAction, Command, MessageType, Url};

use super::{TEST_ACTION, file_path, path_test, test_edit};
use crate::document::CancelOnDrop;
use crate::error::{REQUEST_FAILED, error};
use crate::state::Server;
use crate::wording::with_settings;

pub(super) const GENERATE: &str = "pathlens.generateTests";
pub(super) const UPDATE: &str = "pathlens.updateTests";
const LINES_SHOWN: usize = 30;

/// Those for a cursor in a function, or anywhere in a generated suite.
pub(super) fn offered(server: &Server, uri: &Url, function: Option<&str>) -> Vec<CodeAction> {
    let action = |title: &str, command: &str, arguments| CodeAction {
        title: title.to_owned(),
        kind: Some(TEST_ACTION),
        command: Some(Command::new(title.to_owned(), command.to_owned(), Some(arguments))),
        ..Default::default()
    };
    let Some(source) = file_path(uri) else { return vec![] };
    let state = server.state();
    let exists = |file: &PathBuf| file.exists() || state.documents.values().any(|open| open.path == *file);
    let has_suite = match function {
        Some(_) => test_files(&source, &state.folders).iter().any(exists),
        None => state.documents.get(uri).is_some_and(|it| is_generated(&it.text.contents())),
    };
    let generate = function
        .map(|name| action("Generate tests for this function", GENERATE, vec![json!(uri), json!(name)]));
    generate.into_iter().chain(has_suite.then(|| action("Update tests", UPDATE, vec![json!(uri)]))).collect()
}

/// Sends the edit, and shows every expectation that it changes.
pub(super) async fn update(server: &Arc<Server>, uri: Url, scope: Scope) -> Result<()> {
    path_test::require_edits(server)?;
    let (source, snapshot) = (source(server, &uri)?, server.state().snapshot());
    let uri = Url::from_file_path(&source.0).unwrap_or(uri);
    let (work, worker) = (CancelOnDrop::default(), server.clone());
    let request = SuiteRequest { scope, canceled: work.0.clone(), ..SuiteRequest::default() };
    let made = tokio::task::spawn_blocking(move || {
        test_edit::change(&worker, &uri, |file, existing| {
            worker.setup().analyzer.update_suite(
                (&source.0, source.1.clone()),
                (file, existing),
                &snapshot,
                &request,
            )
        })
    });
    let made = made.await.map_err(|_| Error::internal_error())?;
    let (file, edit, update) =
        made.map_err(|reason| error(REQUEST_FAILED, format!("no tests: {}", with_settings(&reason))))?;
    if update.has_edits() {
        path_test::apply(server, Some(file), edit);
    }
    let level = if update.changes.is_empty() && update.obstacle.is_none() {
        MessageType::INFO
    } else {
        MessageType::WARNING
    };
    server.output.show(level, &with_settings(&account(&update)));
    Ok(())
}

/// A document as it was last saved or, for a generated suite, the source that it tests.
fn source(server: &Server, uri: &Url) -> Result<(PathBuf, Arc<str>)> {
    let mut state = server.state();
    let document = state.document(uri)?;
    let Some(path) = tested_source(&document.path, &document.text.contents()) else {
        return Ok((document.path.clone(), document.saved.text.clone()));
    };
    let saved = state.documents.values().find(|open| open.path == path).map(|open| open.saved.text.clone());
    let text = saved
        .map_or_else(|| read(&path), Ok)
        .map_err(|cause| error(REQUEST_FAILED, format!("no tests: {cause}")))?;
    Ok((path, text))
}

fn account(update: &SuiteUpdate) -> String {
    let skipped = update
        .skipped
        .first()
        .map(|first| format!("Left out {}, as when {}.", count(update.skipped.len(), "test"), first.reason));
    let mut lines: Vec<_> = update.changes.iter().flat_map(|change| change.lines()).collect();
    if lines.len() > LINES_SHOWN {
        lines.splice(LINES_SHOWN.., ["… the rest is in the file's diff".to_owned()]);
    }
    [format!("Tests: {}.", update.summary())]
        .into_iter()
        .chain(update.obstacle.iter().map(|obstacle| format!("But {obstacle}.")))
        .chain(skipped)
        .chain(lines)
        .collect::<Vec<_>>()
        .join("\n")
}
