//! The lines that the user's chosen path runs.

use pathlens_report::Walk;
use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;
use tower_lsp::lsp_types::notification::Notification;

use crate::document::{Choice, Document, Stamped};
use crate::state::Server;

struct Chosen;

impl Notification for Chosen {
    type Params = Value;
    const METHOD: &'static str = "pathlens/chosen";
}

/// Traces the choice once the latest run has its function, or drops it if it is no longer there. It blocks.
pub(crate) fn update(server: &Server, uri: &Url) {
    let wanted = |document: &Document| {
        let choice = document.choice.as_ref().filter(|_| current_walk(document).is_none())?;
        let is_ready = document.run.report.is_some() || document.current(&choice.function).is_some();
        is_ready.then(|| (choice.function.clone(), choice.id.clone(), document.run.generation))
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

pub(crate) fn current_walk(document: &Document) -> Option<&Stamped<Walk>> {
    document.choice.as_ref()?.walk.as_ref().filter(|walk| walk.generation == document.run.generation)
}

pub(crate) fn announce(server: &Server, document: &Document) {
    let choice = document.choice.as_ref();
    let lines = choice.zip(current_walk(document)).and_then(|(choice, walk)| {
        let place = &document.current(&choice.function)?.value.location;
        Some(Vec::from_iter(
            walk.value.lines.iter().filter_map(|line| document.text.line(walk.stamp, place, *line)),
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
