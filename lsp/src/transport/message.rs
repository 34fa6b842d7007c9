//! Checks on what the client sends, so that a malformed message is answered with its cause.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Notification,
};

use super::frames::Frame;
use crate::error::error;

const USED_IN_INITIALIZE: [&str; 5] =
    ["processId", "rootUri", "workspaceFolders", "initializationOptions", "capabilities"];

pub(super) enum Message {
    Request(Request),
    Response(Response),
    /// The answer that it gets.
    Malformed(Response),
    /// A notification can get no answer, so the user is told this.
    MalformedNotification(String),
}

pub(super) fn parse(frame: Frame) -> Message {
    let malformed = |id, error: Error| Message::Malformed(Response::from_error(id, error));
    let json =
        |body: Vec<u8>| serde_json::from_slice(&body).map_err(|cause| format!("invalid JSON: {cause}"));
    let mut message = match frame.and_then(json) {
        Ok(Value::Object(message)) => message,
        Ok(_) => {
            return malformed(Id::Null, error(ErrorCode::InvalidRequest, "a message must be a JSON object"));
        }
        Err(cause) => return malformed(Id::Null, error(ErrorCode::ParseError, cause)),
    };
    // tower-lsp refuses any `params` where none are due, but clients send `null` or `{}`.
    if message.get("params") == Some(&Value::Null)
        || message.get("method").is_some_and(|name| name == "shutdown")
    {
        message.remove("params");
    }
    if message.get("method").is_some_and(|name| name == "initialize")
        && let Some(Value::Object(params)) = message.get_mut("params")
    {
        shield_unknown_values(params);
    }
    let id = message.get("id").and_then(|id| Id::deserialize(id).ok()).unwrap_or_default();
    let invalid = |id, cause: &dyn std::fmt::Display| {
        malformed(id, error(ErrorCode::InvalidRequest, format!("invalid message: {cause}")))
    };
    match message.get("method") {
        Some(Value::String(_)) => match serde_json::from_value(message.into()) {
            Ok(request) => check_notification(request),
            Err(cause) => invalid(id, &cause),
        },
        None if message.contains_key("result") || message.contains_key("error") => {
            // The id is the server's own, so an answer under it would be taken for another request's.
            serde_json::from_value(message.into())
                .map_or_else(|cause| invalid(Id::Null, &cause), Message::Response)
        }
        _ => invalid(id, &"`method` must be a string"),
    }
}

/// The protocol's enumerations may grow, but lsp-types refuses a value that it does not know. So it gets only the
/// parameters that are used, and the capabilities where it leaves them as JSON.
fn shield_unknown_values(params: &mut Map<String, Value>) {
    params.retain(|name, _| USED_IN_INITIALIZE.contains(&name.as_str()));
    if let Some(capabilities) = params.get_mut("capabilities").filter(|it| it.is_object()) {
        *capabilities = json!({"experimental": capabilities.take()});
    }
}

/// tower-lsp drops a malformed notification in silence, which would leave a document out of step unnoticed.
fn check_notification(request: Request) -> Message {
    fn fault<N: Notification>(request: &Request) -> Option<serde_json::Error> {
        let params = request.params().unwrap_or(&Value::Null);
        (request.method() == N::METHOD).then(|| N::Params::deserialize(params).err()).flatten()
    }
    let checks = [
        fault::<DidOpenTextDocument>,
        fault::<DidChangeTextDocument>,
        fault::<DidSaveTextDocument>,
        fault::<DidCloseTextDocument>,
    ];
    match checks.iter().find_map(|check| check(&request)).filter(|_| request.id().is_none()) {
        Some(cause) => Message::MalformedNotification(format!("`{}` is ignored: {cause}", request.method())),
        None => Message::Request(request),
    }
}
