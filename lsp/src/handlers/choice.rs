//! The path, fault or witness that the user has chosen in a document, and its values as inlay hints.

use std::sync::Arc;

use pathlens_report::{FunctionReport, Location, Note, Subject, Walk};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{InlayHint, InlayHintLabel, InlayHintParams, Url};

use super::{REQUEST_FAILED, error, settled_function};
use crate::document::{Document, Stamped};
use crate::state::Server;

pub(crate) struct Choice {
    function: String,
    id: String,
    /// It counts only while its generation is that of the document's run.
    walk: Option<Stamped<Walk>>,
}

struct Chosen;

impl Notification for Chosen {
    type Params = Value;
    const METHOD: &'static str = "pathlens/chosen";
}

/// Answers once the hints are ready and `pathlens/chosen` is sent.
pub(super) async fn choose(server: &Arc<Server>, uri: &Url, function: String, id: String) -> Result<()> {
    subject(&settled_function(server, uri, &function).await?.value, &id)?;
    server.state().document(uri)?.choice = Some(Choice { function, id, walk: None });
    let (server, uri) = (server.clone(), uri.clone());
    tokio::task::spawn_blocking(move || update(&server, &uri)).await.map_err(|_| Error::internal_error())
}

pub(super) fn clear(server: &Server, uri: &Url) -> Result<()> {
    let mut state = server.state();
    let document = state.document(uri)?;
    document.choice = None;
    announce(server, document);
    Ok(())
}

pub(super) fn subject(function: &FunctionReport, id: &str) -> Result<Subject> {
    function.subject(id).ok_or_else(|| {
        let is_removed = function.comparison.iter().flat_map(|it| &it.removed).any(|path| path.id == id);
        let message = match is_removed {
            true => format!("the path `{id}` was removed, so no input follows it now"),
            false => format!("`{}` has no path, fault or witness `{id}`", function.name),
        };
        error(REQUEST_FAILED, message)
    })
}

/// Traces the choice in the latest finished run, or drops it if it is no longer there. It blocks.
pub(crate) fn update(server: &Server, uri: &Url) {
    let wanted = |document: &Document| {
        let choice = document.choice.as_ref().filter(|_| document.run.report.is_some())?;
        Some((choice.function.clone(), choice.id.clone(), document.run.generation))
    };
    let (key, result, canceled) = {
        let state = server.state();
        let Some((document, key)) = state.documents.get(uri).and_then(|it| Some((it, wanted(it)?))) else {
            return;
        };
        let result = document.current(&key.0).cloned();
        (key, result, document.run.canceled.0.clone())
    };
    let walk = result.and_then(|Stamped { value, stamp, generation }| {
        Some(Stamped {
            value: pathlens_session::walk(&value, value.subject(&key.1)?, &canceled),
            stamp,
            generation,
        })
    });
    if let Some(document) =
        server.state().documents.get_mut(uri).filter(|it| wanted(it).as_ref() == Some(&key))
    {
        document.choice = walk.map(|walk| Choice { function: key.0, id: key.1, walk: Some(walk) });
        announce(server, document);
    }
}

pub(crate) async fn hints(server: &Server, params: InlayHintParams) -> Result<Vec<InlayHint>> {
    let find = |document: &Document| {
        if document.choice.is_none() {
            return Some(vec![]);
        }
        let walk = current_walk(document)?;
        let hint = |note: &Note| {
            let position =
                document.text.range(document.text.follow(walk.stamp, note.after.bytes.clone())?).end;
            (params.range.start..=params.range.end).contains(&position).then(|| InlayHint {
                position,
                label: InlayHintLabel::String(note.text.clone()),
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                tooltip: None,
                data: None,
            })
        };
        Some(if is_edited(document, walk) {
            vec![]
        } else {
            walk.value.notes.iter().filter_map(hint).collect()
        })
    };
    server.wait_for(&params.text_document.uri, find).await
}

fn current_walk(document: &Document) -> Option<&Stamped<Walk>> {
    document.choice.as_ref()?.walk.as_ref().filter(|walk| walk.generation == document.run.generation)
}

/// Whether a function that it runs has unsaved edits, which the values know nothing of.
fn is_edited(document: &Document, walk: &Stamped<Walk>) -> bool {
    let text = document.text.contents();
    let is_run = |extent: &&Location| {
        let lines = extent.line()..=extent.file.line(extent.bytes.end as u32);
        extent.is_in_main_file && walk.value.lines.iter().any(|line| lines.contains(line))
    };
    let extents =
        document.outline.iter().flat_map(|outline| &outline.value.functions).map(|(_, extent)| extent);
    extents.filter(is_run).any(|extent| {
        document.text.follow(walk.stamp, extent.bytes.clone()).and_then(|now| text.get(now))
            != Some(extent.text())
    })
}

fn announce(server: &Server, document: &Document) {
    let choice = document.choice.as_ref();
    let lines = choice.zip(current_walk(document)).and_then(|(choice, walk)| {
        let place = &document.current(&choice.function)?.value.location;
        Some(Vec::from_iter(
            walk.value.lines.iter().filter_map(|line| document.line(walk.stamp, place, *line)),
        ))
    });
    server.output.notify::<Chosen>(json!({
        "uri": document.uri, "function": choice.map(|it| &it.function), "id": choice.map(|it| &it.id),
        "lines": lines.unwrap_or_default(),
    }));
    document.updates.send_replace(());
    if server.setup().abilities.refreshes_hints {
        let client = server.client.clone();
        server.runtime.spawn(async move { client.inlay_hint_refresh().await });
    }
}
