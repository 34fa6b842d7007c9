//! A code lens above each function.

use std::time::Duration;

use pathlens_report::{FunctionReport, Status, count, shorten};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{CodeLens, Url};

use super::commands;
use crate::document::Document;
use crate::state::Server;
use crate::wording::with_settings;

const LONGEST_WAIT: Duration = Duration::from_millis(250);
/// For a client that cannot be told to ask again. It may have to do with what it gets.
const LONGEST_WAIT_FOR_ALL: Duration = Duration::from_secs(5);
const FEW_FUNCTIONS: usize = 12;
const LONGEST_REASON: usize = 80;
const LONGEST_VERDICT: usize = 160;

/// Waits a moment for the run, and then gives what there is so far.
pub(crate) async fn answer(server: &Server, uri: &Url) -> Result<Vec<CodeLens>> {
    let refreshes = server.setup().abilities.refreshes_lenses;
    let is_large = |document: &Document| {
        document.outline.as_ref().is_some_and(|it| it.value.functions.len() > FEW_FUNCTIONS)
    };
    let has_news = |document: &Document| {
        document.is_settled() || (document.run.has_first_word && (refreshes || is_large(document)))
    };
    let news = server.wait_for(uri, |document| has_news(document).then_some(()));
    if tokio::time::timeout(LONGEST_WAIT, news).await.is_err() && !refreshes {
        let patience =
            server.wait_for(uri, |document| (document.is_settled() || is_large(document)).then_some(()));
        drop(tokio::time::timeout(LONGEST_WAIT_FOR_ALL, patience).await);
    }
    Ok(lenses(server.state().document(uri)?))
}

fn lenses(document: &Document) -> Vec<CodeLens> {
    let glances = &document.run.glances;
    let mut commands =
        Vec::from_iter(glances.iter().filter_map(|(name, it)| {
            Some((it, commands::show_paths(verdict(&it.value)?, &document.uri, name)))
        }));
    for result in document.functions.values() {
        let function = &result.value;
        if !function.is_deleted() && !glances.contains_key(&function.name) {
            commands.push((result, commands::show_paths(title(function), &document.uri, &function.name)));
            let is_open = function.status == Status::Bounded && !function.is_proved();
            commands
                .extend(is_open.then(|| (result, commands::explore_further(&document.uri, &function.name))));
        }
    }
    let mut lenses = Vec::from_iter(commands.into_iter().filter_map(|(result, command)| {
        Some(CodeLens {
            range: document.range(result.stamp, &result.value.location)?,
            command: Some(command),
            data: None,
        })
    }));
    lenses.sort_by_key(|lens| lens.range.start);
    lenses
}

fn verdict(function: &FunctionReport) -> Option<String> {
    Some(shorten(&with_settings(&function.behavior()?.headline()?), LONGEST_VERDICT))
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
            shorten(&with_settings(function.reason.as_deref().unwrap_or_default()), LONGEST_REASON)
        )),
    };
    let has_tally = function.status != Status::Unsupported || !function.paths.is_empty();
    let parts = [
        verdict(function),
        function.property_story(),
        has_tally.then(|| function.tally()),
        (faults > 0).then(|| count(faults, "fault")),
        (!function.fixed().is_empty()).then(|| count(function.fixed().len(), "fault") + " fixed"),
        status,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
