//! `pathlens/paths` and `pathlens/tree`: results for an editor's own views, placed in the text as it is now.

use std::collections::HashMap;
use std::sync::Arc;

use pathlens_report::{Change, FaultReport, FunctionReport, OldPath, TreeNode, WITNESS_ID, severity_name};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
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

#[derive(Serialize)]
pub(crate) struct Listing {
    functions: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    head: Value,
    #[serde(flatten)]
    paths: PathLists,
}

/// Written out one function at a time, since a large file has tens of thousands of paths.
struct PathLists {
    function: Arc<FunctionReport>,
    lines: Arc<MovedLines>,
}

/// Where each line of the analyzed text, from 1, is now, from 0.
type MovedLines = HashMap<u32, u32>;

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    change: Option<Change>,
    condition: &'a str,
    story: String,
    before: Option<String>,
    lines: Vec<u32>,
}

impl Serialize for PathLists {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let paths = self.function.paths.list();
        let present = paths.iter().map(|path| Entry {
            id: &path.id,
            change: path.marks.change,
            condition: &path.condition,
            story: path.example.story(),
            before: path.marks.before.as_ref().map(|before| before.past_story()),
            lines: path.lines.iter().filter_map(|line| self.lines.get(line).copied()).collect(),
        });
        let comparison = self.function.comparison.as_ref();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("paths", &Vec::from_iter(present))?;
        map.serialize_entry("removed", &old_entries(comparison.map(|it| &it.removed), Change::Removed))?;
        map.serialize_entry(
            "unresolved",
            &old_entries(comparison.map(|it| &it.unresolved), Change::Unknown),
        )?;
        map.end()
    }
}

fn old_entries(paths: Option<&Vec<OldPath>>, change: Change) -> Vec<Entry<'_>> {
    let entries = paths.into_iter().flatten().map(|path| Entry {
        id: &path.id,
        change: Some(change),
        condition: &path.condition,
        story: path.example.past_story(),
        before: None,
        lines: vec![],
    });
    entries.collect()
}

pub(crate) async fn list(server: &Server, params: report::Params) -> Result<Listing> {
    let functions = |document: &Document| {
        let mut present: Vec<_> = document.functions.values().filter(|it| !it.value.is_deleted()).collect();
        present.sort_by_key(|result| result.value.location.bytes.start);
        // The results of a settled document are all for one text.
        let first = present.iter().find(|result| result.value.location.is_in_main_file);
        let lines = Arc::new(first.map(|result| moved_lines(document, result)).unwrap_or_default());
        let listed = |result: &Stamped<Arc<FunctionReport>>| {
            let paths = PathLists { function: result.value.clone(), lines: lines.clone() };
            Some(Listed { head: head(document, result)?, paths })
        };
        Listing { functions: present.into_iter().filter_map(listed).collect() }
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

fn moved_lines(
    document: &Document,
    Stamped { value, stamp, .. }: &Stamped<Arc<FunctionReport>>,
) -> MovedLines {
    let file = &value.location.file;
    let lines = 1..=file.line(file.text.len() as u32);
    lines.filter_map(|line| Some((line, document.line(*stamp, &value.location, line)?))).collect()
}

fn head(document: &Document, result: &Stamped<Arc<FunctionReport>>) -> Option<Value> {
    let (function, stamp) = (&result.value, result.stamp);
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
        "verdictKind": function.verdict(),
        "conditions": function.behavior().map_or(&[][..], |behavior| &behavior.conditions),
        "assumptions": function.assumptions,
        "faults": Vec::from_iter(function.faults.iter().zip(function.fault_ids()).filter_map(fault)),
        "witness": function.witness().map(|witness| {
            json!({"id": WITNESS_ID, "story": witness.story, "range": document.range(stamp, &witness.site.anchor)})
        }),
        "impossible": Vec::from_iter(function.impossible.iter().filter_map(|it| document.range(stamp, &it.location))),
    }))
}
