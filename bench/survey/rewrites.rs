//! Runs `pathlens diff` on seeded rewrites of real libraries that cannot change behavior, and fails if any `differs`.
//! Each result other than `same` goes to standard error. The prover is also asked alone, about the callers too, and timed.
//!
//!     cargo bench --bench rewrites -- [--each N] [--seed N] [--effort N] [--alone] [LIBRARY...]

mod alone;
mod rewriting;

use pathlens_change::{ProgramMatch, Side};
use pathlens_ir::SymbolRef;
use std::process::{Command, ExitCode};
use std::time::Instant;

use self::alone::{Units, proof};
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
    /// Only ask the prover.
    #[arg(long)]
    alone: bool,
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

/// What the prover makes of a rewrite by itself.
struct Alone {
    is_proved: bool,
    callers: usize,
    has_parting: bool,
    /// The time to match the versions and to prove the function, over that to compile its file.
    ratio: f64,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    println!(
        "| | Rewrites | `{}` |\n| --- |{}",
        VERDICTS.join("` | `"),
        " ---: |".repeat(VERDICTS.len() + 1)
    );
    let (mut all, mut proofs): (Vec<(Kind, String)>, Vec<_>) = Default::default();
    let is_chosen =
        |it: &&Library| arguments.libraries.is_empty() || arguments.libraries.contains(&it.name.into());
    for library in libraries::libraries().iter().filter(is_chosen) {
        let chosen = choose(library, &arguments);
        let units = Units::of(library);
        proofs.extend(
            chosen.iter().filter(|it| it.rewrite.kind != Kind::Member).map(|it| prove_alone(it, &units)),
        );
        let results: Vec<_> = chosen
            .par_iter()
            .filter(|_| !arguments.alone)
            .map(|it| (it.rewrite.kind, verdict(it, &arguments.effort)))
            .collect();
        print_row(library.name, results.iter());
        all.extend(results);
    }
    KINDS.iter().for_each(|(kind, name)| print_row(name, all.iter().filter(|(other, _)| other == kind)));
    print_row("**all**", all.iter());
    let proved = proofs.iter().filter(|it| it.is_proved).count();
    let callers: usize = proofs.iter().map(|it| it.callers).sum();
    println!(
        "\nAsked alone, the prover proves {proved} of {} with all their callers, which are {callers}.",
        proofs.len()
    );
    for (which, is_wanted) in [("all", false), ("those that change the code", true)] {
        let mut ratios: Vec<_> =
            proofs.iter().filter(|it| !is_wanted || it.has_parting).map(|it| it.ratio).collect();
        ratios.sort_by(f64::total_cmp);
        let [median, high] = [50, 95].map(|percent| ratios[ratios.len() * percent / 100]);
        println!(
            "Of `gcc -O0 -c`, for {which} ({}): median {median:.3}, 95th percentile {high:.3}.",
            ratios.len()
        );
    }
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

/// The callers are all that reach it in its own file, and those that call it from another.
fn prove_alone(Rewritten { file, rewrite, project, name }: &Rewritten, units: &Units) -> Alone {
    let start = Instant::now();
    Run::of(
        Command::new("gcc")
            .args(["-O0", "-w", "-c", "-xc", "-o", "/dev/null"])
            .args(&file.flags)
            .arg(project.path(name)),
    );
    let compiling = start.elapsed();
    let [old, new] = [None, Some(&*pathlens_project::read(&project.path(name)).unwrap())]
        .map(|text| units.link(file, text));
    let (function, proofs, start) =
        (old.find(&rewrite.function).unwrap(), Default::default(), Instant::now());
    let programs = ProgramMatch::new(&old, &new);
    let own = proof(&programs, function, &proofs);
    let ratio = start.elapsed().as_secs_f64() / compiling.as_secs_f64();
    let symbols = old.symbols();
    let reaches = |at: &SymbolRef| {
        if at.unit == 0 {
            old.closure(*at).contains(&function)
        } else {
            old.distinct_references(*at).contains(&function)
        }
    };
    let callers: Vec<_> =
        symbols.filter(|at| *at != function && old.function(*at).is_some()).filter(reaches).collect();
    let results = std::iter::once((function, own))
        .chain(callers.iter().map(|at| (*at, proof(&programs, *at, &proofs))));
    let failure = results.into_iter().find(|(_, result)| result.is_err());
    failure.iter().for_each(|(at, result)| {
        eprintln!("{name}:{}, {}, alone: {}: {result:?}", rewrite.line, rewrite.describe(), old.key(*at))
    });
    let has_parting =
        programs.is_edited(Side::Old, function) && !programs.parting_blocks(function).is_empty();
    Alone { is_proved: failure.is_none(), callers: callers.len(), has_parting, ratio }
}

fn print_row<'a>(name: &str, results: impl Iterator<Item = &'a (Kind, String)> + Clone) {
    let counts = VERDICTS.map(|wanted| results.clone().filter(|(_, it)| it == wanted).count().to_string());
    println!("| {name} | {} | {} |", results.count(), counts.join(" | "));
}
