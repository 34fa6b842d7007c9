//! A file for each thing that a client asks for or is told.

pub(crate) mod actions;
mod baselines;
pub(crate) mod choice;
pub(crate) mod commands;
pub(crate) mod configuration;
pub(crate) mod hover;
pub(crate) mod initialize;
pub(crate) mod lenses;
pub(crate) mod navigation;
mod notes;
mod path_test;
pub(crate) mod paths;
pub(crate) mod report;
mod suites;
pub(crate) mod sync;
mod test_edit;

use std::path::PathBuf;
use std::sync::Arc;

use pathlens_report::FunctionReport;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{CodeActionKind, Url};

use crate::document::{Document, Stamped};
use crate::error::no_result;
use crate::state::Server;

/// Not a quick fix, since it mends nothing; not a `source` action, since editors hide those or run them on save.
const TEST_ACTION: CodeActionKind = CodeActionKind::new("refactor.pathlens.test");

/// A function's result for the latest open or save. It waits for no other function of that run.
async fn current_function(server: &Server, uri: &Url, name: &str) -> Result<Stamped<Arc<FunctionReport>>> {
    let is_being_redone = |document: &Document| document.run.report.is_some() && !document.is_settled();
    let result = server
        .wait_for(uri, |document| {
            document.awaited(name).filter(|_| !is_being_redone(document)).map(|it| it.cloned())
        })
        .await?;
    result.ok_or_else(|| no_result(name))
}

/// `None` unless it names a local file. An editor's view of a revision has a path too, but is not that file.
fn file_path(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}
