//! Feeds tower-lsp's service, in place of its own loop. That one ends at the first bad frame, hangs on
//! `exit` while the input is open, and lets handlers start out of order.

mod frames;
mod lifeline;
mod message;
mod output;

use std::cell::Cell;
use std::io;
use std::panic::AssertUnwindSafe;
use std::thread;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use lifeline::Lifeline;
use message::Message;
pub(crate) use output::Output;
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::lsp_types::MessageType;
use tower_lsp::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use crate::error::error;

/// A client may stop reading just before its `exit` arrives.
const LAST_WORDS: Duration = Duration::from_millis(200);

type Reply = Box<dyn FnOnce(&Output, Id) + Send>;

tokio::task_local! {
    static LARGE_RESULT: Cell<Option<Reply>>;
}

/// Makes this the result of the request in hand. tower-lsp would turn it into a tree of values, many times its size.
pub(crate) fn answer_with(result: impl Serialize + Send + 'static) {
    LARGE_RESULT.with(|slot| slot.set(Some(Box::new(|output, id| output.answer(id, result)))));
}

/// Whether the client asked for `shutdown`. `None` if it has died.
pub(crate) async fn run<S: LanguageServer>(
    service: LspService<S>,
    socket: ClientSocket,
    output: Output,
) -> Option<io::Result<bool>> {
    let lifeline = Lifeline::default();
    lifeline.follow_output();
    let died = async {
        lifeline.cut().await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! {
        was_shut_down = converse(service, socket, output, &lifeline) => Some(was_shut_down),
        () = died => None,
    }
}

async fn converse<S: LanguageServer>(
    mut service: LspService<S>,
    socket: ClientSocket,
    output: Output,
    lifeline: &Lifeline,
) -> io::Result<bool> {
    let mut input = read_input()?;
    let (mut requests, mut responses) = socket.split();
    let to_client = output.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            to_client.send(request);
        }
    });

    let mut waiting = JoinSet::new();
    let mut was_shut_down = false;
    while let Some(message) = input.recv().await {
        while waiting.try_join_next().is_some() {}
        match message {
            Message::Request(request) if request.method() == "exit" => return Ok(was_shut_down),
            Message::Request(request) => {
                let client =
                    request.params().and_then(|params| params["processId"].as_i64()?.try_into().ok());
                match (request.method(), client) {
                    ("initialize", Some(id)) => lifeline.follow_process(id),
                    ("shutdown", _) => was_shut_down = true,
                    _ => {}
                }
                // Each handler runs up to its first wait before the next message is read.
                let mut answer = Box::pin(answer(&mut service, request, output.clone()));
                if futures::poll!(&mut answer).is_pending() {
                    waiting.spawn(answer);
                }
            }
            Message::Response(response) => drop(responses.send(response).await),
            Message::Malformed(response) => output.send(response),
            Message::MalformedNotification(cause) => output.show(MessageType::ERROR, &cause),
        }
    }
    // A script may close its end after its last request, and still read the answers.
    waiting.join_all().await;
    Ok(was_shut_down)
}

fn read_input() -> io::Result<mpsc::UnboundedReceiver<Message>> {
    let (sender, receiver) = mpsc::unbounded_channel();
    thread::Builder::new().name("input".into()).spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(frame)) = frames::read(&mut stdin) {
            if sender.send(message::parse(frame)).is_err() {
                break;
            }
        }
    })?;
    Ok(receiver)
}

/// A panic in a handler costs one answer.
fn answer<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
    output: Output,
) -> impl Future<Output = ()> + use<S> {
    let (id, method) = (request.id().cloned(), request.method().to_owned());
    let handled = AssertUnwindSafe(service.call(request)).catch_unwind();
    LARGE_RESULT.scope(Cell::new(None), async move {
        let response = match handled.await {
            // tower-lsp has no answer for an unknown `$/` request, though the protocol asks for one.
            Ok(response) => {
                response.ok().flatten().or(id.map(|id| Response::from_error(id, Error::method_not_found())))
            }
            Err(_) => {
                id.map(|id| Response::from_error(id, error(ErrorCode::InternalError, "internal error")))
            }
        };
        if let Some((id, result)) = response.map(Response::into_parts) {
            let result = result.map_err(|mut error| {
                if error.code != ErrorCode::RequestCancelled {
                    error.message = format!("{method}: {}", error.message).into();
                }
                error
            });
            match LARGE_RESULT.with(Cell::take).filter(|_| result.is_ok()) {
                Some(reply) => reply(&output, id),
                None => output.send(Response::from_parts(id, result)),
            }
        }
    })
}
