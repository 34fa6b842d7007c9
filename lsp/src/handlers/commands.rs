//! The commands behind lenses, actions and menus. None of them writes a file itself.

use std::sync::Arc;

use pathlens_report::{Change, FunctionReport};
use pathlens_testgen::Scope;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{ErrorCode, Result};
use tower_lsp::lsp_types::{Command, ExecuteCommandParams, MessageType, Url, WorkspaceEdit};

use super::{baselines, choice, lenses, path_test, suites};
use crate::error::{error, no_result};
use crate::state::Server;
use crate::wording::with_settings;

const SHOW_PATHS: &str = "pathlens.showPaths";
const SHOW_TEST: &str = "pathlens.showTest";
const EXPLORE_FURTHER: &str = "pathlens.exploreFurther";
const EXPLAIN: &str = "pathlens.explain";
const CHOOSE_PATH: &str = "pathlens.choosePath";
const GENERATE_TEST: &str = "pathlens.generateTest";
const APPLY_EDIT: &str = "pathlens.applyEdit";
pub(super) const ALL: [&str; 12] = [
    APPLY_EDIT,
    suites::GENERATE,
    suites::UPDATE,
    CHOOSE_PATH,
    GENERATE_TEST,
    EXPLORE_FURTHER,
    SHOW_PATHS,
    SHOW_TEST,
    EXPLAIN,
    baselines::PREVIOUS,
    baselines::GIT,
    baselines::PIN,
];

const PATHS_SHOWN: usize = 8;

pub(crate) async fn execute(server: &Arc<Server>, mut params: ExecuteCommandParams) -> Result<()> {
    match params.command.as_str() {
        SHOW_PATHS => {
            let (uri, name): (Url, String) = arguments(params)?;
            let function =
                server.state().document(&uri)?.functions.get(&name).map(|result| result.value.clone());
            let function = function.ok_or_else(|| no_result(&name))?;
            server.output.show(MessageType::INFO, &summary(&function));
        }
        EXPLORE_FURTHER => {
            let (uri, name): (Url, String) = arguments(params)?;
            let mut state = server.state();
            let document = state.document(&uri)?;
            if !document.functions.contains_key(&name) {
                return Err(no_result(&name));
            }
            crate::analysis::request_further(server, document, name);
        }
        CHOOSE_PATH if params.arguments.get(1).is_none_or(Value::is_null) => {
            params.arguments.truncate(1);
            choice::clear(server, &arguments::<(Url,)>(params)?.0)?;
        }
        CHOOSE_PATH => {
            let (uri, name, id): (Url, String, String) = arguments(params)?;
            choice::choose(server, &uri, name, id).await?;
        }
        GENERATE_TEST => {
            let (uri, name, id): (Url, String, String) = arguments(params)?;
            path_test::generate(server, &uri, &name, &id).await?;
        }
        suites::GENERATE => {
            let (uri, name): (Url, String) = arguments(params)?;
            suites::update(server, uri, Scope::Function(name)).await?;
        }
        suites::UPDATE => suites::update(server, arguments::<(Url,)>(params)?.0, Scope::Tested).await?,
        APPLY_EDIT => {
            let (edit,) = arguments(params)?;
            path_test::require_edits(server)?;
            path_test::apply(server, None, edit);
        }
        SHOW_TEST => {
            params.arguments.resize(2, Value::Null);
            let (uri, line) = arguments(params)?;
            path_test::open_test(server, uri, line)?;
        }
        EXPLAIN => server.output.show(MessageType::INFO, &arguments::<(String,)>(params)?.0),
        baselines::PREVIOUS => baselines::use_previous(server),
        baselines::GIT => baselines::use_git(server, &params.arguments)?,
        baselines::PIN => baselines::pin(server),
        unknown => return Err(error(ErrorCode::InvalidParams, format!("there is no command `{unknown}`"))),
    }
    Ok(())
}

pub(super) fn show_paths(title: String, uri: &Url, function: &str) -> Command {
    Command::new(title, SHOW_PATHS.to_owned(), Some(vec![json!(uri), json!(function)]))
}

pub(super) fn explore_further(uri: &Url, function: &str) -> Command {
    Command::new(
        "explore further".to_owned(),
        EXPLORE_FURTHER.to_owned(),
        Some(vec![json!(uri), json!(function)]),
    )
}

pub(super) fn show_test(uri: &Url, edit: &WorkspaceEdit) -> Command {
    let arguments = vec![json!(uri), json!(path_test::first_test_line(edit))];
    Command::new("Show the test".to_owned(), SHOW_TEST.to_owned(), Some(arguments))
}

/// A code action's edit, for a client that takes only commands.
pub(super) fn apply_edit(title: String, edit: &WorkspaceEdit) -> Command {
    Command::new(title, APPLY_EDIT.to_owned(), Some(vec![json!(edit)]))
}

pub(super) fn explain(message: &str) -> Command {
    Command::new("Explain".to_owned(), EXPLAIN.to_owned(), Some(vec![json!(message)]))
}

fn arguments<T: DeserializeOwned>(params: ExecuteCommandParams) -> Result<T> {
    serde_json::from_value(Value::Array(params.arguments)).map_err(|cause| {
        error(ErrorCode::InvalidParams, format!("bad arguments to `{}`: {cause}", params.command))
    })
}

/// The verdict, what it rests on, and an input for each of the first few paths or cases.
fn summary(function: &FunctionReport) -> String {
    let mut lines = vec![format!("{}: {}.", function.name, lenses::title(function))];
    lines.extend(function.witnesses().map(|it| format!("{}.", it.story)));
    lines.extend(function.limits().map(|it| format!("{}.", with_settings(&it))));
    let mut rows = function.rows(None);
    rows.sort_by_key(|row| row.change);
    lines.extend(rows.iter().take(PATHS_SHOWN).map(|row| match row.change {
        None | Some(Change::Kept) => format!("• {}", row.example.story()),
        Some(change) => format!("• {} ({})", row.example.story(), change.name()),
    }));
    if rows.len() > PATHS_SHOWN {
        lines.push(format!("… {} more", rows.len() - PATHS_SHOWN));
    }
    lines.join("\n")
}
