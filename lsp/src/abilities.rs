//! What the client says that it can do. It is sent nothing else.

use serde_json::Value;
use tower_lsp::lsp_types::SymbolKind;

#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub(crate) progress: bool,
    pub(crate) refreshes_lenses: bool,
    pub(crate) refreshes_hints: bool,
    pub(crate) applies_edits: bool,
    pub(crate) reads_markdown: bool,
    pub(crate) reads_related_places: bool,
    pub(crate) reads_diagnostic_versions: bool,
    pub(crate) nests_symbols: bool,
    /// The protocol's first kinds of symbol have no struct.
    pub(crate) knows_structs: bool,
    /// If not, a code action must be a command.
    pub(crate) reads_actions: bool,
    pub(crate) resolves_edits: bool,
    pub(crate) shows_disabled_actions: bool,
    pub(crate) versioned_edits: bool,
    /// `None` if it lists no file operations at all.
    pub(crate) creates_files: Option<bool>,
    pub(crate) shows_documents: bool,
    pub(crate) watches_files: bool,
}

impl Abilities {
    pub(crate) fn of(client: &Value) -> Self {
        let (window, workspace, document) =
            (&client["window"], &client["workspace"], &client["textDocument"]);
        let (actions, edits) = (&document["codeAction"], &workspace["workspaceEdit"]);
        let lists = |list: &Value, item: &str| list.as_array().map(|items| items.iter().any(|it| it == item));
        let resolves_edits = lists(&actions["resolveSupport"]["properties"], "edit") == Some(true);
        let shows_disabled_actions = actions["disabledSupport"] == true;
        let kinds = document["documentSymbol"]["symbolKind"]["valueSet"].as_array();
        Self {
            progress: window["workDoneProgress"] == true,
            refreshes_lenses: workspace["codeLens"]["refreshSupport"] == true,
            refreshes_hints: workspace["inlayHint"]["refreshSupport"] == true,
            applies_edits: workspace["applyEdit"] == true,
            reads_markdown: lists(&document["hover"]["contentFormat"], "markdown") == Some(true),
            reads_related_places: document["publishDiagnostics"]["relatedInformation"] == true,
            reads_diagnostic_versions: document["publishDiagnostics"]["versionSupport"] == true,
            nests_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            knows_structs: kinds.is_some_and(|kinds| kinds.contains(&serde_json::json!(SymbolKind::STRUCT))),
            // Only a literal can be resolved or disabled.
            reads_actions: actions["codeActionLiteralSupport"].is_object()
                || resolves_edits
                || shows_disabled_actions,
            resolves_edits: resolves_edits && actions["dataSupport"] == true,
            shows_disabled_actions,
            versioned_edits: edits["documentChanges"] == true,
            creates_files: lists(&edits["resourceOperations"], "create"),
            shows_documents: window["showDocument"]["support"] == true,
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
        }
    }
}
