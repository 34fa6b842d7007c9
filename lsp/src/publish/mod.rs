//! What the client is told without asking.

pub(crate) mod choice;
pub(crate) mod diagnostics;
mod edits;
mod placer;
pub(crate) mod progress;

use pathlens_report::BaselineReport;
use serde_json::{Value, json};
use tower_lsp::lsp_types::notification::Notification;

use crate::document::Document;
use crate::state::Server;

struct Status;

impl Notification for Status {
    type Params = Value;
    const METHOD: &'static str = "pathlens/status";
}

/// Tells the client what a document is compared against, if that is news.
pub(crate) fn baseline(server: &Server, document: &mut Document, baseline: Option<&BaselineReport>) {
    if let Some(baseline) = baseline.filter(|it| document.announced.as_ref() != Some(it)) {
        let label = baseline.to_string();
        server.output.notify::<Status>(json!({"uri": document.uri, "baseline": baseline, "label": label}));
        document.announced = Some(baseline.clone());
    }
}

pub(crate) fn refresh_lenses(server: &Server) {
    if server.setup().abilities.refreshes_lenses {
        let client = server.client.clone();
        server.runtime.spawn(async move { client.code_lens_refresh().await });
    }
}
