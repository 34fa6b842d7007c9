//! The one queue that every outgoing message joins. Sending never waits, and keeps the order of the calls.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use serde::Serialize;
use serde_json::json;
use tower_lsp::lsp_types::notification::{Notification, ShowMessage};
use tower_lsp::lsp_types::{MessageType, ShowMessageParams};

#[derive(Clone)]
pub(crate) struct Output(mpsc::Sender<Option<Vec<u8>>>);

/// The thread that writes to standard output.
pub(crate) struct Writer(Output, JoinHandle<io::Result<()>>);

impl Output {
    pub(crate) fn start() -> io::Result<(Self, Writer)> {
        let (sender, queue) = mpsc::channel::<Option<Vec<u8>>>();
        let thread = thread::Builder::new().name("output".into()).spawn(move || {
            let mut stdout = io::stdout().lock();
            while let Ok(Some(body)) = queue.recv() {
                write!(stdout, "Content-Length: {}\r\n\r\n", body.len())?;
                stdout.write_all(&body)?;
                stdout.flush()?;
            }
            Ok(())
        })?;
        Ok((Self(sender.clone()), Writer(Self(sender), thread)))
    }

    pub(crate) fn notify<N: Notification>(&self, params: N::Params) {
        self.send(&json!({"jsonrpc": "2.0", "method": N::METHOD, "params": params}));
    }

    pub(crate) fn show(&self, typ: MessageType, message: &str) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message: format!("pathlens: {message}") });
    }

    pub(super) fn send(&self, message: &impl Serialize) {
        match serde_json::to_vec(message) {
            // The queue closes only once the client has gone.
            Ok(body) => drop(self.0.send(Some(body))),
            Err(error) => tracing::error!("cannot encode a message: {error}"),
        }
    }
}

impl Writer {
    /// Writes what is queued, and stops.
    pub(crate) fn finish(self) {
        let Self(Output(sender), thread) = self;
        drop(sender.send(None));
        if let Ok(Err(error)) = thread.join() {
            tracing::warn!("cannot write to the client: {error}");
        }
    }
}
