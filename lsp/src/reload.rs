//! After `git stash` or another program's edit, an editor loads the file's new text and announces no save.

use std::sync::Arc;
use std::time::SystemTime;

use pathlens_project::{SavedText, is_same_text, read};
use tower_lsp::lsp_types::Url;

use crate::analysis;
use crate::document::Document;
use crate::state::{Server, State};

/// What is known of a document's file since its text was last taken as saved.
#[derive(Default)]
pub(crate) struct Reload {
    /// The file's time and size when it was seen to hold that text, so that a keystroke need not read it.
    unchanged_at: Option<(SystemTime, u64)>,
    /// Whether that text was taken from the disk. It may have been a save that is about to be announced.
    pub(crate) has_happened: bool,
}

/// Takes a buffer as saved if it has come to match its file. Tells whether it has.
pub(crate) fn take(server: &Arc<Server>, state: &mut State, uri: &Url) -> bool {
    if !state.documents.get_mut(uri).is_some_and(is_reloaded) {
        return false;
    }
    state.baseline.note_reload();
    analysis::request(server, state, uri);
    state.documents.entry(uri.clone()).and_modify(|document| document.reload.has_happened = true);
    analysis::check_dependents(state, Some(uri));
    true
}

fn is_reloaded(document: &mut Document) -> bool {
    let stamp = document.path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
    if document.jobs.is_none() || stamp == document.reload.unchanged_at {
        return false;
    }
    let Ok(on_disk) = read(&document.path) else { return false };
    if is_same_text(&on_disk, &document.saved.text) {
        document.reload.unchanged_at = stamp;
        return false;
    }
    is_same_text(&on_disk, &SavedText::now(&document.text.contents()).text)
}
