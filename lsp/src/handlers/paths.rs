//! `pathlens/paths` and `pathlens/tree`: results for an editor's own views, placed in the text as it is now.

use std::collections::HashMap;
use std::sync::Arc;

use pathlens_workspace::{
    Change, FaultReport, FunctionReport, OldPath, PathReport, TreeNode, WITNESS_ID, severity_name,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::TextDocumentIdentifier;

use super::{lenses, report, settled_function};
use crate::document::{Document, Stamped};
use crate::state::Server;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TreeParams {
    text_document: TextDocumentIdentifier,
    function: String,
}

pub(crate) async fn list(server: &Server, params: report::Params) -> Result<Value> {
    let functions = |document: &Document| {
        let mut present: Vec<_> = document.functions.values().filter(|it| !it.value.is_deleted()).collect();
        present.sort_by_key(|result| result.value.location.bytes.start);
        json!({"functions": Vec::from_iter(present.into_iter().filter_map(|result| function(document, result)))})
    };
    server
        .wait_for(&params.text_document.uri, |document| document.is_settled().then(|| functions(document)))
        .await
}

pub(crate) async fn tree(server: &Server, params: TreeParams) -> Result<Value> {
    let uri = &params.text_document.uri;
    loop {
        let result = settled_function(server, uri, &params.function).await?;
        let function = result.value.clone();
        let nodes = tokio::task::spawn_blocking(move || function.tree())
            .await
            .map_err(|_| Error::internal_error())?;
        let mut state = server.state();
        let document = state.document(uri)?;
        let node = |node: &TreeNode| {
            let range = node.location.as_ref().and_then(|at| document.range(result.stamp, at));
            json!({
                "parent": node.parent, "label": node.label, "way": node.way, "range": range,
                "path": node.path, "change": node.change, "before": node.before,
            })
        };
        if document.run.generation == result.generation {
            return Ok(json!({"nodes": Vec::from_iter(nodes.iter().map(node))}));
        }
    }
}

fn function(document: &Document, result: &Stamped<Arc<FunctionReport>>) -> Option<Value> {
    let (function, stamp) = (&result.value, result.stamp);
    let mut moved = HashMap::new();
    let path = |path: &PathReport| {
        let now = |line: &u32| {
            *moved.entry(*line).or_insert_with(|| document.line(stamp, &function.location, *line))
        };
        json!({
            "id": path.id, "change": path.change, "condition": path.condition, "story": path.example.story(),
            "before": path.before.as_ref().map(|before| before.past_story()),
            "lines": Vec::from_iter(path.lines.iter().filter_map(now)),
        })
    };
    let old = |path: &OldPath, change: Change| {
        json!({
            "id": path.id, "change": change, "condition": path.condition,
            "story": path.example.past_story(), "before": null, "lines": [],
        })
    };
    let fault = |(fault, id): (&FaultReport, String)| {
        Some(json!({
            "id": id, "kind": fault.kind.name(), "severity": severity_name(fault.severity), "story": fault.story(),
            "range": document.range(stamp, &fault.site.anchor)?,
        }))
    };
    let mut extents = document.outline.iter().flat_map(|outline| &outline.value.functions);
    let extent = extents.find(|(name, _)| *name == function.name).and_then(|(_, extent)| {
        Some(document.text.range(document.text.follow(stamp, extent.bytes.clone())?))
    });
    Some(json!({
        "name": function.name,
        "range": document.range(stamp, &function.location)?,
        "extent": extent,
        "status": function.status,
        "reason": function.reason,
        "summary": lenses::title(function),
        "verdict": function.behavior().and_then(|behavior| behavior.story()),
        "assumptions": function.assumptions,
        "paths": Vec::from_iter(function.paths.iter().map(path)),
        "removed": Vec::from_iter(function.comparison.iter().flat_map(|it| &it.removed).map(|it| old(it, Change::Removed))),
        "unresolved": Vec::from_iter(function.comparison.iter().flat_map(|it| &it.unresolved).map(|it| old(it, Change::Unknown))),
        "faults": Vec::from_iter(function.faults.iter().zip(function.fault_ids()).filter_map(fault)),
        "witness": function.witness().map(|witness| {
            json!({"id": WITNESS_ID, "story": witness.story, "range": document.range(stamp, &witness.site.anchor)})
        }),
        "impossible": Vec::from_iter(function.impossible.iter().filter_map(|it| document.range(stamp, &it.location))),
    }))
}
