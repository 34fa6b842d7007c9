//! `initialize`: settings, folders, and what each side can do.

use pathlens_workspace::{Analyzer, Snapshot};
use tower_lsp::jsonrpc::{ErrorCode, Result};
use tower_lsp::lsp_types::{
    ClientCapabilities, CodeActionOptions, CodeLensOptions, ExecuteCommandOptions, InitializeParams,
    InitializeResult, MessageType, OneOf, ResourceOperationKind, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};

use super::{actions, commands, error, file_path};
use crate::baseline::Baseline;
use crate::state::{Server, Setup};

/// What the client says that it can do.
pub(crate) struct Abilities {
    pub(crate) progress: bool,
    pub(crate) refreshes_lenses: bool,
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
    let folders: Vec<_> = uris.filter_map(file_path).collect();
    let mut settings = server.flags.clone();
    for complaint in params.initialization_options.iter().flat_map(|options| settings.apply_json(options)) {
        server.output.show(MessageType::ERROR, &complaint);
    }
    let root = folders.first().cloned().or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    settings.resolve_paths(&root);
    let at_root = settings.for_folder(&root, &Snapshot::default());
    server.state().baseline = Baseline::new(&at_root);
    let output = server.output.clone();
    let analyzer =
        Analyzer::new(settings, &at_root, move |message| output.show(MessageType::WARNING, message))
            .map_err(|cause| error(ErrorCode::InternalError, cause.to_string()))?;
    server.state().folders = folders;
    let setup =
        server.setup.get_or_init(|| Setup { analyzer, abilities: Abilities::of(&params.capabilities) });
    let version = Some(env!("CARGO_PKG_VERSION").to_owned());
    Ok(InitializeResult {
        capabilities: capabilities(&setup.abilities),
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
