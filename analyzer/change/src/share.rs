//! The share of inputs whose behavior an edit changed.

use pathlens_explore::{Pair, Relations, Request, differing_share};
use pathlens_solver::Share;

use crate::behavior::joined;
use crate::partings::partings;
use crate::{Means, ProgramMatch, Version};

/// For an old and a new version with one signature, and the relations that exploring each has found.
pub fn changed_share([old, new]: [Version; 2], [before, after]: [&Relations; 2], means: Means) -> Share {
    let programs = ProgramMatch::new(old.program, new.program);
    let renames = programs.renames(old.function, new.function);
    let backward = renames.reversed();
    let [partings, _] = partings(&programs, old.function);
    let (budget, stop) = (means.budget, means.stop);
    let requests = [(old, joined(before, after, &backward)), (new, joined(after, before, &renames))];
    let [old, new] = requests.map(|(version, relations)| Request {
        budget: budget.clone(),
        stop: stop.clone(),
        relations,
        ..Request::new(version.program, version.function)
    });
    let pair = Pair {
        old,
        new,
        to_new: &|name| renames.expression(name).into(),
        to_old: &|name| backward.expression(name).into(),
        partings: &partings,
        aliases_parameters: false,
        goes_deep: false,
    };
    differing_share(&pair, means.cache)
}
