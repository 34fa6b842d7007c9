//! The share of inputs whose behavior an edit changed.

use pathlens_change::{Means, ProgramMatch, Side, Version, changed_symbols, partings};
use pathlens_search::{Relations, Request};
use pathlens_solver::Share;

use crate::contrast::{self, Pair, Part, Premises, differing_share};
use crate::verdict::trial::joined;

/// For an old and a new version with one signature, and the relations that exploring each has found.
pub fn changed_share([old, new]: [Version; 2], [before, after]: [&Relations; 2], means: Means) -> Share {
    let programs = ProgramMatch::new(old.program, new.program);
    let renames = programs.renames(old.function, new.function);
    let backward = renames.reversed();
    let [partings, _] = partings(&programs, old.function);
    let [before, after] = joined([before, after], [&renames, &backward]);
    let sides = [(Side::Old, old, before, &renames), (Side::New, new, after, &backward)];
    let changed_data = &changed_symbols(&programs, &old.reach());
    let [old, new] = sides.map(|(side, version, relations, naming)| {
        let request = Request { relations, ..means.request(version) };
        contrast::Version { request, naming, flow: programs.flow(side), scratch: &[] }
    });
    let premises = Premises::default();
    let pair = Pair {
        old,
        new,
        partings: &partings,
        changed_data,
        dropped_claims: &[],
        premises,
        least: Part::Call,
    };
    differing_share(&pair, means.cache)
}
