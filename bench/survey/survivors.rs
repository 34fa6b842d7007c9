//! Holds a library's suites against seeded mutants. Each one that gets through goes to standard error.

use std::fs;
use std::path::Path;

use pathlens_support::libraries::{Library, SourceFile};
use pathlens_support::mutation::{Mutant, choose};
use pathlens_support::{checkout, function};
use rayon::prelude::*;

use crate::native::Suite;
use crate::stem;

/// Of the mutants for which `diff` has a witness.
#[derive(Default)]
pub(crate) struct Catches {
    pub(crate) tried: usize,
    /// By a build with no options.
    pub(crate) plain: usize,
    /// By that or one with the sanitizers.
    pub(crate) any: usize,
}

/// `suites` are in the order of the library's files.
pub(crate) fn catches(library: &Library, suites: &[Option<Suite>], count: usize) -> Catches {
    let trial = |(file, mutant): &(&SourceFile, Mutant)| {
        let position = library.files.iter().position(|it| it.path == file.path).unwrap();
        try_mutant(file, mutant, suites[position].as_ref())
    };
    let results: Vec<_> = choose(library, count).par_iter().filter_map(trial).collect();
    let count = |build: usize| results.iter().filter(|it| it[build]).count();
    Catches { tried: results.len(), plain: count(0), any: count(1) }
}

/// Whether a plain build fails, and whether any does. `None` if the mutant has no witness.
fn try_mutant(file: &SourceFile, mutant: &Mutant, suite: Option<&Suite>) -> Option<[bool; 2]> {
    let ((project, name), source) = (checkout::copy(file), pathlens_project::read(&file.path).unwrap());
    project.write(&format!("old/{name}"), &source);
    let edited = mutant.apply(&source);
    project.write(name, &edited);
    let flags = format!("{} --format json --jobs 1 --store none --effort 0.2", file.flags.join(" "));
    let report =
        project.run(&format!("diff old/{name} {name} --function {} {flags}", mutant.function)).json();
    (function(&report, &mutant.function)["behavior"]["verdict"] == "differs").then_some(())?;
    let tests = project.path("tests");
    suite.inspect(|it| copy_suite(it.folder(), &tests, stem(&file.path)));
    let plain = suite.is_some_and(|it| it.fails_in(&tests, false));
    let any = plain || suite.is_some_and(|it| it.fails_in(&tests, true));
    if !plain {
        let line = edited.lines().nth(mutant.line as usize - 1).unwrap().trim();
        let how = if any { "is caught only by a sanitizer" } else { "is not caught" };
        eprintln!("{name}:{}: `{line}` in {} {how}", mutant.line, mutant.function);
    }
    Some([plain, any])
}

fn copy_suite(from: &Path, to: &Path, stem: &str) {
    fs::create_dir_all(to).unwrap();
    for name in [&format!("test_{stem}.c"), "pathlens.h"] {
        fs::copy(from.join(name), to.join(name)).unwrap();
    }
}
