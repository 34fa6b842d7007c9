//! Tokens to syntax trees, one top-level declaration at a time, so that an error costs only that one.

mod diagnose;
mod keywords;
mod outline;
mod parsed;
mod phrase;
mod requirements;
mod scan;
mod split;
mod tree;
mod vendor;

pub(crate) use self::split::group_end;
pub(crate) use outline::{Item, Outline};
pub(crate) use phrase::{Attribute, Word};
pub(crate) use requirements::Required;
pub(crate) use scan::Namespace;
pub(crate) use tree::{Extent, Kind, Node};

use pathlens_ir::{Problem, Span};

/// How deeply statements, expressions and declarators may nest. A chain of `else if` or `+` nests too.
pub(crate) const MAX_DEPTH: usize = 2000;

pub(crate) fn error(span: Span, message: impl Into<String>) -> Problem {
    Problem { span, message: message.into(), is_error: true }
}

fn too_deep(span: Span) -> Problem {
    error(span, format!("this is nested more than {MAX_DEPTH} levels deep"))
}
