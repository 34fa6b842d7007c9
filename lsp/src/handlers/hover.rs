//! A hover on a function's name or on a branch condition: the verdict, the paths or cases, and their shares of the inputs.

use std::sync::Arc;
use std::time::Duration;

use pathlens_report::markdown::{cell_code, code, sentence, table, text, unescaped};
use pathlens_report::{
    Branch, BranchWay, Case, Change, FunctionReport, Share, Status, count, on_one_line, shorten,
};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{
    Hover, HoverContents, MarkupContent, MarkupKind, Position, Range, TextDocumentPositionParams,
};

use crate::document::{CancelOnDrop, Document, Stamped};
use crate::error::{REQUEST_FAILED, error};
use crate::state::Server;
use crate::wording::with_settings;

/// How often a count looks at whether a save has outdated it.
const LOOK_EVERY: Duration = Duration::from_millis(10);
const ROWS_SHOWN: usize = 20;
const LEAST_COUNTED: f64 = 0.01;
const CASES_SHOWN: usize = 8;
const LONGEST_CELL: usize = 80;

struct Subject {
    function: Arc<FunctionReport>,
    /// `None` on the function's name.
    branch: Option<Branch>,
    range: Option<Range>,
}

pub(crate) async fn answer(server: &Server, params: TextDocumentPositionParams) -> Result<Option<Hover>> {
    let find = |document: &Document| {
        let Some((name, Some(offset))) = document.function_at(params.position)? else { return Some(None) };
        if !document.outline.as_ref()?.value.is_name_or_condition(name, offset) {
            return Some(None);
        }
        Some(document.awaited(name)?.and_then(|result| subject(document, result, params.position)))
    };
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

fn subject(
    document: &Document,
    result: &Stamped<Arc<FunctionReport>>,
    position: Position,
) -> Option<Subject> {
    let now = document.text.offset(position);
    let (function, offset) = (&result.value, document.text.trace(result.stamp, now)?);
    let is_on_name = function.location.is_in_main_file && function.location.bytes.contains(&offset);
    let branch = if is_on_name { None } else { Some(function.branch_at(offset)?) };
    let location = branch.as_ref().map_or(&function.location, |branch| &branch.location);
    let bytes = document.text.follow(result.stamp, location.bytes.clone()).filter(|it| it.contains(&now))?;
    Some(Subject { function: function.clone(), branch, range: Some(document.text.range(bytes)) })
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
    let mut blocks = verdict(function);
    let parts = [
        Some(code(&function.name)),
        Some(function.tally()),
        function.coverage().filter(|_| function.has_cases()),
    ];
    blocks.push(format!(
        "{} · {}",
        Vec::from_iter(parts.into_iter().flatten()).join(" · "),
        function.status.name()
    ));

    let is_sample = function.has_cases() && function.status != Status::Complete;
    let share = |rows: &[Case]| {
        let marks = rows.iter().flat_map(|row| &row.paths).map(|at| &function.paths.marks[*at]);
        Share::of(marks).map(|it| it.at_least_if(is_sample))
    };
    let is_changed = |row: &Case| row.change.is_some_and(|it| it != Change::Kept);
    let (mut rows, limit) =
        (function.rows(None), if function.has_cases() { CASES_SHOWN } else { ROWS_SHOWN });
    if rows.len() > limit {
        let fraction = |row: &Case| share(std::slice::from_ref(row)).map_or(0.0, Share::fraction);
        rows.sort_by(|a, b| is_changed(b).cmp(&is_changed(a)).then(fraction(b).total_cmp(&fraction(a))));
    }
    let (has_shares, name) =
        (has_telling_shares(function), if function.has_cases() { &*function.name } else { "" });
    let has_changes = rows.iter().any(is_changed);
    let cells = |row: &Case| {
        let condition = if row.condition.is_empty() { "always".to_owned() } else { cell(&row.condition) };
        let outcome = text(&shorten(&row.example.outcome(), LONGEST_CELL));
        let input = row.example.call.strip_prefix(name).unwrap_or(&row.example.call);
        let cells = [condition, cell(input), outcome].into_iter();
        cells
            .chain(has_shares.then(|| words(share(std::slice::from_ref(row)))))
            .chain(has_changes.then(|| row.change.map_or("", Change::name).to_owned()))
            .collect()
    };
    let (shown, hidden) = rows.split_at(rows.len().min(limit));
    let heads = ["Condition", "Input", "Outcome"].into_iter().chain(has_shares.then_some("Share"));
    let heads = &Vec::from_iter(heads.chain(has_changes.then_some("Change")));
    blocks.extend((!shown.is_empty()).then(|| table(heads, shown.iter().map(cells))));
    let rest = if has_shares { format!(", with {} of inputs", words(share(hidden))) } else { String::new() };
    blocks.extend((!hidden.is_empty()).then(|| format!("… {}{rest}", count(hidden.len(), "more case"))));
    blocks.extend(function.share_story().filter(|_| !function.has_cases()));
    blocks.extend(function.proved.iter().map(|claim| format!("{}.", sentence(&claim.text))));
    blocks.extend(function.limits().map(|it| sentence(&with_settings(&it))));
    blocks
}

/// The sample of a bounded function may hold next to none of its inputs.
fn has_telling_shares(function: &FunctionReport) -> bool {
    function.status == Status::Complete
        || Share::of(&function.paths.marks).is_some_and(|it| it.fraction() >= LEAST_COUNTED)
}

/// With each new fault, and then each difference.
fn verdict(function: &FunctionReport) -> Vec<String> {
    let Some((behavior, label)) = function.behavior().and_then(|it| Some((it, it.label()?))) else {
        return vec![];
    };
    let faults =
        Vec::from_iter(function.faults.iter().filter(|it| it.is_serious() && it.is_new == Some(true)));
    let differences = function.witnesses().filter(|it| faults.iter().all(|fault| !it.runs_into(fault)));
    let differences =
        differences.map(|it| code(&it.call) + &sentence(it.story.strip_prefix(&it.call).unwrap_or_default()));
    let mut stories = Vec::from_iter(
        faults
            .iter()
            .map(|it| {
                format!("{}, in {}{}", sentence(&it.message), code(&it.example.call), sentence(&it.past()))
            })
            .chain(differences),
    );
    match (&behavior.witness, stories.first_mut()) {
        (Some(_), Some(first)) => *first = format!("{label}: {first}"),
        _ => stories.insert(0, sentence(&with_settings(&behavior.story().unwrap_or_default()))),
    }
    let further =
        Vec::from_iter(behavior.further_conditions().iter().map(|it| format!("- or {}", sentence(it))))
            .join("\n");
    stories.extend(
        Some(further)
            .filter(|it| !it.is_empty())
            .into_iter()
            .chain(behavior.share_story().filter(|_| has_telling_shares(function)).map(|it| sentence(&it))),
    );
    stories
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
    let condition = on_one_line(branch.location.text());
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
        function
            .reason
            .iter()
            .map(|reason| format!("Paths may be missing, because {}", sentence(&with_settings(reason)))),
    );
    blocks
}

fn words(share: Option<Share>) -> String {
    share.map(|share| share.to_string()).unwrap_or_default()
}

fn cell(source: &str) -> String {
    cell_code(&shorten(source, LONGEST_CELL))
}
