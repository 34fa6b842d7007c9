//! The methods that the server answers, and the handler of each.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    CodeAction, CodeActionParams, CodeActionResponse, CodeLens, CodeLensParams, DidChangeConfigurationParams,
    DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidChangeWorkspaceFoldersParams,
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, DidSaveTextDocumentParams, DocumentSymbolParams,
    DocumentSymbolResponse, ExecuteCommandParams, GotoDefinitionParams, GotoDefinitionResponse, Hover,
    HoverParams, InitializeParams, InitializeResult, InitializedParams, InlayHint, InlayHintParams,
    WillSaveTextDocumentParams,
};

use crate::handlers::{
    actions, choice, commands, configuration, hover, initialize, lenses, navigation, paths, report, sync,
};
use crate::state::Server;
use crate::transport::answer_with;

pub(crate) struct Backend(pub(crate) Arc<Server>);

impl Backend {
    pub(crate) async fn report(&self, params: report::Params) -> Result<()> {
        report::answer(&self.0, params).await.map(answer_with)
    }

    pub(crate) async fn paths(&self, params: paths::ListParams) -> Result<()> {
        paths::list(&self.0, params).await.map(answer_with)
    }

    pub(crate) async fn tree(&self, params: paths::TreeParams) -> Result<Value> {
        paths::tree(&self.0, params).await
    }
}

/// Notifications never wait, so each takes effect before the next message is read.
#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        initialize::answer(&self.0, &params)
    }

    async fn initialized(&self, _: InitializedParams) {
        sync::watch_files(&self.0);
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        sync::open(&self.0, params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        sync::change(&self.0, params);
    }

    async fn will_save(&self, params: WillSaveTextDocumentParams) {
        sync::will_save(&self.0, &params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        sync::save(&self.0, params);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        sync::close(&self.0, params.text_document.uri);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        sync::change_folders(&self.0, &params.event);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        sync::files_changed(&self.0);
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        configuration::change(&self.0, &params.settings);
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        choice::hints(&self.0, params).await.map(Some)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        lenses::answer(&self.0, &params.text_document.uri).await.map(Some)
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        hover::answer(&self.0, params.text_document_position_params).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        navigation::outline(&self.0, &params.text_document.uri)
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        navigation::definition(&self.0, &params.text_document_position_params)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        actions::answer(&self.0, params).await.map(Some)
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        actions::resolve(&self.0, action).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.0, params).await.map(|()| None)
    }
}
