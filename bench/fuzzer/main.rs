//! Runs libFuzzer with a harness beside pathlens with none, and compares what their inputs cover natively.
//!
//!     apt-get install clang libclang-rt-dev
//!     cargo bench --bench fuzzer -- [--efforts LIST] [SUBJECT...]
//!
//! `PATHLENS_FUZZER_CACHE` names a folder that keeps libFuzzer's coverage between runs.

mod inputs;
mod native;
mod subjects;
mod tools;

use std::fs;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use native::Coverage;
use subjects::{SUBJECTS, Workspace};

#[derive(Parser)]
struct Arguments {
    /// Only these.
    #[arg(value_parser = PossibleValuesParser::new(SUBJECTS.map(|subject| subject.name)))]
    subjects: Vec<String>,
    /// pathlens runs once with each. These take about one, two and five seconds.
    #[arg(long, value_delimiter = ',', default_value = "0.5,default,2.5")]
    efforts: Vec<String>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Our branches over the fuzzer's, our lines over its lines, and the share of its lines that we run too.
type Ratios = [f64; 3];

fn main() {
    let Arguments { subjects, efforts, .. } = Arguments::parse();
    let is_chosen = |name: &str| subjects.is_empty() || subjects.iter().any(|it| it == name);
    println!(
        "| Subject | Tool or effort | Seconds | Inputs | Branches | Lines | Branch ratio | Line ratio | Of the fuzzer's lines |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    let mut by_effort = vec![vec![]; efforts.len()];
    for subject in SUBJECTS.iter().filter(|subject| is_chosen(subject.name)) {
        let workspace = Workspace::new(subject);
        workspace.build_replay();
        let theirs = workspace.fuzz_or_recall();
        println!("| {} | libFuzzer | {} | | | |", subject.name, counts(&theirs));
        for (effort, all) in efforts.iter().zip(&mut by_effort) {
            let ours = workspace.explore(effort);
            let ratios = ratios(&ours, &theirs);
            println!("| | {effort} | {} | {} |", counts(&ours), percentages(ratios));
            all.push(ratios);
            let missed = theirs.lines.difference(&ours.lines);
            let missed: String =
                missed.map(|(file, line, function)| format!("{file}:{line}: {function}\n")).collect();
            fs::write(workspace.folder.join(format!("missed-{effort}.txt")), missed).unwrap();
        }
    }
    let summaries = [("Geometric mean", geometric_mean as fn(&[f64]) -> f64), ("Least", least)];
    for (title, summarize) in summaries {
        for (effort, all) in efforts.iter().zip(&by_effort) {
            let column =
                |index| summarize(&all.iter().map(|ratios: &Ratios| ratios[index]).collect::<Vec<_>>());
            println!("| **{title}** | {effort} | | | | | {} |", percentages(std::array::from_fn(column)));
        }
    }
}

fn ratios(ours: &Coverage, theirs: &Coverage) -> Ratios {
    let shared = ours.lines.intersection(&theirs.lines).count();
    let lines = theirs.lines.len();
    [(ours.branches.len(), theirs.branches.len()), (ours.lines.len(), lines), (shared, lines)]
        .map(|(part, whole)| part as f64 / whole as f64)
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

fn least(ratios: &[f64]) -> f64 {
    ratios.iter().copied().fold(f64::INFINITY, f64::min)
}

fn counts(coverage: &Coverage) -> String {
    let Coverage { seconds, inputs, branches, lines } = coverage;
    format!("{seconds:.2} | {inputs} | {} | {}", branches.len(), lines.len())
}

fn percentages(ratios: Ratios) -> String {
    ratios.map(|ratio| format!("{:.1}%", 100.0 * ratio)).join(" | ")
}
