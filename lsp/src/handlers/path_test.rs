//! `pathlens.generateTest`: the test for a listed path or the witness, as an edit that the client applies.

use std::sync::Arc;

use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{
    DocumentChangeOperation, DocumentChanges, MessageType, OneOf, Position, Range, ShowDocumentParams,
    TextEdit, Url, WorkspaceEdit,
};

use super::{choice, current_function, file_path, test_edit};
use crate::document::CancelOnDrop;
use crate::error::{REQUEST_FAILED, error};
use crate::state::Server;
use crate::wording::with_settings;

const MARK: &str = "/* pathlens: ";

pub(super) async fn generate(server: &Arc<Server>, uri: &Url, name: &str, id: &str) -> Result<()> {
    let refuse = |reason: String| error(REQUEST_FAILED, format!("no test: {}", with_settings(&reason)));
    require_edits(server)?;
    let function = current_function(server, uri, name).await?.value;
    let (subject, replay) = (choice::subject(&function, id)?, CancelOnDrop::default());
    let (analyzer, canceled) = (server.setup().analyzer.clone(), replay.0.clone());
    let found = tokio::task::spawn_blocking(move || analyzer.test_of(&function, subject, &canceled)).await;
    let test = found.map_err(|_| Error::internal_error())?.map_err(|reason| refuse(reason.to_string()))?;
    let (file, edit) = test_edit::add(server, uri, &test).map_err(refuse)?;
    apply(server, Some(file), edit);
    Ok(())
}

pub(super) fn require_edits(server: &Server) -> Result<()> {
    let refusal = "no test: this editor takes no edits from a command; use \"Generate test here\"";
    if server.setup().abilities.applies_edits { Ok(()) } else { Err(error(REQUEST_FAILED, refusal)) }
}

/// Has the client apply an edit, and then show the test file if there is one.
pub(super) fn apply(server: &Arc<Server>, file: Option<Url>, edit: WorkspaceEdit) {
    let (server, line) = (server.clone(), first_test_line(&edit));
    server.runtime.clone().spawn(async move {
        let failure = match server.client.apply_edit(edit).await {
            Ok(answer) if answer.applied => {
                file.and_then(|file| open_test(&server, file, line).err()).map(|it| it.message.into())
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

/// Where the first test that an edit writes will be, once it is applied.
pub(super) fn first_test_line(edit: &WorkspaceEdit) -> Option<u32> {
    let mut edits: Vec<&TextEdit> = edit.changes.iter().flat_map(|files| files.values().flatten()).collect();
    if let Some(DocumentChanges::Operations(operations)) = &edit.document_changes {
        for operation in operations {
            let DocumentChangeOperation::Edit(document) = operation else { continue };
            edits.extend(document.edits.iter().map(|edit| match edit {
                OneOf::Left(plain) => plain,
                OneOf::Right(annotated) => &annotated.text_edit,
            }));
        }
    }
    // The header beside the suites has no test.
    edits.retain(|it| !it.new_text.starts_with("/* Support for"));
    let (mut added, mut removed) = (0, 0);
    for TextEdit { range, new_text } in edits {
        let mut marks = new_text.match_indices(MARK).map(|(at, _)| at);
        let test = marks.find(|at| !new_text[at + MARK.len()..].starts_with("shared"));
        let lead = &new_text[..test.unwrap_or(new_text.len())];
        added += lead.matches('\n').count() as u32;
        if test.is_some() {
            return Some(range.start.line + added - removed);
        }
        removed += range.end.line - range.start.line;
    }
    None
}

/// Editors apply an edit to a closed file without showing it.
pub(super) fn open_test(server: &Server, uri: Url, line: Option<u32>) -> Result<()> {
    let path =
        file_path(&uri).ok_or_else(|| error(ErrorCode::InvalidParams, format!("{uri} is not a file")))?;
    if server.setup().abilities.shows_documents {
        let client = server.client.clone();
        let selection = line.map(|line| Range::new(Position::new(line, 0), Position::new(line, 0)));
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        server.runtime.spawn(async move { client.show_document(params).await });
    } else {
        server.output.show(MessageType::INFO, &format!("the test is in {}", path.display()));
    }
    Ok(())
}
