//! Asks the prover alone about a library, with no input run.

use std::sync::Arc;

use pathlens_change::{Means, ProgramMatch, Side, Version};
use pathlens_ir::{Program, SymbolRef, Unit};
use pathlens_prove::{Obstacle, Proofs, prove};
use pathlens_search::{Allowance, Budget, Stop};
use pathlens_support::libraries::{Library, SourceFile};
use pathlens_support::mutation::compile;

/// The files of a library, compiled once.
pub(crate) struct Units<'a>(Vec<(&'a SourceFile, Arc<Unit>)>);

impl<'a> Units<'a> {
    pub(crate) fn of(library: &'a Library) -> Self {
        Self(
            library
                .files
                .iter()
                .map(|file| (file, unit(file, &pathlens_project::read(&file.path).unwrap())))
                .collect(),
        )
    }

    /// One file, perhaps with another text, and the rest of its library unless that is all in headers.
    pub(crate) fn link(&self, file: &SourceFile, text: Option<&str>) -> Program {
        let (own, others): (Vec<_>, Vec<_>) = self.0.iter().partition(|(it, _)| it.path == file.path);
        let others = others.into_iter().filter(|(it, _)| it.path.extension().is_some_and(|it| it == "c"));
        Program::link(
            text.map_or_else(|| own[0].1.clone(), |text| unit(file, text)),
            others.map(|(_, unit)| unit.clone()),
        )
    }
}

fn unit(file: &SourceFile, text: &str) -> Arc<Unit> {
    compile(&file.path, text, &file.flags).into()
}

/// The conditions under which an old function is the same, at the default effort.
pub(crate) fn proof(
    programs: &ProgramMatch,
    old: SymbolRef,
    proofs: &Proofs,
) -> Result<Vec<String>, Option<Obstacle>> {
    let [before, after] = [Side::Old, Side::New].map(|side| programs.program(side));
    let new = programs.counterpart(Side::Old, before.key(old)).ok_or(None)?;
    let (budget, cache, stop) =
        (Budget::default(), Arc::default(), Stop { work: Allowance::of(1.0), ..Stop::default() });
    let (old, new) = (Version { program: before, function: old }, Version { program: after, function: new });
    prove(old, new, programs, Means::new(&budget, &stop, &cache), proofs)
}
