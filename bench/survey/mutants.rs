//! Runs `pathlens diff` on seeded one-line mutants of real libraries, prints the share of each verdict, and confirms
//! the witnesses natively. It fails if the prover, asked alone, proves one that has a witness. Each mutant's result goes to standard error.
//!
//!     cargo bench --bench mutants -- [--each N] [--confirm N] [--effort N] [LIBRARY...]

mod alone;
mod confirm;
mod replay;

use clap::Parser;
use pathlens_change::ProgramMatch;
use rayon::prelude::*;
use std::process::ExitCode;

use self::alone::{Units, proof};
use self::confirm::{Confirmation, Objects, confirm};
use pathlens_support::libraries::{Library, SourceFile};
use pathlens_support::mutation::{Mutant, choose, is_real};
use pathlens_support::{checkout, libraries};
use pathlens_support::{function, text};

const VERDICTS: [&str; 5] = ["differs", "same", "same-unless", "same-within-bounds", "unknown"];

#[derive(Parser)]
struct Arguments {
    /// Only these: jsmn, stb, zlib, lua or bzip2.
    libraries: Vec<String>,
    /// Mutants for each library.
    #[arg(long, default_value_t = 40)]
    each: usize,
    /// Confirm witnesses on invented states for only the first so many mutants of each library.
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    confirm: usize,
    /// The effort for each.
    #[arg(long, default_value = "1")]
    effort: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Trial {
    verdict: String,
    is_proved_alone: bool,
    /// Whether it has a witness that rests on no invented state.
    is_real: bool,
    /// Whether that calls only public functions, and shows natively.
    is_replayed: bool,
    confirmation: Option<Confirmation>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let verdicts = VERDICTS.join("` | `");
    println!(
        "| Library | Mutants | `{verdicts}` | With a witness | Real | Replayed | Confirmed | No test | Not confirmed |"
    );
    println!("| --- |{}", " ---: |".repeat(VERDICTS.len() + 7));
    let mut all = vec![];
    let is_chosen =
        |it: &&Library| arguments.libraries.is_empty() || arguments.libraries.contains(&it.name.into());
    for library in libraries::libraries().iter().filter(is_chosen) {
        let (chosen, objects, units) =
            (choose(library, arguments.each), Objects::of(library), Units::of(library));
        let trials: Vec<_> = (chosen.par_iter().enumerate())
            .map(|(index, (file, mutant))| {
                try_mutant(file, mutant, &units, &arguments.effort, (&objects, index < arguments.confirm))
            })
            .collect();
        print_row(library.name, &trials);
        all.extend(trials);
    }
    print_row("**all**", &all);
    let proved: Vec<_> = all.iter().filter(|it| it.is_proved_alone).collect();
    let wrong = proved.iter().filter(|it| it.verdict == "differs").count();
    println!("\nAsked alone, the prover proves {}, of which {wrong} have a witness.", proved.len());
    u8::from(wrong > 0).into()
}

fn try_mutant(
    file: &SourceFile,
    mutant: &Mutant,
    units: &Units,
    effort: &str,
    (objects, confirms_any): (&Objects, bool),
) -> Trial {
    let ((project, name), old) = (checkout::copy(file), pathlens_project::read(&file.path).unwrap());
    let new = mutant.apply(&old);
    project.write(&format!("old/{name}"), &old);
    project.write(name, &new);
    let flags = format!("{} --format json --jobs 1 --store none --effort {effort}", file.flags.join(" "));
    let report =
        project.run(&format!("diff old/{name} {name} --function {} {flags}", mutant.function)).json();
    let behavior = &function(&report, &mutant.function)["behavior"];
    let verdict = behavior.get("verdict").map_or("unknown", text).to_owned();
    let is_real = is_real(behavior, file, mutant);
    let [before, after] = [None, Some(&*new)].map(|text| units.link(file, text));
    let confirmation =
        (verdict == "differs" && (is_real || confirms_any)).then_some(objects).map(|objects| {
            match behavior["origin"] == "built" {
                true => replay::replay(file, [&old, &new], behavior, (objects, &before)),
                false => confirm(file, &mutant.function, &new, effort, objects),
            }
        });
    let result = match &confirmation {
        Some(Confirmation::Confirmed) => "differs, confirmed".into(),
        Some(Confirmation::NoTest(reason)) => format!("differs, no test: {reason}"),
        Some(Confirmation::Failed(reason)) => {
            format!("differs, NOT CONFIRMED: {reason}: {}", behavior["message"])
        }
        None if verdict == "differs" => verdict.clone(),
        None => behavior.to_string(),
    };
    let alone = proof(
        &ProgramMatch::new(&before, &after),
        before.find(&mutant.function).unwrap(),
        &Default::default(),
    );
    let called =
        behavior["last_call"].as_str().and_then(|it| it.split('(').next()).unwrap_or(&mutant.function);
    let is_public =
        before.symbols().any(|at| *before.symbol(at).name == *called && before.symbol(at).is_public);
    let is_replayed = is_real && is_public && matches!(confirmation, Some(Confirmation::Confirmed));
    let origin = if is_real { " (real)" } else { "" };
    let proved =
        alone.as_ref().map(|conditions| format!(", proved alone {conditions:?}")).unwrap_or_default();
    eprintln!("{name}:{} in {}: {result}{origin}{proved}", mutant.line, mutant.function);
    Trial { verdict, is_proved_alone: alone.is_ok(), is_real, is_replayed, confirmation }
}

fn print_row(name: &str, trials: &[Trial]) {
    let counts = VERDICTS.map(|wanted| trials.iter().filter(|trial| trial.verdict == wanted).count());
    let (mut confirmed, mut untested, mut failed) = (0, 0, 0);
    for confirmation in trials.iter().filter_map(|trial| trial.confirmation.as_ref()) {
        match confirmation {
            Confirmation::Confirmed => confirmed += 1,
            Confirmation::NoTest(_) => untested += 1,
            Confirmation::Failed(_) => failed += 1,
        }
    }
    let [real, replayed] = [|it: &&Trial| it.is_real, |it: &&Trial| it.is_replayed]
        .map(|counts: fn(&&Trial) -> bool| trials.iter().filter(counts).count());
    let (differing, counts) =
        (100 * counts[0] / trials.len().max(1), counts.map(|it| it.to_string()).join(" | "));
    println!(
        "| {name} | {} | {counts} | {differing}% | {real} | {replayed} | {confirmed} | {untested} | {failed} |",
        trials.len()
    );
}
