//! When what is known of a source is too little to change its tests by.

use pathlens_ir::{Problem, Program, Unit};

/// Why no test can be checked at all.
pub fn of_everything(program: &Program) -> Option<String> {
    let target = program.target();
    // Whatever such a header defines, or makes an `#if` choose, is not as it is in a build.
    let missing = |unit: &Unit| {
        located(unit, unit.problems.iter().find(|it| it.message.starts_with("cannot find header"))?)
    };
    (!target.is_host)
        .then(|| format!("they are built for this machine, and not for `{}`", target.name))
        .or_else(|| program.units().iter().find_map(|unit| missing(unit)))
}

/// Why a function or a path may only seem to be gone.
pub fn of_removals(program: &Program) -> Option<String> {
    located(program.main(), program.main().problems.iter().find(|problem| problem.is_error)?)
}

fn located(unit: &Unit, problem: &Problem) -> Option<String> {
    let file = unit.files.get(problem.span.file.index())?;
    Some(format!("{}:{}: {}", file.path.display(), file.line(problem.span.start), problem.message))
}
