//! Explores the functions that changed between two releases of Coreutils, with the old version's tests as seeds and without.
//!
//! `PATHLENS_EDITS` is the number of functions for each utility.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use pathlens_change::{Analysis, Edit, Means, ProgramMatch, Version, analyze};
use pathlens_ir::Program;
use pathlens_project::{Build, Caches, Settings, Snapshot, chosen_functions};
use pathlens_prove::{Behavior, Proofs, prove, reanalyze};
use pathlens_search::{Allowance, Exploration, Stop};
use pathlens_support::checked::from_debian;
use pathlens_support::setting;

const EFFORT: f64 = 0.1;

/// Seconds, solver calls and queries that no seed answered: without seeds, and with.
#[derive(Default)]
struct Tally {
    functions: usize,
    costs: [[f64; 3]; 2],
}

fn main() {
    let work = std::thread::Builder::new().stack_size(64 << 20).spawn(measure);
    work.unwrap().join().unwrap();
}

fn measure() {
    let releases = ["coreutils-8.32", "coreutils-9.1"].map(|name| from_debian(name, "src"));
    let (snapshot, caches) = (Snapshot::default(), Caches::default());
    let link = |file: &Path| {
        let build = Build::new(file, None, &Settings::default(), &snapshot, &caches);
        build.link(file, pathlens_project::read(file).unwrap()).program
    };
    let (mut tallies, mut verdicts, mut utilities) = (<[Tally; 2]>::default(), [0; 3], [0; 3]);
    for new in &releases[1].files {
        let old = releases[0].files.iter().find(|old| old.path.file_name() == new.path.file_name());
        let is_utility = |path: &Path| pathlens_project::read(path).unwrap().contains("\nmain (");
        let Some(old) = old.filter(|_| is_utility(&new.path)) else { continue };
        let programs = [old, new].map(|file| link(&file.path));
        let has_errors = programs.iter().any(|it| it.main().problems.iter().any(|problem| problem.is_error));
        let pairs = if has_errors { vec![] } else { edited([&programs[0], &programs[1]]) };
        utilities
            .iter_mut()
            .zip([true, !has_errors, !pairs.is_empty()])
            .for_each(|(count, is_one)| *count += usize::from(is_one));
        let matched = ProgramMatch::new(&programs[0], &programs[1]);
        for pair in pairs.into_iter().take(setting("PATHLENS_EDITS", 2) as usize) {
            verdicts[compare(pair, &matched, &mut tallies)] += 1;
        }
    }
    let [all, compiled, changed] = utilities;
    println!(
        "Of {all} sources with a `main`, {compiled} compile in both releases, and {changed} have an edited function."
    );
    println!(
        "Verdicts: {} differ, {} are the same, and {} are neither.\n",
        verdicts[0], verdicts[1], verdicts[2]
    );
    println!(
        "| Functions | Count | Seconds | Saved | Solver calls | Saved | Queries past the seeds | Saved |"
    );
    println!("| --- |{}", " ---: |".repeat(7));
    for (name, Tally { functions, costs: [without, with] }) in ["Complete", "Bounded"].iter().zip(tallies) {
        let cell = |at: usize| {
            let digits = if at == 0 { 2 } else { 0 };
            format!(
                "{:.digits$} to {:.digits$} | {:.0}%",
                without[at],
                with[at],
                100.0 * ((without[at] - with[at]) / without[at].max(f64::MIN_POSITIVE))
            )
        };
        println!("| {name} | {functions} | {} | {} | {} |", cell(0), cell(1), cell(2));
    }
}

/// The functions whose own words differ, in the order of the source.
fn edited<'a>([old, new]: [&'a Program; 2]) -> Vec<[Version<'a>; 2]> {
    let pair = |function| {
        Some([
            Version { program: old, function: old.find(new.key(function))? },
            Version { program: new, function },
        ])
    };
    let words = |version: &Version| {
        Some(Vec::from_iter(version.body()?.source.nodes.iter().map(|it| it.words.clone())))
    };
    let differs = |[old, new]: &[Version; 2]| words(old).zip(words(new)).is_some_and(|(old, new)| old != new);
    chosen_functions(new, &[]).into_iter().filter_map(pair).filter(differs).collect()
}

/// Gives 0 if they differ, 1 if they are the same, and else 2. No run shares a solver's answers with another.
fn compare([old, new]: [Version; 2], matched: &ProgramMatch, tallies: &mut [Tally; 2]) -> usize {
    let budget = Settings::default().limits().budget;
    let stop = || Stop { work: Allowance::of(EFFORT), ..Stop::default() };
    let cold = |version| analyze(version, &[], Means::new(&budget, &stop(), &Arc::default()));
    let timed = |explore: &dyn Fn() -> Exploration| {
        let start = Instant::now();
        let Exploration { stats, cuts, .. } = explore();
        (
            [
                start.elapsed().as_secs_f64(),
                stats.solver_calls as f64,
                (stats.queries - stats.seed_hits) as f64,
            ],
            !cuts.is_empty(),
        )
    };
    let (baseline, renames): (Analysis, _) = (cold(old), matched.renames(old.function, new.function));
    let without = timed(&|| cold(new).exploration);
    let with = timed(&|| {
        Edit::new([old, new], &baseline, matched, &renames, Means::new(&budget, &stop(), &Arc::default()))
            .explore()
    });
    let tally = &mut tallies[usize::from(without.1 || with.1)];
    tally.functions += 1;
    for (sums, costs) in tally.costs.iter_mut().zip([without.0, with.0]) {
        sums.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += cost);
    }
    match reanalyze(
        old,
        &baseline,
        new,
        matched,
        Means::new(&budget, &stop(), &Arc::default()),
        &Proofs::default(),
        None,
    )
    .2
    .behavior
    {
        Behavior::Differs(witness, _) => {
            let (stop, cache) = (stop(), Arc::default());
            let proof = prove(old, new, matched, Means::new(&budget, &stop, &cache), &Proofs::default());
            if proof.is_ok_and(|conditions| conditions.is_empty()) {
                let file = new.program.main().files[0].path.display();
                eprintln!(
                    "{file}: `{}` is proved, but differs in {}",
                    new.program.key(new.function),
                    witness.subject
                );
            }
            0
        }
        Behavior::Same(..) => 1,
        _ => 2,
    }
}
