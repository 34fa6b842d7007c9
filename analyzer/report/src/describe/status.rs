//! Says why paths may be missing.

use std::collections::BTreeMap;

use pathlens_search::{Budget, Cut, CutReason};

use super::places::places_of;
use crate::analyzed::Analyzed;
use crate::data::Status;
use crate::limits::Limits;

const REASONS_NAMED: usize = 3;

/// An unsupported construct outranks a bound, since no budget gets past it.
pub fn status(analyzed: &Analyzed, cuts: &[Cut], limits: &Limits) -> (Status, Option<String>) {
    let places = places_of(analyzed);
    let mut first_of_each = BTreeMap::new();
    for cut in cuts {
        first_of_each.entry(&cut.reason).or_insert(cut);
    }
    let status = match first_of_each.keys().next() {
        None => return (Status::Complete, None),
        Some(CutReason::Unsupported(_)) => Status::Unsupported,
        Some(_) => Status::Bounded,
    };
    let reason = |cut: &&Cut| reason(&cut.reason, &places.instruction(&cut.place).describe(), limits);
    (status, Some(first_of_each.values().take(REASONS_NAMED).map(reason).collect::<Vec<_>>().join("; ")))
}

fn reason(reason: &CutReason, place: &str, limits: &Limits) -> String {
    let Limits { budget: Budget { max_paths, loop_bound, input_size, .. }, effort, seconds } = limits;
    match reason {
        CutReason::Unsupported(construct) => format!("{construct} ({place})"),
        CutReason::OtherFiles => {
            format!("calls into other files were not followed, as the search got stuck in them ({place})")
        }
        CutReason::Canceled => super::CANCELED.to_owned(),
        CutReason::Timeout => format!("the timeout of {seconds} s ran out (--timeout)"),
        CutReason::Effort => format!("the effort of {effort} was spent (--effort)"),
        CutReason::MaxPaths => format!("the path limit of {max_paths} was reached (--max-paths)"),
        CutReason::Directed => {
            "paths that only repeat a sequence of affected code are left out (--directed)".to_owned()
        }
        CutReason::Steps => format!("the fixed limit on steps and call depth was reached at {place}"),
        CutReason::Memory => format!("the memory for {max_paths} paths ran out at {place} (--max-paths)"),
        CutReason::LoopBound => {
            format!("the loop bound of {loop_bound} was reached at {place} (--loop-bound)")
        }
        CutReason::InputSize => {
            format!("the input size of {input_size} was reached at {place} (--input-size)")
        }
        CutReason::Iteration => {
            format!("the endless loop at {place} is followed for one iteration at a time")
        }
        CutReason::Sampled(function) => {
            format!("`{function}` at {place} was followed for sample arguments only")
        }
        CutReason::Jump => format!("code outside may jump back to `setjmp` from {place}"),
        CutReason::SolverGaveUp => format!("the solver gave up at {place}"),
    }
}
