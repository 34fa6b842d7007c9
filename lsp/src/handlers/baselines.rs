//! The commands that switch the baseline.

use std::sync::Arc;

use pathlens_project::BaselineChoice;
use serde_json::Value;
use tower_lsp::jsonrpc::{ErrorCode, Result};

use crate::analysis;
use crate::baseline::new_pin;
use crate::error::{REQUEST_FAILED, error};
use crate::state::Server;

pub(super) const PREVIOUS: &str = "pathlens.baseline.previous";
pub(super) const GIT: &str = "pathlens.baseline.git";
pub(super) const PIN: &str = "pathlens.baseline.pin";

pub(super) fn use_previous(server: &Arc<Server>) {
    switch(server, BaselineChoice::Previous);
}

pub(super) fn pin(server: &Arc<Server>) {
    switch(server, new_pin());
}

/// Fails, and changes nothing, unless some open document or folder has the revision.
pub(super) fn use_git(server: &Arc<Server>, arguments: &[Value]) -> Result<()> {
    let name = match arguments {
        [] | [Value::Null] => "HEAD",
        [Value::String(name)] => name,
        _ => {
            return Err(error(
                ErrorCode::InvalidParams,
                format!("bad arguments to `{GIT}`: expected a revision"),
            ));
        }
    };
    let places: Vec<_> = {
        let state = server.state();
        state.documents.values().map(|open| &open.path).chain(&state.folders).cloned().collect()
    };
    let mut failure = None;
    for place in places {
        match server.setup().analyzer.revision(&place, name) {
            Ok(_) => {
                failure = None;
                break;
            }
            Err(cause) => failure = failure.or(Some(cause)),
        }
    }
    if let Some(cause) = failure {
        return Err(error(REQUEST_FAILED, cause.to_string()));
    }
    switch(server, BaselineChoice::Git(name.to_owned()));
    Ok(())
}

fn switch(server: &Arc<Server>, choice: BaselineChoice) {
    let mut state = server.state();
    state.baseline.choose(choice);
    analysis::analyze_all(server, &mut state);
}
