//! Work-done progress for a run.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::watch;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport, notification,
};

use crate::state::Server;

/// Functions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub(crate) done: usize,
    pub(crate) total: usize,
}

/// Follows a run until its sender is dropped, if the client can show that.
pub(crate) fn show(server: &Arc<Server>, generation: u64, path: &Path, updates: watch::Receiver<Progress>) {
    if server.setup().abilities.progress {
        let token = ProgressToken::String(format!("pathlens/{generation}"));
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        server.runtime.spawn(follow(server.clone(), token, file, updates));
    }
}

async fn follow(
    server: Arc<Server>,
    token: ProgressToken,
    file: String,
    mut updates: watch::Receiver<Progress>,
) {
    let params = WorkDoneProgressCreateParams { token: token.clone() };
    if server.client.send_request::<WorkDoneProgressCreate>(params).await.is_err() {
        return;
    }
    let send = |progress| {
        let params = ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(progress) };
        server.output.notify::<notification::Progress>(params);
    };
    send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
        title: "pathlens".to_owned(),
        message: Some(file.clone()),
        percentage: Some(0),
        cancellable: Some(false),
    }));
    while updates.changed().await.is_ok() {
        let Progress { done, total } = *updates.borrow_and_update();
        send(WorkDoneProgress::Report(WorkDoneProgressReport {
            message: Some(format!("{file}: {done}/{total} functions")),
            percentage: Some((done * 100 / total.max(1)) as u32),
            cancellable: None,
        }));
    }
    send(WorkDoneProgress::End(WorkDoneProgressEnd { message: None }));
}
