//! The one queue that every outgoing message joins. Sending never waits, and keeps the order of the calls.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use serde::Serialize;
use tower_lsp::jsonrpc::Id;
use tower_lsp::lsp_types::notification::{Notification, ShowMessage};
use tower_lsp::lsp_types::{MessageType, ShowMessageParams};

/// A message's length comes first, so it has to wait whole. It does so compressed, in pieces of about this size.
const PIECE: usize = 4 << 20;

type Sink = BufWriter<io::StdoutLock<'static>>;
/// Writes one message. It is encoded on the output's thread, which keeps the protocol's free.
type Frame = Box<dyn FnOnce(&mut Sink) -> io::Result<()> + Send>;

#[derive(Clone)]
pub(crate) struct Output(mpsc::Sender<Option<Frame>>);

/// The thread that writes to standard output.
pub(crate) struct Writer(Output, JoinHandle<io::Result<()>>);

#[derive(Serialize)]
struct Notice<T> {
    jsonrpc: &'static str,
    method: &'static str,
    params: T,
}

#[derive(Serialize)]
struct Answer<T> {
    jsonrpc: &'static str,
    result: T,
    id: Id,
}

#[derive(Default)]
struct Body {
    compressed: Vec<Box<[u8]>>,
    rest: Vec<u8>,
    length: usize,
}

impl Output {
    pub(crate) fn start() -> io::Result<(Self, Writer)> {
        let (sender, queue) = mpsc::channel::<Option<Frame>>();
        let thread = thread::Builder::new().name("output".into()).spawn(move || {
            let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            while let Ok(Some(frame)) = queue.recv() {
                frame(&mut stdout)?;
            }
            Ok(())
        })?;
        Ok((Self(sender.clone()), Writer(Self(sender), thread)))
    }

    pub(crate) fn notify<N: Notification<Params: Send + 'static>>(&self, params: N::Params) {
        self.send(Notice { jsonrpc: "2.0", method: N::METHOD, params });
    }

    pub(crate) fn show(&self, typ: MessageType, message: &str) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message: format!("pathlens: {message}") });
    }

    pub(super) fn answer(&self, id: Id, result: impl Serialize + Send + 'static) {
        self.send(Answer { jsonrpc: "2.0", result, id });
    }

    pub(super) fn send(&self, message: impl Serialize + Send + 'static) {
        // The queue closes only once the client has gone.
        drop(self.0.send(Some(Box::new(move |sink| write_frame(sink, &message)))));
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

impl Body {
    #[cold]
    fn end_piece(&mut self) {
        self.compressed.push(lz4_flex::compress_prepend_size(&self.rest)[..].into());
        self.rest.clear();
    }
}

impl Write for Body {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len();
        if self.rest.len() + bytes.len() > PIECE {
            self.end_piece();
        }
        self.rest.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_frame(sink: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut body = Body::default();
    if let Err(error) = serde_json::to_writer(&mut body, message) {
        tracing::error!("cannot encode a message: {error}");
        return Ok(());
    }
    write!(sink, "Content-Length: {}\r\n\r\n", body.length)?;
    for piece in body.compressed {
        sink.write_all(&lz4_flex::decompress_size_prepended(&piece).map_err(io::Error::other)?)?;
    }
    sink.write_all(&body.rest)?;
    sink.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_of_several_pieces_is_framed_like_any_other() {
        for words in [3, 2 * PIECE / 1000] {
            let (message, mut sink) = (vec!["é".repeat(500); words], vec![]);
            write_frame(&mut sink, &message).unwrap();
            let body = serde_json::to_string(&message).unwrap();
            assert!(sink == format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
        }
    }
}
