//! `initialize`: settings, folders, and what each side can do.

use tower_lsp::jsonrpc::{ErrorCode, Result};
use tower_lsp::lsp_types::{
    CodeActionKind, CodeActionOptions, CodeLensOptions, ExecuteCommandOptions, InitializeParams,
    InitializeResult, OneOf, ServerCapabilities, ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions,
    WorkspaceFoldersServerCapabilities, WorkspaceServerCapabilities,
};

use super::{TEST_ACTION, commands, file_path};
use crate::abilities::Abilities;
use crate::baseline::Baseline;
use crate::error::error;
use crate::setup::Setup;
use crate::state::Server;

pub(crate) fn answer(server: &Server, params: &InitializeParams) -> Result<InitializeResult> {
    let uris = params.workspace_folders.iter().flatten().map(|folder| &folder.uri).chain(&params.root_uri);
    let mut folders = vec![];
    for folder in uris.filter_map(file_path) {
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    server.state().folders.clone_from(&folders);
    let options = params.initialization_options.clone().unwrap_or_default();
    // The transport has put them all there.
    let abilities = Abilities::of(params.capabilities.experimental.as_ref().unwrap_or_default());
    let setup = Setup::new(&server.flags, &folders, &server.output, options, abilities, None)
        .map_err(|cause| error(ErrorCode::InternalError, cause.to_string()))?;
    server.state().baseline = Baseline::new(&setup.at_root);
    server.set_up(setup);
    let version = Some(env!("CARGO_PKG_VERSION").to_owned());
    Ok(InitializeResult {
        capabilities: capabilities(&abilities),
        server_info: Some(ServerInfo { name: "pathlens".to_owned(), version }),
    })
}

fn capabilities(abilities: &Abilities) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        will_save: Some(true),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, TEST_ACTION]),
        resolve_provider: Some(abilities.resolves_edits),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        inlay_hint_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        definition_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        code_action_provider: Some(if abilities.reads_actions { actions.into() } else { true.into() }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::ALL.map(str::to_owned).into(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    }
}
