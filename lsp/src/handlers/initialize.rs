//! `initialize`: settings, folders, and what each side can do.

use tower_lsp::jsonrpc::{ErrorCode, Result};
use tower_lsp::lsp_types::{
    ClientCapabilities, CodeActionOptions, CodeLensOptions, ExecuteCommandOptions, InitializeParams,
    InitializeResult, MarkupKind, OneOf, ResourceOperationKind, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};

use super::{actions, commands, error, file_path};
use crate::baseline::Baseline;
use crate::setup::Setup;
use crate::state::Server;

/// What the client says that it can do.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub(crate) progress: bool,
    pub(crate) refreshes_lenses: bool,
    pub(crate) refreshes_hints: bool,
    pub(crate) applies_edits: bool,
    /// True unless it lists the formats of a hover, and leaves this one out.
    pub(crate) reads_markdown: bool,
    pub(crate) nests_symbols: bool,
    pub(crate) resolves_edits: bool,
    pub(crate) shows_disabled_actions: bool,
    pub(crate) versioned_edits: bool,
    /// True unless it lists the file operations that it has, and leaves this one out.
    pub(crate) creates_files: bool,
    pub(crate) shows_documents: bool,
    pub(crate) watches_files: bool,
}

pub(crate) fn answer(server: &Server, params: &InitializeParams) -> Result<InitializeResult> {
    let uris = params.workspace_folders.iter().flatten().map(|folder| &folder.uri).chain(&params.root_uri);
    let mut folders = vec![];
    for folder in uris.filter_map(file_path) {
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    server.state().folders = folders;
    let (options, abilities) =
        (params.initialization_options.clone().unwrap_or_default(), Abilities::of(&params.capabilities));
    let setup = Setup::new(server, options, abilities, None)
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
        code_action_kinds: Some(vec![actions::KIND]),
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
        code_action_provider: Some(actions.into()),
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

impl Abilities {
    fn of(client: &ClientCapabilities) -> Self {
        let (window, workspace) = (client.window.as_ref(), client.workspace.as_ref());
        let actions = client.text_document.as_ref().and_then(|document| document.code_action.as_ref());
        let edits = workspace.and_then(|workspace| workspace.workspace_edit.as_ref());
        Self {
            progress: window.and_then(|window| window.work_done_progress) == Some(true),
            refreshes_lenses: workspace.and_then(|all| all.code_lens.as_ref()?.refresh_support) == Some(true),
            refreshes_hints: workspace.and_then(|all| all.inlay_hint.as_ref()?.refresh_support) == Some(true),
            applies_edits: workspace.and_then(|all| all.apply_edit) == Some(true),
            reads_markdown: (client
                .text_document
                .as_ref()
                .and_then(|all| all.hover.as_ref()?.content_format.as_ref()))
            .is_none_or(|formats| formats.contains(&MarkupKind::Markdown)),
            nests_symbols: (client.text_document.as_ref())
                .and_then(|all| all.document_symbol.as_ref()?.hierarchical_document_symbol_support)
                == Some(true),
            resolves_edits: (actions.and_then(|actions| actions.resolve_support.as_ref()))
                .is_some_and(|support| support.properties.iter().any(|property| property == "edit")),
            shows_disabled_actions: actions.and_then(|actions| actions.disabled_support) == Some(true),
            versioned_edits: edits.and_then(|edits| edits.document_changes) == Some(true),
            creates_files: (edits.and_then(|edits| edits.resource_operations.as_ref()))
                .is_none_or(|operations| operations.contains(&ResourceOperationKind::Create)),
            watches_files: (workspace.and_then(|all| all.did_change_watched_files?.dynamic_registration))
                == Some(true),
            shows_documents: window
                .and_then(|window| window.show_document.as_ref())
                .is_some_and(|it| it.support),
        }
    }
}
