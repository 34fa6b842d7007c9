//! A file for each thing that a client asks for or is told.

pub(crate) mod actions;
mod baselines;
pub(crate) mod commands;
pub(crate) mod diagnostics;
pub(crate) mod hover;
pub(crate) mod initialize;
pub(crate) mod lenses;
pub(crate) mod report;
pub(crate) mod sync;
mod test_edit;

use std::borrow::Cow;
use std::path::PathBuf;

use tower_lsp::jsonrpc::{Error, ErrorCode};
use tower_lsp::lsp_types::Url;

/// The protocol's code for a sound request that cannot be met.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

pub(crate) fn error(code: ErrorCode, message: impl Into<Cow<'static, str>>) -> Error {
    Error { code, message: message.into(), data: None }
}

/// `None` unless it names a local file. An editor's view of a revision has a path too, but is not that file.
fn file_path(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}
