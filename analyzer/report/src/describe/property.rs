//! What became of a function that the user has made a check.

use crate::analyzed::Analyzed;
use crate::data::{Property, Status};

/// `None` for any other function. With all its paths listed, a proof may still not rest on a guess.
pub(super) fn of(analyzed: &Analyzed, status: Status) -> Option<Property> {
    let found = analyzed
        .program
        .function(analyzed.function)
        .filter(|it| it.is_property)
        .map(|_| analyzed.exploration())?;
    let is_guess = |sentence: &String| sentence.contains("point to separate objects");
    Some(match status {
        _ if !found.faults.is_empty() => Property::Fails,
        Status::Complete if !found.paths.is_empty() && !found.assumptions.iter().any(is_guess) => {
            Property::Proved
        }
        _ => Property::Unproved,
    })
}
