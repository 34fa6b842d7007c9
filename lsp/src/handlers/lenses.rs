//! A code lens above each function.

use std::time::Duration;

use pathlens_report::{FunctionReport, Status, count, shorten};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{CodeLens, Url};

use super::commands;
use crate::document::Document;
use crate::state::Server;

const LONGEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_REASON: usize = 80;
const LONGEST_VERDICT: usize = 160;

/// Waits for the run. If that is long, a client that can be told to ask again gets what there is so far.
pub(crate) async fn answer(server: &Server, uri: &Url) -> Result<Vec<CodeLens>> {
    let settled = server.wait_for(uri, |document| document.is_settled().then(|| lenses(document)));
    if !server.setup().abilities.refreshes_lenses {
        return settled.await;
    }
    let so_far = |_| Ok(lenses(server.state().document(uri)?));
    tokio::time::timeout(LONGEST_WAIT, settled).await.unwrap_or_else(so_far)
}

fn lenses(document: &Document) -> Vec<CodeLens> {
    let present = document.functions.values().filter(|result| !result.value.is_deleted());
    let mut lenses: Vec<_> = present
        .filter_map(|result| Some((document.range(result.stamp, &result.value.location)?, &result.value)))
        .flat_map(|(range, function)| {
            let summary = commands::show_paths(title(function), &document.uri, &function.name);
            let further = (function.status == Status::Bounded)
                .then(|| commands::explore_further(&document.uri, &function.name));
            [Some(summary), further].into_iter().flatten().map(move |it| CodeLens {
                range,
                command: Some(it),
                data: None,
            })
        })
        .collect();
    lenses.sort_by_key(|lens| lens.range.start);
    lenses
}

pub(super) fn title(function: &FunctionReport) -> String {
    let faults = function.faults.iter().filter(|fault| fault.is_serious()).count();
    let status = match function.status {
        Status::Complete => None,
        Status::Bounded => {
            Some(function.coverage().map_or("bounded".to_owned(), |coverage| format!("bounded, {coverage}")))
        }
        Status::Unsupported => Some(format!(
            "unsupported: {}",
            shorten(function.reason.as_deref().unwrap_or_default(), LONGEST_REASON)
        )),
    };
    let has_tally = function.status != Status::Unsupported || !function.paths.is_empty();
    let parts = [
        function.property_story(),
        has_tally.then(|| function.tally()),
        function.behavior().and_then(|behavior| behavior.headline()).map(|it| shorten(&it, LONGEST_VERDICT)),
        (faults > 0).then(|| count(faults, "fault")),
        (!function.fixed().is_empty()).then(|| count(function.fixed().len(), "fault") + " fixed"),
        status,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
