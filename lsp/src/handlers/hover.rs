//! A hover on a function's name or on a branch condition: its paths, and their shares of the inputs.

use std::sync::Arc;
use std::time::Duration;

use pathlens_report::{Branch, BranchWay, FunctionReport, PathReport, Share, Status, count, shorten};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{
    Hover, HoverContents, MarkupContent, MarkupKind, Position, Range, TextDocumentPositionParams,
};

use crate::document::{CancelOnDrop, Document};
use crate::error::{REQUEST_FAILED, error};
use crate::markdown::{cell_code, code, sentence, table, text, unescaped};
use crate::state::Server;

/// How often a count looks at whether a save has outdated it.
const LOOK_EVERY: Duration = Duration::from_millis(10);
const ROWS_SHOWN: usize = 20;
const ASSUMPTIONS_SHOWN: usize = 8;
const LONGEST_CELL: usize = 120;

struct Subject {
    function: Arc<FunctionReport>,
    /// `None` on the function's name.
    branch: Option<Branch>,
    range: Option<Range>,
}

pub(crate) async fn answer(server: &Server, params: TextDocumentPositionParams) -> Result<Option<Hover>> {
    let find = |document: &Document| document.is_settled().then(|| subject(document, params.position));
    let Some(Subject { function, branch, range }) = server.wait_for(&params.text_document.uri, find).await?
    else {
        return Ok(None);
    };
    let function = with_shares(server, function).await?;
    let blocks = branch.map_or_else(|| of_function(&function), |branch| of_branch(&function, &branch));
    let contents = match (server.setup().abilities.reads_markdown, blocks.join("\n\n")) {
        (true, value) => MarkupContent { kind: MarkupKind::Markdown, value },
        (false, value) => MarkupContent { kind: MarkupKind::PlainText, value: unescaped(&value) },
    };
    Ok(Some(Hover { contents: HoverContents::Markup(contents), range }))
}

fn subject(document: &Document, position: Position) -> Option<Subject> {
    let now = document.text.offset(position);
    let mut present = document.functions.values().filter(|result| !result.value.is_deleted());
    present.find_map(|result| {
        let (function, offset) = (&result.value, document.text.trace(result.stamp, now)?);
        let is_on_name = function.location.is_in_main_file && function.location.bytes.contains(&offset);
        let branch = if is_on_name { None } else { Some(function.branch_at(offset)?) };
        let location = branch.as_ref().map_or(&function.location, |branch| &branch.location);
        let bytes =
            document.text.follow(result.stamp, location.bytes.clone()).filter(|it| it.contains(&now))?;
        Some(Subject { function: function.clone(), branch, range: Some(document.text.range(bytes)) })
    })
}

/// The count stops when the request is canceled, and when any document starts to be analyzed.
async fn with_shares(server: &Server, function: Arc<FunctionReport>) -> Result<Arc<FunctionReport>> {
    let (canceled, generation) = (CancelOnDrop::default(), server.state().generation);
    let (analyzer, flag) = (server.setup().analyzer.clone(), canceled.0.clone());
    let mut work = tokio::task::spawn_blocking(move || analyzer.shares(&function, &flag));
    while server.state().generation == generation {
        if let Ok(finished) = tokio::time::timeout(LOOK_EVERY, &mut work).await {
            let counted = finished.map_err(|_| Error::internal_error())?;
            return counted
                .map_err(|cause| error(REQUEST_FAILED, cause.to_string()))?
                .ok_or_else(Error::request_cancelled);
        }
    }
    Err(error(ErrorCode::ContentModified, "a save came first"))
}

fn of_function(function: &FunctionReport) -> Vec<String> {
    let mut blocks =
        vec![format!("{} · {} · {}", code(&function.name), function.tally(), function.status.name())];
    blocks.extend(function.reason.iter().map(|reason| format!("because {}", sentence(reason))));
    if let Some(behavior) = function.behavior() {
        blocks.extend(behavior.story().map(|it| sentence(&it)));
        let further = behavior.further_conditions().iter().map(|it| format!("- or {}", sentence(it)));
        blocks.extend(Some(Vec::from_iter(further).join("\n")).filter(|list| !list.is_empty()));
        blocks.extend(behavior.share_story().map(|it| sentence(&it)));
    }
    let mut paths = function.paths.list();
    if paths.len() > ROWS_SHOWN {
        let is_changed =
            |path: &PathReport| path.marks.change.is_some_and(|it| it != pathlens_report::Change::Kept);
        paths.sort_by(|a, b| is_changed(b).cmp(&is_changed(a)).then(fraction(b).total_cmp(&fraction(a))));
    }
    let (shown, hidden) = paths.split_at(paths.len().min(ROWS_SHOWN));
    let heads = ["Condition", "Input", "Outcome", "Share", "Change"];
    let heads = &heads[..heads.len() - usize::from(function.comparison.is_none())];
    blocks.extend((!shown.is_empty()).then(|| table(heads, shown.iter().map(path_row))));
    if let Some(share) = Share::of(hidden.iter().map(|path| &path.marks)).filter(|_| !hidden.is_empty()) {
        blocks.push(format!("… {}, with {share} of inputs", count(hidden.len(), "more path")));
    }
    blocks.extend(function.share_story());
    blocks.extend(function.proved.iter().map(|claim| format!("{}.", sentence(&claim.text))));
    blocks.extend(assumptions(function));
    blocks
}

fn path_row(path: &PathReport) -> Vec<String> {
    let is_always = matches!(&*path.condition, "" | "1" | "true");
    let condition = if is_always { "always".to_owned() } else { cell(&path.condition) };
    let outcome = text(&shorten(&path.example.outcome(), LONGEST_CELL));
    let cells = [condition, cell(&path.example.call), outcome, words(path.marks.share)];
    cells.into_iter().chain(path.marks.change.map(|change| change.name().to_owned())).collect()
}

fn assumptions(function: &FunctionReport) -> Option<String> {
    let older = function.behavior().into_iter().flat_map(|behavior| &behavior.assumptions);
    let all: Vec<_> = function.assumptions.iter().chain(older).collect();
    let mut items: Vec<_> =
        all.iter().take(ASSUMPTIONS_SHOWN).map(|it| format!("- assumes {}", sentence(it))).collect();
    let hidden = all.len() - items.len();
    items.extend((hidden > 0).then(|| format!("- … {}", count(hidden, "more assumption"))));
    (!items.is_empty()).then(|| items.join("\n"))
}

fn of_branch(function: &FunctionReport, branch: &Branch) -> Vec<String> {
    let is_complete = function.status == Status::Complete;
    let listed = function.paths.list();
    let row = |way: &BranchWay| {
        let paths = || way.paths.iter().map(|index| &listed[*index]);
        let example = paths().min_by_key(|path| path.example.call.len()).map(|path| cell(&path.example.call));
        let share = Share::of(paths().map(|path| &path.marks)).map(|share| share.at_least_if(!is_complete));
        vec![text(&way.label), way.paths.len().to_string(), words(share), example.unwrap_or_default()]
    };
    let condition = branch.location.text().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut blocks = vec![
        format!("{} in {}", code(&shorten(&condition, LONGEST_CELL)), code(&function.name)),
        table(&["Way", "Paths", "Share", "Example"], branch.ways.iter().take(ROWS_SHOWN).map(row)),
    ];
    let hidden = branch.ways.len().saturating_sub(ROWS_SHOWN);
    blocks.extend((hidden > 0).then(|| format!("… {}", count(hidden, "more way"))));
    let mut passing: Vec<_> = branch.ways.iter().flat_map(|way| &way.paths).collect();
    passing.sort_unstable();
    if passing.windows(2).any(|pair| pair[0] == pair[1]) {
        blocks.push("A path that comes here more than once counts under each way that it takes.".to_owned());
    }
    blocks.extend(
        function.reason.iter().map(|reason| format!("Paths may be missing, because {}", sentence(reason))),
    );
    blocks
}

fn fraction(path: &PathReport) -> f64 {
    path.marks.share.map_or(0.0, Share::fraction)
}

fn words(share: Option<Share>) -> String {
    share.map(|share| share.to_string()).unwrap_or_default()
}

fn cell(source: &str) -> String {
    cell_code(&shorten(source, LONGEST_CELL))
}
