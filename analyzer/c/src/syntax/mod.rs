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

pub(crate) use outline::{Item, Outline};
pub(crate) use phrase::{Attribute, Word};
pub(crate) use requirements::Required;
pub(crate) use scan::Namespace;
pub(crate) use split::group_end;
pub(crate) use tree::{Extent, Kind, Node};

use pathlens_ir::{Problem, Span};

use crate::limits;
use crate::problem::error;

fn too_deep(span: Span) -> Problem {
    error(span, format!("this is nested more than {} levels deep", limits::SYNTAX_DEPTH))
}
