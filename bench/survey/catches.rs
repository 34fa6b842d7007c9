//! Prints how many seeded mutants each generated suite catches, of those that `pathlens diff` shows to differ.

use std::path::{Path, PathBuf};
use std::process::Command;

use pathlens_support::mutation::{compile, mutants};
use pathlens_support::{Project, function};

const MUTANTS_EACH: usize = 10;
const FLAGS: &str = "--store none --format json";

fn main() {
    let subjects = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/subjects").read_dir().unwrap();
    let mut files: Vec<_> = subjects.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.push(PathBuf::from("/usr/include/jsmn.h"));
    println!("| Subject | Tests | Mutants that differ | Caught |\n| --- | ---: | ---: | ---: |");
    let (mut differing, mut caught) = (0, 0);
    for file in files {
        let (tests, results) = try_mutants(&std::fs::read_to_string(&file).unwrap());
        let own = results.iter().filter(|is_caught| **is_caught).count();
        println!("| {} | {tests} | {} | {own} |", file.file_stem().unwrap().display(), results.len());
        (differing, caught) = (differing + results.len(), caught + own);
    }
    println!("| **all** | | {differing} | {caught} ({}%) |", 100 * caught / differing);
}

/// The number of tests, and for each mutant that differs whether they fail on it.
fn try_mutants(source: &str) -> (u64, Vec<bool>) {
    let project = Project::new(&[("a.c", source), ("old/a.c", source)]);
    let tests = project.run(&format!("test a.c {FLAGS}")).json()["tests"]["added"].as_u64().unwrap();
    let passes = || {
        let script = "cc -w -fsanitize=undefined -fno-sanitize-recover=all tests/test_a.c -lm || exit 99; timeout 2 ./a.out";
        let status =
            Command::new("sh").args(["-c", script]).current_dir(project.path("")).output().unwrap().status;
        Some(status.success()).filter(|_| status.code() != Some(99))
    };
    assert_eq!(passes(), Some(true));
    let mut all = mutants(&compile(Path::new("a.c"), source, &[]));
    fastrand::Rng::with_seed(0).shuffle(&mut all);
    let results = all.iter().filter_map(|mutant| {
        project.write("a.c", &mutant.apply(source));
        let report = project.run(&format!("diff old/a.c a.c --function {} {FLAGS}", mutant.function)).json();
        (function(&report, &mutant.function)["behavior"]["verdict"] == "differs")
            .then(passes)?
            .map(|passes| !passes)
    });
    (tests, results.take(MUTANTS_EACH).collect())
}
