//! Why a request gets no result.

use std::borrow::Cow;

use tower_lsp::jsonrpc::{Error, ErrorCode};

/// The protocol's code for a sound request that cannot be met.
pub(crate) const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

pub(crate) fn error(code: ErrorCode, message: impl Into<Cow<'static, str>>) -> Error {
    Error { code, message: message.into(), data: None }
}

pub(crate) fn no_result(function: &str) -> Error {
    error(REQUEST_FAILED, format!("`{function}` has no result"))
}
