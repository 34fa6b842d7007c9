//! `pathlens.generateTest`: the test for a listed path or the witness, as an edit that the client applies.

use std::sync::Arc;

use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{MessageType, Url, WorkspaceEdit};

use super::{REQUEST_FAILED, choice, commands, error, settled_function, test_edit};
use crate::document::CancelOnDrop;
use crate::state::Server;

pub(super) async fn generate(server: &Arc<Server>, uri: &Url, name: &str, id: &str) -> Result<()> {
    let refuse = |reason: String| error(REQUEST_FAILED, format!("no test: {reason}"));
    if !server.setup().abilities.applies_edits {
        return Err(refuse(
            "this editor takes no edits from a command; use \"Generate test here\"".to_owned(),
        ));
    }
    let function = settled_function(server, uri, name).await?.value;
    let (subject, replay) = (choice::subject(&function, id)?, CancelOnDrop::default());
    let (analyzer, canceled) = (server.setup().analyzer.clone(), replay.0.clone());
    let found = tokio::task::spawn_blocking(move || analyzer.test_of(&function, subject, &canceled)).await;
    let test = found.map_err(|_| Error::internal_error())?.map_err(|reason| refuse(reason.to_string()))?;
    let (file, edit) = test_edit::add(server, uri, &test).map_err(refuse)?;
    apply(server, file, edit);
    Ok(())
}

/// Has the client apply an edit to a test file, and show the file.
pub(super) fn apply(server: &Arc<Server>, file: Url, edit: WorkspaceEdit) {
    let server = server.clone();
    server.runtime.clone().spawn(async move {
        let failure = match server.client.apply_edit(edit).await {
            Ok(answer) if answer.applied => {
                commands::open_test(&server, file).err().map(|it| it.message.into())
            }
            Ok(answer) => {
                Some(answer.failure_reason.unwrap_or_else(|| "the editor refused the edit".to_owned()))
            }
            Err(cause) => Some(cause.message.into()),
        };
        if let Some(failure) = failure {
            server.output.show(MessageType::ERROR, &format!("the test file was not changed: {failure}"));
        }
    });
}
