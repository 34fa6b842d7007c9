//! The path, fault or witness that the user has chosen in a document, and its values as inlay hints.

use std::sync::Arc;

use pathlens_report::{FunctionReport, Location, Note, Subject, Walk};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{InlayHint, InlayHintLabel, InlayHintParams, Url};

use super::current_function;
use crate::document::{Choice, Document, Stamped};
use crate::error::{REQUEST_FAILED, error};
use crate::publish::choice::{announce, current_walk, update};
use crate::state::Server;

/// Answers once the hints are ready and `pathlens/chosen` is sent.
pub(super) async fn choose(server: &Arc<Server>, uri: &Url, function: String, id: String) -> Result<()> {
    subject(&current_function(server, uri, &function).await?.value, &id)?;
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

pub(crate) async fn hints(server: &Server, params: InlayHintParams) -> Result<Vec<InlayHint>> {
    // No other request tells what is on the screen.
    server.state().document(&params.text_document.uri)?.look_at(params.range);
    let find = |document: &Document| {
        let Some(choice) = &document.choice else { return Some(vec![]) };
        document.awaited(&choice.function)?;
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
