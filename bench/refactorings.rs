//! Runs `pathlens diff` at the default effort on each refactoring of `tests/support/src/refactorings.txt`, and on its
//! twin. It fails if a twin is proved or a refactoring differs. What is not as hoped goes to standard error.
//!
//!     cargo bench --bench refactorings

use std::process::ExitCode;

use pathlens_support::refactorings::{Refactoring, all};
use pathlens_support::{Project, function, text};
use rayon::prelude::*;

fn main() -> ExitCode {
    let cases = all();
    let judge = |case: &Refactoring| {
        [(&case.new, "same"), (&case.twin, "differs")].map(|(new, hoped)| verdict(case, new, hoped))
    };
    let results: Vec<_> = cases.par_iter().map(|case| (case.kind, judge(case))).collect();
    println!(
        "| Kind | Cases | `same` | `same-unless` | Twins with a witness |\n| --- | ---: | ---: | ---: | ---: |"
    );
    for group in results.chunk_by(|one, other| one.0 == other.0) {
        print_row(group[0].0, group);
    }
    print_row("**all**", &results);
    let is_wrong = |[new, twin]: &[String; 2]| new == "differs" || twin == "same" || twin == "same-unless";
    u8::from(results.iter().any(|(_, verdicts)| is_wrong(verdicts))).into()
}

fn verdict(case: &Refactoring, new: &str, hoped: &str) -> String {
    let project = Project::new(&[("old.c", &case.old), ("new.c", new)]);
    let report = project.run("diff old.c new.c --function f --format json --jobs 1 --store none").json();
    let behavior = &function(&report, "f")["behavior"];
    if behavior["verdict"] != hoped {
        eprintln!("{}, where `{hoped}` is hoped for: {behavior}", case.name);
    }
    text(&behavior["verdict"]).to_owned()
}

fn print_row(name: &str, results: &[(&str, [String; 2])]) {
    let count = |(side, wanted): (usize, &str)| {
        results.iter().filter(|(_, it)| it[side] == wanted).count().to_string()
    };
    println!(
        "| {name} | {} | {} |",
        results.len(),
        [(0, "same"), (0, "same-unless"), (1, "differs")].map(count).join(" | ")
    );
}
