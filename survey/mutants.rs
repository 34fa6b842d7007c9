//! Runs `pathlens diff` on seeded one-line mutants of real libraries, and prints the share of each verdict.
//!
//!     cargo bench --bench mutants -- [--each N] [--seconds S]

#[allow(dead_code, reason = "shared with the survey")]
mod libraries;
mod mutation;
#[path = "../tests/front/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

use std::fs;

use clap::Parser;
use pathlens_ir::Program;
use rayon::prelude::*;

use self::libraries::{Library, SourceFile};
use self::mutation::{Mutant, compile, mutants};
use self::support::{Project, function, text};

const VERDICTS: [&str; 4] = ["differs", "same", "same-within-bounds", "unknown"];

#[derive(Parser)]
struct Arguments {
    /// Mutants for each library.
    #[arg(long, default_value_t = 40)]
    each: usize,
    /// The time for each.
    #[arg(long, default_value = "5")]
    seconds: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    println!("| Library | Mutants | `{}` | Reached | With a witness |", VERDICTS.join("` | `"));
    println!("| --- |{}", " ---: |".repeat(VERDICTS.len() + 3));
    let mut all = vec![];
    for library in libraries::libraries() {
        let chosen = choose(&library, arguments.each);
        let verdicts: Vec<_> =
            chosen.par_iter().map(|(file, mutant)| verdict(file, mutant, &arguments.seconds)).collect();
        print_row(library.name, &verdicts);
        all.extend(verdicts);
    }
    print_row("**all**", &all);
}

/// Those that compile, and to other code.
fn choose(library: &Library, count: usize) -> Vec<(&SourceFile, Mutant)> {
    let source = |file: &SourceFile| pathlens_workspace::read(&file.path).unwrap();
    let mut all = vec![];
    for file in &library.files {
        all.extend(
            mutants(&compile(&file.path, &source(file), &file.flags)).into_iter().map(|it| (file, it)),
        );
    }
    fastrand::Rng::with_seed(0).shuffle(&mut all);
    let is_real = |(file, mutant): &(&SourceFile, Mutant)| {
        let [old, new] = [source(file).to_string(), mutant.apply(&source(file))].map(|text| {
            let program = Program::link(compile(&file.path, &text, &file.flags).into(), []);
            let function = program.find(&mutant.function).filter(|at| program.function(*at).is_some());
            function.map(|at| program.own_fingerprint(at))
        });
        new.is_some() && old != new
    };
    all.into_iter().filter(is_real).take(count).collect()
}

fn verdict(file: &SourceFile, mutant: &Mutant, seconds: &str) -> String {
    let (project, name) = (Project::new(&[]), file.path.file_name().unwrap().to_str().unwrap());
    let folder = file.path.parent().unwrap();
    for entry in folder
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|entry| !folder.ends_with("include") && entry.path().is_file())
    {
        fs::copy(entry.path(), project.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    let source = pathlens_workspace::read(&file.path).unwrap();
    project.write(&format!("old/{name}"), &source);
    project.write(name, &mutant.apply(&source));
    let flags = format!("{} --format json --jobs 1 --store none --timeout {seconds}", file.flags.join(" "));
    let report =
        project.run(&format!("diff old/{name} {name} --function {} {flags}", mutant.function)).json();
    let behavior = &function(&report, &mutant.function)["behavior"];
    if behavior["verdict"] != "differs" {
        eprintln!("{name}:{} in {}: {behavior}", mutant.line, mutant.function);
    }
    behavior.get("verdict").map_or("unknown", text).to_owned()
}

fn print_row(name: &str, verdicts: &[String]) {
    let counts = VERDICTS.map(|wanted| verdicts.iter().filter(|verdict| *verdict == wanted).count());
    let [reached, differing] =
        [verdicts.len() - counts[3], counts[0]].map(|count| 100 * count / verdicts.len());
    let counts = counts.map(|count| count.to_string()).join(" | ");
    println!("| {name} | {} | {counts} | {reached}% | {differing}% |", verdicts.len());
}
