//! What a library's own tests are worth as seeds: reach and mutants with a witness, with those tests and without.
//!
//!     cargo bench --bench tested -- [--each N] [--effort N] [LIBRARY...]

use std::process::Command;

use clap::Parser;
use pathlens_support::checked::from_debian;
use pathlens_support::libraries::{Library, SourceFile};
use pathlens_support::mutation::{Mutant, choose, is_real};
use pathlens_support::{Project, checkout, function, items};
use rayon::prelude::*;

/// Each with the folder of its tests, and the sources that are measured.
const LIBRARIES: [(&str, &str, &[&str]); 3] = [
    ("cjson", "tests", &["cJSON.c"]),
    ("jsmn", "test", &["jsmn.h"]),
    ("zlib", "test", &["deflate.c", "inflate.c", "trees.c"]),
];

#[derive(Parser)]
struct Arguments {
    /// Only these: cjson, jsmn or zlib.
    libraries: Vec<String>,
    /// Mutants for each library.
    #[arg(long, default_value_t = 30)]
    each: usize,
    /// The effort for each function.
    #[arg(long, default_value = "0.2")]
    effort: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    println!(
        "| Library | Its tests | Sides reached | Mutants | With a witness | Real |\n| --- | --- |{}",
        " ---: |".repeat(4)
    );
    for (name, tests, sources) in LIBRARIES {
        if !arguments.libraries.is_empty() && !arguments.libraries.contains(&name.into()) {
            continue;
        }
        from_debian(name, "");
        let root = pathlens_support::scratch().join("debian").join(name);
        let files = sources.iter().map(|it| SourceFile { path: root.join(it), flags: vec![] }).collect();
        let library = Library { name, files };
        let mutants = choose(&library, arguments.each);
        for tests in [None, Some(tests)] {
            let flags = format!("--format json --jobs 1 --store none --effort {}", arguments.effort);
            let reports: Vec<_> = library
                .files
                .par_iter()
                .map(|file| {
                    let (project, name) = workspace(file, tests);
                    project.run(&format!("check {name} {flags}")).json()
                })
                .collect();
            let functions = || reports.iter().flat_map(|it| items(&it["files"][0]["functions"]));
            let [reached, sides] = ["reached", "total"]
                .map(|count| functions().filter_map(|it| it["branches"][count].as_f64()).sum::<f64>());
            let witnesses: Vec<_> = mutants
                .par_iter()
                .filter_map(|(file, mutant)| witness(file, mutant, tests, &flags))
                .collect();
            let real = witnesses.iter().filter(|is_real| **is_real).count();
            let (with, reach) = (if tests.is_some() { "with" } else { "without" }, 100.0 * reached / sides);
            println!("| {name} | {with} | {reach:.1}% | {} | {} | {real} |", mutants.len(), witnesses.len());
        }
    }
}

fn workspace<'a>(file: &'a SourceFile, tests: Option<&str>) -> (Project, &'a str) {
    let (project, name) = checkout::copy(file);
    project.write("pathlens.toml", "");
    match tests.map(|it| file.path.with_file_name(it)) {
        Some(tests) => {
            assert!(Command::new("cp").arg("-r").arg(tests).arg(project.path("")).status().unwrap().success())
        }
        None => _ = std::fs::remove_file(project.path("test.c")),
    }
    (project, name)
}

/// Whether it is real.
fn witness(file: &SourceFile, mutant: &Mutant, tests: Option<&str>, flags: &str) -> Option<bool> {
    let (project, name) = workspace(file, tests);
    project.commit();
    project.write(name, &mutant.apply(&project.read(name)));
    let report =
        project.run(&format!("diff --git HEAD {name} --function {} {flags}", mutant.function)).json();
    let behavior = &function(&report, &mutant.function)["behavior"];
    (behavior["verdict"] == "differs").then(|| is_real(behavior, file, mutant))
}
