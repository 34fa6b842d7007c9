//! Makes errors and warnings.

use pathlens_ir::{FileId, Problem, Span};

/// A message may quote a token or a type of any length.
const LONGEST_MESSAGE: usize = 2000;

/// Where problems with the command line, or with the whole file, are reported.
pub(crate) const START: Span = Span { file: FileId(0), start: 0, end: 0 };

pub(crate) fn error(span: Span, message: impl Into<String>) -> Problem {
    let mut message = message.into();
    if let Some((end, _)) = message.char_indices().nth(LONGEST_MESSAGE) {
        message = format!("{}…", &message[..end]);
    }
    Problem { span, message, is_error: true }
}

pub(crate) fn warning(span: Span, message: impl Into<String>) -> Problem {
    Problem { is_error: false, ..error(span, message) }
}

/// A limit that costs the whole file.
pub(crate) fn refusal(span: Span, cause: &str) -> Problem {
    error(span, format!("{cause}; the rest is not read"))
}
