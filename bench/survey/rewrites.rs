//! Runs `pathlens diff` on seeded rewrites of real libraries that cannot change behavior, and fails if any `differs`.
//! Each result other than `same` goes to standard error.
//!
//!     cargo bench --bench rewrites -- [--each N] [--seed N] [--effort N] [LIBRARY...]

mod rewriting;

use std::process::{Command, ExitCode};

use self::rewriting::{KINDS, Kind, Rewrite, rewrites};
use clap::Parser;
use pathlens_support::libraries::{Library, SourceFile};
use pathlens_support::mutation::compile;
use pathlens_support::{Project, Run, items};
use pathlens_support::{checkout, libraries};
use rayon::prelude::*;

const VERDICTS: [&str; 5] = ["same", "same-unless", "same-within-bounds", "unknown", "differs"];

#[derive(Parser)]
struct Arguments {
    /// Only these: jsmn, stb, zlib, lua or bzip2.
    libraries: Vec<String>,
    /// Rewrites for each library.
    #[arg(long, default_value_t = 40)]
    each: usize,
    /// Chooses the places.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The effort for each.
    #[arg(long, default_value = "1")]
    effort: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A repository in which the rewrite is the only change.
struct Rewritten<'a> {
    file: &'a SourceFile,
    rewrite: Rewrite,
    project: Project,
    name: &'a str,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    println!(
        "| | Rewrites | `{}` |\n| --- |{}",
        VERDICTS.join("` | `"),
        " ---: |".repeat(VERDICTS.len() + 1)
    );
    let mut all: Vec<(Kind, String)> = vec![];
    let is_chosen =
        |it: &&Library| arguments.libraries.is_empty() || arguments.libraries.contains(&it.name.into());
    for library in libraries::libraries().iter().filter(is_chosen) {
        let chosen = choose(library, &arguments);
        let results: Vec<_> =
            chosen.par_iter().map(|it| (it.rewrite.kind, verdict(it, &arguments.effort))).collect();
        print_row(library.name, results.iter());
        all.extend(results);
    }
    KINDS.iter().for_each(|(kind, name)| print_row(name, all.iter().filter(|(other, _)| other == kind)));
    print_row("**all**", all.iter());
    u8::from(all.iter().any(|(_, verdict)| verdict == "differs")).into()
}

/// The kinds take turns, and every other round also moves the lines down.
fn choose<'a>(library: &'a Library, arguments: &Arguments) -> Vec<Rewritten<'a>> {
    let mut all = vec![];
    for file in &library.files {
        let unit = compile(&file.path, &pathlens_project::read(&file.path).unwrap(), &file.flags);
        all.extend(rewrites(&unit).into_iter().map(|rewrite| (file, rewrite)));
    }
    fastrand::Rng::with_seed(arguments.seed).shuffle(&mut all);
    let (mut chosen, mut round) = (vec![], 0);
    while chosen.len() < arguments.each && !all.is_empty() {
        for (kind, _) in KINDS.iter().take(arguments.each - chosen.len()) {
            let mut candidates = all.extract_if(.., |(_, rewrite)| rewrite.kind == *kind);
            chosen
                .extend(candidates.find_map(|(file, rewrite)| make(library, file, rewrite, round % 2 == 1)));
        }
        round += 1;
    }
    chosen
}

/// Nothing if `cc` refuses a file that it reaches.
fn make<'a>(
    library: &Library,
    file: &'a SourceFile,
    rewrite: Rewrite,
    shifts_lines: bool,
) -> Option<Rewritten<'a>> {
    let (project, name) = checkout::copy(file);
    project.commit();
    let read = |name: &str| pathlens_project::read(&project.path(name)).unwrap();
    let mut edited = vec![(name.to_owned(), rewrite.apply(&read(name), shifts_lines))];
    for other in
        project.git("ls-files *.c *.h").lines().filter(|other| *other != name && rewrite.kind == Kind::Member)
    {
        edited.extend(rewrite.apply_elsewhere(&read(other)).map(|text| (other.to_owned(), text)));
    }
    edited.iter().for_each(|(name, text)| project.write(name, text));
    let compiles = |name: &str| {
        let checks =
            ["-fsyntax-only", "-Werror=implicit-function-declaration", "-Werror=int-conversion", "-xc"];
        Run::of(Command::new("cc").args(checks).args(&file.flags).arg(project.path(name))).status == 0
    };
    let is_linked =
        |other: &str| other.ends_with(".c") && library.files.iter().any(|it| it.path.ends_with(other));
    let is_sound =
        edited.iter().filter(|(other, _)| other == name || is_linked(other)).all(|(it, _)| compiles(it));
    is_sound.then_some(Rewritten { file, rewrite, project, name })
}

fn verdict(Rewritten { file, rewrite, project, name }: &Rewritten, effort: &str) -> String {
    let flags = format!("{} --format json --jobs 1 --store none --effort {effort}", file.flags.join(" "));
    let report =
        project.run(&format!("diff --git HEAD {name} --function {} {flags}", rewrite.function)).json();
    let mut functions = items(&report["files"]).iter().flat_map(|file| items(&file["functions"]));
    let behavior = functions.find(|it| it["name"] == rewrite.function).map(|it| &it["behavior"]);
    let verdict = behavior.and_then(|it| it["verdict"].as_str()).unwrap_or("unknown");
    if verdict != "same" {
        let told = behavior.map_or("nothing is said of it".into(), |it| it.to_string());
        eprintln!("{name}:{} in {}, {}: {told}", rewrite.line, rewrite.function, rewrite.describe());
    }
    verdict.to_owned()
}

fn print_row<'a>(name: &str, results: impl Iterator<Item = &'a (Kind, String)> + Clone) {
    let counts = VERDICTS.map(|wanted| results.clone().filter(|(_, it)| it == wanted).count().to_string());
    println!("| {name} | {} | {} |", results.count(), counts.join(" | "));
}
