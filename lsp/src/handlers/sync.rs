//! Documents being opened, edited, saved and closed.

use std::sync::Arc;

use pathlens_project::{Language, SavedText, has_extension};
use serde_json::json;
use tower_lsp::lsp_types::notification::{DidChangeWatchedFiles, Notification, PublishDiagnostics};
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, DidSaveTextDocumentParams, MessageType, PublishDiagnosticsParams,
    Registration, TextDocumentItem, TextDocumentSaveReason, Url, WillSaveTextDocumentParams,
    WorkspaceFoldersChangeEvent,
};

use super::file_path;
use crate::analysis;
use crate::document::Document;
use crate::publish::diagnostics;
use crate::state::Server;
use crate::text::Text;

const WATCHED: [&str; 4] =
    ["**/*.{c,h,mini,C,H,MINI}", "**/pathlens.toml", "**/compile_commands.json", "**/compile_flags.txt"];

pub(crate) fn open(server: &Arc<Server>, item: TextDocumentItem) {
    let path = file_path(&item.uri).unwrap_or_else(|| item.uri.path().into());
    // Editors often take a header for C++.
    let is_known = Language::of(&path).is_self_contained()
        || item.language_id == "c"
        || has_extension(&path, "h")
        || has_extension(&path, "c");
    let mut state = server.state();
    // A client that opens a document twice keeps its baselines.
    let earlier = state.documents.remove(&item.uri).and_then(|earlier| earlier.worker);
    let worker = earlier.or_else(|| {
        let complain =
            |cause: &_| server.output.show(MessageType::ERROR, &format!("{}: {cause}", path.display()));
        is_known.then(|| analysis::start_worker(server, &path))?.inspect_err(complain).ok()
    });
    let text = Text::new(&item.text);
    let mut document = Document {
        uri: item.uri.clone(),
        path,
        version: item.version,
        saved_stamp: text.stamp(),
        text,
        survey: None,
        saved: SavedText::now(&item.text),
        saves_automatically: false,
        reload: Default::default(),
        interest: Default::default(),
        announced: None,
        worker,
        run: Default::default(),
        errands: Default::default(),
        outline: None,
        functions: Default::default(),
        choice: None,
        published: vec![],
        updates: Default::default(),
    };
    document.take_survey();
    state.documents.insert(item.uri.clone(), document);
    analysis::request(server, &mut state, &item.uri);
    // From now on the buffer stands for the file, and may differ from it.
    analysis::check_dependents(server, &state, Some(&item.uri));
}

pub(crate) fn change(server: &Arc<Server>, params: DidChangeTextDocumentParams) {
    let mut state = server.state();
    state.baseline.note_typing();
    match state.document(&params.text_document.uri) {
        Ok(document) => {
            for change in &params.content_changes {
                document.text.replace(change.range, &change.text);
            }
            if let Some(range) = params.content_changes.last().and_then(|change| change.range) {
                document.look_at(range);
            }
            document.version = params.text_document.version;
            document.take_survey();
            diagnostics::publish_if_changed(server, document);
            analysis::take_reload(server, &mut state, &params.text_document.uri);
        }
        Err(error) => {
            server.output.show(MessageType::WARNING, &format!("an edit is ignored: {}", error.message))
        }
    }
}

pub(crate) fn will_save(server: &Server, params: &WillSaveTextDocumentParams) {
    if let Ok(document) = server.state().document(&params.text_document.uri) {
        document.saves_automatically = params.reason != TextDocumentSaveReason::MANUAL;
    }
}

pub(crate) fn save(server: &Arc<Server>, params: DidSaveTextDocumentParams) {
    let mut state = server.state();
    match state.document(&params.text_document.uri) {
        Ok(document) => {
            if let Some(text) = &params.text {
                document.text.replace(None, text);
                document.take_survey();
            }
            let is_automatic = std::mem::take(&mut document.saves_automatically);
            let has_edits = SavedText::now(&document.text.contents()).text != document.saved.text;
            if std::mem::take(&mut document.reload.has_happened) && !has_edits {
                return state.baseline.note_late_word_of_save(is_automatic);
            }
            state.baseline.note_save(is_automatic, has_edits);
            if has_edits || !is_automatic {
                analysis::request(server, &mut state, &params.text_document.uri);
            }
        }
        // An editor may save a file that an edit has just created before it opens it.
        Err(_) => tracing::debug!("{} is saved, but not open", params.text_document.uri),
    }
    analysis::check_dependents(server, &state, Some(&params.text_document.uri));
}

/// Asks to be told of changes that are not made in the editor, as by `git checkout` or CMake.
pub(crate) fn watch_files(server: &Server) {
    if server.setup().abilities.watches_files {
        let watchers = WATCHED.map(|pattern| json!({"globPattern": pattern}));
        let registration = Registration {
            id: "pathlens.files".to_owned(),
            method: DidChangeWatchedFiles::METHOD.to_owned(),
            register_options: Some(json!({"watchers": watchers})),
        };
        let client = server.client.clone();
        server.runtime.spawn(async move { client.register_capability(vec![registration]).await });
    }
}

pub(crate) fn files_changed(server: &Arc<Server>) {
    analysis::check_dependents(server, &server.state(), None);
}

pub(crate) fn close(server: &Arc<Server>, uri: Url) {
    let closed = server.state().documents.remove(&uri);
    if closed.is_some() {
        files_changed(server);
        analysis::follow_documents(server);
        server.output.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, vec![], None));
    }
}

pub(crate) fn change_folders(server: &Arc<Server>, event: &WorkspaceFoldersChangeEvent) {
    let mut state = server.state();
    let folders = &mut state.folders;
    folders.retain(|kept| !event.removed.iter().any(|folder| file_path(&folder.uri).as_ref() == Some(kept)));
    folders.extend(event.added.iter().filter_map(|folder| file_path(&folder.uri)));
    analysis::analyze_all(server, &mut state);
}
