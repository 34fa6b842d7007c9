//! `pathlens/report`: the JSON report on the latest open or save.

use pathlens_report::Report;
use serde::Deserialize;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::TextDocumentIdentifier;

use crate::error::{REQUEST_FAILED, error};
use crate::state::Server;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params {
    text_document: TextDocumentIdentifier,
}

pub(crate) async fn answer(server: &Server, params: Params) -> Result<Report> {
    let uri = &params.text_document.uri;
    let _waiting = server.hurry(uri);
    let file =
        server.wait_for(uri, |document| document.is_settled().then(|| document.run.report.clone())).await?;
    let file =
        file.ok_or_else(|| error(REQUEST_FAILED, format!("the document {uri} is neither C nor Mini")))?;
    Ok(Report::new(vec![file], false))
}
