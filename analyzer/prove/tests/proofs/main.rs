//! Asks the prover alone, so that no witness can hide a false proof.

mod oracle;
mod refactorings;
mod traps;

use std::sync::Arc;

use pathlens_change::{Means, ProgramMatch, Version};
use pathlens_ir::Program;
use pathlens_prove::{Obstacle, prove};
use pathlens_search::{Allowance, Budget, Stop};

/// The conditions under which `f` is the same.
fn proof(old: &str, new: &str, effort: f64) -> Result<Vec<String>, Option<Obstacle>> {
    let programs = [old, new].map(|text| {
        let unit = pathlens_c::compile_text(text);
        assert!(unit.problems.iter().all(|it| !it.is_error), "{:?} in {text}", unit.problems);
        Program::link(unit.into(), [])
    });
    let [old, new] =
        programs.each_ref().map(|program| Version { program, function: program.find("f").unwrap() });
    let (budget, cache, stop) =
        (Budget::default(), Arc::default(), Stop { work: Allowance::of(effort), ..Stop::default() });
    prove(
        old,
        new,
        &ProgramMatch::new(old.program, new.program),
        Means::new(&budget, &stop, &cache),
        &Default::default(),
    )
}
