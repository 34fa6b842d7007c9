//! Proves the assertions of one version, over loops that a search cannot run to their ends.

use pathlens_change::{Means, ProgramMatch, Version};
use pathlens_ir::{Origin, Terminator};
use pathlens_search::{Exploration, Stop};

use super::attempts::Attempts;
use super::is_recursive;

/// The assertions of a function that hold for every input that gets to them with no other fault. `stop` limits the work.
pub fn proved_claims(version: Version, found: &Exploration, means: Means, stop: &Stop) -> Vec<Origin> {
    let (Version { program, function }, Some(body)) = (version, version.body()) else { return vec![] };
    let span = |origin: &Origin| body.source.span_of(*origin);
    let is_own = |key: &str| key == &**program.key(function);
    let failed: Vec<_> = found
        .faults
        .iter()
        .filter(|it| is_own(&it.place.context.function))
        .map(|it| span(&it.place.origin))
        .collect();
    let body_start = body.blocks.iter().find_map(|it| {
        if let Terminator::Require { body, .. } = it.terminator.0 { Some(body.index()) } else { None }
    });
    let ends = body.blocks[body_start.unwrap_or(0)..].iter().map(|block| &block.terminator);
    let mut claims: Vec<_> = ends
        .filter(|(end, _)| matches!(end, Terminator::Fail { precondition: false }))
        .map(|(_, origin)| *origin)
        .collect();
    claims.retain(|it| !failed.contains(&span(it)));
    if claims.is_empty() || found.cuts.is_empty() {
        return vec![];
    }
    let Some(open) = open_claims(version, means, stop) else { return vec![] };
    // An `ensures` stands at every return.
    claims.retain(|it| open.iter().all(|other| span(other) != span(it)));
    claims.sort_by_key(span);
    claims.dedup_by_key(|it| span(it));
    claims
}

/// Those that may fail, as far as the prover can tell. `None` if it cannot follow the function.
pub(crate) fn open_claims(version: Version, means: Means, stop: &Stop) -> Option<Vec<Origin>> {
    let (programs, same) =
        (ProgramMatch::new(version.program, version.program), version.reach().into_iter().collect());
    let (functions, trusts_notes) = ([version.function; 2], !is_recursive(version));
    Attempts {
        programs: &programs,
        functions,
        same: &same,
        adaptation: None,
        trusts_notes,
        cache: means.cache,
        stop,
    }
    .open_claims()
}
