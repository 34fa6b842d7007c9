//! Changes that other programs make on disk. Not every client tells of them, and none of git's.

use std::sync::{Arc, Mutex, PoisonError};

use pathlens_project::{Interest, Watcher};
use tower_lsp::lsp_types::MessageType;

use crate::analysis;
use crate::state::Server;

/// Started with the first document.
#[derive(Default)]
pub(crate) struct DiskWatch(Mutex<Watch>);

#[derive(Default)]
struct Watch {
    watcher: Option<Watcher>,
    has_complained: bool,
}

/// Watches what the open documents now depend on. The state must not be locked.
pub(crate) fn follow_documents(server: &Arc<Server>) {
    let mut watch = server.disk.0.lock().unwrap_or_else(PoisonError::into_inner);
    let interests: Vec<Interest> =
        server.state().documents.values().map(|open| open.interest.clone()).collect();
    let watcher = watch.watcher.take().map_or_else(|| start(server), Ok);
    let outcome =
        watcher.and_then(|it| watch.watcher.insert(it).watch(&interests).map_err(|it| it.to_string()));
    if let Some(cause) = outcome.err().filter(|_| !watch.has_complained) {
        watch.has_complained = true;
        server.output.show(MessageType::WARNING, &format!("{cause}; they are noticed at the next save"));
    }
}

fn start(server: &Arc<Server>) -> Result<Watcher, String> {
    let (watcher, changes) = Watcher::new().map_err(|error| error.to_string())?;
    let server = server.clone();
    let listen = move || {
        while changes.wait() {
            analysis::check_dependents(&mut server.state(), None);
        }
    };
    let thread = std::thread::Builder::new().name("disk".into()).spawn(listen);
    thread.map(|_| watcher).map_err(|cause| format!("cannot watch for changes on disk: {cause}"))
}
