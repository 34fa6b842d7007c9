//! What the handlers and the analysis threads share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use pathlens_project::{Overlay, Settings, Snapshot};
use pathlens_session::Waiting;
use tokio::runtime::Handle;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::Url;

use crate::baseline::Baseline;
use crate::disk::DiskWatch;
use crate::document::Document;
use crate::error::error;
use crate::setup::Setup;
use crate::transport::Output;

pub(crate) struct Server {
    /// For requests to the client. Never await one in a handler: the answer may never come.
    pub(crate) client: Client,
    pub(crate) output: Output,
    pub(crate) runtime: Handle,
    /// The flags, which the client's options are applied to.
    pub(crate) flags: Settings,
    setup: Mutex<Option<Arc<Setup>>>,
    pub(crate) disk: DiskWatch,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) documents: HashMap<Url, Document>,
    pub(crate) folders: Vec<PathBuf>,
    /// That of the latest run, of any document.
    pub(crate) generation: u64,
    pub(crate) baseline: Baseline,
}

impl Server {
    pub(crate) fn new(client: Client, output: Output, runtime: Handle, flags: Settings) -> Self {
        Self {
            client,
            output,
            runtime,
            flags,
            setup: Mutex::default(),
            disk: DiskWatch::default(),
            state: Mutex::default(),
        }
    }

    pub(crate) fn setup(&self) -> Arc<Setup> {
        let setup = self.setup.lock().clone();
        setup.expect("tower-lsp calls no handler before `initialize` has succeeded")
    }

    pub(crate) fn set_up(&self, setup: Setup) {
        *self.setup.lock() = Some(setup.into());
    }

    /// Waits until the stores have all that was found.
    pub(crate) fn flush(&self) {
        let setup = self.setup.lock().clone();
        setup.inspect(|setup| setup.analyzer.flush());
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Keeps a document's functions out of the background, for as long as the result is held.
    pub(crate) fn hurry(&self, uri: &Url) -> Option<Waiting> {
        Some(self.state().documents.get(uri)?.worker.as_ref()?.attention.wait_for_all())
    }

    /// Waits until `answer` has one. It is asked again after each result for the document.
    pub(crate) async fn wait_for<T>(
        &self,
        uri: &Url,
        mut answer: impl FnMut(&Document) -> Option<T>,
    ) -> Result<T> {
        loop {
            let mut updates = {
                let mut state = self.state();
                let document = state.document(uri)?;
                if let Some(answer) = answer(document) {
                    return Ok(answer);
                }
                document.updates.subscribe()
            };
            // This fails if the document closes, which the next round reports.
            let _ = updates.changed().await;
        }
    }
}

impl State {
    /// The files as they were last saved.
    pub(crate) fn snapshot(&self) -> Snapshot {
        let saved = self.documents.values().map(|open| (open.path.clone(), open.saved.clone()));
        Snapshot::new(Overlay(saved.collect()), self.folders.clone())
    }

    pub(crate) fn document(&mut self, uri: &Url) -> Result<&mut Document> {
        self.documents.get_mut(uri).ok_or_else(|| not_open(uri))
    }
}

fn not_open(uri: &Url) -> Error {
    error(ErrorCode::InvalidParams, format!("the document {uri} is not open"))
}
