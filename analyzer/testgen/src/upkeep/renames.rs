//! Finds the new name of a function that has tests: that of an untested one for which they hold.

use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Stop, replay};

use super::{SuiteUpdate, TestChange};
use crate::{Case, Stored, Suite};

/// How many of a function's tests are tried on each other function.
const MOST_TRIED: usize = 6;
/// A test may call several functions that were renamed at once.
const ROUNDS: usize = 2;

/// Moves the tests of each function that is gone to the one among `functions` that it has become. `stop` limits each try.
pub fn carry_over_renames(
    suite: &mut Suite,
    program: &Program,
    functions: &[SymbolRef],
    stop: impl Fn() -> Stop,
    update: &mut SuiteUpdate,
) {
    for _ in 0..ROUNDS {
        let mut gone = Vec::from_iter(suite.tests().iter().map(|it| it.function.clone()));
        gone.dedup();
        gone.retain(|name| {
            program.find(name).is_none_or(|at| program.function(at).is_none()) && !suite.is_switched_off(name)
        });
        for old in gone {
            let tests = Vec::from_iter(suite.tests().iter().filter(|it| it.function == old).take(MOST_TRIED));
            let is_untested =
                |at: &&SymbolRef| suite.tests().iter().all(|it| it.function != *program.symbol(**at).name);
            let passes = |at: SymbolRef| {
                tests
                    .iter()
                    .filter(|it| {
                        holds(suite, program, &it.renamed(&old, &program.symbol(at).name), at, &stop())
                    })
                    .count()
            };
            let best = functions
                .iter()
                .rev()
                .filter(is_untested)
                .map(|at| (passes(*at), *at))
                .max_by_key(|(count, _)| *count);
            let Some(new) =
                best.filter(|(count, _)| count * 2 > tests.len()).map(|(_, at)| &program.symbol(at).name)
            else {
                continue;
            };
            let mut names =
                Vec::from_iter(suite.tests().iter().filter(|it| it.function == old).map(|it| &it.name));
            names.dedup();
            update.changes.extend(
                names
                    .into_iter()
                    .map(|it| TestChange::new(it, "renamed", &format!("`{old}` is now `{new}`"), [&[]; 2])),
            );
            update.note_change_in(new);
            suite.rename(&old, new);
        }
    }
}

fn holds(suite: &Suite, program: &Program, test: &Stored, function: SymbolRef, stop: &Stop) -> bool {
    let Some(path) = suite.seed(test, function).and_then(|seed| replay(program, function, &seed, stop))
    else {
        return false;
    };
    let case = Case { program, function, path: &path };
    suite.write(&case).is_ok_and(|now| suite.holds(test, &case, &now))
}
