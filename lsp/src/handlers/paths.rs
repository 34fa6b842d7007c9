//! `pathlens/paths` and `pathlens/tree`: results for an editor's own views, placed in the text as it is now.

use std::collections::HashMap;
use std::sync::Arc;

use pathlens_report::{
    Case, Change, FaultReport, FunctionReport, Location, OldPath, TreeNode, WITNESS_ID, Witness,
    severity_name,
};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Position, TextDocumentIdentifier};

use super::{current_function, lenses};
use crate::document::{Document, Stamped};
use crate::state::Server;
use crate::text::{Stamp, Text};
use crate::wording::with_settings;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TreeParams {
    text_document: TextDocumentIdentifier,
    function: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListParams {
    text_document: TextDocumentIdentifier,
    /// Asks for what there is so far, with cases in place of many paths.
    #[serde(default)]
    brief: bool,
    /// A brief answer waits for the function with this name, or at this position.
    function: Option<String>,
    position: Option<Position>,
}

#[derive(Serialize)]
pub(crate) struct Listing {
    /// Whether the latest save is analyzed to the end.
    settled: bool,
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
    is_brief: bool,
    chosen: Option<String>,
}

/// The text at the time of a request, in which the lines of one run's are looked for.
struct MovedLines {
    text: Text,
    stamp: Stamp,
    place: Location,
}

impl MovedLines {
    /// It is given from 1, and comes back from 0.
    fn get(&self, line: u32) -> Option<u32> {
        self.text.line(self.stamp, &self.place, line)
    }
}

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
        if self.is_brief {
            return self.in_brief().serialize(serializer);
        }
        let paths = self.function.paths.list();
        let present = paths.iter().map(|path| Entry {
            id: &path.id,
            change: self.function.shown_change(&path.marks),
            condition: &path.condition,
            story: path.example.story(),
            before: path.marks.before.as_ref().map(|before| before.past_story()),
            lines: path.lines.iter().filter_map(|line| self.lines.get(*line)).collect(),
        });
        let comparison = self.function.comparison.as_ref().filter(|_| !self.function.is_proved());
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

impl PathLists {
    fn in_brief(&self) -> Value {
        let function = &self.function;
        let row = |row: Case| {
            json!({"id": row.id, "change": row.change, "condition": row.condition, "story": row.example.story(),
                   "outcome": row.example.outcome(), "before": row.before.map(|it| it.past_story()), "call": row.example.call, "line": self.lines.get(row.end.line()).filter(|_| row.end.is_in_main_file)})
        };
        let mark = |(line, change, is_shared)| {
            Some(json!({"line": self.lines.get(line)?, "change": change, "shared": is_shared}))
        };
        let comparison =
            function.comparison.as_ref().filter(|_| !function.is_proved() && !function.has_cases());
        json!({
            "cases": function.has_cases(),
            "paths": Vec::from_iter(function.rows(self.chosen.as_deref()).into_iter().map(row)),
            "removed": old_entries(comparison.map(|it| &it.removed), Change::Removed),
            "unresolved": old_entries(comparison.map(|it| &it.unresolved), Change::Unknown),
            "marks": Vec::from_iter(function.marked_lines().into_iter().filter_map(mark)),
        })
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

pub(crate) async fn list(server: &Server, params: ListParams) -> Result<Listing> {
    let listing = |document: &Document| {
        let mut present: Vec<_> = document.functions.values().filter(|it| !it.value.is_deleted()).collect();
        present.sort_by_cached_key(|result| {
            document.range(result.stamp, &result.value.location).map(|it| it.start)
        });
        let mut lines_by_run = HashMap::new();
        let listed = |result: &Stamped<Arc<FunctionReport>>| {
            let head = head(document, result)?;
            let lines = Arc::clone(
                lines_by_run
                    .entry(result.generation)
                    .or_insert_with(|| Arc::new(moved_lines(document, result))),
            );
            let chosen = chosen_in(document, &result.value.name);
            Some(Listed {
                head,
                paths: PathLists { function: result.value.clone(), lines, is_brief: params.brief, chosen },
            })
        };
        Listing {
            settled: document.is_settled(),
            functions: present.into_iter().filter_map(listed).collect(),
        }
    };
    let answer = |document: &Document| {
        let here = params.position.map_or(Some(None), |it| document.function_at(it))?;
        if let Some(name) = params.function.as_deref().or(here.map(|(name, _)| name)) {
            document.awaited(name)?;
        }
        (params.brief || document.is_settled()).then(|| listing(document))
    };
    let _waiting = (!params.brief).then(|| server.hurry(&params.text_document.uri));
    server.wait_for(&params.text_document.uri, answer).await
}

fn chosen_in(document: &Document, function: &str) -> Option<String> {
    document.choice.as_ref().filter(|it| it.function == function).map(|it| it.id.clone())
}

pub(crate) async fn tree(server: &Server, params: TreeParams) -> Result<Value> {
    let uri = &params.text_document.uri;
    loop {
        let result = current_function(server, uri, &params.function).await?;
        let (function, chosen) =
            (result.value.clone(), chosen_in(server.state().document(uri)?, &params.function));
        let nodes = tokio::task::spawn_blocking(move || function.tree(chosen.as_deref()))
            .await
            .map_err(|_| Error::internal_error())?;
        let mut state = server.state();
        let document = state.document(uri)?;
        let node = |node: &TreeNode| {
            let range = node.location.as_ref().and_then(|at| document.range(result.stamp, at));
            json!({
                "parent": node.parent, "label": node.label, "way": node.way, "range": range,
                "path": node.path, "change": node.change, "before": node.before, "input": node.input, "loop": node.is_loop,
            })
        };
        if document.run.generation == result.generation {
            return Ok(json!({"nodes": Vec::from_iter(nodes.iter().map(node))}));
        }
    }
}

fn moved_lines(document: &Document, result: &Stamped<Arc<FunctionReport>>) -> MovedLines {
    MovedLines { text: document.text.clone(), stamp: result.stamp, place: result.value.location.clone() }
}

fn head(document: &Document, result: &Stamped<Arc<FunctionReport>>) -> Option<Value> {
    let (function, stamp) = (&result.value, result.stamp);
    let fault = |(fault, id): (&FaultReport, String)| {
        Some(json!({
            "id": id, "kind": fault.kind.name(), "severity": severity_name(fault.severity), "story": fault.story(),
            "range": document.range(stamp, &fault.site.anchor)?,
        }))
    };
    let difference = |witness: &Witness, id: Option<&str>| json!({"id": id, "story": witness.story, "change": witness.change, "range": document.range(stamp, &witness.site.anchor)});
    let extent = document
        .extent(&function.name)
        .and_then(|extent| Some(document.text.range(document.text.follow(stamp, extent.bytes.clone())?)));
    Some(json!({
        "name": function.name,
        "range": document.range(stamp, &function.location)?,
        "extent": extent,
        "status": function.status,
        "reason": function.reason.as_deref().map(with_settings),
        "limits": function.limits().as_deref().map(with_settings),
        "summary": lenses::title(function),
        "verdict": function.behavior().and_then(|behavior| behavior.story()).as_deref().map(with_settings),
        "verdictKind": function.verdict(),
        "conditions": function.behavior().map_or(&[][..], |behavior| &behavior.conditions),
        "assumptions": function.assumptions,
        "faults": Vec::from_iter(function.faults.iter().zip(function.fault_ids()).filter_map(fault)),
        "witness": function.witness().map(|it| difference(it, Some(WITNESS_ID))),
        "differences": Vec::from_iter(function.witnesses().skip(1).map(|it| difference(it, None))),
        "impossible": Vec::from_iter(function.impossible.iter().filter(|_| !function.is_proved()).filter_map(|it| document.range(stamp, &it.location))),
    }))
}
